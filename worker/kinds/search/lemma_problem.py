"""Some lemmas of a long text as a problem of their own, with only the statements of what they use."""

from dataclasses import dataclass

from worker.proof.markdown import paragraphs
from worker.proof.replies.sections import quote

_ONE_RESULT = (
    "This problem is one result of a longer work, whose other results are audited separately. "
    "The text under audit must prove the STATEMENT at the end."
)
_SETTING = (
    "These passages of the work, in its order, give definitions, notation and standing hypotheses. Some may "
    "not concern this result. Nobody else checks them: where the proof relies on something that they only "
    "assert or derive, check that too, and place any gap at the line of the proof that relies on it."
)
_ENCLOSING = (
    "The statement stands inside the proof of what follows. Its notation is in force, and so are its "
    "hypotheses, for the objects that it names and the work has not since chosen anew. Its conclusion may "
    "not be assumed."
)
_GIVEN = (
    "These results of the work may be assumed exactly as stated, and are not under attack here. Check that "
    "each use meets their hypotheses. No other result of the work may be assumed."
)
_NOTHING_GIVEN = "No other result of the work may be assumed."


@dataclass(frozen=True)
class LemmaProblem:
    statement: str
    setting: tuple[str, ...]  # Definitions, notation and standing hypotheses.
    enclosing: str  # The problem in whose proof it stands.
    given: tuple[str, ...]  # The statements that it uses.

    @property
    def passages(self) -> tuple[str, ...]:
        return (*self.setting, self.enclosing, *self.given, self.statement)

    @property
    def problem(self) -> str:
        def part(label: str, about: str, *passages: str) -> str:
            return paragraphs(about, quote(label, "\n\n".join(passages))) if passages else ""

        return paragraphs(
            _ONE_RESULT,
            part("SETTING", _SETTING, *self.setting),
            part("ENCLOSING", _ENCLOSING, self.enclosing),
            part("GIVEN", _GIVEN, *self.given) or _NOTHING_GIVEN,
            quote("STATEMENT", self.statement),
        )
