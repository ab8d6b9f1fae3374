"""Prompts are strict Jinja templates, read once by the producer and stored with the run."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path

from jinja2 import (
    ChoiceLoader,
    DictLoader,
    FunctionLoader,
    StrictUndefined,
    TemplateError,
    TemplateSyntaxError,
)
from jinja2.sandbox import SandboxedEnvironment

from models.errors import UserError
from models.resources import PROMPTS
from models.textfile import read_text

SUFFIX = ".j2"
MAX_PROMPT_BYTES = 200_000
RENEW = (
    "To renew your prompts, run `producer init` in an empty folder, make your edits in its copies, and give "
    "that prompts folder."
)


def shipped_prompts() -> dict[str, Path]:
    return {path.name.removesuffix(SUFFIX): path for path in sorted(PROMPTS.glob(f"*{SUFFIX}"))}


def load_prompts(overrides: Path | None = None) -> dict[str, str]:
    """Every template's source by name, with those in `overrides` in place of the shipped ones."""
    paths = shipped_prompts()
    if overrides is not None:
        own = {path.name.removesuffix(SUFFIX): path for path in overrides.glob(f"*{SUFFIX}")}
        if not own:
            raise UserError(f"{overrides} holds no {SUFFIX} file. `producer init` writes copies to edit.")
        if unknown := sorted(own.keys() - paths.keys()):
            raise UserError(f"{own[unknown[0]]} replaces no prompt of this release. {RENEW}")
        paths |= own
    sources = {name: read_text(path, "prompt", MAX_PROMPT_BYTES) for name, path in paths.items()}
    for name, path in paths.items():
        if path.parent == overrides:
            try:
                SandboxedEnvironment().parse(sources[name])
            except TemplateSyntaxError as error:
                raise UserError(f"{path}, line {error.lineno}: {error.message}") from None
    return sources


def _shipped(name: str) -> str | None:
    path = shipped_prompts().get(name)
    return read_text(path, "prompt", MAX_PROMPT_BYTES) if path else None


@lru_cache(maxsize=16)
def _environment(sources: tuple[tuple[str, str], ...]) -> SandboxedEnvironment:
    """The Jinja environment. Runs with the same prompts, as in a list, share it, since compiling is slow."""
    return SandboxedEnvironment(
        loader=ChoiceLoader([DictLoader(dict(sources)), FunctionLoader(_shipped)]),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


class Templates:
    """A run's prompts, and the shipped ones that it does not store.

    Values are inserted and never rendered again, so `{{ }}` in a problem stays text.
    """

    def __init__(self, sources: Mapping[str, str]) -> None:
        self._jinja = _environment(tuple(sources.items()))

    def render(self, template: str, /, **values: object) -> str:
        try:
            return self._jinja.get_template(template).render(values)
        except TemplateError as error:
            raise UserError(f"The prompt {template}{SUFFIX} cannot be rendered: {error}. Fix it.") from None
