"""The planner, in memory. A program here is the score that it gets."""

import json
import re
from collections import Counter
from fractions import Fraction

import pytest

from models.exchange import Finish, Reply, Usage
from models.jobs import Call, Finished
from tests.optimize.support import reply, spec
from tests.support.inline import InlineRun
from worker.kinds.optimize.params import Hint
from worker.kinds.optimize.planner import OptimizePlanner
from worker.kinds.optimize.replies import program_in
from worker.kinds.optimize.state import OptimizeState
from worker.planning.contract import Closed
from worker.tools.optimize.records import Attempt, Opened, Verdict, beats


class Toy(InlineRun):
    def __init__(self, says, seed=0, **settings):
        super().__init__(OptimizePlanner(spec(**settings)), self._answer, seed=seed)
        self.says, self.settings, self.best, self.codes = says, settings, None, {}

    def resume(self, **changes):
        self.planner = OptimizePlanner(spec(**self.settings | changes))
        return self.run()

    def _advance(self, key, waiting):
        """As the engine does, it withdraws the jobs that a lane no longer names."""
        step = self.planner.advance(self.lanes[key], self.done.setdefault(key, {}))
        wanted = set() if isinstance(step, Closed) else {job.key for job in step}
        for place in [place for place in waiting if place[0] == key and place[1] not in wanted]:
            del waiting[place]
        super()._advance(key, waiting)

    def _answer(self, job):
        if isinstance(job, Call):
            return self.says(job)
        asked, given = job.arguments, self.best
        if asked["action"] == "open":
            return Opened(libraries=("numpy", "scipy")).stored()
        if asked["action"] == "trial":
            taken = asked["code"] in asked["verifier"]["source"]
            return (Verdict(score="1") if taken else Verdict(fault="no")).stored()
        code = self.codes.setdefault(asked["program"], asked["code"]).strip()
        score = {"crash": None, "echo": given, "climb": str(Fraction(given or 0) + 1)}.get(code, code)
        improved = beats(score, given, self.planner.params.minimize)
        self.best = score if improved else given
        fault = None if score else "ValueError: they overlap"
        return Attempt(score=score, fault=fault, given=given, improved=improved, best=self.best).stored()

    @property
    def state(self):
        return OptimizeState.of(self.planner.params, self.results())

    def jobs(self, role):
        return [job for _, job in self.asked if job.role == role]

    def turns(self, explorer, number):
        (call,) = (
            job for job in self.jobs("explorer") if (job.key, job.round) == (f"{explorer}/reply", number)
        )
        return [message.content for message in call.request.messages]


def always(code):
    return lambda job: reply(code)


def rising(job):
    return reply(10 * job.round + ord(job.route) - ord("A"), f"Idea of {job.route}{job.round}.")


def test_explorers_share_the_rules_and_differ_in_their_task():
    (toy := Toy(rising, explorers=4, rounds=1)).run()
    firsts = [job.request.messages[0] for job in toy.jobs("explorer")]
    (rules,) = {first.content[: first.shared] for first in firsts}
    assert "assert data <= 100" in rules and "numpy, scipy, and" in rules and "60 seconds" in rules
    assert len({re.sub("explorer .", "", first.content) for first in firsts}) == 4


def test_an_explorer_sees_its_own_error_and_the_best_programs_but_no_echo():
    codes = {"A1": "crash", "B1": "41", "A2": "echo", "B2": "7"}
    (toy := Toy(lambda job: reply(codes.get(f"{job.route}{job.round}", "1")), rounds=3)).run()
    assert "they overlap" in toy.turns("A", 2)[-1] and "they overlap" not in toy.turns("B", 2)[-1]
    assert "PROGRAM B1, WHICH SCORED 41" in toy.turns("A", 2)[-1]
    assert "PROGRAM" not in "".join(toy.turns("B", 3)[1:])
    assert re.findall(r"BEGIN PROGRAM (\w+)", toy.turns("A", 3)[-1]) == ["B2"]


@pytest.mark.parametrize("seed", range(3))
def test_conversations_only_grow_and_neither_they_nor_briefs_grow_with_the_run(seed):
    (toy := Toy(rising, seed, rounds=16, reruns=3)).run()
    assert [len(toy.turns("A", number)) for number in range(1, 10)] == [1, 3, 5, 7, 1, 3, 5, 7, 1]
    for number in (2, 3, 4, 6, 7, 8):
        assert toy.turns("B", number)[:-2] == toy.turns("B", number - 1)
    assert "PROGRAM B4, WHICH SCORED 41" in toy.turns("A", 5)[0] and "Idea of A3" in toy.turns("A", 5)[0]
    sizes = [len(json.dumps(toy.lanes[f"v1/round-{number}"].brief)) for number in (12, 16)]
    assert sizes[1] < 1.1 * sizes[0]


def test_a_small_context_gets_a_fresh_conversation():
    (toy := Toy(lambda job: reply(job.round, "Long. " * 1000), context=5_000, rounds=3)).run()
    assert [len(toy.turns("A", number)) for number in (1, 2, 3)] == [1, 1, 1]
    assert toy.state.best == "3"


