"""Refuses incoming calls that are not the agent's. Another caller would be measured, and would hear the secrets.

A private address proves nothing: behind a cloud's NAT, or a container's, a scanner's call comes to one, or from one.
"""

import ipaddress
import secrets
from collections import deque
from typing import NamedTuple

from sipmessage import Request

from simulator.spec.targets.sip import ListenTarget
from simulator.spec.targets.sip_uri import is_same_destination
from simulator.transports.base import CALL_HEADER
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.messages import address_in, uri_in

_SEND_THE_TOKEN = 'send the "token" in a header such as X-Ringtest-Token'
_TRIGGERS_KEPT = 100
_MAX_CALLER_CHARACTERS = 60


class RejectedCaller(NamedTuple):
    status: int
    why: str  # the reason, worded to follow "since" in a message


class _Trigger(NamedTuple):
    call_id: str
    token: str


class CallScreener:
    def __init__(self, target: ListenTarget) -> None:
        self._target = target
        self._awaited: _Trigger | None = None
        self._earlier: deque[_Trigger] = deque(maxlen=_TRIGGERS_KEPT)

    @property
    def is_awaiting(self) -> bool:
        return self._awaited is not None

    def await_call(self, call_id: str) -> str:
        """Returns a token, which is good until `stop_waiting`."""
        self._awaited = _Trigger(call_id, secrets.token_hex(12))
        return self._awaited.token

    def stop_waiting(self) -> None:
        if self._awaited:
            self._earlier.append(self._awaited)
        self._awaited = None

    def user_for(self, token: str) -> str:
        """The user part of the address that the agent is to dial."""
        user = self._target.uri.user or "ringtest"
        return user if self._target.is_local or self._target.accept_from else f"{user}-{token}"

    def refusal_of(self, invite: Request, source: Hop, registrar: Hop | None) -> RejectedCaller | None:
        target, awaited = self._target, self._awaited
        # A platform may pass a token on in the address, or only in a header of its own naming.
        text = bytes(invite).decode(errors="replace").lower()
        has_token = awaited is not None and awaited.token in text
        is_relayed = registrar is not None and source.host == registrar.host  # a large INVITE may come over TCP
        if not is_relayed and (refusal := self._refusal_of_source(source, has_token=has_token)):
            return refusal
        user = target.uri.user
        if user and not target.register_as and not has_token and invite.uri.user != user:
            return RejectedCaller(404, f'it was not for "{user}"')
        if target.trigger and not has_token and self._follows_an_earlier_trigger(invite, text):
            return RejectedCaller(486, "it followed an earlier trigger")
        if target.accept_callers and not _is_from(invite, target.accept_callers):
            return RejectedCaller(403, '"accept_callers" does not list it')
        if is_relayed and target.secrets and not (has_token or target.accept_callers):
            advice = f'The agent must {_SEND_THE_TOKEN}. Else set "accept_callers"'
            return RejectedCaller(403, f'anyone can call through a registrar, and the target has "secrets". {advice}')
        return None

    def _refusal_of_source(self, source: Hop, *, has_token: bool) -> RejectedCaller | None:
        target, host = self._target, ipaddress.ip_address(source.host)
        if target.uri.named_transport not in (None, source.transport):
            return RejectedCaller(403, f"it came over {source.transport.upper()}")
        if target.accept_from:
            is_listed = any(host in ipaddress.ip_network(each) for each in target.accept_from)
            return None if is_listed else RejectedCaller(403, '"accept_from" does not list it')
        if target.is_local or has_token:
            return None
        if target.register_as:
            advice = 'If it is the agent\'s, list it in "accept_from"'
            return RejectedCaller(403, f"it did not come from the registrar. {advice}")
        advice = f'The agent must dial the "sip_uri", or {_SEND_THE_TOKEN}. Else set "accept_from"'
        return RejectedCaller(403, f"it did not have this trigger's token. {advice}")

    def _follows_an_earlier_trigger(self, invite: Request, text: str) -> bool:
        named = invite.headers.get(CALL_HEADER)
        return self._awaited is None or any(
            each.token in text or named == each.call_id != self._awaited.call_id for each in self._earlier
        )


def caller_of(invite: Request) -> str:
    """The caller's address, made safe to show, since anyone may have written it."""
    uri = uri_in(invite.headers["From"])
    text = f"{uri.scheme}:{uri.user or ''}@{uri.host}" if uri else address_in(invite.headers["From"])
    return "".join(each if "!" <= each <= "~" else "?" for each in text[:_MAX_CALLER_CHARACTERS])


def _is_from(invite: Request, callers: list[str]) -> bool:
    return any(is_same_destination(each, address_in(invite.headers["From"])) for each in callers)
