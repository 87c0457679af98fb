"""A two-way variant of WHIP (RFC 9725). Its requests are WHIP's, but the answer must be sendrecv."""

from contextlib import suppress
from dataclasses import replace

from yarl import URL

from simulator.spec.targets.web import WhipTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.http import Endpoint
from simulator.transports.webrtc.settings import WebRtcSettings
from simulator.transports.webrtc.signalling import Signalling

_SDP = {"Content-Type": "application/sdp", "Accept": "application/sdp"}
_IS_ONE_WAY = (
    'A standard WHIP server (RFC 9725) only takes audio in, and answers recvonly. "whip+" is a two-way variant: '
    "the server must answer sendrecv, and send the agent's audio on the same connection."
)


class Whip(Signalling):
    async def answer_to(self, offer: str) -> str:
        # Section 4.5: a client must follow redirects.
        reply = await self.endpoint.request("The offer", follows_redirects=True, data=offer.encode(), headers=_SDP)
        if reply.location:
            with suppress(ValueError):
                session = reply.url.join(URL(reply.location))
                is_trusted = session.origin() == URL(self.endpoint.url).origin()
                headers = self.endpoint.headers if is_trusted else {}
                self.session = replace(self.endpoint, url=str(session), headers=headers)
        return reply.text

    def advice_on(self, answer: str) -> str:
        return _IS_ONE_WAY if "a=recvonly" in answer else ""


async def dial(target: WhipTarget, dialling: Dialling) -> Leg:
    return Leg(WebRtcSettings(Whip(Endpoint.of(target, dialling)), target.ice_servers), call_id=dialling.call_id)
