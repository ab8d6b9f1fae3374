"""What a sweep is asked to do, as the run stores it."""

import re
from enum import StrEnum
from operator import not_
from typing import Self

from pydantic import Field, PositiveInt

from models.billing.pricing import Rates
from models.errors import UserError
from models.exchange import Message
from models.frozen import Frozen
from models.spec import RunSpec

MAX_SAMPLES = 256  # A lane is replayed after each of its jobs, so an arm must stay small.
_ARM = re.compile(r"(?:think([1-9]\d{0,6})|([a-z]+?))\s*[x×*]\s*(\d{1,6})", re.ASCII)


class StopRule(StrEnum):
    STREAK = "streak"
    LEAD = "lead"
    LEAD3 = "lead3"
    DECIDED = "decided"
    VERIFY = "verify"
    NONE = "none"


class Ties(StrEnum):
    WRONG = "wrong"
    FIRST = "first"
    RANDOM = "random"
    SHORTEST = "shortest"


class Select(StrEnum):
    """How an arm gets one answer from its samples."""

    VOTE = "vote"
    SCORE = "score"  # Best of n.


class Answers(StrEnum):
    NUMERIC = "numeric"
    LATEX = "latex"
    EXACT = "exact"
    CHOICE = "choice"
    COUNTDOWN = "countdown"
    COMMAND = "command"
    JUDGE = "judge"


class Arm(Frozen):
    effort: str
    samples: PositiveInt
    budget: PositiveInt | None = None  # Budget forcing: thinking is cut off after this many tokens.

    @classmethod
    def parse(cls, text: str, thinking_effort: str) -> Self:
        """The arm that `lowx4` names, or `think256x4`, whose budget is spent at `thinking_effort`."""
        match = _ARM.fullmatch(text.strip().lower())
        if not match or not 1 <= int(match[3]) <= MAX_SAMPLES:
            raise UserError(
                f"Unknown arm {text!r}. Write an effort and 1 to {MAX_SAMPLES} samples, such as lowx4."
            )
        budget, effort, samples = match.groups()
        return cls(effort=effort or thinking_effort, samples=int(samples), budget=budget and int(budget))

    @property
    def level(self) -> str:
        """How hard each sample thinks. Arms of one level can share samples."""
        return f"think{self.budget}" if self.budget else self.effort

    @property
    def name(self) -> str:
        return f"{self.level}x{self.samples}"


class Item(Frozen):
    id: str
    prompt: str
    reference: str  # The answer key; in Countdown, the target. Empty for a question that is to be solved.
    group: str = ""
    numbers: tuple[int, ...] = ()  # Countdown's.
    choices: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # Further keys, each of which is accepted.
    before: tuple[Message, ...] = ()  # Turns that lead up to the prompt, where the data set has them.

    @property
    def references(self) -> tuple[str, ...]:
        return (self.reference, *self.also) if self.reference else ()


class Judge(Frozen):
    """The model that grades free-form answers, and how it is asked."""

    model: str
    effort: str
    max_tokens: PositiveInt
    temperature: float | None = None


class Grader(Frozen):
    answers: Answers
    command: tuple[str, ...] = ()
    sha256: str = ""  # Of the code that grades.
    judge: Judge | None = None


class DataSource(Frozen):
    """Where a sweep's items came from."""

    key: str  # The run stores the items under this name, in seeded order.
    data_sha256: str
    prompt_sha256: str


class Guard(Frozen):
    """The output cap, and the range in which it may move if it adapts."""

    cap: PositiveInt
    floor: PositiveInt
    ceiling: PositiveInt
    block: PositiveInt | None = None  # Items between two adaptations; None for a fixed cap.


class Sweep(Frozen):
    """One model on one suite with one seed."""

    model: str
    suite: str
    seed: int
    source: DataSource
    items: PositiveInt
    repeats: PositiveInt = 1
    arms: tuple[Arm, ...]
    stop: StopRule = StopRule.STREAK
    ties: Ties = Ties.WRONG
    select: Select = Select.VOTE
    independent: bool = False
    temperature: float | None = None  # As asked for. `asking.settings_sent` has what the model gets.
    top_p: float | None = None
    top_k: PositiveInt | None = None
    system: str = ""
    shots: tuple[Message, ...] = ()  # Worked examples, as turns.
    guard: Guard
    grader: Grader
    scorer: tuple[str, ...] = ()  # The command that rates each reply.
    rates: Rates  # The one tariff at which arms are compared.
    name: str | None = None  # What a batch file calls it.
    raised_caps: dict[str, PositiveInt] = {}  # By `readers`: the caps that `resume --max-tokens` set.
    imported: bool = False  # Its samples were generated elsewhere, and none can be bought.
    credit: str = ""  # Whose the imported samples are.
    # By pool, how many leading samples were drawn whatever the earlier ones said, if `stop` does not tell.
    unstopped: dict[str, int] = {}

    @property
    def stop_in_force(self) -> StopRule:
        """The stop rule that its arms follow. Best of n reads all its samples."""
        return StopRule.NONE if self.select is Select.SCORE else self.stop

    def readers(self, arm: Arm) -> str:
        """The name that the arms which read one pool have in common."""
        return arm.name if self.independent else arm.level

    def pool(self, arm: Arm) -> str:
        """The samples that an arm reads. A raised cap starts a new pool, so that two caps never mix."""
        name = self.readers(arm)
        return f"{name}@{self.raised_caps[name]}" if name in self.raised_caps else name

    @property
    def higher_cap(self) -> int | None:
        """The cap to offer when replies are cut off. None if the model allows none, as in an import."""
        cap = max([self.guard.cap, *self.raised_caps.values()])
        return min(4 * cap, self.guard.ceiling) if cap < self.guard.ceiling else None

    def cap_for(self, arm: Arm, usual: int) -> int:
        return self.raised_caps.get(self.readers(arm), usual)


class Reading(Frozen):
    """How an import read its file."""

    columns: dict[str, list[str]]  # By field. Several columns of one field said the same.
    unread: list[str] = []
    repeated_rows: int = 0  # Those that were left out, since another row holds the same generation.


class Batch(Frozen):
    """The sweeps of one run, as its `params` hold them."""

    sweeps: tuple[Sweep, ...]
    cues: dict[str, tuple[str, ...]] = {}  # The phrases that mark each kind of reasoning event.
    reading: Reading | None = Field(default=None, exclude_if=not_)

    @classmethod
    def of(cls, spec: RunSpec) -> Self:
        return cls.model_validate(spec.params)

    @property
    def trials(self) -> int:
        return sum(sweep.items * sweep.repeats for sweep in self.sweeps)


def lane_key(sweep: int, item: int, repeat: int) -> str:
    return f"{sweep}/{item:06}/{repeat}"
