"""Calls with a known delay in each stage, as a tape, its observations, and the spans of each kind of agent.

Times are milliseconds into the recording. The spans follow what Pipecat 1.15 and livekit-agents 1.8 export.
"""

import json
import random
from dataclasses import dataclass, field, replace
from itertools import count

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Span
from simulator.collector.reading import read_trace
from simulator.collector.spans import AgentSpan
from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics import replies
from simulator.scoring.observations import Observations
from simulator.scoring.score import score_call
from simulator.tape.actions import SayAction
from simulator.tape.inside import ToolCall
from simulator.tape.tape import Ending, Note, PlayedStep, Tape

RATE, MS = 8000, 1_000_000
ORIGIN_NS, UNIX_LEAD_NS = 900 * 10**9, 1_800_000_000 * 10**9
METRICS = (replies.greeting_latency_ms, replies.response_latency_ms, replies.meaningful_latency_ms)
VAD_MS = 200
_ids = count(1)


def span(name, start, end, attributes=(), *, scope="agent", parent=None, received=None):
    start_ns, end_ns = (UNIX_LEAD_NS + ORIGIN_NS + round(at * MS) for at in (start, end))
    parent_id, received_ns = parent.span_id if parent else "", ORIGIN_NS + round((received or end + 2) * MS)
    ids = "ab" * 16, f"{next(_ids):016x}", parent_id
    return AgentSpan(*ids, name, scope, start_ns, end_ns, dict(attributes), (), {}, False, received_ns)


@dataclass(frozen=True)
class Turn:
    """The stages follow one another. The model is asked twice if there is a tool."""

    start: int
    end: int
    up: int = 20  # the line's delay to the agent, and back
    down: int = 40
    endpointing: int = VAD_MS
    stt: int = 300
    llm: int = 400
    tool: int = 0
    tts: int = 150
    streams_on: int = 500  # the model and the voice, after their first output
    speaks: int = 2500

    @property
    def edges(self):
        """Of the stages: endpointing, stt, the first model call, the tool, the second, and the voice."""
        lengths = [self.endpointing, self.stt, self.llm * bool(self.tool), self.tool, self.llm, self.tts]
        return [self.end + self.up + sum(lengths[:n]) for n in range(len(lengths) + 1)]

    @property
    def onset(self):
        return self.edges[-1] + self.down

    @property
    def truth(self):
        parts = {name: getattr(self, name) for name in ("endpointing", "stt", "llm", "tool", "tts")}
        return parts | {"llm": self.llm * (2 if self.tool else 1), "unexplained": self.up + self.down}


def drawn_turns(seed, turns=3, **fixed):
    chance, drawn, start = random.Random(seed), [], 4000
    line = {"up": chance.randrange(5, 90), "down": chance.randrange(10, 120)}
    for _ in range(turns):
        delays = {name: chance.randrange(60, 900) for name in ("stt", "llm", "tts", "streams_on")}
        delays |= {"endpointing": chance.randrange(200, 900), "tool": chance.choice([0, chance.randrange(100, 2000)])}
        turn = Turn(start, start + chance.randrange(800, 3500), **line | delays | fixed)
        drawn.append(turn := replace(turn, speaks=chance.randrange(1500, 6000)))
        start = turn.onset + turn.speaks + 1500
    return drawn


def length_of(turns):
    return turns[-1].onset + turns[-1].speaks + 1500


def tool_span(turn, **options):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.call.arguments": '{"rx": "605224"}'}
    return span("execute_tool refill", *turn.edges[3:5], attributes | {"gen_ai.tool.name": "refill"}, **options)


def pipecat(turns):
    yield (root := span("conversation", -50, length_of(turns) + 30, scope="pipecat.turn"))
    own = {"scope": "pipecat", "parent": root}
    yield span("tts", 300, 900, {"metrics.ttfb": (200 - turns[0].down) / 1000}, **own)
    for turn in turns:
        stopped, _, heard, called, answered, worded, voiced = turn.edges
        about = {"metrics.ttfb": (heard - stopped) / 1000, "transcript": "Refill it.", "vad_enabled": False}
        yield span("stt", turn.start + turn.up, heard, about, **own)
        yield from [span("llm", heard, called, **own), tool_span(turn, parent=root)] * bool(turn.tool)
        yield span("llm", answered, worded + turn.streams_on, {"metrics.ttfb": 0.05}, **own)
        yield span("tts", worded, voiced + turn.streams_on, {"metrics.ttfb": turn.tts / 1000}, **own)


