"""A real livekit-agents worker with no models. It says one line, and ends the call as its job's metadata says.

Its transcript tells whether the session took the call for one that needs the echo warm-up.
"""

import asyncio

from livekit import agents, rtc

from tests.far_ends.line import clips

RATE = 24_000

server = agents.AgentServer(
    host="127.0.0.1", port=0, job_executor_type=agents.JobExecutorType.THREAD, load_fnc=lambda: 0.0
)


async def greeting():
    pcm = clips(RATE).greeting
    yield rtc.AudioFrame(pcm.tobytes(), RATE, 1, len(pcm))


@server.rtc_session(agent_name="brief")
async def take_call(job):
    session = agents.AgentSession(vad=None, turn_handling={"turn_detection": "manual"})
    options = agents.room_io.RoomOptions(delete_room_on_close=job.job.metadata == "deletes the room")
    await session.start(agents.Agent(instructions=""), room=job.room, room_options=options, record=False)
    await session.room_io.subscribed_fut
    await job.wait_for_participant()
    await asyncio.sleep(0.5)
    await session.say(f"Warm-up: {session.options.aec_warmup_duration}", audio=greeting())
    await asyncio.sleep(0.5)  # on a busy machine, its last audio and its transcript are still on their way
    if job.job.metadata == "leaves":
        session.on("close", lambda _: job.shutdown())
    session.shutdown()


if __name__ == "__main__":
    clips(RATE)
    agents.cli.run_app(server)
