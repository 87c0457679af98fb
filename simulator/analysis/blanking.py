"""Scores a call that may hold a secret from its sealed recording, and only then stores it, masked and blanked."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from simulator.analysis.call import observe
from simulator.analysis.rules import Rules
from simulator.audio.dtmf import Press, find_presses
from simulator.audio.files import write_recording
from simulator.audio.samples import Signal, Span, to_signal
from simulator.audio.sealed import read_sealed
from simulator.caller.script import Action, Condition, Revision
from simulator.caller.tape import MAX_RECORDING_RATE, RECORDING_FILE, SEALED_FILE, Deed, Tape
from simulator.scoring.conversation import Conversation
from simulator.scoring.cues.record import Pool
from simulator.scoring.masking import masked_floor, masked_text, masked_together
from simulator.scoring.records import Score
from simulator.scoring.score import score_call, score_without_audio
from simulator.spec.secrets import MASK, Secrets
from simulator.speech.synthetic import mumble

_MARGIN_MS = 100
_FAINT_ECHO_MS = 1000  # one that is too weak to be found can still be turned up, and heard
_NEXT_DIGIT_MS = 1000
_DYING_AWAY_MS = 200  # else it would sound cut off
_PITCHES_HZ = (120, 205)  # of the two sides, or one would pass for the other's echo
_MASKED_KEY = "x"
_KEY_IN_INFO = re.compile(r"(?is)(application/dtmf.*?\n\r?\n).+")  # one key in each, so no search would find a PIN


def score_sealed(folder: Path, tape: Tape, rules: Rules, seal: bytes, pool: Pool = ()) -> Score:
    sealed, rate = folder / SEALED_FILE, min(tape.rate, MAX_RECORDING_RATE)
    channels = read_sealed(sealed, seal) if tape.length or sealed.exists() else np.zeros((0, 2), np.int16)
    stored = _masked_tape(tape, rules.secrets)
    if not len(channels):
        stored.save(folder)
        return _masked_score(score_without_audio(tape), stored, rules.secrets)
    talk, agent = observe(tape, channels, rate, rules, pool)
    spans = _merged(list(_secret_spans(talk, agent, rules.secrets)), talk.tape.length)
    sides = [to_signal(channel) for channel in channels.T]
    for side, speech, pitch_hz in zip(sides, (_callers_speech(talk), _agents_speech(talk)), _PITCHES_HZ, strict=True):
        _blank(side, rate, _at_rate(spans, talk, rate), _at_rate(speech, talk, rate), pitch_hz)
    write_recording(folder / RECORDING_FILE, sides[0], sides[1], rate)
    stored.is_masked = bool(spans) or stored.actions != tape.actions
    stored.save(folder)
    score = _masked_score(score_call(talk, rules.waived, rules.limits), stored, rules.secrets)
    score.blanked_ms = [(talk.floor.ms(start), talk.floor.ms(end)) for start, end in spans]
    return score


def _secret_spans(talk: Conversation, agent: Signal, secrets: Secrets) -> Iterator[Span]:
    """Both channels are blanked in each, since either side's line may return the other's voice."""
    floor, tape = talk.floor, talk.tape
    shown = masked_floor(floor, secrets, tape.language).phrases
    found = [
        deed.span for deed in tape.deeds if deed.span and deed.action.is_heard and secrets.are_in(deed.action.text)
    ]
    found += [
        Span(p.start, p.end) for p, masked in zip(floor.phrases, shown, strict=True) if p.text is None or p != masked
    ]
    found += _heard_live(talk, secrets, found)
    found += tape.holds  # what is said on hold is not transcribed
    for presses in (tape.agent_keys, find_presses(agent, tape.rate)):
        found += [press.span for press in _masked_keys(presses, secrets) if press.key == _MASKED_KEY]
    # A recogniser may drop a lone digit, or give its word to the phrase beside it.
    wordless = [Span(p.start, p.end) for p in floor.phrases if not any(map(str.isalnum, p.text or ""))]
    reach = floor.samples(_NEXT_DIGIT_MS)
    for phrase in (*wordless, *reversed(wordless)):
        if any(phrase.start - reach < span.end and span.start < phrase.end + reach for span in found):
            found.append(phrase)
    late = max(talk.observed.echo.delay if talk.observed.echo else 0, tape.echo_delay) + floor.samples(_MARGIN_MS)
    return (Span(span.start - floor.samples(_MARGIN_MS), span.end + late) for span in found)


def _heard_live(talk: Conversation, secrets: Secrets, found: list[Span]) -> list[Span]:
    """Turns in which the caller heard a secret that the transcript lacks."""
    turns = []
    for deed in talk.tape.deeds:
        if deed.heard and masked_text(deed.heard, secrets, talk.tape.language) != deed.heard:
            end = deed.span.start if deed.span else talk.tape.length
            turn = Span(max((line.line.end for line in talk.lines if line.line.end < end), default=0), end)
            turns += [] if any(span.overlap(turn) for span in found) else [turn]
    return turns


def _merged(spans: list[Span], length: int) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1].end:
            start, end = merged[-1].start, max(merged.pop().end, end)
        merged.append(Span(max(0, start), min(length, end)))
    return merged


def _callers_speech(talk: Conversation) -> list[Span]:
    return [part for each in talk.exchanges if each.span and each.action.is_heard for part in each.spoken_parts]


def _agents_speech(talk: Conversation) -> list[Span]:
    return [Span(phrase.start, phrase.end) for phrase in talk.floor.phrases]


def _at_rate(spans: list[Span], talk: Conversation, rate: int) -> list[Span]:
    return [Span(start * rate // talk.tape.rate, end * rate // talk.tape.rate) for start, end in spans]


def _blank(side: Signal, rate: int, spans: list[Span], speech: list[Span], pitch_hz: float) -> None:
    """Speech gives way to a mumble with the same edges and level, so that others still measure the same times."""
    is_speech, is_secret, is_near = (np.zeros(len(side), bool) for _ in range(3))
    for start, end in speech:
        is_speech[start:end] = True
    for start, end in spans:
        is_secret[start:end] = is_near[start : end + rate * _FAINT_ECHO_MS // 1000] = True
    side[is_near & ~is_speech] = 0
    edges = np.flatnonzero(np.diff(is_secret & is_speech, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        level = np.sqrt(np.mean(np.square(side[start:end])))
        dying_db = np.interp(np.arange(end - start, 0, -1), [0, rate * _DYING_AWAY_MS // 1000], [-25, 0])
        side[start:end] = level * np.resize(mumble(pitch_hz, rate), end - start) * 10 ** (dying_db / 20)


def _masked_keys(presses: list[Press], secrets: Secrets) -> list[Press]:
    keys = [press.key for press in presses]
    pairs = zip(presses, masked_together(keys, secrets, None), strict=True)
    return [press if key == press.key else Press(_MASKED_KEY, press.span) for press, key in pairs]


def _masked_tape(tape: Tape, secrets: Secrets) -> Tape:
    def heard(text: str) -> str:
        return masked_text(text, secrets, tape.language)

    def deed(each: Deed) -> Deed:
        return replace(each, action=_masked_action(each.action, secrets.masked), heard=each.heard and heard(each.heard))

    notes = list(tape.notes)
    for kind in {note.kind for _, note in notes}:  # a platform may send its transcript a word at a time
        places = [at for at, (_, note) in enumerate(notes) if note.kind == kind]
        texts = [notes[at][1].text for at in places]
        texts = (
            masked_together(texts, secrets, tape.language) if kind != "call_id" else list(map(secrets.masked, texts))
        )
        for at, text in zip(places, texts, strict=True):
            notes[at] = (notes[at][0], notes[at][1]._replace(text=text))
    ending, to, found = tape.ending, tape.ending.transferred_to, tape.verification
    return tape.model_copy(
        update={
            "actions": tuple(_masked_action(action, secrets.masked) for action in tape.actions),
            "history": tuple(said._replace(text=secrets.masked(said.text)) for said in tape.history),
            "deeds": list(map(deed, tape.deeds)),
            "notes": notes,
            "agent_keys": _masked_keys(tape.agent_keys, secrets),
            "ending": replace(ending, detail=secrets.masked(ending.detail), transferred_to=to and secrets.masked(to)),
            "sip_messages": [
                replace(each, text=secrets.masked(_KEY_IN_INFO.sub(rf"\1{MASK}", each.text)))
                for each in tape.sip_messages
            ],
            "verification": found and replace(found, message=heard(found.message)),
        }
    )


def _masked_action(action: Action, mask: Callable[[str], str]) -> Action:
    def condition(each: Condition) -> Condition:
        return replace(each, checks=tuple((kind, mask(wanted)) for kind, wanted in each.checks))

    if dialogue := action.dialogue:
        rules = (
            replace(r, when=condition(r.when), line=r.line and _masked_action(r.line, mask)) for r in dialogue.rules
        )
        dialogue = replace(dialogue, until=condition(dialogue.until), rules=tuple(rules), goal=mask(dialogue.goal))
    return replace(
        action,
        text=mask(action.text),
        word=mask(action.word),
        improvised=mask(action.improvised),
        checks=condition(Condition(action.checks)).checks,
        retry=action.retry and _masked_action(action.retry, mask),
        dialogue=dialogue,
        trials=tuple(replace(trial, reference=mask(trial.reference)) for trial in action.trials),
        revises=action.revises and Revision(*(tuple(map(mask, words)) for words in vars(action.revises).values())),
    )


def _masked_score(score: Score, stored: Tape, secrets: Secrets) -> Score:
    """All that was measured stays. What only repeats the tape is taken from the masked one."""
    language, bare = stored.language, score_without_audio(stored)
    texts = masked_together([speech.text or "" for speech in score.agent_speech], secrets, language)
    for speech, text in zip(score.agent_speech, texts, strict=True):
        speech.text = speech.text and text
    for event in score.events:
        event.text, event.heard = (
            secrets.masked(event.text),
            event.heard and masked_text(event.heard, secrets, language),
        )
    for finding in score.findings:
        finding.message = masked_text(secrets.masked(finding.message), secrets, language)
    for judged in score.judged:
        judged.subject = secrets.masked(judged.subject)
        judged.reason = masked_text(secrets.masked(judged.reason), secrets, language)
    for key, shown in zip(
        score.agent_keys, masked_together([key.key for key in score.agent_keys], secrets, None), strict=True
    ):
        key.key = _MASKED_KEY if shown == MASK else shown
    return score.model_copy(
        update={name: getattr(bare, name) for name in ("line_events", "sip_ladder", "transferred_to", "verified")}
    )
