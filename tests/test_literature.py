"""The literature tool, in the real engine and against a local server."""

import hashlib
import json
from itertools import pairwise

import pytest

from models.jobs import ToolRun
from models.store import deletion, literature, runs
from producer.simulator.script import ScriptedReply
from tests.engine.rig import Chains
from tests.fleet.fleet import Fleet
from tests.proof.stage import USUAL
from tests.support.literature import ARXIV, Literature, Reply, error, feed
from tests.support.needs import wait_for
from tests.test_projects import pdf
from tests.verify.scripts import NOTHING_FOUND, PASS
from worker.planning.steps import replay
from worker.tools.literature import arxiv, service, theorem_search
from worker.tools.literature.records import Read, Searched

ID = "2401.00001"
THEOREM = "Every disconnected widget with $n > 10$ parts is small."
TEX = (
    "\\documentclass{article}\n\\newcommand{\\unused}{All widgets are red.}\n\\begin{document}\n"
    + "Some introduction.\n\n" * 300
    + "% All widgets are blue.\n\\iffalse All widgets are green. \\fi\n"
    + "\\begin{theorem}\n%s\n\\end{theorem}\n\\end{document}\nAll widgets are pink.\n"
)
OLD, NEW = (
    TEX.replace("%s", "Every widget is small."),
    TEX.replace("%s", THEOREM.replace(" with", "\n  with")),
)
PRINTED = pdf(["The whole paper, as printed."])
ON_SQLITE = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


class Errands(Chains):
    """A lane for each of `errands`, or else the chains of calls."""

    def advance(self, lane, done):
        if "errands" not in self.params:
            return super().advance(lane, done)
        arguments = self.params["errands"][int(lane.key.removeprefix("lane"))]

        def job(key):
            return ToolRun(key=key, role="reader", tool="literature", arguments=arguments)

        return replay(lambda steps: steps.need("errand", job).stored(), done)


class Desk:
    def __init__(self, rig, site):
        self.rig = rig
        rig.settings = rig.settings.model_copy(update={"arxiv_url": site.url, "theoremsearch_url": site.url})
        self.model = rig.model(rig.serve())
        rig.node(slots=2)

    def submit(self, *errands):
        self.last = self.rig.submit(self.model, tools=("literature",), lanes=len(errands), errands=errands)
        return self.last

    def do(self, *errands):
        run = self.rig.stopped(self.submit(*errands))
        endings = [run.result[f"lane{number}"] for number in range(len(errands))]
        assert run.state == "done" and not [each["failure"] for each in endings if each.get("failure")]
        kinds = (Searched if "search" in errand else Read for errand in errands)
        return [kind.model_validate(each["value"]) for kind, each in zip(kinds, endings, strict=True)]


def searching(query, limit=5):
    return {"search": {"query": query, "limit": limit}}


def reading(paper=ID, **more):
    return {"read": {"paper": paper, **more}}


@pytest.fixture
def site():
    with Literature() as server:
        server.add(
            ID, [OLD, NEW], title="On widgets", abstract="We study <size>.", theorems={"Lemma 2": THEOREM}
        )
        yield server


@pytest.fixture
def desk(rig, site, monkeypatch):
    monkeypatch.setattr("worker.engine.plans.planner_for", Errands)
    for module in (arxiv, theorem_search):  # For a request that gets no reply to name one.
        monkeypatch.setattr(module, "PACE_SECONDS", 0.01)
    return Desk(rig, site)


def gaps(*sites):
    requests = [request for site in sites for request in site.requests if request.service == ARXIV]
    requests.sort(key=lambda request: request.began)
    return [second.began - first.ended for first, second in pairwise(requests)]


