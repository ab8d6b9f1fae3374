"""The one loop in which every role works: its turns, its summaries and the cost of its replay."""

import json
from itertools import pairwise

import pytest

from models.exchange import Finish, Reply, Usage
from models.jobs import Call
from models.spec import RunSpec
from tests.support.inline import InlineRun
from tests.verify.scripts import PART, PASS, SURVEY, fail
from worker.planning.contract import Conclusion, Lane
from worker.planning.steps import replay
from worker.planning.templates import Templates
from worker.proof.roles import turns
from worker.proof.roles.asker import Askers
from worker.proof.roles.cast import BYTES_PER_TOKEN, Cast, Role
from worker.proof.roles.judge import Seat
from worker.proof.roles.setup import Lab, RoleSetup
from worker.proof.state.records import Audit, Candidate

LANE = Lane("audit", {})


class OneAuditor:
    """A planner whose only lane is one auditor's conversation."""

    digest = staticmethod(turns.digest)

    def __init__(self, experiments, context):
        cast = Cast(parts=dict.fromkeys(Role, (PART.model_copy(update={"context": context}),)))
        setup = RoleSetup(cast=cast, lab=Lab(experiments=experiments))
        self._askers = Askers(RunSpec(kind="audit", models={}, params={}), setup)

    def review(self, progress):
        return Conclusion() if progress.results() else [LANE]

    def advance(self, lane, done):
        def script(steps):
            return Seat(self._askers(steps, "Prove P."), Candidate(text="By Q.")).read().stored()

        return replay(script, done)


def experiment(number):
    return f"<experiment>print({number})</experiment>"


def converse(replies, experiments=5, context=100_000, output="", summary="So far, so good."):
    """The run, in which the auditor gives these replies in turn."""
    left = iter(replies)

    def answer(job):
        if isinstance(job, Call):
            return summary if "/summary-" in job.key else next(left)
        code = job.arguments["code"]
        return SURVEY | {"stdout": f"{code} ran.{output}"} if code else SURVEY

    run = InlineRun(OneAuditor(experiments, context), answer)
    run.run()
    run.calls = [job for _, job in run.asked if isinstance(job, Call)]
    run.audit = Audit.model_validate(run.closed[LANE.key])
    return run


def contents(call):
    return [message.content for message in call.request.messages]


def test_each_call_repeats_the_one_before_and_adds_its_reply_and_one_turn():
    replies = [experiment(1), experiment(2), "Fine.", f"{PASS} I think.", "<verdict>PASS</verdict>"]
    run = converse(replies)
    assert len(run.calls) == len(replies)
    for (before, after), reply in zip(pairwise(run.calls), replies, strict=False):
        *earlier, said, asked = after.request.messages
        assert tuple(earlier) == before.request.messages
        assert (said.role, said.content, asked.role) == ("assistant", reply, "user")
    assert [turn.partition("\n")[0] for turn in contents(run.calls[-1])[2::2]] == [
        *["# Result of your experiment"] * 2,
        "# Follow-up: the form",
        "# Follow-up: one word",
    ]
    assert "print(1) ran." in contents(run.calls[-1])[2], "no turn drops out of sight"


def test_a_tool_is_used_no_more_often_than_it_is_offered():
    run = converse([experiment(1), experiment(2), experiment(3), PASS], experiments=2)
    assert [each.code for each in run.audit.experiments] == ["print(1)", "print(2)"]
    assert [call.request.continues for call in run.calls] == [False, True, False, False]
    assert run.audit.fault, "an answer that needed a second try is no pass"
    assert "<experiment" not in contents(converse([PASS], experiments=0).calls[0])[0]


def test_near_the_end_of_the_context_the_model_sums_up_and_goes_on():
    context = 12_000
    run = converse([*map(experiment, range(40)), PASS], 40, context, output="x" * 3000)
    summaries = [at for at, call in enumerate(run.calls) if "/summary-" in call.key]
    assert len(summaries) > 3 and (run.audit.verdict, run.audit.fault) == ("pass", None)
    for call in run.calls:
        assert sum(map(len, contents(call))) // BYTES_PER_TOKEN + call.request.max_tokens <= context
        assert call.request.max_tokens == PART.max_tokens
    for at in summaries:
        before, asked, after = map(contents, run.calls[at - 1 : at + 2])
        assert asked[:-2] == before and asked[-1].startswith("# Follow-up: sum up")
        assert after[:2] == [before[0], "So far, so good."] and len(after) == 3
        assert asked[-2].removeprefix("<experiment>").removesuffix("</experiment>") + " ran." in after[2]


def test_the_providers_own_count_brings_the_summary_forward():
    dense = Reply(text=experiment(1), finish=Finish.STOP, usage=Usage(miss=90_000))
    assert "/summary-" in converse([dense, PASS]).calls[1].key


def test_a_gap_of_an_early_turn_outlives_the_summary_and_the_pass():
    early = fail("1", "Q is false.") + experiment(0)
    run = converse([early, *map(experiment, range(1, 10)), PASS], 10, 12_000, output="x" * 3000)
    assert "Q is false." not in "".join(contents(run.calls[-1]))
    assert [gap.text for gap in run.audit.objections] == ["Q is false."]


@pytest.mark.parametrize("context", [12_000, 100_000])
def test_after_any_turn_a_new_worker_asks_for_just_the_next(context):
    run = converse([*map(experiment, range(12)), PASS], 12, context, output="x" * 3000)
    stored = {
        key: type(job).model_validate_json(job.model_dump_json()) for key, job in run.done["audit"].items()
    }
    for count, (_, job) in enumerate(run.asked):
        done = dict(list(stored.items())[:count])
        assert list(OneAuditor(12, context).advance(LANE, done)) == [job]


def test_a_thousand_turns_are_stored_and_replayed_in_linear_work(monkeypatch):
    run = converse([*map(experiment, range(2)), PASS], 1000, 10_000_000)
    prefix = run.calls[0].key
    reply, result = (run.done["audit"][f"{prefix}/{name}"] for name in ("continue-1", "experiment-1"))
    done = {key: run.done["audit"][key] for key in ("libraries", prefix)}
    for number in range(1, 1000):
        done |= {f"{prefix}/experiment-{number}": result, f"{prefix}/continue-{number}": reply}
    done[f"{prefix}/experiment-1000"] = result
    rendered, render = [], Templates.render
    monkeypatch.setattr(Templates, "render", lambda *a, **values: rendered.append(1) or render(*a, **values))
    (call,) = run.planner.advance(LANE, done)
    assert len(call.request.messages) == 2001 and len(rendered) < 3000
    assert len(json.dumps(reply.value)) < 100, "a turn's job keeps its own reply, and no earlier one"
