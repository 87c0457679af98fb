"""What is made of the address at which a server sees us. tests/live/test_sip_nat.py crosses a real NAT."""

import asyncio

import pytest

from simulator.spec.targets.sip_uri import read_uri
from simulator.transports.sip.net import nat
from simulator.transports.sip.net.nat import NatMappings, addresses_to_give, no_audio_advice
from simulator.transports.sip.protocol.registration import OptionsProbe
from simulator.transports.sip.protocol.user_agent import UserAgent
from tests.support.sip_network import CALLEE, CALLER, account, established

LOCAL, SERVER = ("172.17.0.2", 5000), ("198.51.100.2", 5060)
OUTER = ("198.51.100.1", 5000)


@pytest.mark.parametrize(
    ("seen", "contact", "audio_host"),
    [
        (None, LOCAL, LOCAL[0]),
        (("198.51.100.1", 5000), ("198.51.100.1", 5000), "198.51.100.1"),
        (("198.51.100.1", 7), ("198.51.100.1", 7), LOCAL[0]),
        (("10.0.0.9", 7), LOCAL, LOCAL[0]),  # it may be a load balancer's
    ],
)
def test_the_sdp_has_the_outer_address_only_if_the_nat_keeps_ports(seen, contact, audio_host):
    given = addresses_to_give(LOCAL, seen, has_rtp_ports=False)
    assert (given.contact, given.audio_host) == (contact, audio_host)


@pytest.mark.parametrize(("seen", "questions"), [(("198.51.100.1", 7), 2), (LOCAL, 1), (None, 2)])
def test_a_rush_of_calls_asks_once_and_a_new_connection_asks_again_unless_there_is_no_nat(seen, questions):
    asked = []

    async def ask():
        asked.append(await asyncio.sleep(0))
        return seen

    async def call():
        mappings = NatMappings()
        rush = await asyncio.gather(*(mappings.seen_by(SERVER, LOCAL, ask) for _ in range(9)))
        await mappings.seen_by(SERVER, (LOCAL[0], 5001), ask)
        return rush

    rush = asyncio.run(call())
    assert (set(rush), len(asked)) == ({None if seen == LOCAL else seen}, questions)


def seen_in_turn(*responses, answer_shows=None):
    """What each call is told, if the server gives these responses whenever it is asked."""
    unsent = list(responses)

    async def ask():
        return unsent.pop(0)

    async def calls():
        mappings, found = NatMappings(), []
        for _ in responses:
            found.append(await mappings.seen_by(SERVER, LOCAL, ask))
            if answer_shows:
                mappings.note_response(SERVER, LOCAL, answer_shows)
            await asyncio.sleep(0.001)
        return found

    return asyncio.run(calls())


def test_a_server_that_was_still_starting_is_asked_again():
    assert seen_in_turn(None, OUTER) == seen_in_turn(None, OUTER, answer_shows=OUTER) == [None, OUTER]


def test_a_server_that_ignores_options_is_not_asked_again_once_a_call_has_shown_no_nat():
    assert seen_in_turn(None, OUTER, answer_shows=LOCAL) == [None, None]


def test_one_lost_response_does_not_lose_the_outer_address(monkeypatch):
    monkeypatch.setattr(nat, "_MAPPING_KEPT_S", 0)
    moved = (OUTER[0], 7)
    assert seen_in_turn(OUTER, None, moved) == [OUTER, OUTER, moved]


def test_an_options_that_was_given_up_is_not_repeated_and_is_forgotten():
    agent = UserAgent()
    probe = agent.begin(OptionsProbe, CALLEE, account(CALLER))
    probe.send(read_uri("sip:agent@127.0.0.1:5002"))
    probe.give_up()
    for now in range(70):
        agent.transactions.advance(now)
    assert (sum(data.startswith(b"OPTIONS") for data, _ in agent.transactions.outbox), agent.usages) == (1, {})


@pytest.mark.parametrize(
    ("ours", "seen", "is_nat", "words"),
    [
        ("10.0.0.2", "10.0.0.2", False, "Unless the agent is mute"),
        ("10.0.0.2", "::ffff:10.0.0.2", False, "Unless the agent is mute"),
        ("10.0.0.2", "<b>", False, "Unless the agent is mute"),
        ("172.17.0.2", "10.0.0.2", True, 'Set "public_address" to 10.0.0.2'),
        ("127.0.0.1", "172.17.0.1", True, "may be in a container"),
    ],
)
def test_a_nat_between_private_addresses_shows_in_the_via(ours, seen, is_nat, words):
    advice, found = no_audio_advice(ours, (ours, 4000), "10.0.0.3", (seen, 5000))
    assert (found, words in advice) == (is_nat, True)


@pytest.mark.parametrize(("outer", "may_be_direct"), [("10.0.0.9", True), (OUTER[0], False)])
def test_a_private_outer_address_may_be_a_load_balancers_which_the_audio_need_not_cross(outer, may_be_direct):
    advice, _ = no_audio_advice(LOCAL[0], (outer, 4000), "10.0.0.3", (outer, 5000))
    assert ('"public_address" to off' in advice) == may_be_direct


def test_an_agent_that_calls_us_knows_us_by_the_address_that_it_dialled():
    assert established().callee.events[-1].seen_as == CALLEE.address
