"""Findings keep their ids and are only added to, and a search buys only the checks that can matter."""

import pytest

from models.frozen import Frozen
from models.jobs import Finished
from tests.proof.stage import (
    DISMISSED,
    FATAL,
    INVALID,
    PASS,
    REPAIRABLE,
    UPHELD,
    attack,
    cast,
    crash,
    cut,
    direct,
    fail,
    in_turn,
    lemma,
    partial,
    prompt,
    proof,
    solo,
    when,
    work,
)
from worker.proof.roles.judge import MAX_CHECKS
from worker.proof.roles.prompting import Passage
from worker.proof.state.records import PROGRAM

GONE = Finished(failure="gone")
FAIL = "<verdict>FAIL</verdict>"
EXPERIMENT = "<experiment>print(6 * 7)</experiment>"


def gap(objection, **said):
    return fail(objection, **said).removesuffix(FAIL)


def seats(*replies):
    """The first sitting of each final auditor. Any later one passes the text."""
    by_seat = {f"final-auditor-{number}.1": reply for number, reply in enumerate(replies, 1)}
    return lambda job: by_seat.get(job.key.rpartition("/")[2])


def first_audit(done):
    return done.search_state.examinations[0].audit


def checked(done):
    """The objections for which a checker was paid."""
    return [prompt(job).partition("BEGIN OBJECTION")[2].split("\n")[1] for job in done.calls("objection")]


def test_a_gap_keeps_its_id_whatever_is_found_beside_it_and_whatever_is_ruled():
    alone = first_audit(solo({"auditor": fail("One.")}))
    among = first_audit(solo({"auditor": gap("Two.") + fail("One."), "objection": DISMISSED}))
    assert among.gaps[0].id != among.gaps[1].id == alone.gaps[0].id
    done = solo({"auditor": fail("One."), "objection": GONE})
    before = [each["id"] for each in done.result["in_the_way"]]
    after = [each["id"] for each in done.retry(objection=FATAL).result["in_the_way"]]
    assert before == after == [alone.gaps[0].id]


def test_the_same_words_about_another_line_are_another_gap():
    replies = {
        "attempt": work("One.\nTwo."),
        "auditor": in_turn(gap("Why?", lines="1") + fail("Why?", lines="2")),
    }
    done = direct(replies | {"objection": in_turn(DISMISSED, FATAL)})
    rulings = [(each.place, each.ruling) for each in first_audit(done).gaps]
    assert rulings == [("line 1", "dismissed"), ("line 2", "fatal")]


@pytest.mark.parametrize("last", [PASS, fail("Two."), gap("Two.") + fail("One."), GONE])
def test_a_later_turn_only_adds_to_the_gaps(last):
    done = solo({"auditor": in_turn(gap("One.") + EXPERIMENT, last)})
    later = ["Two."] if "Two." in str(last) else []
    assert (done.outcome, [each.text for each in first_audit(done).gaps]) == ("unresolved", ["One.", *later])


@pytest.mark.parametrize("severities", [("minor", "serious"), ("serious", "minor")])
def test_a_gap_that_any_turn_calls_serious_is_serious(severities):
    first, last = (gap("One.").replace("serious", each) for each in severities)
    assert solo({"auditor": in_turn(first + EXPERIMENT, last + PASS)}).outcome == "unresolved"


def test_what_a_program_prints_is_no_verdict():
    done = solo({"auditor": in_turn("<experiment>print('FAIL')</experiment>")})
    assert (done.outcome, done.calls("objection")) == ("proved", [])


def test_a_later_turn_only_adds_to_the_counterexamples():
    done = solo({"hunter": in_turn(attack("line 1") + EXPERIMENT, attack("line 2") + attack("line 1"))})
    assert [each.target for each in done.search_state.certificates] == ["line 1", "line 2"]


def test_a_later_sitting_keeps_the_findings_of_the_one_before():
    replies = {"final_auditor": in_turn(fail("One."), fail("Two.")), "objection": in_turn(DISMISSED)}
    [audit] = solo(replies, final_auditors=1).search_state.panels[0].audits
    found = [(gap.text, gap.ruling) for each in audit.sittings for gap in each.gaps]
    assert found == [("One.", "dismissed"), ("Two.", "fatal")]


def test_a_fresh_auditors_silence_does_not_lift_the_doubt_of_the_one_before():
    cited = "<outside>name: Zed's lemma\nstatement: S\nsource: STANDARD</outside>"
    replies = {"final_auditor": seats(fail(more="<doubted>Zed's lemma</doubted>")), "objection": DISMISSED}
    done = solo(replies | {"construct": work("By Zed's lemma.", cited)})
    assert (done.outcome, [each["name"] for each in done.result["conditional"]]) == (
        "unresolved",
        ["Zed's lemma"],
    )


@pytest.mark.parametrize(
    ("check", "author"), [(FATAL, "c"), (REPAIRABLE, "c"), (DISMISSED, "c"), (GONE, None)]
)
def test_a_ruling_on_an_objection_names_its_author(check, author):
    audit = first_audit(
        solo({"auditor": fail(), "objection": check}, cast=cast(auditor=["a"], checker=["c"]))
    )
    assert (audit.model, audit.gaps[0].ruled_by) == ("a", author)


@pytest.mark.parametrize(
    ("replies", "author"),
    [
        ({}, "c"),
        ({"certificate": INVALID}, "c"),
        ({"python": crash("AssertionError")}, PROGRAM),
        ({"certificate": GONE}, None),
    ],
)
def test_so_does_one_on_a_counterexample(replies, author):
    done = solo({"hunter": attack("line 1")} | replies, cast=cast(checker=["c"]))
    assert [each.ruled_by for each in done.search_state.certificates] == [author]


