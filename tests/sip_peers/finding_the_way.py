"""DNS and NAT. The name server and the NAT are ours, and SIPp judges what comes through."""

import asyncio

import dns.asyncresolver
import dns.message
import dns.rrset

from tests.sip_peers import sipp
from tests.sip_peers.lab import assert_ended, case
from tests.sip_peers.with_kamailio import LOGIN, LONG, proxy


class Responder(asyncio.DatagramProtocol):
    def __init__(self, on_datagram):
        self.datagram_received = on_datagram


async def udp(lab, address, on_datagram):
    link, _ = await asyncio.get_running_loop().create_datagram_endpoint(lambda: Responder(on_datagram), address)
    lab.on_leaving(link.close)
    return link


@case()
async def srv_records_in_order(lab):
    """The first server is down, the second is mute, the third is full, and the last answers."""
    down, mute, full, up, name_server = (lab.port() for _ in range(5))
    refuses, _ = await sipp.start(lab, sipp.invite(), sipp.to_invite("503 Full"), sipp.expect("ACK"), port=full)
    answers, _ = await sipp.start(lab, sipp.answered("INVITE sip:agent@trunk.test SIP"), sipp.hung_up(), port=up)
    await udp(lab, ("127.0.0.1", mute), lambda *_: None)

    def answer(data, source):
        response = dns.message.make_response(dns.message.from_wire(data))
        records = [f"{priority} 1 {port} localhost." for priority, port in enumerate((down, mute, full, up))]
        response.answer.append(dns.rrset.from_text_list("_sip._udp.trunk.test.", 60, "IN", "SRV", records[::-1]))
        link.sendto(response.to_wire(), source)

    link = await udp(lab, ("127.0.0.1", name_server), answer)
    resolver = dns.asyncresolver.default_resolver = dns.asyncresolver.Resolver(configure=False)
    resolver.nameservers, resolver.port = ["127.0.0.1"], name_server
    result = await lab.call("sip:agent@trunk.test")
    await lab.succeeds(refuses)
    await lab.succeeds(answers)
    assert_ended(result, "caller_hung_up")
    tried = dict.fromkeys(rung.peer for rung in result.sip_ladder if rung.message.startswith("INVITE"))
    assert list(tried) == [f"127.0.0.1:{port}" for port in (down, mute, full, up)]


@case("auto", "given")
async def public_address(lab, how):
    """Kamailio sees us as 127.0.0.9, and says so in its Via."""
    inside, outside = lab.port(), lab.port()
    contact = f"Contact: <sip:tester@127.0.0.9:{outside if how == 'auto' else ''}"
    process, agent = await sipp.start(lab, sipp.answered("c=IN IP4 127.0.0.9", contact), sipp.hung_up(), options=())
    server, caller = ("127.0.0.1", int((await proxy(lab, agent))["udp"].partition(":")[2])), []
    near = await udp(lab, ("127.0.0.1", inside), lambda data, source: (caller.append(source), far.sendto(data, server)))
    far = await udp(lab, ("127.0.0.9", outside), lambda data, _: near.sendto(data, caller[-1]))
    target = {"url": f"sip:agent@127.0.0.1:{inside}", "public_address": "auto" if how == "auto" else "127.0.0.9"}
    result = await lab.call(target | LOGIN)
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up", "No audio arrived at all. ringtest asked for it at 127.0.0.9:")
    assert result.verdict == "inconclusive"


@case("refused", "mute", "closed")
async def a_large_invite_falls_back_to_udp(lab, tcp):
    port = lab.port()
    if tcp != "refused":
        accepted = []
        serve = (lambda _, writer: writer.close()) if tcp == "closed" else lambda _, writer: accepted.append(writer)
        lab.on_leaving((await asyncio.start_server(serve, "127.0.0.1", port)).close)
        lab.on_leaving(lambda: [writer.close() for writer in accepted])
    process, url = await sipp.start(lab, sipp.answered("Via: SIP/2.0/UDP"), sipp.hung_up(), port=port)
    result = await lab.call({"url": url, "headers": LONG})
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up")
    assert [rung.peer for rung in result.sip_ladder[:2]] == [f"127.0.0.1:{port} (TCP)", f"127.0.0.1:{port}"]
