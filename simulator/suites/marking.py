"""Marks each trial of a call by its protocol's rule, and by what the judge said."""

from collections.abc import Iterable, Iterator

from simulator.audio.samples import Span
from simulator.scoring.checks.expectations import reply_start, unfit_for_a_judge
from simulator.scoring.checks.trials import Marked, PartMark, marked_trials
from simulator.scoring.conversation import Conversation, JudgeQuestion
from simulator.scoring.exchanges import Exchange
from simulator.scoring.records import MARKS
from simulator.suites.protocols import TRIAL_RULES
from simulator.suites.scenarios import protocol_of
from simulator.suites.suite import Timing
from simulator.suites.trial_view import TrialView
from simulator.tape.actions import Action, RenderedTrial, SpokenAction, spoken_in


def mark_trials(talk: Conversation) -> Iterator[Marked]:
    rounds: dict[str, list[int]] = {}
    for action in spoken_in(talk.tape.actions):
        for trial in action.trials:
            steps = rounds.setdefault(protocol_of(trial.name), [])
            steps += [action.step] * (action.step not in steps)
            rule, parts = TRIAL_RULES[trial.name], _parts(talk, action, trial)
            yield Marked(trial, action.step, len(steps), *parts, rule.is_scored, rule.invites_overlap)


def needs_a_judge(actions: Iterable[Action]) -> bool:
    return any(TRIAL_RULES[trial.name].rubric for action in spoken_in(actions) for trial in action.trials)


def trial_questions(talk: Conversation) -> Iterator[JudgeQuestion]:
    for marked in marked_trials(talk):
        action, name = talk.tape.actions[marked.step], marked.trial.name
        rule = TRIAL_RULES[name]
        if marked.content and rule.rubric and (exchange := _try_that_counts(talk, action)):
            scope, reference = _scope(talk, exchange), marked.trial.reference
            rubric = rule.rubric + (f" A good reply would hold this: {reference}" if reference else "")
            if not unfit_for_a_judge(talk, scope):
                yield JudgeQuestion(action.step, name, rubric, scope, "score" if rule.is_scored else "pass")


def _try_that_counts(talk: Conversation, action: Action) -> Exchange | None:
    """Of a cue's tries, the last that was measured, else the last that was played."""
    tries = [e for e in talk.exchanges if e.action == action and e.is_whole]
    return next((each for each in reversed(tries) if each.is_measured_cue), tries[-1] if tries else None)


def _parts(talk: Conversation, action: SpokenAction, trial: RenderedTrial) -> tuple[PartMark | None, PartMark | None]:
    rule, exchange = TRIAL_RULES[trial.name], _try_that_counts(talk, action)
    if exchange is None:
        unmeasured = PartMark("not_measured", talk.tape.length, "its step was never played to the end")
        return (unmeasured, None) if rule.timing else (None, unmeasured)
    if not rule.timing:
        return None, _judged(talk, exchange, trial)
    view = TrialView(talk, exchange, trial)
    if exchange.collided or exchange.outcome == "not_landed":
        why = "both sides began to speak at once" if exchange.collided else "the agent was not speaking just then"
        return PartMark("not_measured", exchange.line.start, why), None
    timing = _timing_mark(talk, rule.timing(view))
    if timing.mark != "passed":
        return timing, None
    if rule.afterwards:
        return timing, _timing_mark(talk, later) if (later := rule.afterwards(view)) else None
    return timing, _judged(talk, exchange, trial) if rule.rubric else None


def _timing_mark(talk: Conversation, timing: Timing) -> PartMark:
    latency_ms = None if timing.latency is None else talk.timeline.ms(timing.latency)
    return PartMark(MARKS[timing.is_met], timing.at, "" if timing.is_met else timing.why, latency_ms)


def _scope(talk: Conversation, exchange: Exchange) -> Span:
    """What the judge reads: the reply to a line, or the rest of the turn that a backchannel or distraction fell in."""
    if exchange.action.takes_turn:
        return Span(reply_start(talk, exchange), exchange.listened_until)
    running = talk.timeline.phrase_before(exchange.line.start)
    return Span(running.start if running else exchange.line.start, exchange.listened_until)


def _judged(talk: Conversation, exchange: Exchange, trial: RenderedTrial) -> PartMark:
    scope, is_scored = _scope(talk, exchange), TRIAL_RULES[trial.name].is_scored
    phrases = talk.timeline.beginning_in(*scope)
    at = phrases[0].start if phrases else exchange.line.end
    if not talk.has_a_judge:
        return PartMark("not_judged", at, 'there is no judge. With one, "ringtest score" on this run judges it')
    if not phrases and exchange.outcome != "held":
        if exchange.action.takes_turn and exchange.answered is None:
            return PartMark("not_measured", at, "the caller did not wait for the reply")
        return PartMark("failed", at, f"Said nothing after {exchange.quoted}", 0 if is_scored else None)
    judgement = talk.judgement(exchange.action.step, trial.name)
    if judgement is None:
        return PartMark("not_measured", at, unfit_for_a_judge(talk, scope) or "the judge failed")
    if is_scored and judgement.answer.isdigit():
        return PartMark("passed", at, value=int(judgement.answer))
    found = "the judge could not tell" if judgement.is_met is None else "The judge found"
    return PartMark(MARKS[judgement.is_met], at, "" if judgement.is_met else f"{found}: {judgement.reason}")
