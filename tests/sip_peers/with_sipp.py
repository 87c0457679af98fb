"""Signalling, as SIPp judges it."""

import asyncio
import socket

import numpy as np
import pytest
from scipy.signal import correlate

from simulator.audio.codecs.g711 import PCMU
from simulator.audio.samples import to_pcm
from simulator.runs.execute.runner import CANCELLED
from simulator.transports.base import Dialling
from tests.sip_peers import sipp
from tests.sip_peers.lab import LINE, assert_ended, case, messages_of, notes_of, rungs_of
from tests.sip_peers.sipp import (
    answered,
    expect,
    hangs_up,
    hung_up,
    invite,
    pause,
    reinvite,
    reply,
    request,
    sdp,
    to_invite,
)
from tests.support.sound import read_wav, silence, speech

STAY = [{"wait": "3s"}]
CANCELLED_IN_ORDER = expect("CANCEL") + reply() + to_invite("487 Terminated", later=True) + expect("ACK")
REFER_TO = "Refer-To: <sip:human@127.0.0.1:25070?X-Why=billing>"
HUMAN = "sip:human@127.0.0.1:25070"


async def call(lab, *scenario, steps=(LINE,), target=None, stop=None, **options):
    process, url = await sipp.start(lab, *scenario, **options)
    result = await lab.call({"url": url} | (target or {}), steps, stop=stop)
    await lab.succeeds(process)
    return result


def assert_echoed(lab, result, gain=1.0):
    """On a busy machine SIPp may stall, and return the line in pieces that lie at different delays."""
    sent, echoed = read_wav(lab.folder / result.recording)[0].T
    echoed = echoed / gain
    assert np.dot(echoed, echoed) > 0.6 * np.dot(sent, sent) > 0
    assert correlate(echoed, sent).max() > 0.3 * np.dot(sent, sent)


@case()
async def stock_uas(lab):
    result = await call(lab, options=("-sn", "uas", "-rtp_echo"))
    assert_ended(result, "caller_hung_up")
    assert_echoed(lab, result)


@case("udp", "tcp", "ipv6")
async def basic(lab, way):
    if way == "ipv6":
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            pytest.skip("this machine has no IPv6")
    target = {"caller_id": "+1 (555) 555-0100", "caller_name": 'Ada "A" L', "headers": {"X-Tenant": "hush-acme"}}
    wanted = [r'From: "Ada \\"A\\" L" <sip:\+15555550100@', "X-Tenant: hush-acme", "X-Ringtest-Run: 2", ";rport"]
    wanted += ["X-Ringtest-Call: 2", "m=audio 310[0-9][02468] RTP/AVP 0 8 9 111 101 110"]
    wanted += ["traceparent: 00-[0-9a-f]{32}-[0-9a-f]{16}-01"]
    where = {"host": "::1"} if way == "ipv6" else {"transport": way}
    result = await call(lab, answered(*wanted), hung_up(), target=target | {"rtp_ports": "31000-31099"}, **where)
    assert_ended(result, "caller_hung_up")
    assert_echoed(lab, result)
    assert rungs_of(result) == ["> INVITE", "< 180", "< 200", "> ACK", "> BYE", "< 200"]
    traceparent = Dialling("", result.id, "").traceparent
    assert f"X-Ringtest-Call: {result.id}\ntraceparent: {traceparent}\nX-Tenant: ***\n" in lab.ladder(result)
    assert result.sip_ladder[-2].at_ms == pytest.approx(result.duration_ms, abs=500)


@case()
async def contact_with_the_wrong_transport(lab):
    dead = f"Contact: <sip:agent@127.0.0.1:{lab.port()};transport=udp>"
    assert_ended(await call(lab, answered(contact=dead), hung_up(), transport="tcp"), "caller_hung_up")


@case()
async def busy(lab):
    result = await call(lab, invite(), to_invite("486 Busy Here", 'Warning: 399 pbx "No trunk"'), expect("ACK"))
    assert_ended(result, "rejected", "486 Busy Here from 127.0.0.1")
    assert 'no trunk or dispatch rule matches. It said: Warning: 399 pbx "No trunk"' in messages_of(result)
    assert rungs_of(result) == ["> INVITE", "< 486", "> ACK"]


@case("rings-out", "is-stopped")
async def cancel(lab, why):
    process, url = await sipp.start(lab, invite(), to_invite("180 Ringing"), CANCELLED_IN_ORDER)
    target = {"url": url, "ring_timeout": "2s" if why == "rings-out" else "60s"}
    await lab.prepare(target)
    stop = asyncio.ensure_future(asyncio.sleep(60 if why == "rings-out" else 3, CANCELLED))
    result = await lab.call(target, stop=stop)
    stop.cancel()
    await lab.succeeds(process)
    assert_ended(result, *(("no_answer", "rang for 2 s") if why == "rings-out" else ("cancelled",)))
    assert rungs_of(result)[-1] == "> ACK"


