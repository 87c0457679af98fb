"""Users' own metrics, from the entry point group `ringtest.metrics`. They see a call only through public types."""

import math
import re
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass

from simulator.audio.samples import Signal
from simulator.scoring.conversation import Conversation
from simulator.scoring.events import events_of, speech_of
from simulator.scoring.metrics.definition import Direction, Metric
from simulator.scoring.observations import MetricReading
from simulator.scoring.records import Event, Speech
from simulator.spec.errors import InputError
from simulator.spec.registry import Registry

METRICS = Registry("ringtest.metrics", "metric", Metric, "Decorate its function with @simulator.metric(...).")


@dataclass(frozen=True)
class Call:
    """What a metric measures. The audio is floats between -1 and 1, and times are milliseconds into it."""

    events: list[Event]
    agent_speech: list[Speech]
    caller_audio: Signal
    agent_audio: Signal
    sample_rate: int


@dataclass(frozen=True)
class Reading:
    """One sample. None means that it never came. A `fault` says what the agent did wrong, and fails the call."""

    value: float | None
    at_ms: float = 0
    step: int | None = None
    fault: str | None = None


class MetricFailed(Exception):
    pass


@dataclass(frozen=True, kw_only=True)
class CustomMetric(Metric):
    """It may listen to the audio, so its readings are taken beforehand, with the other observations."""

    function: Callable[[Call], Iterable[Reading]]

    def listen(self, talk: Conversation, caller_audio: Signal, agent_audio: Signal) -> list[MetricReading]:
        call = Call(events_of(talk), speech_of(talk), caller_audio.copy(), agent_audio.copy(), talk.tape.rate)
        try:
            return [
                MetricReading(_checked(each.value, self.unit), talk.timeline.samples(each.at_ms), each.step, each.fault)
                for each in self.function(call)
            ]
        except Exception as error:
            raise MetricFailed(f"the metric {self.name} raised {error!r}") from error


def metric(
    *,
    unit: str,
    meaning: str,
    per: str = "call",
    better: Direction | None = None,
    matters: float = 0,
    needs_words: bool = False,
) -> Callable[[Callable[[Call], Iterable[Reading]]], Metric]:
    """Makes a metric, named after the function. The unit "rate" is for readings that are 0 or 1.

    With `better`, a baseline judges it, and `matters` is the least change that can fail a run.
    """
    if better not in ("lower", "higher", None):
        raise ValueError(f'better is "lower", "higher" or None, not {better!r}')

    def define(function: Callable[[Call], Iterable[Reading]]) -> Metric:
        name = function.__name__

        def measure(talk: Conversation) -> list[MetricReading]:
            return talk.observed.readings.get(name, [])

        return CustomMetric(name, unit, per, meaning, measure, better, matters, needs_words, function=function)

    return define


def _checked(value: float | None, unit: str) -> float | None:
    if unit == "rate" and value not in (0, 1):
        raise ValueError(f"a rate's reading is 0 or 1, not {value!r}")
    if value is not None and not math.isfinite(value):
        raise ValueError(f"a reading is a finite number or None, not {value!r}")
    return None if value is None else float(value)


def installed_metrics(taken: Collection[str]) -> dict[str, Metric]:
    found: dict[str, Metric] = {}
    for entry in METRICS:
        loaded = METRICS.load(entry)
        if loaded.name in taken or loaded.name in found or not re.fullmatch(r"[a-z][a-z0-9_]*", loaded.name):
            source = METRICS.describe(entry)
            raise InputError(f'{source} cannot be named "{loaded.name}". Give it a lower-case name of its own.')
        found[loaded.name] = loaded
    return found
