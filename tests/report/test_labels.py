"""No name in a plot can be taken for another point's."""

import math
import random
from itertools import combinations

import pytest

from producer.kinds.search.route_map import FAMILY_LETTERS
from producer.report.labels import Labeller, Mark, distance
from worker.proof.printing.markdown import shortened

BOUNDS = (50, 30, 366, 330)


@pytest.mark.parametrize("seed", range(20))
def test_a_name_is_clear_of_other_points_and_is_beside_its_own_or_tied_to_it(seed):
    rng = random.Random(seed)
    spread = rng.choice([6, 25, 70])
    marks = [Mark((rng.gauss(200, spread), rng.gauss(120, spread / 2)), 4.5) for _ in range(10)]
    labeller = Labeller(marks, BOUNDS)
    labels = {mark: labeller.place(mark, rng.randint(35, 70)) for mark in marks}
    placed = {mark: label for mark, label in labels.items() if label}
    assert len(placed) >= (10 if spread == 70 else 5)  # Some points of a tight cluster are hemmed in.
    for own, label in placed.items():
        left, top, right, bottom = label.box
        assert distance(BOUNDS, (left, top)) == distance(BOUNDS, (right, bottom)) == 0
        nearest = min(distance(label.box, mark.at) for mark in marks if mark is not own)
        assert nearest >= 14
        if label.line:
            start, end = label.line
            assert math.dist(start, own.at) == pytest.approx(own.radius) and distance(label.box, end) < 1.5
            assert all(distance(other.box, end) >= 3 for other in placed.values() if other is not label)
        else:
            assert 2 * distance(label.box, own.at) < nearest
    for a, b in combinations((label.box for label in placed.values()), 2):
        assert a[2] < b[0] or b[2] < a[0] or a[3] < b[1] or b[3] < a[1]


def test_a_name_with_no_room_is_not_written():
    mark = Mark((200, 100), 4.5)
    assert Labeller([mark], BOUNDS).place(mark, 400) is None


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Descent on $a^2 + b^2$", "Descent on $a^2 + b^2$"),
        ("Induction on the bound $k < 2k - 2$ itself", "Induction on the bound …"),
        (r"Induction on the bound \(k < 2k - 2\)", "Induction on the bound …"),
        ("Descent on $n$, and then a parity of $m$", "Descent on $n$, and then a parity…"),
    ],
)
def test_a_routes_name_is_not_cut_inside_a_formula(name, shown):
    assert shortened(name, FAMILY_LETTERS) == shown
