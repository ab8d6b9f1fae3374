"""The theorem-like environments of a LaTeX paper, and the commands that set its counters."""

import re
from dataclasses import dataclass, field

from worker.documents.tex.definitions import Definition
from worker.documents.tex.parsing import Tex, Token, plain
from worker.proof.outline.tex.counters import Counters
from worker.proof.outline.words import word_in, word_of_environment

_THEOREMS = ("newtheorem", "spnewtheorem", "newtheoremrep", "newmdtheoremenv", "mdtheorem")
_WITHIN = ("numberwithin", "counterwithin", "counterwithout", "@addtoreset")
_COUNTS = ("setcounter", "addtocounter", "newcounter", "newaliascnt")
DECLARING = frozenset((*_THEOREMS, *_WITHIN, *_COUNTS, "declaretheorem", "newtcbtheorem"))

_KEY = re.compile(r"([\w ]+?)\s*=\s*(\{[^{}]*\}|[^,]*)")
_STEPPED = re.compile(r"\\refstepcounter\s*\{([^{}]*)\}")
_OWN_COUNTERS = (
    "",
    "llncs",
    "svjour3",
)  # Classes that count each kind of statement apart. A fragment has none.


def keys_of(option: str) -> dict[str, str]:
    return {key.strip(): value.strip().strip("{}") for key, value in _KEY.findall(option)}


@dataclass(frozen=True)
class Declared:
    title: str  # As printed.
    word: str  # The English one, or empty.
    counter: str = ""  # Empty if it has no number, or none that can be known.


@dataclass
class Declarations:
    counters: Counters = field(default_factory=Counters)
    theorems: dict[str, Declared] = field(default_factory=dict)
    document_class: str = ""

    def _theorem(self, name: str, title: str, counter: str, parent: str) -> None:
        printed = plain(title) or word_of_environment(name).title() or name.title()
        self.theorems[name] = Declared(printed, word_in(printed), counter)
        if parent and counter:
            self.counters.within(counter, parent)

    def _by_keys(self, tex: Tex, token: Token) -> None:
        (before, names, after), _ = tex.arguments(token.end, "[{[")
        keys = keys_of(f"{before},{after}")

        def first(*options: str) -> str:
            return next(filter(None, map(keys.get, options)), "")

        for name in map(str.strip, names.split(",")):
            counter = (
                ""
                if keys.get("numbered", "yes") != "yes"
                else first("sibling", "numberlike", "sharenumber") or name
            )
            title = first("name", "title", "heading") or word_of_environment(name).title() or name.title()
            self._theorem(name, title, counter, first("numberwithin", "parent", "within"))

    def _count(self, tex: Tex, token: Token) -> None:
        (star, _, counter, parent, other), _ = tex.arguments(token.end, "*[{[{")
        if token.name == "newcounter":
            if parent:
                self.counters.within(counter, parent, shown=False)
        elif token.name == "newaliascnt":
            self.counters.aliases[counter] = other
        elif token.name == "counterwithout":
            self.counters.without(counter, other)
        elif token.name in _WITHIN:
            self.counters.within(counter, other, shown=not star and token.name != "@addtoreset")
        elif found := re.fullmatch(r"(-?\d{1,9})|\\value\{([^{}]*)\}", other):
            value = int(found[1]) if found[1] else self.counters.value(found[2])
            self.counters.set(counter, value + (token.name == "addtocounter") * self.counters.value(counter))
        else:
            self.counters.give_up(counter)

    def obey(self, tex: Tex, token: Token) -> None:
        """Takes in one of the DECLARING commands."""
        if token.name == "declaretheorem":
            self._by_keys(tex, token)
        elif token.name == "newtcbtheorem":
            (_, name, title), _ = tex.arguments(token.end, "[{{")
            self._theorem(name, title, "", "")
        elif token.name in _THEOREMS:
            (star, _, name, shared, title, parent), _ = tex.arguments(token.end, "*[{[{[")
            self._theorem(name, title, "" if star else shared or name, parent)
            if token.name == "newtheoremrep":
                self.theorems[f"{name}rep"] = self.theorems[name]
        else:
            self._count(tex, token)

    def meaning(self, name: str, definition: Definition | None) -> Declared | None:
        """What an environment stands for, if it is a statement or a proof."""
        if name in self.theorems:
            return self.theorems[name]
        word = word_of_environment(name)
        if definition:  # The author's own, which prints its head by hand.
            word = (
                word_in(re.sub(r"\\\w*(?:counter|ref|begin)\{[^{}]*\}|\\[a-zA-Z@]+", " ", definition.body))
                or word
            )
            stepped = _STEPPED.search(definition.body)
            return Declared(word.title(), word, stepped[1] if stepped else "") if word else None
        counted = self.document_class in _OWN_COUNTERS and not name.endswith("*")
        return Declared(word.title(), word, name if counted else "") if word else None
