"""How many formulas of real texts the report typesets, and whether each reads as it was written.

    pip install math-core
    python benchmarks/formulas.py texts.jsonl.gz graded.jsonl.gz

Each file has a JSON object a line, with texts under `text`, `question` or `proof`. They go through the
report's own code in Chromium. A formula's reading is its symbols in order, with its scripts, fractions, roots
and rows. It is confirmed if math-core or latex2mathml, two unrelated converters, reads the source alike.
The others are printed, for a person to compare.
"""

import argparse
import gzip
import html
import json
import os
import re
import shutil
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from math_core import LatexToMathML
from playwright.sync_api import Page, sync_playwright

from producer.report.bundle import bundle
from producer.report.typeset import Typesetter
from worker.proof.printing.tex_formula import self_contained

SHAPES = {"mfrac": "({})/({})", "mroot": "root({},{})"}
SHAPES |= dict.fromkeys(("msub", "munder"), "{}_({})") | dict.fromkeys(("msup", "mover"), "{}^({})")
SHAPES |= dict.fromkeys(("msubsup", "munderover"), "{}_({})^({})")
# The converters choose different code points for the same glyph. Each is read as the first of its group.
ALIKE = ["-−", "|∣", "‖∥", "⋅·", "*∗", "\\∖⧵", "^ˆ̂", "~˜̃∼", "¯‾―̲̄̅_", "→⃗", "'′’", "⊥⟂", "∅⌀", "…⋯", "∙•", "□◻"]
SAME = str.maketrans({other: group[0] for group in ALIKE for other in group[1:]})
UNSEEN = re.compile("[\\s\u200b\u2061-\u2064\ufe00-\ufe0f]")
# What the other converters lack. It is taken out of the source for them, and the tags' text is checked apart.
TAG = re.compile(r"\\(?:tag\*?|label)\s*\{((?:[^{}]|\{[^{}]*\})*)\}")
ROW_GAP = re.compile(r"(?<=\\\\)\[-?[\d.]+ ?[a-z]{2}\]")
READ_PAGE = """(text) => {
  const main = document.querySelector("main");
  main.innerHTML = text;
  const started = performance.now();
  enhancers.forEach((enhancer) => enhancer(main));
  const seconds = (performance.now() - started) / 1000;
  const formulas = [...main.querySelectorAll(".inline, .display")].map((span) => {
    const math = span.querySelector("math");
    const mathml = math && new XMLSerializer().serializeToString(math);
    return [span.dataset.tex ?? span.textContent, mathml, span.title];
  });
  main.querySelectorAll(".inline, .display, code").forEach((span) => span.remove());
  const prose = main.textContent;
  main.replaceChildren();
  return [formulas, prose, seconds];
}"""
OTHER = LatexToMathML(allow_unreliable_rendering=True)


def texts(path: Path) -> Iterator[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        for row in map(json.loads, file):
            yield from (row[name] for name in ("text", "question", "proof") if name in row)


def _reading(node: ElementTree.Element) -> str:
    name, parts = node.tag.rpartition("}")[2], [_reading(child) for child in node]
    inside = html.unescape(node.text or "").translate(SAME) + "".join(parts)
    if name in SHAPES:
        return SHAPES[name].format(*parts)
    if name == "menclose" and node.get("notation") in ("top", "bottom"):
        return f"{inside}{'^' if node.get('notation') == 'top' else '_'}(¯)"
    return {"msqrt": f"root({inside})", "mtr": f"{inside};", "mphantom": ""}.get(name, inside)


def reading(math: ElementTree.Element) -> str:
    primes = _reading(math).replace("″", "''").replace("‴", "'''").replace("≔", ":=").replace("...", "…")
    return UNSEEN.sub("", unicodedata.normalize("NFC", primes))


def other_readings(tex: str) -> Iterator[str]:
    tex = re.sub(r"\\(begin|end)\{(align|gather)\}", r"\\\1{\2*}", ROW_GAP.sub("", TAG.sub("", tex)))
    tex = re.sub(r"\\(?:begin|end)\{equation\*?\}", "", tex)
    tex = self_contained(tex).replace(r"\hbox", r"\text")
    with suppress(Exception):
        mathml = OTHER.convert_with_local_state(tex, displaystyle=True).replace("&ApplyFunction;", "")
        yield reading(ElementTree.fromstring(mathml))
    with suppress(Exception):
        yield reading(convert_to_element(tex))


def confirmed(tex: str, mathml: str) -> bool:
    ours = reading(ElementTree.fromstring(mathml))
    for tag in TAG.findall(tex):
        shown = next(other_readings(tag.strip("$")), tag) if "\\" in tag or "$" in tag else tag
        before, found, after = ours.rpartition(f"({UNSEEN.sub('', shown.translate(SAME))})")
        ours = before + after if found else ours
    return ours in other_readings(tex)


def measure(page: Page, path: Path) -> None:
    seen: Counter[tuple[str, str | None]] = Counter()
    refusals: Counter[str] = Counter()
    raw: Counter[str] = Counter()
    seconds = number = with_raw = 0
    for text in texts(path):
        formulas, prose, took = page.evaluate(READ_PAGE, Typesetter(text).statement(text))
        seen.update((tex, mathml) for tex, mathml, _ in formulas)
        refusals.update(why.split(" at position")[0] for _, mathml, why in formulas if not mathml)
        raw.update(commands := set(re.findall(r"\\[a-zA-Z]+", prose)))
        seconds, number, with_raw = seconds + took, number + 1, with_raw + bool(commands)
    doubtful = [(tex, mathml) for tex, mathml in seen if mathml and not confirmed(tex, mathml)]
    total, typeset = seen.total(), seen.total() - refusals.total()
    print(f"\n{path.name}: {number} texts, {total:,} formulas, {seconds:.1f} s in the browser")
    print(f"typeset: {typeset:,} ({typeset / total:.2%}); not confirmed: {sum(map(seen.get, doubtful))}")
    print(f"shown as source: {refusals.most_common()}")
    print(f"texts with a command outside any formula: {with_raw}; {raw.most_common()}")
    for tex, mathml in doubtful:
        print(f"  source: {' '.join(tex.split())}\n    ours: {reading(ElementTree.fromstring(mathml))}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", type=Path, nargs="+")
    files = parser.parse_args().files
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), chromium_sandbox=os.geteuid() != 0
        ).new_page()
        script = bundle(math=True).script
        page.set_content(f"<!doctype html><main></main><dialog></dialog><script>{script}</script>")
        for path in files:
            measure(page, path)


if __name__ == "__main__":
    main()
