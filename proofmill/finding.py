"""Finds the runs that are stored, whoever started them."""

from proofmill.command import Error, Json, Workspace, ask
from proofmill.run import Run


def open(run: str | None = None) -> Run:
    """A run by its id, a unique prefix or its name; by default the latest that you started in this folder.

    If you started none here, it is anyone's latest, which can be read but not changed.
    """
    workspace = Workspace()
    try:
        return Run(workspace, ask(workspace, "status", run, mine=True)[0])
    except Error:
        if run:
            raise
    return Run(workspace, ask(workspace, "status")[0], read_only=True)


def runs(limit: int = 20) -> list[Json]:
    """A row for each of the latest runs, newest first. `open` takes a row's `run`."""
    return list(ask(Workspace(), "runs", limit=limit)[0]["runs"])


def compare(*sweeps: Run | str) -> Json:
    """Ranks the arms of several sweeps together, and lists the items that changed since the first."""
    workspace = next((run._workspace for run in sweeps if isinstance(run, Run)), None) or Workspace()
    return ask(workspace, "compare", *(run.id if isinstance(run, Run) else run for run in sweeps))[0]
