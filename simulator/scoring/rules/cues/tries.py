"""Where each cue landed, how the agent fell silent after it, and how it does so when it is left alone."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from more_itertools import split_when

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import BREATH_MS, SpeechTimeline
from simulator.scoring.rules.cues import tolerances as limits
from simulator.scoring.rules.cues.record import CueRecord, Silence, Try
from simulator.tape.actions import COLLISION_MS, EARLY_REPLY_MS, QUICKEST_REPLY_MS, CueAction, ProtestAction
from simulator.tape.tape import PlayedStep, Tape, is_cue, is_in_silence


class SpeechGap(NamedTuple):
    """A silence on the tape."""

    phrase: Phrase  # the one before it
    resumed: Samples | None

    @property
    def start(self) -> Samples:
        return self.phrase.end - self.phrase.hidden_tail


@dataclass(frozen=True)
class Landing:
    origin: Samples  # from which the agent could react
    window_end: Samples
    gaps: tuple[SpeechGap, ...]  # one for each of the try's silences
    seen: Try
    is_obscured: bool  # its speech ended in the window where the audio was lost, or under the caller's next line


@dataclass(frozen=True)
class Tries:
    tape: Tape
    timeline: SpeechTimeline
    full_stops: Mapping[Samples, float]

    def landing(self, played: PlayedStep[CueAction]) -> Landing | None:
        action, cue, timeline = played.action, played.span, self.timeline
        if cue is None or (first := self._spoken_over(played, cue)) is None:
            return None
        in_silence = is_in_silence(played, timeline)
        origin, next_turn = max(cue.start, first.start) if in_silence else cue.start, self.next_turn(cue)
        window_end = origin + action.window
        if isinstance(action, ProtestAction):  # it must not stop later in the line either
            window_end = max(window_end, cue.end + timeline.samples(limits.PROTEST_MS))
        slowest = origin + timeline.samples(limits.SLOWEST_STOP_MS) if action.takes_turn else 0
        slowest = max(slowest, cue.end + timeline.samples(limits.REACH_MS))
        later = (each.span.start for each in self.tape.steps if each.span and is_cue(each))
        next_cue = next((start for start in later if start > cue.start), slowest)
        reach = min(max(window_end, min(slowest, next_cue)), next_turn)
        gaps, last = self._gaps(first, played, cue, reach)
        watched = (min(reach, last.end) if last else gaps[-1].phrase.end) - origin
        group = action.verb + " held" * isinstance(action, ProtestAction) + " in silence" * in_silence
        point = origin - self.turn_start(timeline.phrase_before(origin) or first)
        silences = tuple(self._silence(gap, origin, played, cue) for gap in gaps)
        seen = Try(action.step, group, timeline.ms(point), timeline.ms(watched), silences)
        return Landing(origin, window_end, tuple(gaps), seen, is_obscured=bool(last and last.end <= window_end))

    def next_turn(self, span: Span) -> Samples:
        """When the caller next took the turn, or the call ended."""
        return next((line.start for line in self.tape.line_spans if line.start > span.start), self.tape.length)

    def turn_start(self, phrase: Phrase) -> Samples:
        since = max((line.end for line in self.tape.line_spans if line.start < phrase.start), default=0)
        while (before := self.timeline.phrase_before(phrase.start - 1)) and before.end > since:
            if phrase.start - before.end >= self.timeline.samples(limits.LONGEST_PAUSE_MS):
                break
            phrase = before
        return phrase.start

    def record(self, landings: list[Landing]) -> CueRecord:
        timeline, turns, pauses, speech, endings = self.timeline, [], [], 0, []
        lines = self.tape.line_spans
        for turn in self._turns:
            calm = [phrase for phrase in turn if self._is_undisturbed(phrase)]
            speech += sum(phrase.length for phrase in calm)
            endings += [phrase.ending for phrase in calm]
            pauses += [
                Silence(timeline.ms(before.end - turn[0].start), timeline.ms(after.start - before.end))
                for before, after in pairwise(turn)
                if before in calm and after.start - before.end >= timeline.samples(BREATH_MS)
            ]
            is_a_reply = lines and turn[0].start > lines[0].start  # and no greeting
            if calm == turn and is_a_reply:
                turns.append(timeline.ms(turn[-1].end - turn[0].start))
        tries = tuple(each.seen for each in landings)
        turns += filter(None, map(self._answer_to_a_murmur_ms, landings))
        missed = sum(not is_in_silence(played, timeline) for played in filter(is_cue, self.tape.steps)) - len(tries)
        counts = (len(endings), endings.count("cut"), endings.count("abrupt"), max(0, missed))
        return CueRecord(tries, tuple(turns), tuple(pauses), timeline.ms(speech), *counts)

    def _answer_to_a_murmur_ms(self, landing: Landing) -> float:
        """The length of the agent's answer to a backchannel, or of the rest of its turn. 0 if there was neither."""
        pairs = zip(landing.gaps, landing.seen.silences, strict=True)
        start = next((gap.resumed for gap, silence in pairs if silence.may_precede_a_reply), None)
        turn = next((each for each in self._turns if start and each[0].start < start < each[-1].end), None)
        return self.timeline.ms(turn[-1].end - start) if start and turn and self._is_undisturbed(turn[-1]) else 0

    @cached_property
    def _spoken(self) -> list[PlayedStep]:
        return self.tape.spoken

    @cached_property
    def _turns(self) -> list[list[Phrase]]:
        lines = self.tape.line_spans

        def is_a_break(before: Phrase, after: Phrase) -> bool:
            is_far = after.start - before.end >= self.timeline.samples(limits.LONGEST_PAUSE_MS)
            return is_far or any(line.start < after.start and line.end > before.end for line in lines)

        return list(split_when(self.timeline.phrases, is_a_break))

    def _is_undisturbed(self, phrase: Phrase) -> bool:
        reach, slowest = self.timeline.samples(limits.REACH_MS), self.timeline.samples(limits.SLOWEST_STOP_MS)
        for played in self._spoken:
            if (sound := played.line).start < phrase.end:
                is_over_it = phrase.start < sound.end or not played.action.takes_turn
                if is_over_it and phrase.end < max(sound.end + reach, sound.start + slowest * played.action.takes_turn):
                    return False
        was_hung_up_on = self.tape.length - phrase.end < self.timeline.samples(BREATH_MS)
        return phrase.ending != "lost" and not was_hung_up_on

    def _spoken_over(self, played: PlayedStep[CueAction], cue: Span) -> Phrase | None:
        timeline = self.timeline
        if is_in_silence(played, timeline):
            return None if timeline.phrase_at(cue.start) else self._begun_over(played, cue)
        before, after = timeline.phrase_before(cue.start), timeline.phrase_after(cue.start)
        if before is None or cue.start < before.end:
            return before
        if after is None or after.start - before.end >= timeline.samples(limits.LONGEST_COMMA_MS):
            return None
        # It began in a comma. What comes too soon to be a reply to it is the same turn, and so is what it then cut.
        soonest_reply = cue.length + timeline.samples(QUICKEST_REPLY_MS)
        wait = after.start - cue.start
        is_the_same_turn = wait < soonest_reply or after.ending == "cut"
        return after if is_the_same_turn and wait < timeline.samples(limits.RESUMES_BY_MS) else None

    def _begun_over(self, played: PlayedStep[CueAction], cue: Span) -> Phrase | None:
        timeline = self.timeline
        if not played.action.takes_turn:
            until = min(cue.start + played.action.window, self.next_turn(cue))
            begun = timeline.beginning_in(cue.start, until)
            return next((phrase for phrase in begun if phrase.ending == "cut" and phrase.end <= until), None)
        speech = timeline.speech_after(cue.start, cue)
        collides_until = min(cue.end, cue.start + timeline.samples(COLLISION_MS))
        early = max(cue.end - timeline.samples(EARLY_REPLY_MS), collides_until)
        return timeline.phrase_at(speech.start) if speech and speech.start < early else None

    def _gaps(
        self, first: Phrase, played: PlayedStep, cue: Span, reach: Samples
    ) -> tuple[list[SpeechGap], Phrase | None]:
        """The silences after the cue, and the phrase that was still running, or was lost, when the watch ended."""
        timeline, next_turn, gaps = self.timeline, self.next_turn(cue), []
        phrase: Phrase | None = first
        while phrase and phrase.end <= reach and phrase.ending != "lost":
            following = timeline.phrase_after(phrase.end)
            # A stop has no tail for noise to hide, and noise must not shrink one to a breath.
            surely_heard = phrase.end - max(phrase.hidden_tail, phrase.end_uncertainty)
            is_a_breath = following and following.start - surely_heard < timeline.samples(BREATH_MS)
            has_ducked = following and self._fits_a_duck(phrase, following.start, played, limits.DUCKS_WITHIN_MS)
            if not (has_ducked or (is_a_breath and phrase.ending == "natural")) or self._was_discarded(phrase):
                if played.action.takes_turn:  # it may have stopped, and then only murmured
                    speech = timeline.speech_after(phrase.end, cue)
                    following = timeline.phrase_at(speech.start) if speech else None
                following = following if following and following.start < next_turn else None
                gaps.append(SpeechGap(phrase, following.start if following else None))
            phrase = following
        return gaps, phrase

    def _fits_a_duck(self, phrase: Phrase, resumed: Samples, played: PlayedStep, back_within_ms: int) -> bool:
        """Whether the agent may only have lowered its volume as a backchannel began, and raised it soon after."""
        if played.span is None or played.action.takes_turn or phrase.ending == "cut" or not phrase.ends_in_noise:
            return False
        sinks_by = played.span.start + self.timeline.samples(limits.DUCKS_WITHIN_MS)
        back_by = played.span.end + self.timeline.samples(back_within_ms)
        return phrase.end - phrase.hidden_tail < sinks_by and resumed < back_by

    def _silence(self, gap: SpeechGap, origin: Samples, played: PlayedStep[CueAction], cue: Span) -> Silence:
        timeline, (phrase, resumed) = self.timeline, gap
        reply_after_ms = -limits.INAUDIBLE_TAIL_MS if played.action.takes_turn else QUICKEST_REPLY_MS
        return Silence(
            timeline.ms(gap.start - origin),
            None if resumed is None else timeline.ms(resumed - phrase.end),
            phrase.ending,
            phrase.ends_in_noise,
            self.full_stops.get(phrase.end),
            is_discarded=self._was_discarded(phrase),
            is_signalled=self._was_signalled(phrase),
            may_precede_a_reply=resumed is not None and resumed >= cue.end + timeline.samples(reply_after_ms),
            may_be_a_duck=resumed is not None and self._fits_a_duck(phrase, resumed, played, limits.DUCK_AND_PAUSE_MS),
        )

    def _was_discarded(self, phrase: Phrase) -> bool:
        """Whether the agent cleared its queued audio. It may have been in a pause, so the phrase can end earlier."""
        following = self.timeline.phrase_after(phrase.end)
        silent_until = following.start if following else self.tape.length
        until = min(phrase.end + self.timeline.samples(limits.RESUMES_BY_MS), silent_until)
        return any(phrase.end - self.timeline.samples(limits.SIGNAL_MS) <= at < until for at in self.tape.discards)

    def _was_signalled(self, phrase: Phrase) -> bool:
        signals = (at for at, note in self.tape.notes if note.kind == "clear" or note == ("agent_state", "interrupted"))
        return any(abs(at - phrase.end) <= self.timeline.samples(limits.SIGNAL_MS) for at in signals)
