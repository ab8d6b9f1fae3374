"""A field as models fill it in: a leading value, then an aside, as in "PASS (minor issues only)".

The value counts unless the aside takes it back. The tests for that go by wording, and lean one way: an
innocent aside may be held against its value, which costs a call, rather than let a guilty one vouch.
Every pattern here looks a bounded way ahead, so reading takes linear time.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

Objects = Callable[[str], bool]  # Whether an aside takes back the value before it.

DRESS = " \t\r\n*_`'\"“”‘’#.。"  # What models put around a single word.

_OPENING = r"(?>(?:[\s*_`'\"“‘#>(\[（$✅✔✓❌✗\ufe0f]|[-•]\s|\\(?:boxed|text|textbf|mathrm)\{){0,40})"
_CLOSING = re.compile(r"[ \t*_`'\"”’$}✅✔✓❌✗\ufe0f]*")
# What may set an aside off from its value. A hyphen that joins two words does not.
_BREAK = re.compile(
    r"$|[\r\n.,;:!()\[\]—–。，；：！（）、]|-[-\s]|(?:with|because|since|as|by|via|overall)\s", re.IGNORECASE
)


def _any_of(words: str, unspaced: str = "(?!)") -> re.Pattern[str]:
    """A pattern for these words. `unspaced` is for signs, and for scripts with no space between words."""
    return re.compile(rf"\b(?:{words})\b|{unspaced}")


_CONDITION = _any_of(
    r"if|unless|provided|providing|assuming|assumes?|assumed|supposing|granting|granted|modulo|pending|once"
    r"|until|subject to|(?:as|so) long as|contingent|conditional(?:ly)?|conditioned|on (?:the )?condition"
    r"|(?:under|on|with) the (?:assumption|proviso)|given that|depend(?:s|ing) on whether|on (?:trust|faith)"
    r"|with (?:the|this|that|one) (?:fix|correction|repair|change)|up to (?:the )?(?:lemma|claim|step|line)"
    r"|after (?:fixing|correcting|mending|adding|repairing|revision)|caveats?|reservations?"
    r"|probably|maybe|perhaps|possibly|presumably|likely|tentative(?:ly)?|provisional(?:ly)?|borderline"
    r"|unsure|uncertain|not (?:sure|certain)|i (?:think|guess|believe)|partly|partially|in part|mostly|almost"
    r"|falls|wenn|sofern|vorausgesetzt|si|sous réserve|à condition|pourvu|siempre que|suponiendo|desde que"
    r"|purché|если|при условии",
    r"[?？]|如果|若|假设|假定|前提|除非|只要|可能|也许|なら|ただし|仮定|条件付|가정|조건부",
)
EXCEPTION = _any_of(
    r"but|however|although|though|yet|except(?:ing)?|excluding|(?:apart|aside) from|other than|besides"
    r"|save for|barring|with the exception|aber|jedoch|außer|ausser|mais|sauf|cependant|pero|salvo|excepto"
    r"|exceto|mas|tranne|però|но|однако|кроме",
    r"但|不过|然而|除了|除外|しかし|以外|除い|하지만|제외",
)
# That a proof does not stand.
_GRAVE = (
    r"serious(?:ly)?|fatal(?:ly)?|major|critical(?! step| case| point)|severe|bogus"
    r"|breaks?|broken|invalid(?:ates?)?|false|fails?"
    r"|failed|collapses?|unproved|unproven|unsound|circular|incomplete|irreparable|falsch|unbewiesen|faux"
    r"|fausse|grave|falso|falsa|неверн\w{0,3}"
)
_UNDONE = (
    r"(?:not|never) (?:\w{1,12} ){0,2}(?:proved|proven|established|follow|hold|minor)"
    r"|not work|(?:lemma(?: [\w.]{1,9})?|theorem|proof|result|conclusion) is (?:wrong|incorrect)"
    r"|(?:affects|changes|undermines) the (?:\w{1,12} )?(?:proof|result|conclusion|argument)"
)
# That something is amiss, be it only a slip.
_AMISS = (
    r"gaps?|errors?|mistakes?|flaws?|flawed|holes?|issues?|wrong|incorrect|missing|omit(?:s|ted)?|lacks?"
    r"|lacking|skip(?:s|ped)?|ignores?|overlook(?:s|ed)?|unjustified|unverified|unchecked|unhandled|untreated"
    r"|unsupported|unclear|unresolved|unfinished|unfamiliar|unknown|non-?standard|obscure|dubious|doubts?"
    r"|doubtful|questionable|suspect|suspicious|misquoted|misapplied|counterexamples?|violate[sd]?|refute[sd]"
    r"|remains?|remaining|open|left|todo|sketch(?:ed)?|heuristic(?:ally)?|conjectur(?:al|ed)|weaker|stronger"
    r"|merely|asserted|assumptions?|numerically|stuck|riemann hypothesis|conjecture|objections?|problems"
    r"|vacuous|lücken?|fehler|fehlt|lacunes?|erreurs?|manque|laguna|falta|errores|ошиб\w{1,4}|пробел\w{0,3}"
)
_NOT = (
    r"no|not|nothing|none|never|neither|nor|without|cannot|nicht|kein\w{0,2}|pas|aucune?|sans|sin|нет|не|без"
)
_GRAVE_WORD = _any_of(f"{_GRAVE}|{_UNDONE}", "严重|致命|未证|不成立|未証明")
_AMISS_WORD = _any_of(
    rf"{_AMISS}|{_NOT}|only|partial|special case|still|(?:must|should|has to|to) be \w{{1,12}}ed"
    r"|(?:needs?|requires?) (?:\w{1,12} ){0,2}(?:proofs?|work|justification|checking|fixing|repair|argument)",
    "错|漏|缺|未|没有|无法|不|誤|ない",
)
_SLIGHT = r"minor|typos?|typographical|cosmetic|harmless|stylistic|notational|kleine?|mineure?s?|menor(?:es)?"
_SLIGHT_WORD = _any_of(_SLIGHT, "笔误|小|轻微")
_FILLER = (
    r"an?|any|is|are|was|were|be|been|i|we|can|could|find|found|see|seen|have|has|or|of|d|de|ernste\w{0,2}"
    r"|real|genuine|further|other|logical|mathematical|substantive|substantial|essential|significant|such"
    r"|steps?|cases?|hypothes[ie]s|lemmas?|claims?|outside|external|additional|extra|results?|theorems?|else"
    r"|use|uses|rely on|work|more|new"
)
_HARM = (
    r"needed|necessary|required|used|cited|invoked|affects?|affected|affecting|matters?|changes?|impact"
    r"|effect|violations?|concerns?|(?:outside|external) (?:results?|theorems?)"
)
# Phrases that hold one of the words above and yet take nothing back.
_INNOCENT = re.compile(
    r"\bif and only if\b|['\"“‘](?:only[ -])?if['\"”’]|\b(?:only[ -])?if[ -](?:direction|part)s?\b"
    r"|\bmodulo (?:\d|\$|\\|[a-z]\b)|\b(?:is|are|as) provided\b(?! that)|\b(?:at|exactly) once\b"
    r"|\bopen (?:sets?|intervals?|covers?|balls?|mapping)\b|\bleft[ -](?:hand|side)\b"
    r"|\bthe only\b|\b(?:remaining|left) (?=cases?|steps?|parts?)|\brather than serious\b|\bworth fixing\b"
    r"|\b(?:gap|objection|error)s? (?:\w{1,12} ){0,5}(?:is|are|been) (?:now )?"
    r"(?:closed|resolved|fixed|answered)\b"
    r"|\bcounterexample is (?:valid|correct)\b"
    r"|\bwithout loss of generality\b|\bremains? (?:valid|true|correct|sound)\b"
    r"|\b(?:uses?|needs?|cites?|relies) only\b"
    r"|\bonly (?:uses?|standard|textbook|elementary|classical|basic)\b"
    rf"|(?:{EXCEPTION.pattern})(?: (?:for|an?|one|two|some|few|it|this|that|is|are|only|purely)){{0,4}}"
    r" (?=typos?\b|harmless|cosmetic|easily|trivially|standard|correct\b|valid\b|immaterial"
    r"|worth|changes nothing"
    r"|(?:does|do) not (?:affect|matter|change)|not (?:a )?serious)"
    r"|\b(?:changes?|affects?|breaks?) nothing\b|\bnon-(?:serious|fatal|critical)\b|\bnot (?:a|an) problem\b"
    rf"|\b(?:{_NOT})(?: (?:{_FILLER})\b){{0,4}} (?:{_GRAVE}|{_AMISS}|{_HARM}|partial|found)\b"
    rf"(?:(?: (?:is|are|or|to be))? (?:{_GRAVE}|{_AMISS})\b){{0,3}}"
    r"|(?:没有|无|不存在|未发现|不是|并非|不)(?:任何|明显|实质性?|严重|致命|的){0,3}"
    r"(?:问题|错误|漏洞|缺陷|缺口|反例|严重|影响)|問題(?:は)?(?:ない|なし)|不等式"
)
# A sentence that points at one place in the proof is a complaint, unless it also says that all is well.
_PLACE = _any_of(r"(?:lemma|line|step|case|claim|equation)s? \(?[a-z]{0,3}\d[\d.]{0,6}")
_WELL = _any_of(
    rf"{_SLIGHT}|correct(?:ly)?|complete(?:ly)?|valid|sound|fine|right|holds?|standard|checked|verified"
    r"|prove[dns]|justifie[ds]|cover(?:s|ed)|handle[sd]|settle[sd]|follows?|suffices?|clear|^(?:via|using|from)"
)
# An opening that narrows the value, as in "PASS (for even n)".
_NARROWS = re.compile(r"(?:when|whenever|where|given|save|beyond|or|for(?! all| any| every| each| both))\b")
# A clause that speaks to the reader, whose "if" or question mark is no condition.
_SIGN_OFF = re.compile(
    r"\b(?:let me know|feel free|hope th(?:is|at) helps|anything else|happy to|(?:would|do) you (?:like|want)"
    r"|shall i|if (?:needed|helpful)"
    r"|if you(?:['’]d| would)? (?:like|want|wish|need|have (?:\w{1,12} ){0,2}questions))"
    rf"\b(?:(?!{EXCEPTION.pattern})[^,.;:!?—\n]){{0,200}}\??",
    re.IGNORECASE,
)
_CLAUSE = re.compile(r"[;,，；。()]|\.\s|\band\b")


def _telling(aside: str) -> str:
    """The aside in lower case, without dress and without its innocent phrases."""
    plain = re.sub(r"n['’]t\b", " not", re.sub("[*_`]", "", aside.lower().replace("can't", "cannot")))
    return _INNOCENT.sub(" ", " ".join(plain.replace("\n", "; ").split()))


def never(aside: str) -> bool:
    """The test that no aside takes a value back. For a value that vouches for nothing."""
    return False


def conditional(aside: str) -> bool:
    return bool(_CONDITION.search(_telling(aside)))


def hedges(aside: str) -> bool:
    """Whether the aside sets a condition, makes an exception or is unsure."""
    return conditional(aside) or bool(EXCEPTION.search(_telling(aside)))


def condemns(aside: str) -> bool:
    """Whether the aside hedges, or says that a proof does not stand."""
    return hedges(aside) or bool(_GRAVE_WORD.search(_telling(aside)))


def finds_fault(aside: str) -> bool:
    """Whether the aside condemns, or names anything amiss without calling that slight."""
    clauses = _CLAUSE.split(_telling(aside))
    sentences = re.split(r"[;\n]|\.\s", aside.lower().removeprefix("by lemma"))
    if _NARROWS.match(aside.lower()):
        return True
    if any(_PLACE.search(each) and not (_WELL.search(each) or _INNOCENT.search(each)) for each in sentences):
        return True
    return condemns(aside) or any(
        _AMISS_WORD.search(each) and not _SLIGHT_WORD.search(each) for each in clauses
    )


def retracts(afterword: str, objects: Objects) -> bool:
    """Whether the prose after a value's section takes it back, in a sentence that condemns and `objects`.

    That asks more than of an aside, since "No further comments" is a usual way to end.
    """
    sentences = re.split(r"\n|(?<=[.!?])\s", _SIGN_OFF.sub("", afterword))
    return any(condemns(each) and objects(each) for each in sentences)


def hedges_or_says(pattern: str) -> Objects:
    """A test for a hedge or a value's own contradiction, as "the objection is right" is of DISMISSED."""
    words = _any_of(pattern)
    return lambda aside: hedges(aside) or bool(words.search(_telling(aside)))


