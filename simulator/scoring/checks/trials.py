"""All that scoring knows of trials: a step that is judged by the rule of a protocol in `suites/`."""

from collections.abc import Iterator
from dataclasses import dataclass

from simulator.audio.samples import Samples
from simulator.scoring.checks.revisions import review_revisions
from simulator.scoring.conversation import Conversation, once_for_each_call
from simulator.scoring.records import Finding, Mark, TrialResult
from simulator.tape.actions import RenderedTrial, spoken_in


@dataclass(frozen=True)
class PartMark:
    """The mark for one part of a trial: its timing, or its content."""

    mark: Mark
    at: Samples
    why: str = ""
    value: float | None = None


@dataclass(frozen=True)
class Marked:
    trial: RenderedTrial
    step: int
    round: int
    timing: PartMark | None
    content: PartMark | None
    is_scored: bool = False  # its content gets 0 to 5, which fails nothing
    invites_overlap: bool = False  # so a takeover that it passes is no fault

    @property
    def parts(self) -> list[PartMark]:
        return [part for part in (self.timing, self.content) if part]

    def result(self, talk: Conversation) -> TrialResult:
        first = self.parts[0]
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
def marked_trials(talk: Conversation) -> Iterator[Marked]:
    if talk.mark_trials:
        yield from talk.mark_trials(talk)
        return
    unmeasured = PartMark("not_measured", talk.tape.length, "the call's audio was not analysed")
    for action in spoken_in(talk.tape.actions):
        yield from (Marked(trial, action.step, 0, unmeasured, None) for trial in action.trials)


def invited_overlaps(talk: Conversation) -> set[tuple[int, float]]:
    """The step and the onset of each speech over the caller that a protocol asked for."""
    return {
        (each.step, talk.timeline.ms(each.timing.at))
        for each in marked_trials(talk)
        if each.invites_overlap and each.timing and each.timing.mark == "passed"
    }


def unmarked(talk: Conversation) -> Iterator[Finding]:
    """With no judge, the run warns once. A call says so too if it has nothing else to show, and so cannot pass."""
    trials = marked_trials(talk)
    for each in trials:
        for part in (part for part in each.parts if part.mark == "not_measured"):
            why = part.why.rstrip(".")
            yield talk.finding("simulator", part.at, f"{each.trial.name} was not measured: {why}.", each.step)
    if trials and all(part.mark == "not_judged" for each in trials for part in each.parts):
        first = trials[0].parts[0]
        yield talk.finding("simulator", first.at, f"No trial was judged: {first.why}.", trials[0].step)
    for revision in review_revisions(talk):
        if revision.result.outcome is None:
            advice = " A judge would settle it." if not talk.has_a_judge and revision.is_for_a_judge else ""
            why = revision.message + "." * (revision.message[-1] not in '".')
            message = f"Whether it kept the revision is not known: {why}{advice}"
            yield talk.finding("simulator", revision.at, message, revision.result.step)
