"""Reads and builds SIP messages. sipmessage splits them, and addresses are read here, more leniently than it would."""

import re
import secrets
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from sipmessage import CSeq, Message, Request, Response

from simulator import __version__
from simulator.spec.targets.sip_uri import SipUri, read_uri
from simulator.transports.sip.protocol.hops import Address, Hop, hop_of, host_and_port

MAX_MESSAGE_BYTES = 65_535
KEEP_ALIVE = b"\r\n\r\n"  # RFC 5626, section 3.5.1
EXTENSIONS = ("100rel", "timer")
METHODS = ("INVITE", "ACK", "CANCEL", "BYE", "OPTIONS", "UPDATE", "PRACK", "REFER", "NOTIFY", "INFO")

PHRASES = {
    100: "Trying",
    180: "Ringing",
    200: "OK",
    202: "Accepted",
    400: "Bad Request",
    403: "Forbidden",
    404: "Not Found",
    415: "Unsupported Media Type",
    420: "Bad Extension",
    480: "Temporarily Unavailable",
    481: "Call/Transaction Does Not Exist",
    482: "Loop Detected",
    486: "Busy Here",
    487: "Request Terminated",
    488: "Not Acceptable Here",
    491: "Request Pending",
    500: "Server Internal Error",
    501: "Not Implemented",
    503: "Service Unavailable",
}

_MAX_HEADER_BYTES = 16_384
_QUOTED = r'"(?:[^"\\]|\\.)*+"?'  # one that never closes runs to the end, or every quote in it would be tried

Headers = Iterable[tuple[str, str]]


@dataclass(frozen=True)
class Account:
    """Who we are to the far end."""

    local: Hop  # for our Via
    contact: str
    caller: str = ""  # the From header, less its tag
    login: tuple[str, str] | None = field(default=None, repr=False)
    routes: tuple[str, ...] = ()  # an outbound proxy
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    spare_headers: tuple[str, ...] = ()  # the names of those to leave out of a large request that must go over UDP
    stays_on_udp: bool = False  # the user wrote transport=udp


def parse_message(data: bytes) -> Request | Response | None:
    """None unless every header that we rely on can be read, so that later code need not check."""
    if (message := split_message(data)) is None:
        return None
    try:
        length, method = message.content_length, message.cseq.method
    except (ValueError, IndexError, TypeError):
        return None
    if not (message.method == method if isinstance(message, Request) else 100 <= message.code < 700):
        return None
    if length is not None:
        if not 0 <= length <= len(message.body):
            return None
        message.body = message.body[:length]
    return message


def split_message(data: bytes) -> Request | Response | None:
    """None unless it has the headers that a response repeats. Their values are not checked."""
    head, separator, body = data.lstrip(b"\r\n").partition(b"\r\n\r\n")
    if len(head) > _MAX_HEADER_BYTES:
        return None
    # The parser knows neither folded lines, a space before a colon, a status with no phrase, nor a name in Latin-1.
    text = re.sub(r"\r\n[ \t]+", " ", head.decode(errors="replace"))
    text = re.sub(r"(?m)^([\w-]++)[ \t]++:", r"\1:", re.sub(r"^(SIP/2.0 [0-9]{3})\r", "\\1 \r", text))
    if re.search(r"\r(?!\n)|(?<!\r)\n", text):  # it would be echoed as a header of the sender's choosing
        return None
    request_line = re.match(r"([^ ]++ )([^ ]++)( SIP/2.0\r)", text)
    try:
        uri = uri_in(f"<{request_line[2]}>") if request_line else None
        text = f"{request_line[1]}sip:x{text[request_line.end(2) :]}" if request_line and uri else text
        message = Message.parse(text.encode() + separator + body)
    except (ValueError, KeyError, IndexError, TypeError):
        return None
    if uri and isinstance(message, Request):
        message.uri = uri
    return message if all(map(message.headers.getlist, ("Via", "From", "To", "Call-ID", "CSeq"))) else None


def request_in(data: bytes) -> Request:
    """Parses a request that is known to be valid: one that we built, or have read before."""
    request = split_message(data)
    assert isinstance(request, Request)
    return request


