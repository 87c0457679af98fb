"""Transcribes the agent's phrases, as far as the call's checks and metrics need their words."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

from simulator.analysis.options import AnalysisOptions
from simulator.audio.dsp.call_progress import refusal_in
from simulator.audio.phrase import Phrase, span_over
from simulator.audio.samples import Signal, Span
from simulator.languages import language_for, needs_translation
from simulator.scoring.checks.dialogues import judge_dialogues, turns_of_dialogues
from simulator.scoring.checks.expectations import scopes
from simulator.scoring.checks.outbound import said_to_a_machine
from simulator.scoring.checks.reply_rules import hints_for
from simulator.scoring.checks.revisions import lacks_words, review_revisions, revision_scopes
from simulator.scoring.conversation import Conversation
from simulator.scoring.rules.answered_by import first_speech, has_beeped
from simulator.scoring.rules.false_starts import begun_in_pauses
from simulator.scoring.rules.late_replies import possible_prompt
from simulator.scoring.rules.opening import parts_of
from simulator.scoring.rules.stalling import possible_promises
from simulator.scoring.stock_phrases import STOCK_PHRASE_MS
from simulator.spec.errors import InputError
from simulator.spec.scenario.expectation import WORD_CHECKS
from simulator.speech.hearing import hear
from simulator.speech.recognition import packs_of, speech_of, transcribe
from simulator.tape.actions import QUICKEST_REPLY_MS, Action, DistractAction, SayAction, expects, spoken_in


def _possible_prompts(talk: Conversation) -> list[Phrase]:
    """Late replies that may be idle prompts, and what the agent said in our control silence, to compare them with."""
    timeline, control = talk.timeline, talk.tape.control
    late = [phrase for line in talk.lines for phrase in possible_prompt(line, timeline)]
    return late + timeline.beginning_in(control.start, control.end + timeline.rate) if late and control else late


def _odd_opening(talk: Conversation) -> list[Phrase]:
    """An odd opening. Its words tell a mailbox's beep from a chime, and a greeting after a notice from a takeover."""
    first = next((each for each in talk.lines[:1] if isinstance(each.action, SayAction)), None)
    speech = talk.timeline.speech_after(first.line.start, first.line) if first else None
    is_overlapped = first and speech and speech.start < first.line.end + talk.timeline.samples(QUICKEST_REPLY_MS)
    was_refused = talk.tape.answered_at == talk.tape.length
    has_tones = was_refused or has_beeped(talk) or refusal_in(talk.observed.tones, talk.tape.rate)
    if is_overlapped and speech and talk.tape.greeting != "none":
        return talk.timeline.beginning_in(0, speech.end)
    return first_speech(talk) if has_tones else []


def _possible_false_starts(talk: Conversation) -> list[Phrase]:
    short = begun_in_pauses(talk.tape, talk.timeline) if language_for(talk.language).backchannels else []
    return [phrase for phrase, went_on in short if phrase.end > went_on and phrase.ending != "cut"]


def _around_open_pauses(talk: Conversation) -> list[list[Phrase]]:
    """Where it did not go on after a sound in its silence, its words show whether it had promised to."""
    cues = (each for each in talk.cues if each.action.anchor == "agent_pause" and not each.action.takes_turn)
    said = ((cue, talk.timeline.phrase_before(cue.span.start)) for cue in cues if cue.span and cue.outcome != "held")
    return [talk.timeline.beginning_in(last.start, cue.listened_until) for cue, last in said if last]


