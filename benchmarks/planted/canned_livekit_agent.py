"""The example LiveKit worker with canned speech. Its VAD, endpointing and interruptions are livekit-agents' own.

PLANTED_MIN_DELAY, PLANTED_MIN_DURATION and PLANTED_FALSE_INTERRUPTION_TIMEOUT change those settings.
"""

import asyncio
from functools import partial
from typing import Any
from uuid import uuid4

from livekit import agents
from livekit.agents import llm, room_io

from benchmarks.planted import canned
from benchmarks.planted.race import THINKING_S
from examples import livekit_agent as example

_MIN_SPEECH_S, _MIN_SILENCE_S = 0.05, 0.25  # the VAD's defaults
_Session = agents.AgentSession

server = agents.AgentServer(
    host="127.0.0.1",
    port=0,
    job_executor_type=agents.JobExecutorType.THREAD,  # a process for each call takes seconds of CPU to start
    load_fnc=lambda: 0.0,
)
server.rtc_session(example.take_call, agent_name="front-desk")


class Thinking(example.Completion):
    async def _run(self) -> None:
        """Unlike the example's, it does not wait for a caller who has begun again. That is left to the session."""
        await asyncio.sleep(THINKING_S)
        delta = llm.ChoiceDelta(role="assistant", content=self._llm.booking.reply().text)
        self._event_ch.send_nowait(llm.ChatChunk(id=uuid4().hex, delta=delta))


class FrontDesk(example.FrontDesk):
    def _on_user_state(self, change: agents.UserStateChangedEvent) -> None:
        if change.new_state == "speaking":
            self._rules.booking.race.on_caller_started(_MIN_SPEECH_S)
        elif change.old_state == "speaking":
            self._rules.booking.race.on_caller_stopped(_MIN_SILENCE_S)


def tuned_session(**options: Any) -> agents.AgentSession[None]:
    options["turn_handling"] |= {
        "endpointing": canned.settings_from_the_environment("min_delay"),
        "interruption": canned.settings_from_the_environment("min_duration", "false_interruption_timeout"),
    }
    return _Session(**options)


def session_in_a_room(**options: Any) -> agents.AgentSession[None]:
    made = tuned_session(**options)
    # To pace its captions it would analyse all of its own speech, and stall for 200 ms at a time.
    captions = room_io.TextOutputOptions(sync_transcription=False)
    made.start = partial(made.start, room_options=room_io.RoomOptions(text_output=captions))
    return made


if __name__ == "__main__":
    canned.plant()
    vars(agents).update(AgentSession=session_in_a_room)
    vars(example).update(Booking=canned.Replies, Completion=Thinking, FrontDesk=FrontDesk)
    agents.cli.run_app(server)
