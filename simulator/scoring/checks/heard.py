"""Judges `heard`, from the agent's own transcript."""

from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.checks.word_match import contains_exactly
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.heard import hearings_of
from simulator.scoring.inside.reports import reports_of
from simulator.tape.actions import ExpectAction

_NO_SOURCE = 'Set the target\'s "collector", and have the agent send its OpenTelemetry spans to that address.'
_NO_TRANSCRIPT = 'Have the agent send the collector a span named "stt", with its words in the attribute "transcript".'


def judge_heard(talk: Conversation, action: ExpectAction, wanted: str) -> Check:
    expected, inside = f'Expected it to hear "{wanted}"', reports_of(talk)
    spoken = [each for each in talk.tape.spoken if not each.action.is_keys]
    before = [each for each in spoken if each.action.step < action.step]
    lines = spoken if action.checks_whole_call else ([each for each in before if each.action.takes_turn] or before)[-1:]
    if not lines:
        return Check(action, 0, None, f"{expected}, but the caller had said nothing by then.")
    at = lines[-1].line.start
    if not (own := [each for each in hearings_of(talk) if each.played in lines]):
        why = inside.transcript_gap or "it reported no transcript"
        advice = inside.transcript_advice or (_NO_TRANSCRIPT if talk.tape.trace else _NO_SOURCE)
        return Check(action, at, None, f"{expected}, but {why.rstrip('.')}. {advice}")
    text = " ".join(each.text for each in own if each.text)
    is_met = contains_exactly(text, wanted, talk.language)
    if not is_met and (why := next((each.may_lack_words for each in own if each.may_lack_words), "")):
        return Check(action, at, None, f"{expected}, but {why.rstrip('.')}.")
    said = shortened(" ".join(each.action.text for each in lines))
    heard = f'"{shortened(talk.censor.heard(text))}"' if text else "nothing."
    return Check(action, at, is_met, f'{expected}. The caller said "{said}" and it heard {heard}')
