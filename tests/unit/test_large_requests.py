"""RFC 3261, 18.1.1, in virtual time. tests/sip_peers has the same with Kamailio, SIPp and a real firewall."""

import pytest

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.outgoing import OutgoingCall
from simulator.transports.sip.protocol.user_agent import UserAgent
from tests.support.sip_network import CALLEE, CALLER, account, media


class Caller:
    def __init__(self):
        self.agent = UserAgent()
        self.sent = []

    def place(self, padding=1000, **options):
        headers = ("X-Long", "a" * padding), ("traceparent", "00")
        ours = account(CALLER, headers=headers, spare_headers=("traceparent",), **options)
        self.call = self.agent.begin(OutgoingCall, CALLEE, ours)
        self.call.place(read_uri("sip:agent@127.0.0.1:5002"), media(4000))
        return self.at(self.agent.transactions.now)

    def at(self, now):
        """What it sends by then, as "INVITE tcp". Each Via must name the transport that is taken."""
        self.agent.transactions.advance(now)
        outbox, self.agent.transactions.outbox = self.agent.transactions.outbox, []
        new = [(messages.request_in(data), hop) for data, hop in outbox if data != messages.KEEP_ALIVE]
        assert all(request.headers["Via"].startswith(f"SIP/2.0/{hop.transport.upper()} ") for request, hop in new)
        self.sent += new
        return [f"{request.method} {hop.transport}" for request, hop in new]

    def respond(self, status, to=-1):
        request, hop = self.sent[to]
        self.agent.on_message(messages.encode(messages.build_response(request, CALLER, status, "far")), hop)


def test_the_limit_is_1300_bytes():
    (caller := Caller()).place(padding=1)
    room = 1300 - len(messages.encode(caller.sent[0][0]))
    found = set()
    for padding in range(room - 5, room + 5):
        (caller := Caller()).place(padding)
        request, hop = caller.sent[0]
        found.add((len(messages.encode(request)) > 1300, hop.transport))
    assert found == {(False, "udp"), (True, "tcp")}


def test_a_request_that_moves_is_whole_and_its_cancel_and_ack_follow_it():
    caller = Caller()
    assert (caller.place(), caller.sent[0][0].headers["traceparent"]) == (["INVITE tcp"], "00")
    caller.respond(180)
    caller.call.hang_up()
    assert caller.at(10) == ["CANCEL tcp"]
    caller.respond(487, to=0)
    assert caller.at(10) == ["ACK tcp"]


def test_the_watchdog_cancels_it_over_tcp_too():
    (caller := Caller()).place()
    (watchdog := Caller()).agent.end_orphan(caller.call.snapshot())
    assert watchdog.at(0) == ["CANCEL tcp"]


@pytest.mark.parametrize("is_refused", [True, False])
def test_without_tcp_it_is_one_transaction_over_udp_and_the_next_call_does_not_wait(is_refused):
    (caller := Caller()).place()
    if is_refused:
        caller.agent.on_unreachable(caller.sent[0][1], "Connection refused")
    else:
        assert caller.at(1.4) == []
    began = 0 if is_refused else 1.5
    assert (caller.at(began), caller.at(began + 0.5)) == (["INVITE udp"], ["INVITE udp"])
    assert len({messages.branch_of(request) for request, _ in caller.sent}) == 1
    assert caller.sent[-1][0].headers.get("traceparent") is None
    caller.respond(486)
    assert (caller.at(3), caller.place()) == (["ACK udp"], ["INVITE udp"])
    caller.at(400)
    assert caller.place() == ["INVITE tcp"]


def test_a_server_that_was_only_slow_gets_tcp_again():
    (caller := Caller()).place()
    caller.at(1.5)
    caller.respond(486, to=0)
    caller.at(2)
    assert caller.place() == ["INVITE tcp"]


def test_a_connection_that_breaks_after_a_response_does_not_ring_the_agent_again():
    (caller := Caller()).place()
    caller.respond(180)
    caller.agent.on_unreachable(caller.sent[0][1], "it closed the connection")
    assert (caller.at(5), caller.agent.events[-1].cause) == ([], "unreachable")


def test_a_call_that_was_given_up_does_not_fall_back():
    (caller := Caller()).place()
    caller.call.hang_up()
    assert caller.at(5) == []


def test_with_no_response_either_way_it_times_out_once():
    (caller := Caller()).place()
    for tenth in range(400):
        caller.at(tenth / 10)
    assert [event.cause for event in caller.agent.events] == ["timed_out"]


def test_a_target_that_names_udp_stays_on_it():
    assert Caller().place(stays_on_udp=True) == ["INVITE udp"]
