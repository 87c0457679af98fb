"""Has Twilio dial a number, and serves its TwiML, its callbacks and its media stream on our public URL."""

import asyncio
import secrets
import socket
from collections.abc import Callable, Iterable
from functools import partial

from aiohttp import web

from simulator.http_server import app_runner
from simulator.spec.targets import Target
from simulator.spec.targets.hosted import PhoneTarget
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed, Dialling, Leg, cause_of, first_of
from simulator.transports.phone.account import OVER, TRIAL_ADVICE, TwilioCall, hang_up_call
from simulator.transports.phone.callbacks import CALLBACKS_PATH, Callbacks
from simulator.transports.phone.stream import StreamSettings
from simulator.transports.watchdog import Watchdog

_POLL_S = 3  # callbacks are lost if the public URL is wrong, and the call must still be explained
_RING_MARGIN_S = 10  # Twilio may ring 5 s longer than it was told
_STREAM_WAIT_S = 10
_STOP_WAIT_S = 3


class _PhoneCall:
    def __init__(self, target: PhoneTarget, token: str) -> None:
        self.twilio = TwilioCall(target)
        self.callbacks = Callbacks(target, token)
        loop = asyncio.get_running_loop()
        self.stream: asyncio.Future[tuple[socket.socket, bytes]] = loop.create_future()
        self.over: asyncio.Future[None] = loop.create_future()
        self.sip_code = ""
        self.target = target
        self.has_given_twiml = self._had_a_bad_signature = False

    def verify(self, request: web.Request, urls: list[str], form: object) -> None:
        if not self.callbacks.is_signed(request, urls, form):
            self._had_a_bad_signature = True
            raise web.HTTPForbidden

    async def await_stream(self) -> None:
        loop = asyncio.get_running_loop()
        deadline = loop.time() + self.twilio.queue_s + self.target.ring_timeout_s + _RING_MARGIN_S
        while self.twilio.status not in OVER and loop.time() < deadline:
            await first_of(self.stream, self.over, timeout_s=_POLL_S)
            if not self.stream.done():
                refreshing = asyncio.create_task(self.twilio.refresh())
                await first_of(self.stream, refreshing)
                refreshing.cancel()
            if self.stream.done():
                return
            if self.twilio.status == "in-progress":
                deadline = min(deadline, loop.time() + _STREAM_WAIT_S)
        if not self.stream.done():
            raise CallFailed(await self._why_unanswered())

    async def _why_unanswered(self) -> Ending:
        number, status = self.target.address, self.twilio.status
        if status == "busy":
            return Ending("rejected", f"{number} was busy.")
        if status in ("failed", "canceled"):
            code = f", with SIP status {self.sip_code}" if self.sip_code else ""
            return Ending("unreachable", f'Twilio ended the call to {number} as "{status}"{code}. See its call log.')
        if status == "queued":
            advice = "Set the target's \"calls_per_second\" to the account's limit."
            return Ending("rejected", f"Twilio kept the call to {number} in its queue, and never dialled. {advice}")
        if status not in ("in-progress", "completed"):
            return Ending("no_answer", f"{number} did not answer within {self.target.ring_timeout_s:g} s.")
        if await self.twilio.is_a_trial():
            return Ending("rejected", f"{number} answered, and no media stream came. {TRIAL_ADVICE}")
        if self._had_a_bad_signature:
            why = "its signature did not match. Check the auth token, and that no proxy changes the request"
        elif self.has_given_twiml:
            why = f"it never arrived, though Twilio got its TwiML. Check that {self.target.public_url} takes WebSockets"
        else:
            why = f"it never arrived. Check that {self.target.public_url} reaches this machine, WebSockets too"
        return Ending("unreachable", f"{number} answered, and Twilio's media stream was not taken: {why}.")


class _PhoneLeg(Leg):
    def __init__(self, call: _PhoneCall, forget: Callable[[], object]) -> None:
        accepted, upgrade = call.stream.result()
        super().__init__(StreamSettings(upgrade), [accepted], call_id=call.twilio.sid)
        self._call = call
        self._forget = forget
        # The stream says `stop` after the last of the audio, so it is given time to report the ending first.
        lost = Ending("connection_lost", "Twilio ended the call, and its media stream never said so.")
        call.over.add_done_callback(lambda over: over.get_loop().call_later(_STOP_WAIT_S, self.ended.set_result, lost))

    async def hang_up(self, *, wire_closed_in_order: bool) -> Ending | None:
        try:
            await self._call.twilio.hang_up()
        finally:
            self._forget()
        return None


async def dial(target: PhoneTarget, dialling: Dialling) -> Leg:
    return await dialling.shared.get(PhoneDialer).dial(target, dialling.time_limit_s)


