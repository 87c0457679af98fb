"""A stock Pipecat pipeline as the caller, doing ringtest's work on a call, to compare their CPU."""

import argparse
import asyncio
import json
import secrets
import sys
import wave
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from loguru import logger

logger.remove()  # Pipecat logs as it is imported

# ruff: noqa: E402
import aiohttp
import aioice.ice
import numpy as np
import onnxruntime
import soxr
from aiortc import RTCSessionDescription
from pipecat.audio.mixers.base_audio_mixer import BaseAudioMixer
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VAD_STOP_SECS
from pipecat.frames import frames
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineParams, PipelineWorker
from pipecat.processors.audio.audio_buffer_processor import AudioBufferProcessor
from pipecat.processors.audio.vad_processor import VADProcessor
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.serializers.twilio import TwilioFrameSerializer
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport
from pipecat.transports.websocket.client import WebsocketClientParams, WebsocketClientTransport
from pipecat.workers.runner import WorkerRunner

_PAUSE_S = 1.5
_RATES = {"twilio": 8000, "webrtc": 16000}
_AUDIO: dict[str, Any] = {"audio_in_enabled": True, "audio_out_enabled": True, "audio_out_10ms_chunks": 2}


class Silence(BaseAudioMixer):
    """The WebSocket transport sends between lines only if it has a mixer."""

    async def start(self, sample_rate: int) -> None: ...

    async def stop(self) -> None: ...

    async def process_frame(self, frame: frames.MixerControlFrame) -> None: ...

    async def mix(self, audio: bytes) -> bytes:
        return audio


class Caller(FrameProcessor):
    def __init__(self, line: bytes, rate: int) -> None:
        super().__init__()
        self.agent_turns = 0
        self._line, self._rate = line, rate
        self._reply: asyncio.Task[None] | None = None

    async def process_frame(self, frame: frames.Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        if isinstance(frame, frames.VADUserStartedSpeakingFrame):
            # Until the recorder is told who is speaking, it pads their speech with silence.
            await self.push_frame(frames.UserStartedSpeakingFrame())
            if self._reply and not self._reply.done():
                await self.cancel_task(self._reply)
            else:
                self.agent_turns += 1
        elif isinstance(frame, frames.VADUserStoppedSpeakingFrame):
            await self.push_frame(frames.UserStoppedSpeakingFrame())
            self._reply = self.create_task(self._say_line())

    async def cleanup(self) -> None:
        await super().cleanup()
        if self._reply:
            await self.cancel_task(self._reply)

    async def _say_line(self) -> None:
        await asyncio.sleep(_PAUSE_S - VAD_STOP_SECS)
        await self.push_frame(frames.TTSAudioRawFrame(self._line, self._rate, 1))
        await self.push_frame(frames.TTSStoppedFrame())


def twilio(url: str) -> BaseTransport:
    stream_sid = f"MZ{secrets.token_hex(16)}"
    # With `auto_hang_up`, it would call Twilio's real API at the end.
    serializer = TwilioFrameSerializer(stream_sid, params=TwilioFrameSerializer.InputParams(auto_hang_up=False))
    params = WebsocketClientParams(**_AUDIO, add_wav_header=False, serializer=serializer, audio_out_mixer=Silence())
    transport = WebsocketClientTransport(url, params)

    async def open_stream(_: object, socket: Any) -> None:
        media_format = {"encoding": "audio/x-mulaw", "sampleRate": _RATES["twilio"], "channels": 1}
        start = {"streamSid": stream_sid, "callSid": f"CA{secrets.token_hex(16)}", "mediaFormat": media_format}
        await socket.send(json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"}))
        await socket.send(json.dumps({"event": "start", "streamSid": stream_sid, "start": start}))

    transport.add_event_handler("on_connected", open_stream)
    return transport


async def webrtc(url: str) -> BaseTransport:
    """Pipecat's connection only answers, so the offer is made on the aiortc peer inside it."""
    connection = SmallWebRTCConnection(ice_servers=[])
    peer = connection.pc
    peer.addTransceiver("audio", "sendrecv")
    await peer.setLocalDescription(await peer.createOffer())
    offer = {"sdp": peer.localDescription.sdp, "type": "offer"}
    async with aiohttp.request("POST", url, json=offer, raise_for_status=True) as response:
        await peer.setRemoteDescription(RTCSessionDescription((await response.json())["sdp"], "answer"))
    return SmallWebRTCTransport(connection, TransportParams(**_AUDIO))


async def call(url: str, seconds: float, line: bytes, vad: SileroVADAnalyzer, path: Path) -> tuple[int, float]:
    """Returns the agent's turns and the seconds recorded."""
    kind, _, address = url.partition("+")
    rate, recorded_s = _RATES[kind], 0.0
    transport = twilio(address) if kind == "twilio" else await webrtc(address)
    caller, recorder = Caller(line, rate), AudioBufferProcessor(num_channels=2, auto_start_recording=True)
    pipeline = Pipeline([transport.input(), VADProcessor(vad_analyzer=vad), caller, transport.output(), recorder])
    params = PipelineParams(audio_in_sample_rate=rate, audio_out_sample_rate=rate)
    # A caller needs none of these, and they would count against Pipecat.
    worker = PipelineWorker(
        pipeline, params=params, enable_rtvi=False, enable_turn_tracking=False, idle_timeout_secs=None
    )

    async def save(_: object, audio: bytes, sample_rate: int, channels: int) -> None:
        nonlocal recorded_s
        with wave.open(str(path), "wb") as file:
            file.setparams((channels, 2, sample_rate, 0, "NONE", ""))
            file.writeframes(audio)
            recorded_s = file.getnframes() / sample_rate

    async def hang_up_in_time(*_: object) -> None:
        await asyncio.sleep(seconds)
        await worker.cancel()

    recorder.add_event_handler("on_audio_data", save)
    worker.add_event_handler("on_pipeline_started", hang_up_in_time)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
    return caller.agent_turns, round(recorded_s, 2)


async def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", help="twilio+ws://... or webrtc+http://..., of an agent on this machine")
    for name, type_ in {"--calls": int, "--seconds": float, "--line": Path, "--out": Path}.items():
        parser.add_argument(name, type=type_, required=True)
    args = parser.parse_args()
    rate = _RATES.get(args.url.partition("+")[0])
    if rate is None or args.calls < 1:
        parser.error("it takes a twilio+ or webrtc+ URL, and at least one call")
    with wave.open(str(args.line)) as file:
        if (file.getnchannels(), file.getsampwidth()) != (1, 2):
            parser.error("--line must be mono and 16-bit")
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16)
        line = soxr.resample(samples, file.getframerate(), rate).tobytes()
    args.out.mkdir(parents=True, exist_ok=True)
    onnxruntime.disable_telemetry_events()
    aioice.ice.get_host_addresses = lambda **_: [urlsplit(args.url).hostname]  # aioice leaves out loopback
    vads = [SileroVADAnalyzer() for _ in range(args.calls)]  # loading one would stall the calls already placed
    calls = (call(args.url, args.seconds, line, vad, args.out / f"{n}.wav") for n, vad in enumerate(vads, 1))
    turns, recorded = zip(*await asyncio.gather(*calls), strict=True)
    print(json.dumps({"calls": args.calls, "agent_turns": turns, "seconds_recorded": recorded}))
    if not all(turns):
        sys.exit("A call heard no turn of the agent's.")


if __name__ == "__main__":
    asyncio.run(main())
