"""Reading the prover's replies, and writing proofs into the user's file."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.kinds.fill.files import diff, filled_copy
from tests.lean.toy import Fill, proof
from tests.support.needs import program
from worker.proof.lean.candidates import ProofCandidate, Tried
from worker.proof.lean.holes import Site
from worker.proof.lean.replies import DIRECT
from worker.proof.replies.sections import Malformed, parse
from worker.tools.lean.reports import Command, LeanOutcome, Sorry


def read(reply):
    return DIRECT.read(parse(reply, DIRECT.sections))


@pytest.mark.parametrize(
    "body",
    [
        "intro n\ncases n\n· rfl",
        "\n  intro n\n  cases n\n  · rfl\n",
        "\n```lean4\n  intro n\r\n  cases n\r\n  · rfl\r\n```\n",
        "\n```lean\nby\n\tintro n\n\tcases n\n\t· rfl\n```\n",
        "by intro n\n   cases n\n   · rfl",
        "\n```lean\ntheorem t :\n    ∀ n, f n = n := by\n  intro n\n  cases n\n  · rfl\n```\n",
    ],
)
def test_a_proof_is_read_however_it_is_dressed(body):
    assert read(f"Here it is.\n<proof>{body}</proof>").proofs == ("intro n\ncases n\n· rfl",)


def test_a_tactic_that_begins_with_by_stays_whole():
    assert read("<proof>by_cases h : p</proof>").proofs == ("by_cases h : p",)


def test_lemmas_alone_are_no_reply():
    with pytest.raises(Malformed):
        read("<lemmas>theorem a : True := trivial</lemmas>")


def test_lemmas_get_names_that_nothing_else_has():
    said = read(proof("simp [aux, Nat.aux, aux2, t_b]", "lemma aux : A := a", "theorem t_b : B := aux.1"))
    renamed = said.renamed("t", {"t_b"}.__contains__)
    assert renamed.lemmas == "theorem t_aux : A := a\ntheorem t_b' : B := t_aux.1"
    assert renamed.proofs == ("simp [t_aux, Nat.aux, aux2, t_b']",)


@settings(derandomize=True, max_examples=12, deadline=None)
@given(
    st.sampled_from(["", "\ufeff"]),
    st.lists(st.sampled_from(["\n", "\r\n"]), min_size=3, max_size=3),
    st.text("∀𝔸é \t\x0c\u2028", max_size=4),
    st.sampled_from(["", "\n", "\r\n"]),
)
def test_every_other_byte_of_the_file_stays(mark, ends, comment, last):
    def file(first, lemma, second):
        lines = [f"theorem a : Easy := by {first}{ends[0]}/- {comment} -/{ends[1]}", lemma]
        return mark + "".join([*lines, f"theorem b : Hard := by{ends[2]}  {second}{last}"])

    fill = Fill(file("sorry", "", "sorry"), {"Hard": [proof("use c", "theorem c : Easy := by rfl")]}).run()
    lemma = "theorem b_c : Easy := by rfl" + 2 * ends[2]
    assert filled_copy(fill.state, fill.state.latest) == file("rfl", lemma, "use b_c")


@pytest.mark.parametrize("before", ["a\nsorry\n", "\ufeffa\x0cb\r\nsorry\r\nend", "sorry"])
def test_the_diff_applies(before, tmp_path):
    file, after = tmp_path / "My File.lean", before.replace("sorry", "rfl")
    file.write_bytes(before.encode())
    changes = diff(file.name, before, after).encode()
    subprocess.run([program("git"), "apply"], input=changes, cwd=tmp_path, check=True)
    assert file.read_bytes() == after.encode()


def test_a_complaint_names_the_same_axiom_in_every_process():
    command = Command(start=0, stop=5)
    site = Site(text="sorry", sorry=Sorry(start=0, stop=5), command=command)
    used = command.model_copy(update={"axioms": tuple("zyxwvutsrqponmlkjihgfedcba")})
    tried = Tried(ProofCandidate(site, "native_decide"), LeanOutcome(commands=(used,)))
    assert tried.complaint() == "The proof rests on the axiom `a`, which is not allowed."
