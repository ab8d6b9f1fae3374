"""Reading the prover's replies, and writing proofs into the user's file."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from producer.kinds.fill.files import diff, filled_copy
from tests.lean.toy import Fill, proof
from tests.support.needs import program
from worker.proof.lean import replies
from worker.proof.lean.candidates import unsound
from worker.proof.lean.drafts import draft_of
from worker.proof.lean.holes import Site
from worker.proof.lean.lemmas import renamed
from worker.proof.lean.messages import said
from worker.proof.lean.placement import Placement, whole
from worker.proof.lean.records import Proof
from worker.tools.lean.reports import Command, LeanOutcome, Note, Sorry

BEFORE = "import Std\nopen Nat\nnamespace A\ndef f (n : Nat) := n\n"
WHOLE = "theorem t : ∀ n, f n = n := by\n  sorry"


def read(reply, declaration=WHOLE):
    start = declaration.index("sorry")
    hole = Sorry(start=start, stop=start + 5, is_tactic=declaration[:start].rstrip().endswith(("by", "·")))
    site = Site(text=declaration, sorry=hole, command=Command(start=0, stop=0))
    asked = replies.read(reply, "")
    placement = Placement(f"{BEFORE}{declaration}\nend A\n", len(BEFORE), len(BEFORE), site)
    return draft_of(asked.proofs[0], placement, asked.lemmas)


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
    assert read(f"Here it is.\n<proof>{body}</proof>").tactic == "intro n\ncases n\n· rfl"


def test_a_tactic_that_begins_with_by_stays_whole():
    assert read("<proof>by_cases h : p</proof>").tactic == "by_cases h : p"


def test_a_whole_file_as_prover_models_write_it_gives_only_what_is_new():
    plan = "### Plan\n```lean4\ntheorem t : ∀ n, f n = n := by\n  sorry\n```\n### Proof\n"
    more = "set_option maxHeartbeats 400000\nlemma aux : f 0 = 0 := rfl\n/-- Easy. -/\n"
    draft = read(f"{plan}```lean4\n{BEFORE}{more}theorem t : ∀ n,\n f n = n := by\n  simp [f]\nend A\n```")
    assert [each.text for each in draft.helpers] == [
        "set_option maxHeartbeats 400000 in\ntheorem aux : f 0 = 0 := rfl"
    ]
    assert (draft.prefix, draft.tactic) == ("set_option maxHeartbeats 400000 in\n", "simp [f]")


@pytest.mark.parametrize(
    ("written", "tactic"),
    [
        ("theorem t : ∀ n, f n = n := fun _ => rfl", "exact fun _ => rfl"),
        ("example : ∀ n, f n = n := by simp", "simp"),
        ("open List in\ntheorem t : ∀ n, f n = n := by simp", "open List in\nsimp"),
        ("theorem t : ∀ n, f n = n\n  | _ => rfl", "exact fun\n  | _ => rfl"),
        ("theorem t (h : False) : ∀ n, f n = n := by cases h", "cases h"),
        ("theorem other : f 1 = 1 := by simp", None),
    ],
)
def test_of_a_whole_theorem_only_the_proof_is_taken(written, tactic):
    assert read(f"<proof>{written}</proof>").tactic == tactic


def test_a_hole_within_a_proof_is_found_in_the_whole_of_it():
    ours = "theorem t : A ∧ B := by\n  constructor\n  · sorry\n  · exact b"
    assert read(proof(ours.replace("sorry", "skip\n    exact a")), ours).tactic == "skip\nexact a"
    assert read(proof("theorem t : A ∧ B := by\n  exact ⟨a, b⟩"), ours).tactic is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(st.sampled_from([*WHOLE.split(), "\n", " ", "/-", "-/", "--", '"', "open X in", "@[", "mutual"]))
)
def test_no_text_that_a_model_writes_breaks_the_reader(pieces):
    text = "".join(pieces)
    draft = read(proof(f"{text}."))
    assert all(each.text.strip() for each in draft.helpers)


def test_lemmas_get_names_that_nothing_else_has():
    lemmas = "theorem aux : A := a", "theorem t_b : B := aux.1"
    tidy = renamed(Proof(tactic="simp [aux, Nat.aux, aux2, t_b]", lemmas=lemmas), "t", {"t_b"}.__contains__)
    assert tidy.lemmas == ("theorem t_aux : A := a", "theorem t_b' : B := t_aux.1")
    assert tidy.tactic == "simp [t_aux, Nat.aux, aux2, t_b']"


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
    assert filled_copy(fill.state) == file("rfl", lemma, "use b_c")


@pytest.mark.parametrize("before", ["a\nsorry\n", "\ufeffa\x0cb\r\nsorry\r\nend", "sorry"])
def test_the_diff_applies(before, tmp_path):
    file, after = tmp_path / "My File.lean", before.replace("sorry", "rfl")
    file.write_bytes(before.encode())
    changes = diff(file.name, before, after).encode()
    subprocess.run([program("git"), "apply"], input=changes, cwd=tmp_path, check=True)
    assert file.read_bytes() == after.encode()


def test_a_complaint_names_the_same_axiom_in_every_process():
    used = Command(start=0, stop=5, axioms=tuple("zyxwvutsrqponmlkjihgfedcba"))
    assert next(unsound(whole("bv_decide"), [used])) == "It rests on the axiom `a`, which is not allowed."


def test_a_message_is_given_once_with_the_code_that_it_is_about():
    step = whole("theorem t : A := by\n  cases b <;> norm_num [f]")
    notes = [Note(severity="error", line=1, column=17, text="unsolved goals")]
    notes += [Note(severity="error", line=2, column=15, text="unknown tactic")] * 2
    outcome = LeanOutcome(steps=[[Command(start=0, stop=0, notes=notes)]])
    assert (
        said([step], outcome)
        == "At `norm_num [f]`, error:\nunknown tactic\n\nAt `by`, error:\nunsolved goals"
    )
