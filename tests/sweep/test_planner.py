"""No call is wasted, and nothing depends on the order in which replies arrive."""

from collections import Counter
from decimal import Decimal
from itertools import product
from math import prod

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from models.errors import UserError
from models.exchange import Finish
from models.jobs import Finished
from producer.kinds.sweep.results.findings import Grade
from tests.sweep.support import Swept, arithmetic, drafted, item_of, reply, solved
from worker.kinds.sweep import countdown
from worker.planning.contract import Conclusion

PUZZLE = drafted(suite="countdown5", n=1).items.popitem()[1][0]
TARGET = PUZZLE["reference"]
FAILED = Finished(failure="HTTP 400")
NUMBERS = PUZZLE["numbers"]
# Replies to the puzzle by the value that they vote for: the target, two misses and a spoiled ballot.
BALLOTS = {
    TARGET: f"#### {countdown.solve(NUMBERS, int(TARGET))}",
    str(sum(NUMBERS)): f"#### {'+'.join(map(str, NUMBERS))}",
    str(prod(NUMBERS)): f"#### {'*'.join(map(str, NUMBERS))}",
    None: "No idea.",
}


def winner(votes, ties):
    ranked = Counter(vote for vote in votes if vote).most_common()
    tied = len(ranked) > 1 and ranked[0][1] == ranked[1][1]
    return ranked[0][0] if ranked and not (tied and ties == "wrong") else None


def one_at_a_time(votes, stop, ties):
    """The plain way: buy a sample, look, and stop when the rule says so."""
    for count in range(1, len(votes) + 1):
        read, left = votes[:count], len(votes) - count
        valid = [vote for vote in read if vote]
        if stop == "verify" and read[-1] == TARGET:
            return count, TARGET
        if stop == "streak" and len(valid) >= 3 and len(set(valid[-3:])) == 1:
            break
        first, second, *_ = *sorted(Counter(valid).values(), reverse=True), 0, 0
        if first - second >= {"lead": 2, "lead3": 3}.get(stop, 99):
            break
        if (
            stop == "decided"
            and len({winner([*read, *[rest] * left], ties) for rest in [*read, "new", None]}) == 1
        ):
            break
    return count, winner(read, ties)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    stream=st.lists(st.sampled_from(list(BALLOTS)), min_size=24, max_size=24),
    sizes=st.sets(st.integers(1, 8), min_size=1, max_size=4),
    stop=st.sampled_from(["streak", "lead", "lead3", "decided", "verify", "none"]),
    ties=st.sampled_from(["wrong", "first"]),
    independent=st.booleans(),
    order=st.integers(0, 1000),
)
def test_every_arm_equals_a_one_at_a_time_run(stream, sizes, stop, ties, independent, order):
    arms = list(product(["off", "low"], sorted(sizes)))
    pools = {arm: f"{arm[0]}x{arm[1]}" if independent else arm[0] for arm in arms}
    start = {pool: 2 * at for at, pool in enumerate(dict.fromkeys(pools.values()))}

    def answer(call):
        place = start[call.arm] + int(call.key.rpartition("/")[2])
        return reply(BALLOTS[stream[place]], output=100 + place)

    names = [f"{effort}x{size}" for effort, size in arms]
    swept = Swept(
        answer, order, suite="countdown5", n=1, arms=names, stop=stop, ties=ties, independent=independent
    )
    deepest = Counter()
    for (arm, pool), scored in zip(pools.items(), swept.result.arms, strict=True):
        count, chosen = one_at_a_time(stream[start[pool] :][: arm[1]], stop, ties)
        output = sum(100 + start[pool] + index for index in range(count))
        assert (scored.accuracy, scored.calls) == (chosen == TARGET, count)
        assert scored.usd == (50 * count * Decimal("0.66") + output * Decimal("1.98")) / 10**6
        deepest[pool] = max(deepest[pool], count)
    assert Counter(call.arm for call in swept.calls) == deepest


