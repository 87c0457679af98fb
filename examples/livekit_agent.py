"""A livekit-agents worker: `make livekit-agent`. It registers at LIVEKIT_URL, under the agent name "front-desk".

Its defaults would use LiveKit's hosted inference, upload a recording and listen on every interface. Each is turned off.
"""

import asyncio
from typing import Any

from livekit import agents, rtc
from livekit.agents import APIConnectOptions, inference, llm, stt, tts

from examples import front_desk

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


class FrontDesk(agents.Agent):
    async def on_enter(self) -> None:
        self.session.say(front_desk.GREETING)

    async def on_user_turn_completed(self, turn_ctx: llm.ChatContext, new_message: llm.ChatMessage) -> None:
        self.session.say(front_desk.reply_to(new_message.text_content or ""))


def load_models(_: agents.JobProcess) -> None:
    front_desk.load_models()


@server.rtc_session(agent_name="front-desk")
async def take_call(job: agents.JobContext) -> None:
    session: agents.AgentSession[None] = agents.AgentSession(
        stt=Ears(),
        tts=Voice(),
        vad=inference.VAD(),  # Silero, on this machine
        turn_handling={"turn_detection": "vad"},  # interruptions are as livekit-agents has them
    )
    keys: list[str] = []

    def on_key(pressed: rtc.SipDTMF) -> None:
        keys.append(pressed.digit)
        if pressed.digit == "#":
            session.say(front_desk.reply_to(f"DTMF: {''.join(keys)}"))
            keys.clear()

    job.room.on("sip_dtmf_received", on_key)
    await session.start(FrontDesk(instructions=""), room=job.room, record=False)


server.setup_fnc = load_models

if __name__ == "__main__":
    agents.cli.run_app(server)
