"""Turns a failed SIP request into an ending that says why, and what is likely to fix it."""

import ssl

from sipmessage import Response

from simulator.spec.targets.sip import SipLine
from simulator.tape.tape import Ending
from simulator.transports.base import cause_of
from simulator.transports.sip.protocol.events import Ended
from simulator.transports.sip.protocol.hops import MOST_BYTES_OVER_UDP, Hop

_LIMITED = 'It may be over its limit. Lower the concurrency, or set "max_calls" or "calls_per_second".'
_MEDIA = 'It takes none of the audio that was offered. Check "codecs" and "srtp". SRTP often needs TLS.'
_ADDRESS = "Check the part of the address before the @."
_LIKELY_CAUSES = {
    400: 'Check the address, "caller_id" and "headers". ElevenLabs needs a part before the @.',
    402: "Check the account's balance.",
    403: 'Check "username", "password" and "caller_id", and that the trunk allows this machine\'s address.',
    404: _ADDRESS,
    408: "A proxy could not reach the agent.",
    410: _ADDRESS,
    415: _MEDIA,
    416: "It takes no sips: address. Write sip: with ;transport=tls.",
    429: _LIMITED,
    480: "Nothing is registered or running behind that address.",
    483: 'The call is going round in circles. Check "proxy".',
    484: "Write the whole number, with its + and country code.",
    486: "LiveKit also answers this when no trunk or dispatch rule matches.",
    488: _MEDIA,
    500: "Look for this call in its logs.",
    502: "A server behind it failed.",
    503: _LIMITED,
    504: "A server behind it did not answer.",
    603: "The agent, or the webhook that accepts its calls, turned it down.",
    604: _ADDRESS,
    606: _MEDIA,
}


def ending_of(ended: Ended | None, peer: Hop, target: SipLine) -> Ending:
    """With no event, the far end never responded."""
    if ended and ended.response:
        return _refusal(ended.response, peer, target)
    if ended and ended.cause == "unusable":
        return Ending("rejected", f"The SDP from {peer} is unusable: {ended.why}.")
    if ended and ended.cause == "unreachable" and peer.is_stream:
        hint = " Its port may be one for TLS." if peer.transport == "tcp" and peer.port == 5061 else ""
        return Ending("unreachable", f"The connection to {peer} broke: {ended.why}.{hint}")
    if ended and ended.cause == "unreachable":
        detail = f"Nothing answers SIP over UDP at {peer}: {ended.why}. Is the agent running there?"
        return Ending("unreachable", detail)
    hint = "" if peer.is_stream else ", that a firewall lets UDP through, and that it does not need ;transport=tcp"
    return Ending("unreachable", f"No response from {peer}. Check the address{hint}. Twilio ignores a wrong domain.")


def too_large_for(peer: Hop, invite_bytes: int, *, stays_on_udp: bool) -> str:
    if peer.is_stream or invite_bytes <= MOST_BYTES_OVER_UDP:
        return ""
    why = (
        "Take ;transport=udp out of the address" if stays_on_udp else "TCP got no response either. Open it on that port"
    )
    return (
        f" The INVITE had {invite_bytes:,} bytes, and some networks drop one of over {MOST_BYTES_OVER_UDP:,}. "
        f'{why}, or use fewer "headers" and "codecs".'
    )


def connection_failure(error: OSError, peer: Hop) -> Ending:
    advice = ""
    if isinstance(error, ssl.SSLCertVerificationError):
        advice = ' Dial the name that is in its certificate, and if you issued that yourself, set "ca_file".'
    elif peer.transport == "tls" and isinstance(error, ssl.SSLError | ConnectionResetError):
        advice = ' Check that this port is one for TLS, and whether it wants a "cert_file" of us.'
    return Ending("unreachable", f"Cannot connect to {peer}: {cause_of(error)}.{advice}")


def _refusal(response: Response, peer: Hop, target: SipLine) -> Ending:
    cause = _LIKELY_CAUSES.get(response.code, "")
    if response.code in (401, 407):
        wanted = 'It wants a "username" and a "password" on the target.'
        cause = 'It did not take the "username" and "password".' if target.username else wanted
    names = ("Warning", "Reason", "X-Twilio-Error", "Retry-After", "Require")
    said = "; ".join(f"{name}: {value}" for name in names for value in response.headers.getlist(name)[:1])
    parts = (f"{response.code} {response.phrase}".strip() + f" from {peer}.", cause, said and f"It said: {said}")
    detail = " ".join(filter(None, parts))
    return Ending("no_answer" if response.code in (408, 480) else "rejected", detail, status=response.code)
