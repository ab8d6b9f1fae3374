"""Whatever a mapper says and however a paper is edited, the map covers it and a diff applies."""

import random
import subprocess

import pytest

from producer.kinds.audit.paper.patches import patch
from worker.kinds.audit.paper.edits import Change, Edit, with_changes
from worker.kinds.audit.paper.mapping import Entry, Mapped, statements_of
from worker.kinds.audit.paper.parts import PartKind, divided
from worker.kinds.audit.paper.text import Paper, numbers
from worker.proof.outline.markdown import outline_of_markdown
from worker.proof.outline.records import Offered

PIECES = (
    "## Section {0}",
    "**Lemma {0}.** Claim {0}.",
    "**Proof.** Step {0}.",
    "More {0}. ∎",
    "Prose {0}.",
    "",
    "",
)


def paper_of(lines):
    text = "\n".join(lines)
    return Paper(text=text, outline=outline_of_markdown(text))


def random_paper(rng):
    return paper_of([rng.choice(PIECES).format(at) for at in range(1, 40)] + ["The end."])


def random_map(rng, paper):
    def span():
        return (first := rng.randint(1, 40)), min(40, first + rng.randrange(6))

    def entry():
        proofs, uses = tuple(span() for _ in range(rng.randrange(3))), rng.choice([None, (), span()])
        return Entry(
            name="A", offered=rng.choice(list(Offered)), statement=(span(),), proofs=proofs, uses=uses
        )

    return statements_of(
        paper, [([(1, 40)], Mapped(entries=tuple(entry() for _ in range(rng.randrange(8)))))]
    )


def random_changes(rng):
    starts = sorted(rng.sample(range(1, 39, 3), 3))
    texts = ("\n".join(f"New {at} {each}." for each in range(rng.randrange(4))) for at in starts)
    return [
        Change(lines=(at, at + rng.randrange(3)), text=text) for at, text in zip(starts, texts, strict=True)
    ]


def check_covers(paper, statements):
    parts = divided(paper, statements)
    audited = numbers(span for part in parts if part.kind is not PartKind.OVERVIEW for span in part.text)
    assert paper.written(numbers([paper.outline.body])) <= audited
    assert len({part.label for part in parts}) == len({part.key for part in parts}) == len(parts)
    claimed = numbers(span for part in parts if part.is_claim for span in part.statement)
    assert all(each.statement[0][0] in claimed for each in paper.outline.statements)


@pytest.mark.parametrize("seed", range(20))
def test_every_line_lies_in_an_audited_part_before_and_after_an_edit(seed):
    rng = random.Random(seed)
    for _ in range(20):
        check_covers(paper := random_paper(rng), statements := random_map(rng, paper))
        edited = paper_of(with_changes(paper, random_changes(rng)).lines)
        kept = Edit(paper.lines, edited).statements(statements)
        check_covers(edited, statements_of(edited, kept=kept, last_key=100))
        same = statements_of(paper, kept=Edit(paper.lines, paper).statements(statements), last_key=100)
        assert [paper.excerpt(part.text) for part in divided(paper, same)] == [
            paper.excerpt(part.text) for part in divided(paper, statements)
        ]


@pytest.mark.parametrize("seed", range(10))
def test_a_diff_turns_the_source_into_the_changed_paper(seed, tmp_path):
    rng = random.Random(seed)
    paper, changes = random_paper(rng), random_changes(rng)
    (file := tmp_path / "p.md").write_text(paper.text)
    origins = [(str(file), at) for at in range(1, 41)]
    diff = patch(paper.lines, origins, {str(file): file.read_bytes()}, changes)
    subprocess.run(["git", "apply"], input=diff, cwd=tmp_path, check=True)
    assert file.read_text() == with_changes(paper, changes).text
