"""Sees a run that this producer started to its stop: the stack, Ctrl-C, the results and the exit code."""

import signal

import click

from models import documents, fleet, queue, runs
from models.documents import Items
from models.plural import counted
from models.schema import open_database
from models.settings import environment
from models.spec import RunSpec
from models.stored_run import RunRecord
from models.terms import Terms
from producer.context import Context
from producer.exit_codes import Exit
from producer.follow import Follower
from producer.options import RunOptions
from producer.status import exit_code
from producer.terminal import one_line, plain
from producer.views.run import next_step, print_status
from producer.workload import Draft
from worker.engine.restart import restart


class Supervisor:
    """With no stack in its context, a fleet does the work. `start` and `resume` return the exit code."""

    def __init__(self, context: Context, options: RunOptions, spec: RunSpec) -> None:
        self._context = context
        self._options = options
        self._spec = spec
        self._stack = context.stack
        self._run_id = runs.new_id()
        self._interrupts = 0
        if self._stack:
            self._stack.start_if_none()
        self._database = open_database(context.settings)
        if url := context.settings.broker_url:
            from producer.fleet.broker import claim_broker

            with self._database.read() as tx:
                database_id = fleet.database_id(tx)
            claim_broker(url, database_id)

    def start(self, draft: Draft, terms: Terms) -> int:
        self._attach()
        with self._database.write() as tx:
            runs.create(tx, self._run_id, plain(draft.title), self._spec, terms)
            documents.store(tx, self._run_id, "material", draft.material)
            documents.store_items(tx, self._run_id, draft.items)
        return self._see_through()

    def resume(self, run_id: str, terms: Terms, items: Items | None, *, retry_failed: bool) -> int:
        self._run_id = run_id
        self._attach()
        restart(
            self._database,
            run_id,
            terms,
            self._spec,
            items,
            retry_failed=retry_failed,
            unsettled_usd=self._options.release_unsettled,
        )
        return self._see_through()

    def _attach(self) -> None:
        if self._stack:
            names = {
                name for model in self._spec.models.values() for name in (model.key_env, model.base_url_env)
            }
            self._stack.attach(
                self._run_id, {name: value for name, value in environment().items() if name in names}
            )

    def _see_through(self) -> int:
        if not self._options.detach:
            self._follow()
        if self._stack:
            self._stack.close()
        run, options = RunRecord.load(self._database, self._run_id), self._options
        if not options.detach and self._interrupts < 2:
            from producer.results import write_results

            write_results(self._context, run)
        if options.detach and not options.as_json:
            click.echo(f"Started {run.id}. To follow it: producer watch {run.id}")
        else:
            status = print_status(self._context, run, as_json=options.as_json)
            if options.as_json and run.state is not runs.State.DONE and run.reason:
                click.echo(f"{one_line(run.reason, 600)} {next_step(status) or ''}", err=True)
        return Exit.INTERRUPTED if self._interrupts and run.state is not runs.State.DONE else exit_code(run)

    def _follow(self) -> None:
        run = RunRecord.load(self._database, self._run_id)
        follower = Follower(run, self._context.settings, self._options.progress_file)
        follower.say(f"Run {run.id}")
        answered = 0

        def each_poll(run: RunRecord) -> bool:
            nonlocal answered
            if answered < self._interrupts:
                seen = self._interrupts
                follower.say(self._pause())
                answered = seen
            elif self._stack and self._stack.lost:
                follower.say("The embedded worker died. Starting another; stored replies are kept.")
                self._attach()
                if run.state is runs.State.RUNNING:
                    restart(self._database, run.id, run.terms, run.spec)
            return answered < 2

        previous = signal.signal(signal.SIGINT, self._on_interrupt)
        try:
            from producer.report.page import preload  # Only now, when it delays no call.

            preload(run.kind)
            follower.until_stopped(each_poll)
        finally:
            signal.signal(signal.SIGINT, previous)

    def _on_interrupt(self, *_: object) -> None:
        """The third is not put off until the next poll, which a database outage may be holding up."""
        self._interrupts += 1
        if self._interrupts > 2:
            raise KeyboardInterrupt

    def _pause(self) -> str:
        with self._database.write() as tx:
            runs.stop(tx, self._run_id, runs.State.PAUSED, "Interrupted by Ctrl-C.")
            flying = counted(len(queue.in_flight(tx, self._run_id)), "call")
        if self._interrupts == 1:
            return (
                f"Pausing, with {flying} in flight. They are paid for, so they may finish; "
                f"Ctrl-C again to leave now. To go on later: producer resume {self._run_id}"
            )
        return f"Leaving. The worker still stores the {flying} in flight; `producer cancel` stops them."
