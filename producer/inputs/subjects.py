"""Subject packs: the method families that explorers start from, and what auditors check besides the usual."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import Field, StringConstraints, model_validator

from models.errors import UserError
from models.frozen import Frozen
from models.resources import CONFIGS
from models.textfile import read_toml

DEFAULT = "general"

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class MethodFamily(Frozen):
    name: Text
    idea: Text


class Subject(Frozen):
    name: Text
    families: tuple[MethodFamily, ...] = Field(min_length=1)
    checklist: tuple[Text, ...] = ()

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len({family.name.casefold() for family in self.families}) < len(self.families):
            raise ValueError("two families have the same name; give each its own")
        return self


def shipped_subjects() -> dict[str, Path]:
    return {path.stem: path for path in sorted((CONFIGS / "subjects").glob("*.toml"))}


def load_subject(name_or_path: str | None) -> Subject:
    """A shipped pack by name, or the user's own TOML file, which is named after the file unless it says."""
    given, shipped = name_or_path or DEFAULT, shipped_subjects()
    path = shipped.get(given.lower().replace("_", "-").replace(" ", "-"), Path(given).expanduser())
    if not path.suffix and not path.is_file():
        raise UserError(f"There is no subject {given!r}. Give a TOML file, or one of: {', '.join(shipped)}.")
    return Subject.from_user({"name": path.stem} | read_toml(path, "subject pack"), str(path))
