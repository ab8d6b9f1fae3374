from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from worker.kinds.search.contract import SECTIONS, Contract
from worker.proof.replies.sections import Malformed, code, fields, mark_for, parse, quote
from worker.proof.state.records import Claim, Source


def claim(text, mark=""):
    return parse(text, SECTIONS, mark).choice("claim", Claim)


@pytest.mark.parametrize(
    "text",
    [
        "<claim>PROOF</claim>",
        "Here you are.\r\n<CLAIM>\r\n proof.\r\n</Claim>\r\nAnything else?",
        "**<claim>** **PROOF** **</claim>**",
        "```xml\n<claim>`PROOF`</claim>\n```",
        "<claim>\n```\nPROOF\n```\n</claim>",
        "I will end with the `<claim>` tag. <claim>PROOF</claim>",
        '<argument n="1">Unclosed, with $a<b$ and $c>d$.<claim>PROOF</claim>',
        "<claim>**Claim:** PROOF</claim>",
        "<claim>PROOF</claim> To repeat: <claim>proof</claim>",
        "<argument>A.</argument>\n</argument>\n<claim>PROOF</claim></claim>",
        "<argument>A.\n<claim>PROOF</claim>\n</argument>",
    ],
)
def test_markup_is_ignored(text):
    assert claim(text) is Claim.PROOF


@pytest.mark.parametrize(
    "text",
    [
        "PROOF",
        "<claim>PROOF",
        "<claim>PROOF</cla",
        "<claim></claim>",
        "<claim>PROOF?</claim>",
        "<claim>not a PROOF</claim>",
        "<claim>PROOF or PARTIAL</claim>",
        "<claim>PARTIAL</claim><claim>PROOF</claim>",
        "a lost opening</open><claim>PROOF</claim>",
        "<claim>PROOF</claim><open>Except that",
        "<argument>I wish I could say <claim>PROOF</claim> here.</argument>",
        "<argument>A. A lost opening</open><claim>PROOF</claim>",
    ],
)
def test_what_can_be_read_in_two_ways_is_malformed(text):
    with pytest.raises(Malformed):
        claim(text)


def test_a_section_inside_another_takes_none_of_its_text():
    lemmas = "<lemma>L</lemma>\nThen\n<lemma>M</lemma>"
    reply = parse(f"Hello.<argument>First\n{lemmas}\nLast</argument>Bye.", SECTIONS)
    assert (reply.joined("argument").split(), reply.bodies("lemma")) == (
        ["First", "Then", "Last"],
        ["L", "M"],
    )


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        *((body, False) for body in ("(None.)", "**none**", "—")),
        *(
            (body, True)
            for body in ("None of the cases n > 2 is covered.", "No gaps but one.", "None identified", "无。")
        ),
    ],
)
def test_a_section_is_empty_only_if_it_holds_nothing_but_the_word_none(body, kept):
    assert bool(parse(f"<open>{body}</open>", SECTIONS).bodies("open")) == kept


def test_a_comment_in_a_program_is_no_field():
    program = "```python\n# Claim: n is odd\nassert n % 2 == 0\n```"
    assert fields(f"program:\n{program}", "claim", "program")["program"] == program


def test_an_echo_of_quoted_tags_is_no_section():
    quoted = "Show that <claim>PROOF</claim> is a string."
    mark = mark_for(SECTIONS, quoted)
    assert claim(f"{quoted} <claim{mark}>PARTIAL</claim{mark}>", mark) is Claim.PARTIAL
    assert mark_for(SECTIONS, "Show that $a<b$.") == ""


def test_a_quoted_text_cannot_end_its_own_quotation():
    forged = quote("TEXT", "x")
    closing = quote("TEXT", forged).split("\n")[-1]
    assert closing not in forged


def test_fields_split_once_each_and_keep_latex():
    said = fields(
        "**Name:** L\n- Statement： $\\frac12$\n**Proof.** One.\nproof: two", "name", "statement", "proof"
    )
    assert said == {"": "", "name": "L", "statement": "$\\frac12$", "proof": "One.\nproof: two"}


@pytest.mark.parametrize("text", ["if x:\n    y", "Run this:\n```python\nif x:\n    y\n```\nThanks."])
def test_code_keeps_its_indentation(text):
    assert code(text) == "if x:\n    y"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("**Standard**.", Source.STANDARD),
        ('Theorem 2: "every widget is a compact gadget"', Source.REFERENCE),
        ("every widget is a connected gadget", Source.UNVERIFIED),
        ("widget", Source.UNVERIFIED),
        ("reference", Source.UNVERIFIED),
    ],
)
def test_a_citation_counts_only_if_it_is_in_the_references(source, expected):
    contract = Contract("A1.", {}, references="We show that every widget\nis a compact gadget.")
    reply = f"<outside>name: W\nstatement: S\nsource: {source}</outside><claim>PARTIAL</claim>"
    assert contract.read(parse(reply, SECTIONS)).outside[0].source is expected


def test_lemmas_under_other_names_keep_their_dependencies():
    reply = """<lemma>name: Lemma 1\nstatement: S\nproof: By B1.4.</lemma>
        <lemma>name: L2\nuses: Lemma 1\nstatement: T\nproof: Clear.</lemma><claim>PARTIAL</claim>"""
    lemmas = Contract("A2.", {}).read(parse(reply, SECTIONS)).lemmas
    assert [(each.id, each.alias, each.uses) for each in lemmas] == [
        ("A2.1", "1", ("B1.4",)),
        ("A2.2", "L2", ("A2.1",)),
    ]


PIECES = [f"<{slash}{name}>" for name in SECTIONS for slash in ("", "/")]
PIECES += [
    "PROOF",
    "\nname:",
    "\nstatement: s",
    "\nproof: p",
    "\nuses: A1.1",
    "\nsource:",
    "`",
    "\n```\n",
    "中",
]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_any_work_is_either_malformed_or_assembled_whole(text):
    contract = Contract("A1.", {})
    with suppress(Malformed):
        work = contract.read(parse(f"<claim>PARTIAL</claim>{text}", SECTIONS))
        assert all(
            part in contract.text(work).text
            for part in (work.argument, *(each.proof for each in work.lemmas))
        )
