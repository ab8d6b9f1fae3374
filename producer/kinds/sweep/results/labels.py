"""Names for sweeps that say what differs between them."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence

from producer.kinds.sweep.results.findings import Unit
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Sweep

WIDTH = 40  # Of one setting in a label.
BARE = ("model", "suite")  # Their values speak for themselves.
# What follows from the model or the arms, or has an entry of its own below.
_UNTOLD = {"name", "arms", "rates", "guard", "grader", "source", "items", "raised_caps", "unstopped"}
_UNTOLD |= {"imported", "credit"}


def unit_of(sweep: Sweep) -> Unit:
    return Unit.USD if sweep.rates.worst_case(1, 1) else Unit.TOKENS


def _short(value: object) -> str:
    if isinstance(value, list | dict) or len(str(value)) > 2 * WIDTH:
        return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:6] if value else "none"
    return "none" if value in (None, "") else one_line(str(value), WIDTH)


def _settings(sweep: Sweep) -> dict[str, str]:
    plain = sweep.model_dump(mode="json", exclude=_UNTOLD)
    return {name.replace("_", "-"): _short(value) for name, value in plain.items()} | {
        "cap": f"{sweep.guard.cap:,}"
    }


def _last_resorts(sweep: Sweep) -> dict[str, str]:
    """Settings that also change with the suite or seed, and so are told only if nothing else differs."""
    return {
        "prompt": sweep.source.prompt_sha256[:6],
        "data": sweep.source.data_sha256[:6],
        "answers": sweep.grader.answers,
        "grader": sweep.grader.sha256[:6],
        "n": f"{sweep.items:,}",
    }


def differences(
    sweeps: Sequence[Sweep], told: Sequence[str] = (), last_resort: Sequence[str] = ()
) -> list[str]:
    """For each sweep, its own name or the settings in which they are not all alike, besides those `told`.

    Sweeps that are alike in everything go by their `last_resort`, or else by number.
    """
    settings = list(map(_settings, sweeps))
    if len({sweep.imported for sweep in sweeps}) > 1:  # An import does not know how it was sampled.
        settings = [{name: own[name] for name in BARE} for own in settings]
    keys = [name for name in settings[0] if len({own[name] for own in settings}) > 1]
    alike = [tuple(own[name] for name in (*keys, *BARE)) for own in settings]
    resorts = list(map(_last_resorts, sweeps))
    for name in resorts[0]:
        apart = [(*known, own[name]) for known, own in zip(alike, resorts, strict=True)]
        if len({*apart}) > len({*alike}):
            keys, alike = [*keys, name], apart
    labels = []
    for sweep, own, resort in zip(sweeps, settings, resorts, strict=True):
        namesakes = [other for at, other in enumerate(settings) if sweeps[at].name == sweep.name]
        # A name says enough, unless several sweeps go by it.
        shown = [key for key in keys if not sweep.name or len({other.get(key) for other in namesakes}) > 1]
        parts = (
            own[key] if key in BARE else f"{key} {(own | resort)[key]}" for key in shown if key not in told
        )
        labels.append(", ".join(filter(None, (sweep.name and _short(sweep.name), *parts))))
    for marks in (last_resort, [f"#{number}" for number in range(1, len(sweeps) + 1)]):
        known = [
            (label, *(getattr(s, name) for name in told)) for label, s in zip(labels, sweeps, strict=True)
        ]
        counts = Counter(known)
        for at, mark in enumerate(marks):
            labels[at] = f"{labels[at]} {mark}".lstrip() if counts[known[at]] > 1 else labels[at]
    return labels


def titles(sweeps: Sequence[Sweep]) -> list[str]:
    heads = (f"{s.suite} on {s.model}" + ("" if s.imported else f", seed {s.seed}") for s in sweeps)
    tails = differences(sweeps, told=(*BARE, "seed"))
    return [", ".join(filter(None, parts)) for parts in zip(heads, tails, strict=True)]


def run_title(sweeps: Sequence[Sweep]) -> str:
    """The title of a run that the user gave no name."""
    suites, models = (list(dict.fromkeys(getattr(s, name) for s in sweeps)) for name in ("suite", "model"))
    if sweeps[0].imported:
        return f"{', '.join(suites)}, imported" + f" ({len(models)} models)" * (len(models) > 1)
    return f"{', '.join(suites)} on {', '.join(models)}"
