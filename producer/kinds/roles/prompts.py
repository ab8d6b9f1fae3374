"""Checks a user's own prompts before any spend, since a faulty one would otherwise stop a run halfway."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path

from jinja2 import Environment, meta

from models.errors import UserError
from models.reachable import reachable
from worker.planning.templates import RENEW, SUFFIX, load_prompts

EVERYWHERE = {"problem", "quote", "mark"}


def _variables(name: str, sources: Mapping[str, str], within: tuple[str, ...] = ()) -> set[str]:
    """The variables of a prompt, and of the templates that it includes."""
    if name in within or name not in sources:
        raise UserError(f"The prompt {within[-1]}{SUFFIX} cannot include {name!r}. {RENEW}")
    tree = Environment().parse(sources[name])
    included = (
        _variables(other, sources, (*within, name)) for other in meta.find_referenced_templates(tree) if other
    )
    return meta.find_undeclared_variables(tree).union(*included)


@lru_cache(maxsize=256)  # Every earlier run of a chain is compared, and they share most prompts.
def _includes(source: str) -> tuple[str | None, ...]:
    return tuple(meta.find_referenced_templates(Environment().parse(source)))


def with_included(names: Iterable[str], sources: Mapping[str, str]) -> dict[str, str | None]:
    """The sources of these prompts, and of all that they may include."""

    def included(name: str) -> Iterable[str]:
        others = _includes(sources.get(name, ""))
        return filter(None, others) if all(others) else sources  # One is named by a variable.

    return {name: sources.get(name) for name in reachable(names, included)}


def checked_prompts(overrides: Path | None) -> dict[str, str]:
    """Every prompt's source. A user's own may use only the variables of the one that it replaces."""
    shipped, sources = load_prompts(), load_prompts(overrides)
    for name in (name for name in sources if sources[name] != shipped[name]):
        known = _variables(name, shipped) | EVERYWHERE
        if unknown := sorted(_variables(name, sources) - known):
            raise UserError(
                f"The prompt {name}{SUFFIX} uses the unknown variable {unknown[0]}. "
                f"Use one of: {', '.join(sorted(known))}. {RENEW}"
            )
    return sources
