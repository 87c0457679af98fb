"""Reads and builds SIP messages, on top of the sipmessage parser."""

import re
import secrets
from collections.abc import Iterable, Sequence

from sipmessage import URI, CSeq, Message, Parameters, Request, Response, Via

from simulator import __version__
from simulator.transports.sip.sdp import Address

DEFAULT_PORT = 5060
ALLOWED_METHODS = "INVITE, ACK, CANCEL, BYE, OPTIONS"

PHRASES = {
    100: "Trying",
    180: "Ringing",
    200: "OK",
    481: "Call/Transaction Does Not Exist",
    486: "Busy Here",
    487: "Request Terminated",
    488: "Not Acceptable Here",
    501: "Not Implemented",
    503: "Service Unavailable",
}

_MAX_HEADER_BYTES = 16_384


def parse_message(data: bytes) -> Request | Response | None:
    """None unless every header that we rely on can be read, so that later code need not check."""
    head, separator, body = data.lstrip(b"\r\n").partition(b"\r\n\r\n")
    if len(head) > _MAX_HEADER_BYTES:
        return None
    try:
        message = Message.parse(re.sub(rb"\r\n[ \t]+", b" ", head) + separator + body)
        # The parser keeps the space that RFC 3261 allows before a colon, and reads each header only on use.
        for name in message.headers.keys():  # noqa: SIM118
            if name != name.strip():
                message.headers.setlist(name.strip(), message.headers.getlist(name))
        _ = message.via[0], message.from_address, message.to_address, message.call_id, message.cseq
        _ = message.contact, message.record_route
        length = message.content_length
    except (ValueError, KeyError, IndexError, TypeError):
        return None
    if length is not None:
        if not 0 <= length <= len(body):
            return None
        message.body = body[:length]
    return message


def encode(message: Request | Response) -> bytes:
    message.content_length = len(message.body)
    return bytes(message)


def new_token() -> str:
    return secrets.token_hex(8)


def to_tag_of(message: Message) -> str | None:
    return message.to_address.parameters.get("tag")


def branch_of(message: Message) -> str:
    return message.via[0].parameters.get("branch") or ""


def hop_of(uri: URI) -> Address:
    return uri.host, uri.port or DEFAULT_PORT


def new_via(local: Address) -> str:
    return str(Via("UDP", *local, Parameters(branch=f"z9hG4bK{new_token()}", rport=None)))


def build_request(
    method: str, uri: URI, via: str, from_: str, to: str, call_id: str, sequence: int, routes: Sequence[str] = ()
) -> Request:
    request = Request(method, uri)
    _add(request, [("Via", via), ("Max-Forwards", "70"), *(("Route", route) for route in routes)])
    _add(request, [("From", from_), ("To", to), ("Call-ID", call_id), ("CSeq", str(CSeq(sequence, method)))])
    request.user_agent = f"ringtest/{__version__}"
    return request


def request_in_transaction(method: str, invite: Request, to: str) -> Request:
    """A CANCEL, or the ACK of a refusal. Both repeat the INVITE's branch (RFC 3261, 9.1 and 17.1.1.3)."""
    headers = invite.headers
    return build_request(
        method,
        invite.uri,
        headers["Via"],
        headers["From"],
        to,
        invite.call_id,
        invite.cseq.sequence,
        headers.getlist("Route"),
    )


def build_response(request: Request, code: int, to_tag: str) -> Response:
    response = Response(code, PHRASES[code])
    for name in ("Via", "Record-Route", "From", "To", "Call-ID", "CSeq"):
        _add(response, [(name, value) for value in request.headers.getlist(name)])
    if code > 100 and not to_tag_of(request):
        response.headers.set("To", f"{request.headers['To']};tag={to_tag}")
    return response


def add_session(message: Message, local: Address, sdp: bytes) -> None:
    contact = f"<sip:ringtest@{local[0]}:{local[1]}>"
    _add(message, [("Contact", contact), ("Allow", ALLOWED_METHODS), ("Content-Type", "application/sdp")])
    message.body = sdp


def _add(message: Message, headers: Iterable[tuple[str, str]]) -> None:
    for name, value in headers:
        message.headers.add(name, value)
