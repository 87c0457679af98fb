"""Ending the calls of a process that has died. tests/sip_peers/killed.py kills a real one."""

import asyncio
import pickle
import socket
from functools import partial

import psutil
import pytest

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports import watchdog as watchdog_module
from simulator.transports.http import Endpoint
from simulator.transports.sip.net import orphans
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.outgoing import OutgoingCall
from simulator.transports.sip.protocol.registration import Registration
from simulator.transports.sip.protocol.user_agent import UserAgent
from simulator.transports.watchdog import Watchdog
from tests.support.live import backend, free_port
from tests.support.sip_network import Network, account, established, media


def take_over(network, end, snapshot):
    setattr(network, end, successor := UserAgent())
    successor.transactions.advance(network.now)
    successor.end_orphan(pickle.loads(pickle.dumps(snapshot)))
    network.run(3)


@pytest.mark.parametrize("end", ["caller", "callee"])
def test_a_bye_follows_the_requests_that_the_dead_process_sent(end):
    network = established()
    call = getattr(network, end).usages[network.call.id]
    for _ in range(2):
        call._refresh()
        network.run(1)
    take_over(network, end, call.snapshot())
    assert sorted(network.causes()) == [["hung_up"], ["remote_hung_up"]]
    assert messages.parse_message(network.last(b"BYE")[0]).cseq.sequence == (4 if end == "caller" else 3)


@pytest.mark.parametrize("transport", ["udp", "tcp"])
@pytest.mark.parametrize("has_heard_it_ring", [False, True])
def test_a_call_that_rings_is_cancelled(transport, has_heard_it_ring):
    network = Network(transport=transport)
    before = network.call.snapshot()
    network.run(1)
    take_over(network, "caller", network.call.snapshot() if has_heard_it_ring else before)
    assert (network.causes(), network.times_of(b"BYE")) == ([["hung_up"], ["remote_hung_up"]], [])


@pytest.mark.parametrize("is_repeated", [True, False])
def test_a_call_that_was_answered_after_the_death_is_hung_up(is_repeated):
    """An answer is not repeated to us if it went to a connection that has closed."""
    network = Network()
    network.run(1)
    snapshot, network.caller = network.call.snapshot(), UserAgent()
    network.incoming.answer(media(6000))
    if not is_repeated:
        network.incoming._stop_retransmitting(1)
    network.run(0.2)
    take_over(network, "caller", snapshot)
    assert (network.causes()[1], bool(network.times_of(b"ACK"))) == (["remote_hung_up"], is_repeated)


def test_a_call_that_rings_at_our_end_is_refused():
    network = Network()
    network.run(1)
    take_over(network, "callee", network.incoming.snapshot())
    assert (network.causes()[0], network.caller.events[-1].status) == (["refused"], 503)


@pytest.mark.parametrize("is_taken", [False, True])
def test_a_named_port_and_its_registration_are_left_to_the_next_process(monkeypatch, is_taken):
    monkeypatch.setattr(orphans, "_PORT_KEPT_S", 0.01)
    heard = []

    async def end_orphans(server):
        hop = Hop("udp", *server.getsockname())
        dead, user_agent = Hop("udp", "127.0.0.1", free_port()), UserAgent()
        user_agent.begin(Registration, hop, account(dead)).start(read_uri("sip:1@lab"))
        user_agent.begin(OutgoingCall, hop, account(dead)).place(read_uri("sip:2@lab"), media(4000))
        snapshots = [usage.snapshot() for usage in user_agent.usages.values()]
        with socket.socket(type=socket.SOCK_DGRAM) as successor:
            if is_taken:
                successor.bind(dead.address)
            ending = asyncio.create_task(orphans._end_orphans(dead.address, True, None, snapshots))
            while ("CANCEL", False) not in heard:
                data, source = await asyncio.get_running_loop().sock_recvfrom(server, 4096)
                heard.append((data.split()[0].decode(), source == dead.address))
            if not is_taken:
                successor.bind(dead.address)
            ending.cancel()

    with socket.socket(type=socket.SOCK_DGRAM) as server:
        server.bind(("127.0.0.1", 0))
        server.setblocking(False)
        asyncio.run(asyncio.wait_for(end_orphans(server), 20))
    assert (("CANCEL", True) in heard, ("REGISTER", True) in heard) == (not is_taken, not is_taken)
    assert not is_taken or heard == [("CANCEL", False)]


def test_a_watchdog_that_is_killed_is_replaced_and_told_of_the_open_calls_alone(monkeypatch):
    monkeypatch.setattr(watchdog_module, "_RESTART_AFTER_S", 0)
    monkeypatch.setattr("simulator.processes._EXIT_WAIT_S", 60)

    async def lose_one(url):
        watchdog = Watchdog()
        for name in ("over", "open"):
            watchdog.keep(name, partial(Endpoint(url, {}, 0).tell, "POST", data=name))
        first = watchdog._child
        psutil.Process(first._process.pid).kill()
        while watchdog._child in (first, None):
            await asyncio.sleep(0.01)
        watchdog.forget("over")
        await watchdog.close()

    with backend() as server:
        asyncio.run(lose_one(server.url))
    assert [body for _, body in server.received] == [b"open"]
