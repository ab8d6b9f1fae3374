"""`producer write`."""

from typing import Any

import click

from producer.cli.options import PATH, RunFlags, endpoint_options, run_options
from producer.cli.role_options import SEATS, cast_options, prompts_option, web_option
from producer.run_options import Endpoint


@click.command()
@click.argument("search", metavar="RUN")
@click.option("--reference", "references", type=PATH, multiple=True, help="Another work to cite. Repeatable.")
@click.option("--final-auditors", type=SEATS, help="All must pass each part.  [default: the search's]")
@web_option
@click.option("--no-web", is_flag=True, help="Keep off the web, though the search used it.")
@prompts_option
@cast_options
@endpoint_options
@run_options
def write(search: str, web: bool, no_web: bool, endpoint: Endpoint, options: RunFlags, **given: Any) -> int:
    """Write a paper on a search's result, and audit it.

    RUN is a search with a proof, a disproof or a partial result. Its models, references and --web are used
    again. paper.tex is left only if it compiles, passes the audit of a whole paper, and states that very
    result. Otherwise the accepted text stands, and the exit code is 3. Roles: writer, mapper, hunter,
    auditor, checker and reporter. It needs pdflatex.

    \b
    Examples:
      producer write RUN --dry-run
      producer write RUN --role writer=claude-opus-5-5 --budget 20
    """
    if web and no_web:
        raise click.UsageError("Give --web or --no-web, not both")
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.kinds.audit.written.drafting import WriteFlags, draft_writing
    from producer.kinds.roles.casting import choose, take_cast_flags
    from producer.runs.opening import open_run

    choices = choose(context, **take_cast_flags(given))
    flags = WriteFlags(**given, web=web if web or no_web else None)
    return launch(
        context, draft_writing(context, open_run(context, search), flags, choices, endpoint), options
    )
