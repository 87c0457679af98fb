"""Mocks of the hosted platforms, written from each vendor's SDK. None was compared with the vendor's server."""

import base64
import json

import numpy as np
import soxr
from aiohttp import web

from simulator.agent.dialects import AgentDialect, read_rtvi
from tests.far_ends import call_records, livekit_server
from tests.far_ends.line import KEY, TOKEN, Line, require
from tests.far_ends.self_hosted import ROOT, require_key

routes = web.RouteTableDef()
VARIABLES = {"name": "Ada"}


def users_own(variables, id_key="ringtest_call"):
    """Fails without the call's id and its traceparent."""
    require(variables.get(id_key) and variables.get("traceparent", "").startswith("00-"), "the call's id")
    return {name: value for name, value in variables.items() if name not in (id_key, "traceparent")}


def beside(request, path, scheme="ws"):
    return "{}://{}/{row}/{case}/{}".format(scheme, request.host, path, **request.match_info)


def pcm_of(text):
    return np.frombuffer(base64.b64decode(text), "<i2")


def base64_of(pcm, rate, to_rate):
    return base64.b64encode(soxr.resample(pcm, rate, to_rate).tobytes()).decode()


class VapiSide(AgentDialect):
    expects_a_goodbye = True

    def __init__(self, seen):
        super().__init__()
        self._seen = seen
        self.replies.append('{"type": "hang"}')

    def read(self, message):
        self._seen["hung_up"] |= isinstance(message, str) and json.loads(message) == {"type": "end-call"}
        return super().read(message)


@routes.post(ROOT + "/call")
async def vapi_call(request):
    require_key(request)
    audio_format = {"format": "pcm_s16le", "container": "raw", "sampleRate": 16_000}
    kind = request.match_info["row"].partition("-")[2] or "assistant"
    wanted = {
        f"{kind}Id": "agent-1",
        "transport": {"provider": "vapi.websocket", "audioFormat": audio_format},
    }
    body = await request.json()
    require(users_own(body.pop(f"{kind}Overrides")["variableValues"]) == VARIABLES and body == wanted, "body")
    Line.new(request)
    transport = {"websocketCallUrl": beside(request, "vapi")}
    monitor = {"controlUrl": beside(request, "control", "http")}
    return web.json_response({"id": "call-1", "transport": transport, "monitor": monitor}, status=201)


@routes.get(ROOT + "/call/call-1")
async def vapi_record(request):
    require_key(request)
    transfer = {"endedReason": "assistant-forwarded-call", "destination": {"type": "number", "number": "+15555550142"}}
    return web.json_response(call_records.VAPI | (transfer if Line.of(request).case == "transfers" else {}))


@routes.post(ROOT + "/control")
async def vapi_control(request):
    Line.of(request).seen["stopped"] = await request.json() == {"type": "end-call"}
    return web.Response()


@routes.get(ROOT + "/vapi")
async def vapi_socket(request):
    line = Line.of(request)
    reason = "assistant-forwarded-call" if line.case == "transfers" else "assistant-ended-call"
    ended = {"type": "status-update", "status": "ended", "endedReason": reason}
    return await line.take_socket(request, VapiSide(line.seen), goodbye=ended)


@routes.post(ROOT + "/v3/create-web-call")
async def retell_call(request):
    require_key(request)
    body = await request.json()
    require(
        users_own(body.pop("retell_llm_dynamic_variables")) == VARIABLES and body == {"agent_id": "agent-1"}, "body"
    )
    if request.match_info["row"] == "retell-livekit":
        token = livekit_server.token_for("{row}/{case}".format(**request.match_info))
        return web.json_response({"call_id": "call_1", "access_token": token, "url": f"ws://{request.host}"})
    return web.json_response({"call_id": "call_1", "access_token": TOKEN, "transport": "gateway", "ice_servers": []})


@routes.post(ROOT + "/webrtc-proxy/call_1/v1/webrtc/sessions")
async def retell_session(request):
    body = await request.json()
    require(request.headers["Authorization"] == f"Bearer {TOKEN}" and body["identity"] == "client", "session")
    answer = await Line.new(request).take_offer(body["sdp"], hangs_up_by_closing=False)
    return web.json_response({"session_id": "session-1", "sdp": answer})


@routes.delete(ROOT + "/webrtc-proxy/call_1/v1/webrtc/sessions/session-1")
async def retell_end(request):
    Line.of(request).seen["hung_up"] = True
    return web.Response()


@routes.post(ROOT + "/v2/stop-call/call_1")
async def retell_stop(request):
    require_key(request)
    Line.of(request).seen["stopped"] = True
    return web.Response()


@routes.get(ROOT + "/v2/get-call/call_1")
async def retell_record(request):
    require_key(request)
    reason = "error_asr" if Line.of(request).case == "fails" else "agent_hangup"
    return web.json_response(call_records.RETELL | {"disconnection_reason": reason})


class ElevenLabsSide(AgentDialect):
    _event_id = 0

    def read(self, message):
        event = json.loads(message)
        if (
            event.get("type") == "conversation_initiation_client_data"
            and users_own(event["dynamic_variables"]) == VARIABLES
        ):
            formats = {"agent_output_audio_format": "pcm_22050", "user_input_audio_format": "pcm_16000"}
            metadata = {"conversation_initiation_metadata_event": {"conversation_id": "conv_1", **formats}}
            self.replies.append(json.dumps({"type": "conversation_initiation_metadata", **metadata}))
        return [pcm_of(event["user_audio_chunk"])] if "user_audio_chunk" in event else []

    def audio(self, pcm):
        self._event_id += 2
        audio = {"audio_base_64": base64_of(pcm, self.rate, 22_050), "event_id": self._event_id}
        self._last = json.dumps({"type": "audio", "audio_event": audio})
        return self._last

    def clear(self):
        self.replies.append(self._last)  # it was already on its way, and must be dropped
        return json.dumps({"type": "interruption", "interruption_event": {"event_id": self._event_id + 1}})


