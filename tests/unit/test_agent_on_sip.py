"""The reference agent, called by something other than ringtest's own dialer."""

import asyncio
from contextlib import closing

import numpy as np

from simulator.agent.clips import AgentClips
from simulator.agent.settings import AgentSettings
from simulator.agent.sip_server import SipServer
from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.rtp.packet import Packetiser, parse_packet
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.ports import bound_socket
from simulator.transports.sip.protocol.events import Answered
from simulator.transports.sip.protocol.hops import Hop, hop_of
from simulator.transports.sip.protocol.outgoing import OutgoingCall
from tests.support.sip_network import account, media

ANYWHERE = ("127.0.0.1", 0)


def test_it_follows_a_reinvite_to_another_port_and_codec():
    async def call_and_move(agent, caller, first, moved):
        events, uri = asyncio.Queue(), read_uri(agent.url)
        with caller.user_agent() as user_agent:
            call = user_agent.begin(OutgoingCall, hop_of(uri), account(Hop("udp", *caller.address)))
            caller.watchers[call.id] = events.put_nowait
            call.place(uri, media(first.getsockname()[1], ["PCMU"]))
        while not isinstance(answered := await events.get(), Answered):
            pass
        with caller.user_agent():
            offer = media(moved.getsockname()[1], ["PCMA"]).offer()
            call._send("INVITE", lambda _, response: events.put_nowait(response), body=offer)
        assert (await events.get()).code == 200
        moved.sendto(Packetiser(8).pack(bytes(160), 0), answered.agreement.address)
        return parse_packet(await asyncio.get_running_loop().sock_recv(moved, 2000))

    async def main():
        speech = np.zeros(8000, np.int16)
        with (
            closing(SipServer(ANYWHERE, AgentSettings(), AgentClips(8000, speech, (speech,), {}))) as agent,
            closing(SipEndpoint(ANYWHERE)) as caller,
            bound_socket(ANYWHERE) as first,
            bound_socket(ANYWHERE) as moved,
        ):
            return await asyncio.wait_for(call_and_move(agent, caller, first, moved), 10)

    assert asyncio.run(main()).payload_type == 8
