"""`producer submit`."""

import sys
from decimal import Decimal
from pathlib import Path
from typing import Any

import click

from producer.cli.options import PATH, Dollars, RunFlags, endpoint_options, run_options
from producer.cli.role_options import (
    CAST_OPTIONS,
    SEATS,
    cast_options,
    lab_options,
    prompts_option,
    web_option,
)
from producer.run_options import Endpoint

MAX_EXPLORERS = 64  # The manager must be able to read every route in one prompt.
MAX_ROUNDS = 100
MAX_REPAIRS = 20


class Rounds(click.ParamType[int | str]):
    name = "n|auto"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int | str:
        text = str(value).strip().lower()
        if text == "auto":
            return text
        if text in map(str, range(1, MAX_ROUNDS + 1)):
            return int(text)
        self.fail(f"{value!r} is neither auto nor a number from 1 to {MAX_ROUNDS}", param, ctx)


RESUME_OPTIONS = [
    click.Option(["--rounds"], type=Rounds(), help="Search, optimize: go on to this many rounds in all."),
    click.Option(
        ["--hint", "hints"],
        metavar="TEXT",
        multiple=True,
        help="Search, optimize: an idea for the explorers.",
    ),
    click.Option(["--close"], metavar="ROUTE", multiple=True, help="Search: give up this route."),
    click.Option(["--reopen"], metavar="ROUTE", multiple=True, help="Search: take this route up again."),
    click.Option(
        ["--reference", "references"],
        type=PATH,
        multiple=True,
        help="Search: a source for a conditional proof.",
    ),
    click.Option(
        ["--approve"],
        is_flag=True,
        default=None,
        help="Accept the restated problem, or the drafted verifier.",
    ),
    *CAST_OPTIONS,
]
LIST_RESUME_OPTIONS = [
    click.Option(["--budget-each"], type=Dollars(), help="List: the dollar cap of each problem.")
]
_FOR_ONE_PROBLEM = {
    "earlier": "--from",
    "assume_earlier": "--assume-earlier",
    "confirm": "--confirm",
    "draft": "--draft",
    "lean_statement": "--lean-statement",
}


@click.command()
@click.argument("paths", metavar="PROBLEM...", type=PATH, nargs=-1)
@click.option("--problem", type=PATH, help="The same as PROBLEM.")
@click.option("--column", metavar="NAME", help="The column of a table that holds the problems.")
@click.option("--budget-each", type=Dollars(), help="In a list, the dollar cap of each problem.")
@click.option("--label", metavar="NAME", help="The theorem to take from a .tex problem.")
@click.option(
    "--assume-earlier", is_flag=True, help="With --label: the paper's earlier results may be assumed."
)
@click.option(
    "--reference", "references", type=PATH, multiple=True, help="A paper or known results. Repeatable."
)
@click.option(
    "--subject", metavar="NAME|FILE", help="Method families and audit checklist.  [default: general]"
)
@click.option(
    "--aim",
    type=click.Choice(["prove", "disprove", "either"], case_sensitive=False),
    default="either",
    show_default=True,
    help="What the explorers try.",
)
@click.option("--hint", "hints", metavar="TEXT", multiple=True, help="An idea for the explorers. Repeatable.")
@click.option("--explorers", type=click.IntRange(1, MAX_EXPLORERS), help="Routes at once.  [default: 4]")
@click.option(
    "--rounds", type=Rounds(), help="auto goes on until the budget ends or progress stalls.  [default: 2]"
)
@click.option("--final-auditors", type=SEATS, help="All must pass a text.  [default: 3]")
@click.option("--draft", type=PATH, help="Your own proof or sketch, to audit and complete first.")
@click.option("--no-direct", is_flag=True, help="Skip the first attempt, and start with the explorers.")
@click.option(
    "--repairs", type=click.IntRange(0, MAX_REPAIRS), help="Repairs of a failed text, a round.  [default: 3]"
)
@web_option
@lab_options
@click.option("--baseline", is_flag=True, help="Make one strong call, and send it through the final audit.")
@click.option("--from", "earlier", metavar="RUN", help="Carry over that run's lemmas and dead routes.")
@click.option("--confirm", is_flag=True, help="Wait for your approval of the restated problem.")
@prompts_option
@click.option("--lean", is_flag=True, help="Formalise an audited result and have Lean check it.")
@click.option("--lean-statement", type=PATH, help="Your own Lean statement. Implies --lean.")
@click.option("--lean-project", type=PATH, help="A built Lake project to import from. Implies --lean.")
@cast_options
@endpoint_options
@run_options
def submit(
    paths: tuple[Path, ...],
    problem: Path | None,
    column: str | None,
    budget_each: Decimal | None,
    earlier: str | None,
    endpoint: Endpoint,
    options: RunFlags,
    **given: Any,
) -> int:
    """Search for a proof or disproof of the statement in PROBLEM (Markdown, text or .tex).

    Several files, a folder of them, or a table with a problem in each row make a list: each problem
    gets its own search, and --budget is for them all.

    Roles: direct, explorer, hunter, auditor, final-auditor, checker, manager, statement, writer,
    formalizer and deep-explorer. The exit code is 3 when the problem stays unresolved.

    \b
    Examples:
      producer submit examples/starter_problem.md --model simulator
      producer submit problem.md --model deepseek-v4-pro --dry-run
      producer submit problem.md --draft my_proof.md
      producer submit paper.tex --label thm:main --rounds auto --budget 25
      producer submit problem.md --role auditor=claude-opus-5-5
      producer submit problems.csv --budget 50 --budget-each 3 --detach
      producer resume --rounds 3 --hint 'Try the Schur form'
    """
    if bool(paths) == bool(problem):
        raise click.UsageError("Name one problem file, as PROBLEM or with --problem")
    paths = (problem,) if problem else paths
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import launch
    from producer.inputs.problem_lists import is_list, is_table, read_problems, sole_document
    from producer.kinds.list.drafting import draft_list
    from producer.kinds.roles.casting import choose, take_cast_flags
    from producer.kinds.search.drafting import SearchFlags, draft, drafts
    from producer.kinds.search.stored import inherit

    choices = choose(context, **take_cast_flags(given))
    if column and not any(map(is_table, paths)):
        raise click.UsageError("--column is for a table of problems")
    if is_list(paths):
        for name, flag in _FOR_ONE_PROBLEM.items():
            if (given | {"earlier": earlier})[name]:
                raise click.UsageError(f"{flag} is for one problem, and this is a list")
        flags = SearchFlags(paths[0], **given)
        members = drafts(context, flags, choices, endpoint, read_problems(paths, flags.label, column))
        budget = context.config.defaults.budget if options.budget is None else options.budget
        return launch(context, draft_list(paths, members, budget, budget_each), options)
    if budget_each is not None:
        raise click.UsageError("--budget-each is for a list, and this is one problem. Use --budget")
    inheritance = None
    if earlier:
        from producer.runs.opening import open_run

        inheritance = inherit(open_run(context, earlier))
    flags = SearchFlags(sole_document(paths[0]), **given)
    drafted = draft(context, flags, choices, endpoint, inheritance)
    code = launch(context, drafted, options)
    if flags.confirm and sys.stdin.isatty() and not options.as_json:
        from producer.cli.confirmation import confirm

        return confirm(context, drafted, options, code)
    return code
