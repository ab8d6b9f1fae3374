"""The words that go with one sweep's figures: warnings, and notes on method."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from models.billing.money import exact
from models.exchange import Finish
from producer.kinds.sweep.results.cut_replies import TOO_MANY, cause_and_cure
from producer.kinds.sweep.results.figures import names
from producer.kinds.sweep.results.findings import ArmResult, Unit
from producer.kinds.sweep.results.outcomes import ItemRows
from producer.kinds.sweep.scoring.columns import Ints
from producer.kinds.sweep.scoring.estimator import Estimator
from producer.text.shares import percent
from worker.kinds.sweep.design import Answers, Select


def partial(rows: ItemRows) -> Iterator[str]:
    if len(rows) < rows.sweep.items:
        yield (
            f"Partial: arms are compared on the first {len(rows):,} of {rows.sweep.items:,} items, since "
            "items that finish early tend to be easy."
        )


def _cap(estimator: Estimator) -> Iterator[str]:
    sweep, columns = estimator.sweep, estimator.columns
    for name, pools in columns.pools.items():
        replies = int((~columns.failed[pools.places]).sum())
        for end, cut in columns.tally("finish", pools.places[columns.cut[pools.places]]).items():
            if cut >= TOO_MANY * replies:
                cause, cure = cause_and_cure(sweep, end)
                hint = "" if sweep.imported else f" {cure}"
                yield f"{cause} cut off {percent(cut / replies)} of the {name} samples.{hint}"


def warnings(estimator: Estimator, arms: Sequence[ArmResult], read: Ints) -> Iterator[str]:
    """What may mislead in a sweep's figures. `read` are the samples that some arm read."""
    columns, imported = estimator.columns, estimator.sweep.imported
    if thinkers := [arm.arm for arm in arms if arm.thought_anyway]:
        yield (
            f"The server thought although thinking was off, in {', '.join(thinkers)}. "
            "These are not no-thinking results."
        )
    if failures := columns.tally("failure", read[columns.failed[read]]):
        hint = "" if imported else " `producer retry` asks again."
        yield f"Calls that failed after all retries: {failures.total():,} ({next(iter(failures))}).{hint}"
    if ungraded := columns.tally("ungraded", read[columns.ungraded[read]]):
        first = next(iter(ungraded))
        hint = "retry" if estimator.sweep.grader.judge else "rescore"
        yield f"Answers with no verdict: {ungraded.total():,} ({first}). `producer {hint}` grades again."
    if unscored := columns.tally("unscored", read[columns.unscored[read]]):
        first = next(iter(unscored))
        yield f"Replies with no score: {unscored.total():,} ({first}). `producer rescore` rates them again."
    if gaps := [arm.arm for arm in arms if arm.missing]:
        hint = " `producer resume --stop none` buys the samples that they lack."
        if failures or ungraded:
            hint = ""
        elif estimator.rules.select is Select.SCORE and columns.unscored[read].any():
            hint = " Some samples have no score."
        elif imported:
            hint = " Some items have too few samples."
        yield f"Trials are missing from {names(gaps)}: accuracy is a range, and cost may be too low.{hint}"
    endings = columns.tally("finish", read[~columns.cut[read]])
    if odd := [f"{end} {count:,}" for end, count in endings.items() if end != Finish.STOP]:
        yield f"Replies that ended badly count as invalid: {', '.join(odd)}."
    unknown = int((~columns.counted[read] & ~columns.failed[read]).sum())
    if unknown and (columns.counted.any() or not imported):
        yield f"Replies that came without token counts: {unknown:,}. Tokens and dollars leave them out."
    if len(served := columns.tally("served_model", read)) > 1:
        yield f"The served model changed on the way: {', '.join(served)}. The arms mix their replies."
    if columns.score_is_verdict:
        yield "The scores look like verdicts. Best of n by them is pass@n, which takes the answer key."
    yield from _cap(estimator)


def notes(rows: ItemRows, unit: Unit) -> Iterator[str]:
    sweep = rows.sweep
    price = {
        Unit.USD: f"at one tariff, with no cache hits or peak hours: ${exact(sweep.rates.miss)} in and "
        f"${exact(sweep.rates.output)} out per million tokens",
        Unit.TOKENS: "in tokens of output and of uncached input, since "
        + ("no price was given" if sweep.imported else "the model is free"),
        Unit.CALLS: "in calls, since token counts are lacking",
    }[unit]
    shared = "" if sweep.independent else " Arms share samples, so their sum may exceed what was bought."
    yield f"Each arm is charged for the samples it read, {price}.{'' if sweep.imported else shared}"
    if sweep.imported and not sweep.unstopped:
        yield "Imported samples are taken as independent draws. If a stop rule chose them, that biases them."
    if len(caps := [cap for cap, _ in groupby(trial["cap"] for trial in rows.trials)]) > 1:
        yield f"The output cap adapted, for all arms together: {', '.join(map(str, caps))} tokens."
    for readers, cap in sweep.raised_caps.items():
        yield f"All {readers} samples were drawn under a cap of {cap:,} tokens. Earlier ones are left out."
    if judge := sweep.grader.judge:
        yield (
            f"The verdicts are those of {judge.model}, a model, and may be wrong. Its calls are in the "
            "ledger under the role judge, and in no arm's cost."
        )
    if sweep.grader.answers is Answers.COUNTDOWN:
        yield (
            "Wrong Countdown answers scatter, which flatters voting. These results say nothing of tasks "
            "with no checkable answer."
        )
