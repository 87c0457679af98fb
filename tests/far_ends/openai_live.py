"""A mock of GPT-Live. OpenAI's SDK parses all that it gets and all that it sends. It was not compared with the server.

In the case "delegates", it hands each of the caller's lines to its backend, whose one tool is the first declared.
"""

import json

from aiohttp import web
from openai.types.live import ClientEvent, ServerEvent
from pydantic import BaseModel, TypeAdapter

from simulator.agent.dialects import AgentDialect
from tests.far_ends.line import Line, require
from tests.far_ends.self_hosted import ROOT, require_key
from tests.far_ends.vendors import base64_of, pcm_of

routes = web.RouteTableDef()
ASKED, ANSWER = "I would like a room on Friday.", "Room 7 is free on Friday."
_CLIENT, _SERVER = TypeAdapter(ClientEvent), TypeAdapter(ServerEvent)
_LOUD, _LINE_ENDS_MS, _SHORTEST_LINE_MS = 500, 400, 1000


def _unknown_keys(value):
    if isinstance(value, BaseModel):
        return [*(value.model_extra or ()), *_unknown_keys(list(vars(value).values()))]
    return [key for each in value for key in _unknown_keys(each)] if isinstance(value, list) else []


def client_event(message):
    """The server refuses an unknown key, and a missing `delegation_id`. The SDK's types let both through."""
    event = _CLIENT.validate_python(message)
    assert not _unknown_keys(event), message
    assert event.type != "session.commentary.append" or "delegation_id" in message
    return event


def server_event(kind, **fields):
    return _SERVER.validate_python({"type": kind, "event_id": "event_1", **fields}).to_dict(mode="json")


def session_of(config):
    return config | {"id": "live_1", "expires_at": 1, "status": "active"}


def closed(reason):
    return server_event("session.closed", reason=reason, session=session_of({"model": "m"}), usage={"seconds": 1})


def delegated(task, target, offset_ms):
    delegation = {"id": task, "type": "delegation", "target": target}
    return server_event("session.delegation.created", delegation=delegation, offset_ms=offset_ms)


def fragment(side, text, start_ms):
    return server_event(f"session.{side}_transcript.delta", delta=text, start_ms=start_ms, end_ms=start_ms + 200)


def from_backend(task, kind, **fields):
    return server_event("response.event", delegation_id=task, event={"type": f"response.{kind}", **fields})


def function_call(name, call_id, arguments='{"day": "Friday"}'):
    return {"type": "function_call", "status": "completed", "call_id": call_id, "name": name, "arguments": arguments}


def response(task, *items):
    """A whole response of the backend. An item that is text is a message."""
    said = (
        {"type": "message", "content": [{"type": "output_text", "text": each}]} if isinstance(each, str) else each
        for each in items
    )
    done = (from_backend(task, "output_item.done", item=item) for item in said)
    return [from_backend(task, "created"), *done, from_backend(task, "completed", response={"output": []})]


class OpenAiLiveSide(AgentDialect):
    rate = 24_000
    expects_a_goodbye = True

    def __init__(self, line):
        super().__init__()
        self._seen, self._delegates = line.seen, line.case == "delegates"
        self._now_ms, self._loud_ms, self._tasks = 0, [], 0

    def read(self, message):
        event = client_event(sent := json.loads(message))
        assert (event.type == "session.start") != ("session" in self._seen), "a session starts once, and first"
        if event.type == "session.input_audio.append":
            self._hear(pcm := pcm_of(event.audio))
            return [pcm]
        self._seen.setdefault("commands", []).append(sent)
        if event.type == "session.start":
            assert event.session.audio.format.rate == self.rate
            self._seen["session"] = sent["session"]
            self._send(server_event("session.started", session=session_of(sent["session"])))
        elif event.type == "response.create":
            self._send(*response(f"task_{self._tasks}", ANSWER))
        elif event.type == "session.close":
            self._seen["hung_up"] = True
            self._send(closed("close_requested"))
        return []

    def audio(self, pcm):
        return json.dumps(server_event("session.output_audio.delta", delta=base64_of(pcm, self.rate, self.rate)))

    def _hear(self, pcm):
        self._now_ms += len(pcm) * 1000 // self.rate
        if self._delegates and len(pcm) and pcm.max() > _LOUD:
            self._loud_ms.append(self._now_ms)
        elif self._loud_ms and self._now_ms - self._loud_ms[-1] > _LINE_ENDS_MS:
            if self._loud_ms[-1] - self._loud_ms[0] > _SHORTEST_LINE_MS:
                self._delegate(ASKED.split())
            self._loud_ms = []

    def _delegate(self, words):
        self._tasks += 1
        task, backend = f"task_{self._tasks}", self._seen["session"]["delegation"]
        self._send(*(fragment("input", f" {word}", self._loud_ms[0] + 200 * at) for at, word in enumerate(words)))
        self._send(delegated(task, backend["type"], self._now_ms))
        if backend["type"] == "responses":
            calls = [function_call(tool["name"], f"call_{task}") for tool in backend["responses"].get("tools", ())]
            self._send(*response(task, *calls[:1] or [ANSWER]))

    def _send(self, *events):
        self.replies += map(json.dumps, events)


@routes.get(ROOT + "/live/sessions")
async def openai_live_socket(request):
    require_key(request)
    require(not request.query, "query")
    line = Line.new(request)
    return await line.take_socket(request, OpenAiLiveSide(line), goodbye=closed("close_requested"))
