"""Asks a model whether a supplied answer is a real one. The kernel would accept a restatement too."""

import hashlib
from enum import StrEnum

from models.frozen import Frozen
from worker.proof.replies.sections import Sections
from worker.proof.roles.asker import Asker
from worker.proof.roles.conversation import ReplyFormat, check


class AnswerVerdict(StrEnum):
    ANSWER = "answer"
    RESTATEMENT = "restatement"


class ToJudge(Frozen):
    route: str
    question: str
    answer: str  # As the kernel has it.

    @property
    def id(self) -> str:
        return hashlib.sha256(self.model_dump_json(exclude={"route"}).encode()).hexdigest()[:32]


class Judgement(Frozen):
    verdict: AnswerVerdict | None = None  # None if no reply could be read.
    reason: str
    failure: str | None = None  # Of its job.


def _read(reply: Sections) -> Judgement:
    return Judgement(
        verdict=reply.choice("verdict", AnswerVerdict, last=True), reason=reply.required("reason")
    )


# It gets no second try, since the verdict of one is never a pass.
_FORMAT = ReplyFormat("lean_answer", ("reason", "verdict"), _read, reformat=False, wrap_up=False)


def judge(asker: Asker, asked: ToJudge) -> Judgement:
    said = check(asker, "answer", _FORMAT, tools=(), question=asked.question, answer=asked.answer)
    return said.value or Judgement(reason=said.fault or "", failure=asker.steps.failure("answer"))
