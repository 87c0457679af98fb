"""Two user agents on a network that a test can damage, in virtual time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sipmessage import URI

from simulator.transports.sip.user_agent import Answered, Ended, Incoming, Ringing, UserAgent

CALLER, CALLEE = ("127.0.0.1", 5001), ("127.0.0.1", 5002)


class Network:
    """`copies(n)` is how many times the nth datagram arrives."""

    def __init__(self, copies=lambda n: 1):
        self.caller, self.callee = UserAgent(CALLER), UserAgent(CALLEE)
        self.now, self.sent, self._copies = 0.0, [], copies
        self.call_id = self.caller.call(URI.parse("sip:agent@127.0.0.1:5002"), CALLEE, b"offer", {"X-Tenant": "acme"})

    def run(self, seconds):
        for _ in range(round(seconds * 10)):
            while self.caller.transactions.outbox or self.callee.transactions.outbox:
                self._carry(self.caller, self.callee)
                self._carry(self.callee, self.caller)
            self.now = round(self.now + 0.1, 1)
            self.caller.transactions.advance(self.now)
            self.callee.transactions.advance(self.now)

    def _carry(self, sender, receiver):
        while sender.transactions.outbox:
            data, _ = sender.transactions.outbox.pop(0)
            self.sent.append((self.now, data))
            for _ in range(self._copies(len(self.sent) - 1)):
                receiver.on_datagram(data, sender.local)

    def times_of(self, start):
        return [time for time, data in self.sent if data.startswith(start)]

    def causes(self):
        return [[event.cause for event in end.events if isinstance(event, Ended)] for end in (self.caller, self.callee)]

    def is_forgotten(self):
        self.run(100)
        ends = (self.caller, self.callee)
        return all(
            not end._calls and not end.transactions._clients and end.transactions.wake_at is None for end in ends
        )


def established(copies=lambda n: 1):
    network = Network(copies)
    network.run(2)
    network.callee.answer(network.call_id, b"answer")
    network.run(2)
    return network


def damage_each(messages):
    cases = [(index, copies) for index in range(messages) for copies in (0, 2)]
    return pytest.mark.parametrize(
        "copies", [lambda n, i=i, c=c: c if n == i else 1 for i, c in cases], ids=str(cases)[2:-2].split("), (")
    )


@damage_each(6)
@pytest.mark.parametrize("who", ["caller", "callee"])
def test_a_call_survives_any_one_message_being_lost_or_doubled(copies, who):
    network = established(copies)
    assert network.callee.events == [Incoming(network.call_id, b"offer")]
    assert network.caller.events == [Ringing(network.call_id), Answered(network.call_id, b"answer")]
    getattr(network, who).hang_up(network.call_id)
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]][:: 1 if who == "caller" else -1]


@damage_each(6)
def test_a_ringing_call_is_cancelled(copies):
    network = Network(copies)
    network.run(2)
    network.caller.hang_up(network.call_id)
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    assert network.times_of(b"ACK")
    assert not network.times_of(b"BYE")


def test_an_invite_is_repeated_on_the_rfcs_schedule_and_then_given_up():
    network = Network(lambda n: 0)
    assert network.is_forgotten()
    assert network.times_of(b"INVITE") == [0, 0.5, 1.5, 3.5, 7.5, 15.5, 31.5]
    assert network.causes() == [["timed_out"], []]


def test_a_cancel_waits_for_a_provisional_response():
    network = Network()
    network.caller.hang_up(network.call_id)
    network.run(1)
    assert [data.split(b"\r")[0][:11] for _, data in network.sent[:3]] == [
        b"INVITE sip:",
        b"SIP/2.0 180",
        b"CANCEL sip:",
    ]


def test_an_answer_that_crosses_our_cancel_is_hung_up():
    network = Network()
    network.run(1)
    network.caller.hang_up(network.call_id)
    network.callee.answer(network.call_id, b"answer")
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    assert not any(isinstance(event, Answered) for event in network.caller.events)


def test_a_refusal_is_acknowledged_and_reported():
    network = Network()
    network.run(1)
    network.callee.refuse(network.call_id, 486)
    assert network.is_forgotten()
    assert network.caller.events[-1] == Ended(network.call_id, "refused", 486, "Busy Here")
    assert len(network.times_of(b"SIP/2.0 486")) == len(network.times_of(b"ACK")) == 1


def test_byes_that_cross_end_the_call_once():
    network = established()
    network.caller.hang_up(network.call_id)
    network.callee.hang_up(network.call_id)
    assert network.is_forgotten()
    assert [len(causes) for causes in network.causes()] == [1, 1]


def test_an_answer_that_is_never_acknowledged_is_hung_up():
    network = established(lambda n: int(n < 2))
    network.run(40)
    assert network.times_of(b"SIP/2.0 200")[:6] == [2, 2.5, 3.5, 5.5, 9.5, 13.5]
    assert network.times_of(b"BYE")[0] == 34


def answered_by_hand(network, tag, extra=b""):
    answer = next(data for _, data in network.sent if data.startswith(b"SIP/2.0 180")).replace(
        b"180 Ringing", b"200 OK"
    )
    to = next(line for line in answer.split(b"\r\n") if line.startswith(b"To:"))
    network.caller.on_datagram(answer.replace(to, to.split(b";")[0] + b";tag=" + tag + extra), CALLEE)
    sent, network.caller.transactions.outbox = network.caller.transactions.outbox, []
    return sent


def test_requests_follow_the_route_set_in_reverse_to_the_contact():
    network = Network()
    network.run(1)
    headers = b"\r\nRecord-Route: <sip:127.0.0.8;lr>,\r\n <sip:127.0.0.9:5070;lr>\r\nm: <sip:far@127.0.0.7>"
    ((ack, hop),) = answered_by_hand(network, b"a", headers)
    assert hop == ("127.0.0.9", 5070)
    assert ack.startswith(b"ACK sip:far@127.0.0.7 ")
    assert b"Route: <sip:127.0.0.9:5070;lr>\r\nRoute: <sip:127.0.0.8;lr>" in ack


def test_a_second_branch_of_a_fork_is_acknowledged_and_hung_up():
    network = Network()
    network.run(1)
    answered_by_hand(network, b"a")
    assert [data[:3] for data, _ in answered_by_hand(network, b"b")] == [b"ACK", b"BYE"]
    assert network.causes() == [[], []]


def test_a_bye_with_the_wrong_tag_does_not_end_the_call():
    network = established()
    network.callee.hang_up(network.call_id)
    bye, _ = network.callee.transactions.outbox.pop()
    network.caller.on_datagram(bye.replace(b";tag=", b";tag=x", 1), CALLEE)
    assert network.caller.transactions.outbox[0][0].startswith(b"SIP/2.0 481")
    assert network.causes() == [[], []]


@given(st.integers(0, 3), st.integers(0, 500), st.integers(0, 30), st.binary(max_size=8))
def test_a_damaged_copy_of_any_message_does_not_keep_a_call_from_ending(which, position, removed, junk):
    network = established()
    data = network.sent[which][1]
    for end in (network.caller, network.callee):
        end.on_datagram(data[:position] + junk + data[position + removed :], ("127.0.0.1", 9))
    network.caller.hang_up(network.call_id)
    network.run(1)
    assert Ended(network.call_id, "hung_up", 200, "OK") in network.caller.events
