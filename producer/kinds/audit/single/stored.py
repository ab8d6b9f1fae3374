"""The audit of one proof, as SQL has it."""

from models.store.stored_run import StoredRun
from producer.inputs.origins import Origins
from producer.kinds.audit.findings import AuditFindings
from worker.kinds.audit.single import AuditParams, scrutiny_of


def params_of(run: StoredRun) -> AuditParams:
    return AuditParams.model_validate(run.spec.params)


def findings_of(run: StoredRun) -> AuditFindings:
    return AuditFindings(Origins.model_validate(run.material()), scrutiny_of(run))
