"""What the names in a `browser+` target find on a page."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import async_playwright

from simulator.spec.targets.browser import Click
from simulator.transports.base import CallFailed
from simulator.transports.browser import elements

PAGE = """
<h1>Start call</h1><p>Not connected</p>
<button hidden>Start call</button><button id="start">  START
  call </button>
<button id="icon" aria-label="Talk (beta)"></button><a id="link" href="#">Let&rsquo;s go&hellip;</a>
<button id="accent">Démarrer l'appel</button><input id="name" placeholder="Your name">
<div id="host"></div><iframe srcdoc="<button id=framed>Agree</button>"></iframe>
<script>host.attachShadow({ mode: "open" }).innerHTML = "<button id=shadowed>Call us</button>";</script>
"""
NAMES = {
    "Start call": "start",
    "Talk (beta)": "icon",
    "let's go": "link",
    "DÉMARRER L\u2019APPEL": "accent",
    "Agree": "framed",
    "Call us": "shadowed",
    "css=#host > button, #icon": "icon",
}


@pytest.fixture(scope="module")
def outcomes(program):
    async def outcome(work):
        try:
            return await (await work).get_attribute("id")
        except CallFailed as failure:
            return failure.ending.detail

    async def look(path):
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(
                executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND"]
            )
            page = await browser.new_page()
            await page.set_content(PAGE)
            found = {name: await outcome(elements.find(page, name, 30)) for name in (*NAMES, "css=#(")}
            found["Connected"] = await outcome(elements.find(page, "Connected", 1))
            await elements.click(page, Click(element="your name", text="<b>Ada</b>"), 30, lambda: None)
            return found | {"typed": await page.input_value("#name")}

    with ThreadPoolExecutor() as thread:  # the other tests' Playwright has this thread's loop
        return thread.submit(asyncio.run, look(program("chromium"))).result()


@pytest.mark.parametrize(("name", "element"), NAMES.items())
def test_a_name_finds_what_a_visitor_would_take_it_for(outcomes, name, element):
    assert outcomes[name] == element


def test_a_field_is_filled_in(outcomes):
    assert outcomes["typed"] == "<b>Ada</b>"


def test_what_is_not_there_is_an_error_that_lists_the_buttons(outcomes):
    buttons = '"START call", "Talk (beta)", "Démarrer l\'appel", "Call us", "Agree"'
    assert outcomes["Connected"] == f'The page showed no "Connected" within 1 s. Its buttons are: {buttons}.'
    assert outcomes["css=#("] == '"css=#(" is not a valid CSS selector.'
