"""What the page's parts share: the templates, and the files that go beside the page."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryDirectory

import resvg_py
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from models.billing.money import at_most, dollars
from producer.report.svg import Drawing
from producer.text.shares import percent
from producer.text.terminal import SIMULATED, plain

PNG_SCALE = 1.25  # For a screen; the SVG is for print. Drawing pixels is most of a small run's ending.
_HERE = Path(__file__).parent
FONTS = _HERE / "assets" / "fonts"  # For a machine that has none, such as a container.
MAX_PNG_SIDE = 4000  # Pixels. The map of a very long search would otherwise take gigabytes.
_plots_wanted = ContextVar("plots_wanted", default=True)


def _with_code(sentence: str) -> Markup:
    """One of our own messages as HTML, with its commands in backticks set as code."""
    return Markup(re.sub("`([^`]+)`", r"<code>\1</code>", str(escape(plain(sentence)))))


def _unlinked(html: Markup) -> Markup:
    """Typeset text without its links, for a place within a link."""
    return Markup(re.sub("</?a\\b[^>]*>", "", str(html)))


LOADER = FileSystemLoader([_HERE / "templates", *_HERE.parent.glob("kinds/*/templates")])
TEMPLATES = Environment(
    loader=LOADER,
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    # The marks that reorder a line are no safer on a page than in a terminal.
    finalize=lambda value: (
        plain(value) if isinstance(value, str) and not isinstance(value, Markup) else value
    ),
)
TEMPLATES.filters |= {
    "code": _with_code,
    "unlinked": _unlinked,
    "dollars": dollars,
    "at_most": at_most,
    "count": "{:,}".format,
    "percent": percent,
}
TEMPLATES.globals["SIMULATED"] = SIMULATED


def render(template: str, /, **values: object) -> Markup:
    return Markup(TEMPLATES.get_template(f"{template}.html.j2").render(values))


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A folder for files that nobody will read. It gets no plots, which take longer than the page."""
    before = _plots_wanted.set(False)
    try:
        with TemporaryDirectory(prefix="proofmill-") as folder:
            yield Path(folder)
    finally:
        _plots_wanted.reset(before)


def write_plot(drawing: Drawing, folder: Path) -> None:
    """Writes a drawing to plots/, as SVG and as PNG."""
    if not _plots_wanted.get():
        return
    svg, stem = drawing.svg(), folder / "plots" / drawing.name
    stem.parent.mkdir(exist_ok=True)
    stem.with_suffix(".svg").write_text(svg, encoding="utf-8")
    scale = min(PNG_SCALE, MAX_PNG_SIDE / max(drawing.width, drawing.height))
    stem.with_suffix(".png").write_bytes(resvg_py.svg_to_bytes(svg, zoom=scale, font_dirs=[str(FONTS)]))


def figure(drawing: Drawing, folder: Path, caption: str, narrow: Drawing | None = None) -> Markup:
    """The drawing as a part of the page, and in plots/ as SVG and PNG. A phone shows `narrow` instead."""
    write_plot(drawing, folder)
    return Markup('<figure><div class="scroll">{}{}</div><figcaption>{}</figcaption></figure>').format(
        drawing.svg(), narrow.svg() if narrow else "", caption
    )
