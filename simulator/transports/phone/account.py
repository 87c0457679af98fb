"""One call in Twilio's REST API."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import structlog

from simulator.spec.targets.hosted import PhoneTarget
from simulator.tape.tape import Ending
from simulator.transports.base import CallFailed
from simulator.transports.http import refusal
from simulator.transports.phone.callbacks import Callbacks

log = structlog.get_logger(__name__)

Result = TypeVar("Result")

OVER = ("completed", "busy", "no-answer", "failed", "canceled")
TRIAL_ADVICE = (
    "The Twilio account is a trial. A trial calls only verified numbers, and Twilio takes <Stream> out of its TwiML, "
    "which ringtest needs for the audio. Upgrade the account."
)

_FEWER_PARAMETERS = r"(?i)\btrial\b.*\bparameter"  # this refusal has no error code
_ONLY_FOR_TRIALS = (10002, 21219)  # a feature that a trial lacks, and a number that is not verified
_REQUEST_TIMEOUT_S = 15
_HANG_UP_TRIES = 3
_MAX_RING_S = _MAX_QUEUE_S = 600
_LIMIT_MARGIN_S = 30


class TwilioCall:
    def __init__(self, target: PhoneTarget, sid: str | None = None) -> None:
        from twilio.http.http_client import TwilioHttpClient
        from twilio.rest import Client

        self.sid = sid
        self.status = "queued"
        self.queue_s = 0.0  # Twilio's estimate. It queues calls beyond the account's rate, by default 1 a second.
        self._target = target
        self._was_limited = False
        http = TwilioHttpClient(pool_connections=False, timeout=_REQUEST_TIMEOUT_S)
        self._client: Any = Client(target.account_sid, target.auth_token.get_secret_value(), http_client=http)
        self._client.api.base_url = target.base_url

    async def place(self, callbacks: Callbacks, time_limit_s: float) -> None:
        """Raises CallFailed. If it is cancelled, it still learns the call's id, so that the call can be ended."""
        from twilio.base.exceptions import TwilioRestException

        # The TwiML is at a URL, since a trial account may not send it inline.
        dial = partial(
            self._client.calls.create,
            to=self._target.address,
            from_=self._target.caller_id,
            url=callbacks.twiml_url,
            status_callback=callbacks.status_url,
        )

        def create() -> None:
            try:
                created = dial(
                    status_callback_event=["initiated", "ringing", "answered", "completed"],
                    timeout=min(_MAX_RING_S, max(1, round(self._target.ring_timeout_s))),
                    time_limit=round(time_limit_s) + _LIMIT_MARGIN_S,  # it ends the call even if this machine dies
                )
            except TwilioRestException as error:
                if error.status != 400 or not re.search(_FEWER_PARAMETERS, str(error.msg)):
                    raise
                self._was_limited = True
                created = dial()  # nothing was dialled, and Twilio ends a trial's call after 10 minutes
            self.sid, self.queue_s = created.sid, min(_MAX_QUEUE_S, float(created.queue_time or 0) / 1000)

        creating = asyncio.create_task(_ask("Twilio's request to dial", create))
        try:
            await asyncio.shield(creating)
        except asyncio.CancelledError:
            await asyncio.gather(creating, return_exceptions=True)
            raise

    def on_status(self, status: str) -> None:
        """Callbacks may come out of order."""
        if self.status not in OVER and (self.status != "in-progress" or status in OVER):
            self.status = status

    async def refresh(self) -> None:
        with suppress(CallFailed):
            self.on_status(await _ask("", lambda: self._client.calls(self.sid).fetch().status))

    async def is_a_trial(self) -> bool:
        """False if Twilio does not say."""
        with suppress(CallFailed):
            return self._was_limited or await _ask("", lambda: self._client.api.account.fetch().type) == "Trial"
        return False

    async def hang_up(self) -> None:
        """Twilio ends a call on "completed" whether it rings or is answered, and on "canceled" only while it rings."""
        for tries_left in reversed(range(_HANG_UP_TRIES)):
            if self.sid is None or self.status in OVER:
                return
            try:
                await _ask("The hang-up", lambda: self._client.calls(self.sid).update(status="completed"))
                self.status = "completed"
            except CallFailed:
                await asyncio.sleep(0.5 if tries_left else 0)
                await self.refresh()
        if self.status not in OVER:
            log.warning("Twilio did not confirm the hang-up. End the call in its console.", call_sid=self.sid)


async def hang_up_call(target: PhoneTarget, sid: str) -> None:
    await TwilioCall(target, sid).hang_up()


async def _ask(what: str, request: Callable[[], Result]) -> Result:
    from twilio.base.exceptions import TwilioException, TwilioRestException, TwilioServiceException

    try:
        return await asyncio.to_thread(request)
    except (TwilioRestException, TwilioServiceException) as error:
        said = error.msg if isinstance(error, TwilioRestException) else error.detail or error.title
        is_a_trial = error.code in _ONLY_FOR_TRIALS or bool(re.search(r"(?i)\btrial\b", str(said)))
        code = f" (Twilio's error {error.code})" if error.code else ""
        refused = refusal(what, error.status, f"{said}{code}", advises=not is_a_trial)
        if is_a_trial:
            refused = replace(refused, detail=f"{refused.detail.rstrip('.')}. {TRIAL_ADVICE}")
        # Its status is not the agent's, so "ready_timeout" must not dial again: after a 5xx the phone may be ringing.
        raise CallFailed(replace(refused, status=None)) from None
    except (TwilioException, OSError, ValueError) as error:
        failed = f"{what} failed ({type(error).__name__})."
        if error.args and hasattr(error.args[0], "reason"):  # how requests wraps a connection that was never made
            raise CallFailed(Ending("unreachable", failed)) from None
        raise CallFailed(Ending("connection_lost", f"{failed} Twilio may have acted on it.")) from None
