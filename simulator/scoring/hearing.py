"""From a call's saved audio to its score: takes out the echo, finds the agent's phrases, and transcribes them."""

import wave
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from simulator.audio.echo_removal import remove_echo
from simulator.audio.files import read_recording, resample
from simulator.audio.floor import Floor
from simulator.audio.levels import block_power, power_ratio
from simulator.audio.phrase import Phrase
from simulator.audio.phrase_finder import concealed, find_phrases
from simulator.audio.samples import Pcm, Signal, Span, to_signal
from simulator.caller.tape import RECORDING_FILE, Ending, Tape
from simulator.scoring.conversation import Conversation
from simulator.scoring.dialogues import judge_dialogues, turns_of_dialogues
from simulator.scoring.doubts import late_running
from simulator.scoring.exchanges import IDLE_MS
from simulator.scoring.expectations import scopes
from simulator.scoring.judge import with_judgements
from simulator.scoring.open_endings import settle_open_endings
from simulator.scoring.records import Score
from simulator.scoring.reply_rules import hints_for
from simulator.scoring.revisions import lacks_words, review_revisions, revision_scopes
from simulator.scoring.score import HELD_TO_THE_END, score_call, score_without_audio
from simulator.scoring.words import contains
from simulator.spec.errors import InputError
from simulator.spec.models import LanguageModel, Plugin
from simulator.spec.secrets import Secrets
from simulator.speech.failures import ModelFailed
from simulator.speech.recognition import transcribe

_AUDIBLE_ON_HOLD = power_ratio(-45)
_LONGEST_PROMPT_MS = 5000
_MOST_MISSING_S = 0.1  # of a recording's end


@dataclass(frozen=True)
class Rules:
    waived: Collection[str] = ()  # rates that a threshold judges, in place of the rule that one miss fails
    transcribe: bool = False  # more than what `expect` checks
    needs_words: bool = False  # of the whole call, for a metric
    limits: tuple[tuple[str, str], ...] = ()  # thresholds for which one bad sample is worth a finding
    judge: LanguageModel | None = None
    recogniser: Plugin | None = None  # else Whisper
    secrets: Secrets = field(default_factory=Secrets)

    @property
    def thresholded(self) -> set[str]:
        """The metrics whose findings are misses that a threshold must see."""
        return {*self.waived, *(metric for metric, _ in self.limits)}


def score_folder(folder: Path, tape: Tape, rules: Rules, recording: str = RECORDING_FILE) -> Score:
    try:
        channels, rate = read_recording(folder / recording)
    except (OSError, EOFError, ValueError, wave.Error):
        if tape.ending.reason in HELD_TO_THE_END:
            raise
        return score_without_audio(tape)
    talk = understood(tape, channels, rate, rules)
    return score_call(talk, rules.waived, rules.limits)


def understood(tape: Tape, channels: Pcm, rate: int, rules: Rules) -> Conversation:
    caller, agent = (resample(to_signal(channel), rate, tape.rate) for channel in channels.T)
    tape = tape.model_copy(update={"length": tape.length or len(agent)})  # a crash leaves only the recording
    recorded_s, length_s = len(agent) / tape.rate, tape.length / tape.rate
    if tape.ending.reason in HELD_TO_THE_END and recorded_s < length_s - _MOST_MISSING_S:
        why = f"The recording holds only {recorded_s:.1f} s of the call's {length_s:.1f} s."
        tape.ending = Ending("simulator_error", why)
    talk, is_judged = hear(tape, caller, agent), tape.ending.reason in HELD_TO_THE_END
    # A call in which we ran late is not measured, and a machine that is behind should not start Whisper for it.
    talk = settle_open_endings(talk) if is_judged and not late_running(talk) else talk
    try:
        talk = with_words(talk, rules) if is_judged or rules.secrets else talk
        talk = with_second_hearings(talk) if is_judged and not rules.recogniser else talk
    except ModelFailed as failure:
        return replace(talk, failure=str(failure))
    return with_judgements(talk, rules.judge, rules.secrets) if rules.judge and is_judged else talk


