"""With no verifier, a model drafts one and a hunter tries to fool it. Only the user can approve it."""

from functools import partial

from models.jobs import ToolRun
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.records import Attack, DraftedVerifier
from worker.planning.steps import together
from worker.proof.replies.sections import Sections, around_code, code
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.tools.optimize.records import Trial, Verdict

MAX_DRAFTS = 3
MAX_ATTACKS = 8  # For each draft.
_MAXIMIZE, _MINIMIZE = "maximize", "minimize"


def _read_draft(reply: Sections) -> tuple[DraftedVerifier, str]:
    """The draft, and a program that prints a valid object."""
    source, example = (code(reply.required(name)) for name in ("verifier", "example"))
    minimize = reply.choice("direction", (_MAXIMIZE, _MINIMIZE)) == _MINIMIZE
    return DraftedVerifier(source=source + "\n", minimize=minimize, notes=reply.joined("notes")), example


def _read_hunt(reply: Sections) -> tuple[str, list[Attack]]:
    attacks = [Attack(claim=around_code(body), code=code(body)) for body in reply.bodies("attack")]
    return reply.required("report"), attacks[:MAX_ATTACKS]


_DRAFT = ReplyFormat("optimize_verifier", ("notes", "verifier", "example", "direction"), _read_draft)
_HUNT = ReplyFormat("optimize_hunter", ("report", "attack"), _read_hunt)


def _try(asker: Asker, params: OptimizeParams, key: str, source: str, program: str | None) -> Verdict:
    trial = Trial(verifier=params.verifier_of(source), code=program, seconds=params.lab.seconds).stored()
    ended = asker.steps.need(
        key, lambda key: ToolRun(key=key, role="trial", tool="candidate", arguments=trial)
    )
    if ended.failure:
        return Verdict(fault=f"it could not be run: {ended.failure}", untried=True)
    return Verdict(**{name: ended.value[name] for name in Verdict.model_fields if name in ended.value})


def _hunted(
    asker: Asker, params: OptimizeParams, key: str, draft: DraftedVerifier, earlier: list[Attack]
) -> DraftedVerifier:
    """The draft under a fresh hunter's attacks, and under those that fooled an earlier one."""
    source, minimize = draft.source, draft.minimize
    hunt = ask(
        asker,
        f"{key}/hunt",
        Role.HUNTER,
        _HUNT,
        tools=(),
        verifier=source,
        minimize=minimize,
        most=MAX_ATTACKS,
    )
    report, fresh = hunt.value or ("", [])
    attacks = list({attack.code: attack for attack in (*earlier, *fresh)}.values())
    verdicts = together(
        *(
            partial(_try, asker, params, f"{key}/attack-{number}", draft.source, attack.code)
            for number, attack in enumerate(attacks, 1)
        )
    )
    tried = (each.model_copy(update={"verdict": said}) for each, said in zip(attacks, verdicts, strict=True))
    fault = hunt.fault and f"The hunter gave no answer: {hunt.fault}."
    return draft.model_copy(update={"report": report, "attacks": tuple(tried), "fault": fault})


def draft_verifier(asker: Asker, params: OptimizeParams) -> DraftedVerifier:
    """The last draft that loads. One that rejects a valid object, or is fooled, goes back to a drafter."""
    kept, last, fooling = None, None, list[Attack]()
    for number in range(1, MAX_DRAFTS + 1):
        key, given = f"draft-{number}", params.minimize
        answer = ask(asker, key, Role.FORMALIZER, _DRAFT, start=params.start, minimize=given, last=last)
        if answer.value is None:
            return kept or DraftedVerifier(fault=f"No verifier was drafted: {answer.fault}.")
        draft, example = answer.value
        if kept and draft.source == kept.source:
            break
        verdict = _try(asker, params, f"{key}/example", draft.source, None if params.start else example)
        found = {"example": verdict, "drafts": number, "minimize": draft.minimize or given}
        last = draft.model_copy(update=found)
        if verdict.score is not None:
            kept = last = _hunted(asker, params, key, last, fooling)
            if not (fooling := kept.accepted):
                break
    assert last and last.example
    if kept or not last.example.broken:
        return kept or last.model_copy(update={"fault": "It accepted no object, so it was not attacked."})
    return DraftedVerifier(fault=f"The drafted verifier does not load: {last.example.fault}.")
