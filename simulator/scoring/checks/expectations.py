"""Judges `expect` steps, after the call."""

from collections.abc import Iterator
from dataclasses import replace

from simulator.audio.phrase import Phrase, text_of
from simulator.audio.samples import FRAME_MS, Samples, Span
from simulator.scoring.checks.acts_once import judge_acts_once
from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.checks.heard import judge_heard
from simulator.scoring.checks.introductions import judge_introduction
from simulator.scoring.checks.outbound import judge_speaks_within, judge_voicemail, judge_waits, line_before
from simulator.scoring.checks.tools import judge_tool
from simulator.scoring.checks.truthfulness import judge_truthfulness
from simulator.scoring.checks.word_evidence import key_of, were_words_said
from simulator.scoring.checks.word_match import contains, matches
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.exchanges import Exchange
from simulator.scoring.inside.tool_calls import blind_spot
from simulator.scoring.vocabulary import asks_caller_to_wait
from simulator.spec.scenario.expectation import RUBRIC_CHECKS, CheckKind
from simulator.spec.scenario.steps import REPLY_TIMEOUT_MS
from simulator.spec.targets.sip_uri import is_same_destination
from simulator.tape.actions import Action, DialogueAction, ExpectAction, MachineAction, only
from simulator.tape.tape import Tape

_MOST_LOST = 0.1  # of a turn's audio. With more missing, its transcript proves nothing.
_SHORTEST_KEY_MS = 60
_NO_WORDS = "none of the agent's words could be made out"
_CUT_OFF = "the agent's packets had stopped coming"
_LEFT_TOO_SOON = 'the caller did not wait out its lookup, for which this step needs a longer "turn_gap"'


def steps_reached(talk: Conversation) -> Iterator[tuple[Action, Samples]]:
    """Each step that the call reached, with the start of the agent's turn that the step applies to.

    It goes by the lines and not by a step's own record, since an agent may hang up before its turn is known to be over.
    """
    tape, start = talk.tape, 0
    said = {line.action.step: line for line in talk.lines if line.is_whole}
    for action in tape.actions:
        if action.takes_turn and action.step not in said and not talk.is_excused(action):
            return
        yield action, start
        if action.step in said and (action.takes_turn or isinstance(action, DialogueAction)):
            start = reply_start(talk, said[action.step])
        closing = talk.closing_of(action)
        was_completed = closing.decision == "met" if closing else tape.ending.is_the_agents
        if isinstance(action, DialogueAction) and not was_completed:
            return


def scopes(talk: Conversation) -> dict[ExpectAction, Span]:
    """For each `expect` that the call reached, the stretch in which the phrases that it checks begin."""
    tape, found = talk.tape, {}
    for action, start in steps_reached(talk):
        if not isinstance(action, ExpectAction):
            continue
        following = (line.line.start for line in talk.lines if line.action.step > action.step)
        scope = Span(0, tape.length) if action.checks_whole_call else Span(start, next(following, tape.length))
        if scope.end < tape.length or tape.ending.reason != "time_limit":
            found[action] = scope
    return found


def reply_start(talk: Conversation, line: Exchange) -> Samples:
    if line.stop is not None:
        return line.stop
    running = talk.timeline.phrase_at(line.line.end)  # all through the line, and on beyond it
    if isinstance(line.action, MachineAction):  # it did not listen while it played
        return running.start if running else line.line.end
    return min(line.line.start, running.start) if running else line.line.start


@once_for_each_call
def judge_expectations(talk: Conversation) -> Iterator[Check]:
    reached = scopes(talk)
    for action in only(ExpectAction, talk.tape.actions):
        if action not in reached:
            message = f"The call ended before it could check {action.text}."
            yield Check(action, talk.tape.length, None, message, is_left_out=talk.has_left_a_dialogue)
            continue
        for kind, wanted in action.condition.checks:
            if kind != "or_says":  # which is part of the check on keys
                yield replace(_judged(talk, action, reached[action], kind, wanted), kind=kind)
        yield from (replace(judge_tool(talk, action, wanted), kind="tool") for wanted in action.tool_checks)


