"""A scenario's `setup` and `verify` hooks: an HTTP endpoint, or a function that was given from Python."""

from collections.abc import Mapping

from simulator.redaction.credentials import masker
from simulator.runs.execute.function_hooks import FunctionHook, HookBroke
from simulator.runs.plan.plan import PlannedCall
from simulator.scoring.checks.check import shortened
from simulator.spec.config.hooks import Hook
from simulator.spec.loading.templates import NAME
from simulator.tape.tape import Ending, Tape, Verification
from simulator.transports.base import CallFailed, Dialling
from simulator.transports.hooks import post_hook

_MAX_VALUE_CHARACTERS = 5_000


async def set_up(hook: Hook | FunctionHook, call: PlannedCall) -> dict[str, str]:
    """Returns the variables that the hook gives. Raises CallFailed."""
    what, about = f'The setup hook "{call.scenario.setup}"', _about(call, {})
    try:
        if isinstance(hook, FunctionHook):
            given: object = await hook.set_up(about)
        else:
            given = (await post_hook(hook, what, "call.setup", about)).find("vars")
    except (CallFailed, HookBroke) as failure:
        raise CallFailed(Ending("simulator_error", _shown(_why(what, failure), hook))) from None
    if given is not None and not isinstance(given, dict):
        raise CallFailed(Ending("simulator_error", f'{what} must reply like {{"vars": {{"rx": "4417"}}}}.'))
    for name, value in (given or {}).items():
        is_plain = isinstance(value, str | int | float) and len(str(value)) <= _MAX_VALUE_CHARACTERS
        if NAME.fullmatch(name) and (not is_plain or "{{" in str(value)):
            problem = f'gave "{name[:60]}" a value that is neither a number nor a short text without "{{{{"'
            raise CallFailed(Ending("simulator_error", f"{what} {problem}."))
    return {name: str(value) for name, value in (given or {}).items()}


async def verify(
    hook: Hook | FunctionHook, call: PlannedCall, from_setup: Mapping[str, str], tape: Tape
) -> Verification:
    name = call.scenario.verify or ""
    far_end = next((note.text for _, note in tape.notes if note.kind == "call_id"), call.id)
    duration_ms = tape.length * 1000 // tape.rate
    outcome = {"end_reason": tape.ending.reason, "duration_ms": duration_ms, "line_call_id": far_end}
    what, about = f'The verify hook "{name}"', _about(call, from_setup) | outcome
    try:
        if isinstance(hook, FunctionHook):
            is_done, said = await hook.verify(about)
            return Verification(name, is_done, _shown(said, hook))
        reply = await post_hook(hook, what, "call.verify", about)
    except (CallFailed, HookBroke) as failure:
        return Verification(name, None, _shown(_why(what, failure), hook))
    passed, message = reply.find("pass"), reply.find("message")
    if not isinstance(passed, bool):
        wanted = f'{what} must reply like {{"pass": true, "message": "..."}}.'
        return Verification(name, None, f"{wanted} It said: {_shown(reply.text, hook) or 'nothing'}")
    return Verification(name, passed, _shown("" if message is None else str(message), hook))


def _about(call: PlannedCall, from_setup: Mapping[str, str]) -> dict[str, object]:
    return {
        "run_id": call.run_id,
        "call_id": call.id,
        "traceparent": Dialling(call.run_id, call.id, call.scenario.name).traceparent,
        "scenario": call.scenario.name,
        "seed": call.seed,
        "params": call.params,
        "vars": call.variables(from_setup),
    }


def _why(what: str, failure: CallFailed | HookBroke) -> str:
    return failure.ending.detail if isinstance(failure, CallFailed) else f"{what} {failure}"


def _shown(said: str, hook: Hook | FunctionHook) -> str:
    mask = hook.mask if isinstance(hook, FunctionHook) else masker(hook.credentials)
    return shortened(" ".join(mask(said).split()))
