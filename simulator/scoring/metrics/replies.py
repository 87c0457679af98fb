"""How the agent takes its turn."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation, Exchange
from simulator.scoring.metrics.definition import Reading, metric

_DECIDED_IN_PAUSE_MS = 300


@metric("ms", "From the answer to the agent's first speech")
def greeting_latency_ms(talk: Conversation) -> Iterator[Reading]:
    floor, tape = talk.floor, talk.floor.tape
    first_line = next((e.line.start for e in talk.exchanges if e.span and e.action.length), tape.length)
    first_speech = floor.phrase_after(0)
    if tape.greeting != "none" and first_speech and first_speech.start < first_line:
        yield Reading(floor.ms(max(0, first_speech.start - tape.answered_at)), tape.answered_at)
    elif tape.greeting == "required":
        waited = talk.seconds(first_line - tape.answered_at)
        yield Reading(None, tape.answered_at, fault=f"No greeting came in {waited}, and one is required.")


@metric("ms", "From the end of a line to the agent's reply; negative if it is a little early")
def response_latency_ms(talk: Conversation) -> Iterator[Reading]:
    for say in talk.of_kind("say"):
        if say.judges_reply and say.takeover is None:
            yield _reply_latency(talk, say)


@metric("ms", "From the end of an interrupt that the agent yielded to, to its reply")
def recovery_latency_ms(talk: Conversation) -> Iterator[Reading]:
    return (_reply_latency(talk, interrupt) for interrupt in talk.of_kind("interrupt") if interrupt.judges_reply)


def _reply_latency(talk: Conversation, exchange: Exchange) -> Reading:
    end = exchange.line.end
    return Reading(None if exchange.reply is None else talk.floor.ms(exchange.reply - end), end, exchange.action.step)


@metric("rate", "Lines owed a reply that got one")
def answered(talk: Conversation) -> Iterator[Reading]:
    for exchange in talk.exchanges:
        if not exchange.judges_reply:
            continue
        action, end = exchange.action, exchange.line.end
        if exchange.answered:
            yield Reading(1, end, action.step)
        elif end + action.timeout > talk.floor.tape.length:
            fault = f'Hung up without a reply to "{action.text}" Set "reply: false" on a line that needs none.'
            yield Reading(0, end, action.step, fault)
        else:
            yield Reading(
                0, end, action.step, f'No reply came within {talk.seconds(action.timeout)} of "{action.text}"'
            )


@metric("rate", "Thinking pauses in which the agent took the turn")
def pause_takeover(talk: Conversation) -> Iterator[Reading]:
    for say in talk.of_kind("say"):
        if say.collided or say.line.length < say.action.length:
            continue
        taken = pause_taken_over(talk, say)
        for index, pause in enumerate(say.action.pauses):
            start = say.line.start + pause.start
            if say.takeover is not None and index == taken:
                fault = (
                    f'Took the turn {talk.seconds(say.takeover - start)} into a thinking pause in "{say.action.text}"'
                )
                yield Reading(1, say.takeover, say.action.step, fault)
            elif say.takeover is None or start < say.takeover:
                yield Reading(0, start, say.action.step)


def pause_taken_over(talk: Conversation, say: Exchange) -> int | None:
    """Which pause the agent's takeover belongs to. It may be heard just after the caller goes on."""
    for index, pause in enumerate(say.action.pauses if say.takeover is not None else ()):
        if pause.start <= (say.takeover or 0) - say.line.start < pause.end + talk.floor.samples(_DECIDED_IN_PAUSE_MS):
            return index
    return None