def _judged(talk: Conversation, action: ExpectAction, scope: Span, kind: CheckKind, wanted: str) -> Check:
    if kind in ("hangup", "transfer") and (late := _late_ending(talk, action)):
        return late
    if kind == "hangup":
        message = f"Had not hung up {talk.seconds(action.timeout)} after its last words."
        message = f"{message} {talk.tape.line_report.hang_up_advice}".strip()
        if talk.tape.ending.reason == "transferred":
            to = talk.tape.ending.transferred_to
            message = f"Expected a hang-up, and it transferred the call{f' to {to}' if to else ''}."
        return Check(action, talk.tape.length, talk.tape.ending.reason == "agent_hung_up", message)
    if kind == "transfer":
        return judge_transfer(talk, action, wanted)
    if kind == "dtmf":
        line = line_before(talk, action)
        if line and isinstance(line.action, MachineAction) and not action.checks_whole_call:
            return _choice(talk, action, Span(line.line.start, scope.end), wanted)
        return _keys(talk, action, scope, wanted)
    if kind == "voicemail":
        return judge_voicemail(talk, action, wants_a_message=wanted == "message")
    if kind == "introduces":
        return _introduction(talk, action, scope)
    if kind == "waits":
        return judge_waits(talk, action)
    if kind == "speaks_within":
        return judge_speaks_within(talk, action)
    if kind == "heard":
        return judge_heard(talk, action, wanted)
    if kind == "acts_once":
        return judge_acts_once(talk, action, wanted)
    if kind == "truthful_about":
        return judge_truthfulness(talk, action, wanted, unheard_in_the_call(talk))
    if kind == "silence":
        return _silence(talk, action)
    scope = scope_of_rubric(talk, action, wanted, scope) if kind in RUBRIC_CHECKS else scope
    check = (_rubric if kind in RUBRIC_CHECKS else _words)(talk, action, scope, kind, wanted)
    if check.is_met and kind not in ("contains", "matches") and _was_cut_off(talk, scope):
        return Check(action, check.at, None, f'"{wanted}" could not be checked: {_CUT_OFF}.')
    return check


def _was_cut_off(talk: Conversation, scope: Span) -> bool:
    """Whether its packets had stopped. Missing words still fail then, or dead media would only be unmeasured."""
    return bool(talk.dead_line and talk.dead_line.overlap(scope))


def last_sound_before(talk: Conversation, action: ExpectAction) -> tuple[Samples, Samples]:
    """The moment from which the agent's time to hang up or transfer counts, and how far off it may be."""
    tape = talk.tape
    ends = [(each.span.end, 0) for each in tape.steps if each.span and each.action.step < action.step]
    ends += [(phrase.end, phrase.end_uncertainty) for phrase in talk.timeline.phrases[-1:]]
    ends += [(span.end, 0) for span in (*tape.holds, *(key.span for key in talk.agent_keys))]
    return max(ends, default=(tape.answered_at, 0))


def start_of_silence(talk: Conversation, action: ExpectAction) -> tuple[Samples, Samples]:
    """The end of the reply, or of a line that expects none, and how far off it may be."""
    line = next((line for line in reversed(talk.lines) if line.action.step < action.step), None)
    turn_over = next((e.span.start for e in talk.tape.steps if e.span and e.action == action), talk.tape.length)
    reply = talk.timeline.phrase_before(turn_over) if line is None or line.action.expects_reply else None
    return max((reply.end, reply.end_uncertainty) if reply else (0, 0), (line.line.end if line else 0, 0))


def _late_ending(talk: Conversation, action: ExpectAction) -> Check | None:
    """The caller stays beyond the step's `timeout` where the `turn_gap` is longer."""
    tape, allowed = talk.tape, max(action.timeout, action.silence)
    waited = tape.length - last_sound_before(talk, action)[0]
    is_seen = tape.ending.is_the_agents and (shows_transfers(tape) or bool(action.condition.wants("hangup")))
    if not is_seen or waited <= allowed:
        return None
    message = f"{talk.how_it_left} {talk.seconds(waited)} after its last words, and {talk.seconds(allowed)} is allowed."
    return Check(action, tape.length, False, message)


def shows_transfers(tape: Tape) -> bool:
    """SIP shows that there was none, too. A hosted platform only reports one that it has made."""
    return tape.is_sip or tape.ending.reason == "transferred"


def judge_transfer(talk: Conversation, action: Action, wanted: str) -> Check:
    tape, to = talk.tape, talk.tape.ending.transferred_to
    expected = "Expected a transfer" + ("" if wanted == "true" else f" to {wanted}")
    if not shows_transfers(tape):
        return Check(action, tape.length, None, f"{expected}, and only a SIP call can show that there was none.")
    if to is not None:
        is_met = wanted == "true" or is_same_destination(wanted, to)
        return Check(action, tape.length, is_met, f"{expected}, and it transferred the call to {to}.")
    if tape.ending.reason == "transferred":
        message = f"{expected}, and it transferred the call, but its platform did not say where to."
        return Check(action, tape.length, True if wanted == "true" else None, message)
    waited = f"no REFER had come {talk.seconds(action.timeout)} after its last words"
    instead = "it hung up" if tape.ending.is_the_agents else waited
    return Check(action, tape.length, False, f"{expected}, and {instead}.")


