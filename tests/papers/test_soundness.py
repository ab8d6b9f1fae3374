"""The rule for results that rest on one another, and their graph, on random papers."""

import random
from itertools import combinations

import pytest

from producer.kinds.audit.paper.placing import BOX_WIDTH, laid_out
from worker.proof.state.soundness import on_circles, sound


def random_uses(seed):
    chance, names = random.Random(seed), "abcdefghij"
    return {
        name: [other for other in names if chance.random() < (0.2 if other < name else 0.02 * (other > name))]
        for name in names
    }


def beneath(uses, name):
    found = set(uses[name])
    for _ in uses:
        found |= {other for each in found for other in uses[each]}
    return found


@pytest.mark.parametrize("seed", range(30))
def test_a_result_is_sound_only_if_all_beneath_it_is(seed):
    uses = random_uses(seed)
    passed = set(random.Random(seed).sample(sorted(uses), 8))
    circular = {name for name in uses if name in beneath(uses, name)}
    assert on_circles(uses) == circular
    assert set(sound(uses, passed)) == {
        name for name in uses if {name, *beneath(uses, name)} <= passed - circular
    }


@pytest.mark.parametrize("seed", range(30))
def test_each_result_has_a_box_of_its_own_below_all_that_it_rests_on(seed):
    uses = random_uses(seed)
    boxes = {slot.labels[0]: slot for slot in laid_out(uses, 400 + 400 * (seed % 2)) if not slot.passing}
    assert boxes.keys() == uses.keys()
    assert all(a.row != b.row or abs(a.x - b.x) > BOX_WIDTH for a, b in combinations(boxes.values(), 2))

    def led_from(slot):
        return {label for each in slot.above for label in (*each.labels, *led_from(each))}

    if not on_circles(uses):
        assert all(led_from(boxes[name]) == beneath(uses, name) for name in uses)
        assert all(boxes[other].row < boxes[name].row for name in uses for other in uses[name])
