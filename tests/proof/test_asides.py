"""A field's leading value is read and its aside kept, unless the aside takes the value back."""

import random

import pytest

from tests.proof.stage import DISMISSED, INVALID, PASS, attack, directions, fail, lemma, proof, search, solo
from worker.kinds.search.records import DeadRoute, Family
from worker.kinds.search.statement import _read as read_statement
from worker.proof.replies.audit_reply import read_audit, read_ruling
from worker.proof.replies.hunter_reply import read_check, read_hunt
from worker.proof.replies.sections import Malformed, parse
from worker.proof.roles.formalizer import _read_comparison
from worker.proof.state.bank import assemble
from worker.proof.state.records import Claim, Lemma

TAGS = ("reading", "gap", "sound", "doubted", "verdict", "reason", "ruling", "comparison", "match", "report")
TAGS += ("counterexample", "restatement", "obstacle", "family", "soundness")
LEMMAS = [Lemma(id=f"A1.{number}", statement=f"S{number}.", proof="P.") for number in range(1, 5)]
TEXT = assemble(Claim.PROOF, LEMMAS, "Step.\n" * 40)

INNOCENT = [
    "minor issues only",
    "the proof is complete",
    "Rolle's theorem is standard",
    "no serious gaps",
    "I couldn't find any error",
    "there are no gaps or errors",
    "one typo in line 3, but it does not affect the argument",
    "apart from a typo",
    'both the "if" and the "only if" directions were checked',
    "no case is missing",
    "nothing remains open",
    "only standard results are used",
    "checked modulo 4",
    "the argument uses no outside results",
    "the remaining cases follow by symmetry",
    "the earlier objection has been resolved",
    "Lemma 2 is correctly applied",
    "证明完整，没有严重问题",
    "keine Lücken",
]
GUILTY = [
    "provided that Lemma 2 holds",
    "if Lemma 2 holds",
    "assuming the cited bound",
    "modulo the claim in line 5",
    "except that Lemma 2 is unproved",
    "apart from the case n = 2",
    "but it breaks the proof",
    "Lemma 2 is false",
    "Lemma 2 isn't proved",
    "the case n = 0 is missing",
    "the text never treats n = 0",
    "I did not check Lemma 2",
    "it remains to treat n = 2",
    "Lemma 3 needs a proof",
    "for part (a) only",
    "minor typo, and the last step is wrong",
    "no argument closes the gap",
    "probably",
    "given Lemma 2",
    "for even n",
    "line 4 divides by zero",
    "Lemma 2 is merely asserted",
    "但引理2未证明",
    "falls Lemma 2 gilt",
    "sauf le lemme 2",
]
DRESSES = ["{} ({})", "**{}** — {}.", "`{}`, {}", "{}. {}.", "{}\n\n{}", "{} - {}", "*{}: {}*", "{}（{}）"]


def audit(reply, text=TEXT):
    return read_audit(text, parse(reply, TAGS))


def gap(**said):
    body = "\n".join(f"{name}: {value}" for name, value in (said | {"objection": "Why?"}).items())
    return audit(f"<gap>{body}</gap>{PASS}").gaps[0]


@pytest.mark.parametrize("aside", INNOCENT)
def test_an_innocent_aside_is_kept_and_its_value_read(aside):
    for dress in DRESSES:
        none = dress.format("None", aside)
        for reply in (
            f"<verdict>{dress.format('PASS', aside)}</verdict>",
            f"<gap>{none}</gap>{PASS}",
            f"<doubted>{dress.format('N/A', aside)}</doubted>{PASS}",
        ):
            found = audit(reply)
            assert (found.verdict, found.gaps, found.doubted) == ("pass", (), ()), reply
            assert aside in found.reading
        slip = gap(severity=dress.format("minor", aside))
        assert not slip.serious and aside in slip.text


@pytest.mark.parametrize("aside", GUILTY)
def test_a_guilty_aside_vouches_for_nothing(aside):
    for dress in DRESSES:
        none = dress.format("None", aside)
        with pytest.raises(Malformed):
            audit(f"<verdict>{dress.format('PASS', aside)}</verdict>")
        found = audit(f"<gap>{none}</gap><doubted>{none}</doubted>{PASS}")
        assert (found.verdict, found.doubted) == ("fail", (none,))
        assert audit(f"<sound>{dress.format('A1.2', aside)}</sound>{PASS}").sound == (), dress
        assert audit(f"<verdict>{dress.format('FAIL', aside)}</verdict>").verdict == "fail"


