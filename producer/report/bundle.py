"""The page's style and script, put together from the files in assets/."""

import base64
import hashlib
import secrets
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from markupsafe import Markup

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("page", "places", "tables", "turns", "calls", "grid")
SHARED_STYLE, SHARED_SCRIPT = "shared.css", "shared.js"
_NOTHING_ELSE = "default-src 'none'; base-uri 'none'; form-action 'none'; font-src data:"


@dataclass(frozen=True)
class Bundle:
    style: Markup
    script: Markup

    @property
    def policy(self) -> str:
        """A content security policy that admits these two and nothing else."""
        return f"{_NOTHING_ELSE}; style-src {_hash(self.style)}; script-src {_hash(self.script)}"


@dataclass(frozen=True)
class LinkedBundle:
    """A page's links to the style and script that `write_shared` has put into another folder."""

    folder: str  # From the page's own.
    # Browsers cannot check the hash of a local file, so the policy admits the two links by a nonce.
    nonce: str = field(default_factory=secrets.token_urlsafe)

    @property
    def style_url(self) -> str:
        return f"{self.folder}/{SHARED_STYLE}"

    @property
    def script_url(self) -> str:
        return f"{self.folder}/{SHARED_SCRIPT}"

    @property
    def policy(self) -> str:
        return f"{_NOTHING_ELSE}; style-src 'nonce-{self.nonce}'; script-src 'nonce-{self.nonce}'"


def _hash(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def _text(name: str) -> str:
    return (ASSETS / name).read_text(encoding="utf-8")


def _font(name: str) -> str:
    return f"url(data:font/woff2;base64,{base64.b64encode((ASSETS / name).read_bytes()).decode()})"


def _credit(folder: str) -> str:
    """A licence as a comment. Both ask to go with every copy, and a report is one."""
    return f"/*\n{_text(f'{folder}/LICENSE')}*/"


@cache
def bundle(*, math: bool) -> Bundle:
    """A page's style and script. The typesetter and its font weigh 0.7 MB, so they come only with `math`."""
    styles, scripts = (
        [_text("report.css"), _text("text.css")],
        [_text(f"scripts/{name}.js") for name in SCRIPTS],
    )
    if math:
        styles += [
            _credit("stix"),
            f'@font-face {{ font-family: "STIX Two Math"; src: {_font("stix/STIXTwoMath.woff2")}; }}',
            _text("temml/Temml-Local.css").replace("url('Temml.woff2')", _font("temml/Temml.woff2")),
            _text("math.css"),
        ]
        scripts += [_credit("temml"), _text("temml/temml.min.js"), _text("scripts/math.js")]
    return Bundle(Markup("\n".join(styles)), Markup("\n".join(scripts)))


def write_shared(folder: Path) -> float:
    """Puts the style and script into a folder, unless it has them. Returns when they last changed."""
    whole = bundle(math=True)
    # The rule hides the note that a page shows where these files are missing.
    contents = {SHARED_STYLE: f"{whole.style}\n.unstyled {{ display: none; }}", SHARED_SCRIPT: whole.script}
    for name, text in contents.items():
        if not (path := folder / name).exists() or path.read_bytes() != text.encode():
            path.write_bytes(text.encode())
    return max((folder / name).stat().st_mtime for name in contents)
