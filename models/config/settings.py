"""Settings and secrets from the environment, `.env`, and the file that `PROOFMILL_ENV_FILE` names."""

import io
import os
from pathlib import Path
from urllib.parse import quote

from dotenv import dotenv_values
from pydantic import Field, PositiveFloat

from models.frozen import Frozen
from models.textfile import read_text

PREFIX = "PROOFMILL_"
MAX_ENV_BYTES = 1_000_000


def _env_file(path: Path) -> dict[str, str]:
    text = read_text(path, "env file", MAX_ENV_BYTES, allow_empty=True)
    return {name: value for name, value in dotenv_values(stream=io.StringIO(text)).items() if value}


def environment() -> dict[str, str]:
    """All variables: the process's over those of `.env`, over the extra file's. Empty means unset."""
    local = Path(".env")
    found = _env_file(local) if local.is_file() else {}
    found |= {name: value for name, value in os.environ.items() if value}
    if extra := found.get(f"{PREFIX}ENV_FILE"):
        return _env_file(Path(extra).expanduser()) | found
    return found


def cache_folder() -> Path:
    """The folder for what can be made or fetched again."""
    return Path(environment().get("XDG_CACHE_HOME", "~/.cache")).expanduser().resolve() / "proofmill"


class Settings(Frozen):
    """The settings from the environment. Each field is the variable `PROOFMILL_<FIELD>`."""

    broker_url: str | None = Field(default=None, repr=False)
    database_url: str | None = Field(default=None, repr=False)
    results_dir: Path = Path("results")
    config: Path | None = None
    # A dead worker's jobs restart after this long; a live worker renews its leases many times within it.
    lease_seconds: PositiveFloat = 30
    # The first wait before a failed call is tried again. Each further wait doubles.
    retry_seconds: PositiveFloat = 1
    arxiv_url: str = "https://export.arxiv.org"  # The host that arXiv asks programs to use.
    theoremsearch_url: str = "https://api.theoremsearch.com"

    @classmethod
    def load(cls) -> "Settings":
        found = environment()
        names = {field: PREFIX + field.upper() for field in cls.model_fields}
        given = {field: found[name] for field, name in names.items() if name in found}
        return cls.from_user(given, f"{PREFIX}* settings")

    @property
    def results(self) -> Path:
        return self.results_dir.expanduser().resolve()

    @property
    def database(self) -> str:
        return self.database_url or f"sqlite:///{quote(os.fsencode(self.results / 'proofmill.db'))}"