def test_a_search_asks_both_services_once_for_all_runs(desk, site, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("default login me password hunter2\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    [found] = desk.do(searching("widgets"))
    assert [(hit.service, hit.paper, hit.name, hit.text, hit.year) for hit in found.hits] == [
        ("arXiv", f"{ID}v2", "", "We study <size>.", 2024),
        ("TheoremSearch", f"{ID}v2", "Lemma 2", THEOREM, 2024),
    ]
    assert desk.do(searching("widgets")) == [found] and len(site.requests) == 2
    for request in site.requests:
        assert (
            request.headers["User-Agent"].startswith("proofmill/") and "Authorization" not in request.headers
        )
    desk.rig.sql("UPDATE literature_cache SET expires_at = expires_at - 86400 RETURNING key")
    assert desk.do(searching("widgets")) == [found] and len(site.requests) == 4


@ON_SQLITE
def test_words_stay_words_and_pages_are_joined(desk, site):
    site.page_size = 2
    for number in range(7):
        site.add(f"2402.0000{number}", [OLD], title=f"Holder gadgets {number}", abstract="long " * 999)
    paged, empty, wordless = desk.do(
        searching('H\\"older" ANDNOT (ti:gadgets*)&start=3 $\\alpha$'), searching("nothing"), searching("$+$")
    )
    assert [hit.paper for hit in paged.hits] == [f"2402.0000{number}v1" for number in range(5)]
    assert len(paged.hits[0].text) < 2100
    words = [f'all:"{word}"' for word in ("holder", "andnot", "ti", "gadgets", "start")]
    queries = {request.fields["search_query"] for request in site.asked("/api")}
    assert queries == {" AND ".join(words), " OR ".join(words), 'all:"nothing"'}
    assert (empty.hits, empty.down, wordless.hits, wordless.down) == ((), (), (), ())


def test_a_paper_is_downloaded_once_and_only_its_printed_words_are_found(desk, site):
    absent = [f"All widgets are {colour}." for colour in ("red", "blue", "green", "pink")]
    absent += ["connected widget with", "widget with $n > 1", THEOREM.lower(), "Every widget is small.", " "]
    latest, old, numbered = desk.do(
        reading(query="disconnected", quotations=[THEOREM.replace(" is", "\nis"), *absent] * 6),
        reading(f"{ID}v1", quotations=["Every widget is small.", THEOREM]),
        reading(f"{ID}v2", query="#2", limit=2),
    )
    work = latest.work
    assert (work.access, work.paper, work.latest, work.title) == ("open", f"{ID}v2", f"{ID}v2", "On widgets")
    assert work.sha256 == hashlib.sha256(site.papers[ID].versions[1]).hexdigest()
    assert [place is not None for place in latest.places] == [True, *[False] * len(absent)] * 6
    assert "\\begin{theorem}" in latest.places[0].text
    assert latest.places[0].number == latest.found[0].number == work.passages
    assert (old.work.paper, old.work.latest, bool(old.places[0]), old.places[1]) == (
        f"{ID}v1",
        f"{ID}v2",
        True,
        None,
    )
    assert not old.found and [each.number for each in numbered.found] == [2, 3]
    assert desk.do(reading())[0].work == work
    assert sorted(request.path for request in site.requests) == ["/api/query", f"/src/{ID}v1", f"/src/{ID}v2"]


@ON_SQLITE
def test_how_a_paper_stands_is_read_from_markup_and_statuses(desk, site, monkeypatch):
    monkeypatch.setattr(arxiv, "MAX_FILE_BYTES", 5_000)
    site.add("2402.00001", [OLD], withdrawn=True)
    site.add("2402.00002", [OLD, "%auto-ignore\nGone."])
    site.add("2402.00003", [OLD, None, NEW], abstract="This paper has been withdrawn.")
    site.add("2402.00004", [OLD], private=True, pdf=PRINTED)
    site.add("2402.00005", [b"%!PS-Adobe-2.0\n(Text) show\n"], pdf=PRINTED)
    site.add("2402.00006", [OLD.encode()], pdf=PRINTED)
    site.add("2402.00007", [pdf([""])])
    site.add("math/0211159", [OLD])
    expected = {
        **dict.fromkeys(("2402.00001", "2402.00001v1", "2402.00002v1"), "withdrawn"),
        **dict.fromkeys(("2402.09999", "2413.00001", f"{ID}v3", f"{ID}v0"), "missing"),
        **dict.fromkeys(("2402.00003v2", "2402.00007", "../api/query", "http://127.0.0.1/"), "unreadable"),
        **dict.fromkeys(("2402.00003", "math.DG/0211159", "2402.00004", "2402.00005", "2402.00006"), "open"),
    }
    reads = desk.do(*(reading(paper, quotations=["as printed"]) for paper in expected))
    assert dict(zip(expected, (read.work.access for read in reads), strict=True)) == expected
    for read in reads[-3:]:
        assert read.places[0] and "PDF" in read.work.note
        assert read.work.sha256 == hashlib.sha256(PRINTED).hexdigest()


BOMB = feed().replace(b"<feed", b'<!DOCTYPE feed [<!ENTITY a "aaaa">]><feed')
FAULTS = {
    "overload": Reply(503),
    "too many": Reply(429),
    "blocked": Reply(403),
    "not there": Reply(404),
    "a page for people": Reply(body=b"<html>Please wait</html>"),
    "cut": Reply(body=b"\x1f\x8b", headers={"Content-Length": 99}),
}
OF_THE_API = {
    "an empty page": Reply(body=feed(total=5)),
    "an error": Reply(body=error("overloaded")),
    "entities": Reply(body=BOMB),
    "huge": Reply(body=feed() + b" " * 2_000_000),
}


@ON_SQLITE
@pytest.mark.parametrize("fault", [*FAULTS, *OF_THE_API])
def test_a_failure_is_told_and_not_kept(desk, site, monkeypatch, fault):
    monkeypatch.setattr(service, "REST_PACES", 0)
    monkeypatch.setattr(service, "TRIES", 1)
    site.always["/"] = (FAULTS | OF_THE_API)[fault]
    found, read = desk.do(searching("widgets"), reading())
    assert (found.hits, len(found.down), read.work.access) == ((), 2, "down")
    site.always.clear()
    found, read = desk.do(searching("widgets"), reading())
    assert (len(found.hits), found.down, read.work.access) == (2, (), "open")


@ON_SQLITE
def test_half_an_outage_is_neither_a_missing_nor_a_withdrawn_paper(desk, site, monkeypatch):
    monkeypatch.setattr(service, "REST_PACES", 0)
    monkeypatch.setattr(service, "TRIES", 1)
    files = [{"/src": fault, "/pdf": fault} for fault in FAULTS.values()]
    for site.always in ({"/api": Reply(body=feed())}, {"/src": Reply(404), "/pdf": Reply(500)}, *files):
        desk.rig.sql("DELETE FROM literature_cache WHERE length(body) < 1000 RETURNING key")
        assert desk.do(reading())[0].work.access == "down", site.always


@ON_SQLITE
def test_a_slow_service_is_cut_off_and_then_left_alone(desk, site, monkeypatch):
    monkeypatch.setattr(arxiv, "FILE_SECONDS", 0.15)
    monkeypatch.setattr(service, "REST_PACES", 10_000)
    site.always["/src"] = Reply(body=OLD.encode(), trickles=True)
    reads = desk.do(*[reading()] * 5)
    assert {read.work.note for read in reads} == {"arXiv gave no answer (it took too long)."}
    [found] = desk.do(searching("widgets"))
    assert [hit.service for hit in found.hits] == ["TheoremSearch"] and len(found.down) == 1
    # On a busy machine a job may overstay so short a turn, and then its failure is no strike.
    assert service.STRIKES <= len(site.asked("/src")) < 5 * service.TRIES and len(site.asked("/api")) == 1


@ON_SQLITE
def test_retry_after_binds_every_job(desk, site):
    site.once["/api"].append(Reply(429, headers={"Retry-After": 1}))
    assert not any(found.down for found in desk.do(searching("widgets"), searching("size")))
    assert gaps(site)[0] >= 1
    site.once["/api"].append(Reply(503, headers={"Retry-After": 3600}))
    assert all(found.down for found in desk.do(searching("one"), searching("two")))
    assert len(site.asked("/api")) == 4


@ON_SQLITE
def test_redirects_keep_to_the_service_and_its_pace(desk, site):
    site.pace = 0.05
    site.once["/src"].append(Reply(301, headers={"Location": f"/src/{ID}"}))
    assert desk.do(reading())[0].work.access == "open" and min(gaps(site)) >= site.pace
    with Literature() as other:
        for site.always["/"] in (Reply(307, headers={"Location": to}) for to in (other.url, other.url[5:])):
            desk.rig.sql("DELETE FROM literature_services RETURNING name")
            [found] = desk.do(searching("widgets"))
            assert ["another host" in sentence for sentence in found.down] == [True, True]
        assert not other.requests


@ON_SQLITE
def test_waiting_jobs_hold_no_slot_and_a_cancel_ends_them(desk, site):
    rig = desk.rig
    site.always["/api"] = Reply(trickles=True)
    waiting = desk.submit(*(reading(f"2402.{number:05}") for number in range(30)))
    wait_for(lambda: site.requests)
    assert rig.stopped(rig.submit(desk.model, lanes=3)).state == "done"
    with rig.database.write() as tx:
        runs.stop(tx, waiting, runs.RunState.CANCELLED, "By the test.")
    rig.stopped(waiting)
    wait_for(lambda: site.requests[0].ended)
    site.always.clear()
    assert desk.do(reading())[0].work.access == "open" and len(site.requests) == 3


@ON_SQLITE
def test_the_turn_of_a_worker_that_died_lasts_until_its_request_must_have_ended(desk, site, monkeypatch):
    def die_once(*arguments, **options):
        monkeypatch.setattr(service, "request", request)
        request(*arguments, **options)
        raise SystemExit

    def request_file(url, *arguments, **options):
        return (die_once if "/src/" in url else request)(url, *arguments, **options)

    request = service.request
    monkeypatch.setattr(service, "request", request_file)
    monkeypatch.setattr(arxiv, "FILE_SECONDS", 1)
    desk.submit(reading())
    wait_for(lambda: site.asked("/src"))
    assert desk.do(reading())[0].work.access == "open"
    listing, _, again = site.requests
    assert again.began - listing.ended >= 1


def test_three_workers_share_one_pace(desk, site):
    """Each has an address of its own, to tell their requests apart."""
    with Literature(0.04) as second, Literature(0.04) as third:
        site.pace = 0.04
        for each in (second, third):
            desk.rig.settings = desk.rig.settings.model_copy(update={"arxiv_url": each.url})
            desk.rig.node(slots=2)
        for batch in range(20):
            assert not any(found.down for found in desk.do(*(searching(f"q{batch}x{n}") for n in range(6))))
            if all(each.asked("/api") for each in (site, second, third)):
                break
        assert all(each.asked("/api") for each in (site, second, third))
        assert min(gaps(site, second, third)) >= 0.04


def test_deleting_a_run_removes_what_it_asked_and_read(desk, monkeypatch):
    desk.do(searching("widgets"), reading())
    papers = "SELECT name FROM run_documents WHERE name LIKE :name"
    assert desk.rig.sql(papers, name="literature%") and desk.rig.sql("SELECT key FROM literature_cache")
    deletion.delete_texts(desk.rig.database, desk.last)
    with desk.rig.database.write() as tx:
        literature.cache(tx, desk.last, "late", b"reply", 60)
    assert not desk.rig.sql(papers, name="literature%") and not desk.rig.sql(
        "SELECT key FROM literature_cache"
    )
    monkeypatch.setattr(literature, "MAX_CACHE_BYTES", 50_000)
    run_id = desk.rig.submit(desk.model, lanes=0)
    for key in "abc":
        with desk.rig.database.write() as tx:
            literature.cache(tx, run_id, key, bytes(20_000), 60)
    assert desk.rig.sql("SELECT key FROM literature_cache ORDER BY key") == [("b",), ("c",)]


def scholar(asked):
    """Looks three things up whenever it may, and proves the problem from what it has read."""
    task = asked.prompt.partition("# Your task: ")[2]
    if task.startswith("solve") and "\n<literature" in task and "# Result of your look-up" not in task:
        return ScriptedReply(f"<literature>\nwidgets\nsize\narXiv:{ID} disconnected\n</literature>")
    replies = {
        "solve": "<argument>Count the parts.</argument><claim>PROOF</claim>",
        "hunt": NOTHING_FOUND,
        "check the": USUAL["statement"],
    }
    return ScriptedReply(next((text for name, text in replies.items() if task.startswith(name)), PASS))


def pushy(asked):
    """Asks for the literature in its solution, though it was not offered."""
    said = scholar(asked).text
    return ScriptedReply(f"<literature>widgets</literature>\n{said}" if "<argument>" in said else said)


SUBMIT = ("submit", "problem.md", "--model", "mine", "--final-auditors", 1, "--json")


def test_without_web_no_request_reaches_a_service(cli, serve, site):
    server = serve(pushy)
    (cli.folder / "problem.md").write_text(f"Show that widgets are small, as in arXiv:{ID}.")
    assert cli(*SUBMIT, env=site.env).json["state"] == "done"
    assert "<literature>widgets" in json.dumps(server.requests), "the model did ask"
    assert not site.requests and "## The literature" not in json.dumps(server.requests)


@ON_SQLITE
def test_a_model_reads_the_literature_through_three_workers_that_keep_one_pace(
    cli, serve, site, broker, database_url
):
    server, site.pace = serve(scholar), 0.25
    (cli.folder / "problem.md").write_text("Show that widgets are small.")
    cli.env |= site.env | {"PROOFMILL_LEASE_SECONDS": "6"}
    fleet = Fleet(cli, broker.url, database_url)
    assert cli("migrate").code == 0
    fleet.workers({}, {}, {}, slots=1)
    assert cli(*SUBMIT, "--web").json["outcome"] == "proved"
    turns = (each["messages"][-1]["content"] for each in server.requests)
    told = next(said for said in turns if said.startswith("# Result of your look-up in"))
    assert f"Lemma 2: {THEOREM}" in told and "We study <size>." in told and "\\begin{theorem}" in told
    assert len(gaps(site)) >= 3 and min(gaps(site)) >= site.pace
