"""Turns the options of `audit` into a run that is ready to be stored."""

from dataclasses import dataclass
from pathlib import Path

from models.errors import UserError
from models.spec import Kind, RunSpec
from producer.audit.manuscript import read_manuscript
from producer.context import Context
from producer.documents import read_problem
from producer.options import Endpoint
from producer.search.casting import build_cast
from producer.search.drafting import INSTRUCTION_BYTES
from producer.search.estimate import estimate
from producer.search.prompts import checked_prompts
from producer.subjects import load_subject
from producer.workload import Draft
from worker.proof.audit import MAX_CHECKS, PANEL_SIZE, numbered
from worker.proof.cast import Cast, Role
from worker.proof.choices import Choices
from worker.proof.hunter import EXPERIMENTS, MAX_CERTIFICATES
from worker.proof.manuscript import AuditParams
from worker.proof.records import Candidate, Claim


@dataclass(frozen=True)
class Flags:
    problem: Path
    proof: Path
    label: str | None
    disproof: bool
    final_auditors: int | None
    subject: str | None
    prompts: Path | None


def fitting_bytes(cast: Cast, problem: str, proof: str, name: str) -> int:
    """The size of both in a prompt. Neither may be cut, so a model that lacks the room is refused."""
    size = len((problem + numbered(proof)).encode())
    for part in (part for parts in cast.parts.values() for part in parts):
        if size + INSTRUCTION_BYTES > part.room:
            raise UserError(
                f"{name} and its problem do not fit {part.model} ({part.context:,} tokens). "
                "Shorten them, lower --max-tokens, or choose a model with a longer context."
            )
    return size


def draft(context: Context, flags: Flags, choices: Choices, endpoint: Endpoint) -> Draft:
    problem, (text, origins) = read_problem(flags.problem, flags.label), read_manuscript(flags.proof)
    seats = flags.final_auditors or PANEL_SIZE
    # A seat whose objections are all dismissed goes to one fresh auditor.
    calls = {
        Role.HUNTER: (1, 1 + EXPERIMENTS),
        Role.FINAL_AUDITOR: (seats, 2 * seats),
        Role.CHECKER: (0, MAX_CERTIFICATES + seats * MAX_CHECKS),
    }
    cast, models = build_cast(context, choices, calls, endpoint)
    size = fitting_bytes(cast, problem, text, f"The proof {flags.proof}")
    params = AuditParams(
        problem=problem,
        candidate=Candidate(text=text, claim=Claim.DISPROOF if flags.disproof else Claim.PROOF),
        cast=cast,
        checklist=load_subject(flags.subject).checklist,
        final_auditors=seats,
        experiments=EXPERIMENTS,
    )
    prompts = checked_prompts(flags.prompts)
    spec = RunSpec(kind=Kind.AUDIT, models=models, prompts=prompts, tools=("python",), params=params.stored())
    return Draft(flags.proof.name, spec, estimate(cast, models, calls, size), material=origins.stored())
