"""Session timers (RFC 4028). We ask for none, and keep any that the far end or a proxy wants."""

from collections.abc import Callable

from sipmessage import Message, Request, Response

from simulator.transports.sip import messages
from simulator.transports.sip.transactions import Transactions

_SHORTEST_S, _LONGEST_S = 2, 86_400


class SessionTimer:
    def __init__(self, transactions: Transactions, refresh: Callable[[], None], expire: Callable[[], None]) -> None:
        self._transactions, self._refresh, self._expire = transactions, refresh, expire
        self._interval_s = self._least_s = 0
        self._round = 0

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
        interval_s, refresher = _terms_in(response)
        self._start(interval_s, we_refresh=refresher != "uas")

    def accept(self, request: Request) -> messages.Headers:
        """The headers for our 2xx (section 9)."""
        interval_s, refresher = _terms_in(request)
        knows_timers = any(messages.lists(request, name, "timer") for name in ("Supported", "Require"))
        refresher = (refresher or "uac") if knows_timers else "uas"
        self._start(interval_s, we_refresh=refresher == "uas")
        if not interval_s:
            return []
        return [("Session-Expires", f"{interval_s};refresher={refresher}"), *[("Require", "timer")] * knows_timers]

    def stop(self) -> None:
        self._round += 1

    def _start(self, interval_s: int, *, we_refresh: bool) -> None:
        self._interval_s = interval_s
        self._round = this_round = self._round + 1

        def after(delay_s: float, action: Callable[[], None]) -> None:
            # In short steps, so that an ended call is not kept for hours.
            if this_round == self._round and delay_s > 0:
                self._transactions.after(min(delay_s, 30), lambda: after(delay_s - 30, action))
            elif this_round == self._round:
                action()

        if interval_s:
            after(*((interval_s / 2, self._refresh) if we_refresh else (interval_s, self._expire)))


def _terms_in(message: Message) -> tuple[int, str | None]:
    value = message.headers.get("Session-Expires") or ""
    interval_s = messages.number_in(value) or 0
    refresher = (messages.parameter_of(value, "refresher") or "").lower()
    return interval_s and min(max(interval_s, _SHORTEST_S), _LONGEST_S), refresher if refresher in (
        "uac",
        "uas",
    ) else None
