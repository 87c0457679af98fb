"""Pipecat Cloud, through its WebRTC offer proxy or a Daily room."""

from simulator.spec.targets.hosted import PipecatCloudTarget
from simulator.transports.base import Dialling, Leg
from simulator.transports.hosted import deep_merged
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.webrtc.pipecat import leg_to_daily, start_session


@reads_a_reply
async def dial(target: PipecatCloudTarget, dialling: Dialling) -> Leg:
    api = Endpoint(target.base_url, {"Authorization": f"Bearer {target.key}"}, target.ring_timeout_s)
    agent = api.at("v1", "public", target.address)
    request = {"createDailyRoom": target.transport == "daily", "body": dialling.added_to(target.variables)}
    if target.transport == "webrtc":
        request = deep_merged(request | {"enableDefaultIceServers": True}, target.body)
        return await start_session(agent, request, target.ice_servers)
    reply = await agent.at("start").request("The start request", json=deep_merged(request, target.body))
    return leg_to_daily(reply, target.ring_timeout_s)
