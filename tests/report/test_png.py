from functools import partial

import resvg_py

from producer.report.rendering import MAX_PNG_SIDE, figure
from producer.report.svg import Drawing


def png(folder, title="", label="", height=60):
    drawing = Drawing("plot", title, height, simulated=False)
    drawing.text(16, 50, label)
    figure(drawing, folder, "")
    return (folder / "plots/plot.png").read_bytes()


def test_text_shows_on_a_machine_with_no_fonts(tmp_path, monkeypatch):
    monkeypatch.setattr(resvg_py, "svg_to_bytes", partial(resvg_py.svg_to_bytes, skip_system_fonts=True))
    texts = [{}, {"title": "A"}, {"title": "B"}, {"label": "α"}, {"label": "≤"}]
    assert len({png(tmp_path, **text) for text in texts}) == len(texts)


def test_a_tall_drawing_is_scaled_down(tmp_path):
    assert int.from_bytes(png(tmp_path, height=50_000)[20:24]) == MAX_PNG_SIDE
