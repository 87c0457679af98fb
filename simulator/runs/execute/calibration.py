"""ringtest's own error on this machine: real calls to the reference agent, whose timing is known."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from simulator.agent.serve import reference_agent_process
from simulator.agent.settings import AgentSettings
from simulator.audio.codecs.files import read_recording
from simulator.audio.samples import Pcm
from simulator.runs.execute.lifecycle import RunObserver
from simulator.runs.execute.local import run_locally
from simulator.runs.execute.runner import Runner
from simulator.runs.plan.plan import Plan, plan_run
from simulator.runs.results.result import CallResult
from simulator.scoring.statistics import percentile
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import BUILT_IN, Library
from simulator.spec.targets import parse_target
from simulator.spec.targets.nova_sonic import has_its_extra
from simulator.tape.tape import Ending

_AHEAD = "-ahead"  # the agent sends each turn at once, and clears it to stop

# The targets of speech models. The agent gives each its `base_url`.
_MODELS = {
    "openai-live": {"url": "openai:gpt-live-reference", "api_key": "unused"},
    "grok": {"url": "grok:reference", "api_key": "unused"},
    "nova-sonic": {"url": "nova-sonic:reference", "access_key_id": "unused", "secret_access_key": "unused"},
}

# The limit on each one's median error, in ms. On WebRTC, the look-ahead of the agent's Opus encoder takes 6.5 ms.
TRANSPORTS = {
    **dict.fromkeys(("sip", "websocket", f"websocket{_AHEAD}", "twilio", f"twilio{_AHEAD}", "telnyx", "pipecat"), 5.0),
    **dict.fromkeys(("plivo", "exotel", "vonage", "genesys"), 5.0),
    **{name: 5.0 for name in _MODELS if name != "nova-sonic" or has_its_extra()},
    "audiosocket": 5.0,
    **dict.fromkeys(("webrtc", "whip"), 15.0),
}

# No time is a whole number of frames, so that rounding to a frame would show.
AGENT = AgentSettings(response_ms=613, stop_ms=307, greeting="Hello there.")
_CUE_AFTER_MS = 709
_STEPS = [
    {"say": "I would like a room on Friday."},
    {"interrupt": "Oh no I really meant Monday morning.", "after": f"{_CUE_AFTER_MS}ms"},
    {"interrupt": "No wait, make that the day after.", "after": f"{_CUE_AFTER_MS}ms"},
    {"interrupt": "Never mind, I will ring again later.", "after": f"{_CUE_AFTER_MS}ms"},
    "hangup",
]
TRUTH_MS = {
    "response_latency_ms": AGENT.response_ms,
    "stop_latency_ms": AGENT.stop_ms,
    "recovery_latency_ms": AGENT.response_ms,
}
_DIGITAL_SILENCE = 16  # above the smallest step of G.711


class Errors(BaseModel):
    """Absolute errors in milliseconds."""

    count: int
    median: float
    p95: float
    max: float


class Calibration(BaseModel):
    transport: str
    calls: int
    measured_calls: int
    errors: dict[str, Errors]
    median_limit_ms: float
    send_lateness_p99_ms: float | None
    problems: list[str]

    @property
    def is_good(self) -> bool:
        is_complete = self.measured_calls == self.calls and self.errors.keys() > TRUTH_MS.keys()
        return is_complete and all(errors.median <= self.median_limit_ms for errors in self.errors.values())


async def calibrate(
    transports: Sequence[str], calls: int, folder: Path, stop: asyncio.Future[Ending], observer: RunObserver
) -> list[Calibration]:
    """Places that many calls at once on each transport in turn."""
    found = []
    async with Runner() as runner, AsyncExitStack() as agents:
        urls = await agents.enter_async_context(reference_agent_process(AGENT, http=True))
        if any(name.endswith(_AHEAD) for name in transports):
            settings = replace(AGENT, sends_ahead=True)
            ahead = await agents.enter_async_context(reference_agent_process(settings, http=True))
            urls |= {name + _AHEAD: url for name, url in ahead.items()}
        for name in transports:
            reached = _MODELS[name] | {"base_url": urls[name]} if name in _MODELS else {"url": urls[name]}
            target = parse_target(Document({**reached, "calls_per_second": max(7, calls / 2)}))
            result = await run_locally(calibration_plan(name, calls), target, folder / name, runner, stop, observer)
            found.append(_summarise(name, calls, result.calls, folder / name, TRANSPORTS[name]))
    return found


def calibration_plan(name: str, calls: int) -> Plan:
    scenarios = Library(BUILT_IN).scenario_in_place(Document({"turn_gap": "600ms", "steps": _STEPS}), "calibration")
    options = RunOptions(repeat=calls, concurrency=calls, transcribe=False)
    return plan_run(name, scenarios, options, Document({}, "--calls"))


def summarise_errors(errors_ms: list[float]) -> Errors:
    ascending = sorted(round(abs(error), 2) for error in errors_ms)
    return Errors(
        count=len(ascending), median=percentile(ascending, 50), p95=percentile(ascending, 95), max=ascending[-1]
    )


def _summarise(transport: str, planned: int, calls: list[CallResult], folder: Path, limit_ms: float) -> Calibration:
    measured = [call for call in calls if call.verdict == "pass"]
    errors: dict[str, list[float]] = defaultdict(list)
    for call in measured:
        for sample in call.samples:
            if sample.metric in TRUTH_MS and sample.value is not None and not sample.is_lower_bound:
                errors[sample.metric].append(sample.value - TRUTH_MS[sample.metric])
        errors["cue_start_ms"] += _cue_errors_ms(call, folder)
    lateness = [call.health.send_lateness_p99_ms for call in calls if call.health.send_lateness_p99_ms is not None]
    return Calibration(
        transport=transport,
        calls=planned,
        measured_calls=len(measured),
        errors={name: summarise_errors(found) for name, found in errors.items()},
        median_limit_ms=limit_ms,
        send_lateness_p99_ms=max(lateness, default=None),
        problems=sorted({finding.message for call in calls if call.verdict != "pass" for finding in call.findings}),
    )


def _cue_errors_ms(call: CallResult, folder: Path) -> Iterator[float]:
    """Read off the recording, where both sides are digitally silent between turns, and not from the caller's log."""
    channels, rate = read_recording(folder / str(call.recording))

    def first_sound_ms(channel: Pcm, after_ms: float) -> float:
        start = round(after_ms * rate / 1000)
        return (start + int(np.argmax(np.abs(channel[start:]) > _DIGITAL_SILENCE))) * 1000 / rate

    for line, cue in zip(call.events, call.events[1:], strict=False):
        if cue.kind == "interrupt" and line.end_ms is not None:
            onset_ms = first_sound_ms(channels[:, 1], line.end_ms)
            yield first_sound_ms(channels[:, 0], onset_ms) - onset_ms - _CUE_AFTER_MS
