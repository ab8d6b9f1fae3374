"""What the commands leave at a provider: nothing that goes on costing, and no stored prompt or reply."""

import threading

import pytest

from tests.support.batches import Batches
from tests.support.needs import wait_for

SWEEP = ("sweep", "--suite", "countdown5", "--n", 3, "--arms", "lowx1", "--model", "mine", "--json")
KEY = {"MY_KEY": "a-key-for-the-test"}


@pytest.fixture
def vendor(cli):
    server = Batches("openai-responses")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    cli.configure(
        f'[models.mine]\napi = "openai-responses"\nbase_url = "{server.url}"\nkey_env = "MY_KEY"\n'
        'price = { miss = "1", output = "1" }\ndeliveries = { batch = "0.5" }'
    )
    yield server
    server.shutdown()
    server.server_close()


def test_responses_are_deleted_when_the_command_ends_or_else_by_the_next_that_has_the_key(cli, vendor):
    delete, vendor.delete = vendor.delete, lambda handler: handler.whole(500, {})
    first = cli(*SWEEP, env=KEY)
    assert (first.code, first.json["state"], len(vendor.stored)) == (0, "done", 3)
    wait_for(cli.stack_is_gone)
    assert cli("delete", first.json["run"], "--yes").code == 0
    vendor.delete = delete
    assert cli(*SWEEP, env=KEY).code == 0
    assert (len(vendor.background), vendor.stored) == (6, set())


def test_cancel_and_delete_need_the_key_while_a_batch_waits(cli, vendor):
    vendor.hold, vendor.fate = True, lambda prompt, tries: "slow" if vendor.turns else "ok"
    run = cli(*SWEEP, "--patience", "1d", "--detach", env=KEY).json["run"]
    wait_for(lambda: cli.sql("SELECT 1 FROM submissions WHERE stage = 'sent'"))
    cli("pause", run)
    wait_for(cli.stack_is_gone)
    for command in (("delete", run, "--yes"), ("cancel", run)):
        refused = cli(*command)
        assert refused.code != 0 and "MY_KEY" in refused.err and "3 calls could not be" in refused.err
    assert not vendor.batches["batch_0"].cancelled and len(vendor.stored) == 3
    cancelled = cli("cancel", run, "--json", env=KEY)
    assert (cancelled.code, cancelled.json["submitted"], cancelled.json["unsettled"]["calls"]) == (0, [], 0)
    assert vendor.batches["batch_0"].cancelled and not vendor.stored
    assert cli("delete", run, "--yes").code == 0


def test_a_resume_without_the_key_that_sent_a_batch_pauses_and_names_it(cli, vendor):
    vendor.hold = True
    run = cli(*SWEEP, "--patience", "1d", "--detach", env=KEY).json["run"]
    wait_for(lambda: cli.sql("SELECT 1 FROM submissions WHERE stage = 'sent'"))
    cli.kill_stack()
    config = cli.folder / "proofmill.toml"
    config.write_text(config.read_text().replace("MY_KEY", "NEW_KEY"))
    paused = cli("resume", run, "--json", env={"NEW_KEY": "another"}).json
    assert (paused["state"], vendor.sizes()) == ("paused", [3]) and "MY_KEY" in paused["reason"]