@dataclass(frozen=True)
class FieldValue:
    value: str
    aside: str  # Empty if the value stands alone.
    set_off: bool  # The value is whole: "None. All cases…", unlike "None of the cases…".


def leading(values: str, text: str) -> FieldValue | None:
    """The start of `text` that matches the pattern `values`, in any dress and letter case, and the rest."""
    found = re.match(rf"{_OPENING}({values})(?![^\W_]|-\w)", text, re.IGNORECASE)
    if found is None:
        return None
    rest = text[found.end() :]
    rest = rest[closing.end() :] if (closing := _CLOSING.match(rest)) else rest
    aside = rest.lstrip(DRESS + ",;:!)]）—–-，；：！").rstrip()
    if re.fullmatch(r"[(（][^()（）]*[)）][.。*_]*", aside):
        aside = aside.rstrip(".。*_")[1:-1].strip()
    return FieldValue(found[1], aside, bool(_BREAK.match(rest)))


def stated(values: str, text: str, objects: Objects) -> FieldValue | None:
    """The leading value, if it is whole and its aside does not take it back."""
    said = leading(values, text)
    return said if said and said.set_off and not objects(said.aside) else None


_THINGS = r"gap|issue|error|objection|counterexample|doubt|lemma|result|program|mechanism|question"
_NOTHING = (
    r"(?:n/a|n\.a|not applicable|not needed|nil|empty|∅|无|没有|なし|없음|keine|aucune?|ningun[oa]|нет"
    r"|(?:(?:there (?:is|are)|i (?:found|see|have)) )?"
    rf"(?:none|nothing|no(?: (?:serious|open|outside|new|remaining|such|real)){{0,2}} (?:{_THINGS})s?)"
    r"(?>(?: (?:is|are|was|were|found|identified|used|needed|required|remains?|remaining|left|open|doubted"
    r"|that (?:i (?:could|can) (?:find|see)|affects? the (?:proof|result|conclusion))|for any (?:lemma|claim)"
    r"|serious|to report|to doubt|here|at all|whatsoever|in (?:the|this) (?:proof|text|argument))\b){0,4}))"
)


def nothing(text: str, objects: Objects = finds_fault) -> FieldValue | None:
    """The value of a field that only says it is empty, as "None. The proof is whole" does. Else None."""
    if not text.strip(DRESS + "-–—()"):
        return FieldValue("", "", set_off=True)
    said = stated(_NOTHING, text, objects)
    # "None with n > 2 is covered" is a sentence, not a value with an aside.
    return None if said is None or re.match(r"(?:with|by|via)\s", said.aside) else said
