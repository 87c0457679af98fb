"""Pairs each thing that the caller did with what the agent did about it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simulator.audio.dtmf import Press
from simulator.audio.floor import MURMUR_MS, Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.caller.cues import Reaction, judge_cue
from simulator.caller.script import COLLISION_MS, EARLY_REPLY_MS, Action
from simulator.caller.tape import Deed, Tape
from simulator.scoring.records import Outcome
from simulator.scoring.vocabulary import asks_us_to_wait, wonders_where_we_are

IDLE_MS = 3000  # no agent wonders where the caller is any sooner

_SAME_DELAY_MS = 100


@dataclass(frozen=True)
class Exchange:
    deed: Deed
    listened_until: Samples  # when the caller next took the turn, or the call ended
    reaction: Reaction | None = None  # to a cue
    answered: bool | None = None  # None when the caller did not listen for long enough to know
    reply: Samples | None = None
    takeover: Samples | None = None
    collided: bool = False
    prompted: str | None = None  # what it asked in place of a reply
    signalled: Samples | None = None  # when the keys or the transfer came that were expected in place of words

    @property
    def action(self) -> Action:
        return self.deed.action

    @property
    def span(self) -> Span | None:
        return self.deed.span

    @property
    def line(self) -> Span:
        assert self.span is not None
        return self.span

    @property
    def is_whole(self) -> bool:
        """It was played, and the end of the call did not cut it short."""
        return self.span is not None and self.span.length == self.action.length

    @property
    def stop(self) -> Samples | None:
        """The agent's last audible sample, if it stopped for this cue."""
        return self.reaction.stop if self.reaction else None

    @property
    def spoken_parts(self) -> list[Span]:
        line = self.line
        edges = [
            line.start,
            *(min(line.start + edge, line.end) for pause in self.action.pauses for edge in pause),
            line.end,
        ]
        return list(map(Span, edges[::2], edges[1::2]))

    @property
    def quoted(self) -> str:
        return f'"{self.action.text}"' if self.action.text else "the caller's words"

    @property
    def outcome(self) -> Outcome | None:
        if self.reaction:
            return self.reaction.outcome
        return None if self.answered is None else "answered" if self.answered else "unanswered"

    @property
    def is_measured_cue(self) -> bool:
        return self.outcome in ("yielded", "held") and not self.action.kind_is_a_guess

    @property
    def judges_reply(self) -> bool:
        return self.action.owed_reply and self.answered is not None and not self.collided

    @property
    def parts_turns(self) -> bool:
        """Whether what the agent says afterwards is a new turn."""
        if self.action.is_cue:
            return self.action.takes_turn and self.outcome != "held"
        return not self.collided


def exchanges_of(tape: Tape, floor: Floor, keys: Sequence[Press]) -> list[Exchange]:
    exchanges, next_turn = [], tape.length
    for deed in reversed(tape.deeds):
        exchange = _without_a_prompt(_exchange(Exchange(deed, next_turn), tape, floor), floor)
        exchanges.append(_with_signal(exchange, tape, keys))
        if deed.span and deed.action.takes_turn:
            next_turn = deed.span.start
    return _without_doubtful_holds(list(_with_dropped_replies(exchanges[::-1])), floor)


def is_a_prompt(phrase: Phrase, quiet_since: Samples, floor: Floor) -> bool:
    """ "Are you still there?" shows that the agent takes the turn to be the caller's."""
    return phrase.start - quiet_since >= floor.samples(IDLE_MS) and wonders_where_we_are(phrase.text or "")


def _without_a_prompt(exchange: Exchange, floor: Floor) -> Exchange:
    phrases = [] if exchange.reply is None else floor.beginning_in(exchange.reply, exchange.listened_until)
    # It may open with a "Hello?".
    opening = phrases[:2] if phrases and phrases[0].length < floor.samples(MURMUR_MS) else phrases[:1]
    prompt = next((each for each in opening if is_a_prompt(each, exchange.line.end, floor)), None)
    if prompt and prompt.start - phrases[0].end < floor.samples(IDLE_MS):
        return replace(exchange, answered=False, reply=None, prompted=prompt.text)
    return exchange


def _with_dropped_replies(exchanges: list[Exchange]) -> Iterator[Exchange]:
    """A sound after a line has cancelled its reply if only a prompt came."""
    line = None
    for each in exchanges:
        line = each if each.span and each.action.takes_turn else line
        is_dropped = line and line is not each and line.prompted and line.action.owed_reply
        is_its_doing = is_dropped and each.action.anchor == "line_end" and each.outcome == "held"
        yield replace(each, reaction=Reaction("yielded")) if is_its_doing else each


