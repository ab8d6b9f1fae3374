"""Turns the options of `submit` into a run that is ready to be stored."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Literal

from models.errors import UserError
from models.spec import Kind, ModelSpec, RunSpec
from models.textfile import decode
from producer.context import Context
from producer.inputs.documents import Reading, read_document, read_problem
from producer.inputs.lean import lean_limits, lean_params
from producer.inputs.problem_lists import Problem
from producer.inputs.references import read_references
from producer.inputs.subjects import load_subject
from producer.kinds.contract import Draft
from producer.kinds.roles.casting import STRONGEST, build_cast
from producer.kinds.roles.estimate import INSTRUCTION_BYTES, WORKING_BYTES, fitting_bytes, reservation
from producer.kinds.roles.lab import lab_for
from producer.kinds.roles.preview import showing_problem
from producer.kinds.roles.prompts import checked_prompts
from producer.kinds.search.calls import AUTO_ROUNDS, search_estimate
from producer.kinds.search.earlier import assumptions_of
from producer.run_options import Endpoint
from worker.kinds.search.params import REPAIRS, Action, Inheritance, SearchParams, Steer
from worker.kinds.search.records import Aim, Family
from worker.proof.roles.cast import Cast, Role
from worker.proof.roles.choices import Choices, ModelChoice
from worker.proof.roles.tools import LOOKUP, TOOLS
from worker.proof.state.formalizer_records import LeanParams

Rounds = int | Literal["auto"]

MAX_HINT_BYTES = 20_000  # Hints are never trimmed; a longer text belongs in --reference.


@dataclass(frozen=True)
class SearchFlags:
    """The options of `submit` that shape the search. None means the default of `SearchParams`."""

    problem: Path
    label: str | None = None
    references: Sequence[Path] = ()
    subject: str | None = None
    prompts: Path | None = None
    aim: str = Aim.EITHER
    explorers: int | None = None
    rounds: Rounds | None = None
    final_auditors: int | None = None
    experiments: int | None = None
    program_seconds: int | None = None
    repairs: int | None = None
    web: bool = False
    no_direct: bool = False
    assume_earlier: bool = False
    draft: Path | None = None
    hints: Sequence[str] = ()
    baseline: bool = False
    confirm: bool = False
    lean: bool = False
    lean_statement: Path | None = None
    lean_project: Path | None = None
    lean_seconds: int | None = None
    lean_memory: int | None = None


def hints_for(hints: Sequence[str], number: int) -> tuple[Steer, ...]:
    texts = [decode(os.fsencode(hint), "A hint").strip() for hint in hints]
    if not all(0 < len(text.encode()) <= MAX_HINT_BYTES for text in texts):
        raise UserError(f"A hint takes 1 to {MAX_HINT_BYTES:,} bytes. Put a longer text in --reference.")
    return tuple(Steer(action=Action.HINT, text=text, round=number) for text in texts)


def roles_for(choices: Choices, *, baseline: bool, direct: bool, lean: bool) -> list[Role]:
    roles = [Role.STATEMENT, Role.DIRECT] if direct else [Role.STATEMENT]
    roles += [Role.EXPLORER, Role.HUNTER, Role.AUDITOR, Role.CHECKER]
    roles += [Role.FINAL_AUDITOR, Role.MANAGER, Role.WRITER]
    if baseline:
        roles = [Role.EXPLORER, Role.AUDITOR, Role.FINAL_AUDITOR, Role.CHECKER]
    elif Role.DEEP_EXPLORER in choices.roles:
        roles.append(Role.DEEP_EXPLORER)
    return [*roles, Role.FORMALIZER] if lean else roles


def _reads_references(role: Role) -> bool:
    return LOOKUP in TOOLS.get(role, ())


def room_for_references(cast: Cast) -> int:
    """Half the room of the smallest model that may be shown them whole."""
    return (
        min(part.room for role, parts in cast.parts.items() if _reads_references(role) for part in parts) // 2
    )


def _own_bytes(params: SearchParams) -> int:
    assumed = "".join(each.statement for each in params.assumptions)
    return len((params.problem + params.all_references + params.draft + assumed).encode())


def funded(
    params: SearchParams, models: Mapping[str, ModelSpec], name: str = ""
) -> tuple[SearchParams, Decimal]:
    """The params with what `auto` needs to know of prices, and the reserve for the closing calls."""
    for role, parts in params.cast.parts.items():
        for part in parts:
            references = len(params.all_references.encode()) if _reads_references(role) else 0
            fixed = len("".join((params.problem, *params.hints)).encode()) + INSTRUCTION_BYTES
            if fixed + references > part.room:
                raise UserError(
                    f"{name and f'{name}: '}The problem does not fit {part.model} as {role} "
                    f"({part.context:,} tokens). "
                    "Shorten it, lower --max-tokens, or choose a model with a longer context."
                )
    least = reservation(params.cast.parts[Role.EXPLORER], models, _own_bytes(params))
    reserve = Decimal(0)
    if writers := params.cast.parts.get(Role.WRITER):
        # The write-up reads every route's text.
        reserve += reservation(writers, models, _own_bytes(params) + WORKING_BYTES * params.explorers)
    # One panel is for the partial result. A run with `auto` ends at its cap instead of pausing, so a proof
    # from its last round needs another.
    panels = (not params.baseline) + (params.rounds is None)
    seat = reservation(params.cast.parts[Role.FINAL_AUDITOR], models, _own_bytes(params))
    reserve += seat * params.final_auditors * panels
    return params.model_copy(update={"least_funds": least}), reserve


def _lean(context: Context, flags: SearchFlags) -> LeanParams | None:
    if not (
        flags.lean or flags.lean_statement or flags.lean_project or flags.lean_seconds or flags.lean_memory
    ):
        return None
    local = context.settings.broker_url is None
    limits = lean_limits(flags.lean_seconds, flags.lean_memory)
    return lean_params(flags.lean_statement, flags.lean_project, limits, local=local)


def _notes(params: SearchParams) -> list[str]:
    notes = []
    if params.assumptions:
        notes.append(f"A proof may assume: {', '.join(each.name for each in params.assumptions)}.")
    if params.rounds is None:
        notes.append(
            f"--rounds auto is priced at {AUTO_ROUNDS} rounds; it stops at the budget or at a stall."
        )
    return notes


def _check(flags: SearchFlags, inheritance: Inheritance | None) -> None:
    longer = flags.explorers or flags.rounds or flags.confirm or inheritance or flags.draft or flags.repairs
    if flags.baseline and longer:
        raise UserError(
            "--baseline is a single call. "
            "Leave out --explorers, --rounds, --repairs, --draft, --confirm and --from."
        )
    if flags.draft and flags.no_direct:
        raise UserError("--draft takes the place of the direct attempt. Leave out --no-direct.")


def _users_draft(path: Path | None) -> Reading:
    if path is None:
        return Reading("", ())
    document = read_document(path, "draft")
    if re.search(r"\\begin\{document\}\s*\\end\{document\}", document.text):
        raise UserError(f"The draft {path} has an empty body. Fill it in, or name another file.")
    return Reading(document.framed(document.text).strip(), document.warnings)


def draft(
    context: Context,
    flags: SearchFlags,
    choices: Choices,
    endpoint: Endpoint,
    inheritance: Inheritance | None = None,
) -> Draft:
    problem = Problem(flags.problem.name, read_problem(flags.problem, flags.label))
    return drafts(context, flags, choices, endpoint, [problem], inheritance)[0]


def drafts(
    context: Context,
    flags: SearchFlags,
    choices: Choices,
    endpoint: Endpoint,
    problems: Sequence[Problem],
    inheritance: Inheritance | None = None,
) -> list[Draft]:
    """The same search of each of these problems, which take the place of `flags.problem`."""
    _check(flags, inheritance)
    own, direct = _users_draft(flags.draft), not (flags.no_direct or flags.baseline)
    given = read_references(flags.references)
    assumptions = assumptions_of(flags.problem, flags.label) if flags.assume_earlier else ()
    warnings = tuple(given.warnings)
    if flags.assume_earlier and not assumptions:
        warnings += ("The paper proves no earlier result that could be assumed.",)
    subject, prompts = load_subject(flags.subject), checked_prompts(flags.prompts)
    lean = _lean(context, flags)

    roles = roles_for(choices, baseline=flags.baseline, direct=direct, lean=lean is not None)
    cast, models = build_cast(context, choices, roles, endpoint)
    if flags.baseline and not choices.effort and STRONGEST in models[cast.part(Role.EXPLORER).model].efforts:
        choices = Choices(roles={Role.EXPLORER: ModelChoice(effort=STRONGEST)}).amended(choices)
        cast, models = build_cast(context, choices, roles, known=models)

    references = given.arranged(room_for_references(cast))
    lab = lab_for(flags.experiments, flags.program_seconds)
    sizes = {name: getattr(flags, name) for name in ("explorers", "rounds", "final_auditors", "repairs")}
    sizes = {name: None if size == "auto" else size for name, size in sizes.items() if size is not None}
    if flags.baseline:
        sizes |= {"explorers": 1, "rounds": 1, "repairs": 0}
    shared = SearchParams(
        problem="",
        cast=cast,
        choices=choices,
        references=references.text,
        shelves=references.shelves,
        subject=subject.name,
        families=tuple(Family(name=family.name, idea=family.idea) for family in subject.families),
        checklist=subject.checklist,
        aim=Aim(flags.aim),
        baseline=flags.baseline,
        awaits_approval=flags.confirm,
        steering=hints_for(flags.hints, 1),
        inheritance=inheritance,
        lean=lean,
        lab=lab,
        web=flags.web,
        direct=direct,
        draft=own.text,
        assumptions=assumptions,
        **{"repairs": REPAIRS} | sizes,
    )
    tools = (*shared.tools, "lean") if lean else shared.tools
    # Half of the room stays for the work on the problem.
    room = (
        min(part.room for parts in cast.parts.values() for part in parts) - len(references.text.encode())
    ) // 2

    def of(problem: Problem) -> Draft:
        reading = problem.reading.fitted(room)
        text, library = reading.text, references.with_book(reading.book)
        if own.text:
            fitting_bytes(cast, text, own.text, f"The draft {flags.draft}")
        posed = shared.model_copy(update={"problem": text, "shelves": library.shelves})
        params, reserve = funded(posed, models, problem.name)
        drafted = Draft(
            title=problem.name,
            spec=RunSpec(
                kind=Kind.SEARCH,
                models=models,
                prompts=prompts,
                tools=tools + library.tools,
                params=params.stored(),
            ),
            estimate=search_estimate(params, models, _own_bytes(params), _notes(params) + library.notes),
            items=library.items,
            reserve=reserve,
            winds_down=params.rounds is None,
            warnings=warnings,
        )
        return showing_problem(drafted, reading, own)

    return list(map(of, problems))