@pytest.mark.parametrize(
    "said",
    ["PASS?", "PASS/FAIL", "PASS or FAIL", "PASS (FAIL)", "PASSABLE", "PASS-ish", "not PASS", "PASS if so"],
)
def test_a_verdict_that_is_none(said):
    with pytest.raises(Malformed):
        audit(f"<verdict>{said}</verdict>")


SIGN_OFFS = [
    "Let me know if you need anything else.",
    "Please let me know if any step is unclear!",
    "I hope this helps! Anything else?",
    "Would you like a more detailed check of step 3?",
    "If you'd like, I can go through Lemma 2 again.",
    "If you have any further questions, feel free to ask.",
    "No further comments.",
    "I have nothing to add.",
    "No experiments were needed.",
    "Overall, the proof is correct and complete.",
    "```",
    "---\n*End of report.*",
]
AFTERWORDS = [
    "Provided that Lemma 2 holds.",
    "(assuming the cited bound)",
    "Note: this pass is conditional on Lemma 2.",
    "If you accept Lemma 2, that is.",
    "The proof is neat.\n\nHowever, the case n = 0 is not treated.",
    "Let me know if you need more. This holds only if Lemma 2 does.",
    "Let me know if you need more but note that I assumed Lemma 2.",
    "但引理2未证明",
]


@pytest.mark.parametrize("after", SIGN_OFFS + INNOCENT)
def test_a_sign_off_leaves_a_verdict_as_it_is(after):
    assert audit(f"{PASS}\n{after}") == audit(PASS)
    assert read_ruling(parse(f"{DISMISSED}\n{after}", TAGS)) == ("dismissed", "Line 1 settles it.")


@pytest.mark.parametrize("after", AFTERWORDS)
def test_a_condition_after_a_verdict_takes_it_back(after):
    same = "<comparison>Alike.</comparison><match>SAME</match>"
    for read, reply in ((read_ruling, DISMISSED), (read_check, INVALID), (_read_comparison, same)):
        with pytest.raises(Malformed, match="takes that back"):
            read(parse(f"{reply}\n{after}", TAGS))
    for reply in (f"{PASS}\n{after}", f"{PASS}<sound>A1.1</sound>{after}"):
        with pytest.raises(Malformed, match="takes that back"):
            audit(reply)
    assert audit(f"{fail()}\n{after}").verdict == "fail"
    assert read_audit(TEXT, parse(f"{PASS}\n{after}", TAGS, edition=2)).verdict == "pass"


def test_only_a_disproof_may_be_called_false_after_its_pass():
    reply = f"{PASS}\nThe statement is false. No further comments."
    assert audit(reply, TEXT.model_copy(update={"claim": Claim.DISPROOF})).verdict == "pass"
    with pytest.raises(Malformed):
        audit(reply)


def test_a_verdict_in_turkish_capitals_is_read():
    assert audit("<verdict>FAİL</verdict>").verdict == "fail"


@pytest.mark.parametrize(
    "said", ["None of the cases is handled", "No gaps but one.", "- Case 2", "None with n > 2"]
)
def test_a_sentence_that_starts_like_none_is_a_gap(said):
    assert audit(f"<gap>{said}</gap>{PASS}").verdict == "fail"


@pytest.mark.parametrize(
    ("claim", "aside"), [(Claim.PARTIAL, "as a partial result"), (Claim.DISPROOF, "the statement is false")]
)
def test_what_a_text_itself_claims_is_no_fault_in_it(claim, aside):
    reply = f"<verdict>PASS ({aside})</verdict>"
    assert audit(reply, TEXT.model_copy(update={"claim": claim})).verdict == "pass"
    with pytest.raises(Malformed):
        audit(reply)


@pytest.mark.parametrize(
    ("said", "serious"),
    [
        *((said, False) for said in ("minor (not a serious gap)", "Not serious.", "minor (a sign error)")),
        *((said, True) for said in ("minor (but it breaks the proof)", "minor to serious", "minor/serious")),
        *((said, True) for said in ("minor if n > 0", "serious (not minor)", "minor (fatal for n = 1)", "")),
    ],
)
def test_severity(said, serious):
    assert gap(severity=said).serious is serious


