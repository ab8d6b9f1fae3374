"""Turns the options of `fill` into a run that is ready to be stored."""

import re
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from models.errors import UserError
from models.plural import counted
from models.spec import Kind, ModelSpec, RunSpec
from models.textfile import decode, read_bytes
from producer.context import Context
from producer.inputs.lean import MAX_SOURCE_BYTES, project_of
from producer.kinds.contract import Draft, Estimate
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.kinds.fill.state import FillParams, for_lean, survey_fault
from worker.proof.lean.attempts import CONTEXT_BYTES
from worker.proof.lean.holes import HoleKind, holes_of
from worker.proof.lean.records import ProverParams
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.proof.roles.formalizer import without_comments
from worker.stop import Stop
from worker.tools.lean.reports import Survey, SurveyRequest
from worker.tools.lean.workbench import survey


@dataclass(frozen=True)
class FillOptions:
    file: Path
    lean_project: Path | None = None
    no_model: bool = False
    attempts: int | None = None
    depth: int | None = None
    split_first: bool = False
    prompts: Path | None = None


def _read(path: Path) -> str:
    """The file's text with its BOM and line ends, since the copy must keep every byte."""
    data = read_bytes(path, "Lean file", MAX_SOURCE_BYTES)
    if not decode(data, f"The Lean file {path}").strip():
        raise UserError(f"The Lean file {path} is empty. Name another file.")
    if b"\r" in data and b"\n" not in data:
        raise UserError(f"The lines of {path} end in CR alone, which Lean cannot read. Save it with LF.")
    return data.decode()


def _holes_for_model(source: str, surveyed: Survey | None) -> int:
    if surveyed is None:
        return len(re.findall(r"\b(?:sorry|admit)\b", without_comments(source)))
    return sum(hole.kind is HoleKind.PROOF for hole in holes_of(source, surveyed.commands))


def draft(context: Context, flags: FillOptions, choices: Choices, endpoint: Endpoint) -> Draft:
    """The draft of a fill. On a fleet this machine may have no Lean, so a worker surveys the file first."""
    raw, project = _read(flags.file), project_of(flags.file, flags.lean_project)
    source, prompts = for_lean(raw), checked_prompts(flags.prompts)
    given = {"attempts": flags.attempts, "depth": flags.depth, "split_first": flags.split_first}
    prover = ProverParams(**{name: value for name, value in given.items() if value is not None})
    cast, models = None, dict[str, ModelSpec]()
    if not flags.no_model:
        cast, models = build_cast(context, choices, [Role.FORMALIZER], endpoint)
    surveyed = None
    if not context.settings.broker_url:
        surveyed = survey(SurveyRequest(source=source, project=project), Stop())
        if fault := survey_fault(str(flags.file), surveyed):
            raise UserError(fault)

    holes = _holes_for_model(source, surveyed)
    to_prove = counted(holes, "hole")
    notes = [f"{flags.file.name} has {to_prove} to prove. Automation tries each first, for nothing."]
    cost = Estimate({}, (Decimal(0), Decimal(0)), {}, notes)
    if cast:
        # Each hole but the first may be worked on again, if its proof rests on a lemma that stays open.
        calls = {Role.FORMALIZER: (0, max(2 * holes - 1, 0) * prover.max_calls)}
        cost = estimate(cast, models, calls, min(len(source.encode()), CONTEXT_BYTES), notes, lanes=holes)
    params = FillParams(
        name=flags.file.name, raw=raw, project=project, survey=surveyed, cast=cast, prover=prover
    )
    spec = RunSpec(kind=Kind.FILL, models=models, prompts=prompts, tools=("lean",), params=params.stored())
    # At the cap it winds down, so that the gate still sees the proofs that were paid for.
    return Draft(flags.file.name, spec, cost, winds_down=True)
