"""Who audits, and with what. Both forms of an audit share it."""

from worker.proof.roles.cast import Role
from worker.proof.roles.setup import RoleSetup

ROLES = (Role.HUNTER, Role.FINAL_AUDITOR, Role.CHECKER)
# The prompts that an audit renders. A change to any other leaves its verdicts good for `--from`.
PROMPTS = (
    *("base", "hunter", "auditor", "objection", "certificate", "one_word", "reformat", "wrap_up", "sum_up"),
    *("experiment_offer", "experiment_result", "lookup_offer", "lookup_result"),
)


class RefereeParams(RoleSetup):
    final_auditors: int