@pytest.mark.parametrize(
    ("said", "numbers"),
    [
        *((f"A1.1{to}A1.4", "1234") for to in ("–", "-", " — ", " to ", " through ", "..", ", …, ", "~")),
        *((said, "1234") for said in ("A1.1–4", "Lemmas **A1.1**–**A1.4**.", "All", "All four lemmas.")),
        ("A1.2 only (A1.1 is false as stated)", "2"),
        ("A1.2; A1.1 is false", "2"),
        ("A1.2. A1.1 deserves another look.", "2"),
        ("A1.2 (it uses A1.1)", "2"),
        ("A1.2 (assuming A1.1)", ""),
        ("A1.2 (it relies on A1.1, which is false)", ""),
        ("A1.1 (false), A1.2", "2"),
        ("A1.1, A1.2 (incomplete), A1.3", "3"),
        ("A1.1–A1.4 except A1.3", "124"),
        ("A1.1–A1.4 (not A1.3)", "124"),
        ("A1.1–A1.4, except the third", ""),
        ("all but A1.2", "134"),
        ("not A1.1", ""),
        ("Neither A1.1 nor A1.2", ""),
        ("None (A1.1 is false)", ""),
        ("None: A1.1, A1.2", ""),
        ("A1.1 and A1.2 are false", ""),
        ("A1.1 is correct, but A1.2 is not", "1"),
        ("A1.1, A1.2. The main argument fails.", "12"),
        ("- A1.1: checked line by line\n- A1.2: has a gap\n- A1.3", "13"),
        ("Sound: A1.1\nNot checked:\n- A1.2\n- A1.3", "1"),
        ("A1.1和A1.2（A1.3有错）", "12"),
    ],
)
def test_the_lemmas_that_an_auditor_vouches_for(said, numbers):
    assert audit(fail(more=f"<sound>{said}</sound>")).sound == tuple(f"A1.{each}" for each in numbers)


@pytest.mark.parametrize(
    ("said", "place"),
    [
        *(
            (said, "lines 5-9, 37")
            for said in ("5–9, 37", "37 and 5 to 9", "L5-L9; L37", "5..9 (and line 37)")
        ),
        *(
            (said, "lines 5-9")
            for said in ("**5 - 9**.", "between 5 and 9", "(5-9)", "5-9 (Lemma 2, n = 30)")
        ),
        *(
            (said, "line 7")
            for said in ("7 (A1.2)", "Step 3, line 7", "7 (equation (12))", "7, 900", "第7行")
        ),
        ("50 to the end", "lines 50-59"),
        ("N/A", "whole text"),
    ],
)
def test_the_places_of_a_gap(said, place):
    assert gap(lines=said).place == place


def test_an_objection_in_two_places_spares_the_lemma_between():
    lemmas = "".join(f"<lemma>statement: S{number}.\nproof: P.</lemma>" for number in range(3))
    objection = fail(lines="1–3, 11", more="<sound>A1.1–A1.3</sound>")
    done = solo({"construct": lambda job: lemmas + proof(job), "auditor": objection})
    assert list(done.standings().values()) == ["unproved", "audited", "unproved"]


@pytest.mark.parametrize(
    ("read", "said", "value"),
    [
        (read_ruling, "DISMISSED (the referee is wrong: line 4 covers it)", "dismissed"),
        (read_ruling, "UPHELD, although it is easy to mend", "upheld"),
        (read_ruling, "DISMISSED, assuming that n is even", None),
        (read_ruling, "DISMISSED (the objection is correct)", None),
        (read_check, "**VALID** — the claim fails for n = 4", "valid"),
        (read_check, "INVALID (4 does not meet the hypothesis)", "invalid"),
        (read_check, "INVALID (the counterexample itself is correct)", None),
        (read_check, "VALID if rounding is harmless", None),
        (_read_comparison, "SAME (up to different variable names)", "same"),
        (_read_comparison, "DIFFERENT (but close)", "different"),
        (_read_comparison, "SAME (with an extra hypothesis)", None),
        (_read_comparison, "SAME, except at n = 0", None),
    ],
)
def test_rulings(read, said, value):
    reply = parse(
        f"<reason>R.</reason><comparison>R.</comparison><ruling>{said}</ruling><match>{said}</match>", TAGS
    )
    if value is None:
        with pytest.raises(Malformed):
            read(reply)
    else:
        ruled, reason = read(reply)
        assert ruled == value and said[-9:-1] in reason


