"""A verdict, ruling, severity or "none" is exactly its word. For anything else the model is asked again."""

import random
from dataclasses import replace

import pytest

from models.exchange import Finish
from models.jobs import Finished
from tests.proof.stage import (
    DISMISSED,
    FATAL,
    INVALID,
    PASS,
    RAN,
    VALID,
    attack,
    crash,
    cut,
    direct,
    directions,
    fail,
    in_turn,
    last_turn,
    lemma,
    prompt,
    proof,
    says,
    search,
    solo,
    steps,
    work,
)
from worker.kinds.search.records import DeadRoute, Family
from worker.kinds.search.statement import _read as read_statement
from worker.proof.replies.audit_reply import SECTIONS, read_audit
from worker.proof.replies.sections import Malformed, NoVerdict, parse
from worker.proof.roles.conversation import MAX_QUESTIONS
from worker.proof.state.bank import assemble
from worker.proof.state.records import Claim, Lemma, OutsideResult

GONE = Finished(failure="gone")
LEMMAS = [Lemma(id=f"A1.{number}", statement=f"S{number}.", proof="P.") for number in range(1, 5)]
TEXT = assemble(Claim.PROOF, LEMMAS, "Step.\n" * 40)
RETRACTED = f"{PASS}\nWait: this divides by zero. I retract my verdict."
NOT_JUST_PASS = [
    RETRACTED,
    f"{PASS}\nLet me know if you need more.",
    f"{PASS}\n但引理2未证明",
    f"{PASS}<reading>On second thoughts, line 1 is wrong.</reading>",
    f"<verdict>FAIL</verdict>{PASS}",
    *(
        f"<verdict>{said}</verdict>"
        for said in (
            "PASS (minor issues only)",
            "PASS, if Lemma 2 holds",
            "PASS?",
            "~~PASS~~",
            "not PASS",
            "",
        )
    ),
]
NO_ANSWERS = [
    "NOTHING",
    says("PASS, I think"),
    "<verdict>PASS</verdict> But see line 1.",
    "<verdict>FAIL</verdict><verdict>PASS</verdict>",
    fail().replace("FAIL", "PASS"),
    cut("<verdict>PASS</verdict>"),
    cut("<verdict>PASS</verdict>", Finish.CONTENT_FILTER),
    GONE,
]


def judged(reply, word=None, **replies):
    """A search whose only final auditor first gives this reply."""
    return solo({"final_auditor": in_turn(reply), "word": word} | replies, final_auditors=1)


def audit(reply, word=None, text=TEXT):
    return read_audit(text, replace(parse(reply, SECTIONS), ask=lambda _: word))


def gap(severity):
    return f"<gap>lines: 1\nseverity: {severity}\nobjection: Why?</gap>"


@pytest.mark.parametrize("reply", NOT_JUST_PASS)
@pytest.mark.parametrize(
    ("word", "outcome"), [("PASS", "proved"), ("FAIL", "unresolved"), ("Hmm", "unresolved")]
)
def test_the_next_turn_asks_for_the_verdict_alone_and_that_answer_counts(reply, word, outcome):
    done = judged(reply, says(word))
    [first], [asked] = done.calls("final_auditor"), done.calls("word")
    assert [each.content for each in asked.request.messages[:-1]] == [prompt(first), reply]
    assert "<verdict>one word: PASS or FAIL</verdict>" in last_turn(asked)
    assert (done.outcome, asked.request.effort) == (outcome, "off")


@pytest.mark.parametrize("answer", NO_ANSWERS)
def test_without_that_word_there_is_no_pass(answer):
    done = judged(RETRACTED, answer, reformat=PASS, wrap_up=PASS)
    assert (done.outcome, len(done.calls("word", "reformat", "wrap_up"))) == ("unresolved", 1)


def test_a_retraction_becomes_the_objection_that_the_author_must_answer():
    done = judged(RETRACTED, says("FAIL"))
    assert ["divides by zero" in prompt(job) for job in done.calls("objection", "repair")] == [True, True]


def test_a_wordy_fail_stands_when_the_question_goes_unanswered():
    done = judged("<verdict>FAIL, since line 1 is wrong</verdict>", "NOTHING").retry()
    assert (done.outcome, len(done.calls("final_auditor"))) == ("unresolved", 1)


def test_so_does_one_that_comes_as_the_answer_to_that_question():
    done = judged(RETRACTED, "<verdict>FAIL, since line 1 is wrong</verdict>").retry()
    assert (done.outcome, len(done.calls("final_auditor"))) == ("unresolved", 1)
    assert "line 1 is wrong" in done.search_state.panels[0].objections[0].text


