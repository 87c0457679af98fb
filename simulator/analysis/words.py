"""Transcribes the agent's phrases, as far as the call's checks and metrics need their words."""

from contextlib import suppress

from simulator.analysis.rules import Rules
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal, Span
from simulator.scoring.conversation import Conversation
from simulator.scoring.dialogues import judge_dialogues, turns_of_dialogues
from simulator.scoring.expectations import scopes
from simulator.scoring.false_starts import begun_in_pauses
from simulator.scoring.prompts import IDLE_MS
from simulator.scoring.reply_rules import hints_for
from simulator.scoring.revisions import lacks_words, review_revisions, revision_scopes
from simulator.scoring.words import contains
from simulator.spec.errors import InputError
from simulator.speech.recognition import transcribe

_LONGEST_PROMPT_MS = 5000


def _possible_prompts(talk: Conversation) -> list[Phrase]:
    """A short reply that came late may only ask whether we are there."""
    floor = talk.floor
    late = [line for line in talk.lines if line.reply and line.reply - line.line.end >= floor.samples(IDLE_MS)]
    phrases = (phrase for line in late for phrase in floor.beginning_in(line.line.end, line.listened_until)[:2])
    return [phrase for phrase in phrases if phrase.length < floor.samples(_LONGEST_PROMPT_MS)]


def _possible_false_starts(talk: Conversation) -> list[Phrase]:
    short = begun_in_pauses(talk.tape, talk.floor) if talk.is_english else []
    return [phrase for phrase, went_on in short if phrase.end > went_on and phrase.ending != "cut"]


def with_words(talk: Conversation, audio: Signal, rules: Rules) -> Conversation:
    """A turn that is checked is transcribed on its own, so that its words do not depend on what else is."""
    floor = talk.floor
    checked = [floor.beginning_in(*scope) for action, scope in scopes(talk).items() if action.checks_words]
    checked += [floor.beginning_in(*scope) for scope in revision_scopes(talk).values()]
    in_pauses = [e for e in talk.exchanges if e.action.anchor == "agent_pause" and not e.action.takes_turn]
    distracted_until = max((cue.listened_until for cue in talk.measured_cues("distract") + in_pauses), default=0)
    heard: dict[Phrase, Phrase] = {}

    def add(groups: list[list[Phrase]]) -> None:
        for group in groups:
            if new := [phrase for phrase in group if phrase not in heard and phrase.text is None]:
                texts = transcribe(audio, floor.rate, new, talk.tape.language, rules.recogniser)
                heard.update(zip(new, texts, strict=True))

    add(sorted(checked, key=len))
    add([floor.beginning_in(turns[0].start, turns[-1].end) for turns in turns_of_dialogues(talk).values()])
    has_trials = any(action.is_on_trial for action in talk.tape.actions)
    add([floor.phrases] if rules.transcribe or rules.needs_words or rules.judge or rules.secrets or has_trials else [])
    with suppress(InputError):  # with no model, the sound has the last word
        add([floor.beginning_in(0, distracted_until), _possible_prompts(talk), _possible_false_starts(talk)])
    return talk.having(phrases=[heard.get(phrase, phrase) for phrase in floor.phrases])


def with_second_hearings(talk: Conversation, audio: Signal) -> Conversation:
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
            known = talk.observed.hinted.get(action.step, [])
            is_known = [each.start for each in known] == [each.start for each in phrases]
            hinted[action.step] = (
                known if is_known else transcribe(audio, talk.tape.rate, phrases, language, None, hints)
            )
    return talk.having(hinted=hinted)
