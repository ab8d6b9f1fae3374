"""What the user asked of each role. A run keeps it, so that a resume can change just one thing."""

from operator import not_
from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveInt

from models.frozen import Frozen
from worker.proof.roles.cast import Role

Alias = Annotated[str, Field(min_length=1)]


def _listed(models: object) -> object:
    return [model.strip() for model in models.split(",")] if isinstance(models, str) else models


class ModelChoice(Frozen):
    """A model, an effort and an output cap. One left out comes from a wider choice, or from the model."""

    model: Annotated[tuple[Alias, ...], BeforeValidator(_listed)] = ()
    effort: str | None = None
    max_tokens: PositiveInt | None = None

    def over(self, other: "ModelChoice") -> "ModelChoice":
        return ModelChoice(
            model=self.model or other.model,
            effort=self.effort or other.effort,
            max_tokens=self.max_tokens or other.max_tokens,
        )


class Choices(ModelChoice):
    """A profile, or the command line: a choice for all roles, and one for any single role."""

    roles: dict[Role, ModelChoice] = {}
    web: bool = Field(default=False, exclude_if=not_)  # Authors get hosted search. No profile can say so.

    def amended(self, top: "Choices") -> "Choices":
        roles = {role: choice.over(self.roles.get(role, ModelChoice())) for role, choice in top.roles.items()}
        return Choices(**dict(top.over(self)), roles=self.roles | roles, web=self.web or top.web)
