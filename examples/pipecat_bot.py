"""A Pipecat bot on Pipecat's own runner, with its stock turn-taking: `make pipecat-bot`.

It sends its spans to OTEL_EXPORTER_OTLP_ENDPOINT, if that is set.
"""

import asyncio
import json
import os
from collections.abc import AsyncGenerator
from dataclasses import fields, replace
from typing import Any
from uuid import uuid4

from fastapi import WebSocket
from opentelemetry import context as trace_context
from opentelemetry import propagate, trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from pipecat.adapters.llm.schemas.function_schema import FunctionSchema
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import (
    Frame,
    FunctionCallFromLLM,
    LLMContextFrame,
    LLMFullResponseEndFrame,
    LLMFullResponseStartFrame,
    LLMTextFrame,
    TranscriptionFrame,
    TTSAudioRawFrame,
    TTSSpeakFrame,
)
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMContextAggregatorPair, LLMUserAggregatorParams
from pipecat.processors.frame_processor import FrameDirection
from pipecat.processors.frameworks.rtvi import RTVIFunctionCallReportLevel, RTVIObserverParams
from pipecat.runner.run import app, main
from pipecat.runner.types import (
    LiveKitRunnerArguments,
    RunnerArguments,
    SmallWebRTCRunnerArguments,
    WebSocketRunnerArguments,
)
from pipecat.runner.utils import parse_telephony_websocket
from pipecat.serializers.base_serializer import FrameSerializer
from pipecat.serializers.exotel import ExotelFrameSerializer
from pipecat.serializers.genesys import GenesysAudioHookSerializer
from pipecat.serializers.plivo import PlivoFrameSerializer
from pipecat.serializers.protobuf import ProtobufFrameSerializer
from pipecat.serializers.telnyx import TelnyxFrameSerializer
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.serializers.vonage import VonageFrameSerializer
from pipecat.services.llm_service import FunctionCallParams, LLMService
from pipecat.services.settings import LLMSettings, STTSettings, TTSSettings
from pipecat.services.stt_service import SegmentedSTTService
from pipecat.services.tts_service import TextAggregationMode, TTSService
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.transports.livekit.transport import LiveKitParams, LiveKitTransport
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport
from pipecat.transports.websocket.fastapi import FastAPIWebsocketParams, FastAPIWebsocketTransport
from pipecat.utils.time import time_now_iso8601
from pipecat.utils.tracing.service_decorators import traced_llm, traced_stt, traced_tts
from pipecat.utils.tracing.setup import setup_tracing
from pipecat.workers.runner import WorkerRunner

from examples import front_desk
from examples.bookings import TOOLS, Booking

IS_TRACED = bool(os.environ.get("OTEL_EXPORTER_OTLP_ENDPOINT"))
# FULL gives the caller each tool call's name and arguments. Pipecat's default, NONE, is the one for real callers.
REPORT_LEVEL = RTVIFunctionCallReportLevel[os.environ.get("FRONT_DESK_REPORT_LEVEL", "FULL").upper()]


class Ears(SegmentedSTTService):
    def __init__(self) -> None:
        super().__init__(settings=STTSettings(model=None, language=None), ttfs_p99_latency=2.0)

    @property
    def wants_wav_segments(self) -> bool:
        return False

    def can_generate_metrics(self) -> bool:
        return True  # as each vendor's service does. Its span then says when the caller stopped.

    @traced_stt
    async def run_stt(self, audio: bytes) -> AsyncGenerator[Frame, None]:
        if text := await asyncio.to_thread(front_desk.hear, audio, self.sample_rate):
            yield TranscriptionFrame(text, "caller", time_now_iso8601())


class Rules(LLMService):
    """In place of a language model. Pipecat runs the tools that it asks for."""

    def __init__(self, booking: Booking) -> None:
        unused: dict[str, Any] = dict.fromkeys(each.name for each in fields(LLMSettings))  # Pipecat wants each set
        super().__init__(settings=replace(LLMSettings(**unused), model="rules", extra={}))
        self._booking, self._lines_heard = booking, 0

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, LLMContextFrame):
            await self.push_frame(LLMFullResponseStartFrame())
            await self._reply(frame.context)
            await self.push_frame(LLMFullResponseEndFrame())
        else:
            await self.push_frame(frame, direction)

    @traced_llm
    async def _reply(self, context: LLMContext) -> None:
        lines = [each["content"] for each in context.messages if isinstance(each, dict) and each["role"] == "user"]
        for line in lines[self._lines_heard :]:
            self._booking.hear(str(line))
        self._lines_heard = len(lines)
        text, tool, day = self._booking.reply()
        if text:
            await self.push_frame(LLMTextFrame(text))
        if tool:
            await self.run_function_calls([FunctionCallFromLLM(tool, uuid4().hex, {"day": day}, context)])


async def use_tool(params: FunctionCallParams) -> None:
    tool = getattr(params.app_resources, params.function_name)
    # Pipecat makes no span for a tool. This one has OpenTelemetry's names for it.
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": params.function_name,
        "gen_ai.tool.call.id": params.tool_call_id,
        "gen_ai.tool.call.arguments": json.dumps(params.arguments),
    }
    with trace.get_tracer(__name__).start_as_current_span(
        f"execute_tool {params.function_name}", attributes=attributes
    ):
        result = await tool(**params.arguments)
        if "error" in result:
            trace.get_current_span().set_status(trace.StatusCode.ERROR)
    await params.result_callback(result)


