"""One Chromium, and one set of stored runs, for all the tests of reports and the viewer."""

import os

import pytest
from playwright.sync_api import expect, sync_playwright

from models.folder_lock import locked
from tests.report.stored import Stored
from tests.report.viewing import Viewer
from tests.support.needs import program

# Processes that Chromium would start for its own toolbar and for each page: a quarter of its work here.
SPARED = (
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    "SpareRendererForSitePerProcess,RenderDocument,BackForwardCache"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")  # While Playwright runs, no other test could start an event loop.
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"),
            chromium_sandbox=os.geteuid() != 0,
            args=[
                "--disable-background-networking",
                "--disable-gpu",
                "--disable-software-rasterizer",
                f"--disable-features={SPARED}",
            ],
        )
        yield browser
        browser.close()


@pytest.fixture(scope="package")
def one_tab(browser):
    """Opening a tab costs more than most tests do."""
    return browser.new_page()


@pytest.fixture
def visit(one_tab):
    """Opens a report or an address. The test fails if the page asks for anything else, or logs any error."""
    page, allowed = one_tab, []
    page.troubles = []
    listeners = {
        "request": lambda asked: asked.url.startswith(tuple(allowed)) or page.troubles.append(asked.url),
        "console": lambda message: page.troubles.append(message.text),
        "pageerror": lambda error: page.troubles.append(error),
    }

    def opened(where, width=1280, ready="#calls tbody tr", beside=()):
        allowed.extend(f"{folder.as_uri()}/" for folder in beside)
        url = where if isinstance(where, str) else where.as_uri()
        allowed.append("/".join(url.split("/")[:3]) + "/" if url.startswith("http") else url.split("#")[0])
        page.set_viewport_size({"width": width, "height": 800})
        if url.split("#")[0] == page.url.split("#")[0]:  # Else only the place would change.
            page.goto("about:blank")
        page.goto(url)
        page.wait_for_selector(ready)
        return page

    for event, listener in listeners.items():
        page.on(event, listener)
    yield opened
    if page.url.startswith("http"):  # It would go on asking.
        page.goto("about:blank")
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert not page.troubles


@pytest.fixture(scope="session")
def stored(tmp_path_factory, worker_id):
    """Made by the first of pytest's workers that asks. No test may change them."""
    base = tmp_path_factory.getbasetemp()
    folder = (base if worker_id == "master" else base.parent) / "stored-runs"
    with locked(folder):
        return Stored(folder)


@pytest.fixture
def view():
    """Starts a viewer of the database that the settings name."""
    viewers = []

    def start(settings, password=None, port=0):
        viewers.append(Viewer(settings, password, port))
        return viewers[-1]

    yield start
    for viewer in viewers:
        viewer.stop()
