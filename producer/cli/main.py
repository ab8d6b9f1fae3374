"""The `producer` command. Command modules import only click at the top, so that `--help` is quick."""

import gc
import io
import json
import sys
from importlib import import_module
from keyword import iskeyword

import click

from models.errors import UserError
from producer.exit_codes import Exit

YOUNG_OBJECTS = 200_000  # Between two garbage collections; at the default, they slow imports and big reports.

START_ONCE = "start once"  # As click's `obj`: an earlier run with the same options and input is not repeated.

# Each command is the attribute of that name, with `_` for `-`, in this module of `producer.cli.commands`.
# One that is a keyword of Python ends in `_`.
COMMANDS = {
    "submit": "submit",
    "sweep": "sweep",
    "solve": "solve",
    "audit": "audit",
    "write": "write",
    "answer": "findings",
    "dismiss": "findings",
    "repair": "findings",
    "calibrate": "calibrate",
    "fill": "fill",
    "optimize": "optimize",
    "runs": "inspect",
    "status": "inspect",
    "watch": "inspect",
    "show": "inspect",
    "pause": "control",
    "resume": "resume",
    "retry": "resume",
    "cancel": "control",
    "delete": "delete",
    "rescore": "sweep",
    "import": "importing",
    "compare": "compare",
    "export": "export",
    "report": "report",
    "view": "view",
    "ledger": "ledger",
    "reconcile": "reconcile",
    "models": "models",
    "init": "init",
    "doctor": "doctor",
    "worker": "services",
    "migrate": "services",
    "simulator": "services",
    "flower": "flower",
    "lean-check": "lean_check",
}


class Commands(click.Group):
    """The group of all commands, each of which is imported only when it is used."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"producer.cli.commands.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name.replace("-", "_") + "_" * iskeyword(cmd_name))
        return command


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="proofmill")
def producer() -> None:
    """Proof searches and sampling sweeps with language models, every dollar on record.

    \b
    Examples:
      producer submit problem.md --model deepseek-v4-pro --budget 5
      producer sweep --suite countdown6 --n 12 --model simulator
      producer status

    Exit codes: 0 done, 1 error, 2 usage, 3 no complete proof, 4 paused, 130 interrupted.
    """


def _fail(message: str, code: int = Exit.ERROR) -> int:
    from producer.text.terminal import one_line

    click.echo(f"Error: {one_line(message, 2000)}", err=True)
    if "--json" in sys.argv:
        click.echo(json.dumps({"error": message}))
    return code


def _run(obj: str | None) -> int:
    try:
        return producer.main(prog_name="producer", standalone_mode=False, obj=obj) or 0
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "producer"
        return _fail(f"{error.format_message().rstrip('.')}. See `{command} --help`.", error.exit_code)
    except click.ClickException as error:
        return _fail(error.format_message(), error.exit_code)
    except click.Abort:
        return Exit.INTERRUPTED
    except UserError as error:
        return _fail(str(error))
    except OSError as error:
        if error.filename:
            return _fail(f"Cannot use {error.filename}: {error.strerror}. Check the path and its disk.")
        return _fail(f"A system call failed: {error}")
    except UnicodeEncodeError as error:
        if error.encoding == "utf-8":  # No locale is at fault.
            raise
        return _fail(f"This locale cannot name the file {error.object}. Set PYTHONUTF8=1, or a UTF-8 locale.")
    except MemoryError as error:
        error.__traceback__ = error.__context__ = None  # Their frames hold what filled the memory.
        return _fail("proofmill ran out of memory. Give it more (see `ulimit -v`), or use smaller files.")


def main(obj: str | None = None) -> None:
    """A command returns its exit code, or None for 0."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For a terminal that is not UTF-8.
    gc.set_threshold(YOUNG_OBJECTS)
    code = _run(obj)
    gc.freeze()  # Spares the exit a last search for garbage, which takes a tenth of a second and up.
    sys.exit(code)
