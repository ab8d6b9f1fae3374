import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from click.testing import CliRunner

from models.config.catalog import Catalog, check_key
from models.config.file import Config, ModelEntry
from models.config.settings import Settings, environment
from models.errors import UserError
from models.spec import ModelSpec
from producer.cli.commands.models import models

ELSEWHERE = "http://127.0.0.1:9000"
MINE = '[models.mine]\napi = "deepseek"\nkey_env = "MY_KEY"\nfree = true\n'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "DEEPSEEK_API_KEY", "OPENAI_API_KEY", "PROOFMILL_CONFIG", "PROOFMILL_ENV_FILE":
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def resolve(folder):
    def model(alias, config="", **one_off):
        (folder / "proofmill.toml").write_text(config)
        return Catalog(Config.load(Settings())).resolve(alias, ModelEntry(**one_off))

    return model


def test_every_shipped_model_resolves_and_only_the_simulator_is_play_money():
    catalog = Catalog(Config())
    shipped = [catalog.resolve(alias) for alias in catalog.aliases()]
    assert [model.alias for model in shipped if model.simulated] == ["simulator"]
    assert all(ModelSpec.model_validate(model.stored()) == model for model in shipped)


def test_calling_a_model_simulated_gives_it_no_price(resolve):
    with pytest.raises(UserError, match="No price is known for mine"):
        resolve("mine", "[models.mine]\nsimulated = true\n")


def test_a_shipped_model_at_another_address_keeps_its_format_and_price_but_not_its_key(resolve):
    moved, usual = resolve("deepseek-v4-pro", base_url=ELSEWHERE), resolve("deepseek-v4-pro")
    assert (moved.api, moved.tariff, moved.key_env) == ("deepseek", usual.tariff, None)


@pytest.mark.parametrize(
    ("alias", "config", "one_off", "key_env"),
    [
        ("deepseek-flash", "", {}, "DEEPSEEK_API_KEY"),
        ("deepseek-flash", "", {"base_url": "https://API.deepseek.com/beta"}, "DEEPSEEK_API_KEY"),
        ("deepseek-flash", "", {"base_url": "http://api.deepseek.com"}, None),
        ("deepseek-flash", "", {"base_url": "https://api.deepseek.com.example.org"}, None),
        ("deepseek-flash", "", {"base_url": ELSEWHERE, "key_env": "DEEPSEEK_API_KEY"}, "DEEPSEEK_API_KEY"),
        ("deepseek-flash", '[models.deepseek-flash]\nbase_url_env = "URL"', {}, None),
        ("other", "", {"base_url": ELSEWHERE, "free": True}, None),
        ("simulator", "", {}, None),
        ("mine", MINE, {}, "MY_KEY"),
        ("mine", MINE, {"base_url": ELSEWHERE}, None),
        ("mine", MINE, {"api": "vllm"}, None),
        ("mine", MINE, {"api": "anthropic"}, "ANTHROPIC_API_KEY"),
        ("mine", f'{MINE}base_url = "{ELSEWHERE}"', {"api": "vllm"}, "MY_KEY"),
        ("mine", f'{MINE}base_url = "{ELSEWHERE}"', {"base_url": "http://127.0.0.1:9001"}, None),
    ],
)
def test_a_key_goes_only_to_the_host_it_was_named_for(resolve, alias, config, one_off, key_env):
    assert resolve(alias, config, **one_off).key_env == key_env


@pytest.mark.parametrize(("api", "port"), [("vllm", 8000), ("llama.cpp", 8080), ("ollama", 11434)])
def test_a_local_server_needs_no_address(resolve, api, port):
    assert resolve("qwen3", api=api, free=True).base_url.startswith(f"http://127.0.0.1:{port}")


@pytest.mark.parametrize("typed", ["/v1", "/v1/", "/v1/chat/completions", "/v1 "])
def test_an_address_is_understood_as_people_paste_it(resolve, typed):
    assert resolve("other", base_url=ELSEWHERE + typed, free=True).base_url == f"{ELSEWHERE}/v1"


