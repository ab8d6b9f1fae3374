"""Pieces of LaTeX papers."""

KINDS = ("lemma", "corollary", "claim", "conjecture")


def claim(label, text, kind="lemma", title=""):
    return f"\\begin{{{kind}}}{title}\\label{{{label}}}\n{text}\n\\end{{{kind}}}\n"


def proof(text, title=""):
    return f"\\begin{{proof}}{title}\n{text}\n\\end{{proof}}\n\n"


def latex(body, preamble=""):
    declared = "".join(
        f"\\newtheorem{{{kind}}}{{{kind.title()}}}" for kind in ("theorem", "definition", *KINDS)
    )
    return (
        f"\\documentclass{{amsart}}{declared}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )
