"""Turns the options of `audit` into a run that is ready to be stored."""

from dataclasses import dataclass
from pathlib import Path

from models.spec import Kind, RunSpec
from producer.context import Context
from producer.inputs.documents import Reading, read_document, read_problem
from producer.inputs.subjects import load_subject
from producer.kinds.audit.manuscript import manuscript
from producer.kinds.contract import Draft
from producer.kinds.roles.casting import build_cast
from producer.kinds.roles.estimate import estimate, fitting_bytes
from producer.kinds.roles.preview import showing_problem
from producer.kinds.roles.prompts import checked_prompts
from producer.run_options import Endpoint
from worker.kinds.audit.planner import AuditParams
from worker.proof.roles.auditor import MAX_CHECKS, PANEL_SIZE
from worker.proof.roles.cast import Role
from worker.proof.roles.choices import Choices
from worker.proof.roles.hunter import EXPERIMENTS, MAX_CERTIFICATES
from worker.proof.state.records import Candidate, Claim


@dataclass(frozen=True)
class AuditFlags:
    problem: Path
    proof: Path
    label: str | None
    disproof: bool
    final_auditors: int | None
    subject: str | None
    prompts: Path | None


def draft(context: Context, flags: AuditFlags, choices: Choices, endpoint: Endpoint) -> Draft:
    problem, proof = read_problem(flags.problem, flags.label), read_document(flags.proof, "proof")
    text, origins = manuscript(proof)
    if about := proof.framed(text).replace(text, "", 1).strip():  # Not in the text, whose lines are counted.
        problem = Reading(f"{problem.text}\n\nAbout the text under audit:\n{about}", problem.warnings)
    seats = flags.final_auditors or PANEL_SIZE
    # A seat whose objections are all dismissed goes to one fresh auditor.
    calls = {
        Role.HUNTER: (1, 1 + EXPERIMENTS),
        Role.FINAL_AUDITOR: (seats, 2 * seats),
        Role.CHECKER: (0, MAX_CERTIFICATES + seats * MAX_CHECKS),
    }
    cast, models = build_cast(context, choices, calls, endpoint)
    size = fitting_bytes(cast, problem.text, text, f"The proof {flags.proof}")
    params = AuditParams(
        problem=problem.text,
        candidate=Candidate(text=text, claim=Claim.DISPROOF if flags.disproof else Claim.PROOF),
        cast=cast,
        checklist=load_subject(flags.subject).checklist,
        final_auditors=seats,
        experiments=EXPERIMENTS,
    )
    prompts = checked_prompts(flags.prompts)
    spec = RunSpec(kind=Kind.AUDIT, models=models, prompts=prompts, tools=("python",), params=params.stored())
    drafted = Draft(flags.proof.name, spec, estimate(cast, models, calls, size), material=origins.stored())
    return showing_problem(drafted, problem, Reading(text, proof.warnings))
