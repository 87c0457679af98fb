"""The example Pipecat bot with canned speech. Its VAD, Smart Turn and interruptions are Pipecat's own.

PLANTED_STOP_SECS, PLANTED_START_SECS and PLANTED_USER_IDLE_TIMEOUT change those settings.
PLANTED_SMART_TURN_SECS changes SmartTurnParams.stop_secs.
"""

import asyncio
from functools import partial
from typing import Any

import onnxruntime
from pipecat.audio.turn.smart_turn import local_smart_turn_v3
from pipecat.audio.turn.smart_turn.base_smart_turn import SmartTurnParams
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.audio.vad.vad_analyzer import VADParams
from pipecat.frames.frames import Frame, TTSSpeakFrame, VADUserStartedSpeakingFrame, VADUserStoppedSpeakingFrame
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregator,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.runner.run import main
from pipecat.turns.user_turn_strategies import default_user_turn_stop_strategies

from benchmarks.planted import canned
from benchmarks.planted.race import THINKING_S
from examples import pipecat_bot as example
from examples.pipecat_bot import bot  # noqa: F401  # the runner looks for it here

_load_model = onnxruntime.InferenceSession
_models: dict[str, onnxruntime.InferenceSession] = {}


def shared_model(path: str, *arguments: Any, **options: Any) -> onnxruntime.InferenceSession:
    """Pipecat loads both models for each call, which stalls the calls that are up. A session holds no call's state."""
    if path not in _models:
        _models[path] = _load_model(path, *arguments, **options)
    return _models[path]


class Thinking(example.Rules):
    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        if isinstance(frame, VADUserStartedSpeakingFrame):
            self._booking.race.on_caller_started(frame.start_secs)
        elif isinstance(frame, VADUserStoppedSpeakingFrame):
            self._booking.race.on_caller_stopped(frame.stop_secs)
        await super().process_frame(frame, direction)

    async def _reply(self, context: LLMContext) -> None:
        await asyncio.sleep(THINKING_S)
        await super()._reply(context)


async def prompt(caller: LLMUserAggregator) -> None:
    await caller.push_frame(TTSSpeakFrame(canned.IDLE_PROMPT))


def aggregators(context: LLMContext, **options: Any) -> LLMContextAggregatorPair:
    pair = LLMContextAggregatorPair(context, **options)
    pair.user().add_event_handler("on_user_turn_idle", prompt)
    return pair


if __name__ == "__main__":
    canned.plant()
    vars(onnxruntime).update(InferenceSession=shared_model)
    SileroVADAnalyzer(), default_user_turn_stop_strategies()  # before the first call
    for seconds in canned.settings_from_the_environment("smart_turn_secs").values():
        analyzer = partial(local_smart_turn_v3.LocalSmartTurnAnalyzerV3, params=SmartTurnParams(stop_secs=seconds))
        vars(local_smart_turn_v3).update(LocalSmartTurnAnalyzerV3=analyzer)
    vad = VADParams(**canned.settings_from_the_environment("stop_secs", "start_secs"))
    idle = canned.settings_from_the_environment("user_idle_timeout")
    vars(example).update(
        Booking=canned.Replies,
        Rules=Thinking,
        SileroVADAnalyzer=partial(SileroVADAnalyzer, params=vad),
        LLMUserAggregatorParams=partial(LLMUserAggregatorParams, **idle),
        LLMContextAggregatorPair=aggregators,
    )
    main()
