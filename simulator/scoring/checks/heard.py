"""Judges `heard`, from the agent's own transcript."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel

from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.checks.word_match import contains_exactly
from simulator.scoring.conversation import Conversation
from simulator.scoring.inside.heard import edits_between, hearings_of, tokens_of, without_markup
from simulator.scoring.inside.reports import reports_of
from simulator.tape.actions import ExpectAction, SayAction
from simulator.tape.tape import PlayedStep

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
    is_met = contains_exactly(text, wanted, talk.language) or _is_heard_through_a_habit(
        lines, text, wanted, talk.language
    )
    if not is_met and (why := next((each.may_lack_words for each in own if each.may_lack_words), "")):
        return Check(action, at, None, f"{expected}, but {why.rstrip('.')}.")
    said = shortened(" ".join(each.action.text for each in lines))
    heard = f'"{shortened(talk.censor.heard(text))}"' if text else "nothing."
    return Check(action, at, is_met, f'{expected}. The caller said "{said}" and it heard {heard}')


def _is_heard_through_a_habit(lines: Sequence[PlayedStep], heard: str, wanted: str, language: str) -> bool:
    """A habit may split the wanted words, as in "for Thursday, sorry, I mean Friday". Each counts where it fell."""
    actions = [each.action for each in lines]
    said = without_markup(" ".join(each.text for each in actions))
    written = without_markup(" ".join((isinstance(each, SayAction) and each.written) or each.text for each in actions))
    if contains_exactly(said, wanted, language) or not contains_exactly(written, wanted, language):
        return False
    before, after, sought = (tokens_of(each, language) for each in (written, said, wanted))
    blocks = Indel.opcodes(before, after).as_matching_blocks()
    moved = {block.a + step: block.b + step for block in blocks for step in range(block.size)}
    edits = edits_between(after, tokens_of(heard, language))

    def is_heard_at(start: int) -> bool:
        places = {moved.get(start + step) for step in range(len(sought))}
        touched = (edit for edit in edits if edit.src_pos in places)
        return None not in places and not any(edit.tag != "insert" or edit.src_pos - 1 in places for edit in touched)

    return any(is_heard_at(at) for at in range(len(before)) if before[at : at + len(sought)] == sought)
