"""What each side did, as results show it."""

from simulator.audio.samples import Samples
from simulator.scoring.checks.check import Check
from simulator.scoring.checks.dialogues import judge_dialogues
from simulator.scoring.checks.expectations import judge_expectations, scopes
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.inside.heard import hearings_of
from simulator.scoring.inside.tool_calls import tool_calls_of
from simulator.scoring.records import Event, Outcome, Speech, ToolCallResult
from simulator.tape.actions import Action, ExpectAction, SpokenAction
from simulator.tape.tape import PlayedStep

_WORST_FIRST: tuple[Outcome | None, ...] = ("unmet", None, "not_judged", "met")


def speech_of(talk: Conversation) -> list[Speech]:
    ms, voice = talk.timeline.ms, talk.observed.voice
    return [
        Speech(
            start_ms=ms(phrase.start),
            end_ms=ms(phrase.end),
            text=phrase.text,
            ending=phrase.ending,
            resumes_in_a_word=voice is not None and phrase.start in voice.taken_up,
            start_uncertainty_ms=ms(phrase.start_uncertainty),
            end_uncertainty_ms=ms(phrase.end_uncertainty),
        )
        for phrase in talk.timeline.phrases
    ]


def tool_results(talk: Conversation) -> list[ToolCallResult]:
    ms = talk.timeline.ms
    return [
        ToolCallResult(
            name=call.name,
            args=talk.censor.arguments(call.args),
            start_ms=ms(call.start),
            end_ms=None if call.end is None else ms(call.end),
            source=call.source,
            outcome=call.outcome,
            uncertainty_ms=ms(call.uncertainty),
            delegation=call.delegation and call.delegation.with_words(talk.censor.heard),
        )
        for call in tool_calls_of(talk)
    ]


def events_of(talk: Conversation) -> list[Event]:
    exchanges = iter(talk.exchanges)
    events = [
        _event(talk, played, next(exchanges) if isinstance(played.action, SpokenAction) else None)
        for played in talk.tape.steps
    ]
    outcomes: dict[Action, set[Outcome | None]] = {}
    for check in (*judge_expectations(talk), *judge_dialogues(talk)):
        outcomes.setdefault(check.action, set()).add(_outcome_of(check))
    for action, found in outcomes.items():
        event = next((event for event in events if (event.step, event.kind) == (action.step, action.verb)), None)
        if event is None:  # it takes no time, or the call ended before the caller had finished it
            took_no_time = isinstance(action, ExpectAction) and not action.waits and action in scopes(talk)
            if action.verb == "expect" and found == {None} and not took_no_time:
                continue
            before = (each.span.end for each in talk.tape.steps if each.span and each.action.step < action.step)
            end_ms = talk.timeline.ms(max(before, default=0) if took_no_time else talk.tape.length)
            event = Event(step=action.step, kind=action.verb, text=action.text, start_ms=end_ms, end_ms=end_ms)
            events.append(event)
        event.outcome = next(each for each in _WORST_FIRST if each in found)
    return sorted(events, key=lambda event: event.step)


def _outcome_of(check: Check) -> Outcome | None:
    if check.is_met is None:
        return "not_judged" if check.is_left_out else None
    return "met" if check.is_met else "unmet"


def _event(talk: Conversation, played: PlayedStep[Action], exchange: Exchange | None) -> Event:
    def ms(moment: Samples | None) -> float | None:
        return None if moment is None else talk.timeline.ms(moment)

    span, reaction = played.span, exchange.reaction if exchange else None
    pauses = [each.shifted(span.start) for each in exchange.action.pauses] if exchange and span else []
    return Event(
        step=played.action.step,
        kind=played.action.verb,
        text=played.action.text,
        due_ms=ms(played.due),
        due_uncertainty_ms=ms(played.due_uncertainty),
        start_ms=ms(span.start if span else None),
        end_ms=ms(span.end if span else None),
        pauses_ms=[(talk.timeline.ms(start), talk.timeline.ms(end)) for start, end in pauses],
        outcome=exchange.outcome if exchange else None,
        evidence=list(reaction.evidence) if reaction else [],
        decided_by=reaction.rule if reaction else None,
        moved_ms=talk.timeline.ms(played.moved),
        agent_stop_ms=ms(reaction.stop or reaction.late_stop) if reaction else None,
        heard=played.heard or None,
        rule=played.rule,
        word_end_ms=ms(played.spotted.word.end if played.spotted else None),
        recognition_lag_ms=ms(played.spotted.known_at - played.spotted.word.end if played.spotted else None),
        tool_start_ms=ms(played.tool_start),
        agent_heard=next((talk.censor.heard(each.text) for each in hearings_of(talk) if each.played is played), None),
    )