class PhoneDialer:
    """Serves Twilio's callbacks for all the phone calls of a process."""

    def __init__(self, watchdog: Watchdog) -> None:
        self._watchdog = watchdog
        self._calls: dict[str, _PhoneCall] = {}
        self._listeners: dict[str, web.AppRunner] = {}
        self._listening = asyncio.Lock()
        self._is_hosted = False
        self._targets: list[PhoneTarget] = []

    def hosted_routes(self, targets: Iterable[Target] = ()) -> list[web.RouteDef]:
        """For a server that the public URL already reaches. No other port is then opened.

        For `targets`, it also serves the TwiML of calls that other processes hold.
        """
        self._is_hosted, self._targets = True, [each for each in targets if isinstance(each, PhoneTarget)]
        return self._routes()

    async def dial(self, target: PhoneTarget, time_limit_s: float) -> Leg:
        await self._listen(target.bind)
        token = secrets.token_urlsafe(16)
        call = self._calls[token] = _PhoneCall(target, token)
        try:
            await call.twilio.place(call.callbacks, time_limit_s)
            self._watch(token, call)
            await call.await_stream()
        except BaseException:
            if not call.stream.cancel():
                call.stream.result()[0].close()
            await call.twilio.hang_up()
            self._forget(token)
            raise
        return _PhoneLeg(call, partial(self._forget, token))

    async def close(self) -> None:
        while self._listeners:
            await self._listeners.popitem()[1].cleanup()

    def _watch(self, token: str, call: _PhoneCall) -> None:
        if call.twilio.sid and token in self._calls:
            self._watchdog.keep(token, partial(hang_up_call, call.target, call.twilio.sid))

    def _forget(self, token: str) -> None:
        del self._calls[token]
        self._watchdog.forget(token)

    def _routes(self) -> list[web.RouteDef]:
        return [
            web.post(CALLBACKS_PATH + "{token}/twiml", self._on_twiml),
            web.post(CALLBACKS_PATH + "{token}/status", self._on_status),
            web.get(CALLBACKS_PATH + "{token}/stream", self._on_stream, allow_head=False),
        ]

    async def _listen(self, bind: str) -> None:
        async with self._listening:
            if self._is_hosted or bind in self._listeners:
                return
            app = web.Application()
            app.add_routes(self._routes())
            runner = app_runner(app, shutdown_timeout=1)
            await runner.setup()
            host, _, port = bind.rpartition(":")
            try:
                await web.TCPSite(runner, host, int(port)).start()
            except OSError as error:
                await runner.cleanup()
                detail = f'Cannot listen for Twilio on {bind}: {cause_of(error)}. Set the target\'s "bind".'
                raise CallFailed(Ending("simulator_error", detail)) from None
            self._listeners[bind] = runner

    async def _on_twiml(self, request: web.Request) -> web.Response:
        token, form = request.match_info["token"], await request.post()
        if call := self._calls.get(token):
            call.verify(request, [call.callbacks.twiml_url], form)
            call.has_given_twiml = True
            return web.Response(text=call.callbacks.twiml, content_type="text/xml")
        for callbacks in (Callbacks(target, token) for target in self._targets):
            if callbacks.is_signed(request, [callbacks.twiml_url], form):
                return web.Response(text=callbacks.twiml, content_type="text/xml")
        raise web.HTTPForbidden

    async def _on_status(self, request: web.Request) -> web.Response:
        if call := self._calls.get(request.match_info["token"]):  # the last one often comes after we have hung up
            form = await request.post()
            call.verify(request, [call.callbacks.status_url], form)
            call.twilio.sid = call.twilio.sid or str(form.get("CallSid"))
            self._watch(request.match_info["token"], call)  # this may come before the reply to our request
            call.twilio.on_status(str(form.get("CallStatus")))
            call.sip_code = str(form.get("SipResponseCode", call.sip_code))
            if call.twilio.status in OVER and not call.over.done():
                call.over.set_result(None)
        return web.Response(status=204)

    async def _on_stream(self, request: web.Request) -> web.StreamResponse:
        call = self._calls.get(request.match_info["token"])
        if call is None or call.stream.done() or request.transport is None:
            raise web.HTTPNotFound
        url = call.callbacks.stream_url
        call.verify(request, [url, f"{url}/"], {})  # Twilio's docs say to try both
        if not web.WebSocketResponse().can_prepare(request):
            raise web.HTTPBadRequest(text="The proxy in front of ringtest does not pass WebSocket upgrades on.")
        headers = b"".join(b"%s: %s\r\n" % header for header in request.raw_headers)
        upgrade = b"GET / HTTP/1.1\r\n" + headers + b"\r\n"
        # This loop may stall for longer than a frame, so the connection itself moves to the media process.
        call.stream.set_result((request.transport.get_extra_info("socket").dup(), upgrade))
        request.transport.abort()
        return web.Response()
