import os

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import program


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"),
            chromium_sandbox=os.geteuid() != 0,
            args=["--disable-background-networking"],
        )
        yield browser
        browser.close()


@pytest.fixture
def visit(browser):
    """Opens a report in Chromium. The test fails if the page asks for anything, or logs any error."""
    troubles, pages = [], []

    def opened(report):
        pages.append(page := browser.new_page(offline=True))
        page.on("request", lambda asked: asked.url == report.as_uri() or troubles.append(asked.url))
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", troubles.append)
        page.goto(report.as_uri())
        page.wait_for_selector("#calls tbody tr")
        page.troubles = troubles
        return page

    yield opened
    for page in pages:
        page.close()
    assert not troubles
