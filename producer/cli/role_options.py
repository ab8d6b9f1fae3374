"""The options of the commands whose models play roles. Only click is imported, to keep `--help` quick."""

from typing import cast

import click

from producer.cli.options import PATH, together

MAX_EXPERIMENTS = 1_000
MAX_PROGRAM_SECONDS = 3_600
MAX_FINAL_AUDITORS = 25

SEATS = click.IntRange(1, MAX_FINAL_AUDITORS)

subject_option = click.option("--subject", metavar="NAME|FILE", help="The checklist.  [default: general]")
prompts_option = click.option("--prompts", type=PATH, help="A folder of prompts to use in place of ours.")
web_option = click.option(
    "--web",
    is_flag=True,
    help="Search the literature, and check citations at their sources. Queries disclose your work.",
)

# How much the roles may compute.
lab_options = together(
    click.option(
        "--experiments",
        type=click.IntRange(0, MAX_EXPERIMENTS),
        help="Programs a role may try in one task.  [default: 5]",
    ),
    click.option(
        "--program-seconds",
        type=click.IntRange(1, MAX_PROGRAM_SECONDS),
        help="Time limit of a model's program.  [default: 60]",
    ),
)

# Which model plays which role. Their values are the keyword arguments of `casting.choose`.
cast_options = together(
    click.option("--model", metavar="MODEL", help="The model for every role that is given no other."),
    click.option(
        "--role",
        "roles",
        metavar="ROLE=MODEL",
        multiple=True,
        help="A role's model, or several with commas, which its seats take in turn. Repeatable.",
    ),
    click.option(
        "--effort",
        "efforts",
        metavar="[ROLE=]EFFORT",
        multiple=True,
        help="Reasoning effort, for all roles or one. Repeatable.",
    ),
    click.option(
        "--max-tokens",
        "caps",
        metavar="[ROLE=]N",
        multiple=True,
        help="Output cap of a call, for all roles or one. Repeatable.",
    ),
    click.option("--profile", metavar="NAME", help="A named set of models, efforts and caps."),
)
# The same as objects, for `resume`.
CAST_OPTIONS = cast("list[click.Option]", click.command("resume")(cast_options(lambda: None)).params)
