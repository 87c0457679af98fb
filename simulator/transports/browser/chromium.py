"""One call's own Chromium: the tab with the agent's page, and the tab that records it."""

import json
import os
import re
import shutil
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserType, Dialog, Error, Page, Request, Response, async_playwright
from playwright.async_api import TimeoutError as TimedOut
from yarl import URL

from simulator.processes import ordinary_priority
from simulator.spec.targets.browser import BrowserTarget
from simulator.spec.urls import is_loopback
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed
from simulator.transports.browser.relay import PageRelay, script
from simulator.transports.browser.timecode import RATE
from simulator.transports.http import refusal

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_TITLE = "ringtest-call"  # of the call's tab until it opens the page, by which time it is being recorded
_START_WITHIN_MS = 60_000
_LEAVE_WITHIN_MS = 1000
_MOST_TROUBLES = 3
_FLAGS = (
    "--autoplay-policy=no-user-gesture-required",
    "--use-fake-device-for-media-stream",  # so that there is a microphone to ask for
    "--disable-audio-output",  # a timer stands in for the sound card
    f"--auto-select-tab-capture-source-by-title={_TITLE}",
    "--no-proxy-server",
)
_CRASHED = Ending("worker_lost", "Chromium, or its tab with the agent's page, crashed.")


class Chromium:
    page: Page

    def __init__(self, target: BrowserTarget, relay: PageRelay, on_lost: Callable[[Ending], None]) -> None:
        self._troubles: dict[str, None] = {}  # that the page has had, with the latest last
        self._target, self._relay, self._on_lost = target, relay, on_lost
        self._url = URL(target.address)
        self._opened = AsyncExitStack()

    async def start(self) -> None:
        """Raises CallFailed."""
        with ordinary_priority():  # its processes would inherit ours, and take the tick's turn
            playwright = await self._opened.enter_async_context(async_playwright())
        browser = await self._launch(playwright.chromium)
        self._opened.push_async_callback(browser.close)
        # A page's policy would keep out the microphone's worker and its socket.
        context = await browser.new_context(
            bypass_csp=True, permissions=["microphone", "camera"], accept_downloads=False
        )
        context.set_default_timeout(_START_WITHIN_MS)
        self.page, recorder = await context.new_page(), await context.new_page()
        for tab in (self.page, recorder):
            await tab.goto(f"http://127.0.0.1:{self._relay.port}/")
            tab.on("crash", lambda _: self._on_lost(_CRASHED))
        browser.on("disconnected", lambda _: self._on_lost(_CRASHED))
        await self.page.evaluate("title => document.title = title", _TITLE)
        await recorder.evaluate(script("recorder"), self._relay.address_of("recorder"))
        await self.page.bring_to_front()
        settings = {name: script(name) for name in ("worker", "worklet")}
        given = json.dumps({"address": self._relay.address_of("microphone"), "rate": RATE, **settings})
        await self.page.add_init_script(f"(\n{script('page')}\n)({given});")
        self.page.on("dialog", _agree)
        self.page.on("popup", lambda _: self._note("It opened another window. Give that one's address."))
        self.page.on("pageerror", lambda error: self._note(f"Its script failed: {first_line_of(error)}"))
        self.page.on("requestfailed", lambda request: self._note_failed(request, request.failure or ""))
        self.page.on("response", self._on_response)

    async def open(self, headers: dict[str, str]) -> None:
        """Raises CallFailed."""
        await self._add_to_requests(headers)
        self._opened.push_async_callback(self._leave)
        timeout_s = self._target.ring_timeout_s
        try:
            reply = await self.page.goto(self._target.address, wait_until="domcontentloaded", timeout=timeout_s * 1000)
        except TimedOut:
            raise CallFailed(Ending("no_answer", f"The page did not load within {timeout_s:g} s.")) from None
        except Error as error:  # its text holds the URL
            cause = found[0] if (found := re.search(r"ERR_\w+", error.message)) else "Chromium gave no reason"
            raise CallFailed(Ending("unreachable", f"Cannot open the page at {self._url.host}: {cause}.")) from None
        if reply and not reply.ok:
            raise CallFailed(refusal("The page", reply.status, retry_after=reply.headers.get("retry-after")))

    async def close(self) -> None:
        self._on_lost = lambda _: None
        with suppress(Error):
            await self._opened.aclose()

    def explained(self, ending: Ending) -> Ending:
        """For a call that the page never made."""
        return replace(ending, detail=" ".join([ending.detail, *list(self._troubles)[-_MOST_TROUBLES:]]))

    def _note(self, trouble: str) -> None:
        self._troubles.pop(trouble, None)
        self._troubles[trouble] = None

    def _on_response(self, reply: Response) -> None:
        if reply.status >= 400:
            self._note_failed(reply.request, f"HTTP {reply.status}")

    def _note_failed(self, request: Request, cause: str) -> None:
        """Only the host is named, since the rest of a URL may hold a token."""
        if request.resource_type in ("script", "fetch", "xhr") and "ERR_ABORTED" not in cause:
            with suppress(ValueError):
                self._note(f"A request to {URL(request.url).host} failed: {cause.removeprefix('net::')}.")

    async def _leave(self) -> None:
        """The page then closes its connections in order, as when a visitor leaves it."""
        with suppress(Error):
            await self.page.goto("about:blank", timeout=_LEAVE_WITHIN_MS)
            await self.page.wait_for_timeout(200)

    async def _launch(self, chromium: BrowserType) -> Browser:
        flags = [*_FLAGS, f"--ip-address-space-overrides=127.0.0.1:{self._relay.port}=public"]  # that port alone
        if is_loopback(self._url.host):
            flags.append("--allow-loopback-in-peer-connection")
        try:
            return await chromium.launch(
                executable_path=_program(self._target.chromium, chromium.executable_path),
                args=flags,
                ignore_default_args=["--mute-audio"],
                chromium_sandbox=self._target.sandbox and os.geteuid() != 0,  # Chromium refuses it to root
                timeout=_START_WITHIN_MS,
            )
        except Error as error:
            why = first_line_of(error)
            if "sandboxing failed" in error.message.lower() or "No usable sandbox" in error.message:
                why = 'This machine gives it no sandbox. If you trust the page, set "sandbox: false" on the target.'
            raise CallFailed(Ending("simulator_error", f"Chromium did not start. {why}")) from None

    async def _add_to_requests(self, headers: dict[str, str]) -> None:
        """Playwright's own ways would also send them to other hosts, or along a redirect."""
        session = await self.page.context.new_cdp_session(self.page)

        async def add(paused: dict[str, Any]) -> None:
            own = paused["request"]["headers"]
            taken = {name.lower() for name in own}  # such as the Authorization with which the page starts its call
            merged = own | {name: value for name, value in headers.items() if name.lower() not in taken}
            listed = [{"name": name, "value": value} for name, value in merged.items()]
            with suppress(Error):
                await session.send("Fetch.continueRequest", {"requestId": paused["requestId"], "headers": listed})

        session.on("Fetch.requestPaused", add)
        await session.send("Fetch.enable", {"patterns": [{"urlPattern": f"{self._url.origin()}/*"}]})


async def _agree(dialog: Dialog) -> None:
    """As a visitor who wants the call. Playwright would cancel a confirm()."""
    with suppress(Error):
        await dialog.accept(dialog.default_value)


def first_line_of(error: Error) -> str:
    return error.message.partition("\n")[0][:200]


def _program(named: str | None, playwrights_own: str) -> str:
    """Raises CallFailed."""
    names = [named] if named else [playwrights_own, *_PROGRAMS]
    if found := next(filter(None, (shutil.which(Path(name).expanduser()) for name in names)), None):
        return found
    advice = 'Install it, as with "playwright install chromium", or give its path as "chromium" on the target.'
    raise CallFailed(Ending("simulator_error", f"Chromium was not found{f' at {named}' if named else ''}. {advice}"))
