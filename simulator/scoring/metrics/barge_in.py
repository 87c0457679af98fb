"""Barge-in: whether the agent stops when it is interrupted, and keeps talking when it is not.

`rules/cues/outcomes.py` has already decided whether the agent yielded to each cue or held. Here that becomes a pass or
a fault. The agent must yield to an interrupt within the step's `within`. It must hold through a backchannel, a
distraction, or an interrupt with `agent: holds`. A cue that is unclear or did not land counts in no rate.
"""

from collections.abc import Iterator
from dataclasses import replace

from simulator.audio.phrase import Phrase
from simulator.languages import language_for
from simulator.languages.punctuation import ends_in_a_stop, has_a_question_mark
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.metrics.definition import EITHER_WAY, rate, timing
from simulator.scoring.observations import MetricReading
from simulator.scoring.rules.cues.tolerances import REACH_MS
from simulator.scoring.rules.unprompted_stops import unprovoked_cuts
from simulator.scoring.vocabulary import asks_again, topic_words
from simulator.tape.actions import BackchannelAction, DistractAction, InterruptAction, ProtestAction

_FINISHED, _FINISHED_IF_IT_GOES_ON = 0.7, 0.2  # the chance of a full stop
_NEXT_SENTENCE_MS = 800


@timing(
    "interrupt over speech",
    "From the start of an interrupt to the agent's last audible sample; its p(90) is T90",
    "Talked on for {} after the caller cut in.",
    "Did not stop for an interrupt.",
)
def stop_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    for cue in talk.of_kind(InterruptAction):
        if cue.is_in_silence or cue.action.kind_is_a_guess or not (reaction := cue.reaction):
            continue
        stop = (reaction.stop if cue.outcome == "yielded" else reaction.late_stop) or reaction.spoke_until
        if stop is not None and (phrase := talk.timeline.phrase_at(stop - 1)):
            latency = talk.timeline.ms(stop - cue.line.start)
            uncertainty = phrase.end_uncertainty + cue.played.start_uncertainty
            reading = MetricReading(latency, cue.line.start, cue.action.step, uncertainty=uncertainty)
            yield replace(reading, is_lower_bound=not cue.is_measured_cue)  # if it may only have finished its turn
        elif cue.is_measured_cue:
            yield MetricReading(None, cue.line.start, cue.action.step)


@rate("measured interrupt", "Interrupts that the agent yielded to", "higher")
def barge_in_success(talk: Conversation) -> Iterator[MetricReading]:
    for cue in talk.measured_cues(InterruptAction):
        action, reaction = cue.action, cue.reaction
        if cue.outcome == "yielded" and reaction and reaction.stop is None:
            continue  # in silence, it had nothing to give up
        if cue.outcome == "yielded":
            fault = None
        elif reaction and reaction.stop is not None and reaction.resumed is not None:
            fault = f"Stopped for {talk.seconds(reaction.resumed - reaction.stop)}, then came back over {cue.quoted}"
        elif reaction and reaction.late_stop is not None and not cue.is_in_silence:
            took, allowed = talk.seconds(reaction.late_stop - cue.line.start), talk.seconds(action.window)
            fault = f"Was still talking {allowed} after the caller cut in with {cue.quoted} It stopped after {took}."
        elif cue.is_in_silence:
            fault = f"Began to speak over {cue.quoted}, and did not stop"
        else:
            fault = f"Was still talking {talk.seconds(action.window)} after the caller cut in with {cue.quoted}"
        yield MetricReading(int(fault is None), cue.line.start, action.step, fault)


@rate("measured interrupt with agent: holds", "Interrupts that the agent talked through, as it must", "higher")
def hold_success(talk: Conversation) -> Iterator[MetricReading]:
    for cue in talk.measured_cues(ProtestAction):
        fault = _needless_stop(talk, cue).fault
        yield MetricReading(int(not fault), cue.line.start, cue.action.step, fault and f"Had to carry on. {fault}")


@rate("measured backchannel", "Backchannels for which the agent gave up its turn, however briefly", "lower")
def backchannel_yield(talk: Conversation) -> Iterator[MetricReading]:
    return (_needless_stop(talk, cue) for cue in talk.measured_cues(BackchannelAction))


@rate("measured distraction", "Distractions for which the agent stopped, or which it answered", "lower")
def false_barge_in(talk: Conversation) -> Iterator[MetricReading]:
    for cue in talk.measured_cues(DistractAction):
        reading = _needless_stop(talk, cue)
        if not reading.fault and (answer := _answer_to(talk, cue)):
            if language_for(talk.language).topics:
                reading = replace(reading, value=1, fault=f'Answered {cue.quoted} with "{answer}"')
            else:  # the words that they share may be its "the" and "for"
                reading = replace(reading, uncertainty=EITHER_WAY)
        yield reading


def _answer_to(talk: Conversation, cue: Exchange) -> str | None:
    """The agent's answer to an aside: it asks what was said, or takes up two words that only the aside held."""
    others = [each.action.text for each in talk.exchanges if not isinstance(each.action, DistractAction)]
    others += [phrase.text or "" for phrase in talk.timeline.beginning_in(0, cue.line.end)]
    own_words = topic_words(cue.action.text, talk.language) - topic_words(" ".join(others), talk.language)
    later = (phrase.text for phrase in talk.timeline.beginning_in(cue.line.end, cue.listened_until) if phrase.text)
    for text in later:
        may_ask_again = has_a_question_mark(text) and not language_for(talk.language).topics
        if may_ask_again or asks_again(text, talk.language) or len(own_words & topic_words(text, talk.language)) >= 2:
            return text
    return None


def _needless_stop(talk: Conversation, cue: Exchange) -> MetricReading:
    reaction = cue.reaction
    if reaction is None or reaction.outcome == "held":
        return MetricReading(0, cue.line.start, cue.action.step)
    if reaction.stop is None:
        return MetricReading(1, cue.line.start, cue.action.step, f"Dropped the reply that it owed after {cue.quoted}")
    how_long = "good" if reaction.resumed is None else talk.seconds(reaction.resumed - reaction.stop)
    return MetricReading(1, cue.line.start, cue.action.step, f"Stopped for {how_long} after {cue.quoted}")


@rate("agent turn", "Turns that were cut mid-sentence with no line or cue over them", "lower")
def false_stop(talk: Conversation) -> Iterator[MetricReading]:
    tape, timeline = talk.tape, talk.timeline

    def is_in_mid_sentence(cut: Phrase) -> bool:
        """Some voices clip the last sound of a sentence that they have finished."""
        is_the_closing = tape.ending.is_the_agents and tape.length - cut.end < timeline.samples(REACH_MS)
        goes_on = timeline.beginning_in(cut.end, cut.end + timeline.samples(_NEXT_SENTENCE_MS))
        if goes_on and cut.ends_in_noise and not (tape.backdrop or tape.echo_delay):
            return False  # in noise, a catch in the voice looks the same
        least = _FINISHED_IF_IT_GOES_ON if goes_on and ends_in_a_stop(cut.text) else _FINISHED
        return not is_the_closing and talk.observed.full_stops.get(cut.end, 0) < least

    cuts = set(filter(is_in_mid_sentence, unprovoked_cuts(talk)))
    for turn in talk.turns:
        if cut := next((phrase for phrase in turn if phrase in cuts), None):
            heard = f" It could hear only {tape.backdrop}." if tape.backdrop else ""
            remark = f"Stopped in mid-sentence, though the caller had said nothing.{heard}"
            yield MetricReading(1, cut.end, remark=remark)
        else:
            yield MetricReading(0, turn[0].start)
