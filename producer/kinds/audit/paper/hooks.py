"""How the audit of a paper is shown and written out."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from models.plural import counted
from models.store.stored_run import StoredRun
from producer.kinds.audit import wording
from producer.kinds.audit.paper.verdicts import ResultVerdict, Verdicts, named
from producer.kinds.contract import Hooks
from producer.text.terminal import one_line
from worker.kinds.search.accounts import certificate_account
from worker.proof.markdown import bullets, paragraphs, titled

MAX_DETAILED = 20  # Faulty results, and minor gaps elsewhere, that a terminal shows in full.
_COLOURS = {"bad": "bold red", "warn": "bold yellow"}


def _board(run: StoredRun) -> RenderableType:
    verdicts = Verdicts(run)
    faulty = [each.node.label for each in verdicts.faulty]
    not_passed = [f"Not passed: {named(faulty)}."] if faulty else []
    return Text("\n".join(map(one_line, verdicts.summary() + not_passed + wording.at_work(run))))


def _printed(verdict: ResultVerdict) -> Iterator[RenderableType]:
    heading = one_line(f"{verdict.title}, {verdict.entry.place}", wording.SHOWN_CHARACTERS)
    reused = " (verdict reused)" if verdict.entry.reused else ""
    yield Text.assemble(f"\n{heading}: ", (verdict.word, _COLOURS.get(verdict.tone, "")), reused)
    gaps = (part for placed in verdict.distinct_gaps for part in wording.printed_gap(placed))
    yield Padding.indent(Group(*map(wording.shown, verdict.summary()), *gaps), 2)


def _closing(run: StoredRun) -> RenderableType:
    verdicts = Verdicts(run)
    faulty = verdicts.faulty
    parts: list[RenderableType] = [wording.styled(verdicts.headline, verdicts.outcome)]
    parts += map(wording.shown, verdicts.summary())
    parts += (part for each in faulty[:MAX_DETAILED] for part in _printed(each))
    if rest := [each.node.label for each in faulty[MAX_DETAILED:]]:
        parts.append(wording.shown(f"The report also has the faults of {named(rest)}."))
    slips = verdicts.slips
    parts += (Group("", *wording.printed_gap(placed)) for placed in slips[:MAX_DETAILED])
    if len(slips) > MAX_DETAILED:
        parts.append(Text(f"The report has {counted(len(slips) - MAX_DETAILED, 'more minor gap')}."))
    return Group(*parts)


def _written(verdict: ResultVerdict) -> str:
    found, uses = verdict.found, verdict.node.uses
    text = found.scrutiny.panel.candidate.text if found.scrutiny.panel else ""
    stated = f"Stated at {verdict.entry.place}." + (f" Uses {', '.join(uses)}." if uses else "")
    return paragraphs(
        f"## {verdict.title}: {verdict.word}",
        bullets([stated, *verdict.summary()]),
        *(wording.written_gap(each, text) for each in found.gaps),
        *map(certificate_account, found.scrutiny.certificates),
    )


def _write(run: StoredRun, folder: Path) -> None:
    verdicts = Verdicts(run)
    shown = {each.number for each in verdicts.faulty}
    markdown = paragraphs(
        f"**{verdicts.headline}**",
        bullets(verdicts.summary()),
        titled("## Warnings", bullets(verdicts.layout.warnings)),
        *map(_written, sorted(verdicts.results, key=lambda each: each.number not in shown)),
    )
    wording.write_files(run, folder, verdicts.fields(), verdicts.layout.file, markdown)


HOOKS = Hooks(fields=lambda run: Verdicts(run).fields(), board=_board, closing=_closing, write=_write)
