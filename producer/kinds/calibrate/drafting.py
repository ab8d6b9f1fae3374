"""Turns the options of `calibrate` into a run that is ready to be stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from models.spec import Kind, RunSpec
from producer.context import Context
from producer.inputs.subjects import load_subject
from producer.kinds.calibrate.graded import read_graded
from producer.kinds.contract import Draft
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate, fitting_bytes
from producer.kinds.roles.lab import lab_for
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.kinds.calibrate.planner import PROOFS, CalibrationParams
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.proof.roles.judge import PANEL_SIZE


@dataclass(frozen=True)
class CalibrationFlags:
    files: Sequence[Path]
    n: int | None
    passes: int | None
    pass_mark: int
    subject: str | None
    prompts: Path | None
    experiments: int | None = None
    program_seconds: int | None = None


def draft(context: Context, flags: CalibrationFlags, choices: Choices, endpoint: Endpoint) -> Draft:
    # A file or a row that is given twice would be paid for twice, and narrow the intervals for nothing.
    files = {path.resolve(): path for path in flags.files}.values()
    rows = [proof for path in files for proof in read_graded(path)]
    proofs = list(dict.fromkeys(rows))
    repeated = len(rows) - len(proofs)
    proofs = proofs[: flags.n]
    cast, models = build_cast(context, choices, [Role.FINAL_AUDITOR, Role.CHECKER], endpoint)
    sizes = [fitting_bytes(cast, each.problem, each.proof, f"The proof {each.name}") for each in proofs]
    lab = lab_for(flags.experiments, flags.program_seconds)
    params = CalibrationParams(
        cast=cast,
        checklist=load_subject(flags.subject).checklist,
        passes=flags.passes or PANEL_SIZE,
        pass_mark=flags.pass_mark,
        proofs=len(proofs),
        lab=lab,
    )
    seats = params.passes * params.proofs
    most = seats * (1 + lab.experiments)
    calls = {Role.FINAL_AUDITOR: (seats, most), Role.CHECKER: (0, most)}
    notes = ["The high end has every experiment run and one objection checked in every audit."]
    prompts = checked_prompts(flags.prompts)
    return Draft(
        title=", ".join(path.name for path in files),
        spec=RunSpec(
            kind=Kind.CALIBRATE, models=models, prompts=prompts, tools=("python",), params=params.stored()
        ),
        estimate=estimate(cast, models, calls, sum(sizes) // len(sizes), notes, lanes=seats),
        items={PROOFS: [proof.stored() for proof in proofs]},
        warnings=[f"Rows that repeat another, and are left out: {repeated:,}."] if repeated else [],
    )
