"""Two user agents on a network that a test can damage, in virtual time."""

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.events import Answered, Ended
from simulator.transports.sip.protocol.hops import Hop
from simulator.transports.sip.protocol.messages import KEEP_ALIVE, Account
from simulator.transports.sip.protocol.negotiation import Negotiation
from simulator.transports.sip.protocol.outgoing import OutgoingCall
from simulator.transports.sip.protocol.user_agent import UserAgent

CALLER, CALLEE = Hop("udp", "127.0.0.1", 5001), Hop("udp", "127.0.0.1", 5002)
LOGIN = ("tester", "secret")


def media(port, codecs=("PCMU", "PCMA"), **options):
    return Negotiation(("127.0.0.1", port), codecs, **options)


def account(hop, **options):
    return Account(hop, f"<sip:x@{hop.host}:{hop.port};transport={hop.transport}>", "<sip:x@lab>", **options)


class Network:
    """`delays(n)` lists how late each copy of the nth message arrives. `far_end` stands in for the callee."""

    def __init__(self, delays=lambda n: [0], far_end=None, transport="udp"):
        self.near, self.far = CALLER._replace(transport=transport), CALLEE._replace(transport=transport)
        self.caller, self.callee = UserAgent(), UserAgent(lambda source: account(self.far))
        self.now, self.sent, self._delays, self._in_flight, self._far_end = 0.0, [], delays, [], far_end
        self.media = media(4000)
        self.call = self.caller.begin(OutgoingCall, self.far, account(self.near, login=LOGIN))
        self.call.place(read_uri("sip:agent@127.0.0.1:5002"), self.media)

    @property
    def incoming(self):
        return self.callee.usages[self.call.id]

    def run(self, seconds):
        for _ in range(round(seconds * 10)):
            while self._carry():
                pass
            self.now = round(self.now + 0.1, 1)
            self.caller.transactions.advance(self.now)
            self.callee.transactions.advance(self.now)

    def _carry(self):
        for sender, source, receiver in ((self.caller, self.near, self.callee), (self.callee, self.far, self.caller)):
            while sender.transactions.outbox:
                data, hop = sender.transactions.outbox.pop(0)
                if data != KEEP_ALIVE:
                    self._in_flight += [
                        (self.now + delay, receiver, data, source) for delay in self._delays(len(self.sent))
                    ]
                self.sent.append((self.now, data, hop))
        due = next((each for each in self._in_flight if each[0] <= self.now + 0.01), None)
        if due:
            self._in_flight.remove(due)
            _, receiver, data, source = due
            if not (receiver is self.callee and self._far_end and self._far_end(self, messages.parse_message(data))):
                receiver.on_message(data, source)
        return due

    def respond(self, request, status, *headers, body=b"", tag="far"):
        """For a `far_end`, with no state of its own."""
        response = messages.build_response(request, self.near, 200, tag, headers)
        response.code = status
        messages.add(response, [], body)
        self.callee.transactions.send(messages.encode(response), self.near)
        return True

    def times_of(self, start):
        return [time for time, data, _ in self.sent if data.startswith(start)]

    def last(self, start):
        return next((data, hop) for _, data, hop in reversed(self.sent) if data.startswith(start))

    def kinds(self, end):
        return [type(event).__name__ for event in getattr(self, end).events]

    def causes(self):
        return [[event.cause for event in end.events if isinstance(event, Ended)] for end in (self.caller, self.callee)]

    def is_forgotten(self):
        self.run(110)
        ends = (self.caller, self.callee)
        return all(
            not end.usages and not end.transactions._clients and end.transactions.wake_at is None for end in ends
        )


def established(delays=lambda n: [0], **options):
    network = Network(delays, **options)
    network.run(2)
    network.incoming.answer(media(6000))
    network.run(2)
    assert any(isinstance(event, Answered) for event in network.caller.events)
    return network
