"""Where a user's `setup` or `verify` function runs: near the code that gave it, and never on the loop of the calls."""

import asyncio
import contextvars
import signal
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from functools import partial
from queue import SimpleQueue
from typing import Any, NamedTuple

Work = Callable[[], object]


class FunctionOutcome(NamedTuple):
    """An exception is carried as a value, since asyncio gives some of them a meaning of its own."""

    value: object = None
    error: BaseException | None = None


class Overdue(BaseException):
    """Not an Exception, so that a loop of retries does not swallow it."""


class ThreadHost:
    """Gives each function a thread. One that is overdue is left behind, and does not keep the process alive."""

    def __init__(self) -> None:
        self._context = contextvars.copy_context()

    async def call(self, work: Work, timeout_s: float) -> FunctionOutcome:
        ended: Future[FunctionOutcome] = Future()
        ended.set_running_or_notify_cancel()
        in_context = partial(self._context.copy().run, work)
        threading.Thread(target=lambda: ended.set_result(_outcome_of(in_context)), daemon=True).start()
        return await _within(timeout_s, ended)

    async def wait(self, awaitable: Awaitable[object], timeout_s: float) -> FunctionOutcome:
        def until_it_is_overdue() -> object:
            return _on_a_new_loop(asyncio.wait_for(awaitable, 2 * timeout_s))

        return await ThreadHost.call(self, until_it_is_overdue, timeout_s)


class LoopHost(ThreadHost):
    """Awaits on the loop that made it, which the user's connections belong to."""

    def __init__(self) -> None:
        super().__init__()
        self._loop = asyncio.get_running_loop()

    async def wait(self, awaitable: Awaitable[object], timeout_s: float) -> FunctionOutcome:
        async def outcome() -> FunctionOutcome:
            try:
                return FunctionOutcome(await awaitable)
            except BaseException as error:
                return FunctionOutcome(error=error)

        return await _within(
            timeout_s, self._context.copy().run(asyncio.run_coroutine_threadsafe, outcome(), self._loop)
        )


class MainThreadHost(ThreadHost):
    """Uses the main thread, which only waits for the run. A connection to SQLite works in no thread but its own."""

    def __init__(self, ends_the_run: Callable[[BaseException], bool]) -> None:
        super().__init__()
        self._ends_the_run = ends_the_run
        self._has_a_loop = _is_in_a_loop()
        self._jobs: SimpleQueue[tuple[Work, float, Future[FunctionOutcome]] | None] = SimpleQueue()

    @staticmethod
    def can_be_used() -> bool:
        """Only the main thread can be interrupted when a function is overdue."""
        return threading.current_thread() is threading.main_thread() and hasattr(signal, "pthread_kill")

    def serve_until(self, placing: Future[Any]) -> None:
        placing.add_done_callback(lambda _: self._jobs.put(None))
        for work, timeout_s, ended in iter(self._jobs.get, None):
            if ended.set_running_or_notify_cancel():
                outcome = _interrupted_after(timeout_s, work)
                if outcome.error and not isinstance(outcome.error, Overdue) and self._ends_the_run(outcome.error):
                    raise outcome.error
                ended.set_result(outcome)

    async def call(self, work: Work, timeout_s: float) -> FunctionOutcome:
        ended: Future[FunctionOutcome] = Future()
        self._jobs.put((work, timeout_s, ended))
        return await asyncio.wrap_future(ended)

    async def wait(self, awaitable: Awaitable[object], timeout_s: float) -> FunctionOutcome:
        if self._has_a_loop:  # which stands still until the run has ended
            return await super().wait(awaitable, timeout_s)
        return await self.call(partial(_on_a_new_loop, awaitable), timeout_s)


def _outcome_of(work: Work) -> FunctionOutcome:
    try:
        return FunctionOutcome(work())
    except BaseException as error:
        return FunctionOutcome(error=error)


async def _within(timeout_s: float, ended: Future[FunctionOutcome]) -> FunctionOutcome:
    try:
        return await asyncio.wait_for(asyncio.wrap_future(ended), timeout_s)
    except TimeoutError:
        return FunctionOutcome(error=Overdue())


def _interrupted_after(timeout_s: float, work: Work) -> FunctionOutcome:
    is_working, overdue = True, Overdue()

    def interrupt(*_: object) -> None:
        if is_working:
            raise overdue

    def timed() -> object:
        nonlocal is_working
        try:
            timer.start()
            return work()
        finally:
            is_working = False

    alarm = signal.SIGVTALRM  # SIGALRM is pytest-timeout's
    timer = threading.Timer(timeout_s, signal.pthread_kill, (threading.get_ident(), alarm))
    before = signal.signal(alarm, interrupt)
    try:
        outcome = _outcome_of(timed)
    finally:
        timer.cancel()
        timer.join()
        signal.signal(alarm, before or signal.SIG_DFL)
    was_raised = overdue.__traceback__ is not None  # what it did after that, such as a failed clean-up, says nothing
    return FunctionOutcome(error=overdue) if was_raised else outcome


def _on_a_new_loop(awaitable: Awaitable[object]) -> object:
    async def awaited() -> object:
        return await awaitable

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:  # asyncio.run would unset the thread's own
        return runner.run(awaited())


def _is_in_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