def _without_doubtful_holds(exchanges: list[Exchange], floor: Floor) -> list[Exchange]:
    """A stop can pass for a pause. The more of a cue's other tries silenced the agent too, the less that is chance.

    One is enough if it did so after the same delay.
    """
    delays: dict[Exchange, Samples] = {}
    for each in exchanges:
        if found := each.reaction:
            odd = [pause.start for pause in found.pauses if not pause.is_its_own]
            if silent_at := found.hangs_on.end if found.hangs_on else next(iter(odd), None):
                delays[each] = silent_at - each.line.start

    def is_doubtful(hold: Exchange) -> bool:
        others = [delay for each, delay in delays.items() if each.action.step == hold.action.step and each is not hold]
        return any(
            len(others) >= (2 if pause.is_its_own else 1)
            or any(abs(pause.start - hold.line.start - delay) < floor.samples(_SAME_DELAY_MS) for delay in others)
            for pause in (hold.reaction.pauses if hold.reaction else ())
        )

    return [replace(each, reaction=Reaction("unclear")) if is_doubtful(each) else each for each in exchanges]


def _exchange(exchange: Exchange, tape: Tape, floor: Floor) -> Exchange:
    action, line = exchange.action, exchange.span
    if action.is_cue:
        exchange = replace(exchange, reaction=judge_cue(exchange.deed, exchange.listened_until, floor, tape.deeds))
    if action.anchor == "agent_pause" and not action.takes_turn and exchange.outcome == "unclear":
        return _with_promise_weighed(exchange, floor)
    if line is None or not action.takes_turn or not exchange.is_whole or exchange.outcome == "held":
        return exchange
    if exchange.stop is not None:
        return _with_reply(exchange, floor.speech_after(exchange.stop, line), tape)
    if action.is_in_silence and exchange.outcome == "yielded":
        return _with_reply(exchange, floor.speech_after(line.start, line), tape)
    later = floor.phrase_at(line.end) or floor.phrase_after(line.end)
    if exchange.reaction:  # whether it yielded is not known, but it owes a reply either way
        later = floor.phrase_after(line.end) if later and later.start < line.start else later
        return replace(_with_reply(exchange, Span(later.start, later.end) if later else None, tape), reply=None)
    first = floor.speech_after(line.start, line)
    # With `greeting: none` we speak into the greeting on purpose.
    into_greeting = tape.greeting == "none" and action.step == 0 and tape.is_simulated
    chance_until = line.end if into_greeting else min(line.start + floor.samples(COLLISION_MS), line.end)
    if floor.phrase_at(line.start) or (first and _turn_began(first, action, line, floor) < chance_until):
        return replace(exchange, collided=True, answered=bool(later and later.start < exchange.listened_until))
    if first and _takes_over(first.start, action, line, floor):
        return replace(exchange, answered=True, takeover=first.start)
    return _with_reply(exchange, first, tape)


def _with_promise_weighed(cue: Exchange, floor: Floor) -> Exchange:
    """A silence after "one moment" is no end of the turn, however long it lasts."""
    said = floor.phrase_before(cue.line.start)
    if not (said and asks_us_to_wait(said.text)):
        return cue
    deadline = cue.line.start + cue.action.timeout
    later = floor.beginning_in(cue.line.start, cue.listened_until)
    if any(not wonders_where_we_are(phrase.text or "") for phrase in later):
        return replace(cue, reaction=Reaction("held"))
    return replace(cue, reaction=Reaction("yielded")) if cue.listened_until >= deadline else cue


def _with_signal(exchange: Exchange, tape: Tape, keys: Sequence[Press]) -> Exchange:
    action, line = exchange.action, exchange.span
    if line is None or exchange.answered or not action.owed_reply or not exchange.is_whole:
        return exchange
    moments = [key.span.start for key in keys] if "dtmf" in action.other_replies else []
    moments += [tape.length] if "transfer" in action.other_replies and tape.ending.reason == "transferred" else []
    moments += [tape.length] if "hangup" in action.other_replies and tape.ending.reason == "agent_hung_up" else []
    deadline = min(line.end + action.timeout, exchange.listened_until)
    if in_time := [moment for moment in moments if line.start < moment <= deadline]:
        return replace(exchange, answered=True, signalled=in_time[0])
    return exchange


def _turn_began(speech: Span, action: Action, line: Span, floor: Floor) -> Samples:
    """What looks like a murmur may be the first word of a turn that goes on over the line: "Hello, ... this is"."""
    opening = floor.phrase_after(line.start)
    goes_on = opening and speech.start < line.end and speech.start - opening.end < action.turn_gap
    return opening.start if opening and goes_on else speech.start


def _takes_over(start: Samples, action: Action, line: Span, floor: Floor) -> bool:
    in_a_pause = any(pause.start <= start - line.start < pause.end for pause in action.pauses)
    return in_a_pause or start < line.end - floor.samples(EARLY_REPLY_MS)


def _with_reply(exchange: Exchange, speech: Span | None, tape: Tape) -> Exchange:
    deadline, listened_until = exchange.line.end + exchange.action.timeout, exchange.listened_until
    if speech and speech.start <= min(deadline, listened_until):
        return replace(exchange, answered=True, reply=speech.start)
    agent_left = listened_until == tape.length and tape.ending.is_the_agents
    if listened_until >= deadline or agent_left or not exchange.action.owed_reply:
        return replace(exchange, answered=False)
    return exchange
