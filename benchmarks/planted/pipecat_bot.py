"""The example Pipecat bot, with planted delays."""

from functools import partial

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VAD_STOP_SECS, VADParams
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import LLMUserAggregatorParams
from pipecat.processors.frameworks.rtvi import RTVIObserverParams
from pipecat.runner.run import main
from pipecat.runner.types import RunnerArguments
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.utils.tracing.service_decorators import traced_llm
from pipecat.utils.tracing.setup import setup_tracing

from benchmarks.planted import delays
from examples import front_desk
from examples import pipecat_bot as example

_STOP_SECS = 0.45
_reply = vars(example.Rules)["_reply"].__wrapped__


class SlowRules(example.Rules):
    @traced_llm
    async def _reply(self, context: LLMContext) -> None:
        await delays.wait_in("llm")
        await _reply(self, context)


async def bot(arguments: RunnerArguments) -> None:
    """Only RTVI can report the VAD's wait, so a phone call has Pipecat's default."""
    stop_secs = _STOP_SECS if getattr(arguments, "transport_type", None) == "websocket" else VAD_STOP_SECS
    delays.log("vad", stop_secs)
    delays.log("endpointing", stop_secs)
    # The stock turn detector would add a wait that nobody planted.
    turns = UserTurnStrategies(stop=[SpeechTimeoutUserTurnStopStrategy(user_speech_timeout=0)])
    vars(example).update(
        Booking=delays.Script,
        Rules=SlowRules,
        SileroVADAnalyzer=partial(SileroVADAnalyzer, params=VADParams(stop_secs=stop_secs)),
        LLMUserAggregatorParams=partial(LLMUserAggregatorParams, user_turn_strategies=turns),
        RTVIObserverParams=partial(RTVIObserverParams, vad_user_speaking_enabled=True),
    )
    await example.bot(arguments)


if __name__ == "__main__":
    setup_tracing("front-desk", exporter=OTLPSpanExporter())
    delays.plant()
    front_desk.load_models()
    main()
