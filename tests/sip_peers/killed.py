"""One kill -9 of a control process, which has calls and registrations of every kind open."""

import asyncio
import re

from tests.sip_peers import sipp
from tests.sip_peers.lab import case
from tests.sip_peers.with_baresip import Baresip
from tests.sip_peers.with_kamailio import LOGIN, proxy
from tests.support.doomed import Doomed
from tests.support.sound import read_wav

WAYS = ("udp", "tcp", "tls")


def mark(lab, name):
    """A step that leaves a file."""
    return f'<nop><action><exec command="touch {lab.folder}/{name}.ready"/></action></nop>'


def rings_until_cancelled(lab, name):
    cancelled = sipp.expect("CANCEL") + sipp.reply() + sipp.to_invite("487 Request Terminated", later=True)
    return sipp.invite() + sipp.to_invite("180 Ringing") + mark(lab, name) + cancelled + sipp.expect("ACK")


def is_refreshed_first(lab, name):
    """So that our BYE is not our second request. SIPp does not check the number by itself."""
    timer = ["Session-Expires: 2;refresher=uac", "Require: timer", "Allow: INVITE, UPDATE"]
    refreshed = sipp.expect("UPDATE", "CSeq: 2 ") + sipp.reply() + mark(lab, name)
    return sipp.answered(headers=timer) + refreshed + sipp.hung_up("CSeq: 3 ")


@case()
async def a_killed_run_leaves_nothing_open(lab):
    at, trusting = await proxy(lab), {"ca_file": lab.shared.ca_file} | LOGIN
    baresip = await Baresip(lab, "PCMU", srtp=False).start()
    targets, peers = {"baresip": {"url": f"sips:agent@127.0.0.1:{baresip.port + 1}"} | trusting}, []

    async def peer(*steps, **options):
        process, url = await sipp.start(lab, *steps, **options)
        peers.append(process)
        return url

    async def through(way, *steps):
        return {"url": f"sip:port-{(await peer(*steps)).rpartition(':')[2]}@{at[way]}", "srtp": "off"} | trusting

    targets["refreshed"] = {"url": await peer(is_refreshed_first(lab, "refreshed")), "sip_port": lab.port()}
    for number, way in enumerate(WAYS, 1001):
        targets[f"up-{way}"] = await through(way, sipp.answered(), sipp.hung_up()) | {"caller_id": "challenged"}
        targets[f"ringing-{way}"] = await through(way, rings_until_cancelled(lab, f"ringing-{way}"))
        account = {"listen": f"sip:127.0.0.1:{lab.port()}", "register_as": f"sip:{number}@{at[way]}"}
        targets[f"extension-{way}"] = account | trusting
    marked = [name for name in targets if name.startswith(("ringing", "refreshed"))]

    async with Doomed(lab.folder / "run", targets) as doomed:
        await lab.until(lambda: lab.log("kamailio").count("for 300") == len(WAYS), 120)
        for number in range(1001, 1004):
            await peer(*sipp.calls_out(f"{number}@{at['udp']}"), options=("-rtp_echo", at["udp"]))
        answered = [name for name in targets if not name.startswith("ringing")]
        await doomed.until_answered(answered)
        await lab.until(lambda: all((lab.folder / f"{name}.ready").exists() for name in marked))
        await asyncio.sleep(0.2)
        await doomed.kill()

    for process in peers:
        await lab.succeeds(process)
    assert "Connection reset by peer" in await baresip.log_after_the_call()  # its words for a BYE
    assert sorted(re.findall(r"REGISTERED (\d+) for 0", lab.log("kamailio"))) == ["1001", "1002", "1003"]
    assert lab.log("kamailio").count("SAW BYE") >= lab.log("kamailio").count("ROUTED BYE") + len(WAYS)
    recordings = [read_wav(file)[0] for file in doomed.folder.glob("calls/*/recording.wav")]
    assert (len(recordings), all(map(len, recordings))) == (len(answered), True)
    assert list(doomed.folder.glob("calls/*/tape.json")) == []
