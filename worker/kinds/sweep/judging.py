"""A model as the grader: one lane, and one call, for each distinct answer to an item."""

import hashlib
import json
import re
from collections.abc import Iterator, Mapping
from itertools import count

from models.exchange import Finish, Message, Reply, Request
from models.frozen import Frozen, Json
from models.jobs import Call, Finished
from worker.kinds.sweep.design import Item, Judge
from worker.kinds.sweep.thinking import final_text
from worker.planning.contract import Closed, Lane
from worker.planning.templates import Templates

ROLE = TEMPLATE = "judge"
LANES = "judge/"
FIRST_BLOCK = 50  # Items. Each later block is as long as all before it.

_OUR_TAGS = re.compile(r"<(?=\s*/?\s*(?:question|key|answer|verdict)\b)", re.I)
_VERDICT = re.compile(r"<verdict>(.*?)</verdict>", re.I | re.S)
_MARKUP = re.compile(r"\\[a-z]+(?=\{)|</?(?:b|i|em|strong|code)>|[\s*_`$\\{}()\[\]\"'“”‘’.!]", re.I)


class Case(Frozen):
    """One answer to be judged: the brief of a judge's lane."""

    judge: Judge
    question: str
    keys: tuple[str, ...]
    answer: str


def block_end(at: int) -> int:
    """Where an item's block ends. Blocks are judged in turn, so that a run which stops has verdicts."""
    return FIRST_BLOCK << (at // FIRST_BLOCK).bit_length()


def question_of(item: Item) -> str:
    return "\n\n".join([*(turn.content for turn in item.before if turn.role != "system"), item.prompt])


def lane_key(judge: Judge, item: Item, vote: str) -> str:
    """The key of an answer's lane. It is the same in every sweep, arm and repeat that gives the answer."""
    case = json.dumps([judge.model, question_of(item), item.references, vote])
    return LANES + hashlib.sha256(case.encode()).hexdigest()[:32]


def answered(trial: Json) -> Iterator[Json]:
    """The stored samples of a lane's result that gave an answer."""
    return (sample for pool in trial["pools"].values() for sample in pool if sample.get("vote") is not None)


def lanes_for(judge: Judge, item: Item, trial: Json) -> Iterator[Lane]:
    for sample in answered(trial):
        answer = sample.get("answer") or sample["vote"]
        case = Case(judge=judge, question=question_of(item), keys=item.references, answer=answer)
        yield Lane(lane_key(judge, item, sample["vote"]), case.stored())


def _quoted(text: str) -> str:
    """The text with our tags disarmed, so that it cannot close its section or pass a verdict on itself."""
    return _OUR_TAGS.sub("&lt;", text)


def _tries(done: Mapping[str, Finished]) -> str:
    """The key of the try that counts. Only `producer retry` supersedes one."""
    keys = (f"verdict/{number}" for number in count())
    return next(key for key in keys if key not in done or not done[key].superseded)


def advance(lane: Lane, done: Mapping[str, Finished], templates: Templates) -> list[Call] | Closed:
    if ended := done.get(key := _tries(done)):
        return Closed({"ungraded": f"the judge failed: {ended.failure}"} if ended.failure else ended.value)
    case = Case.model_validate(lane.brief)
    prompt = templates.render(
        TEMPLATE,
        question=_quoted(case.question),
        keys=[*map(_quoted, case.keys)],
        answer=_quoted(case.answer),
    )
    request = Request(
        messages=(Message(role="user", content=prompt),),
        effort=case.judge.effort,
        max_tokens=case.judge.max_tokens,
        temperature=case.judge.temperature,
    )
    return [Call(key=key, role=ROLE, model=case.judge.model, request=request)]


def without_verdict(done: Mapping[str, Finished]) -> list[str]:
    """The job whose reply was paid for but said neither right nor wrong, if there is one."""
    ended = done.get(key := _tries(done))
    return [key] if ended and "ungraded" in ended.value else []


def digest(reply: Reply) -> Json:
    if reply.finish is not Finish.STOP:
        return {"ungraded": f"the judge's reply ended with {reply.finish}"}
    *parts, after = (_MARKUP.sub("", part).lower() for part in _VERDICT.split(final_text(reply.text)))
    said = set(parts[1::2])
    if after or said not in ({"right"}, {"wrong"}):  # Words after a verdict may take it back.
        return {"ungraded": "the judge did not end with the one word right or wrong"}
    return {"right": said == {"right"}}
