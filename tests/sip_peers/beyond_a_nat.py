"""Calls across the NAT of nat.py, through Kamailio and rtpengine, to a SIPp that echoes."""

import re

from tests.sip_peers import sipp
from tests.sip_peers.lab import LINE, assert_ended, case, messages_of, notes_of
from tests.sip_peers.nat import FORWARDED, HOSTS, INNER, OUTER, PRIVATE_OUTER
from tests.sip_peers.with_kamailio import LONG
from tests.sip_peers.with_sipp import assert_echoed


async def call(lab, kind, way, scenario, steps, parameters="", **options):
    process, agent = await sipp.start(lab, *scenario, host=HOSTS[way])
    url = f"sip:{kind}-{agent.rpartition(':')[2]}@{HOSTS[way]}{parameters}"
    # Linux gives a port the same outer port towards every host, so a shared one would carry one case into another.
    return process, await lab.call({"url": url, "sip_port": lab.port()} | options, steps)


async def assert_works(lab, kind, way, *patterns, gain=1.0, **options):
    """The audio goes both ways, and the agent's BYE gets in."""
    scenario = sipp.answered(*patterns), sipp.pause(2), sipp.hangs_up(1)
    process, result = await call(lab, kind, way, scenario, [LINE, {"wait": "8s"}], **options)
    assert_ended(result, "agent_hung_up")
    await lab.succeeds(process)
    assert_echoed(lab, result, gain)
    return result


async def advice_on_silence(lab, way, **options):
    """The line needs a reply, so this call would fail if the silence were taken for the agent's."""
    steps = [{"say": "Good morning.", "timeout": "1s"}]
    process, result = await call(lab, "literal", way, (sipp.answered(), sipp.hung_up()), steps, **options)
    await lab.succeeds(process)
    assert (result.verdict, result.decided_by) == ("inconclusive", "line_unfit"), messages_of(result)
    return messages_of(result)


@case("kept", "changed", "private-changed", ("changed", "off"))
async def a_far_end_that_latches_needs_no_option(lab, way, public_address=None):
    await assert_works(lab, "latching", way, public_address=public_address)


@case(("kept", "udp"), ("kept", "tcp"), ("private-kept", "udp"))
async def asterisks_defaults_need_no_option_if_the_nat_keeps_ports(lab, way, transport):
    result = await assert_works(lab, "literal", way, parameters=f";transport={transport}")
    assert f"outer address, {OUTER if way == 'kept' else PRIVATE_OUTER}." in " ".join(notes_of(result, "connection"))


@case()
async def asterisks_defaults_need_only_forwarded_ports_if_the_nat_changes_them(lab):
    await assert_works(lab, "literal", "changed", rtp_ports=FORWARDED)


@case("changed", "private-changed", ("kept", "off"))
async def no_audio_names_the_address_that_mends_it(lab, way, public_address=None):
    advice = await advice_on_silence(lab, way, public_address=public_address)
    assert f"asked for it at {INNER}:" in advice
    told = re.search(r'Set "public_address" to ([\d.]+), .* and forward "rtp_ports"', advice)[1]
    scenario = sipp.answered(), sipp.hung_up()
    _, result = await call(lab, "literal", way, scenario, [LINE], public_address=told, rtp_ports=FORWARDED)
    assert_echoed(lab, result)


@case(OUTER, "auto", "198.51.100.99")
async def no_audio_with_a_public_address_is_not_the_agents_fault(lab, public_address):
    advice = await advice_on_silence(lab, "changed", public_address=public_address)
    is_wrong = public_address.endswith("99")
    assert (f"knows ringtest as {OUTER}. Set" if is_wrong else f"forward those ports to {INNER}") in advice


@case(("no-fragments", "TCP"), ("no-tcp", "UDP"))
async def a_large_invite_gets_through(lab, way, transport):
    await assert_works(lab, "literal", way, f"Via: SIP/2.0/{transport} {INNER}", headers=LONG)


@case()
async def a_large_invite_that_is_kept_on_udp_and_dropped_says_so(lab):
    url = f"sip:literal-9@{HOSTS['no-fragments']};transport=udp"
    result = await lab.call({"url": url, "headers": LONG, "ring_timeout": "2s"})
    assert_ended(result, "unreachable", "Take ;transport=udp out of the address")


@case(("PCMU", "required"), ("G722", "off"), ("opus", "required"))
async def rtpengine_decrypts_and_decodes_our_audio(lab, codec, srtp):
    gain = 0.7 if codec == "opus" else 1  # it spreads the echo over two channels
    plain = "m=audio [0-9]+ RTP/AVP 0"
    result = await assert_works(lab, "transcoding", "kept", plain, gain=gain, codecs=[codec], srtp=srtp)
    assert f"{codec} over {'plain RTP' if srtp == 'off' else 'SRTP'}" in " ".join(notes_of(result, "connection"))
