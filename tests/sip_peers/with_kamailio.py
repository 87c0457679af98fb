"""Calls through Kamailio, which checks digests and routes, to SIPp."""

import asyncio
import re
from itertools import pairwise
from pathlib import Path

from tests.sip_peers import sipp
from tests.sip_peers.lab import LINE, RanLate, assert_ended, case, notes_of, rungs_of
from tests.sip_peers.with_sipp import assert_echoed

LOGIN = {"username": "tester", "password": "hush-pass"}


async def proxy(lab, agent="sip:nobody@127.0.0.1:9", algorithm="MD5", qop=True):
    """Returns its address for each transport."""
    port = lab.port()
    given = {"TLS_PORT": port + 1, "PORT": port, "CERT": f'"{lab.shared.cert_file}"', "AGENT": f'"{agent}"'}
    given |= {"ALGORITHM": f'"{algorithm}"', "QOP": f'"{qop:d}"'}
    text = Path(__file__).with_name("kamailio.cfg").read_text()
    (lab.folder / "kamailio.cfg").write_text(
        re.sub(rf"\b({'|'.join(given)})\b", lambda name: str(given[name[1]]), text)
    )
    await lab.start(
        ["kamailio", "-DD", "-E", "-m", 32, "-f", "kamailio.cfg", "-Y", ".", "-w", "."], "kamailio", port + 1
    )
    return {
        "udp": f"127.0.0.1:{port}",
        "tcp": f"127.0.0.1:{port};transport=tcp",
        "tls": f"localhost:{port + 1};transport=tls",
    }


@case(
    *((way, *digest) for way in ("udp", "tcp", "tls") for digest in (("MD5", way != "udp"), ("SHA-256", way != "tcp")))
)
async def digest_and_record_route(lab, way, algorithm, qop):
    """With MD5 we hang up, and with SHA-256 the agent does, so that the route is followed both ways."""
    ending = sipp.hung_up() if algorithm == "MD5" else sipp.pause(2) + sipp.hangs_up(1)
    process, agent = await sipp.start(lab, sipp.answered("Record-Route"), ending)
    url = f"sip:agent@{(await proxy(lab, agent, algorithm, qop))[way]}"
    if (way, algorithm) == ("tls", "MD5"):
        url = url.replace("sip:", "sips:").removesuffix(";transport=tls")
    steps = [{"say": "Good morning.", "reply": False}, *[{"wait": "20s"}] * (algorithm != "MD5")]
    result = await lab.call({"url": url, "ca_file": lab.shared.ca_file} | LOGIN, steps)
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up" if algorithm == "MD5" else "agent_hung_up")
    assert_echoed(lab, result)
    assert rungs_of(result)[:4] == ["> INVITE", "< 407", "> ACK", "> INVITE"]
    assert re.findall(r"ROUTED (\w+ \w+)", lab.log("kamailio")) == [
        f"ACK {way}",
        f"BYE {way if algorithm == 'MD5' else 'udp'}",
    ]
    assert (f"algorithm={algorithm}" in lab.ladder(result), "qop=auth" in lab.ladder(result)) == (True, qop)
    assert not re.search(r'response="[0-9a-f]|inline:\w|hush-', lab.ladder(result))


LONG = {"X-Context": "hush-" + "a" * 1500}


@case("we-hang-up", "it-hangs-up", "cancelled", "stays-on-udp")
async def a_large_invite_moves_to_tcp(lab, how):
    """SIPp is behind Kamailio on UDP. Its BYE must find our Contact, which is on UDP too."""
    way = "udp" if how == "stays-on-udp" else "tcp"
    wanted = (
        f"Via: SIP/2.0/{way.upper()} 127.0.0.1:[0-9]+;[^,]*rport=",
        "X-Context: hush-a{1500}",
        *["traceparent: 00"] * (way == "tcp"),
    )
    if how == "cancelled":
        scenario = sipp.invite(*wanted), sipp.to_invite("180 Ringing"), sipp.expect("CANCEL"), sipp.reply()
    else:
        scenario = sipp.answered(*wanted), sipp.pause(2) + sipp.hangs_up(1) if how == "it-hangs-up" else sipp.hung_up()
    process, agent = await sipp.start(lab, *scenario)
    url = f"sip:agent@{(await proxy(lab, agent))['udp']}" + ";transport=udp" * (way == "udp")
    target = {"url": url, "headers": LONG, "ring_timeout": "2s" if how == "cancelled" else "30s"} | LOGIN
    result = await lab.call(target, [LINE, *[{"wait": "20s"}] * (how == "it-hangs-up")])
    invites = [rung for rung in result.sip_ladder if rung.message.startswith("INVITE")]
    if any(later.at_ms - first.at_ms > 1400 for first, later in pairwise(invites)):
        raise RanLate("TCP's response was so late that the INVITE rightly went over UDP too")
    await lab.succeeds(process)
    assert_ended(result, {"it-hangs-up": "agent_hung_up", "cancelled": "no_answer"}.get(how, "caller_hung_up"))
    last = {"it-hangs-up": ("BYE", "udp"), "cancelled": ("CANCEL", way)}.get(how, ("BYE", way))
    assert set(re.findall(r"SAW (INVITE|CANCEL|BYE) (\w+)", lab.log("kamailio"))) == {("INVITE", way), last}


