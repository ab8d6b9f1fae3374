"""Runs the user's command that rates a reply, for best of n. It is told nothing of the answer key."""

import math
from collections.abc import Sequence
from contextlib import suppress

from models.exchange import Reply
from models.frozen import Json
from worker.kinds.sweep.design import Item
from worker.kinds.sweep.extraction import extract
from worker.kinds.sweep.programs import GraderFailed, last_line
from worker.kinds.sweep.thinking import final_text


def rate(command: Sequence[str], item: Item, reply: Reply) -> Json:
    """The fields of a `GradedReply`: its `score`, or else `unscored` with the reason."""
    case = {
        "id": item.id,
        "prompt": item.prompt,
        "answer": extract(reply.text).answer,
        "reply": final_text(reply.text),
    }
    try:
        printed = last_line(command, case, "scorer")
    except GraderFailed as failure:
        return {"unscored": str(failure)}
    with suppress(ValueError):
        if math.isfinite(score := float(printed)):
            return {"score": score}
    return {"unscored": f"the scorer printed {printed!r}, not a number"}