@pytest.mark.parametrize(
    ("says", "rounds"),
    [(always("5"), 4), (always("crash"), 3), (lambda job: reply(f"2.{job.round:015}"), 4)],
    ids=["level", "nothing valid", "last digits"],
)
def test_it_stalls_after_three_rounds_without_a_gain(says, rounds):
    toy = Toy(says)
    assert "gained nothing" in toy.run().reason and toy.state.round == rounds
    toy.resume(hints=(Hint(text="Try a ring.", round=rounds + 1),))
    assert toy.state.round == rounds + 1 and "Try a ring." in toy.turns("A", rounds + 1)[-1]
    toy.resume(resumed_after=rounds + 1)
    assert toy.state.round == rounds + 4


@pytest.mark.parametrize(("minimize", "best"), [(False, "0.30000000000000000001"), (True, "0.3")])
def test_scores_and_targets_compare_exactly(minimize, best):
    scores = {"A": "0.3", "B": "0.30000000000000000001"}
    toy = Toy(
        lambda job: reply(scores[job.route]), minimize=minimize, rounds=1, target="0.3" + "0" * 20 + "5"
    )
    assert (toy.run().outcome, toy.state.best) == ("reached", best)
    assert toy.resume(target="0.2" + "9" * 30 if minimize else best + "1").outcome == "found"


@pytest.mark.parametrize("seed", range(6))
def test_a_round_that_the_target_cut_short_is_finished_later_and_no_call_is_made_twice(seed):
    toy = Toy(rising, seed, explorers=4, target="10", reruns=2, rounds=2)
    assert toy.run().outcome == "reached" and len(toy.jobs("candidate")) == 1
    assert toy.resume(target=None).outcome == "found"
    assert Counter((job.round, job.key) for job in toy.jobs("explorer")).most_common(1)[0][1] == 1
    assert (len(toy.jobs("candidate")), toy.state.best) == (8, "23")


@pytest.mark.parametrize(("code", "reruns"), [("5", 12), ("climb", 48), ("crash", 0)])
def test_reruns_go_on_while_a_model_thinks_but_not_for_ever(code, reruns):
    toy = Toy(always(code), reruns=12)
    toy.play(toy.planner.review(toy))
    (lane,), done = toy.planner.review(toy), {}
    while jobs := [job for job in toy.planner.advance(lane, done) if job.key != "B/reply"]:
        done[jobs[0].key] = toy._finish(jobs[0])
        toy.asked.append((lane.key, jobs[0]))
    assert len({job.arguments["seed"] for job in toy.jobs("rerun")}) == len(toy.jobs("rerun")) == reruns


def test_the_best_program_of_the_last_round_gets_most_of_the_last_reruns():
    (toy := Toy(rising, explorers=4, rounds=1, reruns=64)).run()
    last = Counter(job.route for lane, job in toy.asked if lane == "v1/reruns-1")
    assert last == {"D1": 4, "C1": 2, "B1": 1, "A1": 1}


@pytest.mark.parametrize(
    "first", ["I would anneal.", Reply(text="```python\n9", finish=Finish.LENGTH, usage=Usage(output=9))]
)
def test_a_reply_without_a_whole_program_is_followed_up_once(first):
    toy = Toy(lambda job: reply(3) if job.key == "A/finish" else first, rounds=1)
    toy.run()
    assert (toy.state.best, len(toy.jobs("explorer")), len(toy.jobs("candidate"))) == ("3", 4, 1)


def test_a_round_whose_calls_all_fail_buys_no_other():
    ended = (toy := Toy(lambda job: Finished(failure="HTTP 400"))).run()
    assert (ended.state, len(toy.jobs("explorer"))) == ("failed", 2) and "HTTP 400" in ended.reason


@pytest.mark.parametrize(
    "text",
    [
        "```Python\r\nx = 1\r\n```\r\nRun it:\n```sh\nls\n```\n```\n[1]\n```",
        "```py\nx = 0\n```\nBetter:\n~~~python3\nx = 1\n~~~",
        "1. The program:\n   ```python\n   x = 1\n   ```",
        "<answer>\n```\nx = 1\n```\n</answer>",
    ],
)
def test_the_program_is_the_last_python_block(text):
    assert program_in(text) == "x = 1\n"


def drafting(*sources):
    """A toy verifier accepts the programs whose text it holds."""

    def says(job):
        if job.role == "hunter":
            attacks = "".join(f"<attack>{reply(code, 'Wrong.')}</attack>" for code in ("loop", "twice"))
            return f"<report>Read.</report>{attacks}"
        source = sources[int(job.key.removeprefix("draft-")) - 1]
        return f"<verifier>{source}</verifier><example>good</example><direction>Minimize</direction>"

    return Toy(says, verifier=None)


@pytest.mark.parametrize(
    ("sources", "kept", "fooled"),
    [
        (["good"], "good", 0),
        (["good loop", "good"], "good", 0),
        (["nothing", "good"], "good", 0),
        (["good loop", "good loop"], "good loop", 1),
        (["good loop", "nothing", "nothing else"], "good loop", 1),
    ],
)
def test_a_drafted_verifier_is_mended_and_scores_nothing_until_approved(sources, kept, fooled):
    ended = (toy := drafting(*sources)).run()
    drafted = toy.state.drafted
    assert (ended.state, drafted.source, len(drafted.accepted)) == ("paused", f"{kept}\n", fooled)
    assert [attack.code for attack in drafted.attacks] == ["loop", "twice"]
    assert drafted.minimize and len(toy.jobs("formalizer")) == len(sources)
    assert {job.role for _, job in toy.asked} == {"formalizer", "hunter", "trial"}
    assert toy.resume().state == "paused"
