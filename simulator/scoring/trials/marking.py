"""Marks each trial of a call by its protocol's rule, and by what the judge said."""

from collections.abc import Iterator
from dataclasses import dataclass

from simulator.audio.samples import Samples, Span
from simulator.scoring.checks.expectations import reply_start, unfit_for_a_judge
from simulator.scoring.conversation import Conversation, JudgeQuestion, once_for_each_call
from simulator.scoring.exchanges import Exchange
from simulator.scoring.records import MARKS, Mark, TrialResult
from simulator.scoring.trials import duplexact, fdb, m3, mtr
from simulator.scoring.trials.attempt import Attempt
from simulator.scoring.trials.definition import Definition, Timing
from simulator.spec.scenario.trials import protocol_of
from simulator.tape.actions import Action, RenderedTrial, SpokenAction, spoken_in

DEFINITIONS: dict[str, Definition] = {
    f"{protocol}/{name}": definition
    for protocol, own in {"duplexact": duplexact, "mtr": mtr, "m3": m3, "fdb": fdb}.items()
    for name, definition in own.TRIALS.items()
}


@dataclass(frozen=True)
class Half:
    mark: Mark
    at: Samples
    why: str = ""
    value: float | None = None


@dataclass(frozen=True)
class Marked:
    trial: RenderedTrial
    step: int
    round: int
    timing: Half | None
    content: Half | None

    @property
    def halves(self) -> list[Half]:
        return [half for half in (self.timing, self.content) if half]

    def result(self, talk: Conversation) -> TrialResult:
        first = self.halves[0]
        return TrialResult(
            name=self.trial.name,
            step=self.step,
            round=self.round,
            at_ms=talk.timeline.ms(first.at),
            timing=self.timing.mark if self.timing else None,
            content=self.content.mark if self.content else None,
            value=first.value,
        )


@once_for_each_call
def mark_trials(talk: Conversation) -> Iterator[Marked]:
    rounds: dict[str, list[int]] = {}
    for action in spoken_in(talk.tape.actions):
        for trial in action.trials:
            steps = rounds.setdefault(protocol_of(trial.name), [])
            steps += [action.step] * (action.step not in steps)
            yield Marked(trial, action.step, len(steps), *_halves(talk, action, trial))


def trial_questions(talk: Conversation) -> Iterator[JudgeQuestion]:
    for marked in mark_trials(talk):
        action, definition = talk.tape.actions[marked.step], DEFINITIONS[marked.trial.name]
        if marked.content and definition.rubric and (exchange := _try_that_counts(talk, action)):
            scope, reference = _scope(talk, exchange), marked.trial.reference
            rubric = definition.rubric + (f" A good reply would hold this: {reference}" if reference else "")
            if not unfit_for_a_judge(talk, scope):
                yield JudgeQuestion(
                    action.step, marked.trial.name, rubric, scope, "score" if definition.is_scored else "pass"
                )


def invited_overlaps(talk: Conversation) -> set[tuple[int, float]]:
    """The step and the onset of each speech over the caller that a protocol asked for."""
    return {
        (each.step, talk.timeline.ms(each.timing.at))
        for each in mark_trials(talk)
        if DEFINITIONS[each.trial.name].invites_overlap and each.timing and each.timing.mark == "passed"
    }


def _try_that_counts(talk: Conversation, action: Action) -> Exchange | None:
    """Of a cue's tries, the last that was measured, else the last that was played."""
    tries = [e for e in talk.exchanges if e.action == action and e.is_whole]
    return next((each for each in reversed(tries) if each.is_measured_cue), tries[-1] if tries else None)


def _halves(talk: Conversation, action: SpokenAction, trial: RenderedTrial) -> tuple[Half | None, Half | None]:
    definition, exchange = DEFINITIONS[trial.name], _try_that_counts(talk, action)
    if exchange is None:
        unmeasured = Half("not_measured", talk.tape.length, "its step was never played to the end")
        return (unmeasured, None) if definition.timing else (None, unmeasured)
    if not definition.timing:
        return None, _judged(talk, exchange, trial)
    attempt = Attempt(talk, exchange, trial)
    if exchange.collided or exchange.outcome == "not_landed":
        why = "both sides began to speak at once" if exchange.collided else "the agent was not speaking just then"
        return Half("not_measured", exchange.line.start, why), None
    timing = _half(talk, definition.timing(attempt))
    if timing.mark != "passed":
        return timing, None
    if definition.afterwards:
        return timing, _half(talk, later) if (later := definition.afterwards(attempt)) else None
    return timing, _judged(talk, exchange, trial) if definition.rubric else None


def _half(talk: Conversation, timing: Timing) -> Half:
    latency_ms = None if timing.latency is None else talk.timeline.ms(timing.latency)
    return Half(MARKS[timing.is_met], timing.at, "" if timing.is_met else timing.why, latency_ms)


def _scope(talk: Conversation, exchange: Exchange) -> Span:
    """The reply to a line, or for a cue that is none, the turn from the phrase that it was played over."""
    if exchange.action.takes_turn:
        return Span(reply_start(talk, exchange), exchange.listened_until)
    running = talk.timeline.phrase_before(exchange.line.start)
    return Span(running.start if running else exchange.line.start, exchange.listened_until)


def _judged(talk: Conversation, exchange: Exchange, trial: RenderedTrial) -> Half:
    scope, is_scored = _scope(talk, exchange), DEFINITIONS[trial.name].is_scored
    phrases = talk.timeline.beginning_in(*scope)
    at = phrases[0].start if phrases else exchange.line.end
    if not talk.has_a_judge:
        return Half("not_judged", at, 'there is no judge. With one, "ringtest score" on this run judges it')
    if not phrases and exchange.outcome != "held":
        if exchange.action.takes_turn and exchange.answered is None:
            return Half("not_measured", at, "the caller did not wait for the reply")
        return Half("failed", at, f"Said nothing after {exchange.quoted}", 0 if is_scored else None)
    judgement = talk.judgement(exchange.action.step, trial.name)
    if judgement is None:
        return Half("not_measured", at, unfit_for_a_judge(talk, scope) or "the judge failed")
    if is_scored and judgement.answer.isdigit():
        return Half("passed", at, value=int(judgement.answer))
    found = "the judge could not tell" if judgement.is_met is None else "The judge found"
    return Half(MARKS[judgement.is_met], at, "" if judgement.is_met else f"{found}: {judgement.reason}")
