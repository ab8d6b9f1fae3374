"""How many calls a search may make, and what `--dry-run` says of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from models.billing.money import dollars, exact
from models.frozen import Json
from models.plural import counted
from models.spec import ModelSpec
from producer.kinds.contract import Estimate
from producer.kinds.roles.estimate import Calls, estimate
from worker.kinds.search.params import SearchParams
from worker.kinds.search.route import REVIEWS
from worker.kinds.search.screening import SHARES
from worker.proof.roles.cast import Role
from worker.proof.roles.formalizer import max_calls
from worker.proof.roles.judge import MAX_CHECKS
from worker.proof.roles.library import LOOKUPS
from worker.proof.roles.literature import USES

AUTO_ROUNDS = 5  # What `--rounds auto` is priced at.
STAGES = 3  # An explorer plans, constructs and reviews.
LOOK = 2  # The fewest calls of the look at the literature: its queries, and its answer.


def _fewest(params: SearchParams) -> dict[Role, int]:
    """Each role's calls if the first text that can pass does, and nobody runs an experiment."""
    if params.baseline:
        return {Role.EXPLORER: 1, Role.FINAL_AUDITOR: params.final_auditors}
    seats = 0 if params.direct else params.explorers
    deep = int(bool(seats) and Role.DEEP_EXPLORER in params.cast.parts)
    texts = seats + params.direct + bool(params.inherited_lemmas)
    return {
        Role.STATEMENT: 1 + LOOK * params.web,
        Role.DIRECT: int(params.direct and not params.draft),
        Role.EXPLORER: (seats - deep) * STAGES,
        Role.DEEP_EXPLORER: deep,
        Role.HUNTER: texts,
        Role.AUDITOR: texts,
        Role.FINAL_AUDITOR: params.final_auditors,
    }


def _most(params: SearchParams, repairs: int, experiments: int, lookups: int = 0) -> dict[Role, int]:
    """Each role's calls if every round, repair and experiment is used. Every text has a hunt, an audit and a
    panel, whose members each raise one point for a checker. A repair has one counterexample rechecked.
    The partial result has a panel too."""
    reading, panel = 1 + lookups, params.final_auditors  # The calls of a task that runs no experiment.
    task = reading + experiments
    if params.baseline:
        return {Role.EXPLORER: reading, Role.FINAL_AUDITOR: panel * task, Role.CHECKER: panel * task}
    rounds, deep = params.rounds or AUTO_ROUNDS, int(Role.DEEP_EXPLORER in params.cast.parts)
    seats = params.explorers + params.direct
    firsts = seats * rounds + params.direct
    drafts = firsts * (1 + repairs)
    texts = drafts + bool(params.inherited_lemmas)
    return {
        Role.STATEMENT: 1 + (1 + USES) * params.web,
        Role.DIRECT: params.direct * (repairs + (not params.draft)) * task,
        Role.EXPLORER: (seats - deep) * rounds * ((2 + repairs) * task + REVIEWS * reading),
        Role.DEEP_EXPLORER: deep * rounds * (1 + repairs + REVIEWS) * reading,
        Role.HUNTER: texts * task,
        Role.AUDITOR: texts * task,
        Role.CHECKER: (2 * texts + (drafts + 1) * panel + firsts * repairs) * task,
        Role.FINAL_AUDITOR: (drafts + 1) * panel * task,
        Role.MANAGER: rounds,
        Role.WRITER: 1,
    }


def _unresolved(params: SearchParams) -> dict[Role, int]:
    """Each role's calls if every round is played, each text fails its first audit for good, and only a
    partial result meets a panel."""
    calls = _most(params, repairs=0, experiments=0)
    seats = params.explorers + params.direct - (Role.DEEP_EXPLORER in params.cast.parts)
    routes = seats * (params.rounds or AUTO_ROUNDS)
    return calls | {
        Role.STATEMENT: _fewest(params)[Role.STATEMENT],
        Role.EXPLORER: routes * STAGES,
        Role.CHECKER: calls[Role.AUDITOR],
        Role.FINAL_AUDITOR: params.final_auditors,
    }


