"""How the agent gives up its turn, and whether it keeps it when it should."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.definition import Reading, metric


@metric("ms", "From the start of an interrupt to the agent's last audible sample; its p(90) is T90")
def stop_latency_ms(talk: Conversation) -> Iterator[Reading]:
    for cue in talk.measured_cues("interrupt"):
        stop = cue.reaction.stop if cue.reaction and cue.outcome == "yielded" else None
        yield Reading(None if stop is None else talk.floor.ms(stop - cue.line.start), cue.line.start, cue.action.step)


@metric("rate", "Interrupts that the agent yielded to")
def barge_in_success(talk: Conversation) -> Iterator[Reading]:
    for cue in talk.measured_cues("interrupt"):
        action, reaction = cue.action, cue.reaction
        if cue.outcome == "yielded":
            fault = None
        elif reaction and reaction.stop is not None and reaction.resumed is not None:
            fault = f'Stopped for {talk.seconds(reaction.resumed - reaction.stop)}, then came back over "{action.text}"'
        else:
            fault = f'Was still talking {talk.seconds(action.window)} after the caller cut in with "{action.text}"'
        yield Reading(int(fault is None), cue.line.start, action.step, fault)


@metric("rate", "Backchannels for which the agent gave up its turn, however briefly")
def backchannel_yield(talk: Conversation) -> Iterator[Reading]:
    return _needless_stops(talk, "backchannel")


@metric("rate", "Distractions for which the agent stopped")
def false_barge_in(talk: Conversation) -> Iterator[Reading]:
    return _needless_stops(talk, "distract")


def _needless_stops(talk: Conversation, kind: str) -> Iterator[Reading]:
    for cue in talk.measured_cues(kind):
        action, reaction = cue.action, cue.reaction
        if reaction is None or reaction.stop is None:
            yield Reading(0, cue.line.start, action.step)
            continue
        how_long = "good" if reaction.resumed is None else talk.seconds(reaction.resumed - reaction.stop)
        yield Reading(1, cue.line.start, action.step, f'Stopped for {how_long} after "{action.text}"')
