"""The viewer over HTTP."""

import json
import re
import signal

import pytest
import requests

from models.errors import UserError
from models.store.browsing import CallOrder
from models.store.read_only import ReadOnlyDatabase
from producer.simulator.provider import Fault
from producer.viewer.findings import latest_findings
from tests.engine.rig import echo
from tests.support.needs import wait_for


def test_the_command_serves_until_it_is_interrupted_and_makes_no_database(cli):
    running = cli.start("view", "--port", 0, "--json")
    url = json.loads(wait_for(lambda: running.out))["url"]
    assert url.startswith("http://127.0.0.1:") and "No runs yet" in requests.get(url, timeout=60).text
    running.send(signal.SIGINT)
    assert running.wait().code == 130 and "Traceback" not in running.err
    assert not list(cli.folder.iterdir())


def test_another_address_needs_a_password(cli):
    refused = cli("view", "--address", "0.0.0.0")
    assert refused.code == 1 and "PROOFMILL_VIEW_PASSWORD" in refused.err


def test_it_answers_only_as_localhost_or_to_the_password(cli, view):
    viewer, guarded = view(cli.settings), view(cli.settings, "sésame")
    for host in ("localhost", "LOCALHOST:1", "127.0.0.1:8765", "[::1]:8765"):
        assert requests.get(viewer.url, headers={"Host": host}, timeout=60).status_code == 200
    for path in ("/", "/runs/1", "/runs/1/calls", "/runs/1/call", "/1/report.html", "/viewer.js", "/nothing"):
        for host in ("lab.example", "localhost.lab.example", "127.0.0.1.lab.example"):
            assert (
                viewer.get(f"{path}?token={viewer.token.secret}", headers={"Host": host}).status_code == 403
            )
        for auth in (None, ("proofmill", "sesame"), (b"other", "sésame".encode())):
            assert guarded.get(path, auth=auth).status_code == 401
    assert guarded.get("/", auth=(b"proofmill", "sésame".encode()), headers={"Host": "lab.example"}).ok


def test_every_route_needs_the_token_and_two_viewers_keep_their_own(stored, view):
    one, other = view(stored.cli.settings), view(stored.cli.settings)
    run, browser = stored.json["sweep"]["run"], requests.Session()
    paths = ["/", f"/runs/{run}", f"/runs/{run}?have=", f"/runs/{run}/calls", f"/{run}/report.html"]
    paths += ["/viewer.js", "/viewer.css"]
    browser.get(other.url)
    for path in (*paths, f"/runs/{run}/call?job=2", "/nothing"):
        for token in (None, "", "é", other.token.secret):
            assert browser.get(one.origin + path, params={"token": token}).status_code == 403
    first = browser.get(one.url)
    assert "HttpOnly" in first.headers["Set-Cookie"] and first.headers["Referrer-Policy"] == "no-referrer"
    assert one.token.secret not in first.text
    assert all(browser.get(viewer.origin + path).ok for viewer in (one, other) for path in paths)


def test_the_token_is_in_no_log(cli, view, caplog, monkeypatch):
    monkeypatch.setattr("producer.viewer.pages.Pages.runs", lambda self: 1 / 0)
    viewer = view(cli.settings)
    for path, status in {"/": 500, "/runs/1/calls?words=%ff": 400}.items():
        assert viewer.get(path, params={"token": viewer.token.secret}).status_code == status
    assert "ZeroDivisionError" in caplog.text and viewer.token.secret not in caplog.text


def test_it_changes_nothing_and_sends_no_text_unasked(stored, view):
    viewer, run = view(stored.cli.settings), stored.json["hostile"]["run"]
    assert requests.post(viewer.url, timeout=60).status_code == 405
    with pytest.raises(UserError, match="reading only"):
        ReadOnlyDatabase(stored.cli.settings).write()
    assert "data-pack" not in viewer.get(f"/runs/{run}").text
    assert all("texts" not in row for row in viewer.get(f"/runs/{run}/calls").json()["rows"])
    assert viewer.get(f"/{run}/report.html").url == f"{viewer.origin}/runs/{run}"
    for path, status in {
        "/runs/none": 404,
        f"/runs/{run}/call?job=999999": 404,
        f"/runs/{run}/call?place=%00": 404,
        f"/runs/{run}/call?job={10**30}": 400,
        f"/runs/{run}/calls?order=nothing": 400,
        f"/runs/{run}/calls?start=-1": 400,
    }.items():
        assert viewer.get(path).status_code == status, path


def test_a_large_run_opens_before_its_findings(stored, view, monkeypatch):
    monkeypatch.setattr("producer.viewer.pages.MANY_CALLS", 1)
    latest_findings.cache_clear()
    viewer, path = view(stored.cli.settings), f"/runs/{stored.json['calibration']['run']}"
    assert "being worked out" in viewer.get(path).text
    page = wait_for(lambda: 'id="rates"' in (text := viewer.get(f"{path}?have=").text) and text)
    version = re.search(r'data-version="(\w+)"', page)[1]
    assert 'id="rates"' not in viewer.get(f"{path}?have={version}").text


def test_calls_are_paged_sorted_and_found_on_either_database(rig, view):
    def refusing(asked):
        if asked.prompt.startswith("lane7 "):
            # As the model's first answer, it would be put down to the set-up and asked again.
            wait_for(lambda: rig.sql("SELECT 1 FROM calls WHERE state = 'settled'"))
            raise Fault("400")
        return echo(asked)

    rig.node()
    run = rig.stopped(rig.submit(rig.model(rig.serve(refusing)), lanes=27)).id
    viewer = view(rig.settings)

    def places(**query):
        page = viewer.get(f"/runs/{run}/calls", params=query).json()
        return page["total"], [row["place"] for row in page["rows"]]

    everything = sorted(f"lane{number}/step0" for number in range(27))
    for order in CallOrder:
        assert sorted(places(order=order)[1] + places(order=order, start=25)[1]) == everything
    assert places(order="place", descending=1)[1][0] == "lane9/step0"
    assert places(words="LANE26 link") == (1, ["lane26/step0"])
    assert places(words="%") == places(words="lane_") == (0, [])
    assert places(troubled=1) == (1, ["lane7/step0"]) and places(order="trouble")[1][0] == "lane7/step0"
    call = viewer.get(f"/runs/{run}/call", params={"place": "lane3/step0"}).json()
    assert dict(call["texts"])["Reply"] == "echo lane3 step0"
    assert viewer.get(f"/runs/{run}/call", params={"job": call["job"], "attempt": 1}).json() == call
    assert f"producer retry {run}" in viewer.get(f"/runs/{run}").text
    assert run in viewer.get("/").text
