"""A livekit-agents worker: `make livekit-agent`. It registers at LIVEKIT_URL, under the agent name "front-desk".

Its defaults would use LiveKit's hosted inference, upload a recording and listen on every interface. Each is turned off.
It sends its spans to OTEL_EXPORTER_OTLP_ENDPOINT, if that is set.
"""

import asyncio
import json
import os
from contextlib import suppress
from typing import Any
from uuid import uuid4

from livekit import agents, rtc
from livekit.agents import APIConnectOptions, inference, llm, stt, telemetry, tts
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

from examples import front_desk
from examples.bookings import TOOLS, Booking, Result

server = agents.AgentServer(
    host="127.0.0.1",
    port=0,
    num_idle_processes=1,
    initialize_process_timeout=300,  # the first start downloads the models
    load_fnc=lambda: 0.0,  # it would refuse calls on a busy machine
)


class Ears(stt.STT[None]):
    def __init__(self) -> None:
        super().__init__(capabilities=stt.STTCapabilities(streaming=False, interim_results=False))

    async def _recognize_impl(self, buffer: agents.utils.AudioBuffer, **_: Any) -> stt.SpeechEvent:
        audio = rtc.combine_audio_frames(buffer)
        text = await asyncio.to_thread(front_desk.hear, bytes(audio.data), audio.sample_rate)
        heard = stt.SpeechData(language=agents.LanguageCode("en"), text=text)
        return stt.SpeechEvent(stt.SpeechEventType.FINAL_TRANSCRIPT, alternatives=[heard])


class Speech(tts.ChunkedStream):
    async def _run(self, output_emitter: tts.AudioEmitter) -> None:
        output_emitter.initialize(
            request_id="piper", sample_rate=front_desk.SPEAKING_RATE, num_channels=1, mime_type="audio/pcm"
        )
        output_emitter.push(await asyncio.to_thread(front_desk.speak, self.input_text))


class Voice(tts.TTS[None]):
    def __init__(self) -> None:
        super().__init__(
            capabilities=tts.TTSCapabilities(streaming=False), sample_rate=front_desk.SPEAKING_RATE, num_channels=1
        )

    def synthesize(self, text: str, *, conn_options: APIConnectOptions = agents.DEFAULT_API_CONNECT_OPTIONS) -> Speech:
        return Speech(tts=self, input_text=text, conn_options=conn_options)


class Completion(llm.LLMStream):
    async def _run(self) -> None:
        assert isinstance(self._llm, Rules)
        # A tool may end while the caller is saying "cancel that". A cough ends no turn, so the wait has a limit.
        with suppress(TimeoutError):
            await asyncio.wait_for(self._llm.has_heard_the_caller.wait(), 10)
        text, tool, day = self._llm.booking.reply()
        call = llm.FunctionToolCall(name=tool, arguments=json.dumps({"day": day}), call_id=uuid4().hex)
        delta = llm.ChoiceDelta(role="assistant", content=text, tool_calls=[call] if tool else [])
        self._event_ch.send_nowait(llm.ChatChunk(id=uuid4().hex, delta=delta))


class Rules(llm.LLM[None]):
    """In place of a language model. The session runs the tools that it asks for."""

    def __init__(self, booking: Booking) -> None:
        super().__init__()
        self.booking, self.has_heard_the_caller = booking, asyncio.Event()

    def chat(self, *, chat_ctx: llm.ChatContext, tools: list[llm.Tool] | None = None, **_: Any) -> Completion:
        return Completion(self, chat_ctx=chat_ctx, tools=tools or [], conn_options=agents.DEFAULT_API_CONNECT_OPTIONS)


class FrontDesk(agents.Agent):
    def __init__(self, booking: Booking) -> None:
        self._rules = Rules(booking)
        tools = [
            agents.function_tool(self._use_tool, name=name, description=purpose) for name, purpose in TOOLS.items()
        ]
        super().__init__(instructions="", llm=self._rules, tools=[*tools])

    async def on_enter(self) -> None:
        self.session.on("user_state_changed", self._on_user_state)
        self.session.say(front_desk.GREETING)

    def _on_user_state(self, change: agents.UserStateChangedEvent) -> None:
        if change.new_state == "speaking":
            self._rules.has_heard_the_caller.clear()

    async def on_user_turn_completed(self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage) -> None:
        self._rules.booking.hear(new_message.text_content or "")
        self._rules.has_heard_the_caller.set()

    async def _use_tool(self, context: agents.RunContext[None], day: str) -> Result:
        result: Result = await getattr(self._rules.booking, context.function_call.name)(day)
        if context.speech_handle.interrupted and self._rules.has_heard_the_caller.is_set():
            self.session.generate_reply()  # the session does not follow up a tool that the caller spoke over
        if "error" in result:
            raise llm.ToolError(str(result["error"]))
        return result


def start_tracing(job: agents.JobContext, call_id: str) -> None:
    provider = TracerProvider(resource=Resource.create({"service.name": "front-desk"}))
    provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
    telemetry.set_tracer_provider(provider, metadata={"ringtest.call_id": call_id})

    async def flush() -> None:
        await asyncio.to_thread(provider.force_flush)

    job.add_shutdown_callback(flush)


def load_models(_: agents.JobProcess) -> None:
    front_desk.load_models()


@server.rtc_session(agent_name="front-desk")
async def take_call(job: agents.JobContext) -> None:
    call_id = job.job.room.name.split("-", 2)[-1]  # ringtest names the room ringtest-RANDOM-CALL_ID
    if os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"):
        start_tracing(job, call_id)
    session: agents.AgentSession[None] = agents.AgentSession(
        stt=Ears(),
        tts=Voice(),
        vad=inference.VAD(),  # Silero, on this machine
        # Interruptions are as livekit-agents has them. The rules keep state, so they cannot reply ahead of the turn.
        turn_handling={"turn_detection": "vad", "preemptive_generation": {"enabled": False}},
    )
    keys: list[str] = []

    def on_key(pressed: rtc.SipDTMF) -> None:
        keys.append(pressed.digit)
        if pressed.digit == "#":
            session.say(front_desk.reply_to(f"DTMF: {''.join(keys)}"))
            keys.clear()

    session.on("close", lambda _: job.shutdown())  # or the process stays until the room is gone
    job.room.on("sip_dtmf_received", on_key)
    await session.start(FrontDesk(Booking({"X-Ringtest-Call": call_id})), room=job.room, record=False)


server.setup_fnc = load_models

if __name__ == "__main__":
    agents.cli.run_app(server)
