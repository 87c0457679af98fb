"""Finds what a target names on its page, in any frame, and clicks it."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress

from more_itertools import interleave
from playwright.async_api import Error, Frame, Locator, Page
from playwright.async_api import TimeoutError as TimedOut

from simulator.spec.targets.browser import Click
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed

_SELECTOR = "css="
_LOOKS_EVERY_S = 0.1
_MOST_LISTED = 12


async def click(page: Page, step: Click, timeout_s: float, before: Callable[[], None]) -> None:
    """Calls `before` once the element is there. Raises CallFailed."""
    element = await find(page, step.element, timeout_s, is_field=step.typed is not None)
    before()
    try:
        if step.typed is None:
            await element.click(timeout=timeout_s * 1000)
        else:
            await element.fill(step.typed, timeout=timeout_s * 1000)
    except TimedOut:
        why = f'"{step.element}" stayed disabled, moving or covered for {timeout_s:g} s. {await buttons_on(page)}'
        raise CallFailed(Ending("no_answer", why)) from None
    except Error:  # its text may quote what was typed
        verb = "clicked" if step.typed is None else "filled in"
        raise CallFailed(Ending("rejected", f'"{step.element}" on the page cannot be {verb}.')) from None


async def find(page: Page, name: str, timeout_s: float, *, is_field: bool = False) -> Locator:
    """Waits until it can be seen. Raises CallFailed."""
    if name.startswith(_SELECTOR):
        try:
            await page.locator(name).count()
        except Error as error:
            if "selector" in error.message:  # else the page is only on its way to another
                raise CallFailed(Ending("simulator_error", f'"{name}" is not a valid CSS selector.')) from None
    with suppress(TimeoutError):
        async with asyncio.timeout(timeout_s):
            while True:
                for each in interleave(*(_meanings(frame, name, is_field) for frame in page.frames)):
                    with suppress(Error):  # its frame has gone
                        if await (shown := each.filter(visible=True)).count():
                            return shown.first
                await asyncio.sleep(_LOOKS_EVERY_S)
    raise CallFailed(
        Ending("no_answer", f'The page showed no "{name}" within {timeout_s:g} s. {await buttons_on(page)}')
    )


async def buttons_on(page: Page) -> str:
    """A sentence, so that a first try says what to put in `click`."""
    names: list[str] = []
    for frame in page.frames:
        with suppress(Error):
            outline = await frame.locator("body").aria_snapshot(timeout=2000)
            names += re.findall(r'(?m)^ *- \'?button ("(?:[^"\\]|\\.){1,60}")', outline)
    listed = ", ".join(list(dict.fromkeys(names))[:_MOST_LISTED])
    return f"Its buttons are: {listed}." if listed else f'It has no named button, so use "{_SELECTOR}" and a selector.'


def _meanings(frame: Frame, name: str, is_field: bool) -> list[Locator]:
    """The likeliest comes first. Only a whole name counts: "Connected" must not find "Not connected"."""
    if name.startswith(_SELECTOR):
        return [frame.locator(name)]
    whole = re.compile(rf"^[\s\u2026.!]*{_words(name)}[\s\u2026.!]*$", re.IGNORECASE)
    if is_field:
        return [frame.get_by_label(whole).or_(frame.get_by_placeholder(whole))]
    return [frame.get_by_role("button", name=whole), frame.get_by_label(whole).or_(frame.get_by_text(whole))]


def _words(name: str) -> str:
    """A pattern that JavaScript reads too. Any quote matches any other, since pages have typographers' quotes."""
    special = {" ": r"\s+"} | dict.fromkeys("'\"\u2018\u2019\u201c\u201d", r"[\x27\x22\u2018\u2019\u201c\u201d]")
    return "".join(
        special.get(each) or (rf"\x{ord(each):02x}" if each.isascii() else each) for each in " ".join(name.split())
    )
