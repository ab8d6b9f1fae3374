"""What `--patience` does for a run: each model's delivery, what that saves, and how long it may take."""

from dataclasses import replace

from models.delivery import HOUR
from models.spec import RunSpec
from producer.kinds.contract import Draft

DAY = 24 * HOUR


def applied(spec: RunSpec, seconds: float | None) -> RunSpec:
    """The spec with that patience for every model. None leaves it as it is."""
    if seconds is None:
        return spec
    models = {alias: model.model_copy(update={"patience": seconds}) for alias, model in spec.models.items()}
    return spec.model_copy(update={"models": models})


def draft_with(draft: Draft, seconds: float | None) -> Draft:
    members = [draft_with(member, seconds) for member in draft.members]
    return replace(draft, spec=applied(draft.spec, seconds), members=members)


def of(spec: RunSpec) -> float:
    return max((model.patience for model in spec.models.values()), default=0)
