"""Where the shipped data folders are: inside this package in a wheel, beside it in a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

CONFIGS = _ROOT / "configs"
LEAN = _ROOT / "lean"
PROMPTS = _ROOT / "prompts"
