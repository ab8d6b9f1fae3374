"""A model's `extra_body` reaches the server, and can change nothing that the ledger relies on."""

import pytest

from models.config.catalog import Catalog
from models.config.file import Config
from models.config.settings import Settings
from models.errors import UserError
from models.sampling import accepted, sampling
from tests.support.backends import HTTP, attempt
from worker.providers import call


@pytest.fixture
def configured(tmp_path):
    def model(extra, api="vllm"):
        (path := tmp_path / "proofmill.toml").write_text(
            f'[models.mine]\napi = "{api}"\nfree = true\n[models.mine.extra_body]\n{extra}'
        )
        return Catalog(Config.load(Settings(config=path))).resolve("mine")

    return model


@pytest.mark.parametrize("api", HTTP)
def test_every_backend_sends_the_fields_beside_its_own(wire, api):
    server, extra = wire(api), {"min_p": 0.05, "provider": {"order": ["a"]}}
    call(attempt(api, server.url))
    call(attempt(api, server.url, entry={"extra_body": extra}))
    plain, extended = (seen.body for seen in server.requests if seen.method == "POST")
    assert extended == plain | extra | {"provider": plain.get("provider", {}) | extra["provider"]}


def test_a_table_is_merged_with_ours_and_a_setting_is_recorded_as_sent(wire):
    server, entry = wire("ollama"), {"extra_body": {"options": {"seed": 1, "temperature": 0.2}}}
    call(trying := attempt("ollama", server.url, entry=entry, temperature=0.7))
    sent = server.requests[0].body["options"]
    assert (sent["seed"], sent["temperature"], sent["num_predict"]) == (1, 0.2, 2000)
    assert sampling(trying.model, trying.request) == {"temperature": 0.2}
    assert "temperature" not in accepted(trying.model, "high")


def test_numbers_and_text_keep_their_types(configured):
    model = configured('min_p = 0.05\nuser = "0.05"\nseed = 1\nmore = [{ on = true, weight = 1e-1 }]')
    assert model.stored()["extra_body"] == {
        "min_p": 0.05, "user": "0.05", "seed": 1, "more": [{"on": True, "weight": 0.1}]
    }  # fmt: skip


@pytest.mark.parametrize(
    ("extra", "words"),
    [
        ('model = "dearer"', "model, which changes the model"),
        ('models = ["a", "b"]', "changes the model"),
        ('service_tier = "priority"', "changes the price"),
        ('plugins = [{ id = "web" }]', "changes the price"),
        ("N = 4", "number of replies"),
        ("max_completion_tokens = 9", "length of replies"),
        ("options.num_predict = -1", "options.num_predict"),
        ("options = 1", "must be a table"),
        ("generationConfig.maxOutputTokens = 9", "length of replies"),
        ("extra_body.google.thinking_config.thinking_budget = 9", "--effort"),
        ('reasoning.mode = "pro"', "--effort"),
        ("stream = false", "collect the reply"),
        ("when = 2026-01-01", "in quotes"),
        ("min_p = nan", "in quotes"),
        ("a" + ".a" * 30 + " = 1", "nested"),
    ],
)
def test_a_field_that_would_change_the_bill_is_refused(configured, extra, words):
    with pytest.raises(UserError, match=f"extra_body: .*{words}"):
        configured(extra)


def test_an_agent_cli_takes_none(configured):
    with pytest.raises(UserError, match="Take out its extra_body"):
        configured("seed = 1", "codex")
