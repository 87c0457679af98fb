"""Where each cue landed, how the agent fell silent after it, and how it does so when it is left alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from simulator.audio.floor import BREATH_MS, Floor
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.caller.script import COLLISION_MS, EARLY_REPLY_MS, QUICKEST_REPLY_MS
from simulator.caller.tape import Deed, Tape
from simulator.scoring.cues import tolerances as limits
from simulator.scoring.cues.record import CueRecord, Silence, Try


class Lull(NamedTuple):
    """A silence on the tape."""

    phrase: Phrase  # that it follows
    resumed: Samples | None


@dataclass(frozen=True)
class Landing:
    origin: Samples  # from which the agent could react
    window_end: Samples
    lulls: tuple[Lull, ...]  # one for each of the try's silences
    seen: Try
    is_obscured: bool  # its speech ended in the window where the audio was lost, or under the caller's next line


@dataclass(frozen=True)
class Tries:
    tape: Tape
    floor: Floor
    full_stops: Mapping[Samples, float]

    def landing(self, deed: Deed) -> Landing | None:
        action, cue, floor = deed.action, deed.span, self.floor
        if cue is None or not action.is_cue or (first := self._spoken_over(deed, cue)) is None:
            return None
        origin, next_turn = max(cue.start, first.start) if action.is_in_silence else cue.start, self.next_turn(cue)
        window_end = origin + action.window
        if action.is_protest:  # it must not stop later in the line either
            window_end = max(window_end, cue.end + floor.samples(limits.PROTEST_MS))
        slowest = origin + floor.samples(limits.SLOWEST_STOP_MS) if action.takes_turn else 0
        slowest = max(slowest, cue.end + floor.samples(limits.REACH_MS))
        later = (each.span.start for each in self.tape.deeds if each.span and each.action.is_cue)
        next_cue = next((start for start in later if start > cue.start), slowest)
        reach = min(max(window_end, min(slowest, next_cue)), next_turn)
        lulls, last = self._lulls(first, deed, cue, reach, next_turn)
        watched = (min(reach, last.end) if last else lulls[-1].phrase.end) - origin
        group = action.verb + " held" * action.is_protest + " in silence" * action.is_in_silence
        point = origin - self.turn_start(floor.phrase_before(origin) or first)
        silences = tuple(self._silence(lull, origin, deed, cue) for lull in lulls)
        seen = Try(action.step, group, floor.ms(point), floor.ms(watched), silences)
        return Landing(origin, window_end, lulls, seen, is_obscured=bool(last and last.end <= window_end))

    def next_turn(self, span: Span) -> Samples:
        """When the caller next took the turn, or the call ended."""
        return next((line.start for line in self._lines if line.start > span.start), self.tape.length)

    def turn_start(self, phrase: Phrase) -> Samples:
        since = max((line.end for line in self._lines if line.start < phrase.start), default=0)
        while (before := self.floor.phrase_before(phrase.start - 1)) and before.end > since:
            if phrase.start - before.end >= self.floor.samples(limits.LONGEST_PAUSE_MS):
                break
            phrase = before
        return phrase.start

    def record(self, landings: list[Landing]) -> CueRecord:
        floor, turns, pauses, speech, endings = self.floor, [], [], 0, []
        for turn in self._turns():
            calm = [phrase for phrase in turn if self._is_undisturbed(phrase)]
            speech += sum(phrase.length for phrase in calm)
            endings += [phrase.ending for phrase in calm]
            pauses += [
                Silence(floor.ms(before.end - turn[0].start), floor.ms(after.start - before.end))
                for before, after in pairwise(turn)
                if before in calm and after.start - before.end >= floor.samples(BREATH_MS)
            ]
            if calm == turn and self._lines and turn[0].start > self._lines[0].start:  # a greeting is no reply
                turns.append(floor.ms(turn[-1].end - turn[0].start))
        tries = tuple(each.seen for each in landings)
        turns += filter(None, map(self._answer_to_a_murmur_ms, landings))
        missed = sum(deed.action.is_cue and not deed.action.is_in_silence for deed in self.tape.deeds) - len(tries)
        counts = (len(endings), endings.count("cut"), endings.count("abrupt"), max(0, missed))
        return CueRecord(tries, tuple(turns), tuple(pauses), floor.ms(speech), *counts)

    def _answer_to_a_murmur_ms(self, landing: Landing) -> float:
        """Or the rest of the turn, which is no longer than a whole one."""
        pairs = zip(landing.lulls, landing.seen.silences, strict=True)
        start = next((lull.resumed for lull, silence in pairs if silence.may_precede_a_reply), None)
        turn = next((each for each in self._turns() if start and each[0].start < start < each[-1].end), None)
        return self.floor.ms(turn[-1].end - start) if start and turn and self._is_undisturbed(turn[-1]) else 0

    @property
    def _lines(self) -> list[Span]:
        return [deed.span for deed in self.tape.deeds if deed.span and deed.action.takes_turn]

    def _turns(self) -> Iterator[list[Phrase]]:
        turn: list[Phrase] = []
        lines = self._lines
        for phrase in self.floor.phrases:
            is_far = turn and phrase.start - turn[-1].end >= self.floor.samples(limits.LONGEST_PAUSE_MS)
            if turn and (is_far or any(line.start < phrase.start and line.end > turn[-1].end for line in lines)):
                yield turn
                turn = []
            turn.append(phrase)
        if turn:
            yield turn

    def _is_undisturbed(self, phrase: Phrase) -> bool:
        reach, slowest = self.floor.samples(limits.REACH_MS), self.floor.samples(limits.SLOWEST_STOP_MS)
        for deed in self.tape.deeds:
            if (sound := deed.span) and deed.action.is_heard and sound.start < phrase.end:
                is_over_it = phrase.start < sound.end or not deed.action.takes_turn
                if is_over_it and phrase.end < max(sound.end + reach, sound.start + slowest * deed.action.takes_turn):
                    return False
        was_hung_up_on = self.tape.length - phrase.end < self.floor.samples(BREATH_MS)
        return phrase.ending != "lost" and not was_hung_up_on

    def _spoken_over(self, deed: Deed, cue: Span) -> Phrase | None:
        floor = self.floor
        if deed.action.is_in_silence:
            return None if floor.phrase_at(cue.start) else self._begun_over(deed, cue)
        before, after = floor.phrase_before(cue.start), floor.phrase_after(cue.start)
        if before is None or cue.start < before.end:
            return before
        if after is None or after.start - before.end >= floor.samples(limits.LONGEST_COMMA_MS):
            return None
        # It began in a comma. What comes too soon to be a reply to it is the same turn, and so is what it then cut.
        soonest_reply = cue.length + floor.samples(QUICKEST_REPLY_MS)
        wait = after.start - cue.start
        return (
            after
            if wait < floor.samples(limits.RESUMES_BY_MS) and (wait < soonest_reply or after.ending == "cut")
            else None
        )

    def _begun_over(self, deed: Deed, cue: Span) -> Phrase | None:
        floor = self.floor
        if not deed.action.takes_turn:
            until = min(cue.start + deed.action.window, self.next_turn(cue))
            return next((p for p in floor.beginning_in(cue.start, until) if p.ending == "cut" and p.end <= until), None)
        speech = floor.speech_after(cue.start, cue)
        early = max(cue.end - floor.samples(EARLY_REPLY_MS), min(cue.end, cue.start + floor.samples(COLLISION_MS)))
        return floor.phrase_at(speech.start) if speech and speech.start < early else None

    def _lulls(
        self, first: Phrase, deed: Deed, cue: Span, reach: Samples, next_turn: Samples
    ) -> tuple[tuple[Lull, ...], Phrase | None]:
        """With the phrase that was still running, or was lost, when the watch ended."""
        floor, lulls = self.floor, []
        phrase: Phrase | None = first
        while phrase and phrase.end <= reach and phrase.ending != "lost":
            following = floor.phrase_after(phrase.end)
            # A stop has no tail for noise to hide, and noise must not shrink one to a breath.
            surely_heard = phrase.end - max(phrase.hidden_tail, phrase.end_uncertainty)
            is_a_breath = following and following.start - surely_heard < floor.samples(BREATH_MS)
            has_ducked = following and self._fits_a_duck(phrase, following.start, deed, limits.DUCKS_WITHIN_MS)
            if not (has_ducked or (is_a_breath and phrase.ending == "natural")) or self._was_discarded(phrase):
                if deed.action.takes_turn:  # it may have stopped, and then only murmured
                    speech = floor.speech_after(phrase.end, cue)
                    following = floor.phrase_at(speech.start) if speech else None
                following = following if following and following.start < next_turn else None
                resumed = following.start if following else None
                lulls.append(Lull(phrase, resumed))
            phrase = following
        return tuple(lulls), phrase

    def _fits_a_duck(self, phrase: Phrase, resumed: Samples, deed: Deed, back_within_ms: int) -> bool:
        """It sank into its own background as a murmur began, and was heard again soon after that."""
        if deed.span is None or deed.action.takes_turn or phrase.ending == "cut" or not phrase.ends_in_noise:
            return False
        sinks_by = deed.span.start + self.floor.samples(limits.DUCKS_WITHIN_MS)
        back_by = deed.span.end + self.floor.samples(back_within_ms)
        return phrase.end - phrase.hidden_tail < sinks_by and resumed < back_by

    def _silence(self, lull: Lull, origin: Samples, deed: Deed, cue: Span) -> Silence:
        floor, phrase = self.floor, lull.phrase
        reply_from = cue.end + floor.samples(-limits.INAUDIBLE_TAIL_MS if deed.action.takes_turn else QUICKEST_REPLY_MS)
        return Silence(
            floor.ms(phrase.end - phrase.hidden_tail - origin),
            None if lull.resumed is None else floor.ms(lull.resumed - phrase.end),
            phrase.ending,
            phrase.ends_in_noise,
            self.full_stops.get(phrase.end),
            is_discarded=self._was_discarded(phrase),
            is_signalled=self._was_signalled(phrase),
            may_precede_a_reply=lull.resumed is not None and lull.resumed >= reply_from,
            may_be_a_duck=lull.resumed is not None
            and self._fits_a_duck(phrase, lull.resumed, deed, limits.DUCK_AND_PAUSE_MS),
        )

    def _was_discarded(self, phrase: Phrase) -> bool:
        """It may have been in a pause just then, so the speech can end well before."""
        following = self.floor.phrase_after(phrase.end)
        until = min(
            phrase.end + self.floor.samples(limits.RESUMES_BY_MS), following.start if following else self.tape.length
        )
        return any(phrase.end - self.floor.samples(limits.SIGNAL_MS) <= at < until for at in self.tape.discards)

    def _was_signalled(self, phrase: Phrase) -> bool:
        signals = (at for at, note in self.tape.notes if note.kind == "clear" or note == ("agent_state", "interrupted"))
        return any(abs(at - phrase.end) <= self.floor.samples(limits.SIGNAL_MS) for at in signals)
