"""Starts a call to a web page. All of it happens in a media process, which can still hang up if this one is killed."""

import socket
from dataclasses import dataclass, field

from simulator.spec.targets.browser import BrowserTarget
from simulator.transports.base import AsyncWireSettings, Dialling, Leg, Wire


@dataclass(frozen=True)
class BrowserSettings(AsyncWireSettings):
    target: BrowserTarget
    headers: dict[str, str] = field(repr=False)

    async def connect(self, rate: int, accepted: socket.socket | None) -> Wire:
        from simulator.transports.browser.wire import BrowserWire  # only a media process waits for Playwright

        return await BrowserWire(rate).answered(self.target, self.headers)


async def dial(target: BrowserTarget, dialling: Dialling) -> Leg:
    return Leg(BrowserSettings(target, dialling.added_to(target.header_values)), call_id=dialling.call_id)
