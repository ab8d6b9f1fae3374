"""Commands by which an author responds to the findings on a paper."""

import click

from producer.cli.options import RunFlags, as_json, resume_options, together

_finding = together(click.argument("run"), click.argument("ids", metavar="ID"))


@click.command()
@_finding
@click.argument("text")
@resume_options
def answer(run: str, ids: str, text: str, options: RunFlags) -> int:
    """Answer a finding on a paper, and have a fresh checker weigh the answer.

    ID is the finding's, or several with commas between them. The finding is cleared only if the paper was
    right as it stands.

    \b
    Example:
      producer answer RUN 3fa4c2d1 "Section 2 assumes throughout that G is finite."
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import ready_to_resume, resume_run
    from producer.kinds.audit.paper.responding import add_answer
    from producer.runs.opening import open_run

    return resume_run(context, add_answer(ready_to_resume(open_run(context, run)), ids, text), None, options)


@click.command()
@_finding
@as_json
def dismiss(run: str, ids: str, as_json: bool) -> None:
    """Set a finding on a paper aside, on your own authority. Nothing is spent.

    ID is the finding's, or several with commas between them. Every result that then passes says that it
    does so by your word.
    """
    from producer.cli.running import ready_to_resume
    from producer.cli.views.run import print_status
    from producer.context import Context
    from producer.kinds.audit.paper.responding import set_aside
    from producer.runs.opening import open_run
    from producer.runs.results import write_results

    context = Context.load()
    record = set_aside(ready_to_resume(open_run(context, run)), ids)
    write_results(context, record)
    print_status(context, record, as_json=as_json)


@click.command()
@_finding
@resume_options
def repair(run: str, ids: str, options: RunFlags) -> int:
    """Have a change to a paper proposed and audited, and write it as a diff. Your files are not touched.

    The change is to meet the finding ID, and all else that stands against the same part. If it does not
    pass, the exit code is 3, and the same command makes another attempt.
    """
    from producer.context import Context

    context = Context.for_run(options)
    from producer.cli.running import ready_to_resume, resume_run
    from producer.exit_codes import Exit
    from producer.kinds.audit.paper.responding import ask_for_repair, is_repaired
    from producer.runs.opening import open_run

    record = ask_for_repair(ready_to_resume(open_run(context, run)), ids)
    code = resume_run(context, record, None, options)
    if options.detach or code not in (Exit.OK, Exit.NOT_PROVED):
        return code
    return Exit.OK if is_repaired(record.afresh(), ids) else Exit.NOT_PROVED
