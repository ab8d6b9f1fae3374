"""Where each of proofmill's processes starts: the `producer` command, and the interpreters that it runs.

`models`, `worker` and `producer` are names that a user's project may have too, and `PYTHONPATH=.` would put
the user's first. This module has a name of its own, and orders the import path before any of them is loaded.
"""

import os
import sys

# Only modules that the interpreter has loaded already, so os.path and not pathlib.
_ROOT = os.path.dirname(os.path.realpath(__file__))  # noqa: PTH120


def _put_users_folders_last() -> None:
    """The variable itself stays as it is, for the user's own programs, such as a grader."""
    users = {
        os.path.realpath(folder) for folder in (".", *os.environ.get("PYTHONPATH", "").split(os.pathsep))
    }
    sys.path.sort(key=lambda folder: os.path.realpath(folder) in users - {_ROOT})


def python_command(module: str, *arguments: str) -> list[str]:
    """The command that does what `python -m MODULE` would, for one of our modules."""
    return [sys.executable, "-P", __file__, module, *arguments]


def main() -> None:
    """The `producer` command."""
    _put_users_folders_last()
    from producer.cli.main import main as run

    run()


if __name__ == "__main__":
    _put_users_folders_last()
    import runpy

    runpy.run_module(sys.argv.pop(1), run_name="__main__", alter_sys=True)
