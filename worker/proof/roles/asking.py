"""Asks one role one question: with experiments and look-ups, and one repair of a cut or malformed reply."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from pydantic import ValidationError

from models.exchange import Finish, Reply, Request
from models.frozen import Frozen, Json
from models.jobs import Call, Finished, ToolRun
from worker.planning.steps import Steps
from worker.planning.templates import Templates
from worker.proof.replies.sections import EDITION, Malformed, Sections, code, parse
from worker.proof.roles.cast import Cast, Role, RoleSettings
from worker.proof.roles.lab import Lab, recalled
from worker.proof.roles.library import LOOKUP, LOOKUPS, Library
from worker.proof.roles.prompting import Exhibits, Passage, Prompt, TooLong
from worker.proof.state.bank import lines_of
from worker.proof.state.citations import passage
from worker.proof.state.records import Candidate, Execution, Source
from worker.tools.library.passages import Shelf
from worker.tools.sandbox.libraries import ALWAYS, OPTIONAL, SECONDS

T = TypeVar("T")

EXPERIMENT, COMPUTATION = "experiment", "computation"  # The sections that hold a program.
MAX_NOTES = 200_000  # Characters of a cut-off reply's reasoning that are kept for its wrap-up.
MAX_SHOWN = 4_000  # Characters of a program's output that a model is shown.
MEND_SLACK = 8_192  # Tokens beyond the reply that a mend copies, for models that cannot stop thinking.
READS_REFERENCES = (Role.DIRECT, Role.EXPLORER, Role.DEEP_EXPLORER, Role.HUNTER)
LOOKS_UP = (*READS_REFERENCES, Role.AUDITOR, Role.FINAL_AUDITOR, Role.CHECKER)

_ENDINGS = {
    Finish.LENGTH: "the reply was cut off at its token cap",
    Finish.REFUSAL: "the model refused",
    Finish.CONTENT_FILTER: "a content filter stopped the reply",
    Finish.CONTEXT_OVERFLOW: "the prompt overflowed the model's context",
    Finish.OTHER: "the reply ended for an unknown reason",
}


@dataclass(frozen=True)
class ReplyFormat(Generic[T]):
    template: str
    sections: tuple[str, ...]
    read: Callable[[Sections], T]  # Raises `Malformed`.
    mend: bool = True
    wrap_up: bool = True


def prose(template: str) -> ReplyFormat[str]:
    """A reply that is taken whole, and so cannot be malformed."""
    return ReplyFormat(template, (), lambda reply: reply.text.strip())


@dataclass(frozen=True)
class Answer(Generic[T]):
    """What came of asking a role: either a value or a fault."""

    value: T | None = None
    fault: str | None = None
    model: str | None = None
    # The reply that had to be mended or wrapped up. A value that comes with one is never a pass.
    repaired: str | None = None
    # The replies that could not be read as they came. What they object to must not be lost with them.
    unread: tuple[str, ...] = ()
    experiments: tuple[Execution, ...] = ()


class Digest(Frozen):
    text: str = ""
    mark: str = ""
    notes: str = ""  # The end of the reasoning, when the answer is cut off or missing.
    reason: str = ""  # The provider's words for a refusal, a filter or an overflow.
    edition: int = 1  # Of the rules by which it is read.


def digest(call: Call, reply: Reply) -> Json:
    """The `digest` of every planner that asks through an `Asker`."""
    unfinished = reply.finish is Finish.LENGTH or not reply.text.strip()
    notes = reply.reasoning[-MAX_NOTES:] if unfinished else ""
    declined = reply.finish in (Finish.REFUSAL, Finish.CONTENT_FILTER, Finish.CONTEXT_OVERFLOW)
    reason = (reply.finish_raw or "") if declined and reply.finish_raw != reply.finish else ""
    return Digest(
        text=reply.text, mark=call.note["mark"], notes=notes, reason=reason, edition=EDITION
    ).stored()


@dataclass(frozen=True)
class _Heard:
    said: Digest
    fault: str | None
    model: str | None = None
    unfinished: bool = False

    def sections(self, names: Sequence[str]) -> Sections:
        return parse(self.said.text, names, self.said.mark, self.said.edition)

    def request(self, section: str) -> str:
        """The program or the queries that it gives in that section."""
        try:
            return "" if self.fault else code(self.sections([section]).joined(section))
        except Malformed:
            return ""

    def answer(self, form: ReplyFormat[T]) -> Answer[T]:
        if self.fault:
            return Answer(fault=self.fault, model=self.model)
        try:
            return Answer(form.read(self.sections(form.sections)), model=self.model)
        except Malformed as error:
            return Answer(fault=f"the reply is malformed: {error}", model=self.model)


@dataclass(frozen=True)
class Asker:
    """What every step of one lane works with."""

    steps: Steps
    templates: Templates
    cast: Cast
    problem: str
    checklist: tuple[str, ...] = ()
    references: str = ""
    route: str | None = None
    round: int | None = None
    from_reserve: bool = False
    reference_readers: tuple[Role, ...] = READS_REFERENCES
    lab: Lab | None = None  # With none, judges run no experiments and are shown no exhibits.
    # Its caller reports a pass as conditional on what an auditor doubts. Otherwise such a doubt is a gap.
    allows_conditions: bool = False
    shelves: tuple[Shelf, ...] = ()  # The references that are looked up.

    def library(self, role: Role) -> Library | None:
        wanted = self.shelves and role in LOOKS_UP
        return Library(self.steps, self.shelves, role, self.route, self.round) if wanted else None

    @property
    def allowance(self) -> int:
        """The experiments that a judge may run."""
        return self.lab.experiments if self.lab else 0

    def exhibits(self, text: Candidate, library: Library | None = None) -> Exhibits | None:
        """The real output of a text's programs, and what the references say around its citations."""
        if self.lab is None:
            return None
        found = [
            Passage(each.name, passage(each, self.references)) for each in text.outside if not each.found_in
        ]
        if library:
            shelved = (each for each in text.outside if each.found_in or not each.quotation)
            found += (Passage(each.name, library.exhibit(each)) for each in shelved)
        sources = tuple(each for each in found if each.text)
        assumed = tuple(each.name for each in text.outside if each.source is Source.ASSUMED)
        if not (text.computations or sources or assumed):
            return None
        lines = tuple(lines_of(text, each) for each in text.computations)
        return Exhibits(text.computations, sources, assumed, lines)

    def ask(
        self,
        key: str,
        role: Role,
        form: ReplyFormat[T],
        /,
        *,
        seat: int = 0,
        background: Sequence[Passage] = (),
        experiments: int = 0,
        judged: Candidate | None = None,
        **values: object,
    ) -> Answer[T]:
        """The role's answer. A job is found by `key` alone, so that must name any text under judgement.

        `judged` is that text, whose exhibits are attached.
        """
        references = self.references if role in self.reference_readers else ""
        library = self.library(role)
        sections = (*form.sections, EXPERIMENT, *[LOOKUP] * bool(library))
        values |= {"checklist": self.checklist, "experiments": experiments}
        values |= self._tools(role, offered=bool(experiments) or COMPUTATION in sections)

        def prompt() -> Prompt:
            """The prompt, made only for a call that is still to be sent, which keeps a replay quick."""
            exhibits = self.exhibits(judged, library) if judged else None
            catalogue = library.catalogue(self.problem) if library else None
            return Prompt(
                form.template, sections, self.problem, references, background, values, exhibits, catalogue
            )

        part = self.cast.part(role, seat)
        heard = self._hear(key, role, part, prompt, [])

        runs: list[Execution] = []
        exchanges: list[tuple[Mapping[str, object], int]] = []  # Each with its size.
        so_far: list[Mapping[str, object]] = []
        left, lookups = experiments, LOOKUPS
        while True:
            if left and (program := heard.request(EXPERIMENT)):
                run = self.execute(f"{key}/experiment-{len(runs) + 1}", role, program)
                left = left - 1 if run.ran else 0
                runs.append(run)
                exchange = {"step": EXPERIMENT, "run": run, "left": left}
                size = len(run.output)
            elif library and lookups and (queries := heard.request(LOOKUP)):
                found = library.look_up(queries, part.room)
                lookups = 0 if found is None else lookups - 1
                exchange = {"step": LOOKUP, "found": found, "left": lookups}
                size = sum(len(each.text) for passages in (found or {}).values() for each in passages)
            else:
                break
            exchanges.append((exchange | {"reply": heard.said.text}, len(heard.said.text) + size))
            so_far = recalled(exchanges)
            heard = self._hear(f"{key}/continue-{len(exchanges)}", role, part, prompt, so_far)

        answer = heard.answer(form)
        unread = [heard.said.text, *(str(each["reply"]) for each, _ in exchanges)] if answer.fault else []
        if repair := self._repair(key, heard, answer, form, part.room):
            if repair["step"] == "mend":
                # No token is shorter than a byte.
                part = part.capped(len(heard.said.text.encode()) + MEND_SLACK)
            again = self._hear(f"{key}/{repair['step']}", role, part, prompt, [*so_far, repair], light=True)
            repaired = replace(again.answer(form), repaired=heard.said.text)
            unread += [again.said.text] if repaired.fault else []
            answer = answer if repaired.fault else repaired
        return replace(answer, unread=tuple(filter(str.strip, unread)), experiments=tuple(runs))

    def check(self, key: str, role: Role, form: ReplyFormat[T], /, **values: Any) -> Answer[T]:
        """As `ask`, but `producer retry` has it asked again if the reply could not be read."""
        return self.steps.check(
            key, lambda key: self.ask(key, role, form, **values), finished=lambda answer: not answer.fault
        )

    def execute(self, key: str, role: Role, program: str, *, wide: bool = False) -> Execution:
        """Runs a program in the sandbox, and with `wide` under its wider limits."""
        arguments: Json = {"code": program, "wide": True} if wide else {"code": program}
        if self.lab and self.lab.seconds != SECONDS:
            arguments["seconds"] = self.lab.seconds
        ended = self._use_python(key, role, arguments)
        if ended.failure:
            return Execution(code=program, reason=ended.failure)
        try:
            run = Execution.model_validate(ended.value | {"code": program})
        except ValidationError:
            return Execution(code=program, reason="the sandbox's answer could not be read.")
        return run.model_copy(update={"stdout": run.stdout[-MAX_SHOWN:], "stderr": run.stderr[-MAX_SHOWN:]})

    def _use_python(self, key: str, role: Role, arguments: Json) -> Finished:
        job = ToolRun(
            key=key, role=role, route=self.route, round=self.round, tool="python", arguments=arguments
        )
        return self.steps.need(key, lambda _: job)

    def _tools(self, role: Role, *, offered: bool) -> dict[str, object]:
        """What a prompt says of the sandbox. Before it offers one, a worker is asked what it really has."""
        names = list(ALWAYS)
        if self.lab and offered:
            found = self._use_python("libraries", role, {"code": "", "survey": True}).value
            names += (name for name in OPTIONAL if name in str(found.get("stdout")).split())
            names = [] if found.get("ran") is False else names
        return {
            "python_libraries": [(ALWAYS | OPTIONAL)[name] for name in names],
            "time_limit": self.lab.seconds if self.lab else SECONDS,
        }

    def _repair(
        self, key: str, heard: _Heard, answer: Answer[T], form: ReplyFormat[T], room: int
    ) -> Json | None:
        """The follow-up that mends or wraps up a reply. None after a refusal, a filter or an overflow."""
        if heard.unfinished and form.wrap_up:
            draft = f"{heard.said.notes}\n\n{heard.said.text}".strip().encode()
            # Hidden thinking leaves nothing to wrap up. One that an earlier release bought still counts.
            if not draft and not self.steps.begun(f"{key}/wrap-up"):
                return None
            return {"step": "wrap-up", "reply": draft[-room // 2 :].decode(errors="ignore")}
        if answer.fault and not heard.fault and form.mend:
            return {"step": "mend", "reply": heard.said.text, "fault": answer.fault}
        return None

    def _hear(
        self,
        key: str,
        role: Role,
        part: RoleSettings,
        prompt: Callable[[], Prompt],
        follow_ups: Sequence[Mapping[str, object]],
        *,
        light: bool = False,
    ) -> _Heard:
        def call(key: str) -> Call:
            made = prompt()
            request = Request(
                messages=(made.message(self.templates, part.room, follow_ups),),
                effort=part.light_effort if light else part.effort,
                max_tokens=part.max_tokens,
                tools=role is Role.DEEP_EXPLORER and not light,
            )
            return Call(
                key=key,
                role=role,
                route=self.route,
                round=self.round,
                model=part.model,
                request=request,
                note={"mark": made.mark()},
                from_reserve=self.from_reserve,
            )

        try:
            ended = self.steps.need(key, call)
        except TooLong:
            return _Heard(Digest(), f"the text is too long for the context of {part.model}")
        if ended.failure:
            return _Heard(Digest(), f"the call failed: {ended.failure}")
        said, model = Digest.model_validate(ended.value), ended.served_model or ended.model
        if ended.finish is not Finish.STOP:
            fault = _ENDINGS[ended.finish or Finish.OTHER] + (f" ({said.reason})" if said.reason else "")
            return _Heard(said, fault, model, ended.finish is Finish.LENGTH)
        if not said.text.strip():
            return _Heard(said, "the reply holds no answer", model, unfinished=True)
        return _Heard(said, None, model)
