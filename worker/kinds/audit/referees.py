"""Who audits, and with what. Both forms of an audit share it."""

from worker.proof.roles.cast import Role
from worker.proof.roles.setup import RoleSetup

ROLES = (Role.HUNTER, Role.FINAL_AUDITOR, Role.CHECKER)
PAPER_ROLES = (*ROLES, Role.MAPPER, Role.TRANSCRIBER, Role.REPAIRER, Role.REPORTER)
# The prompts that judge a paper. A change to any other leaves its verdicts good for `--from`.
PROMPTS = (
    *("paper", "paper_part", "hunter", "auditor", "objection", "certificate", "source"),
    *("one_word", "reformat", "wrap_up", "sum_up"),
    *(
        f"{tool}_{turn}"
        for tool in ("experiment", "lookup", "passage", "literature")
        for turn in ("offer", "result")
    ),
)


class RefereeParams(RoleSetup):
    final_auditors: int