def _left_out(params: SearchParams) -> list[str]:
    """Every kind of call that the worst case does not count. How many there are is up to the models."""
    kinds = [
        "a follow-up for each reply that is truncated, malformed or unclear",
        "a summary whenever a conversation nears the end of its context",
        "a fresh auditor for each undecided seat",
        f"the checks of an auditor's objections after its first, up to {MAX_CHECKS} in all",
        *(["a checker's conversation for each outside result of a text that passes"] if params.web else []),
    ]
    if params.baseline:
        return kinds
    return [
        *kinds,
        "the checks of a hunter's counterexamples after its first",
        "rechecks of earlier counterexamples beyond one for each repair",
        "a panel for each counterexample to the problem itself",
        "the screening of long proofs, at a hunter and an auditor for each lemma",
        *([f"rounds after the first {AUTO_ROUNDS}"] if params.rounds is None else []),
    ]


def _in_a_row(params: SearchParams, calls: Mapping[Role, int]) -> int:
    """How many of these calls follow one another. Routes work side by side, and so does a panel."""
    routes = 1 if params.baseline else max(1, params.explorers)
    width = dict.fromkeys((Role.EXPLORER, Role.HUNTER, Role.AUDITOR, Role.CHECKER), routes)
    width[Role.FINAL_AUDITOR] = routes * max(1, params.final_auditors)
    return sum(-(-number // width.get(role, 1)) for role, number in calls.items())


def _between(fewest: Mapping[Role, int], most: Mapping[Role, int]) -> Calls:
    return {role: (fewest.get(role, 0), number) for role, number in most.items() if number}


def search_estimate(
    params: SearchParams, models: Mapping[str, ModelSpec], prompt_bytes: int, notes: Sequence[str]
) -> Estimate:
    """The estimate, from the first attempt's success to the worst case, with a note that prices each."""
    fewest = _fewest(params)
    lookups = LOOKUPS * bool(params.shelves) + USES * params.web
    most = _most(params, params.repairs, params.lab.experiments, lookups)
    if params.lean:
        most[Role.FORMALIZER] = max_calls(params.lean)
    first = "your draft passes" if params.draft else "the first attempt succeeds"
    first = first if params.direct or params.baseline else "round 1 succeeds"
    cases = {"first_attempt": (f"If {first}", fewest)}
    if not params.baseline:
        cases["all_rounds"] = ("If every round is played, with no repair or experiment", _unresolved(params))
    cases["worst_case"] = ("The worst case, with every round, repair, panel and experiment", most)
    lines: list[str] = []
    fields: Json = {}
    for name, (words, calls) in cases.items():
        number = sum(calls.values())
        low, high = estimate(params.cast, models, _between(calls, calls), prompt_bytes).usd
        cost = " to ".join(dollars(round(usd, 2) if usd >= 1 else usd) for usd in dict.fromkeys((low, high)))
        lines.append(f"{words}: {counted(number, 'call')}, about {cost}.")
        fields[name] = {"calls": number, "usd": {"low": exact(low), "high": exact(high)}}
    left_out = _left_out(params)
    lines.append(f"The worst case leaves out: {'; '.join(left_out)}. Only the cap bounds the cost.")
    fields["worst_case"]["leaves_out"] = left_out
    if params.direct and not params.draft:
        lines[0] += f" A long proof adds up to {SHARES} calls."
    if params.web:
        lines[0] += (
            " Each look-up in the literature adds a call, and each outside result a check at its source."
        )
    waves = _in_a_row(params, fewest), _in_a_row(params, most)
    whole = estimate(params.cast, models, _between(fewest, most), prompt_bytes, notes)
    return replace(whole, notes=(*lines, *whole.notes), extra={"cases": fields}, waves=waves)
