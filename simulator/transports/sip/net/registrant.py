"""Keeps one account registered, from the first call that needs it until it is closed."""

import asyncio
from dataclasses import replace
from functools import partial

from simulator.spec.targets.sip import SipLine
from simulator.spec.targets.sip_uri import SipUri, read_uri
from simulator.transports.base import CLOSE_WAIT_S, CallFailed
from simulator.transports.sip.net.flows import EndpointFor, ServerFlow, open_flow, try_each_server
from simulator.transports.sip.protocol.causes import ending_of
from simulator.transports.sip.protocol.events import Accepted, Ended
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.ladder import Ladder
from simulator.transports.sip.protocol.registration import Registration


class Registrant:
    def __init__(self, target: SipLine, endpoint_for: EndpointFor) -> None:
        self._target, self._endpoint_for = target, endpoint_for
        self.line: ServerFlow | None = None  # set before the REGISTER, since a call may follow its 200 at once
        self._registration: Registration | None = None
        self._lock = asyncio.Lock()

    async def register(self, ladder: Ladder) -> None:
        """Raises CallFailed."""
        async with self._lock:
            if self._registration and not self._registration.has_ended:
                return
            uri = read_uri(self._target.register_as or "")
            try:
                await try_each_server(uri, self._target, partial(self._register, uri, ladder))
            except CallFailed as failure:
                detail = f"Registering failed. {failure.ending.detail}"
                raise CallFailed(replace(failure.ending, detail=detail)) from None

    async def close(self) -> None:
        if self.line and self._registration and not self._registration.has_ended:
            await self.line.first_event(self._registration, self._registration.withdraw, CLOSE_WAIT_S)

    async def _register(self, uri: SipUri, ladder: Ladder, server: Hop, timeout_s: float) -> None:
        self.line = line = await open_flow(server, uri, self._target, self._endpoint_for, timeout_s)
        account = line.account(self._target, uri.user or "", is_sips=uri.scheme == "sips")
        account = replace(account, caller=f"<{uri.text.partition(';')[0]}>")
        with line.endpoint.user_agent() as user_agent:
            registration = user_agent.begin(Registration, line.flow, account, line.flow.owner)
        event = None
        try:
            event = await line.first_event(registration, partial(registration.start, uri), timeout_s)
        finally:
            ladder.take_over(registration.ladder)
            if not isinstance(event, Accepted):
                with line.endpoint.user_agent():
                    registration.withdraw()
        if not isinstance(event, Accepted):
            raise CallFailed(ending_of(event if isinstance(event, Ended) else None, line.flow, self._target))
        self._registration = registration