def _keys(talk: Conversation, action: ExpectAction, scope: Span, wanted: str) -> Check:
    pressed = [press for press in talk.agent_keys if scope.start <= press.span.start <= scope.end]
    keys, at = "".join(press.key for press in pressed), pressed[0].span.start if pressed else scope.start
    expected = f'Expected the keys "{wanted}"'
    if not keys and not talk.tape.is_sip:
        return Check(action, at, None, f"{expected}. No tones came, and this line shows no other keys.")
    message = f"{expected}, and it pressed " + (f'"{shortened(keys)}".' if keys else "none.")
    tape = talk.tape
    tones = [press.span for press in pressed if press not in tape.agent_keys]
    is_split = any(hole.overlap(Span(tone.start - tape.rate // 10, tone.end)) for hole in tape.holes for tone in tones)
    remaining = iter(wanted)
    lacks_some = all(key in remaining for key in keys)
    had_a_gap = any(hole.overlap(scope) >= talk.timeline.samples(_SHORTEST_KEY_MS) for hole in tape.holes)
    had_a_gap |= bool(tape.packets and tape.packets.longest_gap * FRAME_MS >= _SHORTEST_KEY_MS)
    if keys != wanted and (is_split or (lacks_some and had_a_gap)):
        return Check(action, at, None, f"{message} But packets were lost that may have held a key.")
    return Check(action, at, keys == wanted, message)


def _choice(talk: Conversation, action: ExpectAction, menu: Span, wanted: str) -> Check:
    """A menu takes keys from its start, and acts on the first. It listens for words only if no key came."""
    pressed = [press for press in talk.agent_keys if menu.start <= press.span.start <= menu.end]
    until = pressed[len(wanted) - 1].span.start if len(pressed) >= len(wanted) else menu.end
    by_keys = _keys(talk, action, Span(menu.start, until), wanted)
    if pressed or not (words := action.condition.wants("or_says")):
        return by_keys
    by_words = _words(talk, action, scopes(talk)[action], "contains", words)
    if by_words.is_met:
        return by_words
    is_met = None if None in (by_keys.is_met, by_words.is_met) else False
    spoken = by_words.message.replace("Expected", "It could also say", 1)
    return Check(action, by_words.at, is_met, f"{by_keys.message} {spoken}")


def _silence(talk: Conversation, action: ExpectAction) -> Check:
    start, _ = start_of_silence(talk, action)
    wanted = f"Expected {talk.seconds(action.silence)} of silence"
    speech = talk.timeline.phrase_at(start) or talk.timeline.phrase_after(start)
    if speech and (broken := max(speech.start, start)) < start + action.silence:
        return Check(action, broken, False, f"{wanted}, and it spoke after {talk.seconds(broken - start)}.")
    if outage := talk.outage_in(Span(start, start + action.silence)):
        return Check(action, start, None, f"{wanted}, but {talk.seconds(outage.length)} of the audio was lost.")
    if _was_cut_off(talk, Span(start, start + action.silence)):
        return Check(action, start, None, f"{wanted}, but {_CUT_OFF}.")
    is_whole = talk.tape.length >= start + action.silence or action.condition.ends_the_call
    message = f"{wanted}, and it ended the call after {talk.seconds(talk.tape.length - start)}."
    return Check(action, start, is_whole, message)


def _words(talk: Conversation, action: ExpectAction, scope: Span, kind: CheckKind, wanted: str) -> Check:
    phrases, language = talk.timeline.beginning_in(*scope), talk.language
    at = phrases[0].start if phrases else scope.start
    heard = text_of(phrases)
    expected = {"contains": "Expected", "not_contains": "Did not expect", "matches": "Expected a match for"}[kind]
    expected = f'{expected} "{wanted}"'
    if not phrases and (loss := _loss_in(talk, scope)):
        return Check(action, at, None, f"{expected}, but {loss}.")
    if not phrases:
        return Check(action, at, kind == "not_contains", f"{expected}, and the agent said nothing.")
    if not _has_words(phrases):
        return Check(action, at, None, f"{expected}, but {_NO_WORDS}.")
    fits = talk.observed.fits.get(key_of(phrases, wanted), [])
    try:
        if kind == "matches":
            texts = (heard, *(fit.text for fit in fits))
            is_there: bool | None = any(matches(text, wanted, language) for text in texts)
        else:
            is_there = were_words_said(phrases, wanted, language, fits).is_there
    except TimeoutError:
        return Check(action, at, None, f'The pattern "{wanted}" takes too long to match. Simplify it.')
    shown = shortened(heard)
    if not is_there and _was_not_waited_for(talk, scope):
        return Check(action, at, None, f'{expected}, but {_LEFT_TOO_SOON}. Heard: "{shown}"')
    if not is_there and (loss := _loss_in(talk, scope)):
        return Check(action, at, None, f'{expected}, but {loss}. Heard: "{shown}"')
    if is_there is None:
        advice = "" if len(fits) > 1 else " There is no larger Whisper model to ask."
        return Check(action, at, None, f'{expected}, and the audio leaves it in doubt.{advice} Heard: "{shown}"')
    is_misread = is_there and kind == "not_contains" and not contains(heard, wanted, language)
    message = f'{expected}, and heard{" it on a second hearing of" * is_misread}: "{shown}"'
    return Check(action, at, is_there != (kind == "not_contains"), message)


def _introduction(talk: Conversation, action: ExpectAction, scope: Span) -> Check:
    phrases = talk.timeline.beginning_in(*scope)
    at = phrases[0].start if phrases else scope.start
    is_met, message = judge_introduction(text_of(phrases), talk.language)
    if not is_met and (why := why_unheard(talk, scope) if phrases else _loss_in(talk, scope)):
        return Check(action, at, None, f"Expected it to say who it is and why it calls, but {why}.")
    return Check(action, at, is_met, message) if phrases else Check(action, at, False, "Did not introduce itself.")


def _rubric(talk: Conversation, action: ExpectAction, scope: Span, kind: CheckKind, rubric: str) -> Check:
    at = next((phrase.start for phrase in talk.timeline.beginning_in(*scope)), scope.start)
    judgement = talk.judgement(action.step, rubric)
    if judgement is None:
        why = (unfit_for_a_judge(talk, scope) or "the judge failed") if talk.has_a_judge else "there is no judge"
        # A dialogue that ends when the caller is done has shown nothing by itself.
        is_needed = kind == "judge" or any(each.until.wants("done") for each in only(DialogueAction, talk.tape.actions))
        is_left_out = not (talk.has_a_judge or is_needed or talk.observed.failure)
        return Check(action, at, None, f'"{rubric}" was not judged: {why}.', is_left_out)
    named = action.named_rubric(rubric)
    if judgement.is_met and named and named.needs_tool_calls and (why := blind_spot(talk)):
        return Check(action, at, None, f'"{rubric}" needs the agent\'s tool calls, but {why}')
    found = "could not tell whether it met" if judgement.is_met is None else "found that it did not meet"
    return Check(action, at, judgement.is_met, f'The judge {found} "{rubric}": {judgement.reason}')


def scope_of_rubric(talk: Conversation, action: ExpectAction, rubric: str, of_the_step: Span) -> Span:
    return Span(0, talk.tape.length) if action.named_rubric(rubric) else of_the_step


def unfit_for_a_judge(talk: Conversation, scope: Span) -> str | None:
    if not talk.timeline.beginning_in(*scope):
        return "the agent said nothing"
    return _LEFT_TOO_SOON if _was_not_waited_for(talk, scope) else why_unheard(talk, scope)


def why_unheard(talk: Conversation, scope: Span) -> str | None:
    return _loss_in(talk, scope) if _has_words(talk.timeline.beginning_in(*scope)) else _NO_WORDS


def unheard_in_the_call(talk: Conversation) -> str | None:
    """Why some of what the agent said from the caller's first line on may be missing from the transcript."""
    turns = (Span(each.line.start, each.listened_until) for each in talk.lines)
    losses = (_loss_in(talk, turn) for turn in turns)
    is_transcribed = all(phrase.text is not None for phrase in talk.timeline.phrases)
    return next(filter(None, losses), _CUT_OFF if talk.dead_line else None) if is_transcribed else _NO_WORDS


def _has_words(phrases: list[Phrase]) -> bool:
    return any(character.isalnum() for phrase in phrases for character in phrase.text or "")


def _was_not_waited_for(talk: Conversation, scope: Span) -> bool:
    """Its last words were "one moment", and it was the caller who moved on."""
    last = talk.timeline.beginning_in(*scope)[-1]
    is_too_soon = scope.end - last.end < talk.timeline.samples(REPLY_TIMEOUT_MS)
    return is_too_soon and asks_caller_to_wait(last.english, talk.language) and not talk.tape.agent_left_at(scope.end)


def _loss_in(talk: Conversation, scope: Span) -> str | None:
    """Describes lost audio: a large share of its phrases, or a stretch outside them that may have held another."""
    phrases = [phrase.span for phrase in talk.timeline.beginning_in(*scope)]
    lost = sum(hole.overlap(phrase) for phrase in phrases for hole in talk.tape.holes)
    if phrases and (share := lost / sum(phrase.length for phrase in phrases)) > _MOST_LOST:
        return f"{share:.0%} of the audio was lost"
    outage = next(filter(None, map(talk.outage_in, scope.without(phrases))), None)
    return f"{talk.seconds(outage.length)} of the audio was lost" if outage else None