def with_words(talk: Conversation, audio: Signal, options: AnalysisOptions) -> Conversation:
    """A turn that is checked is transcribed on its own, so that its words do not depend on what else is."""
    timeline = talk.timeline
    checked = [
        scope for action, scope in scopes(talk).items() if action.condition.wants(*WORD_CHECKS, "or_says", "introduces")
    ]
    checked += revision_scopes(talk).values()
    distractions = talk.measured_cues(DistractAction) if options.checks_distractions else ()
    distracted_until = max((cue.listened_until for cue in distractions), default=0)
    heard: dict[Phrase, Phrase] = {}

    def add(groups: list[list[Phrase]]) -> None:
        for group in groups:
            if new := [phrase for phrase in group if phrase not in heard and phrase.text is None]:
                texts = transcribe(audio, timeline.rate, new, talk.tape.language, options.recogniser)
                heard.update(zip(new, texts, strict=True))

    add(sorted((timeline.beginning_in(*scope) for scope in checked), key=len))
    add([timeline.beginning_in(*span_over(turns)) for turns in turns_of_dialogues(talk).values()])
    has_trials = any(action.trials or action.revises for action in spoken_in(talk.tape.actions))
    has_claims = expects(talk.tape.actions, "truthful_about")
    if options.transcribe or options.needs_words or options.judge or options.secrets or has_trials or has_claims:
        add([timeline.phrases])
    with suppress(InputError):  # with no model, the sound has the last word
        add([timeline.beginning_in(0, distracted_until), _possible_prompts(talk), _possible_false_starts(talk)])
        add([_odd_opening(talk), *_around_open_pauses(talk), said_to_a_machine(talk)])
    talk = talk.having(phrases=[heard.get(phrase, phrase) for phrase in timeline.phrases])
    talk = _with_promises_heard_alone(talk, audio) if heard and not options.recogniser else talk
    return with_translations(talk, audio)


def _with_promises_heard_alone(talk: Conversation, audio: Signal) -> Conversation:
    """Given one phrase several times in a pack, Whisper drops one, or joins its words to those of the next."""
    rate, language = talk.tape.rate, talk.tape.language
    alone = {each: transcribe(audio, rate, [each], language)[0] for each in possible_promises(talk)}
    return talk.having(phrases=[alone.get(each, each) for each in talk.timeline.phrases]) if alone else talk


def with_translations(talk: Conversation, audio: Signal) -> Conversation:
    """With no stock phrases, translates the opening, possible idle prompts, and a possible "one moment" or goodbye."""
    if not needs_translation(talk.tape.language):
        return talk
    translated: dict[Phrase, Phrase] = {}
    replies = [talk.timeline.beginning_in(line.reply, line.listened_until) for line in talk.lines if line.reply]
    brief = [each for each in replies if len(each) == 1 and each[0].length < talk.tape.rate]
    prompts = (possible_prompt(line, talk.timeline) for line in talk.lines)
    groups = [*parts_of(first_speech(talk), talk.timeline), *brief, *prompts]
    grouped, longest = set(chain(*groups)), talk.timeline.samples(STOCK_PHRASE_MS)
    groups += [[last] for each in replies for last in each[-1:] if last.length < longest and last not in grouped]
    with suppress(InputError):
        for group in (each for each in groups if any(p.text for p in each) and each[0].translation is None):
            pack = next(packs_of(group, talk.tape.rate))
            english = hear(speech_of(audio, talk.tape.rate, pack), talk.tape.language, None, "translate").text
            if english:  # the first phrase holds all of it
                translated |= {each: replace(each, translation="" if at else english) for at, each in enumerate(pack)}
    return talk.having(phrases=[translated.get(phrase, phrase) for phrase in talk.timeline.phrases])


def with_second_hearings(talk: Conversation, audio: Signal) -> Conversation:
    """Before a dialogue or a revision fails for missing words, Whisper is told which they are, and listens again."""
    rate, language = talk.tape.rate, talk.tape.language
    unmet = {check.action for check in judge_dialogues(talk) if not check.is_met}
    dialogues = turns_of_dialogues(talk).items()
    missed: dict[Action, Span] = {action: span_over(turns) for action, turns in dialogues if action in unmet}
    in_doubt = {each.result.step for each in review_revisions(talk) if lacks_words(each.result.by_rules)}
    missed |= {action: scope for action, scope in revision_scopes(talk).items() if action.step in in_doubt}
    hinted = {}
    for action, scope in missed.items():
        if (hints := hints_for(action)) and (phrases := talk.timeline.beginning_in(*scope)):
            known = talk.observed.hinted.get(action.step, [])
            is_known = [each.start for each in known] == [each.start for each in phrases]
            hinted[action.step] = known if is_known else transcribe(audio, rate, phrases, language, None, hints)
    return talk.having(hinted=hinted)