def livekit(turns):
    root = span("agent_session", -300, length_of(turns) + 2000, scope="livekit-agents")
    own = {"scope": "livekit-agents", "parent": root}
    yield from [root, span("agent_speaking", 500 - turns[0].down, 2500, **own)]
    for turn in turns:
        stopped, _, heard, called, answered, worded, voiced = turn.edges
        about = {"lk.transcription_delay": (heard - stopped) / 1000, "lk.pii.user_transcript": "Refill it."}
        yield (user := span("user_turn", turn.start + turn.up, heard, about, **own))
        yield span("user_speaking", turn.start + turn.up, stopped, **own)
        timer = {"lk.eou.endpointing_delay": turn.endpointing / 1000}
        yield span("eou_wait", stopped, heard, timer, **own | {"parent": user})
        if turn.tool:
            tool = {"lk.function_tool.name": "refill", "lk.pii.function_tool.arguments": '{"rx": "605224"}'}
            yield from [span("llm_node", heard, called, **own), span("function_tool", called, answered, tool, **own)]
        yield (node := span("llm_node", answered, worded + turn.streams_on, **own))
        yield span("llm_request", answered, worded + turn.streams_on, **own | {"parent": node})
        end = voiced + turn.streams_on
        metrics = {"ttfb": turn.tts / 1000, "duration": (end - worded) / 1000, "streamed": True}
        yield span("tts_node", answered + 10, end, {"lk.response.ttfb": turn.tts / 1000}, **own)
        yield (request := span("tts_request", answered + 10, end, **own))
        request.attributes["lk.tts_metrics"] = json.dumps(metrics | {"timestamp": request.end_ns / 1e9})
        yield span("agent_speaking", voiced, voiced + turn.speaks, **own)


def by_hand(turns, names=("endpointing", "stt", "llm", "tts"), root=None):
    """Bare spans, of which the voice's ends with its first audio."""
    yield from [span(root, 0, length_of(turns) + 5)] if root else []
    for turn in turns:
        stopped, waited, heard, called, answered, worded, voiced = turn.edges
        stages = [(stopped, waited), (waited, heard), (answered, worded), (worded, voiced)]
        yield from (span(name, *stage) for name, stage in zip(names, stages, strict=True) if name)
        yield from [span(names[2], heard, called), tool_span(turn)] * bool(turn.tool)


def exported(spans, ahead_ms=0, every_ms=None):
    """As a batch processor sends them, with a last batch as the last span ends. With no `every_ms`, one by one."""
    spans = list(spans)
    last_ns = max(each.received_ns for each in spans)

    def shifted(each):
        by, wait = ahead_ms * MS, -(each.received_ns - 777 * MS) % (every_ms * MS) if every_ms else 0
        attributes = dict(each.attributes)
        if "lk.tts_metrics" in attributes:
            metrics = json.loads(attributes["lk.tts_metrics"])
            attributes["lk.tts_metrics"] = json.dumps(metrics | {"timestamp": metrics["timestamp"] + ahead_ms / 1000})
        times = {"start_ns": each.start_ns + by, "end_ns": each.end_ns + by}
        received_ns = min(each.received_ns + wait, last_ns + (400 * MS if every_ms else 0))
        return replace(each, **times, attributes=attributes, received_ns=received_ns)

    return [shifted(each) for each in spans]


def at(ms):
    return round(ms * RATE / 1000)


@dataclass
class TracedCall:
    turns: list
    spans: list | None = None
    phrases: list | None = None  # in place of one for each turn: (start, end, text), and perhaps its ending
    tape: Tape = field(init=False)

    def __post_init__(self):
        timing = {"expects_reply": True, "turn_gap": at(1500), "timeout": at(10_000)}
        lines = [Span(at(turn.start), at(turn.end)) for turn in self.turns]
        says = [SayAction(step, "Refill it.", line.length, **timing) for step, line in enumerate(lines)]
        length = at(length_of(self.turns))
        self.tape = Tape(
            rate=RATE,
            ending=Ending("caller_hung_up"),
            length=length,
            audio_until=length,
            actions=tuple(says),
            steps=[PlayedStep(say, line.start, line) for say, line in zip(says, lines, strict=True)],
            trace=None if self.spans is None else read_trace(list(self.spans), ORIGIN_NS, RATE, UNIX_LEAD_NS),
        )

    def with_rtvi(self, *, reports_the_vad=False):
        """Each message takes 2 ms."""
        for turn in self.turns:
            _, waited, heard, called, answered, worded, voiced = (at(edge + 2) for edge in turn.edges)
            events = [(waited, "vad_stopped")] * reports_the_vad + [(heard, "turn_ended")]
            events += [(heard, "llm_started"), (called, "llm_stopped")] * bool(turn.tool)
            events += [(answered, "llm_started"), (worded, "tts_started")]
            events += [(worded + at(turn.streams_on), "llm_stopped"), (voiced + at(turn.streams_on), "tts_stopped")]
            self.tape.inside.stage_events += events
            self.tape.inside.tool_calls += [ToolCall("rtvi", "refill", None, called, answered)] * bool(turn.tool)
            self.tape.notes += [
                (heard, Note("caller_transcript", "Refill it.")),
                (voiced, Note("agent_state", "speaking")),
            ]
        return self

    @property
    def talk(self):
        """By way of the saved tape."""
        said = self.phrases or [(turn.onset, turn.onset + turn.speaks, "It is filed.") for turn in self.turns]
        said = [(500, 2500, "Hello."), *said]
        phrases = [Phrase(at(start), at(end), *ending, text=text) for start, end, text, *ending in said]
        return Conversation(Tape.model_validate_json(self.tape.model_dump_json()), Observations(phrases=phrases))

    @property
    def score(self):
        return score_call(self.talk, (), metrics=METRICS)

    def breakdowns(self, metric="response_latency_ms"):
        return [sample.breakdown for sample in self.score.samples if sample.metric == metric]
