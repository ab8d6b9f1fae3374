"""The text of a problem that is one statement of a paper."""

_STATEMENT = "\n% The statement to settle\n"
_OPENING = "% The paper, as context\n"
NOT_ESTABLISHED = (
    "The paper is context, for notation and standing hypotheses. Its other results, and its own proof of the "
    "statement to settle, are not established: assume none of them unless you are told that you may."
)
_IN_PART = " It is too long to show whole, so look up any other passage of it in the library."


def posed(paper: str, statement: str, *, whole: bool) -> str:
    notice = f"The statement to settle comes last. {NOT_ESTABLISHED}{'' if whole else _IN_PART}"
    return f"{_OPENING}{notice}\n\n{paper.strip()}\n{_STATEMENT}{statement}\n"


def statement_in(problem: str) -> str:
    """What a report shows of a problem: all of it, but not the paper that came with a statement."""
    return problem.rpartition(_STATEMENT)[2] if problem.startswith(_OPENING) else problem
