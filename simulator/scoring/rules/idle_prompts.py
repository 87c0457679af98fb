"""An idle prompt, such as "Are you still there?", shows that the agent takes the turn to be the caller's."""

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import MURMUR_MS, SpeechTimeline
from simulator.scoring.stock_phrases import asks_if_caller_is_there
from simulator.tape.actions import IDLE_MS


def is_a_prompt(phrase: Phrase, silent_since: Samples, timeline: SpeechTimeline) -> bool:
    has_waited = phrase.start - silent_since >= timeline.samples(IDLE_MS)
    return has_waited and asks_if_caller_is_there(phrase.english, timeline.language)


def prompt_in(reply: Span, silent_since: Samples, timeline: SpeechTimeline) -> Phrase | None:
    """The idle prompt with which the speech in that span opens, perhaps after a "Hello?"."""
    phrases = timeline.beginning_in(*reply)
    opening = phrases[:2] if phrases and phrases[0].length < timeline.samples(MURMUR_MS) else phrases[:1]
    prompt = next((each for each in opening if is_a_prompt(each, silent_since, timeline)), None)
    return prompt if prompt and prompt.start - phrases[0].end < timeline.samples(IDLE_MS) else None
