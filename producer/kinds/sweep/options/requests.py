"""What a sweep asks for in its requests, and what of that its model will not get."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from models.errors import UserError
from models.frozen import Json
from models.sampling import SETTINGS, accepted, has_fixed_seed
from models.spec import ModelSpec
from models.textfile import read_text
from producer.kinds.sweep.options.choices import USUAL_TEMPERATURE
from proofmill.paths import has_path_form
from worker.kinds.sweep.asking import settings_sent
from worker.kinds.sweep.design import Sweep
from worker.planning.templates import MAX_PROMPT_BYTES


def system_prompt(given: str | None) -> str:
    """The text itself, or that of the file it names."""
    if given and (os.path.isfile(given) or has_path_form(given)):  # noqa: PTH113
        return read_text(Path(given), "system prompt", MAX_PROMPT_BYTES).strip()
    if len(text := (given or "").strip()) > MAX_PROMPT_BYTES:
        raise UserError(f"--system takes at most {MAX_PROMPT_BYTES:,} characters. Shorten it.")
    return text


def unsent(sweep: Sweep, model: ModelSpec, typed: bool = False) -> Iterator[str]:
    """A warning for each setting that some arm will not be sent. `typed`: the user gave the temperature."""
    sent = settings_sent(sweep, model)
    for name in SETTINGS:
        value = getattr(sweep, name)
        if value is None or (name == "temperature" and value == USUAL_TEMPERATURE and not typed):
            continue
        arms = [arm for arm in sweep.arms if name not in accepted(model, arm.effort)]
        if levels := [*dict.fromkeys(arm.level for arm in arms if sent[arm.level].get(name) != value)]:
            fixed = sent[levels[0]].get(name)
            why = "its API does not take it there" if fixed is None else f"its extra_body sets {fixed}"
            flag = name.replace("_", "-")
            yield f"{model.alias} will not be sent --{flag} {value} at effort {', '.join(levels)}: {why}."


def alike_samples(sweep: Sweep, model: ModelSpec) -> Iterator[str]:
    if has_fixed_seed(model) and sweep.repeats * max(arm.samples for arm in sweep.arms) > 1:
        yield f"The extra_body of {model.alias} sets a seed, so samples may all be alike. Take it out."


def turn_warnings(sweep: Sweep, model: ModelSpec, items: Sequence[Json]) -> Iterator[str]:
    roles = {turn["role"] for item in items for turn in item.get("before", ())}
    if sweep.system and "system" in roles:
        yield "--system replaces the system messages that the data set has."
    if model.program and (roles or sweep.system or sweep.shots):
        yield (
            f"{model.alias} is a program that takes one prompt, so the system prompt and earlier turns reach "
            "it as text above the question."
        )
