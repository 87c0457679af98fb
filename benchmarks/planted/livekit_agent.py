"""The example LiveKit worker, with planted delays. Each job's process imports this file again."""

from typing import Any

from livekit import agents
from livekit.agents import inference

from benchmarks.planted import delays
from examples import livekit_agent as example

_SILENCE_S, _MIN_DELAY_S = 0.32, 0.4  # recognition begins after the first, and so overlaps the second
_Session = agents.AgentSession


class SlowCompletion(example.Completion):
    async def _run(self) -> None:
        await delays.wait_in("llm")
        await super()._run()


def session(**options: Any) -> agents.AgentSession[None]:
    delays.log("vad", _SILENCE_S)
    delays.log("endpointing", _MIN_DELAY_S)
    options["turn_handling"] |= {"endpointing": {"min_delay": _MIN_DELAY_S}}
    return _Session(**options | {"vad": inference.VAD(min_silence_duration=_SILENCE_S)})


delays.plant()
vars(agents).update(AgentSession=session)
vars(example).update(Booking=delays.Script, Completion=SlowCompletion)

if __name__ == "__main__":
    agents.cli.run_app(example.server)
