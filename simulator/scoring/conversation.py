"""A call as every metric and rule reads it. By convention, the variable is named `talk`.

It joins the tape (what the caller did) to the observations (what was heard of the agent), on one sample clock.
`timeline` holds the agent's phrases, and `turns` groups them. `exchanges` pairs each line or cue of the caller with
the agent's response. A line takes the turn. A cue is a sound aimed at a set moment of the agent's turn, and an
interrupt is both. A murmur is a short backchannel, such as "mm-hm".
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, wraps
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeVar, cast

from more_itertools import split_when

from simulator.audio.dsp.dtmf import Press
from simulator.audio.phrase import Phrase, gaps_between, text_of
from simulator.audio.samples import FRAME_MS, Samples, Span
from simulator.audio.timeline import BREATH_MS, SpeechTimeline
from simulator.scoring.exchanges import Exchange, SpokenKind, exchanges_of, with_signal
from simulator.scoring.observations import Judgement, Observations
from simulator.scoring.records import Blame, Finding
from simulator.scoring.rules.cues.outcomes import JudgedCue, Reaction, judge_cue
from simulator.scoring.rules.cues.record import CueRecord, Pool, pooled
from simulator.scoring.rules.cues.tries import Landing, Tries
from simulator.scoring.rules.false_starts import false_starts
from simulator.scoring.rules.idle_prompts import is_a_prompt
from simulator.scoring.rules.late_replies import without_prompts
from simulator.scoring.rules.opening import Opening, opening_of
from simulator.scoring.vocabulary import is_a_question, promises_more
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS, TURN_GAP_MS
from simulator.tape.actions import Action, CueAction, MachineAction, NamedRubric, SayAction, SpokenAction
from simulator.tape.inside import Arguments
from simulator.tape.tape import PlayedStep, Tape, is_cue

if TYPE_CHECKING:
    from simulator.scoring.checks.trials import Marked

_SAME_KEY_MS = 200
_SHORTEST_OUTAGE_MS = 300  # a word fits in it
_LONGEST_HANGOVER_MS = 2000  # a sender that leaves out silence has stopped by then
_SHORTEST_STOP_MS = 1000
_Found = TypeVar("_Found")


class JudgeQuestion(NamedTuple):
    """A question for the LLM judge. The answer is kept under the step and the key."""

    step: int
    key: str
    rubric: str
    scope: Span  # in which the phrases under review begin
    kind: Literal["pass", "score", "revision"] = "pass"
    named: NamedRubric | None = None


class Censor(NamedTuple):
    """What may be shown of the agent's own reports. Checks go by the whole of them."""

    heard: Callable[[str], str] = lambda text: text
    arguments: Callable[[Arguments | None], Arguments | None] = lambda args: args