class Voice(TTSService):
    def __init__(self) -> None:
        settings = TTSSettings(model=None, voice=None, language=None)
        super().__init__(
            settings=settings,
            sample_rate=front_desk.SPEAKING_RATE,
            push_start_frame=True,
            push_stop_frames=True,
            text_aggregation_mode=TextAggregationMode.TOKEN,  # the rules give each reply whole
        )

    def can_generate_metrics(self) -> bool:
        return True

    @traced_tts
    async def run_tts(self, text: str, context_id: str) -> AsyncGenerator[Frame, None]:
        audio = await asyncio.to_thread(front_desk.speak, text)
        yield TTSAudioRawFrame(audio, self.sample_rate, 1, context_id=context_id)


async def carrier_serializer(websocket: Any) -> FrameSerializer:
    """Without `auto_hang_up=False`, Plivo's, Telnyx's and Twilio's would call the carrier's real API at the end."""
    if websocket.url.path == "/vonage":
        return VonageFrameSerializer()
    if websocket.url.path == "/genesys":
        return GenesysAudioHookSerializer()
    carrier, call = await parse_telephony_websocket(websocket)
    if carrier == "exotel":
        return ExotelFrameSerializer(call["stream_id"])
    if carrier == "plivo":
        return PlivoFrameSerializer(call["stream_id"], params=PlivoFrameSerializer.InputParams(auto_hang_up=False))
    if carrier == "telnyx":
        telnyx = TelnyxFrameSerializer.InputParams(auto_hang_up=False)
        return TelnyxFrameSerializer(call["stream_id"], call["outbound_encoding"], "PCMU", params=telnyx)
    return TwilioFrameSerializer(call["stream_id"], params=TwilioFrameSerializer.InputParams(auto_hang_up=False))


async def bot(arguments: RunnerArguments) -> None:
    """The runner calls it for each call."""
    transport: BaseTransport
    is_a_phone_call = isinstance(arguments, WebSocketRunnerArguments) and arguments.transport_type != "websocket"
    if isinstance(arguments, SmallWebRTCRunnerArguments):
        sent = arguments.body or {}
        transport = SmallWebRTCTransport(
            arguments.webrtc_connection, TransportParams(audio_in_enabled=True, audio_out_enabled=True)
        )
    elif isinstance(arguments, LiveKitRunnerArguments):
        sent, in_a_room = arguments.body or {}, LiveKitParams(audio_in_enabled=True, audio_out_enabled=True)
        transport = LiveKitTransport(arguments.url, arguments.token, arguments.room_name, in_a_room)
    else:
        assert isinstance(arguments, WebSocketRunnerArguments)
        sent = arguments.websocket.headers
        serializer = await carrier_serializer(arguments.websocket) if is_a_phone_call else ProtobufFrameSerializer()
        params = FastAPIWebsocketParams(audio_in_enabled=True, audio_out_enabled=True, serializer=serializer)
        transport = FastAPIWebsocketTransport(arguments.websocket, params)
    ids = {name: sent[name] for name in ("X-Ringtest-Call", "traceparent") if name in sent}
    trace_context.attach(propagate.extract(ids))  # so this call's spans join the caller's trace
    booking = Booking(ids)
    rules = Rules(booking)
    for name in TOOLS:
        rules.register_function(name, use_tool, cancel_on_interruption=False)  # a request cannot be taken back
    tools = [FunctionSchema(name, purpose, {"day": {"type": "string"}}, ["day"]) for name, purpose in TOOLS.items()]
    caller, agent = LLMContextAggregatorPair(
        LLMContext(tools=[*tools]), user_params=LLMUserAggregatorParams(vad_analyzer=SileroVADAnalyzer())
    )
    worker = PipelineWorker(
        Pipeline([transport.input(), DTMFAggregator(), Ears(), caller, rules, Voice(), transport.output(), agent]),
        params=PipelineParams(audio_in_sample_rate=front_desk.HEARING_RATE, enable_metrics=IS_TRACED),
        app_resources=booking,
        rtvi_observer_params=RTVIObserverParams(function_call_report_level={"*": REPORT_LEVEL}),
        enable_tracing=IS_TRACED,
        conversation_id=ids.get("X-Ringtest-Call"),
    )
    runner = WorkerRunner(handle_sigint=False)

    async def greet(*_: object) -> None:
        await worker.queue_frame(TTSSpeakFrame(front_desk.GREETING))

    async def stop(*_: object) -> None:
        await runner.cancel()

    if is_a_phone_call:
        transport.add_event_handler("on_client_connected", greet)
    else:
        worker.rtvi.add_event_handler("on_client_ready", greet)
    transport.add_event_handler("on_client_disconnected", stop)
    await runner.add_workers(worker)
    await runner.run()


async def take_a_stream(websocket: WebSocket) -> None:
    """For Vonage and Genesys, which the runner's own /ws does not know."""
    await websocket.accept()
    await bot(WebSocketRunnerArguments(websocket=websocket))


if __name__ == "__main__":
    if IS_TRACED:
        setup_tracing("front-desk", exporter=OTLPSpanExporter())
    for path in ("/vonage", "/genesys"):
        app.add_api_websocket_route(path, take_a_stream)
    front_desk.load_models()
    main()
