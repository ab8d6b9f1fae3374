"""Puts printed names in the place of a paper's labels."""

import re
from collections.abc import Mapping

from worker.documents.tex.labels import LABEL_COMMAND

UNKNOWN = "a passage of the paper"

_KINDS = (
    "theorem lemma proposition corollary definition remark example claim conjecture section subsection "
    "chapter appendix equation figure table step case fact assumption hypothesis problem question "
    "condition item part property inequality identity formula page"
)
_SHORT = "thm lem prop cor def defn rem rmk conj sec subsec app eq eqn fig tab"
_ANY_KIND = "|".join(f"{_KINDS} {_SHORT}".split())
# Expanding a macro leaves spaces, and a second pair of braces.
_KEYS = r"\s*\{(?:\s*\{[^{}]*\}\s*|[^{}]*)\}"
_COMMAND = rf"\\(?!href)[a-zA-Z]*[rR]ef(?:range\*?{_KEYS})?\*?{_KEYS}"
_LABEL = re.compile(LABEL_COMMAND + _KEYS)
_LINK = re.compile(r"\\hyperref\s*\[[^][]*\]\s*\{((?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*)\}")
_CITE = re.compile(rf"\\(?:[cC]ite[a-z]*|(?:paren|text|auto)cite)\*?((?:\s*\[[^][]*\]){{0,2}})({_KEYS})")
_LIKE_A_LABEL = rf"(?:{_ANY_KIND}):[a-zA-Z](?:[\w:.-]*\w)?"
_NO_WORD = re.compile(
    rf"\w:\w|\w\w_\w\w|[a-z]{{3}}[-.]?\d|[a-z]{{3}}[A-Z]|\b(?:{_ANY_KIND})[-.\d]|[-.](?:{_ANY_KIND})$"
)
_NUMBERED = re.compile(r"(?:[^\W\d_]{2,}\s)?\(?(\S*?)\)?")
_SPACE = r"(?:[ ~\xa0\n]|\\ ){0,6}"
_JOINT = rf"{_SPACE}(?:,{_SPACE}(?:and|or)?|and|or|to|--?|–){_SPACE}"


def _bare(keys: str) -> list[str]:
    return [key for each in re.split(r"[{},]", keys) if (key := " ".join(each.split()))]


def _cited(found: re.Match[str]) -> str:
    *before, after = [each.strip("{} ") for each in re.findall(r"\[([^][]*)\]", found[1])] or [""]
    inside = " ".join(filter(None, (*before, ", ".join(filter(None, (*_bare(found[2]), after))))))
    return f"[{inside.replace('~', ' ')}]"


def _listed(names: list[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:]))) or UNKNOWN


class Names:
    """The printed names of one paper. A label that could be a word counts only in backticks or a command."""

    def __init__(self, printed: Mapping[str, str]) -> None:
        self._printed = {label: name for label, name in printed.items() if label.strip()}
        labels = sorted(self._printed, key=len, reverse=True)
        known = "|".join((*map(re.escape, labels), _LIKE_A_LABEL))
        telling = [re.escape(each) for each in labels if _NO_WORD.search(each) and each != printed[each]]
        bare = rf"(?<![\w\\])(?:{'|'.join((*telling, _LIKE_A_LABEL))})(?!\w|[-:.]\w)"
        one = rf"`(?:{known}|{_COMMAND})`|{_COMMAND}|{bare}"
        own = {re.escape(name.split()[0]) for name in printed.values() if re.match(r"[^\W\d_]{2,}\s", name)}
        kind = "|".join((*_KINDS.split(), *sorted(own)))
        word = rf"\b(?i:(?:{kind})s?|corollaries|appendices|(?:{'|'.join(_SHORT.split())})s?\.)|§§?"
        self._one = re.compile(one)
        self._mention = re.compile(
            rf"(?:(?P<word>{word}){_SPACE})?(?P<open>\( ?)?(?P<first>{one})"
            rf"(?P<more>(?(word)(?:{_JOINT}(?:{one}))*))(?(open) ?\))"
        )
        self._in_formula = re.compile(rf"(\( ?)?({_COMMAND}|(?=\w{{2,}}:\w\w){bare})(?(1) ?\))")

    def _labels(self, mention: str) -> list[str]:
        mention = mention.strip("`")
        return _bare(mention[mention.index("{") :]) if re.fullmatch(_COMMAND, mention) else [mention]

    def _name(self, mention: str) -> str:
        names = [self._printed.get(label, UNKNOWN) for label in self._labels(mention)]
        return " to ".join(names) if "refrange" in mention else _listed(list(dict.fromkeys(names)))

    def _number(self, mention: str) -> str:
        """What follows a word such as "Lemma"."""
        name = self._name(mention)
        if name == UNKNOWN:
            return "(number unknown)"
        return name if name.startswith("(") or not (found := _NUMBERED.fullmatch(name)) else found[1]

    def _replace(self, found: re.Match[str]) -> str:
        word, name = found["word"], self._name(found["first"])
        if found["open"] and not found["more"]:
            if found.string[: found.start("open")].rstrip(" *~").endswith(name):
                return word or "\x00"  # As in "Lemma 2 (lem:gap)".
            name = name if name.startswith("(") else f"({name})"
            return f"{word} {name}" if word else name
        if not word:
            return name
        if name.lower().startswith(word.lower()) and not word.endswith(("s", ".")):
            return name + self._one.sub(lambda one: self._name(one[0]), found["more"])
        numbers = self._one.sub(lambda one: self._number(one[0]), found["first"] + found["more"])
        return f"{word} ({numbers})" if found["open"] else f"{word} {numbers}"

    def in_prose(self, text: str) -> str:
        text = _CITE.sub(_cited, _LINK.sub(r"\1", _LABEL.sub("", text)))
        return re.sub(" ?\x00", "", self._mention.sub(self._replace, text))

    def in_formula(self, latex: str) -> str:
        def named(found: re.Match[str]) -> str:
            if re.search(rf"(?i:{_ANY_KIND})s?\.?{_SPACE}$", latex[: found.start()][-24:]):
                name = self._number(found[2])
            else:
                name = self._name(found[2])
            return rf"\text{{({name})}}" if found[1] and name[:1] != "(" else rf"\text{{{name}}}"

        latex = _CITE.sub(lambda found: rf"\text{{{_cited(found)}}}", _LINK.sub(r"\1", _LABEL.sub("", latex)))
        return self._in_formula.sub(named, latex)
