"""Which calls a target that listens takes for the agent's."""

import pytest

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.net.screening import CallScreener, caller_of
from simulator.transports.sip.protocol import messages
from simulator.transports.sip.protocol.hops import Hop
from tests.support.sip_network import CALLER, Network, media
from tests.unit.test_targets import target

pytestmark = pytest.mark.usefixtures("in_tmp")

REGISTRAR, ELSEWHERE = Hop("udp", "192.0.2.1", 5060), Hop("udp", "198.51.100.7", 5060)
OPEN, TRIGGER, ACCOUNT = "listen: 'sip:0.0.0.0'", "trigger: start", "register_as: 'sip:1001@pbx'"
SECRETS, CALLERS = "secrets: {pin: '4821'}", "accept_callers: ['+1 555 555 0100', 'sip:agent@pbx']"


def screen_of(*options):
    return CallScreener(target(f"{{{', '.join(options)}}}", "hooks: {start: {url: 'https://h/'}}\n"))


def invite(user="ringtest", caller="sip:100@scan", **headers):
    uri = read_uri(f"sip:{user}@h")
    request = messages.build_request("INVITE", uri, "SIP/2.0/UDP h", f"<{caller}>;tag=1", "<sip:h>", "id", 1)
    messages.add(request, [(name.replace("_", "-"), value) for name, value in headers.items()])
    return request


def status(screen, request, source=ELSEWHERE, registrar=None):
    refusal = screen.refusal_of(request, source, registrar)
    return refusal and refusal.status


@pytest.mark.parametrize("listen", ["0.0.0.0", "qa@10.0.0.5"])
def test_an_open_port_takes_only_the_call_with_this_triggers_token(listen):
    screen = screen_of(f"listen: 'sip:{listen}'", TRIGGER)
    earlier = screen.await_call("call-1")
    screen.stop_waiting()
    token = screen.await_call("call-2")
    taken = [invite(screen.user_for(token)), invite("qa", X_Ringtest_Token=token), invite(User_to_User=token.upper())]
    assert [status(screen, each) for each in taken] == [None] * 3
    refused = [invite(), invite("qa"), invite(screen.user_for(earlier)), invite("qa", X_Ringtest_Call="call-2")]
    for source in (ELSEWHERE, Hop("udp", "10.0.0.6", 5060), CALLER):  # a forwarded port hides where a call came from
        assert [status(screen, each, source) for each in refused] == [403] * 4
    screen.stop_waiting()
    assert [status(screen, each) for each in taken] == [403] * 3


@pytest.mark.parametrize(
    "options", [["listen: 'sip:qa@localhost'"], ["listen: 'sip:qa@0.0.0.0'", "accept_from: 127.0.0.0/8"]]
)
def test_a_known_source_needs_no_token_but_must_not_have_an_old_one(options):
    screen = screen_of(*options, TRIGGER, SECRETS)
    earlier = screen.await_call("call-1")
    screen.stop_waiting()
    assert status(screen, invite("qa"), CALLER) == 486
    assert screen.user_for(screen.await_call("call-2")) == "qa"
    calls = [invite("qa"), invite("other"), invite("qa", X_Token=earlier), invite("qa", X_Ringtest_Call="call-1")]
    assert [status(screen, each, CALLER) for each in calls] == [None, 404, 486, 486]


def test_a_call_that_is_triggered_again_is_not_its_own_late_call():
    screen = screen_of("listen: 'sip:localhost'", TRIGGER)
    screen.await_call("call-1")
    screen.stop_waiting()
    screen.await_call("call-1")
    assert status(screen, invite(X_Ringtest_Call="call-1"), CALLER) is None


def test_a_token_does_not_widen_accept_from():
    screen = screen_of(OPEN, TRIGGER, "accept_from: 192.0.2.0/24")
    assert status(screen, invite(X_Token=screen.await_call("call-1"))) == 403


def test_an_extension_takes_calls_only_from_its_registrar():
    screen, sources = screen_of(OPEN, ACCOUNT), (REGISTRAR, Hop("tcp", REGISTRAR.host, 40_000), ELSEWHERE)
    assert [status(screen, invite("1001"), source, REGISTRAR) for source in sources] == [None, None, 403]


def test_secrets_are_not_for_whoever_the_registrar_puts_through():
    screen = screen_of(OPEN, ACCOUNT, SECRETS, TRIGGER)
    token = screen.await_call("call-1")
    assert [status(screen, each, REGISTRAR, REGISTRAR) for each in (invite(), invite(X_Token=token))] == [403, None]
    screen = screen_of(OPEN, ACCOUNT, SECRETS, CALLERS)
    callers = (
        "sip:+15555550100@carrier",
        "tel:+1-555-555-0100",
        "sip:agent@pbx",
        "sip:agent@scan",
        "sip:+15555550101@pbx",
    )
    assert [status(screen, invite(caller=each), REGISTRAR, REGISTRAR) for each in callers] == [*[None] * 3, 403, 403]
    assert status(screen, invite(caller="sip:agent@pbx"), ELSEWHERE, REGISTRAR) == 403


def test_a_strangers_name_is_shown_short_and_plain():
    assert caller_of(invite(caller=f"sip:%1b[2J{'a' * 500}@h")) == "sip:?[2J" + "a" * 52


def test_one_who_cannot_see_our_answer_cannot_acknowledge_it():
    network = Network(far_end=lambda network, message: message.cseq.method == "ACK")
    network.run(1)
    network.incoming.answer(media(6000))
    network.run(1)
    ack = network.last(b"ACK")[0]
    network.callee.on_message(ack.replace(network.incoming._tag.encode(), b"guess"), CALLER)
    assert "Answered" not in network.kinds("callee")
    network.callee.on_message(ack, CALLER)
    assert "Answered" in network.kinds("callee")
