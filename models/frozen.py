"""The base of every value that is validated at an edge or stored as JSON."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from models.errors import UserError

Json = dict[str, Any]


class Frozen(BaseModel):
    """An immutable record that refuses unknown fields. It outlives releases: give new fields a default."""

    # Schemas are built on first use, so a command pays only for the classes it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def stored(self) -> Json:
        return self.model_dump(mode="json")

    @classmethod
    def from_user(cls, data: object, source: str) -> Self:
        """Validate what a user wrote; the error names `source` and the first faulty field."""
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            fault = error.errors()[0]
            field = ".".join(str(part) for part in fault["loc"])
            reason = fault["msg"].removeprefix("Value error, ")
            if fault["type"] == "extra_forbidden":
                reason = "no such setting; check its spelling"
            raise UserError(": ".join(part for part in (source, field, reason) if part)) from None