@pytest.mark.parametrize(
    ("flags", "calls"),
    [
        ({}, 10),
        ({"stop": "decided"}, 14),
        ({"stop": "verify"}, 4),
        ({"stop": "none"}, 21),
        ({"stop": "none", "independent": True}, 36),
    ],
)
def test_calls_an_item_when_all_samples_agree(flags, calls):
    swept = Swept(solved, suite="countdown6", n=2, **flags)
    assert len(swept.calls) == 2 * calls
    assert [arm.accuracy for arm in swept.result.arms] == [1] * 11
    assert sum(low for low, _ in swept.draft.estimate.calls.values()) == 2 * calls


def test_all_that_is_certain_is_launched_at_once():
    swept = Swept(solved, suite="countdown6", n=1)
    (lane,) = swept.inline.lanes.values()
    assert len(swept.inline.planner.advance(lane, {})) == 10


def test_the_answer_key_changes_no_call_and_is_never_sent(tmp_path):
    def requests(key):
        (tmp_path / "one.csv").write_text(f"question,answer\nHow many?,{key}\n")
        swept = Swept(lambda call: f"#### {7 + (call.key[-1] in '14')}", data=tmp_path / "one.csv")
        return [(call.key, call.request) for call in swept.calls]

    assert requests(7) == requests(8) == requests(9)


def test_random_ties_are_seeded_and_fall_both_ways(tmp_path):
    def answer(call):
        return solved(call) if call.key == "off/0" else "#### 0"

    flags = {"data": arithmetic(tmp_path, 40), "arms": "offx2", "ties": "random"}
    (one,), (other,) = (Swept(answer, order, **flags).result.arms for order in (1, 2))
    assert one == other
    assert 0.25 < one.accuracy < 0.75
    assert (one.tie_rate, one.coverage) == (1, 1)


def test_a_tie_may_go_to_the_shortest_reply(tmp_path):
    def answer(call):
        right = call.key == "off/1"
        return reply(solved(call) if right else "#### 0", 10 * int(item_of(call)["id"]) if right else 25)

    result = Swept(answer, data=arithmetic(tmp_path, 3), arms="offx2", ties="shortest").result
    rows = result.items
    assert {item.id: rows.outcome(at, *result.sweep.arms).answer for at, item in enumerate(rows.items)} == {
        "1": "1",
        "2": "2",
        "3": "0",
    }


def test_a_failed_call_is_missing_and_buys_nothing_more(tmp_path):
    def answer(call):
        return FAILED if (item_of(call)["id"], call.key) == ("1", "low/1") else solved(call)

    swept = Swept(answer, data=arithmetic(tmp_path, 4), arms="lowx1,lowx8")
    assert len(swept.calls) == 12
    assert (swept.arms["lowx1"].missing, swept.arms["lowx8"].missing) == (0, 1)
    assert swept.arms["lowx8"].bounds == (0.75, 1)
    assert any("HTTP 400" in warning for warning in swept.result.warnings)


def test_a_sweep_with_no_reply_at_all_fails():
    swept = Swept(lambda call: FAILED, suite="countdown5", n=2)
    assert (swept.conclusion.state, swept.conclusion.reason) == ("failed", "No sample came back: HTTP 400")
    assert {arm.accuracy for arm in swept.result.arms} == {None}


@pytest.mark.parametrize("suite", ["countdown5", "custom"])
@pytest.mark.parametrize(
    ("more", "bought"),
    [({"n": 5}, 6), ({"repeats": 2}, 9), ({"arms": "lowx8,maxx1"}, 3), ({"stop": "none"}, 3)],
)
def test_an_extension_buys_only_what_is_new(tmp_path, suite, more, bought):
    flags = {"suite": suite, "n": 3, "arms": "lowx4"} | (
        {"data": arithmetic(tmp_path, 9)} if suite == "custom" else {}
    )
    swept = Swept(solved, **flags)
    assert len(swept.extend(**more)) == bought
    whole = Swept(solved, **flags | more | {"arms": ["lowx4", more.get("arms", "")]})
    grown, direct = swept.result, whole.result
    assert (grown.arms, grown.items.items, grown.items.trials) == (
        direct.arms,
        direct.items.items,
        direct.items.trials,
    )
    assert swept.result.sweep.source.data_sha256 == whole.result.sweep.source.data_sha256


