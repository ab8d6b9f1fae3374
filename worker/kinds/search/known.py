"""The look for the problem in the literature. A model chooses among papers, and code says what was asked."""

from collections.abc import Sequence

from models.plural import counted
from worker.kinds.search.records import Bearing, Known, Paper
from worker.proof.replies.sections import Malformed, Sections, fields
from worker.proof.replies.words import filled, word
from worker.proof.roles.asker import Asker
from worker.proof.roles.cast import Role
from worker.proof.roles.conversation import ReplyFormat, ask
from worker.proof.roles.tools import LITERATURE
from worker.tools.literature.records import ARXIV_ID, Access, Hit, Read, Searched, Work, without_version

NO_NOVELTY = "This shows no novelty: a few queries to a few services miss much of what is known."
_BEARINGS = {
    Bearing.SETTLES: "it claims to settle the problem",
    Bearing.PARTIAL: "it has a partial result",
    Bearing.RELATED: "it is related",
}


def _line(text: str) -> str:
    return " ".join(text.split())


def _key(paper: str, title: str) -> str:
    return without_version(paper) or word(_line(title))


def _named(reply: Sections, body: str) -> Paper:
    said = fields(body, "name", "bearing", "says")
    name = said["name"] or said[""]
    paper = ARXIV_ID.search(name)
    bearing = reply.word_in("paper", said["bearing"], Bearing, "bearing") if filled(said["bearing"]) else None
    return Paper(
        arxiv=paper[0] if paper else "",
        title=name,
        bearing=bearing or Bearing.RELATED,
        says=_line(said["says"]),
    )


def _read(reply: Sections) -> list[Paper]:
    if not reply.found:
        raise Malformed("it has no paper section")
    return [_named(reply, body) for body in reply.bodies("paper")]


def _returned(consulted: Sequence[Searched | Read]) -> dict[str, Hit | Work]:
    """Every paper that a service gave. What opening it showed replaces what a search did."""
    hits = (hit for each in consulted if isinstance(each, Searched) for hit in each.hits)
    works = [each.work for each in consulted if isinstance(each, Read)]
    real = (work for access in (Access.OPEN, Access.WITHDRAWN) for work in works if work.access is access)
    papers: list[Hit | Work] = [*hits, *real]
    return {key: each for each in papers if (key := _key(each.paper, each.title))}


def _as_returned(named: Paper, real: Hit | Work) -> Paper:
    change = {
        "arxiv": real.paper,
        "title": _line(real.title),
        "authors": tuple(map(_line, real.authors)),
        "year": real.year,
        "opened": isinstance(real, Work) and real.access is Access.OPEN,
        "withdrawn": isinstance(real, Work) and real.access is Access.WITHDRAWN,
    }
    return named.model_copy(update=change)


def look_for_problem(asker: Asker) -> Known:
    answer = ask(asker, "look", Role.STATEMENT, ReplyFormat("known", ("paper",), _read), tools=[LITERATURE])
    returned = _returned(answer.consulted)
    named = {_key(each.arxiv, each.title): each for each in answer.value or ()}
    papers = (_as_returned(each, returned[key]) for key, each in named.items() if key in returned)
    return Known(
        papers=tuple(sorted(papers, key=lambda each: list(Bearing).index(each.bearing))),
        queries=tuple(dict.fromkeys(each.query for each in answer.consulted if isinstance(each, Searched))),
        down=tuple(dict.fromkeys(_line(said) for each in answer.consulted for said in each.down)),
        left_out=len(named.keys() - returned.keys()),
        fault=answer.fault,
    )


def summary(known: Known) -> str:
    """What the look came to, in sentences that no model wrote."""
    queries = counted(len(known.queries), "search request")
    if known.fault:
        found = f"The look at the literature did not finish: {known.fault.rstrip('.')}."
    elif known.papers:
        found = f"In the literature, {queries} led to {counted(len(known.papers), 'paper')} on the problem."
        if claims := sum(each.bearing is Bearing.SETTLES and not each.withdrawn for each in known.papers):
            found += f" By a model's reading, which nobody has checked, {claims} of them may settle it."
    elif known.queries:
        found = f"In the literature, {queries} led to nothing on the problem."
    else:
        found = "The literature was not searched, since the model made no query."
    sentences = (
        found,
        "A service gave no answer, so the look is incomplete." if known.down else "",
        f"Left out: {counted(known.left_out, 'paper')} that no service returned." if known.left_out else "",
        NO_NOVELTY,
    )
    return " ".join(filter(None, sentences))


def paper_account(paper: Paper) -> str:
    names = (paper.arxiv and f"arXiv:{paper.arxiv}", paper.title, *paper.authors, str(paper.year or ""))
    seen = "Withdrawn." if paper.withdrawn else "Opened." if paper.opened else "Seen only in a search's hits."
    reading = f"By a model's unchecked reading, {_BEARINGS[paper.bearing]}. {paper.says}"
    return f"{', '.join(filter(None, names))}. {seen} {reading}".strip()
