"""Session timers (RFC 4028). We ask for none, and keep any that the far end or a proxy wants."""

from collections.abc import Callable

from sipmessage import Message, Request, Response

from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.transactions import LIFETIME, T1, Transactions

_SHORTEST_S, _LONGEST_S = 2, 86_400
_STEP_S = 30


class SessionTimer:
    def __init__(self, transactions: Transactions, refresh: Callable[[], None], expire: Callable[[], None]) -> None:
        self._transactions, self._refresh, self._expire = transactions, refresh, expire
        self._interval_s = self._least_s = 0
        self._round = 0
        self._refresh_by: float | None = None  # when the session expires, if it is ours to refresh
        self._was_refused = False

    @property
    def is_running_out(self) -> bool:
        """Whether our refresh is overdue. The far end then hangs up a little before the expiry (section 10)."""
        if self._refresh_by is None:
            return False
        return -LIFETIME < self._refresh_by - self._transactions.now < min(32, self._interval_s / 3) + T1

    @property
    def request_headers(self) -> messages.Headers:
        wanted = [("Session-Expires", f"{self._interval_s};refresher=uac")] if self._interval_s else []
        return wanted + ([("Min-SE", str(self._least_s))] if self._least_s else [])

    def lengthens_for(self, refusal: Response) -> bool:
        least_s = messages.number_in(refusal.headers.get("Min-SE")) or 0
        if refusal.code != 422 or not self._least_s < least_s <= _LONGEST_S:
            return False
        self._interval_s = self._least_s = least_s
        return True

    def on_success(self, response: Response) -> None:
        interval_s, refresher = _session_expires_in(response)
        self._start(interval_s, we_refresh=refresher != "uas")

    def on_refusal(self, response: Response) -> None:
        """Tries once more, before the far end gives up (section 10)."""
        if self._refresh_by is not None and not self._was_refused:
            self._was_refused = True
            self._after(messages.number_in(response.headers.get("Retry-After")) or self._interval_s / 12, self._refresh)

    def accept(self, request: Request) -> messages.Headers:
        """The headers for our 2xx (section 9)."""
        interval_s, refresher = _session_expires_in(request)
        knows_timers = any(messages.lists(request, name, "timer") for name in ("Supported", "Require"))
        refresher = (refresher or "uac") if knows_timers else "uas"
        self._start(interval_s, we_refresh=refresher == "uas")
        if not interval_s:
            return []
        return [("Session-Expires", f"{interval_s};refresher={refresher}"), *[("Require", "timer")] * knows_timers]

    def stop(self) -> None:
        self._round += 1

    def _start(self, interval_s: int, *, we_refresh: bool) -> None:
        self.stop()
        self._interval_s, self._refresh_by, self._was_refused = interval_s, None, False
        if interval_s and we_refresh:
            self._refresh_by = self._transactions.now + interval_s
            self._after(interval_s / 2, self._refresh)
        elif interval_s:
            self._after(interval_s, self._expire)

    def _after(self, delay_s: float, action: Callable[[], None]) -> None:
        """Unless the timer is stopped. It waits in short steps, so that an ended call is not kept for hours."""
        this_round = self._round

        def wake() -> None:
            if this_round == self._round and delay_s > _STEP_S:
                self._after(delay_s - _STEP_S, action)
            elif this_round == self._round:
                action()

        self._transactions.after(min(delay_s, _STEP_S), wake)


def _session_expires_in(message: Message) -> tuple[int, str | None]:
    value = message.headers.get("Session-Expires") or ""
    asked_s = messages.number_in(value)
    interval_s = min(max(asked_s, _SHORTEST_S), _LONGEST_S) if asked_s else 0
    refresher = (messages.parameter_of(value, "refresher") or "").lower()
    return interval_s, refresher if refresher in ("uac", "uas") else None