def hunt(reply):
    return read_hunt(TEXT, "Prove P.", parse(reply, TAGS))


@pytest.mark.parametrize(
    ("said", "target"),
    [
        ('STATEMENT (the "if" direction)', "statement"),
        ("**The problem statement** — part (b)", "statement"),
        ("`STATEMENT`, and hence Lemma A1.2", "statement"),
        ("Lemma A1.2 (its second half)", "A1.2"),
        ("the statement of Lemma A1.2", "A1.2"),
        ("the statement in line 5", "the statement in line 5"),
    ],
)
def test_targets(said, target):
    assert hunt(attack(said))[1][0].target == target


def test_a_hunter_that_found_nothing_may_say_so_at_length():
    report, attacks = hunt(
        "<report>None. I tried n < 9.</report><counterexample>None (all held).</counterexample>"
    )
    assert attacks == [] and "n < 9" in report and "all held" in report


def test_an_excuse_is_no_program():
    body = "target: A1.1\nargument: Take 4.\nprogram: None — no finite computation can show it."
    [found] = hunt(f"<counterexample>{body}</counterexample>")[1]
    assert found.program == "" and "no finite computation" in found.argument


def test_a_malformed_counterexample_does_not_lose_a_good_one():
    found = hunt(f"<counterexample>Try 7.</counterexample>{attack('A1.1')}")[1]
    assert [each.argument for each in found] == ["Take 4.", "Try 7."]


def test_the_statement_check():
    dead = [DeadRoute(route=name, family=Family(name="F"), obstacle="O") for name in "ABC"]
    holds = {
        "Route A (parity)": "Yes — parity still blocks it",
        "**B**": "No (n is now odd).",
        "C": "no, unless",
    }
    reply = "".join(f"<obstacle>route: {name}\nholds: {said}</obstacle>" for name, said in holds.items())
    reply += "<family>name: **Induction** (on n)\nidea: Go up.</family><restatement>R</restatement>"
    found = read_statement(dead, parse(f"{reply}<soundness>CLEAR (one reading)</soundness>", TAGS))
    assert [each.still_dead for each in found.dead_routes] == [True, False, None]
    assert found.families == (Family(name="Induction", idea="(on n) Go up."),)
    assert found.soundness == "clear" and "one reading" in found.readings


def test_the_manager():
    said = "status: ACTIVE (not blocked)\nnext: MEND-PROOF (one word is missing)\nshare: B1.1–B1.3 (not B1.2)"
    said += " to close its gap"
    said += "\nmechanism: N/A (it was never blocked)\nnote: None needed."
    [review] = search({"manager": directions(**{"A (Pigeonhole)": said})}, explorers=1).search_state.reviews[
        :1
    ]
    [entry] = review.directions
    assert (entry.route, entry.move, entry.share) == ("A", "mend-proof", ("B1.1", "B1.3"))
    assert not (entry.blocked or entry.mechanism or entry.note)
    assert "Pigeonhole" in review.summary and "one word is missing" in review.summary


def test_asides_cost_no_call():
    def wordy(job):
        ending = "<open>None — the proof is complete.</open><claim>**PROOF** (by induction)</claim>"
        return lemma(job) + proof(job).replace("<claim>PROOF</claim>", ending)

    passed = "<gap>None. The proof is complete.</gap><doubted>None. Rolle's theorem is standard.</doubted>"
    passed += "<verdict>PASS (minor issues only)</verdict>"
    done = solo({"construct": wordy, "auditor": passed, "final_auditor": passed})
    assert (done.outcome, done.result["outside_results"]) == ("proved", [])
    assert len(done.calls()) == len(solo().calls())


def test_any_field_is_read_or_malformed():
    rng = random.Random(12)
    words = [
        *"()（）—-.,;:\n\0*`",
        "A1.1",
        "A1.4",
        "None",
        "PASS",
        "not",
        "all",
        "but",
        "5",
        "9" * 5000,
        "İ",
        "ſ",
        " ",
    ]
    for _ in range(300):
        said = "".join(rng.choices(words, k=rng.randrange(9)))
        found = audit(f"<gap>lines: {said}\nkind: {said}\nseverity: {said}</gap><sound>{said}</sound>{PASS}")
        assert set(found.sound) <= {each.id for each in LEMMAS}
        assert all(1 <= first <= last <= 59 for each in found.gaps for first, last in each.spans)
