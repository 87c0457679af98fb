"""Runs dialogue policies in real time. Their work goes to other processes and threads, and all of it can time out."""

import asyncio
import importlib
import os
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import structlog

from simulator.caller.questions import PolicyRequest
from simulator.dialogue.listening import warm_up
from simulator.dialogue.policy import CallerProfile, DialoguePolicy, Work
from simulator.engine.media_pool import Reply
from simulator.engine.messages import Heard
from simulator.processes import ChildDied, WorkerPool
from simulator.spec.errors import InputError
from simulator.spec.readers import text_of_error
from simulator.speech.failures import ModelFailed
from simulator.speech.voices import prepare_voice
from simulator.tape.tape import Ending

log = structlog.get_logger(__name__)

PATIENCE_S = 20  # with a recogniser or a voice. A model has its own timeout.

_MOST_RECOGNISERS = 8  # each holds a model
_Result = TypeVar("_Result")


class LiveWorkers:
    """The worker processes that recognise and render speech for all live calls."""

    def __init__(self) -> None:
        self._size = min(os.cpu_count() or 1, _MOST_RECOGNISERS)
        self._pools = {"recogniser": WorkerPool(self._size, is_urgent=True), "voice": WorkerPool(1, is_urgent=True)}
        self._running: set[asyncio.Task[Any]] = set()

    async def warm_up(self, profile: CallerProfile, calls_at_once: int, *, needs_whisper: bool) -> None:
        """Raises InputError."""
        recognisers = range(min(calls_at_once, self._size))
        work: list[Awaitable[object]] = []
        settings = (profile.recogniser, profile.persona.language_code, needs_whisper)
        work += [self._pools["recogniser"].run(warm_up, *settings) for _ in recognisers]
        if profile.improviser:
            work.append(self._pools["voice"].run(prepare_voice, profile.persona, profile.models))
            work.append(asyncio.to_thread(importlib.import_module, "openai.resources.chat"))
        await asyncio.gather(*work)

    async def run(self, work: Work, job: Callable[[], _Result]) -> _Result:
        if work == "model":
            return await _in_a_thread(job)
        task = asyncio.create_task(self._pools[work].run(job))
        self._running.add(task)
        task.add_done_callback(self._forget)
        # A call that ends leaves it to finish, since cancelling kills the worker, and its model takes seconds to load.
        if not (await asyncio.wait([task], timeout=PATIENCE_S))[0]:
            task.cancel()
            raise ModelFailed(f"The {work} took over {PATIENCE_S} s. Lower the concurrency, or use a faster one.")
        return task.result()

    async def close(self) -> None:
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        for pool in self._pools.values():
            await pool.close()

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            task.exception()  # its call may have ended


class LivePolicy:
    """Answers one request at a time. Of those that came meanwhile, only the last is still wanted."""

    def __init__(self, profile: CallerProfile, workers: LiveWorkers) -> None:
        self._policy = DialoguePolicy(profile, workers)
        self._open: PolicyRequest | None = None
        self._answering: asyncio.Task[None] | None = None
        self._asks_a_model = False

    def on_heard(self, heard: Heard, reply: Reply) -> None:
        self._policy.hear(heard)
        if heard.question:
            self._open = heard.question
            if self._asks_a_model:  # its line would answer a turn that has gone on since
                self.close()
            if not self._answering or self._answering.done():
                self._answering = asyncio.create_task(self._answer_requests(reply))

    def close(self) -> None:
        if self._answering:
            self._answering.cancel()
        self._answering, self._asks_a_model = None, False

    async def _answer_requests(self, reply: Reply) -> None:
        try:
            while question := self._open:
                self._open, self._asks_a_model = None, question.action.kind == "improvise" and question.need == "line"
                reply(await self._policy.think(question))
        except (ModelFailed, InputError, ChildDied) as error:
            reply(Ending("simulator_error", f"The caller could not go on. {error}"))
        except Exception as error:  # else the call would wait for its time limit
            log.error("thinking failed", error=type(error).__name__)
            why = f"{type(error).__name__}: {text_of_error(error)}"
            reply(Ending("simulator_error", f"The caller could not go on. {why}"))


async def _in_a_thread(function: Callable[[], _Result]) -> _Result:
    """A pool's threads are waited for at exit, so Ctrl-C would hang on a slow model."""
    result: Future[_Result] = Future()

    def work() -> None:
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(function())
            except Exception as error:
                result.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    return await asyncio.wrap_future(result)
