"""Has the checker judge a filled text against its original, and words the verdict on one or several."""

import json
from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from pydantic import ValidationError

from models.errors import UserError
from models.frozen import Frozen
from worker.stop import CANCELLED, Stop
from worker.tools.lean.reports import shown_name
from worker.tools.lean.starting import Files, Lean, Rejected
from worker.tools.lean.verdict import UNEXAMINED, Declaration, LeanFault, LeanVerdict, SuppliedAnswer
from worker.tools.lean.workbench import Elaborated

NAMED_FLAWS = 5  # In the verdict's reason. Its `declarations` have all.
FILES_AT_ONCE = 16  # More than the sandbox has slots, since some wait for their imports.
SAVED = ("Old.olean", "OldCode.olean", "New.olean", "NewCode.olean")


class Upstream(Frozen):
    """A module that was judged before. The fields are explained in lean/Checker/Upstream.lean."""

    module: str
    saved: str
    declared: tuple[str, ...]


class _Checked(Frozen):
    name: str
    axiom: str | None
    holder: str | None  # The named declaration in which the axiom is used,
    module: str | None  # and its module, if that is imported.
    inherited: bool
    added: bool

    @property
    def flaw(self) -> str | None:
        if self.axiom is None:
            return None
        what = "`sorry`" if self.axiom == "sorryAx" else f"the axiom `{shown_name(self.axiom)}`"
        if self.holder in (None, self.name, self.axiom):
            return f"rests on {what}"
        module = f" of {self.module}" if self.module else ""
        return f"rests on {what} in `{shown_name(self.holder or '')}`{module}"


class _Answer(Frozen):
    name: str
    answer: str


class _CheckerReport(Frozen):
    """What the checker prints once it has found every statement and definition unchanged."""

    checked: tuple[_Checked, ...]
    others: tuple[_Checked, ...]  # Further declarations of the filled file that have a flaw.
    axioms: tuple[str, ...]
    answers: tuple[_Answer, ...]
    had_hole: bool


def _placed(file: str | None, sentence: str | None) -> str:
    return f"{file}: {sentence}" if file else f"{sentence}"


@dataclass(frozen=True)
class Judged:
    """A filled text in which only proofs differ, and any answers that were allowed."""

    report: _CheckerReport
    lines: dict[str, int]  # Of the original's declarations.
    unexamined: tuple[tuple[int, str], ...]  # What may hide a hole from the checker, by the original's line,
    unexamined_in_copy: tuple[str, ...]  # and in the filled text.
    file: str | None = None
    must_prove: bool = True  # Or else its holes may stay open.

    def declarations(self, *, excused: bool) -> list[Declaration]:
        checked = (
            Declaration(
                name=shown_name(each.name),
                line=self.lines[each.name],
                flaw=each.flaw,
                inherited=each.inherited and excused,
                file=self.file,
            )
            for each in self.report.checked
        )
        unexamined = (
            Declaration(
                name=UNEXAMINED, line=line, flaw=f"has what the gate cannot examine: {what}", file=self.file
            )
            for line, what in self.unexamined
        )
        return sorted([*checked, *unexamined], key=lambda each: each.line) if self.must_prove else []

    def flaws(self, *, excused: bool) -> list[str]:
        """Why it cannot be accepted. With `excused`, an inherited flaw is no reason."""
        stated = (each for each in self.declarations(excused=excused) if each.flaw and not each.inherited)
        if self.must_prove:
            others = [each for each in self.report.others if not (each.inherited and excused)]
        else:
            others = [each for each in (*self.report.checked, *self.report.others) if each.added]
        found = (
            [f"{each.label} {each.flaw}." for each in stated]
            or [f"`{shown_name(each.name)}` {each.flaw}." for each in others]
            or [f"The gate cannot examine {each}." for each in self.unexamined_in_copy if self.must_prove]
        )
        return [_placed(self.file, each) for each in found]

    def answers(self) -> list[SuppliedAnswer]:
        def line(name: str) -> int:
            """That of the declaration, or of the one of which Lean has made it a part."""
            return self.lines.get(name) or line(name.rpartition(".")[0]) if name else 1

        found = (
            SuppliedAnswer(
                name=shown_name(each.name), line=line(each.name), file=self.file, answer=each.answer
            )
            for each in self.report.answers
        )
        return sorted(found, key=lambda each: each.line)