def test_a_small_context_leaves_room_for_the_prompt(resolve):
    assert resolve("mine", f"{MINE}context = 8192").max_output == 4096
    assert resolve("mine", f"{MINE}context = 8192\nmax_output = 6000").max_output == 6000


@pytest.mark.parametrize(
    ("api", "name", "writes"),
    [
        ("anthropic", "claude-next", (Decimal("0.125"), Decimal("0.2"))),
        ("openrouter", "anthropic/claude-next", (Decimal("0.125"), Decimal("0.2"))),
        ("openai-responses", "gpt-6.4-sol", (Decimal("0.125"), None)),
        ("openai-responses", "gpt-5.5-pro", (None, None)),
    ],
)
def test_a_price_is_exact_and_includes_the_vendors_cache_writes(resolve, api, name, writes):
    model = resolve(name, api=api, price={"miss": 0.1, "output": 3})
    rates = model.tariff.periods[0].rates
    assert (rates.miss, rates.cache_write, rates.cache_write_1h) == (Decimal("0.1"), *writes)


def test_gpt_6_has_its_input_limit_and_terra_can_stop_thinking(resolve):
    names = [alias for alias in Catalog(Config()).aliases() if alias.startswith("gpt-6")]
    assert {resolve(name).context for name in names} == {922_000}
    assert "off" in resolve("gpt-6.1-terra").efforts


def test_the_idle_limit_is_above_deepseeks_ten_minutes_even_in_a_spec_stored_without_one(resolve):
    stored = resolve("deepseek-flash").stored()
    assert stored.pop("idle_seconds") > 600
    assert ModelSpec.model_validate(stored).idle_seconds > 600