def call_id_in(data: bytes) -> str:
    """The Call-ID, even of a message that cannot be parsed."""
    found = re.search(rb"(?im)^(?:call-id|i)[ \t]*:[ \t]*(\S+)", data)
    return found[1].decode(errors="replace") if found else ""


def encode(message: Request | Response) -> bytes:
    message.content_length = len(message.body)
    return bytes(message)


def new_token() -> str:
    return secrets.token_hex(8)


def new_call_id() -> str:
    return secrets.token_hex(16)


def in_quotes(text: str) -> str:
    return '"' + re.sub(r'(["\\])', r"\\\1", text) + '"'


def values_of(message: Message, name: str) -> list[str]:
    """The values of a list header, on one line or several."""
    item = rf"(?:{_QUOTED}|<[^<>]*+>|[^,])++"
    values = (value.strip() for line in message.headers.getlist(name) for value in re.findall(item, line))
    return [value for value in values if value]


def lists(message: Message, name: str, token: str) -> bool:
    return token.lower() in map(str.lower, values_of(message, name))


def parameter_of(value: str, name: str) -> str | None:
    """A parameter of a header's value, and not of the address in it."""
    found = re.search(rf";\s*+{name}\s*+(?:=\s*+([^;,\s]*)|;|$)", re.sub(rf"{_QUOTED}|<[^<>]*+>", "", value), re.I)
    return (found[1] or "") if found else None


def number_in(value: str | None) -> int | None:
    found = re.match(r"\s*([0-9]{1,10})\b", value or "")
    return int(found[1]) if found else None


def address_in(value: str) -> str:
    found = re.search(r"<([^<>]*+)>", re.sub(_QUOTED, "", value))
    return (found[1] if found else value.partition(";")[0]).strip()


def uri_in(value: str) -> SipUri | None:
    try:
        return read_uri(address_in(value))
    except ValueError:
        return None


def contact_of(message: Message) -> SipUri | None:
    """The preferred Contact, since a redirect may list several in any order (RFC 3261, 8.1.3.4)."""

    def preference(contact: str) -> float:
        q = parameter_of(contact, "q") or ""
        return float(q) if re.fullmatch(r"0(\.[0-9]*)?", q) else 1

    return next(filter(None, map(uri_in, sorted(values_of(message, "Contact"), key=preference, reverse=True))), None)


def tag_of(message: Message, header: str) -> str | None:
    return parameter_of(message.headers[header], "tag")


def top_via_of(message: Message) -> str:
    return next(iter(values_of(message, "Via")), "")


def branch_of(message: Message) -> str:
    return parameter_of(top_via_of(message), "branch") or ""


def address_seen_by(response: Response) -> Address | None:
    """Our address, as the server saw it (RFC 3581). The port is 0 if it does not say."""
    via = top_via_of(response)
    host, port = parameter_of(via, "received"), number_in(parameter_of(via, "rport")) or 0
    return (host.strip("[]"), port if port < 65_536 else 0) if host else None


def response_hop(request: Request, source: Hop) -> Hop:
    """Some gateways send from one UDP port and listen on the Via's (RFC 3261, 18.2.2).

    The source's own port is kept if the Via asks for that (RFC 3581), or names another host, as it does behind a NAT.
    """
    via = top_via_of(request)
    if source.is_stream or parameter_of(via, "rport") is not None:
        return source
    sent_by = uri_in("sip:" + via.partition(";")[0].strip().rpartition(" ")[2])
    return source._replace(port=hop_of(sent_by).port) if sent_by and sent_by.host == source.host else source


def new_via(account: Account, hop: Hop, branch: str = "") -> str:
    alias = ";alias" if hop.is_stream else ""  # asks for its requests on this connection (RFC 5923)
    sent_by = host_and_port(account.local.address)
    return f"SIP/2.0/{hop.transport.upper()} {sent_by};branch=z9hG4bK{branch or new_token()};rport{alias}"


def set_transport(request: Request, hop: Hop) -> None:
    """Makes the Via of one of our own requests name the transport that it takes (RFC 3261, 18.1.1)."""
    request.headers.set("Via", f"SIP/2.0/{hop.transport.upper()} {request.headers['Via'].partition(' ')[2]}")


