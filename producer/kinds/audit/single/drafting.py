"""Turns a problem and its proof into a run that is ready to be stored."""

from pathlib import Path

from producer.inputs.documents import Reading, read_document, read_problem
from producer.kinds.audit.referees import Engaged
from producer.kinds.audit.single.manuscript import manuscript
from producer.kinds.contract import Draft
from producer.kinds.roles.estimate import estimate
from producer.kinds.roles.preview import showing_problem
from worker.kinds.audit.single import AuditParams
from worker.proof.state.records import Candidate, Claim


def draft_single(
    referees: Engaged, problem_path: Path, proof_path: Path, label: str | None, *, disproof: bool
) -> Draft:
    problem, proof = read_problem(problem_path, label), read_document(proof_path, "proof")
    text, origins = manuscript(proof)
    problem = problem.fitted((referees.room - len(text.encode())) // 2)
    referees = referees.with_book(problem.book)
    if about := proof.framed(text).replace(text, "", 1).strip():  # Not in the text, whose lines are counted.
        problem = Reading(f"{problem.text}\n\nAbout the text under audit:\n{about}", problem.warnings)
    size = referees.prompt_bytes(problem.text, text, f"The proof {proof_path}")
    claim = Claim.DISPROOF if disproof else Claim.PROOF
    candidate = Candidate(text=text, claim=claim, own_conclusion=not disproof)
    params = AuditParams(**dict(referees.params), problem=problem.text, candidate=candidate)
    drafted = Draft(
        proof_path.name,
        referees.spec(params),
        estimate(params.cast, referees.models, referees.calls(), size, referees.library.notes),
        items=referees.library.items,
        material=origins.stored(),
        warnings=referees.warnings,
    )
    return showing_problem(drafted, problem, Reading(text, proof.warnings))
