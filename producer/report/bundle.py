"""The page's style and script, put together from the files in assets/."""

import base64
import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from markupsafe import Markup

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("page", "places", "tables", "calls", "grid")


@dataclass(frozen=True)
class Bundle:
    style: Markup
    script: Markup

    @property
    def policy(self) -> str:
        """A content security policy that admits these two and nothing else."""
        return (
            "default-src 'none'; base-uri 'none'; form-action 'none'; font-src data:; "
            f"style-src {_hash(self.style)}; script-src {_hash(self.script)}"
        )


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
    styles, scripts = [_text("report.css")], [_text(f"scripts/{name}.js") for name in SCRIPTS]
    if math:
        styles += [
            _credit("stix"),
            f'@font-face {{ font-family: "STIX Two Math"; src: {_font("stix/STIXTwoMath.woff2")}; }}',
            _text("temml/Temml-Local.css").replace("url('Temml.woff2')", _font("temml/Temml.woff2")),
            _text("math.css"),
        ]
        scripts += [_credit("temml"), _text("temml/temml.min.js"), _text("scripts/math.js")]
    return Bundle(Markup("\n".join(styles)), Markup("\n".join(scripts)))