@pytest.mark.parametrize("remark", ["almost surely", "provided that n > 0", "fails for no n", "modulo 4"])
def test_no_wording_of_a_remark_sinks_a_proof_or_costs_a_call(remark):
    done = judged(f"It holds {remark}.<reading>It holds {remark}.</reading><verdict>PASS</verdict>")
    assert (done.outcome, done.calls("word")) == ("proved", [])
    assert judged(f"{PASS} It holds {remark}.", says("PASS")).outcome == "proved"


@pytest.mark.parametrize("severity", ["minor (a typo)", "minor, but it breaks the proof", "not serious"])
@pytest.mark.parametrize(
    ("word", "outcome"), [("MINOR", "proved"), ("SERIOUS", "unresolved"), ("minor?", "unresolved")]
)
def test_a_wordy_severity_is_serious_unless_the_word_alone_says_minor(severity, word, outcome):
    done = judged(gap(severity) + PASS, says(word))
    [found] = done.search_state.panels[0].audits[0].gaps
    assert (done.outcome, len(done.calls("word")), severity in found.text) == (outcome, 1, True)


@pytest.mark.parametrize("said", ["None. All is well.", "None of the cases is handled", "N/A", "无。"])
@pytest.mark.parametrize("tag", ["gap", "doubted"])
@pytest.mark.parametrize(("word", "outcome"), [("NONE", "proved"), ("Hmm", "unresolved")])
def test_a_wordy_none_reports_something_unless_the_word_alone_says_none(said, tag, word, outcome):
    done = judged(f"<{tag}>{said}</{tag}>{PASS}", says(word))
    assert (done.outcome, len(done.calls("word")), done.result["minor_gaps"]) == (outcome, 1, [])


def test_questions_are_bounded_and_what_is_left_unasked_is_serious():
    done = judged(
        "".join(gap(f"minor ({number})") for number in range(MAX_QUESTIONS + 1)) + PASS, says("MINOR")
    )
    assert (done.outcome, len(done.calls("word"))) == ("unresolved", MAX_QUESTIONS)


@pytest.mark.parametrize("check", [DISMISSED + " Unless n = 0.", DISMISSED.replace("SED", "SED, I suppose")])
@pytest.mark.parametrize(
    ("word", "ruling"), [("DISMISSED", "dismissed"), ("FATAL", "fatal"), ("Hmm", "unchecked")]
)
def test_a_ruling_is_asked_for_in_the_same_way(check, word, ruling):
    done = judged(fail(), says(word), objection=check)
    assert done.search_state.panels[0].audits[0].sittings[0].gaps[0].ruling == ruling
    assert (done.outcome == "proved") == (ruling == "dismissed")


@pytest.mark.parametrize(
    ("word", "finding"), [("INVALID", "rejected"), ("VALID", "refuted"), ("Hmm", "not-checked")]
)
def test_so_is_the_ruling_on_a_certificate(word, finding):
    done = solo({"hunter": attack("line 1"), "certificate": f"{INVALID} Or is it?", "word": says(word)})
    assert [each.finding for each in done.search_state.certificates] == [finding]


WRAPPERS = [
    *("**{}**", "*{}*", "__{}__", "`{}`", '"{}"', "“{}”", "[{}]", "({})", "${}$", "<b>{}</b>"),
    *("{}.", "{}!", "{}。", "## {}", "- {}", "> {}", "✅ {}", " {}\t", "\r\n{}\r\n"),
    *("\\boxed{{{}}}", "\\textbf{{{}}}", "\\({}\\)", "\n```\n{}\n```\n", "\n```text\n{}\n```\n"),
]


def marked_up(dice, said):
    said = dice.choice([str.upper, str.lower, str.capitalize])(said)
    for wrapper in dice.choices(WRAPPERS, k=dice.randrange(5)):
        said = wrapper.format(said)
    return said


@pytest.mark.parametrize("seed", range(4))
def test_markup_never_hides_a_word_and_never_hides_a_second_one(seed):
    dice = random.Random(seed)
    for _ in range(150):
        said, more = dice.choice(["pass", "fail"]), dice.choice(["not", "if", "0", "?", "但", "fail pass"])
        verdict = f"<verdict>{marked_up(dice, said)}</verdict>\n"
        assert audit(verdict + marked_up(dice, "")).verdict == said, verdict
        assert not audit(gap(marked_up(dice, "minor")) + PASS).gaps[0].serious
        assert audit(f"<gap>{marked_up(dice, 'none')}</gap>{PASS}").gaps == ()
        assert audit(gap(marked_up(dice, f"minor {more}")) + PASS).verdict == "fail"
        inside = marked_up(dice, " ".join(dice.sample([marked_up(dice, said), more], 2)))
        for reply in (f"<verdict>{inside}</verdict>", verdict + marked_up(dice, more)):
            with pytest.raises(NoVerdict):
                audit(reply)


