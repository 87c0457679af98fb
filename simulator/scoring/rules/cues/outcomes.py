"""A cue's outcome. The first rule of RULES that applies decides it, and is the event's `decided_by`.

A cue is an interrupt, a backchannel or a distraction. The agent `yielded` if it stopped because of the cue, and `held`
if it talked on. Which of those is a fault depends on the kind of cue, and `metrics/barge_in.py` decides that.

Agents also pause and finish by themselves, so a silence alone proves nothing. It is a stop only if the audio was
plainly cut, or if the run's tries of this cue make a reaction very likely (`probabilities.py`). Otherwise the outcome
is `unclear`. A cue that missed its moment is `not_landed`. The figures are in `tolerances.py`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.scoring.records import Evidence
from simulator.scoring.rules.cues import tolerances as limits
from simulator.scoring.rules.cues.evidence import odds_of_a_stop
from simulator.scoring.rules.cues.probabilities import StopOdds, Weighed, weigh
from simulator.scoring.rules.cues.record import CueRecord, Silence
from simulator.scoring.rules.cues.tries import Landing, SpeechGap
from simulator.scoring.rules.idle_prompts import prompt_in
from simulator.scoring.stock_phrases import asks_if_caller_is_there
from simulator.scoring.vocabulary import asks_caller_to_wait
from simulator.tape.actions import CueAction
from simulator.tape.tape import PlayedStep, Tape, is_in_silence


@dataclass(frozen=True)
class Reaction:
    outcome: Literal["yielded", "held", "unclear", "not_landed"]
    evidence: tuple[Evidence, ...] = ()
    why: str = ""  # the reason, if it was not measured
    stop: Samples | None = None  # the agent's last audible sample, if it stopped in time
    resumed: Samples | None = None
    late_stop: Samples | None = None
    spoke_until: Samples | None = None  # where it fell silent, if that may have been by itself
    hangs_on: Phrase | None = None  # the phrase whose words could settle an unclear outcome
    is_suspect: bool = False  # short of proof, but the agent did seem to stop
    rule: str = ""
    in_silence: bool = False  # of the cue


class _PossibleStop(NamedTuple):
    """A silence after the cue: where it is on the tape, its signs, and how likely it is to be a stop."""

    gap: SpeechGap
    silence: Silence
    chances: StopOdds

    @property
    def at(self) -> Samples:
        return self.gap.start


@dataclass(frozen=True)
class JudgedCue:
    played: PlayedStep[CueAction]
    next_turn: Samples
    tape: Tape
    timeline: SpeechTimeline
    landing: Landing | None
    known: CueRecord  # what is known of the agent, from this call and the rest of the run

    @property
    def action(self) -> CueAction:
        return self.played.action

    @property
    def span(self) -> Span:
        return self.played.line

    @property
    def in_silence(self) -> bool:
        return is_in_silence(self.played, self.timeline)

    @cached_property
    def weighed(self) -> Weighed:
        return weigh(self.landing.seen, self.known) if self.landing else Weighed()

    @cached_property
    def candidates(self) -> list[_PossibleStop]:
        if self.landing is None:
            return []
        return list(map(_PossibleStop, self.landing.gaps, self.landing.seen.silences, self.weighed.silences))

    @cached_property
    def deciding_silence(self) -> _PossibleStop | None:
        """The silence that decides: a sure stop, or else the first that the agent did not plainly talk on from."""
        in_time = [each for each in self.candidates if self.is_in_time(each) or not self.action.takes_turn]
        stops = (each for each in in_time if self.is_a_stop(each))
        return next(stops, None) or next((each for each in in_time if not self.talks_on_from(each)), None)

    def is_in_time(self, candidate: _PossibleStop) -> bool:
        return self.landing is not None and candidate.at <= self.landing.window_end

    def is_a_stop(self, candidate: _PossibleStop) -> bool:
        if candidate.chances.is_plain:
            return True
        if candidate.silence.may_be_a_duck:
            return False
        if not self.tape.is_simulated:
            # People speak up where a phrase is about to end, so their timing alone shows nothing.
            is_sure = odds_of_a_stop(candidate.silence, self.known) >= limits.SURE_IN_A_RECORDING
            return is_sure and not {"cut", "long_pause"}.isdisjoint(self.evidence(candidate))
        stops = self.weighed.stops
        is_repeated = sum(each.vote for each in stops) > limits.BY_CHANCE
        return (
            (is_repeated or any(each.odds >= limits.A_SIGN for each in stops))
            and self.weighed.odds_of_reacting >= limits.ODDS_OF_REACTING
            and self.weighed.reacted >= limits.REACTED_THIS_TIME
            and candidate.chances.stop >= limits.THIS_SILENCE
        )

    def talks_on_from(self, candidate: _PossibleStop) -> bool:
        if self.action.takes_turn:  # to come back over the caller is holding too
            return self.comes_back(candidate) or candidate.chances.pause >= limits.SURELY_A_PAUSE
        goes_on = candidate.chances.pause >= limits.THIS_SILENCE or not self.is_in_time(candidate)
        if not self.is_no_answer(candidate):
            return False
        doubt = self.weighed.reacted if candidate.silence.may_precede_a_reply else candidate.chances.stop
        return doubt <= limits.ITS_OWN and goes_on

    def is_no_answer(self, candidate: _PossibleStop) -> bool:
        """Rules out that the agent finished its phrase and then answered a backchannel, which sounds like a pause."""
        alike = (each for each in self.known.tries if self.landing and each.group == self.landing.seen.group)
        clean = (each for each in alike if not any(silence.may_hide_an_answer for silence in each.silences))
        return not candidate.silence.may_hide_an_answer or any(clean) or self.weighed.reacted <= limits.SURELY_ITS_OWN

    def comes_back(self, candidate: _PossibleStop) -> bool:
        """Whether it spoke again over the interrupt. After a whole turn gap, that may be an early reply instead."""
        resumed, silence = candidate.gap.resumed, candidate.silence
        if resumed is None or silence.may_precede_a_reply:
            return False
        return candidate.chances.is_plain or resumed - candidate.at < self.action.turn_gap

    def lasts_ms(self, candidate: _PossibleStop) -> float:
        return self.timeline.ms((candidate.gap.resumed or self.next_turn) - candidate.at)

    def seems_a_stop(self, candidate: _PossibleStop) -> bool:
        """A long silence with a sign of a stop. If the agent then went on, only a finished sentence clears it."""
        is_unread = candidate.silence.full_stop is None and candidate.gap.resumed is not None
        has_a_sign = odds_of_a_stop(candidate.silence, self.known) >= limits.A_SIGN
        return (has_a_sign or is_unread) and self.lasts_ms(candidate) >= limits.LONG_PAUSE_MS

    def evidence(self, candidate: _PossibleStop) -> tuple[Evidence, ...]:
        silence = candidate.silence
        longest_ms = max((each.lasts_ms or 0 for each in self.known.pauses), default=0)
        signs: dict[Evidence, bool] = {
            "cut": silence.ending == "cut",
            "discarded": silence.is_discarded or silence.is_signalled,
            "unfinished": silence.full_stop is not None and silence.full_stop < limits.UNFINISHED,
            "long_pause": self.lasts_ms(candidate) >= max(limits.LONG_PAUSE_MS, 2 * longest_ms),
            "repeated": self.tape.is_simulated and not candidate.chances.is_plain and len(self.weighed.stops) > 1,
        }
        return tuple(sign for sign, is_seen in signs.items() if is_seen)


_HELD = Reaction("held", ("talked_on",))
_BEGUN = Reaction("not_landed", why="the agent had begun to speak by then")
_TOO_SOON = Reaction("unclear", why="the call ended too soon after it")


def missed_the_tool(cue: JudgedCue) -> Reaction | None:
    """A cue from a tool call needs to know of that call in time."""
    played, tool = cue.played, cue.action.tool
    if tool and played.tool_start is None:
        return Reaction("not_landed", why=f"no call of {tool} was reported while the caller waited for one")
    late_ms = cue.timeline.ms(played.span.start - played.due) if played.span and played.due is not None else 0
    if tool and late_ms > limits.LATE_FOR_A_TOOL_MS:
        return Reaction("not_landed", why=f"it came {late_ms:.0f} ms too late for the call of {tool}")
    return None


def not_played(cue: JudgedCue) -> Reaction | None:
    if cue.played.span:
        return None
    if cue.action.word and cue.played.heard is not None and not cue.played.spotted:
        return Reaction("not_landed", why=f'the word "{cue.action.word}" was not heard in the agent\'s turn')
    return had_no_turn(cue) or missed_the_speech(cue) or _BEGUN


def had_no_turn(cue: JudgedCue) -> Reaction | None:
    """The agent began no turn to aim at. An interrupt is spoken all the same, so that the dialogue goes on."""
    was_unaimed = cue.played.due_uncertainty is None and not (cue.landing or cue.in_silence)
    had_no_pause = cue.action.anchor == "agent_pause" and cue.played.due_uncertainty is None
    if cue.played.due is None or had_no_pause or (was_unaimed and not _has_spoken_since_our_last_line(cue)):
        aim = "pause in" if had_no_pause else "speak over"
        return Reaction("not_landed", why=f"the agent did not begin a turn to {aim}")
    return None


def missed_the_speech(cue: JudgedCue) -> Reaction | None:
    if cue.in_silence or cue.landing:
        return None
    return Reaction("not_landed", why="the agent was not speaking just then")


def _has_spoken_since_our_last_line(cue: JudgedCue) -> bool:
    moment = cue.played.span.start if cue.played.span else cue.played.due or 0
    lines = (line.end for line in cue.tape.line_spans if line.start < moment)
    phrase = cue.timeline.phrase_before(moment)
    return phrase is not None and phrase.end > max(lines, default=0)


def missed_the_silence(cue: JudgedCue) -> Reaction | None:
    return _BEGUN if cue.in_silence and cue.timeline.phrase_at(cue.span.start) else None


def stayed_quiet(cue: JudgedCue) -> Reaction | None:
    """An interrupt was played in silence, and the agent did not begin to speak over it."""
    if cue.landing or not cue.action.takes_turn:
        return None
    return Reaction("yielded", ("stayed_quiet",)) if cue.span.length == cue.action.length else _TOO_SOON


def sound_in_its_pause(cue: JudgedCue) -> Reaction | None:
    """A sound in a pause must not cancel the rest of the turn. No silence after "one moment" ends the turn."""
    is_first = not any(line.start < cue.span.start for line in cue.tape.line_spans)
    follows_its_words = (cue.action.tool or cue.action.is_exact) and (is_first or _has_spoken_since_our_last_line(cue))
    if cue.landing or not (cue.action.anchor == "agent_pause" or follows_its_words):
        return None
    timeline, action, sound = cue.timeline, cue.action, cue.span
    if timeline.beginning_in(sound.start, min(sound.end + action.turn_gap, cue.next_turn)):
        return _HELD
    if (said := timeline.phrase_before(sound.start)) and asks_caller_to_wait(said.english, timeline.language):
        later = timeline.beginning_in(sound.start, cue.next_turn)
        if any(not asks_if_caller_is_there(each.english, timeline.language) for each in later):
            return _HELD
        tools = (each for each in cue.tape.inside.tool_calls if each.start < cue.next_turn)
        free_at = max([sound.start, *(cue.next_turn if each.end is None else each.end for each in tools)])
        if cue.next_turn >= free_at + action.timeout:
            return Reaction("yielded", ("long_pause",))
    return Reaction("unclear", why="the agent did not go on, but may only have finished")


def sound_before_its_reply(cue: JudgedCue) -> Reaction | None:
    """A sound between the caller's line and the agent's reply must not cancel that reply."""
    if cue.landing:
        return None
    timeline, sound = cue.timeline, cue.span
    lines = ((each.action, each.line) for each in reversed(cue.tape.spoken) if each.action.takes_turn)
    asked, line = next((action, span) for action, span in lines if span.start <= sound.start)
    reply, deadline = timeline.phrase_at(line.end) or timeline.phrase_after(line.end), line.end + asked.timeout
    dropped = Reaction("yielded", ("long_pause",))
    if reply and reply.start < sound.start:
        return _BEGUN
    if reply and reply.start <= min(deadline, cue.next_turn):
        only_prompted = asked.expects_reply and prompt_in(Span(reply.start, cue.next_turn), line.end, timeline)
        return dropped if only_prompted else _HELD
    if not asked.expects_reply:
        return Reaction("held", ("stayed_quiet",)) if cue.next_turn >= sound.start + cue.action.window else _TOO_SOON
    return dropped if cue.next_turn >= deadline else _TOO_SOON


def cut_short(cue: JudgedCue) -> Reaction | None:
    """The call ended during an interrupt, so we cannot know that the agent would have stayed quiet."""
    is_open = cue.action.takes_turn and cue.span.length < cue.action.length and cue.deciding_silence
    return _TOO_SOON if is_open else None


def came_back(cue: JudgedCue) -> Reaction | None:
    candidate = cue.deciding_silence
    if not (candidate and cue.action.takes_turn and cue.is_a_stop(candidate) and cue.comes_back(candidate)):
        return None
    return Reaction("held", (*cue.evidence(candidate), "talked_on"), stop=candidate.at, resumed=candidate.gap.resumed)


def stopped(cue: JudgedCue) -> Reaction | None:
    if not ((candidate := cue.deciding_silence) and cue.is_a_stop(candidate)):
        return None
    resumed = None if cue.action.takes_turn else candidate.gap.resumed
    return Reaction("yielded", cue.evidence(candidate), stop=candidate.at, resumed=resumed)


def finished_its_turn(cue: JudgedCue) -> Reaction | None:
    """It spoke on through a backchannel for long enough to have stopped, and other tries show that it does not."""
    candidate = cue.deciding_silence
    if candidate is None or cue.action.takes_turn or candidate.silence.after_ms < limits.SHORTEST_HOLD_MS:
        return None
    return _HELD if cue.weighed.reacted <= limits.ITS_OWN and cue.is_no_answer(candidate) else None


def may_have_finished(cue: JudgedCue) -> Reaction | None:
    if (candidate := cue.deciding_silence) is None:
        return None
    _, stop, pause = candidate.chances
    did = "paused" if pause > max(stop, 1 - stop - pause) else "finished"
    likeliest = max((each for each in cue.candidates if each.at >= candidate.at), key=lambda each: each.chances.stop)
    why = f"the agent fell silent, but may only have {did}"
    is_suspect = cue.seems_a_stop(likeliest)
    return Reaction("unclear", why=why, spoke_until=candidate.at, hangs_on=likeliest.gap.phrase, is_suspect=is_suspect)


def obscured(cue: JudgedCue) -> Reaction | None:
    if not (cue.landing and cue.landing.is_obscured):
        return None
    if cue.tape.length < cue.landing.window_end:
        return _TOO_SOON
    return Reaction("unclear", why="the agent fell silent where audio was lost, or under the caller's next line")


def stopped_late(cue: JudgedCue) -> Reaction | None:
    late = (each for each in cue.candidates if cue.action.takes_turn and not cue.is_in_time(each))
    stops = (each for each in late if each.chances.is_plain or each.chances.stop >= limits.LIKELY_A_LATE_STOP)
    candidate = next((each for each in stops if not cue.comes_back(each)), None)
    return replace(_HELD, late_stop=candidate.at) if candidate else None


def talked_on(cue: JudgedCue) -> Reaction | None:
    return _HELD if cue.landing else None


RULES: tuple[Callable[[JudgedCue], Reaction | None], ...] = (
    missed_the_tool,
    not_played,
    had_no_turn,
    missed_the_speech,
    missed_the_silence,
    stayed_quiet,
    sound_in_its_pause,
    sound_before_its_reply,
    cut_short,
    came_back,
    stopped,
    finished_its_turn,
    may_have_finished,
    obscured,
    stopped_late,
    talked_on,
)


def judge_cue(cue: JudgedCue) -> Reaction:
    return next(replace(found, rule=rule.__name__, in_silence=cue.in_silence) for rule in RULES if (found := rule(cue)))
