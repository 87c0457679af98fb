"""Finds readings that are too close to tell: a time whose uncertainty spans its limit neither passes nor fails.

The same holds for a wait during which the socket was frozen, and for a hang-up that may have been a crash.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from simulator.audio.samples import Samples, Span
from simulator.caller.caller import REQUIRED_GREETING_MS
from simulator.scoring.checks.check import Check
from simulator.scoring.checks.dialogues import judge_dialogues
from simulator.scoring.checks.expectations import judge_expectations, last_sound_before, scopes, start_of_silence
from simulator.scoring.checks.trials import invited_overlaps, marked_trials
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.exchanges import Exchange
from simulator.scoring.metrics import BUILT_IN_METRICS, barge_in, flow, replies, task, trials
from simulator.scoring.records import Event, Finding, Sample
from simulator.scoring.rules.cues.tolerances import INAUDIBLE_TAIL_MS
from simulator.scoring.statistics import ORDINARY_UNCERTAINTY_MS
from simulator.scoring.stock_phrases import says_goodbye
from simulator.tape.actions import COLLISION_MS, EARLY_REPLY_MS, DialogueAction, ExpectAction, SayAction
from simulator.tape.tape import is_cue

_LEAVES_WITHIN_MS = 3000
_TIMES = {metric.name for metric in BUILT_IN_METRICS if metric.unit == "ms" and metric.blames == "agent"}
_CHECK_RATES = (replies.expectation.name, task.dialogue_completed.name)


@dataclass(frozen=True)
class Unsure:
    """One reading that could as well have gone the other way."""

    metric: str | None
    step: int | None
    at: Samples
    why: str
    fault: str | None = None  # which one, where a step may have several at one moment
    took: Samples | None = None  # for what came too late to have a latency


@dataclass(frozen=True)
class _TimedWait:
    since: Samples
    until: Samples
    limit: Samples
    edges: Samples = 0  # the uncertainty of both, beside the line's
    came: bool = True  # else the call was over at `until`

    def doubt(self, talk: Conversation, what: str, *, heard_nothing: bool = False) -> str | None:
        """Why the wait cannot be judged, if so. `heard_nothing` means that its outcome rests on the agent's silence."""
        timeline, line, took = talk.timeline, talk.tape.line_uncertainty, self.until - self.since
        watched = Span(self.since, self.since + self.limit)
        if heard_nothing and (freeze := next((f for f in talk.tape.line_report.freezes if f.overlap(watched)), None)):
            return f"{what} cannot be judged: the far end answered no ping for {talk.seconds(freeze.length)} just then."
        is_starved = timeline.ms(line) > ORDINARY_UNCERTAINTY_MS
        # The caller leaves at the limit, so for what never came the least uncertainty would span it.
        unsure = self.edges + line if self.came else line * is_starved
        if not (unsure and took - unsure <= self.limit < took + unsure):
            return None
        event = "it came" if self.came else "the call ended"
        return (
            f"{what} is too close to tell: {event} at {timeline.ms(took):.0f} ms, "
            f"the limit is {timeline.ms(self.limit):.0f} ms, and that time may be off by {timeline.ms(unsure):.0f} ms."
        ) + " Lower the concurrency, or use a less busy machine." * is_starved


def with_margins(
    talk: Conversation, samples: Sequence[Sample], faults: Sequence[Finding]
) -> tuple[list[Sample], list[Finding], list[Finding]]:
    """The samples with their uncertainty, the faults that stand, and a finding for each reading that does not."""
    samples, faults, doubts = [_on_this_line(talk, each) for each in samples], list(faults), []
    line_ms = talk.timeline.ms(talk.tape.line_uncertainty)
    for unsure in _unsure_readings(talk):
        at_ms, step = talk.timeline.ms(unsure.at), unsure.step
        same = [each for each in faults if (each.metric, each.step, each.at_ms) == (unsure.metric, step, at_ms)]
        faults = [each for each in faults if each not in same or unsure.fault not in (None, each.message)]
        for index, sample in enumerate(samples):
            if (sample.step, sample.at_ms) != (step, at_ms):
                continue
            if sample.metric in _TIMES and sample.value is None and unsure.took is not None:
                bound = {"value": talk.timeline.ms(unsure.took), "is_lower_bound": True, "uncertainty_ms": line_ms}
                samples[index] = sample.model_copy(update=bound)
            elif sample.metric in (unsure.metric, replies.caller_cut_off.name) and sample.metric not in _TIMES:
                samples[index] = sample.model_copy(update={"uncertainty_ms": line_ms})  # so it may be 0 or 1
        doubts.append(talk.finding("simulator", unsure.at, unsure.why, step))
    return samples, faults, doubts


def without_unsure_outcomes(talk: Conversation, events: list[Event], faults: Sequence[Finding]) -> list[Event]:
    ms, at_fault = talk.timeline.ms, {fault.step for fault in faults}
    for unsure in _unsure_readings(talk):
        for event in (each for each in events if each.step == unsure.step):
            if unsure.metric == barge_in.barge_in_success.name and event.start_ms == ms(unsure.at):
                event.outcome = "unclear"
            elif unsure.metric == replies.answered.name and event.end_ms == ms(unsure.at):
                event.outcome = None if event.outcome in ("answered", "unanswered") else event.outcome
            elif unsure.metric in _CHECK_RATES and event.outcome in ("met", "unmet") and event.step not in at_fault:
                event.outcome = None
    return events