def test_a_sweep_cannot_shrink():
    with pytest.raises(UserError, match="already has --n 3"):
        Swept(solved, suite="countdown5", n=3).extend(n=2)


def caps_by_item(swept):
    rows = swept.result.items
    firsts = rows.trials[:: rows.sweep.repeats]
    return {item.id: trial["cap"] for item, trial in zip(rows.items, firsts, strict=True)}


def caps(swept):
    return [*caps_by_item(swept).values()][::10]


@pytest.mark.parametrize(
    ("flags", "length", "expected"),
    [
        ({"tier": "routine"}, 2000, [600] * 4),
        ({"tier": "routine", "adaptive_cap": True}, 2000, [600, 1200, 2400, 2400]),
        ({"tier": "open", "adaptive_cap": True}, 150, [1024, 512, 256, 256]),
        ({"adaptive_cap": True}, 150, [100_000] * 4),
    ],
)
def test_the_cap_adapts_only_on_request_and_between_blocks(tmp_path, flags, length, expected):
    def answer(call):
        cap = call.request.max_tokens
        return reply(solved(call), min(cap, length), Finish.STOP if length <= cap else Finish.LENGTH)

    swept = Swept(answer, data=arithmetic(tmp_path, 40), n=35, arms="offx1,lowx2", **flags)
    assert caps(swept) == expected
    swept.extend(n=40, repeats=2, arms="highx1")
    assert caps(swept) == expected
    cap_of = caps_by_item(swept)
    assert all(call.request.max_tokens == cap_of[item_of(call)["id"]] for call in swept.calls)


def test_a_review_after_a_crash_opens_the_rest_of_the_block_and_no_more(tmp_path):
    run = Swept(solved, data=arithmetic(tmp_path, 12), arms="offx1", adaptive_cap=True).inline
    *written, last, _, _ = run.lanes.values()
    run.lanes, run.closed = {lane.key: lane for lane in written}, {}
    assert list(run.planner.review(run)) == [last]
    run.lanes[last.key] = last
    assert isinstance(run.planner.review(run), Conclusion)  # Which the engine ignores while lanes are open.


def test_a_batch_opens_its_sweeps_item_by_item():
    swept = Swept(solved, suite="countdown5,countdown6", n=2, arms="offx1")
    assert list(swept.inline.lanes) == ["0/000000/0", "1/000000/0", "0/000001/0", "1/000001/0"]


def test_a_ladder_forces_an_answer_only_where_thinking_was_cut(tmp_path):
    def answer(call):
        if call.request.forced_thinking is None and call.request.max_tokens < 200:
            return reply("", 64, Finish.LENGTH, reasoning="So far")
        return reply(solved(call), 10)

    swept = Swept(answer, model="local", data=arithmetic(tmp_path, 1), ladder="64,256", max_tokens=500)
    requests = {call.key: call.request for call in swept.calls}
    assert {key: request.max_tokens for key, request in requests.items()} == {
        "think64/0": 64,
        "think64/0/answer": 500,
        "think256/0": 256,
    }
    assert requests["think64/0/answer"].forced_thinking.startswith("So far\n\n")
    short, long = swept.result.arms
    assert (short.calls, short.tokens.output, short.truncation_rate, long.calls) == (2, 74, 0, 1)
    assert (swept.result.unit, short.cost, long.pareto, short.pareto) == ("tokens", 174, True, False)
    assert swept.result.items.outcome(0, swept.result.sweep.arms[0]).verdict is Grade.RIGHT