def test_markup_costs_no_call():
    passed = "<gap>*None.*</gap><doubted>(none)</doubted>**<verdict>Verdict: **Pass**.</verdict>**\n---"
    attempt = work("Thus.", "<open>None.</open>").replace("PROOF", "`proof`")
    done = direct({"attempt": attempt, "auditor": passed, "final_auditor": passed})
    assert (done.outcome, sorted(steps(done))) == ("proved", sorted(steps(direct())))


def test_a_word_that_a_retry_brings_gives_no_objection_the_ruling_of_another():
    reply = "<gap>severity: none to speak of</gap>" + fail("It divides by zero.")
    done = judged(reply, GONE, objection=in_turn(DISMISSED, FATAL)).retry(word=says("NONE"))
    assert (done.outcome, len(done.calls("objection"))) == ("unresolved", 2)
    assert [each.text for each in done.search_state.panels[0].objections] == ["It divides by zero."]


def test_nor_does_a_verdict_that_a_retry_brings():
    gaps = gap("minor") + fail("One.", more=fail("Two.").removesuffix("<verdict>FAIL</verdict>"))
    done = judged(f"{gaps} That is all.", GONE, objection=in_turn(DISMISSED, FATAL)).retry(word=says("FAIL"))
    rulings = {each.text: each.ruling for each in done.search_state.panels[0].audits[0].gaps}
    assert rulings == {"Why?": "unchecked", "One.": "dismissed", "Two.": "fatal"}


def test_a_severity_that_a_retry_brings_does_not_bury_a_fatal_ruling():
    assert judged(gap("minor, I think") + PASS, GONE).retry(word=says("MINOR")).outcome == "unresolved"


@pytest.mark.parametrize("word", ["STATEMENT", "STEP"])
def test_a_target_that_a_retry_brings_gives_no_counterexample_the_check_of_another(word):
    def sandbox(job):
        return RAN if "n = 4" in job.arguments["code"] else crash("AssertionError")

    hunt = attack("line 1", "n = 3\nassert n % 2 == 0\nprint('REFUTED')") + attack("the whole thing")
    done = solo({"hunter": hunt, "word": GONE, "python": sandbox, "certificate": in_turn(VALID, VALID)})
    bought = len(done.jobs("python", "certificate"))
    found = done.retry(word=says(word)).search_state.certificates
    assert {("n = 4" in each.execution.code, each.finding) for each in found} == {
        (False, "rejected"),
        (True, "refuted"),
    }
    assert (done.outcome, len(done.jobs("python", "certificate"))) == ("disproved", bought)


@pytest.mark.parametrize(
    ("said", "word", "targets"),
    [
        ("Lemma A1.1 (its second half)", None, ["A1.1"]),
        ("line 3", None, ["line 3"]),
        ('STATEMENT (the "if" direction)', "STATEMENT", ["statement"]),
        ("`STATEMENT`, and hence Lemma A1.1", "STEP", ["A1.1"]),
        ("the statement in line 5", "STEP", ["the statement in line 5"]),
        ("the main claim", "Hmm", ["an unnamed claim", "statement"]),
    ],
)
def test_targets(said, word, targets):
    done = solo(
        {"construct": lambda job: lemma(job) + proof(job), "hunter": attack(said), "word": says(word)}
    )
    assert [each.target for each in done.search_state.certificates] == targets
    assert (len(done.calls("word")), len(done.calls("certificate"))) == (bool(word), len(targets))


@pytest.mark.parametrize(("word", "checks"), [("NONE", 0), ("KEEP", 2), ("Hmm", 2)])
def test_a_hunter_that_found_nothing_may_say_so_at_length(word, checks):
    hunt = "<report>I tried n < 9.</report><counterexample>None (all held).</counterexample>"
    done = solo({"hunter": hunt, "word": says(word), "certificate": INVALID})
    assert (done.outcome, len(done.calls("certificate"))) == ("proved", checks)


def test_an_excuse_is_no_program():
    body = "target: line 1\nargument: Take 4.\nprogram: None — no finite computation can show it."
    done = solo({"hunter": f"<counterexample>{body}</counterexample>"})
    assert (done.outcome, done.jobs("python")) == ("unresolved", [])


@pytest.mark.parametrize(
    ("said", "word", "confirmed"),
    [
        ("**Lemma 2**.", None, ("Lemma 2",)),
        ("Lemma 2; Lemma 3", None, ("Lemma 2", "Lemma 3")),
        ("Lemma 2, though only for odd n", "yes", ("Lemma 2",)),
        ("Lemma 2, though only for odd n", "no", ()),
        ("Lemma 2\nThough only for odd n.", None, ()),
        ("Lemma 21", "yes", ()),
        ("Lemma 2.1", "yes", ()),
    ],
)
def test_a_result_is_confirmed_by_its_name_alone_or_by_a_yes(said, word, confirmed):
    outside = [OutsideResult(name=name) for name in ("Lemma 2", "Lemma 3", "#")]
    text = assemble(Claim.PROOF, (), "Thus.", outside)
    assert audit(f"<confirmed>{said}</confirmed>{PASS}", word, text).confirmed == confirmed


