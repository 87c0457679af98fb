"""A Python function as a scenario's `setup` or `verify`: what it is given, and what its outcome means."""

import dis
import inspect
import re
import sys
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from simulator.runs.execute.function_hosts import FunctionOutcome, Overdue, ThreadHost
from simulator.spec.loading.python_data import HookFunction, takes_the_call

_COLOUR = re.compile(r"\x1b\[[\d;]*m")  # pytest's, in the message of an assert


@dataclass(frozen=True)
class HookCall:
    """The call that a `setup` or `verify` function is about. How it ended is None for `setup`."""

    run_id: str
    call_id: str
    scenario: str
    seed: int
    params: dict[str, str]
    vars: dict[str, str]
    end_reason: str | None = None
    duration_ms: int | None = None
    line_call_id: str | None = None
    traceparent: str = ""


class HookBroke(Exception):
    """Its text follows the hook's name."""


@dataclass(frozen=True)
class FunctionHook:
    function: HookFunction
    host: ThreadHost
    timeout_ms: float
    mask: Callable[[str], str]  # hides the target's secrets and keys

    async def set_up(self, about: Mapping[str, Any]) -> dict[str, object]:
        """Returns the variables that it gives. Raises HookBroke."""
        value, error = await self._outcome(about)
        if error is not None:
            raise self._broke(error)
        if value is False:
            raise HookBroke("returned False.")
        if not isinstance(value, Mapping):  # such as the cursor of `lambda: db.execute(...)`
            return {}
        given = value["vars"] if isinstance(value.get("vars"), Mapping) else value
        return {str(name): each for name, each in given.items()}

    async def verify(self, about: Mapping[str, Any]) -> tuple[bool, str]:
        """Returns whether the task was done, and a message. Raises HookBroke."""
        value, error = await self._outcome(about)
        if error is not None:
            if is_a_failed_check(error):
                return False, _COLOUR.sub("", str(error)) or _innermost_frame(error).line or ""
            raise self._broke(error)
        if value is None and _only_asserts(self.function):
            return True, ""
        passed, message = (value.get("pass"), value.get("message")) if isinstance(value, Mapping) else (value, None)
        if isinstance(passed, bool | np.bool_):
            return bool(passed), "" if message is None else str(message)
        returned = "None" if value is None else f"a value of type {type(value).__name__}"
        raise HookBroke(f"returned {returned}. It must return True or False, or else only assert and return no value.")

    async def _outcome(self, about: Mapping[str, Any]) -> FunctionOutcome:
        call, timeout_s = HookCall(**{**about, "params": dict(about["params"])}), self.timeout_ms / 1000
        work = partial(self.function, call) if takes_the_call(self.function) else self.function
        outcome = await self.host.call(work, timeout_s)
        return await self.host.wait(outcome.value, timeout_s) if inspect.isawaitable(outcome.value) else outcome

    def _broke(self, error: BaseException) -> HookBroke:
        if isinstance(error, Overdue):
            return HookBroke(f"did not return within {self.timeout_ms / 1000:g} s, which is the run's hook_timeout.")
        frame = _innermost_frame(error, _code_of(self.function))
        said = f": {_COLOUR.sub('', str(error))}" if str(error) else "."
        return HookBroke(f"raised {type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}{said}")


def is_a_failed_check(error: BaseException) -> bool:
    """From `assert`, `pytest.fail` or `pytest.raises`. pytest-timeout uses `pytest.fail` too, to end the test."""
    if (pytest := sys.modules.get("pytest")) and type(error) is pytest.fail.Exception:
        frames = traceback.walk_tb(error.__traceback__)
        return all(frame.f_globals.get("__name__") != "pytest_timeout" for frame, _ in frames)
    return isinstance(error, AssertionError)


def ends_the_run(error: BaseException) -> bool:
    """Ctrl-C, `sys.exit` and `pytest.skip` are meant for the code that started the run."""
    return not (isinstance(error, Exception) or is_a_failed_check(error))


def _only_asserts(function: HookFunction) -> bool:
    """Whether None is all that it can return. From `lambda: bookings.get(name)`, None must not count as a pass."""
    if (code := _code_of(function)) is None or sys.flags.optimize:  # which drops every assert
        return False
    for before, step in pairwise(dis.get_instructions(code)):
        if step.opname == "RETURN_CONST" and step.argval is not None:
            return False
        loads_none = before.opname == "LOAD_CONST" and before.argval is None
        if step.opname == "RETURN_VALUE" and (step.is_jump_target or not loads_none):
            return False
    return True


def _code_of(function: Any) -> Any:
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return _code_of(function.func)
    return getattr(function, "__code__", None) or getattr(type(function).__call__, "__code__", None)


def _innermost_frame(error: BaseException, code: Any = None) -> traceback.FrameSummary:
    """In the file of that code if it can be, since a line deep in a library tells the user little."""
    frames = traceback.extract_tb(error.__traceback__)
    return next((each for each in reversed(frames) if code and each.filename == code.co_filename), frames[-1])
