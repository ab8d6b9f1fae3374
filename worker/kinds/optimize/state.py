"""An optimization as its closed lanes show it, and what the next stage is told."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from models.frozen import Json
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.records import (
    Brief,
    DraftedVerifier,
    Leader,
    News,
    Outcome,
    Stage,
    Standing,
    Turn,
)
from worker.kinds.optimize.replies import idea_in, program_in
from worker.kinds.optimize.standings import best_of, merged, pool_of
from worker.proof.roles.cast import Role
from worker.tools.optimize.records import Opened, Score, beats, merit

DRAFT_LANE = "draft"
LEADERS = 3  # The programs that explorers are shown.
TRIED = 16  # The recent ideas that they are told of.
# Conversations then begin anew, from the best programs. That bounds each prompt, and shakes off a habit.
CONVERSATION_ROUNDS = 4


class LaneKind(StrEnum):
    START = "start"
    ROUND = "round"
    RERUNS = "reruns"


def lane_key(version: int, kind: LaneKind, number: int = 0) -> str:
    return f"v{version}/{kind}" + (f"-{number}" if number else "")


def own_stage(params: OptimizeParams, key: str) -> bool:
    """Whether a lane is a stage under the present verifier."""
    return key.startswith(tuple(lane_key(params.version, kind) for kind in (LaneKind.ROUND, LaneKind.RERUNS)))


@dataclass(frozen=True)
class OptimizeState:
    params: OptimizeParams
    drafted: DraftedVerifier | None
    opened: Opened | None
    stages: Sequence[Stage]  # Oldest first.

    @classmethod
    def of(cls, params: OptimizeParams, results: Mapping[str, Json]) -> "OptimizeState":
        drafted, opened = results.get(DRAFT_LANE), results.get(lane_key(params.version, LaneKind.START))
        return cls(
            params,
            DraftedVerifier.model_validate(drafted) if drafted else None,
            Opened.model_validate(opened) if opened else None,
            [Stage.model_validate(result) for key, result in results.items() if own_stage(params, key)],
        )

    def before(self, number: int) -> "OptimizeState":
        """The state as that round found it."""
        stages = [stage for stage in self.stages if stage.round < number]
        return OptimizeState(self.params, self.drafted, self.opened, stages)

    @property
    def round(self) -> int:
        return max((stage.round for stage in self.stages), default=0)

    @property
    def turns(self) -> list[Turn]:
        return [turn for stage in self.stages for turn in stage.turns]

    @property
    def start(self) -> Score | None:
        return self.opened.best if self.opened else None

    @property
    def best(self) -> Score | None:
        return best_of((self.start, *(stage.best for stage in self.stages)), self.params.minimize)

    @property
    def standings(self) -> list[Standing]:
        return merged((each for stage in self.stages for each in stage.standings), self.params.minimize)

    @property
    def outcome(self) -> Outcome:
        if self.params.reached(self.best):
            return Outcome.REACHED
        return Outcome.FOUND if beats(self.best, self.start, self.params.minimize) else Outcome.UNIMPROVED

    def _news(self, number: int) -> News:
        """A program that only gave back the best object is no leader, whatever that scored."""
        past, minimize = self.before(number), self.params.minimize
        turns, standings = {turn.name: turn for turn in past.turns}, past.standings
        scored = [(each.own, each.name) for each in standings if each.own is not None and each.name in turns]
        leaders = sorted(scored, key=lambda pair: -merit(pair[0], minimize))[:LEADERS]
        tried = (
            f"{each.name} ({each.score[:40] if each.score else 'no valid object'}): {idea_in(turn.reply)}"
            for each in standings[-TRIED:]
            if (turn := turns.get(each.name))
        )
        return News(
            round=number,
            best=past.best,
            leaders=tuple(
                Leader(name=name, score=score, code=program_in(turns[name].reply) or "")
                for score, name in leaders
            ),
            tried=tuple(tried),
        )

    def _history(self, number: int) -> tuple[list[News], list[Turn]]:
        """What the conversations hold so far. They begin anew if that would crowd some model's context."""
        params = self.params
        first = number - (number - 1) % CONVERSATION_ROUNDS
        news = [self._news(each) for each in range(first, number + 1)]
        earlier = [turn for turn in self.turns if first <= turn.round < number]
        shown = {leader.code for each in news for leader in each.leaders}
        longest = max((len(turn.model_dump_json()) for turn in earlier), default=0)
        size = sum(len(text.encode()) for text in shown) + (number - first) * longest
        room = min(part.room for part in params.cast.parts[Role.EXPLORER])
        if 2 * size > room - len(f"{params.problem}{params.verifier}".encode()):
            return news[-1:], []
        return news, earlier

    def reruns_brief(self, number: int) -> Brief:
        pool = pool_of(self.standings, self.params.minimize)
        return Brief(round=number, best=self.best, pool=tuple(pool))

    def round_brief(self, number: int) -> Brief:
        assert self.opened
        news, earlier = self._history(number)
        told = {"libraries": self.opened.libraries, "news": tuple(news), "earlier": tuple(earlier)}
        return self.before(number).reruns_brief(number).model_copy(update=told)
