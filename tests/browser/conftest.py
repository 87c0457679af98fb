from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.browser import BROWSERS, NOTE_PLAYING, static_server

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module", params=BROWSERS)
def browser(request, program):
    with BROWSERS[request.param](program(request.param)) as launched:
        yield launched


@pytest.fixture
def page(browser):
    """Any error on its console, any dialog, and any request to elsewhere fails the test."""
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.add_init_script(NOTE_PLAYING)
        page = context.new_page()
        page.set_default_timeout(60_000)
        errors = page.errors = []
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("dialog", lambda dialog: errors.append(dialog.message) or dialog.dismiss())
        ours = ("file:", "data:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda request: request.url.startswith(ours) or errors.append(request.url))
        yield page
    assert errors == []


@pytest.fixture(params=["disk", "static server"])
def address_of(request, tmp_path_factory):
    """Gives the address of a file, at which a test runs once from disk and once served."""
    if request.param == "disk":
        yield lambda file: file.as_uri()
        return
    with static_server(root := tmp_path_factory.getbasetemp()) as url:
        yield lambda file: f"{url}/{quote(file.relative_to(root).as_posix())}"