def streaming(lab):
    signal = np.concatenate([silence(0.5), speech("Hello and good morning."), silence(20)])
    (lab.folder / "speech.ul").write_bytes(PCMU.encode(to_pcm(signal)).tobytes())
    return '<nop><action><exec rtp_stream="speech.ul,-1,0"/></action></nop>'


@case()
async def stream(lab):
    process, url = await sipp.start(lab, answered(), streaming(lab), hung_up(), options=())
    result = await lab.call(url, greeting="required")
    await lab.succeeds(process)
    assert (result.verdict, result.end_reason) == ("pass", "caller_hung_up"), messages_of(result)


@case()
async def early_media(lab):
    early = to_invite("183 Session Progress", body=sdp()) + streaming(lab) + pause(3)
    result = await call(lab, invite(), early, to_invite("200 OK"), expect("ACK"), hung_up(), options=())
    assert_ended(result, "caller_hung_up")
    assert "early media" in " ".join(notes_of(result, "connection"))
    answered = next(rung for rung in result.sip_ladder if rung.message == "200 OK (INVITE)")
    assert result.agent_speech[0].start_ms < answered.at_ms - 1000


@case()
async def announcement_before_a_refusal(lab):
    early = to_invite("183 Session Progress", body=sdp()) + streaming(lab) + pause(3)
    result = await call(lab, invite(), early, to_invite("404 Not Found"), expect("ACK"), options=())
    assert_ended(result, "rejected")
    assert 'Meanwhile it played "' in messages_of(result)
    assert result.recording


@case()
async def prack(lab):
    reliable = to_invite("183 Session Progress", "Require: 100rel", "RSeq: 7", body=sdp())
    acknowledged = expect("PRACK", "RAck: 7 1 INVITE", "CSeq: 2 PRACK") + reply()
    answer = to_invite("200 OK", later=True) + expect("ACK", "CSeq: 1 ACK")
    result = await call(lab, invite("Supported: 100rel"), reliable, acknowledged, answer, hung_up("CSeq: 3 BYE"))
    assert_ended(result, "caller_hung_up")
    assert_echoed(lab, result)


@case()
async def no_content_type(lab):
    assert_echoed(lab, await call(lab, answered(typed=False), hung_up()))


@case()
async def hold(lab):
    held = reinvite(1, sdp("sendonly", 2), "a=recvonly")
    resumed = pause(3) + reinvite(2, sdp(version=3, formats="8"), "a=sendrecv", "RTP/AVP 8")
    result = await call(lab, answered(), held, resumed, hung_up(), steps=[{"wait": "1500ms"}, LINE])
    assert_ended(result, "caller_hung_up")
    assert_echoed(lab, result)
    began, ended = (event.at_ms for event in result.line_events if event.kind == "hold")
    assert began < ended < result.events[-1].start_ms
    assert [note[:4] for note in notes_of(result, "connection")] == ["PCMU", "PCMA"]


@case()
async def hold_that_never_ends(lab):
    result = await call(lab, answered(), reinvite(1, sdp("sendonly", 2)), hung_up(), steps=[{"wait": "1500ms"}, LINE])
    assert_ended(result, "caller_hung_up", "on hold")
    assert result.verdict == "inconclusive"


@case()
async def reinvite_with_no_offer(lab):
    late = reinvite(1, "", "m=audio", "a=sendrecv", answer=sdp(version=2, formats="9"))
    result = await call(lab, answered(), late, hung_up(), steps=[{"wait": "1500ms"}, LINE])
    assert [note[:4] for note in notes_of(result, "connection")] == ["PCMU", "G722"]
    assert_echoed(lab, result)


@case()
async def update_and_options(lab):
    update = request("UPDATE", 1, "Supported: timer", "Session-Expires: 90;refresher=uac")
    accepted = expect(200, "Session-Expires: 90;refresher=uac", "Require: timer")
    options = request("OPTIONS", 2) + expect(200, "Allow: .*UPDATE")
    assert_ended(await call(lab, answered(), update, accepted, options, hung_up(), steps=STAY), "caller_hung_up")


@case("UPDATE", "INVITE")
async def session_timer(lab, method):
    too_short = invite() + to_invite("422 Session Interval Too Small", "Min-SE: 4") + expect("ACK")
    headers = ["Session-Expires: 4;refresher=uac", "Require: timer", f"Allow: BYE, {method}"]
    refreshed = expect(method, "Session-Expires: 4;refresher=uac")
    refreshed += reply("200 OK", sipp.CONTACT, body=sdp()) + expect("ACK") if method == "INVITE" else reply()
    scenario = (too_short, answered("Min-SE: 4", headers=headers), refreshed, hangs_up(1))
    assert_ended(await call(lab, *scenario, steps=[{"wait": "20s"}]), "agent_hung_up")