def came_over_udp(response: Response) -> bool:
    """Whether its request did."""
    return top_via_of(response).upper().startswith("SIP/2.0/UDP")


def build_request(
    method: str, uri: SipUri, via: str, from_: str, to: str, call_id: str, sequence: int, routes: Sequence[str] = ()
) -> Request:
    request = Request(method, uri)
    add(request, [("Via", via), ("Max-Forwards", "70"), *(("Route", route) for route in routes)])
    add(request, [("From", from_), ("To", to), ("Call-ID", call_id), ("CSeq", str(CSeq(sequence, method)))])
    request.user_agent = f"ringtest/{__version__}"
    return request


def request_in_transaction(method: str, invite: Request, to: str) -> Request:
    """A CANCEL, or the ACK of a refusal. Both repeat the INVITE's branch (RFC 3261, 9.1 and 17.1.1.3)."""
    assert isinstance(invite.uri, SipUri)
    via, from_, routes = invite.headers["Via"], invite.headers["From"], invite.headers.getlist("Route")
    return build_request(method, invite.uri, via, from_, to, invite.call_id, invite.cseq.sequence, routes)


def build_response(request: Request, source: Hop, code: int, to_tag: str, headers: Headers = ()) -> Response:
    response = Response(code, PHRASES[code])
    top, *others = values_of(request, "Via") or [""]
    if parameter_of(top, "rport") == "":
        top = re.sub(r"(?i);\s*+rport\b", f";rport={source.port}", top, count=1) + f";received={source.host}"
    add(response, [("Via", via) for via in (top, *others)])
    for name in ("Record-Route", "From", "To", "Call-ID", "CSeq"):
        add(response, [(name, value) for value in request.headers.getlist(name)])
    if code > 100 and not tag_of(request, "To"):
        response.headers.set("To", f"{request.headers['To']};tag={to_tag}")
    add(response, headers)
    return response


def capability_headers() -> Headers:
    return ("Allow", ", ".join(METHODS)), ("Supported", ", ".join(EXTENSIONS))


def add(message: Message, headers: Headers, body: bytes = b"", body_type: str = "application/sdp") -> None:
    for name, value in headers:
        message.headers.add(name, value)
    if body:
        message.headers.set("Content-Type", body_type)
        message.body = body


def sdp_in(message: Message) -> bytes:
    """Whatever its Content-Type says, since OpenAI has been seen to send none."""
    return message.body if re.search(rb"(?m)^m=", message.body) else b""


def has_unreadable_offer(request: Request) -> bool:
    """To pass over such a body would be to take the request for one with no offer (RFC 3261, 8.2.3)."""
    if request.method not in ("INVITE", "UPDATE") or not request.body.strip() or sdp_in(request):
        return False
    if (parameter_of(request.headers.get("Content-Disposition") or "", "handling") or "").lower() == "optional":
        return False
    kind = (request.headers.get("Content-Type") or "").lower()
    is_encoded = any(each.lower() != "identity" for each in values_of(request, "Content-Encoding"))
    return is_encoded or not kind.startswith(("application/sdp", "multipart/"))


class Framer:
    """Cuts a stream into messages."""

    def __init__(self) -> None:
        self._buffer = b""

    def feed(self, data: bytes) -> list[bytes]:
        """Raises ValueError once the start of the next message can no longer be found."""
        self._buffer += data
        whole: list[bytes] = []
        while True:
            self._buffer = self._buffer.lstrip(b"\r\n")
            head, separator, _ = self._buffer.partition(b"\r\n\r\n")
            length = re.search(rb"(?im)^(?:content-length|l)[ \t]*:\s*([0-9]{1,9})", head)
            size = len(head) + len(separator) + (int(length[1]) if length else 0)
            if size > MAX_MESSAGE_BYTES:
                raise ValueError(f"it sent a message of over {MAX_MESSAGE_BYTES:,} bytes")
            if not separator or len(self._buffer) < size:
                return whole
            whole.append(self._buffer[:size])
            self._buffer = self._buffer[size:]
