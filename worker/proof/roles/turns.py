"""The turns of one conversation. Each is a job, and repeats those before it exactly, so that caches hit."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from operator import not_

from pydantic import Field

from models.exchange import Finish, Message, Reply, Request
from models.frozen import Frozen, Json
from models.jobs import Call
from models.pictures import usual_tokens
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import BYTES_PER_TOKEN, Role
from worker.proof.roles.prompting import Task, TooLong, render

MAX_NOTES = 200_000  # Characters of a cut-off reply's reasoning that are kept for its wrap-up.
LEAST_REPLY = 1_024  # Tokens. A turn that leaves less of the context is not sent.
# A conversation is summed up when its later turns fill this share of the room beside the first, and this
# many bytes, below which a summary would save nothing.
FULL, LEAST_HISTORY = 0.75, 8_000
SUMMARY_SHARE = 4  # A summary is cut at a quarter of that room.
MAX_PAUSES = 2  # In one turn. After one more, its reply counts as cut off.
NO_TEXT = "(I wrote no answer.)"  # Providers refuse an empty turn.

_CUT_OFF = (Finish.LENGTH, Finish.PAUSED)
_ENDINGS = {
    Finish.LENGTH: "the reply was cut off at its token cap",
    Finish.REFUSAL: "the model refused",
    Finish.CONTENT_FILTER: "a content filter stopped the reply",
    Finish.CONTEXT_OVERFLOW: "the prompt overflowed the model's context",
    Finish.PAUSED: "the model searched for too long",
    Finish.OTHER: "the reply ended for an unknown reason",
}


class Digest(Frozen):
    """What is stored of a reply for its conversation."""

    text: str = ""
    mark: str = ""
    notes: str = ""  # The end of the reasoning, when the answer is cut off or missing.
    reason: str = ""  # The provider's words for a refusal, a filter or an overflow.
    paused: str = Field(default="", exclude_if=not_)


def digest(call: Call, reply: Reply) -> Json:
    """The `digest` of every planner that holds conversations."""
    unfinished = reply.finish in _CUT_OFF or not reply.text.strip()
    notes = reply.reasoning[-MAX_NOTES:] if unfinished else ""
    declined = reply.finish in (Finish.REFUSAL, Finish.CONTENT_FILTER, Finish.CONTEXT_OVERFLOW)
    reason = (reply.finish_raw or "") if declined and reply.finish_raw != reply.finish else ""
    return Digest(
        text=reply.text, mark=call.note["mark"], notes=notes, reason=reason, paused=reply.paused
    ).stored()


@dataclass(frozen=True)
class RawReply:
    text: str = ""
    notes: str = ""
    model: str | None = None
    fault: str | None = None
    unfinished: bool = False  # It was cut off, or only thought. After any other fault, no turn can follow.


@dataclass(frozen=True)
class UserTurn:
    """A later turn of ours. It is rendered only for a call that is still to be sent, so replay is quick."""

    template: str
    values: Mapping[str, object]


class Turns:
    def __init__(self, asker: Asker, role: Role, seat: int, task: Task | Callable[[], Task]) -> None:
        """A `task` that is slow to put together may be a function, which a replay then need not call."""
        self._asker, self._role, self._task = asker, role, task
        self.settings = asker.setup.cast.part(role, seat)
        self.mark: str | None = None  # The suffix of the tags, known from the first reply on.
        self._history: list[UserTurn | str] = []  # What follows the first turn. A string is the model's.
        self._counted = 0  # The input of the last call as its provider counted it, in bytes.
        self._end: RawReply | None = None

    def send(
        self, key: str, turn: UserTurn | None = None, *, continues: bool = False, light: int | None = None
    ) -> RawReply:
        """The reply to the next turn. `light` is the output cap of one that needs no thought."""
        if self._end:
            return self._end
        self._history += [turn] if turn else []
        reply = self._receive(key, continues, light)
        self._history.append(reply.text if reply.text.strip() else NO_TEXT)
        self._end = reply if reply.fault and not reply.unfinished else None
        return reply

    def make_room(self, key: str, turn: UserTurn, summary_key: str) -> None:
        """If the turn under `key` would come near the end of the context, a summary replaces the history."""
        steps = self._asker.steps
        if self._end or (steps.finished(key) and not steps.finished(summary_key)):
            return
        try:
            first = self._size(self._first_turn[0])
            spare = self.settings.room - first
            if not steps.finished(summary_key):
                later = [self._size(self._message(each)) for each in (*self._history, turn)]
                if max(sum(later), self._counted - first + sum(later[-2:])) < max(
                    FULL * spare, LEAST_HISTORY
                ):
                    return
        except TooLong:
            return
        most = max(spare, LEAST_HISTORY) // SUMMARY_SHARE
        summary = self.send(summary_key, UserTurn("sum_up", {"characters": most}))
        self._history = [summary.text.strip()[:most] or summary.notes[-most:] or NO_TEXT]
        self._counted = 0

    @staticmethod
    def _size(message: Message) -> int:
        return len(message.content.encode()) + BYTES_PER_TOKEN * sum(map(usual_tokens, message.pictures))

    @cached_property
    def _first_turn(self) -> tuple[Message, str]:
        task = self._task if isinstance(self._task, Task) else self._task()
        return task.first_turn(self._asker, self._role, self.settings.room, self.mark)

    def _message(self, turn: UserTurn | str) -> Message:
        if isinstance(turn, str):
            return Message(role="assistant", content=turn)
        return Message(role="user", content=render(self._asker, turn.template, self.mark or "", turn.values))

    def _call(self, key: str, continues: bool, light: int | None, paused: str) -> Call:
        asker, settings = self._asker, self.settings
        first, mark = self._first_turn
        messages = (first, *map(self._message, self._history))
        free = settings.context - sum(map(self._size, messages)) // BYTES_PER_TOKEN
        if free < min(LEAST_REPLY, settings.max_tokens):
            raise TooLong
        request = Request(
            messages=messages,
            effort=settings.light_effort if light else settings.effort,
            max_tokens=min(settings.max_tokens, free, light or free),
            tools=self._role is Role.DEEP_EXPLORER and not light,
            continues=continues,
            # The same in each turn, since a cache's prefix begins with the tools.
            searches=settings.searches if asker.setup.web and not light else 0,
            paused=paused,
        )
        return Call(
            key=key,
            role=self._role,
            route=asker.route,
            round=asker.round,
            model=settings.model,
            request=request,
            note={"mark": mark},
            from_reserve=asker.from_reserve,
        )

    def _receive(
        self, key: str, continues: bool, light: int | None, paused: str = "", pauses: int = 0
    ) -> RawReply:
        try:
            ended = self._asker.steps.need(key, lambda key: self._call(key, continues, light, paused))
        except TooLong:
            return RawReply(fault=f"the text is too long for the context of {self.settings.model}")
        if ended.failure:
            return RawReply(fault=f"the call failed: {ended.failure}")
        said, model = Digest.model_validate(ended.value), ended.served_model or ended.model
        self.mark = said.mark
        # What searches have read is not sent again, so it takes no room in later turns.
        counted = ended.usage and not (ended.usage.searches or paused)
        self._counted = ended.usage.input * BYTES_PER_TOKEN if ended.usage and counted else 0
        if said.paused and pauses < MAX_PAUSES:
            rest = self._receive(f"{key}/after-pause", continues, light, said.paused, pauses + 1)
            return replace(rest, text=said.text + rest.text)
        if ended.finish is not Finish.STOP:
            fault = _ENDINGS[ended.finish or Finish.OTHER] + (f" ({said.reason})" if said.reason else "")
            return RawReply(said.text, said.notes, model, fault, ended.finish in _CUT_OFF)
        if not said.text.strip():
            return RawReply("", said.notes, model, "the reply holds no answer", unfinished=True)
        return RawReply(said.text, said.notes, model)
