"""The best object in the run's folder, with its program and all that is needed to verify it."""

from pathlib import Path

from models.store.stored_run import StoredRun
from producer.kinds.optimize.findings import PROGRAM, draft_name
from worker.kinds.optimize.params import OptimizeParams
from worker.kinds.optimize.state import DRAFT_LANE, OptimizeState
from worker.tools.optimize.keeping import Keep
from worker.tools.optimize.scoring import BEST, READER, VERIFIER, reader_source


def _put(path: Path, text: str | None) -> None:
    """Replaces a file in one step, so that neither a reader nor a kill finds half of it."""
    if text is None:
        path.unlink(missing_ok=True)
    elif (data := text.encode(errors="replace")) != (path.read_bytes() if path.exists() else None):
        (spare := path.with_name(f".{path.name}.new")).write_bytes(data)
        spare.replace(path)


def write_best(run: StoredRun, folder: Path) -> None:
    params = OptimizeParams.model_validate(run.spec.params)
    if params.verifier is None:
        drafted = OptimizeState.of(params, run.results([DRAFT_LANE])).drafted
        # Only once, since the user may be editing it.
        if drafted and drafted.source and not (path := folder / draft_name(drafted)).exists():
            _put(path, drafted.source)
            _put(folder / READER, reader_source())
        return
    with run.database.read() as tx:
        *earlier, keep = (Keep(tx, run.id, version) for version in range(1, params.version + 1))
        best = keep.best()
        files = {f"best.v{each.version}.json": each.best_text() for each in earlier}
        files[PROGRAM] = keep.code(best.program) if best and best.program else None
        files[BEST] = keep.best_text()
    for name, text in {READER: reader_source(), VERIFIER: params.verifier, **files}.items():
        _put(folder / name, text and text + "\n" * name.endswith(".json"))
