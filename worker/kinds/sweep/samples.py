"""What a sweep stores about its samples. Defaults are left out, since there may be millions."""

from pydantic import Field

from models.exchange import CHARACTERS_PER_TOKEN, Finish, Usage
from models.frozen import Frozen


class Ballot(Frozen):
    """A reply, graded."""

    vote: str | None = None  # Equal for equal answers, whatever the answer key. None if it is invalid.
    answer: str | None = None  # As the model wrote it, if that is not the vote itself.
    right: bool = False
    ungraded: str | None = None  # Why the grader gave no verdict. The answer is then not wrong but unknown.


class GradedReply(Ballot):
    """A ballot, and all else that is read from its reply: the value of a sample's job."""

    cues: dict[str, int] = Field(default_factory=dict)  # Reasoning events by kind.
    cue_tokens: int = 0  # The length of the reasoning that they were counted in.
    score: float | None = None  # What best of n goes by; higher is better.
    unscored: str | None = None  # Why the scorer gave none.
    characters: int = 0  # The reply's length, kept only if its tokens are unknown.
    cut_thinking: str | None = None  # Budget forcing: the reasoning that the second step hands back.


class Sample(GradedReply):
    """One try at an item: one call, or two under budget forcing."""

    failure: str | None = None
    calls: int = 1
    finish: Finish | None = Finish.STOP
    usage: Usage | None = None
    seconds: float = 0
    thought: bool = False
    served_model: str | None = None

    @property
    def length(self) -> float:
        """In output tokens, guessed from the text where none were counted."""
        return self.usage.output if self.usage else self.characters / CHARACTERS_PER_TOKEN


class TrialResult(Frozen):
    """A lane's result: the samples bought for one repeat of one item, by pool and in index order."""

    cap: int
    pools: dict[str, list[Sample]]
