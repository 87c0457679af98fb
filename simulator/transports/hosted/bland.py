"""Bland's web agents, over their binary WebSocket."""

from collections.abc import Iterator

from yarl import URL

from simulator.spec.targets.hosted import BlandTarget
from simulator.tape.tape import Note
from simulator.transports.base import Dialling, Leg
from simulator.transports.dialect import Event, Mark, object_in
from simulator.transports.hosted import deep_merged, variables_for
from simulator.transports.http import Endpoint, reads_a_reply
from simulator.transports.websocket.client import WebSocketLeg
from simulator.transports.websocket.pcm import PlainPcm


class Bland(PlainPcm):
    name = "Bland"

    def _read_text(self, message: str) -> Iterator[Event]:
        if message == "clear":
            yield self.clear()
        elif message.startswith("{"):  # other bare words, such as "pong", carry nothing
            document = object_in(message)
            if document.get("event") == "mark":
                echo = {"event": "mark", "mark": {"name": document["mark"]["name"]}}
                yield Mark(lambda: echo)
            elif document.get("event") == "update" and (update := document["payload"]).get("text"):
                is_caller = update.get("type") == "human"
                yield Note("caller_transcript" if is_caller else "agent_transcript", str(update["text"]))


@reads_a_reply
async def dial(target: BlandTarget, dialling: Dialling) -> Leg:
    api = Endpoint(target.base_url, {"Authorization": target.key}, target.ring_timeout_s)  # with no "Bearer"
    request = deep_merged({"request_data": variables_for(dialling, target.variables)}, target.body)
    reply = await api.at("v1", "agents", target.address, "authorize").request("The request to Bland", json=request)
    token = reply.require("token")
    # Its SDK asks for office noise under the agent by default, which would hide the edges of its speech.
    url = URL(target.stream_url).update_query(agent=target.address, token=token, background_noise="false")
    return WebSocketLeg(Endpoint(str(url), {}, target.ring_timeout_s), Bland(target.sample_rate), credentials=[token])
