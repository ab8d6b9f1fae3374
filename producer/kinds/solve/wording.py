"""A solve in words and tables, for the terminal and the report alike."""

from collections import Counter
from collections.abc import Iterator, Sequence

from models.plural import counted
from producer.kinds.solve.answers import Answer, Status
from producer.kinds.solve.like import Like
from producer.kinds.sweep.output.tables import Table, money
from producer.kinds.sweep.results.degrees import LEAST_ITEMS, Degree
from producer.kinds.sweep.results.figures import names, span
from producer.kinds.sweep.results.rules import Rules
from producer.text.shares import NOTHING, percent
from producer.text.terminal import one_line
from worker.kinds.sweep.design import Batch, Sweep

ID_WIDTH, ANSWER_WIDTH = 16, 30
UNANSWERED = {
    Status.TIED: "a tied vote, which `--ties shortest` would have settled",
    Status.CUT: "replies that were cut off",
    Status.CONTEXT: "a full context, which no higher cap can help",
    Status.INVALID: "replies that gave none. `producer show JOB` prints a reply",
    Status.FAILED: "a failure. `producer retry` asks failed calls again",
}


def settings_line(sweep: Sweep, like: Like | None) -> str:
    (arm,) = sweep.arms
    rules = f" with {Rules.of(sweep).flags}" * (arm.samples > 1)
    parts = [
        f"{sweep.model} {arm.name}{rules}",
        f"{sweep.grader.answers} answers",
        f"cap {sweep.guard.cap:,}",
    ]
    parts += ["a system prompt"] * bool(sweep.system) + [f"{len(sweep.shots) // 2}-shot"] * bool(sweep.shots)
    if like:
        parts.append(
            f"as run {like.run} recommends" + f", but for {', '.join(like.changed)}" * bool(like.changed)
        )
    return ", ".join(parts) + "."


def summary(answers: Sequence[Answer], like: Like | None, batch: Batch) -> Iterator[str]:
    counts = Counter(answer.status for answer in answers)
    pending = f"; {counts[Status.PENDING]:,} not finished" * (Status.PENDING in counts)
    yield f"{counts[Status.ANSWERED]:,} of {counted(len(answers), 'question')} answered{pending}."
    for status, why in UNANSWERED.items():
        if counts[status]:
            higher = status is Status.CUT and batch.sweeps[-1].higher_cap
            cure = f" `producer resume --max-tokens {higher}` asks only these again." if higher else ""
            yield f"No answer to {counted(counts[status], 'question')}, because of {why}.{cure}"
    if like and like.reliability and (others := like.strangers({m for each in answers for m in each.served})):
        yield (
            f"The server answered as {one_line(names(sorted(others)))}, which run {like.run} did not "
            "measure. Those answers have no reliability."
        )


def answers_table(answers: Sequence[Answer]) -> Table:
    """A row for each answer, without the columns that would be empty."""
    columns = {
        "id": [one_line(each.item.id, ID_WIDTH) for each in answers],
        "answer": [one_line(each.answer or f"(none: {each.status})", ANSWER_WIDTH) for each in answers],
        "votes": [
            f"{each.votes} of {each.samples}" + ", tied" * each.tied if each.votes else NOTHING
            for each in answers
        ],
        "reliability": [percent(each.reliability.right if each.reliability else None) for each in answers],
        "usd": money([each.usd or None for each in answers]),
        "job": [str(each.job or NOTHING) for each in answers],
    }
    kept = {name: cells for name, cells in columns.items() if name == "id" or {*cells} != {NOTHING}}
    return Table("Answers", [*kept], [[*row] for row in zip(*kept.values(), strict=True)])


def agreement_table(answers: Sequence[Answer], like: Like | None) -> Table:
    counts, rows = Counter(answer.degree for answer in answers), []
    measured = like if like and not like.changed else None
    for degree in filter(counts.get, Degree):
        rows.append([degree, f"{counts[degree]:,}"])
        if measured and (found := measured.reliability.get(degree)):
            rows[-1] += [percent(found.right), span(found.interval), f"{found.items:,}"]
        elif measured:
            rows[-1] += [NOTHING, NOTHING, f"under {LEAST_ITEMS}"]
    legend = (
        "Of the samples read, the answer had all votes (unanimous), three quarters or more (strong), over "
        "half (narrow), or fewer (split)."
    )
    if measured:
        legend += (
            f" Reliability is how often {'the imported samples of ' * measured.imported}run {measured.run} "
            "gave a right answer at that agreement. It holds for questions like that run's."
        )
    header = ["agreement", "answers", *(["reliability", "95% CI", "items"] if measured else [])]
    return Table("Agreement", header, rows, legend)
