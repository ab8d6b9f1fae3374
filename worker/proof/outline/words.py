"""The words by which statements and proofs are headed."""

import re

from worker.proof.outline.marks import Kind

# By the English word: its kind, its spellings, and its abbreviations in the names of environments.
_WORDS = {
    "theorem": (Kind.CLAIM, "theorem|théorème|teorema|satz|定理|теорема", "thm|theo|thrm"),
    "lemma": (Kind.CLAIM, "lemma|sublemma|lemme|lema|hilfssatz|引理|лемма", "lem|lemm|lm"),
    "proposition": (Kind.CLAIM, "proposition|proposición|命题|предложение", "prop|prp|propn"),
    "corollary": (
        Kind.CLAIM,
        "corollary|corollaire|korollar|corolario|推论|следствие",
        "cor|coro|corollarie",
    ),
    "claim": (Kind.CLAIM, "claim|subclaim|behauptung|断言", "clm"),
    "fact": (Kind.CLAIM, "fact", "fct"),
    "observation": (Kind.CLAIM, "observation", "obs"),
    "conjecture": (Kind.QUESTION, "conjecture|vermutung|conjetura|猜想", "conj|cnj"),
    "problem": (Kind.QUESTION, "problem|problème|问题", "prob"),
    "exercise": (Kind.QUESTION, "exercise|exercice|aufgabe|übung|ejercicio", "exer"),
    "question": (Kind.QUESTION, "question|frage", "ques|qn"),
    "definition": (Kind.DEFINITION, "definition|définition|definición|定义|определение", "def|defn|dfn|defi"),
    "assumption": (Kind.DEFINITION, "assumption|hypothesis|condition|axiom|假设", "assum|hyp"),
    "notation": (Kind.DEFINITION, "notation|convention|setting|setup|situation", "nota|conv"),
    "remark": (Kind.REMARK, "remark|remarque|bemerkung", "rem|rmk|note"),
    "example": (Kind.REMARK, "example|exemple|beispiel", "exa|exam|eg"),
    "proof": (
        Kind.PROOF,
        "proof|preuve|démonstration|demostración|beweis|证明|доказательство",
        "pf|prf|pfof|dem|demo",
    ),
    "solution": (Kind.PROOF, "solution|lösung|解答", "sol|soln"),
}
_SPELLED = {spelling: word for word, (_, spellings, _) in _WORDS.items() for spelling in spellings.split("|")}
_KNOWN = _SPELLED | {short: word for word, (_, _, shorts) in _WORDS.items() for short in shorts.split("|")}

WORD = "|".join(sorted(_SPELLED, key=len, reverse=True))  # A pattern, for use with IGNORECASE.
NUMBER = r"(?-i:(?:\d{1,4}|[A-Z]\d{0,3}|[IVX]{2,4})(?:\.\d{1,4}){0,3}(?:[a-z]|['′])?)(?![A-Za-z0-9])"


def kind_of(word: str) -> Kind:
    """A word that we do not know heads a claim."""
    return _WORDS[word][0] if word else Kind.CLAIM


def word_in(title: str) -> str:
    """The English word in a title such as "Main Theorem". Of several, the one that asserts the most."""
    parts = re.findall(r"[^\W\d_]+", title.lower())
    found = {_KNOWN.get(part) or _KNOWN.get(part.removesuffix("s")) for part in parts}
    return next((word for word in _WORDS if word in found), "")


def word_of_environment(name: str) -> str:
    """The English word for an environment whose declaration is not at hand, such as `thmA` or `proofof`."""
    if "proof" in name.lower() and "tree" not in name.lower():
        return "proof"
    return word_in(re.sub(r"^(?:main|intro|my|rep)|(?<=[a-z])(?:[A-Z]|x|intro|rep)?\*?$", "", name))