@dataclass(frozen=True)
class Conversation:
    tape: Tape
    observed: Observations = field(default_factory=Observations)
    pool: Pool = ()  # what the run's other calls have shown of this agent
    mark_trials: "Callable[[Conversation], Iterable[Marked]] | None" = None  # by the rules in `suites/`
    censor: Censor = field(default_factory=Censor)
    judged: dict[object, Sequence[Any]] = field(default_factory=dict, init=False, repr=False)  # by `once_for_each_call`

    def having(self, **observed: object) -> "Conversation":
        return replace(self, observed=self.observed.model_copy(update=observed))

    @cached_property
    def timeline(self) -> SpeechTimeline:
        timeline = SpeechTimeline(self.tape.rate, self.observed.phrases, self.language)
        return replace(timeline, false_starts=false_starts(self.tape, timeline))

    def hinted(self, step: int) -> SpeechTimeline | None:
        phrases = self.observed.hinted.get(step)
        return None if phrases is None else SpeechTimeline(self.tape.rate, phrases, self.language)

    def judgement(self, step: int, subject: str) -> Judgement | None:
        return (self.observed.judgements or {}).get(step, {}).get(subject)

    @property
    def has_a_judge(self) -> bool:
        return self.observed.judgements is not None

    @property
    def language(self) -> str:
        return self.tape.language or "en"

    @cached_property
    def exchanges(self) -> list[Exchange]:
        known = pooled([*filter(None, [self.cue_record]), *self.pool])

        def judge(played: PlayedStep[CueAction], next_turn: Samples) -> Reaction:
            return judge_cue(JudgedCue(played, next_turn, self.tape, self.timeline, self._landings.get(played), known))

        tape, opening = self.tape, self.opening
        exchanges = exchanges_of(tape, self.timeline, judge, opening.until if opening.is_late else None)
        return [with_signal(each, tape, self.agent_keys) for each in without_prompts(exchanges, tape, self.timeline)]

    @cached_property
    def opening(self) -> Opening:
        return opening_of(self.tape, self.timeline, self.observed.tones)

    @cached_property
    def tries(self) -> Tries:
        return Tries(self.tape, self.timeline, self.observed.full_stops)

    @cached_property
    def _landings(self) -> dict[PlayedStep[CueAction], Landing]:
        cues = filter(is_cue, self.tape.steps)
        return {played: landing for played in cues if (landing := self.tries.landing(played))}

    @cached_property
    def cue_record(self) -> CueRecord | None:
        has_cues = any(map(is_cue, self.tape.steps))
        return self.tries.record(list(self._landings.values())) if has_cues else None

    @cached_property
    def agent_keys(self) -> list[Press]:
        """DTMF keys, from events and from tones. A gateway may send a key both ways, and it then counts once."""
        events, slack = self.tape.agent_keys, self.timeline.samples(_SAME_KEY_MS)

        def is_the_same(tone: Press, event: Press) -> bool:
            return tone.key == event.key and event.span.start - slack < tone.span.start < event.span.end + slack

        tones = [tone for tone in self.observed.keys if not any(is_the_same(tone, event) for event in events)]
        return sorted([*events, *tones], key=lambda press: press.span.start)

    @property
    def how_it_left(self) -> str:
        return "Transferred the call" if self.tape.ending.reason == "transferred" else "Hung up"

    @cached_property
    def spoken(self) -> list[Exchange]:
        """The caller's lines and cues, as far as they were played."""
        return [exchange for exchange in self.exchanges if exchange.span]

    @cached_property
    def cues(self) -> list[Exchange[CueAction]]:
        """Every try of each cue, played or not."""
        return [cast(Exchange[CueAction], each) for each in self.exchanges if is_cue(each.played)]

    @cached_property
    def lines(self) -> list[Exchange]:
        """The caller's turns, as far as they were spoken."""
        return [exchange for exchange in self.spoken if exchange.action.takes_turn]

    @property
    def unsaid(self) -> list[Action]:
        finished = {line.action.step for line in self.lines if line.is_whole}
        lines = (action for action in self.tape.actions if action.takes_turn and not self.is_excused(action))
        return [action for action in lines if action.step not in finished]

    def is_excused(self, action: Action) -> bool:
        """An optional line or a voicemail's greeting, in a call that the agent ended."""
        is_optional = isinstance(action, SayAction) and action.is_optional
        is_a_mailbox = isinstance(action, MachineAction) and action.takes_a_message
        return (is_optional or is_a_mailbox) and self.tape.ending.is_the_agents

    @cached_property
    def murmurs(self) -> list[Span]:
        """The agent's backchannels during the caller's lines."""
        found: list[Span] = []
        for exchange in self.lines:
            if exchange.collided or exchange.outcome == "held":
                continue
            for phrase in self.timeline.beginning_in(exchange.stop or exchange.line.start, exchange.line.end):
                if found and phrase.start < found[-1].end:
                    continue
                if not self.timeline.is_murmur(speech := self.timeline.breath_from(phrase), exchange.line):
                    break
                found.append(speech)
        return found

    @cached_property
    def turns(self) -> list[list[Phrase]]:
        """The agent's phrases, without murmurs and notices, split wherever the caller spoke or saw the turn end."""
        in_murmurs = {phrase for murmur in self.murmurs for phrase in self.timeline.beginning_in(*murmur)}
        phrases = [phrase for phrase in self.timeline.phrases[len(self.opening.notices) :] if phrase not in in_murmurs]
        partings = [each.line for each in self.spoken if each.parts_turns]
        partings += [each.span for each in self.tape.steps if each.span and not isinstance(each.action, SpokenAction)]
        partings += [*self.tape.thinking, *filter(None, [self.tape.control])]

        def is_a_break(before: Phrase, phrase: Phrase) -> bool:
            if any(parting.start <= phrase.start and parting.end >= before.end for parting in partings):
                return True
            return is_a_prompt(phrase, before.end, self.timeline) or self._was_left_to_the_caller(before, phrase)

        return list(split_when(phrases, is_a_break))

    def _was_left_to_the_caller(self, before: Phrase, phrase: Phrase) -> bool:
        """A recorded caller may stay silent after a finished turn. "One moment" does not finish a turn."""
        if self.tape.is_simulated or phrase.start - before.end < self.timeline.samples(TURN_GAP_MS):
            return False
        asks_to_wait = promises_more(before.english, self.language) and not is_a_question(before.text, self.language)
        return before.ending != "cut" and not asks_to_wait

    def outage_in(self, span: Span) -> Span | None:
        """The longest run of lost packets in the span, if it could hold a word. A stall loses no packets."""
        least, packets = self.timeline.samples(_SHORTEST_OUTAGE_MS), self.tape.packets
        if not packets or packets.longest_gap * FRAME_MS < _SHORTEST_OUTAGE_MS:
            return None
        outages = (hole for hole in self.tape.holes if hole.length >= least and hole.overlap(span))
        return max(outages, key=lambda hole: hole.length, default=None)

    @cached_property
    def dead_line(self) -> Span | None:
        """From the last packet to our hang-up, if packets had kept coming during the agent's earlier silences."""
        tape, phrases, samples = self.tape, self.timeline.phrases, self.timeline.samples
        if not (tape.packets and tape.packets.is_unbroken and tape.audio_until) or tape.ending.is_the_agents:
            return None
        dead = Span(tape.audio_until, tape.length)
        if dead.length < samples(_SHORTEST_STOP_MS) or any(hold.overlap(dead) for hold in tape.holds):
            return None
        silences = (gap.length for gap in gaps_between([*phrases, dead]))
        return dead if max(silences, default=0) > samples(_LONGEST_HANGOVER_MS) else None

    def undisturbed_until(self, line: Exchange) -> Samples:
        """When the caller next spoke, or was late to. What the agent does after that is not held against it."""
        return min([line.listened_until, *(each.start for each in self.tape.thinking if each.start > line.line.end)])

    def was_waited_for(self, line: Exchange, promise: Phrase) -> bool:
        """Whether the agent had its full time to go on after "one moment", or ended that wait itself."""
        until, timeline = self.undisturbed_until(line), self.timeline
        has_left = self.tape.agent_left_at(until)
        has_prompted = bool(timeline.beginning_in(promise.end, until))
        return has_left or has_prompted or until - promise.end >= timeline.samples(REPLY_TIMEOUT_MS - BREATH_MS)

    def of_kind(self, kind: type[SpokenKind]) -> list[Exchange[SpokenKind]]:
        return [cast(Exchange[SpokenKind], each) for each in self.exchanges if isinstance(each.action, kind)]

    def readings(self, action: Action, turn: Span) -> list[str]:
        """The transcript of that turn, and then its second, hinted transcript if this step has one."""
        hearings = [self.timeline, *filter(None, [self.hinted(action.step)])]
        return [text_of(timeline.beginning_in(*turn)) for timeline in hearings]

    def closing_of(self, dialogue: Action) -> PlayedStep[Action] | None:
        """The record of how a dialogue step ended. None if the call ended first."""
        closings = (played for played in self.tape.steps if played.decision)
        return next((played for played in closings if played.action.step == dialogue.step), None)

    @property
    def has_left_a_dialogue(self) -> bool:
        """Whether the caller gave up on a dialogue before its `until`, which ends the call."""
        return any(played.decision not in (None, "met") for played in self.tape.steps)

    def measured_cues(self, kind: type[SpokenKind]) -> list[Exchange[SpokenKind]]:
        return [exchange for exchange in self.of_kind(kind) if exchange.is_measured_cue]

    def onset_uncertainty(self, onset: Samples) -> Samples:
        phrase = self.timeline.phrase_at(onset)
        return phrase.start_uncertainty if phrase else 0

    def seconds(self, samples: Samples) -> str:
        return f"{self.timeline.ms(samples) / 1000:.1f} s"

    def finding(self, blame: Blame, at: Samples, message: str, step: int | None = None) -> Finding:
        return Finding(blame=blame, at_ms=self.timeline.ms(at), message=message, step=step, is_fault=blame == "agent")


def once_for_each_call(judge: Callable[[Conversation], Iterable[_Found]]) -> Callable[[Conversation], Sequence[_Found]]:
    """Caches a result for the call. Samples, events and verdict must agree, though a pattern may time out only once."""

    @wraps(judge)
    def kept(talk: Conversation) -> Sequence[_Found]:
        if judge not in talk.judged:
            talk.judged[judge] = tuple(judge(talk))
        return talk.judged[judge]

    return kept
