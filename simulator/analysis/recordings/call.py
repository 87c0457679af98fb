"""From audio files to a conversation that can be scored."""

from dataclasses import dataclass, replace
from pathlib import Path

from simulator.analysis import words
from simulator.analysis.call import save_observations, with_custom_readings
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.recordings.channels import Channels
from simulator.analysis.recordings.sides import AgentChannel, ChannelName, Side, find_agent
from simulator.analysis.recordings.steps import LOST_SOUND_MS, steps_of, tape_of
from simulator.analysis.second_opinions import with_unclear_turns_heard_again
from simulator.analysis.sentences import with_full_stops
from simulator.analysis.sound import observations_of
from simulator.audio.codecs.files import write_recording
from simulator.audio.dsp.echo_removal import remove_echo
from simulator.audio.dsp.tones import find_tones, without_tones
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal
from simulator.audio.timeline import MURMUR_MS, SpeechTimeline
from simulator.audio.vad.offline import find_phrases
from simulator.scoring.conversation import Conversation
from simulator.scoring.vocabulary import is_murmur, objects
from simulator.spec.config.models import Plugin
from simulator.spec.errors import InputError
from simulator.speech import recognition
from simulator.speech.cache import digest_of
from simulator.speech.failures import ModelFailed
from simulator.tape.tape import RECORDING_FILE

_NEAR_AN_OVERLAP_MS = 1500
_PLAINLY_A_LINE_MS = 2500
_ENOUGH_FOR_A_LANGUAGE_S = 8


@dataclass(frozen=True)
class RecordedCall:
    talk: Conversation
    caller_audio: Signal  # both as they were recorded
    agent_audio: Signal
    agent_channel: AgentChannel | None
    warnings: list[str]

    @property
    def fingerprint(self) -> str:
        return digest_of(self.caller_audio)[:12]

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        write_recording(folder / RECORDING_FILE, self.caller_audio, self.agent_audio, self.talk.tape.rate)
        self.talk.tape.save(folder)
        save_observations(self.talk, folder)


@dataclass(frozen=True)
class RecordingOptions:
    source: str
    agent_channel: ChannelName | None  # None: find out
    language: str | None  # None: detect it
    transcribe: bool
    needs_words: bool
    recogniser: Plugin | None = None


def read_call(channels: Channels, how: RecordingOptions) -> RecordedCall:
    left, right, rate = channels
    cleaned = [remove_echo(left, right, rate), remove_echo(right, left, rate)]
    tones = [find_tones(audio, rate) for audio, _ in cleaned]
    sides = [
        Side(audio, rate, find_phrases(without_tones(audio, rate, own), rate, (), echo))
        for (audio, echo), own in zip(cleaned, tones, strict=True)
    ]
    warnings, failure = [], ""
    try:
        sides = with_words(sides, how)
    except ModelFailed as error:
        failure = str(error)
    except InputError as error:
        if how.needs_words or how.language or how.recogniser:
            raise
        warnings.append(f"There are no transcripts: {error}")
    found = None if how.agent_channel else find_agent(sides[0], sides[1], how.source)
    agent_index = int((found.channel if found else how.agent_channel) == "right")
    agent, caller = sides[agent_index], sides[1 - agent_index]
    if any(phrase.ends_in_noise for phrase in caller.phrases):
        warnings.append(
            "Noise behind the caller hides where their lines end, so reply latencies can read "
            f"{LOST_SOUND_MS} ms long, or more. A threshold that this could decide is inconclusive."
        )
    timeline = SpeechTimeline(rate, agent.phrases, agent.language or how.language)
    tape = tape_of(steps_of(caller.phrases, timeline, len(left)), timeline, len(left))
    observed = observations_of(agent.phrases, tones[agent_index], agent.audio, rate, cleaned[agent_index][1])
    talk = Conversation(tape, observed).having(failure=failure)
    try:
        talk = talk if failure else words.with_words(talk, agent.audio, AnalysisOptions(recogniser=how.recogniser))
    except ModelFailed as error:
        talk = talk.having(failure=str(error))
    talk = with_unclear_turns_heard_again(with_full_stops(talk, agent.audio), agent.audio)
    talk = with_custom_readings(talk, caller.audio, agent.audio)
    as_recorded = (left, right) if agent_index else (right, left)
    return RecordedCall(talk, *as_recorded, found, warnings)


def with_words(sides: list[Side], how: RecordingOptions) -> list[Side]:
    """Transcribes both sides. Short overlaps are always included, since their words say what kind of cue they were."""
    in_full = how.transcribe or how.needs_words
    wanted = [side.phrases if in_full else _short_overlaps(side, other) for side, other in (sides, sides[::-1])]
    if not in_full and how.agent_channel:
        wanted[how.agent_channel == "right"] = []
    if not any(wanted):
        return sides
    languages = [how.language] * len(sides)
    if not how.recogniser:
        recognition.prepare(how.language)
        languages = languages if how.language else _languages_of(sides)
    heard = []
    for index, (side, phrases, language) in enumerate(zip(sides, wanted, languages, strict=True)):
        texts = recognition.transcribe(side.audio, side.rate, phrases, language, how.recogniser)
        known = dict(zip(phrases, texts, strict=True))
        may_be_the_caller = how.agent_channel != ("left", "right")[index]
        if len(phrases) > 1 and may_be_the_caller and not how.recogniser:
            for each in _short_overlaps(side, sides[1 - index]):
                known[each] = _heard_alone(side, known[each], language)
        heard.append(replace(side, phrases=[known.get(phrase, phrase) for phrase in side.phrases], language=language))
    return heard


def _languages_of(sides: list[Side]) -> list[str | None]:
    """A caller may speak one and the agent another. A side that says little is taken to speak the other's."""
    seconds = [sum(phrase.length for phrase in side.phrases) / side.rate for side in sides]
    found = {
        place: recognition.language_of(side.audio, side.rate, side.phrases)
        for place, side in enumerate(sides)
        if seconds[place] >= min(_ENOUGH_FOR_A_LANGUAGE_S, max(seconds))
    }
    return [found.get(place) or found[1 - place] for place in range(len(sides))]


def _heard_alone(side: Side, phrase: Phrase, language: str | None) -> Phrase:
    """Among other phrases, Whisper fits a lone word to them: "Uh-huh" becomes "but"."""
    if phrase.length >= side.rate * MURMUR_MS // 1000 or is_murmur(phrase.text or "", language):
        return phrase
    (alone,) = recognition.transcribe(side.audio, side.rate, [phrase], language)
    return alone if is_murmur(alone.text or "", language) or objects(alone.text or "", language) else phrase


def _short_overlaps(side: Side, other: Side) -> list[Phrase]:
    timeline = SpeechTimeline(other.rate, other.phrases)
    return [
        phrase
        for phrase in side.phrases
        if phrase.length < timeline.samples(_PLAINLY_A_LINE_MS)
        and (running := timeline.phrase_before(phrase.start))
        and phrase.start < running.end + timeline.samples(_NEAR_AN_OVERLAP_MS) * 0.9
    ]
