"""Turns a search's result into a run that writes a paper on it, and audits that."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from models.errors import UserError
from models.plural import counted
from models.spec import LOCAL_APIS, Kind, ModelSpec
from models.store.runs import RunState
from models.store.stored_run import StoredRun
from producer.context import Context
from producer.inputs.references import Arranged, read_references
from producer.kinds.audit.paper.drafting import window_for
from producer.kinds.audit.paper.layout import PaperLayout, Searched
from producer.kinds.audit.paper.plan import planned
from producer.kinds.audit.referees import Engaged
from producer.kinds.audit.written.bibliography import Bibliography
from producer.kinds.audit.written.disclosure import calls_of, on_search
from producer.kinds.audit.written.files import DRAFT
from producer.kinds.contract import Draft
from producer.kinds.roles.casting import CAPS, build_cast
from producer.kinds.roles.estimate import INSTRUCTION_BYTES
from producer.kinds.roles.prompts import checked_prompts
from producer.kinds.search.proof_tex import environments
from producer.kinds.search.stored import accepted, state_of
from producer.run_options import Endpoint
from producer.text.terminal import SIMULATED
from worker.documents.origins import Origins
from worker.kinds.audit.paper.commission import Commission
from worker.kinds.audit.paper.earlier import Earlier
from worker.kinds.audit.paper.params import PaperParams
from worker.kinds.audit.paper.text import Paper
from worker.kinds.audit.paper.writing import paper_of
from worker.kinds.audit.referees import ROLES, RefereeParams
from worker.kinds.search.params import SearchParams
from worker.kinds.search.state import SearchState
from worker.proof.markdown import paragraphs
from worker.proof.outline.records import Outline
from worker.proof.printing.latex import document
from worker.proof.printing.markdown import without_preamble
from worker.proof.roles.cast import CONTEXT_SHARE, Cast, Role
from worker.proof.roles.choices import Choices
from worker.proof.state.citations import outside_results
from worker.proof.state.records import Panel

WRITING_ROLES = (Role.WRITER, *ROLES, Role.MAPPER, Role.REPORTER)
STAND_IN = "The paper is not written yet, so the accepted text stands in for it. A longer paper costs more."


@dataclass(frozen=True)
class WriteFlags:
    """One that is left out is as the search had it."""

    references: Sequence[Path] = ()  # Beside the search's.
    final_auditors: int | None = None
    web: bool | None = None
    prompts: Path | None = None


def _result(search: StoredRun) -> tuple[SearchState, Panel]:
    if search.kind is not Kind.SEARCH:
        raise UserError(f"A paper is written on one proof search, and {search.id} is a run of {search.kind}.")
    if search.state is not RunState.DONE:
        raise UserError(
            f"{search.id} is {search.state}, and only a search that is done has a result to write up."
        )
    if (panel := accepted(state := state_of(search))) is None:
        raise UserError(
            f"No text of {search.id} passed a final audit, so there is nothing to write up. "
            f"`producer resume {search.id} --rounds N` searches on."
        )
    return state, panel


def _cast(
    context: Context, search: StoredRun, before: Choices, given: Choices, endpoint: Endpoint
) -> tuple[Cast, dict[str, ModelSpec]]:
    """The search's choices under those given. A model that is given for all roles replaces them all."""
    named = {alias for choice in before.roles.values() for alias in choice.model}
    default = tuple(alias for alias in search.spec.models if alias not in named)[:1]
    choices = (
        given
        if given.model or endpoint.api in LOCAL_APIS
        else Choices(model=default).amended(before).amended(given)
    )
    renewed = {"soft_cap": context.soft_cap, "patience": 0}
    known = {
        alias: each.model_copy(update=renewed) for alias, each in search.spec.models.items() if each.one_off
    }
    cast, models = build_cast(context, choices, WRITING_ROLES, endpoint, known)
    if any(each.max_tokens for each in (choices, choices.roles.get(Role.WRITER)) if each):
        return cast, models
    # A whole paper needs an author's output cap, and not that of a search's short account.
    writer = cast.part(Role.WRITER)
    most = min(CAPS[Role.EXPLORER], models[writer.model].max_output, writer.context // CONTEXT_SHARE)
    return Cast(parts=cast.parts | {Role.WRITER: (writer.model_copy(update={"max_tokens": most}),)}), models


def _references(
    search: StoredRun, before: SearchParams, paths: Sequence[Path], room: int
) -> tuple[Arranged, Sequence[str]]:
    """The search's references with those that are added, and the warnings about these."""
    given, whole = read_references(paths), before.all_references
    added = given.arranged(room, whole=whole, shelved=[key for each in before.shelves for key in each.papers])
    items = {each.source: list(search.items_in_reach(each.source)) for each in before.shelves}
    shelves = (*before.shelves, *added.shelves)
    return Arranged(paragraphs(whole, added.text), shelves, items | added.items), given.warnings


def _check_room(params: PaperParams, commission: Commission) -> None:
    """The match's auditors read the problem, the accepted text, and the paper twice."""
    text = commission.problem + params.references + 3 * commission.accepted.text
    seats = (part for role in (Role.WRITER, Role.FINAL_AUDITOR) for part in params.cast.parts[role])
    if len(text.encode()) + INSTRUCTION_BYTES > (least := min(seats, key=lambda part: part.room)).room:
        raise UserError(
            f"{least.model} ({least.context:,} tokens) has no room for a paper beside the accepted text. "
            "Lower --max-tokens, or choose a model with a longer context."
        )


def draft_writing(
    context: Context, search: StoredRun, flags: WriteFlags, choices: Choices, endpoint: Endpoint
) -> Draft:
    state, panel = _result(search)
    before, outside = state.params, outside_results(panel)
    cast, models = _cast(context, search, before.choices, choices, endpoint)
    room = min(part.room for parts in cast.parts.values() for part in parts) // 2
    library, warnings = _references(search, before, flags.references, room)
    works = Bibliography(outside, library.text, library.items)
    setup = RefereeParams(
        cast=cast,
        checklist=before.checklist,
        references=paragraphs(library.text, works.confirmations),
        shelves=library.shelves,
        lab=before.lab,
        web=before.web if flags.web is None else flags.web,
        final_auditors=flags.final_auditors or before.final_auditors,
    )
    referees = Engaged(setup, models, checked_prompts(flags.prompts), warnings, library)
    simulated = search.simulated or any(each.simulated for each in models.values())
    commission = Commission(
        search=search.id,
        problem=before.problem,
        accepted=panel.candidate,
        outside=works.outside,
        entries=works.entries,
        notice=SIMULATED * simulated,
    )
    unwritten = Paper(text="", outline=Outline(body=(1, 1)))
    params = PaperParams(**dict(setup), paper=unwritten, window=window_for(referees), commission=commission)
    _check_room(params, commission)
    spec = referees.spec(params)
    spec = spec.model_copy(update={"tools": (*spec.tools, "latex")})

    said, (macros, problem) = tuple(on_search(state, panel)), without_preamble(before.problem)
    notices = [SIMULATED] * search.simulated + [" ".join(said)]
    proof = document(search.title, notices, environments(problem, panel.candidate, outside, macros))
    searched = Searched(calls=calls_of(search), statement=said, proof=proof)
    layout = PaperLayout(origins=Origins(file=DRAFT, lines=()), warnings=tuple(warnings), searched=searched)
    estimate, _ = planned(context, spec, params.amended(paper=paper_of(proof, commission)), Earlier(), layout)
    citable = [each.text for each in works.entries]
    return Draft(
        f"Paper on {search.title}",
        spec,
        replace(
            estimate,
            notes=(STAND_IN, *estimate.notes, *library.notes),
            extra={"search": search.id, "citable": citable},
        ),
        items=library.items,
        material=layout.stored(),
        warnings=warnings,
        simulated=search.simulated,
        preview=f"A paper on the result of {search.id}, which may cite {counted(len(citable), 'work')}.",
    )
