"""One definition of a command or an environment, in any of the ways that LaTeX has."""

import re
from dataclasses import dataclass

from worker.documents.spans import Span
from worker.documents.tex.parsing import Tex, Token

PARAMETER = re.compile(r"#([1-9#])")

_COMMANDS = ("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand", "newrobustcmd")
_XPARSE = ("New", "Renew", "Provide", "Declare")
_PRIMITIVES = ("def", "gdef", "edef", "xdef")
# What follows the name. Of the groups, the last is the body, or the last two for an environment.
_FORMS = {
    **dict.fromkeys(_COMMANDS, "[[."),
    **dict.fromkeys(("newenvironment", "renewenvironment"), "[[.."),
    **dict.fromkeys(("NewEnviron", "RenewEnviron"), "[[{"),
    **{f"{verb}DocumentCommand": "{{" for verb in _XPARSE},
    **{f"{verb}DocumentEnvironment": "{{{" for verb in _XPARSE},
    "DeclareMathOperator": "{",
    "DeclareMathAlphabet": "{{{{",
    "DeclarePairedDelimiter": "..",
    "DeclarePairedDelimiterX": "[..{",
}
DEFINERS = frozenset((*_FORMS, *_PRIMITIVES, "let"))
BOXES = frozenset(("newtcolorbox", "renewtcolorbox"))  # They define an environment's look, and no more.
_FORMS |= dict.fromkeys(BOXES, "[[{")

_PARAMETER_TEXT = re.compile(r"[^{}\n]{0,40}(?:\n[ \t]*)?(?=\{)")
_ALIAS = re.compile(r"\s?[ =]*(\\(?:[a-zA-Z@]+|.)|[^\s{}])")
_SPECIFIER = re.compile(r"\s*\+?(?:m|o|O\{([^{}]*)\})\s*")


@dataclass(frozen=True)
class Definition:
    definer: str  # Such as "newcommand".
    name: str  # A command's has its backslash.
    span: Span
    groups: tuple[str, ...]  # All that stands in braces after the name.
    form: str | None = ""  # Of its arguments, as `Tex.spans` takes it. None if only TeX could find them.
    default: str = ""  # Of its option.

    @property
    def is_environment(self) -> bool:
        return "nviron" in self.definer

    @property
    def body(self) -> str:
        """What a call stands for. For an environment, what its beginning does."""
        return self.groups[-2 if self.definer.endswith("nvironment") else -1]


def _primitive(tex: Tex, token: Token, name: str, position: int) -> Definition | None:
    if (parameters := _PARAMETER_TEXT.match(tex.text, position)) is None:
        return None
    [body], end = tex.spans(parameters.end(), "{")
    given = re.sub(r"%.*\s*", "", parameters[0]).lstrip()
    form = "." * given.count("#") if re.fullmatch(r"(?:#+\d)*", given) else None
    return body and Definition(token.name, name, Span(token.start, end), (body.of(tex.text),), form)


def _xparse(specification: str) -> tuple[str | None, str]:
    if _SPECIFIER.sub("", specification):
        return None, ""
    each = list(_SPECIFIER.finditer(specification))
    return "".join("." if one[0].strip(" +") == "m" else "[" for one in each), (each and each[0][1]) or ""


def definition_at(tex: Tex, token: Token) -> Definition | None:
    """The definition that one of the DEFINERS or BOXES starts. None if it is incomplete."""
    (_, name), position = tex.arguments(token.end, "*.")
    if token.name == "let":
        alias = _ALIAS.match(tex.text, position)
        return alias and Definition("let", name, Span(token.start, alias.end()), (alias[1],))
    if token.name in _PRIMITIVES:
        return _primitive(tex, token, name, position)
    spans, end = tex.spans(position, _FORMS[token.name])
    groups = [span for kind, span in zip(_FORMS[token.name], spans, strict=True) if kind != "["]
    if not name or None in groups:
        return None
    texts = [span.of(tex.text) if span else "" for span in spans]
    form: str | None = ""
    default = ""
    if _FORMS[token.name].startswith("[[") and re.fullmatch(r"\s*[1-9]\s*", texts[0]):
        form, default = ("[" if spans[1] else ".") + "." * (int(texts[0]) - 1), texts[1]
    elif "Document" in token.name:
        form, default = _xparse(texts[0])
    return Definition(token.name, name, Span(token.start, end), tuple(texts[-len(groups) :]), form, default)
