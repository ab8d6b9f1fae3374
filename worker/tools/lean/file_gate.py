"""The gate for an ordinary file: whether a filled copy proves the theorems of its original.

Each file is elaborated in its own sandbox, and the checker judges their declarations in a third.
"""

import json
from bisect import bisect_right

from pydantic import ValidationError

from models.frozen import Frozen
from worker.stop import Stop
from worker.tools.lean.reports import shown_name
from worker.tools.lean.starting import Lean, Rejected
from worker.tools.lean.verdict import UNEXAMINED, Declaration, FilledFile, LeanFault, LeanVerdict
from worker.tools.lean.workbench import Elaborated, elaborate, elaborate_filled

NAMED_FLAWS = 5  # In the verdict's reason. Its `declarations` have all.


class _Checked(Frozen):
    name: str
    axiom: str | None
    holder: str | None  # The named declaration in which the axiom is used.
    inherited: bool

    @property
    def flaw(self) -> str | None:
        if self.axiom is None:
            return None
        what = "`sorry`" if self.axiom == "sorryAx" else f"the axiom `{shown_name(self.axiom)}`"
        elsewhere = self.holder not in (None, self.name, self.axiom)
        return f"rests on {what}" + (f" in `{shown_name(self.holder or '')}`" if elsewhere else "")


class _CheckerReport(Frozen):
    """What the checker prints once it has found every statement and definition unchanged."""

    checked: tuple[_Checked, ...]
    others: tuple[_Checked, ...]  # Further declarations of the filled file that have a flaw.
    axioms: tuple[str, ...]


def _declarations(found: _CheckerReport, source: str, original: Elaborated) -> list[Declaration]:
    """What the checker has seen, and each command of the original that may hide a hole from it."""
    ends = [offset for offset, character in enumerate(source) if character == "\n"]
    placed = [(bisect_right(ends, each.start) + 1, each) for each in original.commands]
    lines = {name: line for line, each in placed for name in each.declared}
    checked = (
        Declaration(
            name=shown_name(each.name), line=lines[each.name], flaw=each.flaw, inherited=each.inherited
        )
        for each in found.checked
    )
    unexamined = (
        Declaration(name=UNEXAMINED, line=line, flaw=f"has what the gate cannot examine: {each.unexamined}")
        for line, each in placed
        if each.unexamined
    )
    return sorted([*checked, *unexamined], key=lambda each: each.line)


def _verdict(found: _CheckerReport, declarations: list[Declaration], copy: Elaborated) -> LeanVerdict:
    flaws = (
        [f"{each.label} {each.flaw}." for each in declarations if each.flaw and not each.inherited]
        or [f"`{shown_name(each.name)}` {each.flaw}." for each in found.others]
        or [f"The gate cannot examine {each.unexamined}." for each in copy.commands if each.unexamined]
    )
    more = [f"So it is with {len(flaws) - NAMED_FLAWS} more."] if len(flaws) > NAMED_FLAWS else []
    return LeanVerdict(
        accepted=not flaws,
        fault=LeanFault.SOLUTION if flaws else None,
        reason=" ".join(flaws[:NAMED_FLAWS] + more) or None,
        axioms=found.axioms,
        declarations=tuple(declarations),
    )


def _judge(lean: Lean, source: str, original: Elaborated, filled: str) -> LeanVerdict:
    """The verdict on `filled`, where `original` is what `source` elaborates to. Raises `Rejected`."""
    copy = original if filled == source else elaborate_filled(lean, filled, original)
    declared = [name for command in original.commands for name in command.declared]
    files = {"Original.olean": original.declarations, "Filled.olean": copy.declarations}
    files["declared.json"] = json.dumps(declared, ensure_ascii=False).encode()
    ended = lean.checker("filled", files)
    printed = ended.stdout if ended.exit_code == 0 else ""
    try:
        if '"accepted":false' in printed:
            return LeanVerdict.model_validate_json(printed)
        found = _CheckerReport.model_validate_json(printed)
    except ValidationError:
        raise Rejected(LeanFault.SOLUTION, "The checker reached no verdict", ended) from None
    if copy.lacking:
        return LeanVerdict(accepted=False, fault=LeanFault.SOLUTION, reason=copy.lacking)
    return _verdict(found, _declarations(found, source, original), copy)


def check_file(asked: FilledFile, stop: Stop) -> LeanVerdict:
    """The gate's verdict on a filled file. Raises `UserError` if this machine cannot run the gate."""
    lean = Lean.of(asked.setup.project, stop, asked.setup.limits)
    try:
        original = elaborate(lean, asked.original)
        return lean.signed(_judge(lean, asked.original, original, asked.filled))
    except Rejected as rejected:
        return lean.signed(rejected.verdict)
