"""The one loop in which every role works: the task, tools for as long as the model asks, and its answer.

A truncated or malformed answer gets one follow-up request, and so does each field that is not just its word.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from worker.proof.replies.sections import (
    Malformed,
    NoVerdict,
    Sections,
    code,
    fingerprint,
    parse,
    parse_loosely,
)
from worker.proof.replies.words import Question
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.prompting import Passage, Task
from worker.proof.roles.tools import TOOLS, Tool, ToolCall
from worker.proof.roles.turns import RawReply, Turns, UserTurn
from worker.proof.state.records import Candidate, Execution
from worker.tools.literature.records import Read, Searched

T = TypeVar("T")

MAX_QUESTIONS = 4  # For one word, in one conversation. Any further field is read in its safest way.
THINKING_SLACK = 8_192  # Tokens beyond a follow-up's answer, for models that cannot stop thinking.
# With this many uses of tools on offer, even the first turn is written to a provider's cache. Most
# conversations that have fewer end with their first reply, and a write costs more than plain input.
LONG = 10


@dataclass(frozen=True)
class ReplyFormat(Generic[T]):
    template: str
    sections: tuple[str, ...]
    read: Callable[[Sections], T]  # Raises `Malformed`.
    reformat: bool = True  # A malformed answer is asked for again.
    wrap_up: bool = True  # So is one that was cut off.


def prose(template: str) -> ReplyFormat[str]:
    """A reply that is taken whole, and so cannot be malformed."""
    return ReplyFormat(template, (), lambda reply: reply.text.strip())


@dataclass(frozen=True)
class Answer(Generic[T]):
    """What came of a conversation: either a value or a fault."""

    value: T | None = None
    fault: str | None = None
    model: str | None = None
    second_try: bool = False  # The first answer was cut off or malformed. Such a value is never a pass.
    # Every other reply to the task. What they object to must not be lost with them.
    other_replies: tuple[Sections, ...] = ()
    experiments: tuple[Execution, ...] = ()
    consulted: tuple[Searched | Read, ...] = ()  # What the literature has answered.


class _Conversation(Generic[T]):
    def __init__(
        self, asker: Asker, key: str, role: Role, seat: int, task: Task, form: ReplyFormat[T]
    ) -> None:
        self._asker, self._key, self._role, self._task, self._form = asker, key, role, task, form
        self._turns = Turns(asker, role, seat, task)
        self._left = Counter({tool: tool.allowance(asker) for tool in task.tools})
        self._used: Counter[Tool] = Counter()
        self._replies: list[RawReply] = []
        self._wordy: list[RawReply] = []  # Verdicts that were more than a word, even when asked for again.
        self._programs: list[Execution] = []
        self._consulted: list[Searched | Read] = []
        self._words: dict[str, str | None] = {}  # The answer to each question, by its job's key.

    def run(self) -> Answer[T]:
        reply = self._send(self._key, continues=self._left.total() >= LONG)
        while request := self._tool_request(reply):
            result = self._use(*request)
            key = f"{self._key}/continue-{self._used.total()}"
            self._turns.make_room(key, result, f"{self._key}/summary-{self._used.total()}")
            reply = self._send(key, result, continues=self._left.total() > 0)
        answer, malformed = self._read(reply)
        if again := self._follow_up(reply, answer, malformed):
            second, _ = self._read(again)
            answer = answer if second.fault else replace(second, second_try=True)
        others = [*self._replies, *self._wordy] if answer.fault else self._replies[:-1]
        loosely = (parse_loosely(each.text, self._task.tags, self._mark) for each in others if each.text)
        return replace(
            answer,
            other_replies=tuple(loosely),
            experiments=tuple(self._programs),
            consulted=tuple(self._consulted),
        )

    @property
    def _mark(self) -> str:
        return self._turns.mark or ""

    def _send(self, key: str, turn: UserTurn | None = None, **how: Any) -> RawReply:
        self._replies.append(reply := self._turns.send(key, turn, **how))
        return reply

    def _tool_request(self, reply: RawReply) -> tuple[Tool, str] | None:
        for tool in () if reply.fault else +self._left:
            with suppress(Malformed):
                if request := code(parse(reply.text, [tool.tag], self._mark).joined(tool.tag)):
                    return tool, request
        return None

    def _use(self, tool: Tool, request: str) -> UserTurn:
        self._used[tool] += 1
        key = f"{self._key}/{tool.tag}-{self._used[tool]}"
        result = tool.use(ToolCall(self._asker, self._role, key, request, self._turns.settings.room))
        self._left[tool] = self._left[tool] - 1 if result.available else 0
        self._programs += [result.program] if result.program else []
        self._consulted += result.consulted
        return UserTurn(f"{tool.tag}_result", result.values | {"left": self._left[tool]})

    def _read(self, reply: RawReply) -> tuple[Answer[T], bool]:
        """The answer in a reply, and whether asking for it again in its form might help."""
        if reply.fault:
            return Answer(fault=reply.fault, model=reply.model), False
        try:
            sections = parse(reply.text, self._form.sections, self._mark)
            value = self._form.read(replace(sections, ask=lambda question: self._ask_word(reply, question)))
        except Malformed as error:
            fault = f"the reply is malformed: {error}"
            return Answer(fault=fault, model=reply.model), not isinstance(error, NoVerdict)
        return Answer(value, model=reply.model), False

    def _ask_word(self, reply: RawReply, question: Question) -> str | None:
        # The key binds the word to the very reply that it is about.
        key = (
            f"{self._key}/word-{fingerprint(reply.text + question.tag + question.field + question.said)[:8]}"
        )
        if key not in self._words and len(self._words) < MAX_QUESTIONS:
            self._words[key] = None
            said = self._turns.send(key, UserTurn("one_word", {"question": question}), light=THINKING_SLACK)
            with suppress(Malformed):
                tags = list(filter(None, (question.tag, question.field)))
                self._words[key] = (
                    None if said.fault else parse(said.text, tags, self._mark).answer_to(question)
                )
            self._wordy += [said] if question.tag == "verdict" and not self._words[key] else []
        return self._words.get(key)

    def _follow_up(self, reply: RawReply, answer: Answer[T], malformed: bool) -> RawReply | None:
        settings = self._turns.settings
        # Hidden thinking leaves nothing to wrap up.
        if reply.unfinished and self._form.wrap_up and (reply.notes + reply.text).strip():
            notes = reply.notes.encode()[-settings.room // 4 :].decode(errors="ignore")
            turn = UserTurn("wrap_up", {"notes": notes})
            return self._send(f"{self._key}/wrap-up", turn, light=settings.max_tokens)
        if malformed and self._form.reformat:
            turn = UserTurn("reformat", {"fault": answer.fault})
            cap = len(reply.text.encode()) + THINKING_SLACK  # No token is shorter than a byte.
            return self._send(f"{self._key}/reformat", turn, light=cap)
        return None


def ask(
    asker: Asker,
    key: str,
    role: Role,
    form: ReplyFormat[T],
    /,
    *,
    seat: int = 0,
    tools: Sequence[Tool] | None = None,
    background: Sequence[Passage] = (),
    judged: Candidate | None = None,
    **values: object,
) -> Answer[T]:
    """The role's answer. A job is found by `key` alone, so that must name any text under judgement.

    `tools` are by default the role's. `values` are for the task's prompt.
    """
    tools = TOOLS.get(role, ()) if tools is None else tools
    task = Task(form.template, form.sections, tools, values, background, judged)
    return _Conversation(asker, key, role, seat, task, form).run()


def check(asker: Asker, key: str, form: ReplyFormat[T], /, **values: Any) -> Answer[T]:
    """A checker's answer. `producer retry` has it asked again if it could not be read."""
    return asker.steps.check(
        key, lambda key: ask(asker, key, Role.CHECKER, form, **values), lambda answer: not answer.fault
    )
