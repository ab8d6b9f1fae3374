"""How the audit of a paper is shown and written out."""

from collections.abc import Iterator
from pathlib import Path

from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.text import Text

from models.frozen import Json
from models.plural import counted
from models.store.stored_run import StoredRun
from producer.kinds.audit import wording
from producer.kinds.audit.paper.layout import SOURCES
from producer.kinds.audit.paper.patches import TRANSCRIPT, diff_of, proposals
from producer.kinds.audit.paper.verdicts import ResultVerdict, Verdicts, named
from producer.kinds.contract import Hooks
from producer.text.terminal import one_line, plain
from worker.kinds.search.accounts import certificate_account
from worker.proof.markdown import bullets, paragraphs, titled

MAX_DETAILED = 20  # Faulty parts, and minor gaps elsewhere, that a terminal shows in full.
_COLOURS = {"bad": "bold red", "warn": "bold yellow"}


def _board(run: StoredRun) -> RenderableType:
    verdicts = Verdicts.of(run)
    faulty = [each.label for each in verdicts.faulty]
    lines = verdicts.summary() + ([f"Not passed: {named(faulty)}."] if faulty else [])
    lines = lines if verdicts.state.params.parts else ["The paper is being read and mapped."]
    return Text("\n".join(map(one_line, lines + wording.at_work(run))))


def _printed(verdict: ResultVerdict) -> Iterator[RenderableType]:
    heading = one_line(f"{verdict.title}, {verdict.place}", wording.SHOWN_CHARACTERS)
    reused = " (verdict reused)" if verdict.reused else ""
    yield Text.assemble(f"\n{heading}: ", (verdict.word, _COLOURS.get(verdict.tone, "")), reused)
    gaps = (part for placed in verdict.distinct_gaps for part in wording.printed_gap(placed))
    ids = [Text(f"All that stand: {','.join(verdict.standing_ids)}")] if len(verdict.standing_ids) > 1 else []
    yield Padding.indent(Group(*map(wording.shown, verdict.summary()), *gaps, *ids), 2)


def _closing(run: StoredRun) -> RenderableType:
    verdicts = Verdicts.of(run)
    faulty = verdicts.faulty
    parts: list[RenderableType] = [wording.styled(verdicts.headline, verdicts.outcome)]
    parts += map(wording.shown, (*verdicts.summary(), *verdicts.state.params.notes))
    parts += (part for each in faulty[:MAX_DETAILED] for part in _printed(each))
    if rest := [each.label for each in faulty[MAX_DETAILED:]]:
        parts.append(wording.shown(f"The report also has the faults of {named(rest)}."))
    slips = verdicts.slips
    parts += (Group("", *wording.printed_gap(placed)) for placed in slips[:MAX_DETAILED])
    if len(slips) > MAX_DETAILED:
        parts.append(Text(f"The report has {counted(len(slips) - MAX_DETAILED, 'more minor gap')}."))
    for each in proposals(verdicts):
        said = (each.tried.repair.reason, *(f"Against it: {text}" for text in each.objections[:1]))
        parts += Text(f"\n{each.sentence}", "bold"), Padding.indent(Group(*map(wording.shown, said)), 2)
    if any(each.standing_ids for each in faulty):
        others = "dismiss" if verdicts.state.params.commission else "dismiss or repair"
        parts.append(Text(f"\nTo respond: producer answer {run.id} ID TEXT, or {others} {run.id} ID"))
    parts.append(Text("The referee's report is in referee.md and referee.tex."))
    return Group(*parts)


def _written(verdict: ResultVerdict) -> str:
    found, uses = verdict.found, verdict.uses
    stated = f"At {verdict.place}." + (f" Uses {', '.join(uses)}." if uses else "")
    return paragraphs(
        f"## {verdict.title}: {verdict.word}",
        bullets([stated, *verdict.summary()]),
        *(wording.written_gap(each, verdict.text) for each in found.gaps),
        *map(certificate_account, found.scrutiny.certificates),
    )


def _fields(verdicts: Verdicts) -> Json:
    return verdicts.fields() | {"repairs": [each.fields() for each in proposals(verdicts)]}


def _write(run: StoredRun, folder: Path) -> None:
    from producer.kinds.audit.paper.letter import as_latex, as_markdown  # They would slow `status`.
    from producer.kinds.audit.paper.referee import letter_of

    verdicts = Verdicts.of(run)
    shown, tried = set(verdicts.faulty), proposals(verdicts)
    markdown = paragraphs(
        f"**{verdicts.headline}**",
        bullets([*verdicts.summary(), *(each.sentence for each in tried)]),
        titled("## Warnings", bullets(verdicts.warnings)),
        *map(_written, sorted(verdicts.parts, key=lambda each: each not in shown)),
    )
    wording.write_files(run, folder, _fields(verdicts), verdicts.origins.file, markdown)
    letter = letter_of(verdicts, simulated=run.simulated)
    (folder / "referee.md").write_text(as_markdown(letter), encoding="utf-8")
    (folder / "referee.tex").write_text(as_latex(letter), encoding="utf-8")
    if next(run.items(SOURCES), None) is None and not verdicts.state.params.commission:
        (folder / TRANSCRIPT).write_text(plain(verdicts.state.params.paper.text), encoding="utf-8")
    for each in tried:
        (folder / each.file).unlink(missing_ok=True)
        if each.tried.repair.changes:
            (folder / each.file).write_bytes(diff_of(run, verdicts, each))


HOOKS = Hooks(fields=lambda run: _fields(Verdicts.of(run)), board=_board, closing=_closing, write=_write)
