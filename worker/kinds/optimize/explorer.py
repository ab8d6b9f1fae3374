"""An explorer's conversation: a program in each round, and in the next how it fared."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase

from models.exchange import Finish, Message
from models.frozen import Json
from models.jobs import Finished
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.records import Brief, News, Turn
from worker.kinds.optimize.replies import program_in
from worker.planning.steps import Steps
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.prompting import Passage, Task, render
from worker.proof.roles.turns import Digest, Turns, UserTurn
from worker.tools.optimize import verify
from worker.tools.sandbox.libraries import ALWAYS, OPTIONAL

NAMES = ascii_uppercase
NO_PROGRAM = "the reply holds no Python block"


class _Opening(Task):
    """A first turn that begins with what every explorer of the run is told, for a cache to serve."""

    def first_turn(self, asker: Asker, role: Role, room: int, mark: str | None) -> tuple[Message, str]:
        shared = render(asker, "optimize_rules", "", self.values)
        rest, _ = super().first_turn(replace(asker, problem=""), role, room - len(shared.encode()), "")
        return Message(role="user", content=shared + rest.content, shared=len(shared)), ""


def _leaders(news: News, known: Sequence[str] = ()) -> list[Passage]:
    return [
        Passage(f"PROGRAM {leader.name}, WHICH SCORED {leader.score[:40]}", leader.code)
        for leader in news.leaders
        if leader.name not in known
    ]


def _opening(params: OptimizeParams, brief: Brief, seat: int) -> Task:
    news = brief.news[0]
    values: Json = {
        "verifier": params.verifier,
        "verifier_seconds": params.verifier_seconds,
        "minimize": params.minimize,
        "start": params.start,
        "libraries": [name for module, name in (ALWAYS | OPTIONAL).items() if module in brief.libraries],
        "seconds": params.lab.seconds,
        "max_bytes": verify.MAX_BYTES,
        "max_digits": verify.MAX_DIGITS,
        "explorer": NAMES[seat],
        "angle": seat + news.round - 1,
        "target": params.target,
        "news": news,
        "hints": [hint.text for hint in params.hints if hint.round <= news.round],
    }
    return _Opening("optimize_task", (), (), values, _leaders(news))


def _result(params: OptimizeParams, turn: Turn, news: News, known: Sequence[str]) -> UserTurn:
    hints = [hint.text for hint in params.hints if hint.round == news.round]
    values = {"turn": turn, "news": news, "hints": hints, "leaders": _leaders(news, known)}
    return UserTurn("optimize_result", values)


def explore(
    asker: Asker, done: Mapping[str, Finished], params: OptimizeParams, brief: Brief, seat: int
) -> Turn:
    """The explorer's turn in this round, up to its reply. Earlier rounds are replayed from the brief."""
    name = NAMES[seat]
    earlier = [turn for turn in brief.earlier if turn.explorer == name]
    said = {
        each.name: Finished(value=Digest(text=each.reply).stored(), finish=Finish.STOP) for each in earlier
    }
    asker = replace(asker, steps=Steps({**said, **done}), route=name, round=brief.round)
    turns = Turns(asker, Role.EXPLORER, seat, _opening(params, brief, seat))
    known: list[str] = []
    told = None
    for turn, before, news in zip(earlier, brief.news, brief.news[1:], strict=False):
        turns.send(turn.name, told)
        known += [turn.name, *(leader.name for leader in before.leaders)]
        told = _result(params, turn, news, known)
    reply = turns.send(f"{name}/reply", told, continues=brief.round != params.rounds)
    # Hidden thinking leaves nothing to finish.
    if (reply.unfinished and (reply.notes + reply.text).strip()) or not (
        reply.fault or program_in(reply.text)
    ):
        notes = reply.notes.encode()[-turns.settings.room // 4 :].decode(errors="ignore")
        again = UserTurn("optimize_finish", {"notes": notes, "cut_off": reply.unfinished})
        reply = turns.send(f"{name}/finish", again, light=turns.settings.max_tokens)
    fault = reply.fault or (None if program_in(reply.text) else NO_PROGRAM)
    return Turn(explorer=name, round=brief.round, reply=reply.text, fault=fault)