@pytest.mark.parametrize(
    ("said", "numbers"),
    [
        *((f"A1.1{to}A1.4", "1234") for to in ("–", "-", " — ", " to ", " through ", "..", ", …, ", "~")),
        *((said, "1234") for said in ("A1.1–4", "Lemmas **A1.1**–**A1.4**.")),
        ("- A1.1\n- A1.3", "13"),
        ("A1.1 and A1.2", "12"),
        *((said, "") for said in ("A1.2 (assuming A1.1)", "A1.1–A1.4 except A1.3", "not A1.1", "A1.1?")),
        *((said, "") for said in ("None: A1.1, A1.2", "A1.1 and A1.2 are false", "A1.1（有错）", "~~A1.1~~")),
    ],
)
def test_only_a_list_of_nothing_but_names_vouches_for_lemmas(said, numbers):
    assert audit(fail(more=f"<sound>{said}</sound>")).sound == tuple(f"A1.{each}" for each in numbers)


@pytest.mark.parametrize(
    ("said", "place"),
    [
        *(
            (said, "lines 5-9, 37")
            for said in ("5–9, 37", "37 and 5 to 9", "L5-L9; L37", "5..9 (and line 37)")
        ),
        *((said, "lines 5-9") for said in ("**5 - 9**.", "(5-9)", "5-9 (Lemma 2, n = 30)")),
        *((said, "line 7") for said in ("7 (A1.2)", "Step 3, line 7", "7 (equation (12))", "7, 900")),
        ("50 to the end", "lines 50-59"),
        ("N/A", "whole text"),
    ],
)
def test_the_places_of_a_gap(said, place):
    assert audit(fail(lines=said)).gaps[0].place == place


def test_an_objection_in_two_places_spares_the_lemma_between():
    lemmas = "".join(f"<lemma>statement: S{number}.\nproof: P.</lemma>" for number in range(3))
    objection = fail(lines="1–3, 11", more="<sound>A1.1–A1.3</sound>")
    done = solo({"construct": lambda job: lemmas + proof(job), "auditor": objection})
    assert list(done.standings().values()) == ["unproved", "audited", "unproved"]


def test_the_statement_check():
    dead = [DeadRoute(route=name, family=Family(name="F"), obstacle="O") for name in "ABC"]
    holds = {"Route A (parity)": "Yes.", "**B**": "No (n is now odd).", "C": "no, unless"}
    reply = "".join(f"<obstacle>route: {name}\nholds: {said}</obstacle>" for name, said in holds.items())
    reply += "<family>name: **Induction** (on n)\nidea: Go up.</family><restatement>R</restatement>"
    tags = ("restatement", "obstacle", "family", "soundness")
    sections = parse(f"{reply}<soundness>CLEAR (one reading)</soundness>", tags)
    words = {"No (n is now odd).": "no", "CLEAR (one reading)": "clear"}
    found = read_statement(dead, replace(sections, ask=lambda question: words.get(question.said)))
    assert [each.still_dead for each in found.dead_routes] == [True, False, None]
    assert (found.soundness, found.families) == ("clear", (Family(name="Induction", idea="(on n) Go up."),))
    with pytest.raises(Malformed):
        read_statement(dead, sections)


def test_the_manager():
    said = "status: ACTIVE (not blocked)\nnext: **Extend**\nshare: B1.1–B1.2\nmechanism: None is needed."
    replies = {"manager": directions(**{"A (Pigeonhole)": said}), "word": in_turn("NONE", "ACTIVE")}
    [entry] = search(replies, explorers=1, rounds=1).search_state.reviews[0].directions
    assert (entry.route, entry.move, entry.share) == ("A", "extend", ("B1.1", "B1.2"))
    assert not (entry.blocked or entry.mechanism)


def test_no_field_breaks_the_reader():
    dice = random.Random(12)
    words = [*"()（）—-.,;:\n\0*` İſ", "A1.1", "A1.4", "None", "PASS", "line", "to", "5", "9" * 5000]
    for _ in range(300):
        said = "".join(dice.choices(words, k=dice.randrange(9)))
        found = audit(f"<gap>lines: {said}\nkind: {said}\nseverity: {said}</gap><sound>{said}</sound>{PASS}")
        assert set(found.sound) <= {each.id for each in LEMMAS}
        assert all(1 <= first <= last <= 59 for each in found.gaps for first, last in each.spans)
