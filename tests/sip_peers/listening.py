"""SIPp as an agent that calls out."""

import asyncio
import json

from aiohttp import web
from standardwebhooks import Webhook

from simulator.transports.base import Dialling
from tests.sip_peers import sipp
from tests.sip_peers.lab import assert_ended, case, messages_of, rungs_of
from tests.sip_peers.with_sipp import assert_echoed, streaming
from tests.support.live import SECRET


async def serve(lab, handler):
    """Returns its URL."""
    runner, port = web.ServerRunner(web.Server(handler, access_log=None), shutdown_timeout=1), lab.port()
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    lab.on_leaving(runner.cleanup)
    return f"http://127.0.0.1:{port}"


@case(("udp", "offer"), ("tcp", "no-offer"))
async def triggered_calls(lab, transport, offer):
    """Two at once, with a hook that returns only when its call is over."""
    port, posted, agents = lab.port(), [], []

    async def hook(request):
        posted.append(Webhook(SECRET).verify(await request.read(), dict(request.headers)))
        ours = f"X-Ringtest-Call: {posted[-1]['data']['call_id']}"
        trace = f"traceparent: {posted[-1]['data']['traceparent']}"
        steps = sipp.calls_out(f"qa@127.0.0.1:{port}", ours, trace, offer=offer == "offer")
        process, _ = await sipp.start(lab, *steps, transport=transport, options=("-rtp_echo", f"127.0.0.1:{port}"))
        agents.append(process)
        await lab.until(lambda: process.poll() is not None)
        return web.Response()

    hooks = {"start": {"url": await serve(lab, hook), "secret": SECRET}}
    target = {"listen": f"sip:qa@127.0.0.1:{port}", "trigger": "start"}
    results = await asyncio.gather(lab.call(target, hooks=hooks), lab.call(target, hooks=hooks))
    for result, process in zip(results, agents, strict=True):
        await lab.succeeds(process)
        assert_ended(result, "caller_hung_up")
        assert_echoed(lab, result)
        assert rungs_of(result) == ["< INVITE", "> 180", "> 200", "< ACK", "> BYE", "< 200"]
    assert (posted[0]["type"], posted[0]["data"]["sip_uri"]) == ("call.trigger", f"sip:qa@127.0.0.1:{port}")


@case("agent", "nobody")
async def a_stranger_calls_first(lab, then):
    """A public address makes loopback count as open to others."""
    port, agents = lab.port(), []

    async def hook(request):
        options, (invite, *_) = (f"127.0.0.1:{port}",), sipp.calls_out(f"ringtest@127.0.0.1:{port}")
        await lab.succeeds((await sipp.start(lab, invite, sipp.expect(403), options=options))[0])
        if then == "agent":
            steps = sipp.calls_out((await request.json())["data"]["sip_uri"].removeprefix("sip:"))
            agents.append((await sipp.start(lab, *steps, options=("-rtp_echo", *options)))[0])
        return web.Response()

    target = {"listen": f"sip:127.0.0.1:{port}", "public_address": "127.0.0.1", "trigger": "start"}
    hooks = {"start": {"url": await serve(lab, hook), "timeout": "60s"}}
    result = await lab.call(target | {"ring_timeout": "30s" if then == "agent" else "1s"}, hooks=hooks)
    if then == "agent":
        assert_ended(result, "caller_hung_up")
        await lab.succeeds(*agents)
    else:
        assert_ended(result, "no_answer", "One from sip:agent@127.0.0.1 at 127.0.0.1:")
        assert "it did not have this trigger's token" in messages_of(result)


@case("hook-fails", "hook-is-down", "no-call", "stranger", "earlier-trigger", "port-taken")
async def no_call_to_measure(lab, why):
    port, ids = lab.port(), []

    async def hook(request):
        ids.append((await request.json())["data"]["call_id"])
        if why == "stranger" or len(ids) == 2:
            (invite, *_) = sipp.calls_out(f"qa@127.0.0.1:{port}", headers=[f"X-Ringtest-Call: {ids[0]}"])
            ringing = [sipp.expect(180, options='optional="true"'), sipp.expect(403 if why == "stranger" else 486)]
            await lab.succeeds((await sipp.start(lab, invite, *ringing, options=(f"127.0.0.1:{port}",)))[0])
        return web.json_response(
            {"error": f"no such key: {request.query['key']}"}, status=500 if why == "hook-fails" else 200
        )

    hooks = {"start": {"url": f"{await serve(lab, hook)}/?key=hush-hook"}}
    if why == "hook-is-down":
        hooks["start"]["url"] = f"http://127.0.0.1:{lab.port()}"
    if why == "port-taken":
        await sipp.start(lab, sipp.answered(), port=port)
    target = {"listen": f"sip:127.0.0.1:{port}", "trigger": "start", "ring_timeout": "1s"}
    target["accept_from"] = "192.0.2.0/24" if why == "stranger" else "127.0.0.1"
    for _ in range(1 + (why == "earlier-trigger")):
        result = await lab.call(target, hooks=hooks)
    expected = {
        "hook-fails": ("rejected", "The trigger hook got HTTP 500. It said: no such key: ***"),
        "hook-is-down": ("unreachable", "The trigger hook failed. Cannot connect"),
        "earlier-trigger": ("no_answer", "followed an earlier trigger"),
        "stranger": ("no_answer", '"accept_from" does not list it'),
        "port-taken": ("simulator_error", "Address already in use"),
    }
    assert_ended(result, *expected.get(why, ("no_answer", "No call came")))
    assert "hush" not in messages_of(result)


@case()
async def retell_registers_its_call(lab):
    """Its API is a mock, which proves our side alone."""
    asked = []

    async def api(request):
        asked.append((request.path, request.headers["Authorization"], json.loads(await request.read())))
        return web.json_response({"call_id": "call_77"}, status=201)

    process, url = await sipp.start(lab, sipp.answered("INVITE sip:call_77@127"), sipp.hung_up(), transport="tcp")
    target = {"url": "retell-sip:agent_1", "api_key": "hush-key", "variables": {"name": "Ada"}}
    result = await lab.call(target | {"base_url": await serve(lab, api), "server": url.partition("@")[2]})
    await lab.succeeds(process)
    assert_ended(result, "caller_hung_up")
    ours = {"ringtest_call": result.id, "traceparent": Dialling("", result.id, "").traceparent}
    body = {"agent_id": "agent_1", "retell_llm_dynamic_variables": {"name": "Ada", **ours}}
    assert asked == [("/v2/register-phone-call", "Bearer hush-key", body)]


@case(("agent_hangup", "agent_hung_up"), ("error_llm_websocket_lost_connection", "connection_lost"))
async def retells_record_explains_its_bye(lab, reason, ending):
    async def api(request):
        is_the_record = request.path == "/v2/get-call/call_77"
        return web.json_response({"disconnection_reason": reason} if is_the_record else {"call_id": "call_77"})

    steps = sipp.answered(), streaming(lab), sipp.pause(2.5), sipp.hangs_up(1)
    process, url = await sipp.start(lab, *steps, transport="tcp", options=())
    target = {"url": "retell-sip:agent_1", "api_key": "hush-key", "server": url.partition("@")[2]}
    target["base_url"] = await serve(lab, api)
    result = await lab.call(target, [{"expect": {"hangup": True}}], greeting="required")
    await lab.succeeds(process)
    assert_ended(result, ending)
    assert result.verdict == ("pass" if ending == "agent_hung_up" else "error"), messages_of(result)
