"""What is made of the address at which a server sees us. tests/live/test_sip_nat.py crosses a real NAT."""

import asyncio

import pytest

from simulator.transports.sip.net.nat import NatMappings, addresses_to_give, no_audio_advice
from tests.support.sip_network import CALLEE, established

LOCAL, SERVER = ("172.17.0.2", 5000), ("198.51.100.2", 5060)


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


@pytest.mark.parametrize(("seen", "questions"), [(("198.51.100.1", 7), 2), (LOCAL, 1), (None, 1)])
def test_a_rush_of_calls_asks_once_and_a_new_connection_asks_again_only_behind_a_nat(seen, questions):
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


def test_an_agent_that_calls_us_knows_us_by_the_address_that_it_dialled():
    assert established().callee.events[-1].seen_as == CALLEE.address
