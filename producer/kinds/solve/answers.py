"""Each question's answer, or why it has none, from the stored samples and the ledger."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from itertools import islice
from string import ascii_uppercase
from weakref import WeakKeyDictionary

from models.billing.money import exact
from models.exchange import Finish
from models.frozen import Json
from models.store.job_costs import JobCost, job_costs
from models.store.stored_run import StoredRun
from producer.kinds.solve.like import Like
from producer.kinds.sweep.results.degrees import DEGREES, Degree, Reliability, degree_number
from producer.kinds.sweep.results.findings import TrialOutcome
from producer.kinds.sweep.results.outcomes import ItemRows
from worker.kinds.sweep.design import Answers, Batch, Item, Sweep, lane_key
from worker.kinds.sweep.extraction import extract
from worker.kinds.sweep.grading import MAX_STORED
from worker.kinds.sweep.samples import Sample
from worker.kinds.sweep.trial import SECOND_STEP


class Status(StrEnum):
    ANSWERED = "answered"
    TIED = "tied"  # Under `--ties wrong`.
    CUT = "cut"  # No sample gave an answer, and the cap cut some reply off.
    CONTEXT = "context"  # Likewise, but the model's context was full.
    INVALID = "invalid"  # No sample gave an answer.
    FAILED = "failed"  # A call or the scorer failed.
    PENDING = "pending"


@dataclass(frozen=True)
class Answer:
    item: Item
    status: Status = Status.PENDING
    answer: str | None = None
    votes: int = 0
    samples: int = 0
    cut: int = 0  # Of those samples.
    tied: bool = False
    tally: Sequence[tuple[str, int]] = ()  # Every answer that got a vote, most votes first.
    reliability: Reliability | None = None
    error: str | None = None
    job: int | None = None  # The one whose reply gave the answer; if none did, the last.
    cap: int = 0
    served: frozenset[str] = frozenset()  # The models that the server said had answered.
    usd: Decimal = Decimal(0)
    usd_at_most: Decimal = Decimal(0)

    @property
    def degree(self) -> Degree | None:
        return DEGREES[degree_number(self.votes, self.samples)] if self.votes else None

    @property
    def choice(self) -> str | None:
        """The text of the choice whose letter is the answer."""
        return dict(zip(ascii_uppercase, self.item.choices, strict=False)).get(self.answer or "")

    def fields(self) -> Json:
        return {
            "id": self.item.id,
            **{name: getattr(self, name) for name in ("answer", "status", "votes", "samples")},
            "agreement": self.degree,
            "reliability": self.reliability and self.reliability.right,
            "reliability_interval": self.reliability and self.reliability.interval,
            "reliability_items": self.reliability and self.reliability.items,
            "tally": [{"answer": answer, "votes": votes} for answer, votes in self.tally],
            **{name: getattr(self, name) for name in ("tied", "cut", "choice", "error", "job")},
            "usd": exact(self.usd),
            "usd_at_most": exact(self.usd_at_most),
        }


def _said(sample: Sample, answers: Answers) -> str:
    """A sample's answer as the model wrote it, but a whole number or a letter with nothing around it."""
    vote = sample.vote or ""
    is_bare = answers is Answers.CHOICE or (answers is Answers.NUMERIC and vote.lstrip("-").isdecimal())
    return vote if is_bare else sample.answer or vote


def _status(outcome: TrialOutcome, error: str | None, cut: int) -> Status:
    if outcome.chosen:
        return Status.ANSWERED
    if error or outcome.tied:
        return Status.FAILED if error else Status.TIED
    is_full = any(sample.finish is Finish.CONTEXT_OVERFLOW for sample in outcome.samples)
    return Status.CUT if cut else Status.CONTEXT if is_full else Status.INVALID


def _whole(run: StoredRun, job: int, shortened: str, answers: Answers) -> str:
    """An answer read again from its reply, since a sample keeps only the start of a long one."""
    *_, reply = (exchange.reply for exchange in run.transcript(job) if exchange.reply)
    return extract(reply.text, whole=answers is Answers.JUDGE).answer or shortened


def _answer(run: StoredRun, sweep: Sweep, item: Item, trial: Json, jobs: Sequence[JobCost]) -> Answer:
    outcome, answers = ItemRows(sweep, [item], [trial]).outcome(0, sweep.arms[0]), sweep.grader.answers
    read, chosen = outcome.samples, outcome.chosen
    votes = Counter(sample.vote for sample in read if sample.vote is not None)
    spelled = {sample.vote: _said(sample, answers) for sample in reversed(read)}
    errors = (sample.failure or sample.unscored for sample in read)
    error, cut = next(filter(None, errors), None), sum(sample.finish is Finish.LENGTH for sample in read)
    at = next((at for at, sample in enumerate(read) if sample is chosen), len(read) - 1)
    job = {job.key.removesuffix(SECOND_STEP).rpartition("/")[2]: job.job for job in jobs}.get(str(at))
    answer = _said(chosen, answers) if chosen else None
    if job and answer and len(answer) == MAX_STORED:
        answer = _whole(run, job, answer, answers)
    return Answer(
        item,
        _status(outcome, error, cut),
        answer,
        votes=votes[chosen.vote or ""] if chosen else 0,
        samples=len(read),
        cut=cut,
        tied=outcome.tied,
        tally=[(spelled[vote], count) for vote, count in votes.most_common()],
        error=error,
        job=job,
        cap=trial["cap"],
        served=frozenset(filter(None, (sample.served_model for sample in read))),
    )


def _tries(run: StoredRun) -> Iterator[tuple[int, Answer, list[JobCost]]]:
    """Each try at a question, after its sweep's number. Later sweeps ask cut questions again."""
    results, costs = run.results(), defaultdict[str, list[JobCost]](list)
    with run.database.read() as tx:
        for cost in job_costs(tx, run.id):
            costs[cost.lane].append(cost)
    for number, sweep in enumerate(Batch.of(run.spec).sweeps):
        for at, item in enumerate(map(Item.model_validate, islice(run.items(sweep.source.key), sweep.items))):
            trial, jobs = results.get(key := lane_key(number, at, 0)), costs[key]
            yield number, _answer(run, sweep, item, trial, jobs) if trial else Answer(item), jobs


# A `StoredRun` is one moment of a run, so its table, its files and its report can share one reading.
_ANSWERS = WeakKeyDictionary[StoredRun, list[Answer]]()


def answers_of(run: StoredRun) -> list[Answer]:
    """In the order of the file. A question that was asked again has its last answer, and all its cost."""
    if run not in _ANSWERS:
        like, found = Like.of(run), dict[str, Answer]()
        for number, answer, jobs in _tries(run):
            paid: list[Answer | JobCost] = [*jobs, found.get(answer.item.id, answer)]
            found[answer.item.id] = replace(
                answer,
                reliability=like.reliability_of(answer.degree, answer.served)
                if like and not number
                else None,
                usd=sum((each.usd for each in paid), Decimal(0)),
                usd_at_most=sum((each.usd_at_most for each in paid), Decimal(0)),
            )
        _ANSWERS[run] = list(found.values())
    return _ANSWERS[run]
