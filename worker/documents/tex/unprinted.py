"""What LaTeX is sure not to print. In any doubt the text stays, since a false claim could hide in it."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from worker.documents.spans import MarkupError, Span
from worker.documents.tex.definitions import DEFINERS, Definition
from worker.documents.tex.parsing import MAX_NESTING, Tex, Token

_CONDITIONAL = re.compile(
    r"if(?:|x|cat|num|dim|odd|[vhm]mode|inner|void|[hv]box|eof|true|false|case|defined|csname|fontchar"
    r"|pdf|(?:pdf|xe|lua)tex|@\w+)"
)
# Commands that only look like conditionals: they take arguments, and no \fi.
_LOOKALIKE = re.compile(r"iff|ifthenelse|iftoggle|ifbool\w*|ifblank|if(?:str|def|cs|num|dim|undef)\w*")
_ZERO = re.compile(r"[ ]?0\s")  # "\if0" and a space, a common way to say "\iffalse".
_QUOTING = ("string", "noexpand", "meaning", "unless", "expandafter", "ifx", "ifdefined", "newif", "show")
_NOTHING = re.compile(r"(?>(?:\s|%[^\n]*|\\(?:relax|ignorespaces|unskip|xspace|@[be]sphack)\b|\{\})*)")
_SETTER = re.compile(r"(.+)(true|false)")
_NAMES_SWITCH = ("setboolean", "setbool", "booltrue", "boolfalse")
_EXCLUDES = ("excludecomment", "excludeversion")
_INCLUDES = ("includecomment", "includeversion", "specialcomment", "processcomment", "markversion")
_DECLARES = (*_INCLUDES, "newtheorem", "declaretheorem", "newtcolorbox")
_COPIES = ("NewCommandCopy", "RenewCommandCopy", "DeclareCommandCopy", "LetLtxMacro", "csdef", "cslet")
_CHANGES = frozenset((*DEFINERS, *_EXCLUDES, *_DECLARES, *_COPIES))
_BUILT_NAME = re.compile(r"\s*([^\n]{0,80}?)\s*\\endcsname")


@dataclass
class Unprinted:
    """What the paper has said so far about its switches, macros and environments."""

    switches: dict[str, bool | None] = field(default_factory=lambda: {"iftrue": True, "iffalse": False})
    # By a command's name: the form of its arguments, and which it drops. None if it prints nothing at all.
    droppers: dict[str, tuple[str, frozenset[int] | None]] = field(default_factory=dict)
    excluded: set[str] = field(default_factory=lambda: {"comment"})
    doubted: set[str] = field(default_factory=set)  # Names that may change their meaning at any time.
    defined: set[str] = field(default_factory=set)
    _aliases: set[str] = field(default_factory=set)  # Of \else and \fi.
    _unmatched: Tex | None = None  # A file in which a conditional is never closed.

    def doubt(self, tex: Tex, tokens: Iterable[Token]) -> None:
        """Takes note of commands that may be obeyed at any time, as those in a definition."""
        for token in tokens:
            if token.name in _NAMES_SWITCH:
                self.doubted.add(f"if{tex.named(token)[0]}")
            elif setter := _SETTER.fullmatch(token.name):
                self.doubted.add(f"if{setter[1]}")
            elif token.name in _CHANGES:
                self.doubted.add(tex.arguments(token.end, "*[.")[0][2].removeprefix("\\"))
            elif token.name == "csname" and (built := _BUILT_NAME.match(tex.text, token.end)):
                fixed = re.split(r"[\\#]", built[1])[0]
                stem = re.sub(r"^if|(?:true|false)$", "", fixed)
                self.doubted |= {fixed, f"if{stem}"}
                if not fixed and _SETTER.fullmatch(built[1]):
                    self.doubted |= self.switches.keys() - {"iftrue", "iffalse"}

    def define(self, definition: Definition, *, sure: bool) -> None:
        name, body, form = definition.name.removeprefix("\\"), definition.body, definition.form
        # LaTeX keeps an earlier meaning against these, and a package may have given one.
        yields = "rovide" in definition.definer or (definition.definer[:3] == "new" and name in self.defined)
        sure = sure and not yields
        self.defined.add(name)
        self.droppers.pop(name, None)
        self.excluded.discard(name)
        silent = _NOTHING.fullmatch(body) is not None
        if definition.definer == "let" and body[1:] in ("else", "fi"):
            self._aliases.add(name)
        elif definition.definer == "let" and self.is_conditional(body[1:]):
            self.switches[name] = self._value(body[1:]) if sure else None
        elif name in self.switches:
            self.doubted.add(name)
        elif definition.is_environment:
            hides = silent if definition.definer.endswith("Environ") else body.strip() == r"\comment"
            self.excluded |= {name} if sure and hides and "comment" in self.excluded else set()
        elif sure and form:
            unused = frozenset(index for index in range(len(form)) if f"#{index + 1}" not in body)
            if unused:
                self.droppers[name] = form, None if silent else unused

    def obey(self, tex: Tex, token: Token, *, sure: bool) -> None:
        """Takes note of a command that is no definition. It is `sure` if it holds from here on."""
        name = token.name
        if name == "newif":
            self.switches[tex.arguments(token.end, ".")[0][0][1:]] = False if sure else None
        elif name.endswith(("true", "false")) and (setter := _SETTER.fullmatch(name)) and setter[1] != "if":
            if f"if{setter[1]}" in self.switches:
                self.switches[f"if{setter[1]}"] = setter[2] == "true" if sure else None
            elif name in _NAMES_SWITCH:
                self.doubt(tex, [token])
        elif name in _EXCLUDES and sure:
            self.excluded.add(tex.named(token)[0])
        elif name in _DECLARES:
            self.excluded.discard(tex.arguments(token.end, "*[{")[0][2])
        elif name in ("usepackage", "RequirePackage", "PassOptionsToPackage") and sure:
            (option, first, second), _ = tex.arguments(token.end, "[{{" if name[0] == "P" else "[{[")
            options, packages = (first, second) if name[0] == "P" else (option, first)
            if "todonotes" in re.split(r"[\s,]+", packages) and "disable" in re.split(r"[\s,]+", options):
                self.droppers |= dict.fromkeys(("todo", "missingfigure"), ("[.", None))
        elif name in ("setuptodonotes", "presetkeys") and "disable" in "".join(
            tex.arguments(token.end, "{{{")[0]
        ):
            self.doubted |= {"todo", "missingfigure"}
        elif name == "csname" or name in _NAMES_SWITCH or name in _COPIES:
            self.doubt(tex, [token])

    def is_conditional(self, name: str) -> bool | None:
        r"""Whether a `\fi` closes it. None if a package that we do not know has defined it."""
        if name in self.switches or _CONDITIONAL.fullmatch(name):
            return True
        return (
            None
            if name[:2] == "if" and name not in self.defined and not _LOOKALIKE.fullmatch(name)
            else False
        )

    def _value(self, name: str) -> bool | None:
        return None if name in self.doubted else self.switches.get(name)

    def _branches(self, tex: Tex, index: int) -> tuple[Token | None, Token] | None:
        r"""The `\else` and the `\fi` of a conditional, if they are certain."""
        depth, otherwise = 0, None
        for token in map(tex.tokens.__getitem__, range(index + 1, len(tex.tokens))):
            if token.name == "fi" and (depth := depth - 1) < 0:
                return otherwise, token
            if token.name == "else" and not depth:
                otherwise = otherwise or token
            elif (opens := self.is_conditional(token.name)) is None or token.name in self._aliases:
                return None
            elif (depth := depth + opens) >= MAX_NESTING:
                raise MarkupError(token.start, f"conditionals nest over {MAX_NESTING} deep. Close some.")
        self._unmatched = tex
        return None

    def _of_conditional(self, tex: Tex, index: int) -> list[Span]:
        token = tex.tokens[index]
        value = False if token.name == "if" and _ZERO.match(tex.text, token.end) else self._value(token.name)
        if value is None or self._unmatched is tex or not (branches := self._branches(tex, index)):
            return []
        otherwise, last = branches
        closing = Span(last.start, last.end)
        if not value:
            return [Span(token.start, otherwise.end), closing] if otherwise else [Span(token.start, last.end)]
        if (otherwise or last).depth != token.depth:
            return []
        return [Span(token.start, token.end), Span((otherwise or last).start, last.end)]

    def _of_call(self, tex: Tex, token: Token) -> list[Span]:
        form, unused = self.droppers[token.name]
        spans, end = tex.spans(token.end, form.replace(".", "{"))
        if any(span is None for kind, span in zip(form, spans, strict=True) if kind != "["):
            return []
        if unused is None:
            return [Span(token.start, end)]
        return [span for index, span in enumerate(spans) if span and index in unused]

    def dropped(self, tex: Tex, index: int) -> list[Span]:
        """What the token of this index keeps from being printed."""
        token = tex.tokens[index]
        if token.name == "begin":
            name, end = tex.named(token)
            closing = name in self.excluded and name not in self.doubted and tex.closing(name, end)
            return [Span(token.start, closing.end)] if closing else []
        drops = token.name in self.droppers and token.name not in self.doubted
        if not (drops or token.name in self.switches or token.name == "if") or _is_quoted(tex, index):
            return []
        return self._of_call(tex, token) if drops else self._of_conditional(tex, index)


def _is_quoted(tex: Tex, index: int) -> bool:
    r"""Whether a command is only spoken of, as after `\string` or as the second of `\ifx`."""
    for before in range(index - 1, max(index - 3, -1), -1):
        earlier, later = tex.tokens[before : before + 2]
        if tex.text[earlier.end : later.start].strip():
            return False
        if earlier.name in (_QUOTING if before == index - 1 else ("ifx",)):
            return True
    return False
