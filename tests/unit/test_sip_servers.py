"""When a SIP server counts as out of reach, and the next is tried."""

import asyncio
import errno
import os
import socket
import struct
import sys

import pytest

from simulator.spec.targets.sip import SipTarget
from simulator.transports.sip.net import flows
from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.registrant import Registrant
from simulator.transports.sip.net.udp import UdpSocket
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.ladder import Ladder


def test_a_registrar_that_is_full_gives_way_to_the_next(monkeypatch):
    servers, asked = [], []

    async def locate(hop, may_use_tcp):
        return servers

    def respond(server, status):
        data, source = server.recvfrom(messages.MAX_MESSAGE_BYTES)
        request = messages.parse_message(data)
        asked.append((request.method, status))
        server.sendto(messages.encode(messages.build_response(request, Hop("udp", *source), status, "t")), source)

    async def register(*sockets):
        for server, status in zip(sockets, (503, 200), strict=True):
            server.bind(("127.0.0.1", 0))
            servers.append(Hop("udp", *server.getsockname()))
            asyncio.get_running_loop().add_reader(server, respond, server, status)
        endpoint = SipEndpoint(("127.0.0.1", 0))
        registrant = Registrant(SipTarget(url="sip:agent@127.0.0.1", register_as="sip:1@127.0.0.1"), lambda _: endpoint)
        try:
            await registrant.register(Ladder())
        finally:
            endpoint.close()
        return registrant.line.flow.address

    monkeypatch.setattr(flows, "locate", locate)
    with socket.socket(type=socket.SOCK_DGRAM) as full, socket.socket(type=socket.SOCK_DGRAM) as up:
        assert asyncio.run(register(full, up)) == up.getsockname()
    assert list(dict.fromkeys(asked)) == [("REGISTER", 503), ("REGISTER", 200)]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux reports ICMP errors on an unconnected socket")
@pytest.mark.parametrize(
    ("number", "origin", "icmp_type", "is_lost"),
    [
        pytest.param(errno.ECONNREFUSED, 2, 3, True, id="port-unreachable"),
        pytest.param(errno.EHOSTUNREACH, 2, 3, True, id="host-unreachable"),
        pytest.param(errno.EMSGSIZE, 2, 3, False, id="too-big"),
        pytest.param(errno.EHOSTUNREACH, 2, 11, False, id="time-exceeded"),
        pytest.param(errno.EHOSTUNREACH, 3, 3, False, id="time-exceeded-in-ipv6"),
    ],
)
def test_an_icmp_error_that_may_pass_leaves_the_server_in_reach(monkeypatch, number, origin, icmp_type, is_lost):
    lost, errors = [], [struct.pack("IBBBBII", number, origin, icmp_type, 0, 0, 0, 0)]

    def next_error(*_):
        if not errors:
            raise BlockingIOError
        return b"", [(0, 0, errors.pop())], 0, ("127.0.0.1", 5002)

    async def read():
        came = asyncio.Event()
        datagrams = UdpSocket(("127.0.0.1", 0), lambda *_: came.set(), lambda *what: lost.append(what))
        datagrams.send(b"wake", Hop("udp", *datagrams.address))
        await came.wait()
        datagrams.close()

    monkeypatch.setattr(socket.socket, "recvmsg", next_error)
    asyncio.run(read())
    assert (errors, lost) == ([], [(Hop("udp", "127.0.0.1", 5002), os.strerror(number))] * is_lost)