@case("notified", "silent")
async def refer(lab, how):
    allow = ["Allow: INVITE, BYE, REFER, NOTIFY"] * (how == "notified")
    news = expect("NOTIFY", "Event: refer", "terminated", "SIP/2.0 200 OK") + reply() if allow else ""
    steps = [{"expect": {"transfer": HUMAN if allow else "sip:boss@127.0.0.1"}}]
    result = await call(
        lab, answered(), request("REFER", 1, REFER_TO, *allow), expect(202), news, hung_up(), steps=steps
    )
    assert_ended(result, "transferred")
    assert (result.verdict, result.transferred_to) == ("pass" if allow else "fail", HUMAN), messages_of(result)


@case("normal", "broken")
async def remote_bye(lab, how):
    reason = f"Reason: Q.850;cause={16 if how == 'normal' else 102}"
    result = await call(lab, answered(), hangs_up(1, reason), steps=[{"wait": "20s"}])
    assert_ended(result, *(("agent_hung_up",) if how == "normal" else ("connection_lost", "cause=102")))


@case()
async def forked_and_repeated_200(lab):
    again = to_invite("200 OK", body=sdp(), later=True) + expect("ACK", "tag=s")
    other = to_invite("200 OK", body=sdp(), later=True, tag="f") + expect("ACK", "tag=f") + hung_up("tag=f")
    result = await call(lab, answered(), again, other, hung_up("tag=s"), steps=STAY, options=("-rtp_echo", "-nr"))
    assert_ended(result, "caller_hung_up")


@case()
async def redirect(lab):
    second, url = await sipp.start(lab, answered("INVITE sip:agent@", "X-Tenant: acme"), hung_up(), transport="tcp")
    moved = to_invite("302 Moved Temporarily", contact=f"Contact: <{url}>;q=0.9")
    assert_ended(
        await call(lab, invite(), moved, expect("ACK"), target={"headers": {"X-Tenant": "acme"}}), "caller_hung_up"
    )
    await lab.succeeds(second)


@case(("401", "plain"), ("407", "qop"))
async def digest(lab, status, kind):
    """SIPp works the response out itself. It reads only Authorization, so the 407 is left to Kamailio to check."""
    qop = ', qop="auth,auth-int"' * (kind == "qop")
    challenge = f'{"WWW" if status == "401" else "Proxy"}-Authenticate: Digest realm="lab", nonce="n1", opaque="o"{qop}'
    verify = '<verifyauth assign_to="ok" username="tester" password="hush-pass"/>' * (status == "401")
    second = invite("CSeq: 2 INVITE", 'opaque="o"', *["qop=auth, nc=00000001"] * bool(qop), actions=verify)
    refused_unless_ok = '<nop test="ok" next="good"/>' + expect("NEVER") + '<label id="good"/>' if verify else ""
    answer = to_invite("200 OK", body=sdp()) + expect("ACK", "Authorization: Digest")
    scenario = (
        invite(),
        to_invite(f"{status} Who", challenge),
        expect("ACK"),
        second,
        refused_unless_ok,
        answer,
        hung_up(),
    )
    result = await call(lab, *scenario, target={"username": "tester", "password": "hush-pass"})
    assert_ended(result, "caller_hung_up")
    assert 'response="***"' in lab.ladder(result)


@case()
async def srtp_after_a_refusal(lab):
    refuses = invite() + to_invite("488 Secure media required") + expect("ACK")
    result = await call(lab, refuses, calls=2)
    assert_ended(result, "rejected", "488 Secure media required from 127.0.0.1")
    assert [line.split()[2] for line in lab.ladder(result).splitlines() if line.startswith("m=")] == [
        "RTP/AVP",
        "RTP/SAVP",
    ]


@case()
async def keys_in_info(lab):
    presses = [
        request("INFO", number, "Content-Type: application/dtmf-relay", body=f"Signal={key}\nDuration=100", typed=False)
        + expect(200)
        for number, key in enumerate(["4", "11"], 1)
    ]
    result = await call(lab, answered(), pause(0.5), *presses, hung_up(), steps=[{"expect": {"dtmf": "4#"}}])
    assert (result.verdict, [press.key for press in result.agent_keys]) == ("pass", ["4", "#"]), messages_of(result)


@case("udp", "tcp")
async def peer_that_vanishes(lab, transport):
    process, url = await sipp.start(lab, answered(), hung_up(), transport=transport)
    result = await lab.call(url, [LINE, {"wait": "2s"}], on_progress=lambda step: step == 0 and process.kill())
    assert_ended(result, "connection_lost")