def judge(
    lean: Lean,
    source: str,
    original: Elaborated,
    copy: Elaborated,
    *,
    answers: bool,
    upstream: Sequence[Upstream] = (),
    save: bool = False,
) -> tuple[Judged, Files]:
    """What the checker finds, and with `save` what it has checked. Raises `Rejected`."""
    ends = [offset for offset, character in enumerate(source) if character == "\n"]
    placed = [(bisect_right(ends, each.start) + 1, each) for each in original.commands]
    lines = {name: line for line, each in placed for name in each.declared}
    request = {
        "module": lean.module,
        "declared": list(lines),
        "upstream": [each.stored() for each in upstream],
        "project": sorted(lean.stored),
        "answers": answers,
        "save": save,
    }
    files = {"Original.olean": original.declarations, "Filled.olean": copy.declarations}
    files["request.json"] = json.dumps(request, ensure_ascii=False).encode()
    ended = lean.checker("filled", files, *SAVED)
    printed = ended.stdout if ended.exit_code == 0 else ""
    try:
        if '"accepted":false' in printed:
            raise Rejected.of(LeanVerdict.model_validate_json(printed))
        report = _CheckerReport.model_validate_json(printed)
    except ValidationError:
        raise Rejected(LeanFault.SOLUTION, "The checker reached no verdict", ended) from None
    if copy.lacking:
        raise Rejected(LeanFault.SOLUTION, copy.lacking.removesuffix("."))
    unexamined = tuple((line, each.unexamined) for line, each in placed if each.unexamined)
    in_copy = tuple(each.unexamined for each in copy.commands if each.unexamined)
    return Judged(report, lines, unexamined, in_copy), dict(ended.products)


def _decided(verdict: LeanVerdict, flaws: list[str]) -> LeanVerdict:
    more = [f"So it is with {len(flaws) - NAMED_FLAWS} more."] if len(flaws) > NAMED_FLAWS else []
    reason = " ".join(flaws[:NAMED_FLAWS] + more) or None
    fault = LeanFault.SOLUTION if flaws else None
    return verdict.model_copy(update={"accepted": not flaws, "fault": fault, "reason": reason})


def verdict_on(texts: Sequence[Judged]) -> LeanVerdict:
    # With no hole to fill, the original's own proofs are what is being checked, and none is excused.
    excused = any(each.report.had_hole for each in texts)
    if not any(each.report.checked for each in texts if each.must_prove):
        reason = "It has no theorem, no hole and no `def Goal`, so there is nothing to check."
        return LeanVerdict(accepted=False, fault=LeanFault.CHALLENGE, reason=reason)
    found = LeanVerdict(
        accepted=False,
        axioms=tuple(sorted({name for each in texts if each.must_prove for name in each.report.axioms})),
        declarations=tuple(one for each in texts for one in each.declarations(excused=excused)),
        answers=tuple(one for each in texts for one in each.answers()),
    )
    return _decided(found, [flaw for each in texts for flaw in each.flaws(excused=excused)])


def narrowed(verdict: LeanVerdict, files: Collection[str], names: Collection[str]) -> LeanVerdict:
    """With `names`, the verdict on just those declarations and the ones in `files`."""
    if not names or not verdict.declarations:
        return verdict
    named = set[Declaration]()
    for name in names:
        if not (meant := {each for each in verdict.declarations if f".{each.name}".endswith(f".{name}")}):
            raise UserError(f"The original has no theorem or hole `{name}`. Correct --only.")
        named |= meant
    kept = tuple(each for each in verdict.declarations if each in named or each.file in files)
    flawed = (each for each in kept if each.flaw and (each in named or not each.inherited))
    flaws = [_placed(each.file, f"{each.label} {each.flaw}.") for each in flawed]
    return _decided(verdict.model_copy(update={"declarations": kept}), flaws)


def verdict_on_all(jobs: Sequence[tuple[str, Callable[[], Judged]]], stop: Stop) -> LeanVerdict:
    """The verdict on several files, each with its path. They are begun in order, and judged side by side."""

    def of_file(path: str, job: Callable[[], Judged]) -> Judged:
        try:
            return replace(job(), file=path)
        except Rejected as rejected:
            found = rejected.verdict
            reason = _placed(path, found.reason)
            raise Rejected.of(found.model_copy(update={"reason": reason, "file": path})) from None

    pool = ThreadPoolExecutor(FILES_AT_ONCE)
    try:
        return verdict_on([each.result() for each in [pool.submit(of_file, *job) for job in jobs]])
    except Rejected as rejected:
        return rejected.verdict
    except KeyboardInterrupt:
        stop.fire(CANCELLED)
        raise
    finally:
        pool.shutdown(cancel_futures=True)
