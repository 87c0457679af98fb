"""Pairs each thing that the caller did with what the agent did about it."""

from dataclasses import dataclass, replace

from simulator.audio.samples import Samples, Span
from simulator.caller.caller import EARLY_REPLY_MS
from simulator.caller.script import Action
from simulator.caller.tape import Deed
from simulator.scoring.cues import Reaction, judge_cue
from simulator.scoring.floor import Floor
from simulator.scoring.records import Outcome

_COLLISION_MS = 400  # an agent that starts this soon after us had decided to speak before it could hear us


@dataclass(frozen=True)
class Exchange:
    action: Action
    due: Samples | None
    span: Span | None
    reaction: Reaction | None = None  # to a cue
    answered: bool | None = None  # None when the caller did not listen for long enough to know
    reply: Samples | None = None
    takeover: Samples | None = None
    collided: bool = False

    @property
    def outcome(self) -> Outcome | None:
        if self.reaction:
            return self.reaction.outcome
        return None if self.answered is None else "answered" if self.answered else "unanswered"

    @property
    def is_measured_cue(self) -> bool:
        return self.outcome in ("yielded", "held")

    @property
    def judges_reply(self) -> bool:
        return self.action.owed_reply and self.answered is not None and not self.collided

    @property
    def line(self) -> Span:
        assert self.span is not None
        return self.span


@dataclass(frozen=True)
class Conversation:
    floor: Floor
    exchanges: list[Exchange]

    def of_kind(self, kind: str) -> list[Exchange]:
        return [exchange for exchange in self.exchanges if exchange.action.kind == kind]

    def measured_cues(self, kind: str) -> list[Exchange]:
        return [exchange for exchange in self.of_kind(kind) if exchange.is_measured_cue]

    def seconds(self, samples: Samples) -> str:
        return f"{self.floor.ms(samples) / 1000:.1f} s"


def follow_conversation(floor: Floor) -> Conversation:
    tape = floor.tape
    turns = [deed for deed in tape.deeds if deed.span and tape.actions[deed.step].takes_turn]
    exchanges = []
    for deed in tape.deeds:
        next_turn = next((turn.span.start for turn in turns if turn.span and turn.step > deed.step), tape.length)
        exchanges.append(_exchange(deed, next_turn, floor))
    return Conversation(floor, exchanges)


def _exchange(deed: Deed, listened_until: Samples, floor: Floor) -> Exchange:
    action, line = floor.tape.actions[deed.step], deed.span
    reaction = judge_cue(action, line, listened_until, floor) if action.is_cue else None
    exchange = Exchange(action, deed.due, line, reaction)
    if line is None or not action.takes_turn or line.length < action.length:
        return exchange
    if exchange.reaction:
        stop = exchange.reaction.stop
        if exchange.outcome != "yielded" or stop is None:
            return exchange
        return _with_reply(exchange, floor.speech_after(stop, line), listened_until, floor)
    first = floor.speech_after(line.start, line)
    # With `greeting: none` we speak into the greeting on purpose.
    into_greeting = floor.tape.greeting == "none" and action.step == 0
    chance_until = line.end if into_greeting else min(line.start + floor.samples(_COLLISION_MS), line.end)
    if floor.phrase_at(line.start) or (first and _turn_began(first, action, line, floor) < chance_until):
        later = floor.phrase_at(line.end) or floor.phrase_after(line.end)
        return replace(exchange, collided=True, answered=bool(later and later.start < listened_until))
    if first and _takes_over(first.start, action, line, floor):
        return replace(exchange, answered=True, takeover=first.start)
    return _with_reply(exchange, first, listened_until, floor)


def _turn_began(speech: Span, action: Action, line: Span, floor: Floor) -> Samples:
    """What looks like a murmur may be the first word of a turn that goes on over the line: "Hello, ... this is"."""
    opening = floor.phrase_after(line.start)
    goes_on = opening and speech.start < line.end and speech.start - opening.end < action.turn_gap
    return opening.start if opening and goes_on else speech.start


def _takes_over(start: Samples, action: Action, line: Span, floor: Floor) -> bool:
    in_a_pause = any(pause.start <= start - line.start < pause.end for pause in action.pauses)
    return in_a_pause or start < line.end - floor.samples(EARLY_REPLY_MS)


def _with_reply(exchange: Exchange, speech: Span | None, listened_until: Samples, floor: Floor) -> Exchange:
    deadline = exchange.line.end + exchange.action.timeout
    if speech and speech.start <= min(deadline, listened_until):
        return replace(exchange, answered=True, reply=speech.start)
    agent_left = listened_until == floor.tape.length and floor.tape.ending.reason == "agent_hung_up"
    if listened_until >= deadline or agent_left or not exchange.action.owed_reply:
        return replace(exchange, answered=False)
    return exchange
