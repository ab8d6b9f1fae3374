"""References that do not fit a prompt are indexed, looked up, and quoted only word for word."""

import random

import pytest

from models.errors import UserError
from models.jobs import Finished
from producer.inputs import references
from producer.inputs.references import read_references
from tests.proof.stage import PASS, Search, direct, in_turn, last_turn, prompt, work
from worker.proof.roles.library import LOOKUPS
from worker.proof.roles.setup import Lab
from worker.tools.library.index import Index
from worker.tools.library.passages import PASSAGE, cut
from worker.tools.library.tool import consult

THEOREM = 'Every Noetherian widget satisfies\nthe inequality of H\\"older.'
QUOTATION = "Every Noetherian widget satisfies the inequality"
FILLER = "Some remarks on other things.\n\n" * 150
DOUBTS = f"<doubted>Widget theorem</doubted>{PASS}"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("papers")
    for number in range(30):
        (folder / f"p{number}.md").write_text(f"# On gadget{number}\n\n{FILLER}")
    (folder / "widgets.md").write_text(
        f"# Widgets\n\n{FILLER}Assume widgets are finite. {THEOREM}\n\n{FILLER}"
    )
    return folder


@pytest.fixture(scope="module")
def library(folder):
    return read_references([folder]).arranged(20_000)


@pytest.fixture(scope="module")
def index(library):
    return Index(*library.items.values())


@pytest.fixture
def searching(library, monkeypatch):
    """`direct`, with the real tool."""
    usual = Search._answer

    def answer(search, job):
        if getattr(job, "tool", None) == "library":
            return search.replies.get("library") or consult(job.arguments, library.items.__getitem__)
        return usual(search, job)

    monkeypatch.setattr(Search, "_answer", answer)
    return lambda replies, **settings: direct(replies, **{"shelves": library.shelves} | settings)


def citing(source):
    outside = f"<outside>name: Widget theorem\nstatement: Widgets are good.\nsource: {source}</outside>"
    return work("By the widget theorem.", outside)


def test_passages_join_to_the_whole_text():
    chance = random.Random(1)
    for _ in range(50):
        words = chance.choices(
            ["\n", "\n\n", " ", "\n# ", "é" * 900, "word", "x" * 3000], k=chance.randrange(40)
        )
        pieces = list(cut(text := "".join(words)))
        assert "".join(pieces) == text and max(map(len, pieces)) <= PASSAGE


def test_what_fits_goes_in_whole_and_of_the_rest_only_what_was_named(folder, tmp_path):
    (notes := tmp_path / "notes.md").write_text("My own notes.")
    given = read_references([folder, notes, folder / "widgets.md"])
    roomy, tight = given.arranged(1_000_000), given.arranged(5_000)
    assert THEOREM in roomy.text and not roomy.shelves
    assert "My own notes." in tight.text and len(tight.text) < 100
    shelved = "".join(item["text"] for items in tight.items.values() for item in items)
    assert sorted(shelved) == sorted("".join(path.read_text() for path in folder.iterdir()))
    again = given.arranged(5_000, whole=tight.text, shelved=tight.shelves[0].papers)
    assert not (again.text or again.shelves)


def test_a_paper_under_audit_is_not_its_own_reference(folder):
    names = [paper.name for paper in read_references([folder], judged=folder / "widgets.md").papers]
    assert len(names) == 30 and "widgets.md" not in names


def test_nothing_is_left_out_in_silence(tmp_path, monkeypatch):
    for name, data in {"a.md": b"A.", "b.md": b"B.", "c.md": b"\xff", "d.docx": b"PK"}.items():
        (tmp_path / name).write_bytes(data)
    first, second = read_references([tmp_path]).warnings
    assert "d.docx is left out" in first and "c.md is left out" in second
    with pytest.raises(UserError, match=r"c\.md"):
        read_references([tmp_path / "c.md"])
    for limit, words in (("MAX_BYTES", "bytes of text"), ("MAX_PAPERS", "3 references")):
        monkeypatch.setattr(references, limit, 2)
        with pytest.raises(UserError, match=words):
            read_references([tmp_path])


@pytest.mark.parametrize("query", ["Hölder inequalities", 'NEAR(holder" OR * title:', "#31.3"])
def test_a_query_is_words_or_an_address(index, query):
    [found] = index.look_up(query, 1)
    assert THEOREM in found.text and found.account.startswith("[#31.3, of 5 passages] widgets.md, Widgets")


@pytest.mark.parametrize("query", ["", "$ \\ \0", "absent", "#99.1"])
def test_a_query_may_find_nothing(index, query):
    assert index.look_up(query, 3) == []


def test_a_quotation_is_found_across_passages_but_not_across_papers(index):
    assert index.around(f"{FILLER}Assume widgets").paper.name == "widgets.md"
    assert index.around("other things. # On gadget1") is None


def test_an_author_looks_up_and_quotes_and_the_auditors_see_the_hypothesis(searching):
    replies = in_turn("<lookup>Noetherian widget</lookup>", "<experiment>1</experiment>", citing(QUOTATION))
    done = searching({"attempt": replies}, problem="Prove that gadget27 is a widget.")
    first, second, third = map(last_turn, done.calls("attempt"))
    assert "library of 31 papers" in first and "p27.md, On gadget27" in first and "p25.md" not in first
    assert THEOREM not in first and THEOREM in second and "REFUTED" in third
    [cited] = done.result["outside_results"]
    assert (done.outcome, cited["source"], cited["found_in"]) == ("proved", "reference", "widgets.md")
    assert all("Assume widgets are finite." in prompt(job) for job in done.calls("auditor", "final_auditor"))
    assert "<lookup" not in prompt(done.calls("statement")[0])


@pytest.mark.parametrize(
    "replies",
    [
        {"attempt": citing(QUOTATION.replace("Noetherian ", ""))},
        {"attempt": citing("UNVERIFIED").replace("Widget theorem", "Noetherian widget")},
        {"attempt": citing(QUOTATION), "library": Finished(failure="broken")},
    ],
    ids=["misquoted", "only its name is there", "the library failed"],
)
def test_what_is_not_found_word_for_word_leaves_a_proof_conditional(searching, replies):
    done = searching(replies)
    assert done.outcome == "unresolved" and len(done.result["conditional"]) == 1


def test_look_ups_end_and_need_no_experiments(searching):
    done = searching({"final_auditor": "<lookup>widget</lookup>"}, final_auditors=1, lab=Lab(experiments=0))
    first_seat = done.calls("final_auditor")[: LOOKUPS + 1]
    assert ["No look-up is left" in last_turn(job) for job in first_seat] == [False] * LOOKUPS + [True]
    assert done.outcome == "unresolved"


def test_a_library_that_comes_later_brings_one_fresh_panel(searching, library):
    done = searching({"attempt": citing("UNVERIFIED"), "final_auditor": DOUBTS}, shelves=())
    before = len(done.calls())
    done.replies["final_auditor"] = f"<confirmed>Widget theorem</confirmed>{PASS}"
    done.run(added_references=("",), shelves=(library.shelves[0].model_copy(update={"added": 1}),))
    assert (done.outcome, ["widgets.md" in prompt(job) for job in done.calls()[before:]]) == (
        "proved",
        [True] * 3,
    )