@pytest.mark.parametrize(
    ("alias", "config", "words"),
    [
        ("deepseek-reasoner", "", "--model deepseek-flash --effort high"),
        ("deepseek-chat", "", "--model deepseek-flash --effort off"),
        ("mine", f'{MINE}name = "deepseek-chat"', "withdrawn"),
        ("DeepSeek-V4-Pro", "", "Did you mean deepseek-v4-pro"),
        ("mine", "[models.mine", "not valid TOML.*line|not valid TOML.*end"),
        ("mine", "[model.mine]", "model: no such setting"),
        ("mine", f"{MINE}contxt = 5", "models.mine.contxt: no such setting"),
        ("mine", f"{MINE}context = -5", "models.mine.context"),
        ("mine", f'{MINE}prices = "deepseek-flash"', "only one of"),
        ("mine", f'{MINE}default_effort = "medium"', "no effort 'medium'. Use one of: off, low"),
        ("mine", f'{MINE}base_url = "localhost:8000"', "give an address such as"),
        ("mine", f'{MINE}base_url = "http://host:port"', "base_url"),
        ("mine", f'{MINE}base_url = "http://[::1"', "base_url"),
        ("mine", f'{MINE}base_url = "https://me:sk-secret@host"', "no password"),
        ("mine", '[models.mine]\nkey_env = "sk-secret"', "name of a variable"),
        ("mine", '[models.mine]\napi_key = "sk-secret"', "no such setting"),
        ("mine", '[models.mine]\napi = "gemini"', "unknown api 'gemini'"),
        ("mine", '[models.mine]\nprices = "none"', "no price table"),
        ("mine", "[models.mine]\nfree = false", "No price is known"),
        ("mine", "[models.mine]\nprice = { miss = -1, output = 1 }", "price.miss"),
        ("mine", "[models.mine]\nprice = { miss = nan, output = 1 }", "price.miss"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(resolve, alias, config, words):
    with pytest.raises(UserError, match=words) as raised:
        resolve(alias, config)
    assert "\n" not in str(raised.value)
    assert "sk-secret" not in str(raised.value)


@pytest.mark.parametrize(("key", "words"), [(" ", "PROOFMILL_ENV_FILE"), ("“sk-1”", "Paste it again")])
def test_a_missing_or_mangled_key_is_caught_before_any_call(resolve, key, words):
    with pytest.raises(UserError, match=words):
        check_key(resolve("deepseek-flash"), {"DEEPSEEK_API_KEY": key})


def test_keys_come_from_the_environment_then_dotenv_then_the_extra_file(folder, monkeypatch):
    (folder / ".env").write_bytes(
        b'\xef\xbb\xbfA_KEY=near\r\nexport B_KEY="near"\r\nPROOFMILL_ENV_FILE=far.env\r\n'
    )
    (folder / "far.env").write_text("A_KEY=far\nB_KEY=far\nC_KEY=far\n")
    monkeypatch.setenv("A_KEY", "own")
    assert [environment()[name] for name in ("A_KEY", "B_KEY", "C_KEY")] == ["own", "near", "far"]


def test_the_list_says_which_keys_are_found_and_shows_none(folder):
    (folder / ".env").write_text("DEEPSEEK_API_KEY=sk-secret\n")
    (folder / "proofmill.toml").write_text('[models."[red]mine"]\nfree = true\n[models.priceless]\n')
    table, data = (
        CliRunner().invoke(models, flags, catch_exceptions=False).output for flags in ([], ["--json"])
    )
    assert "sk-secret" not in table + data
    for words in "DEEPSEEK_API_KEY: found", "OPENAI_API_KEY: not found", "[red]mine", "No price is known":
        assert words in table
    listed = {entry["model"]: entry for entry in json.loads(data)["models"]}
    assert [listed[name]["key_found"] for name in ("deepseek-flash", "gpt-6-luna", "simulator")] == [
        True,
        False,
        None,
    ]
    assert listed["simulator"]["price"] == {"hit": "0.022", "miss": "0.66", "output": "1.98"}
    assert [fault["model"] for fault in json.loads(data)["unusable"]] == ["priceless"]


@pytest.mark.parametrize(("alias", "key"), [("gemini-4-neon", "GEMINI_API_KEY"), ("grok-4.7", "XAI_API_KEY")])
def test_gemini_and_grok_have_their_own_keys_and_second_hand_prices(resolve, alias, key):
    model = resolve(alias)
    assert (model.api, model.key_env, resolve(alias, base_url=ELSEWHERE).key_env) == (
        "openai-chat",
        key,
        None,
    )
    assert "litellm" in model.tariff.periods[-1].quoted_by
    assert resolve(alias, price={"miss": 1, "output": 2}).tariff.periods[-1].quoted_by is None


@pytest.mark.parametrize(
    ("alias", "changes", "hours", "delivery"),
    [
        ("gpt-6-luna", {}, 0.1, "standard"),
        ("gpt-6-luna", {}, 8, "flex"),
        ("gpt-6-luna", {}, 24, "batch"),
        ("gpt-6.2-sol", {}, 1.9, "standard"),
        ("gpt-6.2-sol", {}, 2, "2h"),
        ("gpt-6.2-sol", {"base_url": ELSEWHERE}, 23, "8h"),
        ("gpt-6.2-sol", {"price": {"miss": 1, "output": 2}}, 24, "batch"),
        ("gpt-6.2-sol", {"api": "openai-chat"}, 8, "standard"),
        ("gpt-6.2-sol", {"deliveries": {}}, 24, "standard"),
        ("gpt-6.2-sol", {"free": True}, 24, "standard"),
        ("claude-opus-5-5", {}, 23, "standard"),
        ("claude-opus-5-5", {}, 48, "batch"),
        ("claude-code", {}, 48, "standard"),
        ("mine", {"api": "openrouter", "prices": "gpt-6-luna"}, 48, "flex"),
    ],
)
def test_the_cheapest_delivery_that_fits_is_chosen(resolve, alias, changes, hours, delivery):
    model = resolve(alias, **changes).model_copy(update={"patience": hours * 3600})
    assert model.delivery(datetime.now(UTC)) == delivery


def test_a_delivery_that_the_backend_lacks_is_refused(resolve):
    with pytest.raises(UserError, match="cannot have the delivery batch: deepseek has none"):
        resolve("mine", MINE + "deliveries = { batch = 0.5 }")
