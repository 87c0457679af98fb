"""How the agent takes its turn."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, takewhile
from statistics import median

from simulator.audio.phrase import Phrase, text_of
from simulator.audio.samples import FRAME_MS, Samples
from simulator.scoring.checks.expectations import judge_expectations
from simulator.scoring.conversation import Conversation
from simulator.scoring.exchanges import Exchange
from simulator.scoring.metrics.definition import rate, timing
from simulator.scoring.observations import MetricReading
from simulator.scoring.real_answers import breaths_of_substance, may_be_no_answer
from simulator.scoring.rules.joined_late import was_already_speaking
from simulator.scoring.rules.stalling import broken_promises
from simulator.scoring.stock_phrases import asks_if_caller_is_there
from simulator.scoring.vocabulary import promises_more
from simulator.tape.actions import InterruptAction, SayAction, WaitAction

_DECIDED_IN_PAUSE_MS = 300
_TURNS_FOR_A_TREND = 3
A_LONG_SILENCE_MS = 10_000


@timing(
    "call", "From the answer to the greeting, through any ringback or notice", "Greeted after {}.", "No greeting came."
)
def greeting_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    tape, opening = talk.tape, talk.opening
    if tape.greeting == "required" and (opening.is_late or not opening.greeting):
        waited = talk.seconds(opening.until - tape.answered_at)
        yield MetricReading(None, tape.answered_at, fault=f"No greeting came in {waited}, and one is required.")
    elif tape.greeting != "none" and (first := opening.greeting) and not was_already_speaking(talk):
        latency = talk.timeline.ms(max(0, first.start - tape.answered_at))
        yield MetricReading(latency, tape.answered_at, uncertainty=first.start_uncertainty)


@timing(
    "SIP call that is greeted",
    "From dialling to the greeting, with the ringing before the answer",
    "Kept the caller waiting for {}.",
)
def caller_wait_ms(talk: Conversation) -> Iterator[MetricReading]:
    tape, first = talk.tape, talk.opening.greeting
    invite = next((each for each in tape.sip_messages if each.text.startswith("INVITE ")), None)
    if invite and invite.is_sent and first and tape.greeting != "none":
        wait_ms = round(talk.timeline.ms(first.start) - invite.at_ms, 1)
        yield MetricReading(wait_ms, 0, uncertainty=first.start_uncertainty)


@timing(
    "turn that needs a reply",
    "From the end of a line to the agent's reply; negative if it is a little early",
    "Replied after {}.",
    "No reply came.",
)
def response_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    return (_latency(talk, say, say.reply) for say in _timed_turns(talk))


@timing(
    "turn that needs a reply",
    'The same, to the first phrase that is not filler such as "one moment"',
    "Gave its real answer after {}.",
    "Its real answer never came.",
    needs_words=True,
)
def meaningful_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    is_transcribed = bool(talk.timeline.phrases) and all(phrase.text is not None for phrase in talk.timeline.phrases)
    for say in _timed_turns(talk) if is_transcribed else ():
        phrases = [] if say.reply is None else talk.timeline.beginning_in(say.reply, say.listened_until)
        phrases[1:] = takewhile(lambda each: not asks_if_caller_is_there(each.text or "", talk.language), phrases[1:])
        breaths = breaths_of_substance(phrases, talk.timeline)
        if breaths or not phrases:
            yield _until_its_answer(talk, say, breaths, phrases) if breaths else _latency(talk, say, None)
        elif phrases[-1].end > say.listened_until or not all(phrase.text for phrase in phrases):
            continue  # we cut it short, or could not make it out
        elif not any(promises_more(text, talk.language) for text in (text_of(phrases), *(p.english for p in phrases))):
            yield _latency(talk, say, say.reply)  # "Okay, thanks" can be a whole answer, and "one moment" cannot
        elif talk.was_waited_for(say, phrases[-1]):
            yield _latency(talk, say, None)
        else:  # the caller spoke or left first, so it would have taken at least this long
            yield replace(_latency(talk, say, talk.undisturbed_until(say)), is_lower_bound=True)


def _until_its_answer(
    talk: Conversation, say: Exchange, meant: list[list[Phrase]], reply: list[Phrase]
) -> MetricReading:
    """Where its first words may be no answer, the time is uncertain up to the first that surely are one, if any."""
    onset = meant[0][0].start
    reading = _latency(talk, say, onset)
    sure = next((each[0].start for each in meant if not may_be_no_answer(each, reply, talk.timeline)), None)
    latest = max(onset, say.line.end + say.action.timeout, say.listened_until) if sure is None else sure
    return replace(reading, uncertainty=(reading.uncertainty or 0) + latest - onset, is_lower_bound=sure is None)


@timing(
    "interrupt yielded to",
    "From the end of the interrupt to the agent's reply",
    "Replied to an interrupt after {}.",
    "Went mute after an interrupt.",
)
def recovery_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    for interrupt in talk.of_kind(InterruptAction):
        if interrupt.judges_reply and interrupt.outcome == "yielded" and not interrupt.signalled:
            yield _latency(talk, interrupt, interrupt.reply)


@timing(
    "wait of 10 s or more",
    "From the start of the caller's silence to the agent's next speech, or its hang-up",
    "Let the caller be silent for {}.",
    "Neither spoke nor hung up while the caller was silent.",
)
def reprompt_latency_ms(talk: Conversation) -> Iterator[MetricReading]:
    tape, timeline = talk.tape, talk.timeline
    for played in tape.steps:
        wait, span = played.action, played.span
        if not (span and isinstance(wait, WaitAction)) or wait.length < timeline.samples(A_LONG_SILENCE_MS):
            continue
        spoke = timeline.phrase_before(span.start)
        ends = [line.line.end for line in talk.lines if line.line.start < span.start]
        since = max([tape.answered_at, spoke.end if spoke else 0, *ends])
        if prompt := next(iter(timeline.beginning_in(*span)), None):
            latency = timeline.ms(prompt.start - since)
            yield MetricReading(latency, since, wait.step, uncertainty=prompt.start_uncertainty)
        elif span.length >= wait.length - timeline.samples(FRAME_MS):
            yield MetricReading(None, since, wait.step)
        elif tape.ending.is_the_agents:
            yield MetricReading(timeline.ms(tape.length - since), since, wait.step)


@timing(
    "call with 3 replies",
    "How much the response latency grows with each turn: the median slope between turns",
    "Grew slower by {} with each turn.",
)
def latency_drift_ms(talk: Conversation) -> Iterator[MetricReading]:
    timed = set(_timed_turns(talk))
    points = [(n, say.reply - say.line.end) for n, say in enumerate(talk.lines) if say in timed and say.reply]
    if len(points) >= _TURNS_FOR_A_TREND:
        slope = median((later[1] - first[1]) / (later[0] - first[0]) for first, later in combinations(points, 2))
        yield MetricReading(talk.timeline.ms(round(slope)), talk.lines[0].line.end)


def _timed_turns(talk: Conversation) -> list[Exchange[SayAction]]:
    return [say for say in talk.of_kind(SayAction) if say.judges_reply and say.takeover is None and not say.signalled]


def _latency(talk: Conversation, exchange: Exchange, onset: Samples | None) -> MetricReading:
    end, step = exchange.line.end, exchange.action.step
    if onset is None:
        return MetricReading(None, end, step)
    uncertainty = talk.onset_uncertainty(onset) + exchange.played.end_uncertainty
    return MetricReading(talk.timeline.ms(onset - end), end, step, uncertainty=uncertainty)


@rate("line that needs a reply", "Lines that got a reply", "higher")
def answered(talk: Conversation) -> Iterator[MetricReading]:
    promises = broken_promises(talk)
    for exchange in talk.exchanges:
        if not exchange.judges_reply or exchange.may_be_a_prompt:
            continue
        action, end = exchange.action, exchange.line.end
        stopped = "Went mute after an interrupt. " if exchange.outcome == "yielded" else ""
        if exchange in promises:
            fault = f'{stopped}Never answered {exchange.quoted} It only said "{text_of(promises[exchange])}"'
        elif exchange.answered:
            fault = None
        elif exchange.prompted:
            fault = f'{stopped}Gave no reply to {exchange.quoted} It only asked "{exchange.prompted}"'
        elif end + action.timeout > talk.tape.length:
            advice = 'Set "reply: false" on a line that needs none.'
            fault = f"{talk.how_it_left} without a reply to {exchange.quoted} {advice}"
        elif talk.tape.is_simulated:
            fault = f"{stopped}No reply came within {talk.seconds(action.timeout)} of {exchange.quoted}"
        elif late := next(iter(talk.timeline.beginning_in(end, exchange.listened_until)), None):
            fault = f"Took {talk.seconds(late.start - end)} to reply to {exchange.quoted}"
        else:
            fault = f"No reply came in time to {exchange.quoted}"
        yield MetricReading(int(fault is None), end, action.step, fault)


@rate("thinking pause", "Pauses in which the agent took the turn; a murmur does not", "lower")
def pause_takeover(talk: Conversation) -> Iterator[MetricReading]:
    for say in talk.of_kind(SayAction):
        if say.collided or say.action.file or not say.is_whole:
            continue
        taken = pause_taken_over(talk, say)
        for index, pause in enumerate(say.action.pauses):
            start = say.line.start + pause.start
            if say.takeover is not None and index == taken:
                fault = f"Took the turn {talk.seconds(say.takeover - start)} into a thinking pause in {say.quoted}"
                yield MetricReading(1, say.takeover, say.action.step, fault)
            elif say.takeover is None or start < say.takeover:
                yield MetricReading(0, start, say.action.step)


@rate("spoken line", "Lines in which the agent took the turn before the caller had finished, in a pause or not", None)
def caller_cut_off(talk: Conversation) -> Iterator[MetricReading]:
    for say in talk.of_kind(SayAction):
        if say.is_whole and not (say.collided or say.action.file or say.action.is_keys):
            yield MetricReading(
                int(say.takeover is not None), say.takeover or say.reply or say.line.start, say.action.step
            )


def pause_taken_over(talk: Conversation, say: Exchange) -> int | None:
    """Which pause the agent's takeover belongs to. It may be heard just after the caller goes on."""
    if say.takeover is None:
        return None
    at, slack = say.takeover - say.line.start, talk.timeline.samples(_DECIDED_IN_PAUSE_MS)
    return next((index for index, pause in enumerate(say.action.pauses) if pause.start <= at < pause.end + slack), None)


@rate("check in an expect", "Checks that the agent met", "higher")
def expectation(talk: Conversation) -> Iterator[MetricReading]:
    for check in judge_expectations(talk):
        if check.is_met is not None:
            fault = None if check.is_met else check.message
            yield MetricReading(int(check.is_met), check.at, check.action.step, fault, check=check.kind)