@routes.get(ROOT + "/v1/convai/conversation/get-signed-url")
async def elevenlabs_url(request):
    require(request.headers.get("xi-api-key") == KEY and request.query["agent_id"] == "agent-1", "request")
    return web.json_response({"signed_url": beside(request, f"elevenlabs?conversation_signature={TOKEN}")})


@routes.get(ROOT + "/v1/convai/conversations/conv_1")
async def elevenlabs_record(request):
    require(request.headers.get("xi-api-key") == KEY, "key")
    return web.json_response(call_records.ELEVENLABS)


@routes.get(ROOT + "/elevenlabs")
async def elevenlabs_socket(request):
    require(request.query["conversation_signature"] == TOKEN, "signature")
    return await Line.new(request).take_socket(request, ElevenLabsSide(), sends_ahead=True)


class BlandSide(AgentDialect):
    rate = 44_100

    def clear(self):
        return "clear"


@routes.post(ROOT + "/v1/agents/agent-1/authorize")
async def bland_authorize(request):
    body = await request.json()
    require(request.headers.get("Authorization") == KEY, "key")
    require(users_own(body.pop("request_data")) == VARIABLES and not body, "body")
    return web.json_response({"token": TOKEN})


@routes.get(ROOT + "/bland")
async def bland_socket(request):
    require((request.query["agent"], request.query["token"]) == ("agent-1", TOKEN), "query")
    return await Line.new(request).take_socket(request, BlandSide(), sends_ahead=True)


@routes.post(ROOT + "/v1/public/agent-1/start")
async def pipecat_start(request):
    require_key(request)
    body = await request.json()
    require(users_own(body["body"], "X-Ringtest-Call") == VARIABLES, "the bot's body")
    require(body["createDailyRoom"] or body["transport"] == "webrtc", "body")
    room = {"dailyRoom": beside(request, "daily"), "dailyToken": TOKEN} if body["createDailyRoom"] else {}
    return web.json_response({"sessionId": "session-1", **room})


@routes.post(ROOT + "/v1/public/agent-1/sessions/session-1/api/offer")
async def pipecat_offer(request):
    require_key(request)
    answer = await Line.new(request).take_offer((await request.json())["sdp"])
    return web.json_response({"sdp": answer, "type": "answer", "pc_id": "pc-1"})


class DailySide(AgentDialect):
    """For tests/far_ends/fake_daily."""

    def read(self, message):
        if isinstance(message, bytes):
            return super().read(message)
        keys, replies = read_rtvi(message)
        self.replies += replies
        return keys


@routes.get(ROOT + "/daily")
async def daily_room(request):
    require(request.headers["Authorization"] == f"Bearer {TOKEN}", "token")
    return await Line.new(request).take_socket(request, DailySide())


class OpenAiSide(AgentDialect):
    rate = 24_000
    _items = 0

    def __init__(self, seen):
        super().__init__()
        self._seen = seen

    def read(self, message):
        event = json.loads(message)
        if event["type"] == "session.update":
            session = event["session"] | {"id": "sess_1"}
            self.replies.append(json.dumps({"type": "session.updated", "session": session}))
            self._seen["session"] = event["session"]
            for tool in event["session"].get("tools", ()):
                item = {"type": "function_call", "call_id": "t1", "name": tool["name"], "arguments": '{"rx": "605224"}'}
                self.replies.append(json.dumps({"type": "response.output_item.done", "item": item}))
        elif event["type"] == "conversation.item.create":
            self._seen["item"] = event["item"]
        elif event["type"] == "conversation.item.truncate":
            self._seen["truncated"] = event
        return [pcm_of(event["audio"])] if event["type"] == "input_audio_buffer.append" else []

    def audio(self, pcm):
        self._items += 1
        delta = base64_of(pcm, self.rate, self.rate)
        return json.dumps({"type": "response.output_audio.delta", "item_id": f"item_{self._items}", "delta": delta})

    def clear(self):
        return '{"type": "input_audio_buffer.speech_started"}'


@routes.get(ROOT + "/realtime")
async def openai_socket(request):
    require_key(request)
    require(request.query["model"] == "agent-1", "model")
    line = Line.new(request)
    return await line.take_socket(request, OpenAiSide(line.seen), sends_ahead=True)


class GeminiSide(AgentDialect):
    def read(self, message):
        event = json.loads(message)
        if event.get("setup", {}).get("model") == "models/agent-1":
            self.replies.append(b'{"setupComplete": {"sessionId": "session-1"}}')
        blob = event.get("realtimeInput", {}).get("audio")
        return [pcm_of(blob["data"])] if blob and blob["mimeType"] == "audio/pcm;rate=16000" else []

    def audio(self, pcm):
        blob = {"mimeType": "audio/pcm;rate=24000", "data": base64_of(pcm, self.rate, 24_000)}
        return json.dumps({"serverContent": {"modelTurn": {"parts": [{"inlineData": blob}]}}}).encode()

    def clear(self):
        return b'{"serverContent": {"interrupted": true}}'


@routes.get(ROOT + "/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent")
async def gemini_socket(request):
    require(request.headers.get("x-goog-api-key") == KEY, "key")
    return await Line.new(request).take_socket(request, GeminiSide(), sends_ahead=True)
