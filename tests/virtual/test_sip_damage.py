"""Each message of each kind of call is lost, doubled, overtaken, or doubled much later, in turn."""

import pytest

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.protocol.events import Accepted, Answered, Renegotiated, Transferred
from simulator.transports.sip.protocol.registration import Registration
from tests.support.sip_network import LOGIN, Network, account, established, media

DAMAGE = {"lost": [], "doubled": [0, 0], "overtaken": [0.3], "overtaken-by-its-repeat": [1.2], "echoed-late": [0, 6]}


def plain_call(delays, who):
    network = established(delays)
    getattr(network, who).hang_up()
    assert network.is_forgotten()
    assert [network.kinds(end).count("Answered") for end in ("caller", "callee")] == [1, 1]
    assert network.causes() == [["hung_up"], ["remote_hung_up"]][:: 1 if who == "call" else -1]
    return network


def hung_up_at_once(delays):
    """The BYE can overtake the ACK."""
    network = Network(delays)
    network.run(2)
    network.incoming.answer(media(6000))
    while "Answered" not in network.kinds("caller") and network.now < 10:
        network.run(0.1)
    network.call.hang_up()
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    return network


def cancelled(delays):
    network = Network(delays)
    network.run(2)
    network.call.hang_up()
    assert network.is_forgotten()
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    assert (bool(network.times_of(b"ACK")), network.times_of(b"BYE")) == (True, [])
    return network


def refused(delays):
    network = Network(delays)
    network.run(2)
    network.incoming.refuse(486)
    assert network.is_forgotten()
    assert (network.causes()[0], network.caller.events[-1].status) == (["refused"], 486)
    assert network.kinds("callee").count("Incoming") == 1
    return network


def challenged_with_early_media(delays):
    """The far end is a script: a 407, a reliable 183, and a 200 with no SDP once that is acknowledged."""
    seen, answer = {}, media(6000).answer(media(1).offer())

    def far_end(network, request):
        seen.setdefault(request.method, []).append(request)
        contact = ("Contact", "<sip:far@127.0.0.1:5002>")
        invite = max(seen["INVITE"], key=lambda each: each.cseq.sequence)
        if request.method == "INVITE" and not request.headers.get("Proxy-Authorization"):
            return network.respond(request, 407, ("Proxy-Authenticate", 'Digest realm="r", nonce="n"'))

        def repeat_until(method, *response, **body):
            if not any(each.cseq.sequence >= invite.cseq.sequence for each in seen.get(method, [])):
                network.respond(invite, *response, **body)
                network.callee.transactions.after(0.5, lambda: repeat_until(method, *response, **body))

        if request.method in ("PRACK", "BYE"):
            network.respond(request, 200)
        if request.method == "INVITE":
            repeat_until("PRACK", 183, contact, ("Require", "100rel"), ("RSeq", "1"), body=answer)
        elif request.method == "PRACK":
            repeat_until("ACK", 200, contact)
        return True

    network = Network(delays, far_end)
    network.run(5)
    network.call.hang_up()
    assert network.is_forgotten()
    (answered,) = (event for event in network.caller.events if isinstance(event, Answered))
    assert (answered.agreement.address[1], network.causes()[0]) == (6000, ["hung_up"])
    numbers = {method: {each.cseq.sequence for each in seen[method]} for method in ("INVITE", "PRACK", "BYE")}
    assert numbers == {"INVITE": {1, 2}, "PRACK": {3}, "BYE": {4}}
    return network


def held_refreshed_and_transferred(delays):
    """The callee is made to send what an agent would."""
    network, finals = established(delays), []
    agent, sdp = network.incoming, media(7000).offer()

    def on_final(request, response):
        finals.append((request.cseq.sequence, response.code))
        if request.method == "INVITE":
            agent._acknowledge(agent._dialog, request)

    for method, headers, body in (
        ("INVITE", [], sdp.replace(b"sendrecv", b"sendonly")),
        ("INVITE", [], sdp),
        ("UPDATE", [("Session-Expires", "8;refresher=uas"), ("Supported", "timer")], b""),
        ("OPTIONS", [], b""),
        ("OPTIONS", [], b""),
        ("REFER", [("Refer-To", "<tel:+15555550123>")], b""),
    ):
        agent._send(method, on_final, headers, body)
        network.run(2)
    assert network.is_forgotten()
    assert [code for _, code in dict.fromkeys(finals)] == [200] * 5 + [202]
    events = network.caller.events
    assert [event.agreement.is_held for event in events if isinstance(event, Renegotiated)] == [True, False]
    assert [event.to for event in events if isinstance(event, Transferred)] == ["tel:+15555550123"]
    assert network.causes() == [["hung_up"], ["remote_hung_up"]]
    assert any(
        b"refresher=uac" in data for _, data, hop in network.sent if data.startswith(b"UPDATE") and hop == network.far
    )
    return network


def registered(delays):
    granted = []

    def registrar(network, request):
        if request.method != "REGISTER":
            return network.respond(request, 486) if request.method == "INVITE" else True
        if not request.headers.get("Authorization"):
            return network.respond(request, 401, ("WWW-Authenticate", 'Digest realm="r", nonce="n", qop="auth"'))
        granted.append((request.cseq.sequence, request.headers["Expires"]))
        return network.respond(
            request, 200, ("Contact", f"<sip:other@lab>;expires=2, {request.headers['Contact']};expires=20")
        )

    network = Network(delays, registrar)
    registration = network.caller.begin(Registration, network.far, account(network.near, login=LOGIN))
    registration.start(read_uri("sip:x@lab"))
    network.run(15)
    registration.withdraw()
    assert network.is_forgotten()
    assert sorted(set(granted)) == [(2, "300"), (4, "300"), (6, "0")]
    assert sum(isinstance(event, Accepted) for event in network.caller.events) == 2
    return network


CALLS = {
    "caller-hangs-up": lambda delays: plain_call(delays, "call"),
    "callee-hangs-up": lambda delays: plain_call(delays, "incoming"),
    **{
        each.__name__: each
        for each in (
            hung_up_at_once,
            cancelled,
            refused,
            challenged_with_early_media,
            held_refreshed_and_transferred,
            registered,
        )
    },
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", CALLS)
def test_it_survives_damage_to_any_one_message(name, damage):
    sent = [data for _, data, _ in CALLS[name](lambda n: [0]).sent]
    assert len(sent) >= 4
    for index, data in enumerate(sent):
        try:
            CALLS[name](lambda n, index=index: DAMAGE[damage] if n == index else [0])
        except AssertionError as error:
            error.add_note(f"The damaged message was {data!r}")
            raise
