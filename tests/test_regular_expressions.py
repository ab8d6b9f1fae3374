"""Before 3.11.5, as on Debian 12, a repeated group that is possessive keeps the text of its failed last try.

So `(?:ab)*+` is written `(?>(?:ab)*)`, which means the same and works everywhere. A possessive repeat of one
character, such as `[ab]*+`, is sound.
"""

import ast
import re

import pytest

from tests.support.needs import ROOT

PART = "\0"  # Stands for a value in an f-string.
# A possessive quantifier after a group, or after what may be one: a value, or the start of a fragment.
POSSESSIVE_GROUP = re.compile(rf"(?:\A|[){PART}}}]|%s)(?:[*+?]|\{{[\d,{PART}]+\}})\+")


def faults(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.JoinedStr):
            text = "".join(part.value if isinstance(part, ast.Constant) else PART for part in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str | bytes):
            text = node.value if isinstance(node.value, str) else node.value.decode("latin-1")
        else:
            continue
        # Neither an escaped character nor a set of characters is a group or a quantifier.
        if POSSESSIVE_GROUP.search(re.sub(r"\\.|\[\^?\]?(?:\\.|[^]\\])*\]", "x", text)):
            yield node.lineno


@pytest.mark.parametrize(
    "source",
    [
        '"(?:ab)*+"',
        'b"(a|bc)?+"',
        '"(?:ab){0,3}+"',
        'f"{a}++"',
        'f"(?:ab){{0,{most}}}+"',
        '"(?:a" + b + ")*+"',
        'group + "++"',
        '"{}*+".format(group)',
    ],
)
def test_a_possessive_group_is_found_however_it_is_built(source):
    assert list(faults(source))


def test_the_sound_forms_pass():
    assert not list(faults(r'''r"(?>(?:ab)*) [^()]++ \)*+ \s{0,3}+ [()*+]", f"{real}+{imaginary}i"'''))


def test_the_product_has_no_possessive_group():
    folders = ("models", "producer", "proofmill", "worker")
    files = [file for folder in folders for file in (ROOT / folder).rglob("*.py")]
    assert files
    assert [f"{file}:{line}" for file in files for line in faults(file.read_text())] == []
