"""No text of a proof is dropped on its way to the auditors."""

import random
from dataclasses import replace

import pytest

from tests.proof.stage import proof, solo
from worker.kinds.search.contract import SECTIONS, Contract
from worker.proof.replies.sections import Malformed, parse
from worker.proof.state.records import Lemma

CONTRACT = Contract("A1.", {})
END = "<argument>By A1.1.</argument><claim>PROOF</claim>"
LEMMA = "<lemma>name: A1.1\nstatement: S.\nproof: P.</lemma>"


def read(reply, contract=CONTRACT, word=None):
    """`word` is the author's answer to any question for one."""
    return contract.read(replace(parse(reply, SECTIONS), ask=lambda _: word))


def text(reply, contract=CONTRACT):
    return contract.text(read(reply, contract)).text


@pytest.mark.parametrize(
    "reply",
    [
        f"**Notation.** Put $q = 2n$.\n{LEMMA}",
        f"Here is my work, where $q = 2n$.\n{LEMMA}",
        "<lemma>**Notation.** Put $q = 2n$.\nname: A1.1\nstatement: S.\nproof: P.</lemma>",
        "<lemma>name: A1.1\nnotation: $q = 2n$\nstatement: S.\nproof: P.</lemma>",
        "<lemma>name: A1.1\nuses: none\nnotation: $q = 2n$\nstatement: S.\nproof: P.</lemma>",
        f"<notation>$q = 2n$</notation>{LEMMA}",
    ],
)
def test_notation_stands_before_its_use_and_travels_with_its_lemma(reply):
    later = Contract("A2.", {each.id: each for each in read(reply + END).lemmas})
    for whole in (text(reply + END), text(END, later)):
        assert whole.count("$q = 2n$") == 1 and whole.index("$q = 2n$") < whole.index("S.")


@pytest.mark.parametrize(
    ("label", "kept"),
    [
        *((label, "(by induction) ") for label in ("**Proof** (by induction).", "**Proof (by induction):**")),
        ("*Proof of Lemma A1.1.*", "of Lemma A1.1 "),
        ("Proof by induction:", "by induction "),
        *((label, "") for label in ("### Proof\n", "**Proof**", "`proof`:", "4. proof:", "Proof —")),
    ],
)
def test_ways_to_begin_a_proof(label, kept):
    [lemma] = read(f"<lemma>statement: S.\n{label} Take n.</lemma>{END}").lemmas
    assert (lemma.statement, lemma.proof) == ("S.", f"{kept}Take n.")


@pytest.mark.parametrize("said", ["STANDARD (Crelle 572, Theorem 5)", "STANDARD? Crelle 572"])
@pytest.mark.parametrize(
    ("word", "source"), [("standard", "standard"), ("unverified", "unverified"), (None, "unverified")]
)
def test_a_citation_is_kept_and_is_standard_only_by_the_word_alone(said, word, source):
    reply = f"<outside>name: W\nstatement: S\nsource: {said}</outside>{END}"
    assert read(reply, word=word).outside[0].source == source and "Crelle 572" in text(reply)


@pytest.mark.parametrize("said", ["None — the proof is complete.", "None, except that Lemma 2 is unproved"])
@pytest.mark.parametrize(("word", "claim"), [("none", "proof"), ("keep", "partial"), (None, "partial")])
def test_a_wordy_none_leaves_a_gap_open_unless_its_author_says_otherwise(said, word, claim):
    work = read(f"<open>{said}</open>{END}", word=word)
    assert CONTRACT.text(work).claim == claim and said in (*work.remarks, *work.open_gaps)


@pytest.mark.parametrize(
    "said", ["PROOF (assuming RH)", "PROOF sketch", "PROOF (of a special case)", "DISPROOF?"]
)
def test_a_claim_with_a_condition_is_none(said):
    with pytest.raises(Malformed):
        read(f"<argument>A.</argument><claim>{said}</claim>")


def test_a_range_cites_the_lemmas_inside_it():
    bank = {f"B1.{n}": Lemma(id=f"B1.{n}", statement=f"S{n}", proof="P") for n in range(1, 5)}
    assert "S2" in text(END.replace("A1.1", "B1.1–B1.3"), Contract("A2.", bank))


def test_thinking_is_a_remark_and_all_other_talk_reaches_the_auditors():
    reply = f"<think>Try $n = 2$.</think>{LEMMA}\n## Main argument\n{END}"
    assert (text(reply), read(reply).remarks) == (text(LEMMA + END), ("Try $n = 2$.",))
    assert text(f"{reply}\nWait, that was wrong.").endswith("Wait, that was wrong.")


def review(reply, word=None):
    sections = replace(parse(reply, ("unchanged", *SECTIONS)), ask=lambda _: word)
    return CONTRACT.read_review(read(END), sections)


def test_a_correction_beside_unchanged_is_kept_or_has_the_work_written_out():
    said = "yes, except that line 3 should read n + 1"
    assert review(f"<unchanged>{said}</unchanged>", "yes").remarks == (said,)
    for word in ("no", None):
        with pytest.raises(Malformed):
            review(f"<unchanged>{said}</unchanged>", word)


def test_a_review_that_only_admits_to_a_gap_lowers_the_claim():
    work = review("<unchanged>no</unchanged><open>Case 2.</open><claim>PARTIAL</claim>")
    assert (work.claim, work.open_gaps, work.argument) == ("partial", ("Case 2.",), "By A1.1.")


def test_wording_sends_nothing_back():
    work = read(
        "<argument>The condition in question is open. The rest is routine.</argument><claim>PROOF</claim>"
    )
    assert CONTRACT.breaches(work) == []


SHAPES = [
    "<lemma>@\nname: A1.1 (@)\n@\nuses: @\n@\nstatement: @\n@\nproof: @\n\n@</lemma>",
    "<lemma>**Name:** @ @\nnotation: @\n**Statement** (@): @\n**Proof** (@). @\nproof: @\nremark: @</lemma>",
    "<lemma>**Lemma.** @\n### Proof\n@\nuses: none (@)</lemma>",
    "<outside>@\n@\nname: @\nstatement: @\nsource: STANDARD (@)\nnote: @</outside>",
    "<outside>@\n@\nsource: @</outside>",
    "<argument>@\n<lemma>statement: @\nproof: @</lemma>\n@</argument>",
    "<argument>None. @</argument>",
    "**Notation.** @",
    "Now @.\n\n$$@$$",
    "<definition>@ @</definition>",
]


@pytest.mark.parametrize("seed", range(5))
def test_every_piece_of_the_work_reaches_the_auditors(seed):
    rng = random.Random(seed)
    for _ in range(40):
        parts = [*rng.choices(SHAPES, k=rng.randrange(8)), "<argument>@</argument>", "<claim>PROOF</claim>"]
        rng.shuffle(parts)
        first, *rest = "\n".join(parts).replace("\n", rng.choice(["\n", "\r\n"])).split("@")
        whole = text(first + "".join(f"piece{number}x{after}" for number, after in enumerate(rest)))
        assert [number for number in range(len(rest)) if f"piece{number}x" not in whole] == []


def test_the_final_auditors_see_the_notation():
    done = solo({"construct": lambda job: f"**Notation.** Put $q = 2n$.\n{LEMMA}{proof(job)}"})
    assert all("$q = 2n$" in job.request.messages[0].content for job in done.calls("final_auditor"))