def _on_this_line(talk: Conversation, sample: Sample) -> Sample:
    """A time that states no uncertainty of its own still has the line's."""
    unsure = talk.tape.line_uncertainty
    if not unsure or sample.metric not in _TIMES or sample.value is None or sample.uncertainty_ms is not None:
        return sample
    if sample.value == 0:  # there was none, which only speech close to the caller's line can put in doubt
        line = next((each.line for each in talk.lines if talk.timeline.ms(each.line.start) == sample.at_ms), None)
        gaps = []
        if line and sample.metric == flow.overlap_by_agent_ms.name and (after := talk.timeline.phrase_after(line.end)):
            gaps = [after.start - line.end]
        last = talk.timeline.phrase_before(line.start) if line else None
        if line and last and sample.metric == flow.overlap_by_caller_ms.name:
            gaps = [abs(line.start - last.end)]
        unsure = max(0, unsure - min(gaps, default=unsure))
    return sample.model_copy(update={"uncertainty_ms": talk.timeline.ms(unsure)})


@once_for_each_call
def _unsure_readings(talk: Conversation) -> Iterator[Unsure]:
    yield from _greeting(talk)
    for line in talk.lines:
        for rule in (_stop, _takeover, _reply):
            yield from rule(talk, line)
    yield from _checks(talk)
    yield from _trials(talk)


def _for_speech(talk: Conversation, since: Samples, limit: Samples, edge: Samples = 0) -> _TimedWait:
    if speech := talk.timeline.phrase_after(since):
        return _TimedWait(since, speech.start, limit, edge + speech.start_uncertainty)
    return _TimedWait(since, talk.tape.length, limit, came=False)


def _greeting(talk: Conversation) -> Iterator[Unsure]:
    tape = talk.tape
    if tape.greeting != "required" or (tape.ending.is_the_agents and not talk.timeline.phrases):
        return
    first_line = next((each.line.start for each in talk.spoken), tape.length)
    wait = _for_speech(talk, 0, first_line)
    if wait.until < first_line:  # the caller spoke because it had come, and would have waited longer
        wait = replace(wait, limit=max(first_line, tape.answered_at + talk.timeline.samples(REQUIRED_GREETING_MS)))
    if why := wait.doubt(talk, "The greeting", heard_nothing=wait.until >= first_line):
        yield Unsure(replies.greeting_latency_ms.name, None, tape.answered_at, why, took=first_line - tape.answered_at)


def _stop(talk: Conversation, cue: Exchange) -> Iterator[Unsure]:
    """Checks two limits of an interrupt: its `within`, and its end, before which the agent must not speak again."""
    landing = talk.tries.landing(cue.played) if is_cue(cue.played) and cue.is_measured_cue else None
    if not (landing and cue.reaction):
        return
    reaction, action, line, doubts = cue.reaction, cue.action, cue.line, []
    for gap in landing.gaps:
        at = gap.start
        is_for_good = gap.resumed is None or gap.resumed - at >= action.turn_gap
        if at == (reaction.stop or reaction.late_stop) or (reaction.rule == "talked_on" and is_for_good):
            edges = gap.phrase.end_uncertainty + cue.played.start_uncertainty
            wait = _TimedWait(landing.origin, at, landing.window_end - landing.origin, edges)
            doubts.append(wait.doubt(talk, f"The agent's stop for {cue.quoted}"))
    if reaction.rule == "came_back":  # it fails for that, however soon it had stopped
        doubts = []
    if (back := reaction.resumed or cue.reply) and reaction.stop is not None:
        edges = talk.onset_uncertainty(back) + cue.played.end_uncertainty
        wait = _TimedWait(line.start, back, line.length - talk.timeline.samples(INAUDIBLE_TAIL_MS), edges)
        doubts.append(wait.doubt(talk, f"Whether the agent came back over {cue.quoted}"))
    if why := next(filter(None, doubts), None):
        yield Unsure(barge_in.barge_in_success.name, action.step, line.start, why)


def _takeover(talk: Conversation, say: Exchange) -> Iterator[Unsure]:
    onset, action, line, timeline = say.takeover or say.reply, say.action, say.line, talk.timeline
    if onset is None or not isinstance(action, SayAction) or action.file:
        return
    if (action.step, timeline.ms(onset)) in invited_overlaps(talk):
        return
    latest = max([line.length - timeline.samples(EARLY_REPLY_MS), *(pause.end for pause in action.pauses)])
    waits = [_TimedWait(line.start, onset, latest, talk.onset_uncertainty(onset) + say.played.end_uncertainty)]
    if say.takeover is not None:  # any sooner, and both sides had begun together
        edges = talk.onset_uncertainty(onset) + say.played.start_uncertainty
        waits.append(_TimedWait(line.start, onset, timeline.samples(COLLISION_MS), edges))
    doubts = (each.doubt(talk, f"Whether the agent cut into {say.quoted}") for each in waits)
    if why := next(filter(None, doubts), None):
        is_in_a_pause = replies.pause_taken_over(talk, say) is not None
        yield Unsure(replies.pause_takeover.name if is_in_a_pause else None, action.step, onset, why)