def hear(tape: Tape, caller: Signal, agent: Signal) -> Conversation:
    agent, echo = remove_echo(agent, caller, tape.rate, sent_is_ours=tape.is_simulated)
    on_hold = [agent[start:end] for start, end in tape.holds if end - start > tape.rate // 10]
    had_sound_on_hold = any(block_power(sound, tape.rate).max() > _AUDIBLE_ON_HOLD for sound in on_hold if len(sound))
    agent = agent.copy() if tape.holds else agent
    for start, end in tape.holds:  # music or an announcement is no reply
        agent[start:end] = 0
    is_whole = tape.ending.is_the_agents
    phrases = find_phrases(agent, tape.rate, tape.holes, echo, is_whole=is_whole, is_opus=tape.is_opus)
    return Conversation(
        tape, Floor(tape.rate, phrases), caller, concealed(agent, tape.rate, tape.holes), echo, had_sound_on_hold
    )


def _possible_prompts(talk: Conversation) -> list[Phrase]:
    """A short reply that came late may only ask whether we are there."""
    floor = talk.floor
    late = [line for line in talk.lines if line.reply and line.reply - line.line.end >= floor.samples(IDLE_MS)]
    phrases = (phrase for line in late for phrase in floor.beginning_in(line.line.end, line.listened_until)[:2])
    return [phrase for phrase in phrases if phrase.length < floor.samples(_LONGEST_PROMPT_MS)]


def with_words(talk: Conversation, rules: Rules) -> Conversation:
    """A turn that is checked is transcribed on its own, so that its words do not depend on what else is."""
    floor = talk.floor
    checked = [floor.beginning_in(*scope) for action, scope in scopes(talk).items() if action.checks_words]
    checked += [floor.beginning_in(*scope) for scope in revision_scopes(talk).values()]
    in_pauses = [e for e in talk.exchanges if e.action.anchor == "agent_pause" and not e.action.takes_turn]
    distracted_until = max((cue.listened_until for cue in talk.measured_cues("distract") + in_pauses), default=0)
    heard: dict[Phrase, Phrase] = {}

    def add(groups: list[list[Phrase]]) -> None:
        for group in groups:
            if new := [phrase for phrase in group if phrase not in heard]:
                texts = transcribe(talk.agent_audio, floor.rate, new, talk.tape.language, rules.recogniser)
                heard.update(zip(new, texts, strict=True))

    add(sorted(checked, key=len))
    add([floor.beginning_in(turns[0].start, turns[-1].end) for turns in turns_of_dialogues(talk).values()])
    has_trials = any(action.is_on_trial for action in talk.tape.actions)
    add([floor.phrases] if rules.transcribe or rules.needs_words or rules.judge or rules.secrets or has_trials else [])
    with suppress(InputError):  # with no model, the sound has the last word
        add([floor.beginning_in(0, distracted_until), _possible_prompts(talk)])
    return replace(talk, floor=Floor(talk.tape.rate, [heard.get(phrase, phrase) for phrase in talk.floor.phrases]))


def with_second_hearings(talk: Conversation) -> Conversation:
    """Before the agent fails for words that it did not say, Whisper is told which they are, and listens again."""
    language, missed = talk.tape.language, {}
    for action, scope in scopes(talk).items():
        heard = talk.readings(action, scope)[0]
        if any(kind == "contains" and not contains(heard, wanted, language or "en") for kind, wanted in action.checks):
            missed[action] = scope
    for action in (check.action for check in judge_dialogues(talk) if not check.is_met):
        turns = turns_of_dialogues(talk)[action]
        missed[action] = Span(turns[0].start, turns[-1].end)
    in_doubt = {each.result.step for each in review_revisions(talk) if lacks_words(each.result.by_rules)}
    missed |= {action: scope for action, scope in revision_scopes(talk).items() if action.step in in_doubt}
    hinted = {}
    for action, scope in missed.items():
        if (hints := hints_for(action)) and (phrases := talk.floor.beginning_in(*scope)):
            hinted[action.step] = Floor(
                talk.tape.rate, transcribe(talk.agent_audio, talk.tape.rate, phrases, language, None, hints)
            )
    return replace(talk, hinted=hinted)
