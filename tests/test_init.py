import json
import re
import tomllib

from click.testing import CliRunner

from models.config.catalog import Catalog
from models.config.file import Config
from models.config.settings import Settings
from producer.cli.commands.init import init
from worker.planning.templates import load_prompts


def run_init(folder):
    return json.loads(CliRunner().invoke(init, [str(folder), "--json"], catch_exceptions=False).output)


def test_the_files_change_nothing_until_edited(tmp_path):
    run_init(tmp_path / "new")
    assert Config.load(Settings(config=tmp_path / "new/proofmill.toml")) == Config()
    assert load_prompts(tmp_path / "new/prompts") == load_prompts()


def test_every_commented_setting_works(tmp_path):
    run_init(tmp_path)
    text = re.sub(r"(?m)^# (?=\[|[\w.-]+ = )", "", (tmp_path / "proofmill.toml").read_text())
    config = Config.from_user(tomllib.loads(text), "proofmill.toml")
    assert config.defaults.model_copy(update={"daily_budget": None}) == Config().defaults
    assert [Catalog(config).resolve(alias, None).api for alias in config.models] == [
        "openai-chat",
        "llama.cpp",
    ]


def test_nothing_is_overwritten(tmp_path):
    config = tmp_path / "proofmill.toml"
    config.write_text("# mine")
    assert run_init(tmp_path)["kept"] == [str(config)]
    assert run_init(tmp_path)["written"] == []
    assert config.read_text() == "# mine"
