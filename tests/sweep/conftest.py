import json

import pytest
from click.testing import CliRunner

from producer.cli.main import producer
from producer.report import rendering


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a command's JSON. A list among its words becomes a JSONL file of those rows."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PROOFMILL_RESULTS_DIR", str(tmp_path / "results"))
    monkeypatch.setattr(rendering, "write_plot", lambda *_: None)

    def command(*words, as_json=True):
        for rows in (word for word in words if isinstance(word, list)):
            (tmp_path / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        words = ["rows.jsonl" if isinstance(word, list) else str(word) for word in words]
        result = CliRunner().invoke(producer, words + ["--json"] * as_json, catch_exceptions=False)
        command.stderr = result.stderr
        return json.loads(result.stdout) if as_json else result.stdout

    return command
