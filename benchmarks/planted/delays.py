"""What both planted agents share. Each stage adds a line to the file that PLANTED_LOG names."""

import asyncio
import json
import os
import random
import time
from collections.abc import Mapping

from examples import front_desk
from examples.bookings import Reply, Result

_WORDS = "Yes, we have a room."
_DELAYS_S = {"stt": (0.15, 0.7), "llm": (0.1, 0.7), "tool": (0.2, 1.0), "tts": (0.1, 0.5)}
_synthesise = front_desk.speak


def log(stage: str, took_s: float) -> None:
    with open(os.environ["PLANTED_LOG"], "a", encoding="utf-8") as file:
        print(json.dumps([stage, took_s * 1000]), file=file)


async def wait_in(stage: str) -> None:
    began = time.monotonic()
    await asyncio.sleep(random.uniform(*_DELAYS_S[stage]))
    log(stage, time.monotonic() - began)


def block_in(stage: str) -> None:
    """For the stages that the examples run in a thread."""
    began = time.monotonic()
    time.sleep(random.uniform(*_DELAYS_S[stage]))
    log(stage, time.monotonic() - began)


class Script:
    """In place of the examples' booking. Every second turn calls a tool, and so asks the model twice."""

    def __init__(self, _: Mapping[str, str]) -> None:
        self._turns, self._needs_the_tool = 0, False

    def hear(self, _: str) -> None:
        self._turns += 1
        self._needs_the_tool = self._turns % 2 == 0

    def reply(self) -> Reply:
        return Reply(tool="check_availability", day="Friday") if self._needs_the_tool else Reply(_WORDS)

    async def check_availability(self, day: str) -> Result:
        self._needs_the_tool = False
        await wait_in("tool")
        return {"available": True}


def plant() -> None:
    """Replaces the examples' recogniser and voice."""

    def hear(pcm: bytes, rate: int) -> str:
        block_in("stt")
        return "A room on Friday."

    def speak(text: str) -> bytes:
        block_in("tts")
        return _synthesise(_WORDS)

    vars(front_desk).update(GREETING=_WORDS, hear=hear, speak=speak, load_models=lambda: _synthesise(_WORDS))
