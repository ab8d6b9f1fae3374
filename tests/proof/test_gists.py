"""A repair is refused as a repeat only if it says the same as a rejected text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.proof.stage import UPHELD, attack, computation, direct, fail, in_turn, work
from worker.proof.state.gists import gist


def lemmas(third="By X0.1.", statement="R holds."):
    said = {"X0.1": ("P holds.", "Clear."), "X0.2": ("Q holds.", "Plain."), "X0.3": (statement, third)}
    return "".join(
        f"<lemma>name: {name}\nstatement: {claim}\nproof: {proof}</lemma>"
        for name, (claim, proof) in said.items()
    )


LOOP = "for n in range(9):\n    m = n * n\n{}assert m >= n"
CHANGES = {
    "citation": (work("By X0.1.", lemmas()), work("By X0.2.", lemmas())),
    "added citation": (work("So P.", lemmas()), work("So P (X0.1).", lemmas())),
    "order": (work("X0.1, then X0.2.", lemmas()), work("X0.2, then X0.1.", lemmas())),
    "citation in a lemma": (work("By X0.3.", lemmas()), work("By X0.3.", lemmas("By X0.2."))),
    "another work's number": (work("By Smith's Theorem B2.1."), work("By Smith's Theorem B2.3.")),
    "space in a command": (work(r"So $x \int$."), work(r"So $x \in t$.")),
    "space in a number": (work("It is 12/3."), work("It is 1 2/3.")),
    "indentation": tuple(work("By the table.", computation(LOOP.format(each))) for each in ("", "    ")),
    "side": (work("Take 4."), work("Take 4.").replace("PROOF", "DISPROOF")),
}


@pytest.mark.parametrize("objector", ["auditor", "final_auditor"])
@pytest.mark.parametrize("change", CHANGES)
def test_a_small_repair_that_matters_is_audited(change, objector):
    before, after = CHANGES[change]
    done = direct({"attempt": before, "repair": after, objector: in_turn(fail(lines="999"))})
    assert done.outcome == ("disproved" if change == "side" else "proved")
    assert done.search_state.winner.candidate.turn == 1


@pytest.mark.parametrize(
    "again",
    [
        work("By X0.1, $x+y$ is even.", lemmas()),
        work("By\nX0.1,  $x + y$ is\neven.", lemmas()),
        work("By X0.1, $x+y$ is even.", lemmas()).replace("X0.1", "X0.4").replace("X0.2", "X0.5"),
    ],
)
def test_a_text_that_is_only_rewrapped_or_renumbered_is_not(again):
    first = work("By X0.1, $x+y$ is even.", lemmas())
    done = direct({"attempt": first, "repair": again, "auditor": in_turn(fail(lines="999"))})
    assert "already rejected" in done.search_state.drafts[1].breaches[0]


@pytest.mark.parametrize(("cited", "outcome"), [("X0.1", "unresolved"), ("X0.2", "proved")])
def test_a_counterexample_follows_a_lemma_only_while_it_speaks_of_the_same_lemma(cited, outcome):
    before, after = (work("By X0.3.", lemmas("Easy.", f"{each} is sharp.")) for each in ("X0.1", cited))
    replies = {"attempt": before, "repair": after.replace("By X0.3.", "See X0.3.")}
    assert direct(replies | {"hunter": in_turn(attack("X0.3"))}).outcome == outcome


def test_a_recheck_counts_only_for_the_very_text_that_it_read():
    first, second = (work("By the table.", computation(LOOP.format(each))) for each in ("", "    "))
    replies = {"attempt": work("By X0.3.", lemmas()), "hunter": in_turn(attack("X0.3"))}
    replies |= {"repair": in_turn(first, second), "final_auditor": in_turn(fail())}
    done = direct(replies | {"recheck": in_turn(None, UPHELD)})
    assert (done.outcome, len(done.calls("recheck"))) == ("unresolved", 2)


@settings(derandomize=True, max_examples=50)
@given(
    st.lists(st.integers(0, 2), max_size=4), st.lists(st.integers(0, 2), max_size=4), st.permutations("123")
)
def test_two_texts_have_one_gist_just_if_they_cite_the_same_lemmas(one, other, numbers):
    def of(cited, ids):
        text = " ".join(f"Lemma {name}: claim {at}." for at, name in enumerate(ids))
        return gist(text + ", ".join(ids[at] for at in cited), tuple((name, "") for name in ids))

    assert (of(one, ["A1.1", "A1.2", "A1.3"]) == of(other, [f"B2.{n}" for n in numbers])) == (one == other)