def _reply(talk: Conversation, line: Exchange) -> Iterator[Unsure]:
    if not line.judges_reply or line.prompted or line.signalled or (line.answered and line.reply is None):
        return
    action, end = line.action, line.line.end
    wait = _for_speech(talk, end, action.timeout, line.played.end_uncertainty)
    if line.reply is not None:
        edges = talk.onset_uncertainty(line.reply) + line.played.end_uncertainty
        wait = _TimedWait(end, line.reply, action.timeout, edges)
    elif not wait.came and talk.tape.ending.is_the_agents and talk.tape.length < end + action.timeout:
        return
    if not (why := wait.doubt(talk, f"The reply to {line.quoted}", heard_nothing=not line.answered)):
        return
    yield Unsure(replies.answered.name, action.step, end, why, took=min(wait.until - end, action.timeout))
    following = next((each.action.step for each in talk.lines if each.line.start > end), len(talk.tape.actions))
    for check in (*judge_expectations(talk), *judge_dialogues(talk)) if wait.until >= line.listened_until else ():
        is_of_that_reply = action.step < check.action.step < following or check.action.step == action.step
        is_a_met_dialogue = check.is_met and isinstance(check.action, DialogueAction)
        if is_of_that_reply and check.is_met is not None and not is_a_met_dialogue:
            yield _unsure_check(check, "This step is not judged, since the caller may have left before its reply.")


def _unsure_check(check: Check, why: str) -> Unsure:
    metric = task.dialogue_completed if isinstance(check.action, DialogueAction) else replies.expectation
    return Unsure(metric.name, check.action.step, check.at, why, check.message)


def _checks(talk: Conversation) -> Iterator[Unsure]:
    tape = talk.tape
    is_in_doubt = tape.line_report.hang_up_doubt and not _left_on_a_goodbye(talk)
    may_have_crashed = f"Whether the agent hung up is not known: {tape.line_report.hang_up_doubt}."
    for action in scopes(talk):
        for check in (each for each in judge_expectations(talk) if each.action == action):
            kind, why = check.kind, None
            if check.is_met and kind == "hangup" and is_in_doubt:
                why = may_have_crashed
            elif kind == ("transfer" if tape.ending.reason == "transferred" else "hangup"):
                why = _leaving(talk, action).doubt(talk, "Its leaving", heard_nothing=not check.is_met)
            elif kind == "silence" and (wait := _silence(talk, action)):
                why = wait.doubt(talk, "The end of the silence", heard_nothing=bool(check.is_met))
            if why and check.is_met is not None:
                yield _unsure_check(check, why)
    for check in judge_dialogues(talk) if is_in_doubt else ():
        if check.is_met and check.at == tape.length:
            yield _unsure_check(check, may_have_crashed)


def _left_on_a_goodbye(talk: Conversation) -> bool:
    """A room takes far longer than this to notice that a process has died."""
    last = talk.timeline.phrase_before(talk.tape.length)
    if last is None or last.ending != "natural":
        return False
    left_soon = talk.tape.length - last.end <= talk.timeline.samples(_LEAVES_WITHIN_MS)
    return left_soon and says_goodbye(last.english, talk.language)


def _leaving(talk: Conversation, action: ExpectAction) -> _TimedWait:
    tape, (since, edge) = talk.tape, last_sound_before(talk, action)
    return _TimedWait(since, tape.length, max(action.timeout, action.silence), edge, came=tape.ending.is_the_agents)


def _silence(talk: Conversation, action: ExpectAction) -> _TimedWait | None:
    since, edge = start_of_silence(talk, action)
    if talk.timeline.phrase_at(since):
        return None
    wait = _for_speech(talk, since, action.silence, edge)
    if wait.came or not talk.tape.ending.is_the_agents:
        return wait
    return None if action.condition.ends_the_call else _TimedWait(since, talk.tape.length, action.silence, edge)


def _trials(talk: Conversation) -> Iterator[Unsure]:
    """Each protocol has its own windows, so it marks the call again with the agent's speech moved each way."""
    unsure = talk.tape.line_uncertainty
    why = f"is too close to tell: times may be off by {talk.timeline.ms(unsure):.0f} ms."
    for by in (-unsure, unsure) if unsure and marked_trials(talk) else ():
        phrases = [replace(each, start=each.start + by, end=each.end + by) for each in talk.timeline.phrases]
        for marked, moved in zip(marked_trials(talk), marked_trials(talk.having(phrases=phrases)), strict=True):
            if marked.timing and moved.timing and {marked.timing.mark, moved.timing.mark} == {"passed", "failed"}:
                yield Unsure(trials.trial_timing.name, marked.step, marked.timing.at, f"{marked.trial.name} {why}")