def test_and_a_recheck():
    done = direct({"hunter": in_turn(attack("line 1")), "repair": work("Anew.")}, cast=cast(checker=["c"]))
    assert [each.gap.ruled_by for each in done.search_state.rechecks] == ["c"]


@pytest.mark.parametrize("role", ["auditor", "final_auditor"])
@pytest.mark.parametrize("check", [DISMISSED, REPAIRABLE, FATAL, UPHELD])
def test_only_a_dismissal_clears_an_objection_and_a_repair_goes_to_the_author(role, check):
    done = solo({role: in_turn(fail("Why 7?")), "objection": check})
    assert (done.outcome == "proved") == (check == DISMISSED)
    told = [("Why 7?" in prompt(job), "Treat 0 apart." in prompt(job)) for job in done.calls("repair")]
    assert told == ([] if check == DISMISSED else [(True, check == REPAIRABLE)])
    assert [each.get("repairable", False) for each in done.result["in_the_way"]] == [each for _, each in told]


def test_the_repair_reaches_the_author_though_every_seat_raised_the_objection():
    [repair] = solo({"final_auditor": fail("Why 7?"), "objection": REPAIRABLE}).calls("repair")
    assert (prompt(repair).count("Why 7?"), prompt(repair).count("Treat 0 apart.")) == (1, 1)


def test_a_repaired_text_faces_a_fresh_panel_that_never_sees_the_checkers_repair():
    done = direct({"final_auditor": in_turn(fail()), "objection": REPAIRABLE, "repair": work("Anew.")})
    assert (done.outcome, len(done.calls("final_auditor"))) == ("proved", 6)
    assert not any("Treat 0 apart." in prompt(job) for job in done.calls("final_auditor"))


MANY = "".join(gap(f"Gap {number}.") for number in range(MAX_CHECKS + 1)) + FAIL


@pytest.mark.parametrize(
    ("replies", "bought"),
    [
        ({"auditor": gap("One.") + fail("Two.")}, ["One."]),
        ({"auditor": gap("One.") + fail("Two."), "objection": DISMISSED}, ["One.", "Two."]),
        ({"auditor": MANY}, []),
        ({"auditor": FAIL}, []),
        ({"auditor": fail(), "construct": partial}, []),
        ({"auditor": fail(), "hunter": attack("line 1")}, []),
        ({"final_auditor": seats(PASS, fail("One."), fail("Two."))}, ["One."]),
        ({"final_auditor": seats(fail("One."), fail("Two.")), "objection": DISMISSED}, ["One.", "Two."]),
        ({"final_auditor": seats(fail("One."), MANY)}, []),
        ({"final_auditor": seats(fail("One."), FAIL)}, []),
    ],
)
def test_no_check_is_bought_for_a_text_that_fails_anyway(replies, bought):
    done = solo(replies)
    assert checked(done) == bought
    assert (done.outcome == "proved") == (replies.get("objection") == DISMISSED)


def test_nor_is_a_fresh_auditor_even_by_a_retry():
    done = solo({"final_auditor": seats(cut(PASS), fail()), "wrap_up": PASS}).retry()
    assert (done.outcome, len(done.calls("final_auditor"))) == ("unresolved", 3)


def test_a_check_that_was_saved_is_bought_once_it_matters():
    done = solo({"auditor": fail("One."), "hunter": attack("line 1"), "certificate": GONE})
    assert checked(done) == []
    assert (done.retry(certificate=INVALID, objection=DISMISSED).outcome, checked(done)) == (
        "proved",
        ["One."],
    )


def test_every_seats_objection_to_a_disproof_is_checked():
    replies = {"final_auditor": seats(fail("One.", kind="missing-step"), fail("Two."), MANY)}
    done = solo(replies | {"construct": lambda job: proof(job).replace("PROOF", "DISPROOF")})
    assert sorted(checked(done)) == ["Gap 0.", "One.", "Two."]


@pytest.mark.parametrize("before", ["", gap("One.")])
@pytest.mark.parametrize("construct", [partial, proof])
@pytest.mark.parametrize(
    ("check", "status"), [(FATAL, "blocked"), (REPAIRABLE, "active"), (DISMISSED, "active")]
)
def test_a_circular_gap_is_always_checked_since_it_blocks_the_route(before, construct, check, status):
    replies = {
        "construct": construct,
        "auditor": before + fail("It assumes P.", kind="circular"),
        "objection": lambda job: check if "It assumes P." in prompt(job) else None,
        "final_auditor": FAIL,
    }
    done = solo(replies)
    assert (checked(done)[-1], done.search_state.routes["A"].status) == ("It assumes P.", status)


def test_no_key_depends_on_how_python_prints_a_record(monkeypatch):
    def keys():
        replies = {
            "attempt": lambda job: lemma(job) + proof(job),
            "hunter": when(attack("X0.1"), round=0),
            "construct": proof,
            "final_auditor": f"{fail()} That is all.",
        }
        done = direct(replies)
        assert done.calls("word") and done.calls("recheck") and done.calls("writer")
        return done.inline.stamps(), [(lane, job.key) for lane, job in done.inline.asked]

    before = keys()
    for record in (Frozen, Passage):
        monkeypatch.setattr(record, "__repr__", lambda _: "renamed")
        monkeypatch.setattr(record, "__str__", lambda _: "renamed")
    assert keys() == before
