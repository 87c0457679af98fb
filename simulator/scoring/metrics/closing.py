"""How the agent ends a call."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import rate, timing
from simulator.scoring.observations import MetricReading
from simulator.scoring.rules.unprompted_stops import was_cut_by_its_leaving
from simulator.tape.actions import expects


@timing(
    "call that the agent ends, or should",
    "From the last speech of either side to the agent's hang-up",
    "Hung up after {} of silence.",
    "Never hung up.",
)
def hangup_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    tape = talk.tape
    ends = [phrase.end for phrase in talk.timeline.phrases[-1:]] + [line.line.end for line in talk.lines[-1:]]
    if ends and tape.ending.reason == "agent_hung_up":
        yield MetricReading(talk.timeline.ms(max(0, tape.length - max(ends))), max(ends))
    elif ends and expects((played.action for played in tape.steps), "hangup"):
        yield MetricReading(None, max(ends))


@rate("call that the agent ends", "Hang-ups that cut off the agent's own last words", "lower")
def closing_cut_off(talk: Conversation) -> Iterator[MetricReading]:
    if talk.tape.ending.is_the_agents and talk.timeline.phrases:
        last = talk.timeline.phrases[-1]
        if was_cut_by_its_leaving(talk, last):
            yield MetricReading(1, last.end, remark=f"{talk.how_it_left} before it had finished speaking.")
        elif last.ending != "lost":
            yield MetricReading(0, last.end)
