"""The example LiveKit worker, with planted delays. Each job's process imports this file again."""

from types import SimpleNamespace

from livekit import agents
from livekit.agents import inference

from benchmarks.planted import delays
from examples import livekit_agent as example

_SILENCE_S = 0.64  # twenty of the VAD's frames, and longer than the session's own wait


class SlowCompletion(example.Completion):
    async def _run(self) -> None:
        await delays.wait_in("llm")
        await super()._run()


def slow_vad() -> inference.VAD:
    delays.log("endpointing", _SILENCE_S)
    return inference.VAD(min_silence_duration=_SILENCE_S)


delays.plant()
vars(example).update(Booking=delays.Script, Completion=SlowCompletion, inference=SimpleNamespace(VAD=slow_vad))

if __name__ == "__main__":
    agents.cli.run_app(example.server)