@case()
async def srtp_that_is_turned_down_in_a_200(lab):
    process, agent = await sipp.start(lab, sipp.answered(body=sipp.sdp(port=0)), sipp.hung_up(), calls=2)
    result = await lab.call({"url": f"sip:agent@{(await proxy(lab, agent))['tls']}", "verify_tls": False} | LOGIN)
    await lab.succeeds(process)
    assert_ended(result, "rejected", "it refuses the audio stream")
    assert set(re.findall(r"m=audio [1-9]\d* (\S+)", lab.ladder(result))) == {"RTP/SAVP", "RTP/AVP"}


@case()
async def refusals(lab):
    at = await proxy(lab)
    nobody, wrong, unregistered, untrusted, not_tls, not_tcp = await asyncio.gather(
        lab.call(f"sip:agent@{at['udp']}"),
        lab.call({"url": f"sip:agent@{at['tcp']}"} | LOGIN | {"password": "wrong"}),
        lab.call({"url": f"sip:agent@{at['udp']}", "register_as": f"sip:7@{at['udp']}"} | LOGIN | {"password": "no"}),
        lab.call(f"sip:agent@{at['tls']}"),
        lab.call({"url": f"sips:agent@{at['udp']}", "ring_timeout": "3s"}),
        lab.call({"url": f"sip:agent@{at['tls'].replace('tls', 'tcp')}", "ring_timeout": "3s"}),
    )
    assert_ended(nobody, "rejected", 'It wants a "username"')
    assert_ended(wrong, "rejected", "407 Proxy Authentication Required from 127.0.0.1")
    assert rungs_of(wrong).count("> INVITE") == 2
    assert_ended(unregistered, "rejected", "Registering failed. 401")
    assert_ended(untrusted, "unreachable", "its certificate is not trusted")
    assert_ended(not_tls, "unreachable", "(TLS)")
    assert_ended(not_tcp, "unreachable", "(TCP)")
    assert "tls" not in re.findall(r"SAW \w+ (\w+)", lab.log("kamailio"))


@case("udp", "tls")
async def outbound_proxy_after_registering(lab, way):
    process, agent = await sipp.start(lab, sipp.answered("From: .*sip:7@pbx.invalid"), sipp.hung_up())
    target = {"url": "sip:+15555550199@pbx.invalid", "proxy": (await proxy(lab, agent))[way], "verify_tls": False}
    result = await lab.call(target | LOGIN | {"register_as": "sip:7@pbx.invalid", "public_address": "auto"})
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up")
    assert rungs_of(result)[:5] == ["> REGISTER", "< 401", "> REGISTER", "< 200", "> INVITE"]
    seen = re.findall(r"(?:REGISTERED|CALLED) (.*)", lab.log("kamailio"))  # twice, after a stall
    assert list(dict.fromkeys(seen)) == ["7 for 300", "sip:+15555550199@pbx.invalid"]


@case("udp", "tcp", "tls")
async def called_as_an_extension(lab, way):
    at = await proxy(lab)
    target = {
        "listen": f"sip:127.0.0.1:{lab.port()}",
        "register_as": f"sip:1001@{at[way]}",
        "ca_file": lab.shared.ca_file,
    }
    calling = asyncio.create_task(lab.call(target | LOGIN))
    await lab.until(lambda: "REGISTERED 1001" in lab.log("kamailio") or calling.done(), 120)
    process, _ = await sipp.start(
        lab, *sipp.calls_out(f"1001@{at[way].partition(';')[0]}"), options=("-rtp_echo", at["udp"])
    )
    result = await calling
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up")
    assert_echoed(lab, result)
    assert f"ROUTED BYE {way}" in lab.log("kamailio")
    assert notes_of(result, "call_id") != []
