"""The stages of the agent's work, and its own idea of who spoke when. Times are Unix nanoseconds, by its clock."""

import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from simulator.collector.reading.attributes import duration_in, text_in
from simulator.collector.reading.names import LIVEKIT_SCOPE, PIPECAT_SCOPES, Role
from simulator.collector.spans import AgentSpan
from simulator.tape.trace import PIPECAT_VAD_STOP_MS, MomentKind, Stage

ByRole = defaultdict[Role | None, list[AgentSpan]]  # each in the order of their starts

_MS = 1_000_000
_SHORTEST_SPEECH_NS = 200 * _MS
_FIRST_CHUNK_KEYS = (
    "metrics.ttfb",
    "lk.response.ttfb",
    "lk.response.ttft",
    "gen_ai.response.time_to_first_chunk",
    "ttfb",
)


class Work(NamedTuple):
    stage: Stage
    start: int
    end: int
    first_byte: int | None = None


def stages_in(spans: ByRole) -> Iterator[Work]:
    yield from _waits(spans)
    for span in spans["stt"]:
        stopped = _speech_end_in(span)
        vad_wait = PIPECAT_VAD_STOP_MS * _MS if span.scope in PIPECAT_SCOPES else 0
        yield Work("stt", span.start_ns if stopped is None else min(stopped + vad_wait, span.end_ns), span.end_ns)
    yield from (Work("llm", span.start_ns, span.end_ns) for span in _model_calls(spans["llm"]))
    yield from _voices(spans)


def moments_in(spans: ByRole) -> Iterator[tuple[MomentKind, int]]:
    yield from (("call_ended", span.end_ns) for span in spans["root"])
    yield from (("agent_started", span.start_ns) for span in spans["agent_speaking"])
    yield from (("caller_stopped", span.start_ns) for span in _endpointing_spans(spans))
    for span in spans["user_speaking"]:
        yield "caller_started", span.start_ns
        yield "caller_stopped", span.end_ns
    for span in () if _endpointing_spans(spans) else spans["user_turn"]:
        if delay := duration_in(span.attributes, "lk.end_of_turn_delay"):
            yield "caller_stopped", span.end_ns - delay
            yield "turn_ended", span.end_ns
    asked = [span.start_ns for span in spans["llm"]]
    for span in spans["stt"]:
        stopped = _speech_end_in(span)
        if stopped is not None:
            yield "caller_stopped", stopped
        if stopped is not None or (span.scope in PIPECAT_SCOPES and "vad_enabled" in span.attributes):
            yield "caller_started", span.start_ns
            # Pipecat has no span for the end of a turn, and asks the model as soon as it comes.
            yield from (("turn_ended", at) for at in _first_from(asked, span.end_ns - 20 * _MS))


def _model_calls(models: Sequence[AgentSpan]) -> list[AgentSpan]:
    """livekit-agents' llm_node holds its own work too, so the request in it is used. Any other is in the background."""
    nodes = {span.span_id for span in models if span.name == "llm_node"}
    with_requests = {span.parent_id for span in models} & nodes

    def is_for_a_reply(span: AgentSpan) -> bool:
        return not nodes or span.scope != LIVEKIT_SCOPE or span.span_id in nodes or span.parent_id in nodes

    return [span for span in models if span.span_id not in with_requests and is_for_a_reply(span)]


def _speech_end_in(stt: AgentSpan) -> int | None:
    """Pipecat's span begins with the caller's speech, and its ttfb counts from the end of that to the transcript."""
    ttfb = duration_in(stt.attributes, "metrics.ttfb")
    return stt.end_ns - ttfb if ttfb and stt.end_ns - ttfb - stt.start_ns >= _SHORTEST_SPEECH_NS else None


def _endpointing_spans(spans: ByRole) -> list[AgentSpan]:
    """Those that begin with the silence. livekit-agents' eou_detection is only the turn detector's own run."""
    return [span for span in spans["endpointing"] if span.name != "eou_detection"]


def _waits(spans: ByRole) -> Iterator[Work]:
    """Endpointing, and the recognition that livekit-agents gives only as an attribute of the caller's turn."""
    turns = {span.span_id: span for span in spans["user_turn"]}
    has_waits = bool(_endpointing_spans(spans))
    for wait in _endpointing_spans(spans):
        turn, start, end = turns.get(wait.parent_id), wait.start_ns, wait.end_ns
        delay = turn and duration_in(turn.attributes, "lk.transcription_delay")
        timer = duration_in(wait.attributes, "lk.eou.endpointing_delay")
        if not delay or timer is None or text_in(wait, "lk.eou.outcome") not in (None, "committed"):
            yield Work("endpointing", start, end)
            continue
        # The wait lasts for its timer, and then for the transcript. No span says when the VAD's own wait ended.
        waited, heard = min(end, start + timer), min(end, start + delay)
        yield Work("endpointing", start, waited if heard > waited else end)
        yield Work("stt", waited if heard > waited else start, heard)
        if waited < heard < end:
            yield Work("endpointing", heard, end)
    for turn in () if has_waits else turns.values():
        whole, delay = (duration_in(turn.attributes, key) for key in ("lk.end_of_turn_delay", "lk.transcription_delay"))
        if whole and delay:
            yield Work("stt", turn.end_ns - whole, turn.end_ns - whole + min(whole, delay))
    if not has_waits and not any(duration_in(turn.attributes, "lk.end_of_turn_delay") for turn in turns.values()):
        yield from (Work("endpointing", span.start_ns, span.end_ns) for span in spans["endpointing"])


def _voices(spans: ByRole) -> Iterator[Work]:
    requests = [span.start_ns for span in spans["tts"] if span.name == "tts_request"]
    models = [span.start_ns for span in spans["llm"]]
    for span in spans["tts"]:
        start, ttfb = span.start_ns, duration_in(span.attributes, *_FIRST_CHUNK_KEYS)
        if span.name == "tts_node":
            if any(at <= span.end_ns for at in _first_from(requests, start)):
                continue
            # It may begin with the model, and wait for the first token.
            if begun := bisect_right(models, start + 20 * _MS):
                model = spans["llm"][begun - 1]
                token = model.start_ns + (duration_in(model.attributes, *_FIRST_CHUNK_KEYS) or 0)
                start = token if start < token <= span.end_ns - (ttfb or 0) else start
        elif measured := _livekit_timing(span):
            start, ttfb = measured
        first_byte = None if ttfb is None or start + ttfb > span.end_ns + 20 * _MS else start + ttfb
        yield Work("tts", start, span.end_ns, first_byte)


def _livekit_timing(request: AgentSpan) -> tuple[int, int] | None:
    """The start and the ttfb. A streamed request opens before it has any text, and its metrics count from the text."""
    with suppress(ValueError, TypeError, KeyError, OverflowError, RecursionError):
        metrics = json.loads(text_in(request, "lk.tts_metrics") or "")
        if isinstance(metrics, dict) and (ttfb := duration_in(metrics, "ttfb")) is not None:
            start = round(float(metrics["timestamp"]) * 1e9) - (duration_in(metrics, "duration") or 0)
            is_streamed = metrics.get("streamed") and request.start_ns < start < request.end_ns
            return start if is_streamed else request.start_ns, ttfb
    return None


def _first_from(ascending: Sequence[int], since: int) -> Sequence[int]:
    """None or one."""
    index = bisect_left(ascending, since)
    return ascending[index : index + 1]
