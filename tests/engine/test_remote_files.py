"""Stored responses are deleted at the provider after they are booked, whatever goes wrong on the way."""

import pytest

from tests.support import wire_formats
from tests.support.needs import wait_for
from tests.support.wire import drop
from worker.engine.collecting.cleaner import AT_ONCE

one_database = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def finish(rig, server, lanes=2, terms=None, **entry):
    run = rig.stopped(rig.submit(rig.model(server, api=server.api, **entry), terms, lanes=lanes))
    assert (run.state, run.totals().unsettled) == ("done", 0)
    return run


def test_a_deletion_follows_the_commit_and_is_tried_until_it_works(rig):
    server, booked = rig.vendor("openai-responses"), []
    troubles = [drop, *(lambda h, status=status: h.whole(status, {}) for status in (404, 429, 500))]
    delete = server.delete

    def in_trouble(handler):
        sql = "SELECT 1 FROM calls JOIN replies USING (job_id, attempt) WHERE handle = :id AND complete"
        booked.append(bool(rig.sql(sql, id=handler.path.rpartition("/")[2])))
        (troubles.pop() if troubles else delete)(handler)

    server.delete = in_trouble
    rig.node()
    finish(rig, server)
    wait_for(lambda: not rig.sql("SELECT 1 FROM remote_files"))
    assert (booked, server.stored) == ([True] * 6, set())


def test_more_than_a_round_outlast_their_worker(rig):
    server, node = rig.vendor("openai-responses"), rig.node()
    delete, server.delete = server.delete, lambda handler: handler.whole(403, {})
    finish(rig, server, lanes=AT_ONCE + 4)
    wait_for(lambda: node.idle)
    node.stop()
    rig.sql("UPDATE remote_files SET due_at = due_at + 3600, failures = 12 RETURNING path")
    server.delete = delete
    rig.node()
    wait_for(lambda: not server.stored)


@one_database
def test_a_server_that_cannot_delete_is_asked_once(rig):
    server, asked = rig.vendor("openai-responses"), []
    server.delete = lambda handler: (asked.append(handler.path), handler.whole(405, {}))
    rig.node()
    finish(rig, server)
    wait_for(lambda: not rig.sql("SELECT 1 FROM remote_files"))
    assert len(asked) == 2


@one_database
def test_a_later_stack_sends_its_key_to_no_address_but_its_own_runs(rig):
    server, node = rig.vendor("openai-responses"), rig.node(KEY="the first")
    delete, server.delete = server.delete, lambda handler: handler.whole(500, {})
    finish(rig, server, key_env="KEY")
    node.stop()
    rig.sql("UPDATE runs SET stack = 'here' RETURNING id")
    server.delete = delete
    node = rig.node(KEY="another provider's")
    finish(rig, other := rig.vendor("openai-responses"), key_env="KEY")
    wait_for(lambda: not other.stored and node.idle)
    assert len(server.stored) == 2


@one_database
def test_a_response_that_has_ended_when_it_is_created_is_deleted_too(rig):
    server = rig.vendor("openai-responses")

    def at_once(handler):
        handle = server._background(handler.seen)["id"]
        handler.whole(200, wire_formats.response(handle, "completed", server.background[handle]))

    server.respond = at_once
    rig.node()
    finish(rig, server)
    wait_for(lambda: not server.stored)
    assert len(server.deleted) == len(server.requests) == 2
