"""Says which of a call's trials and revisions could not be marked, and why."""

from collections.abc import Iterator

from simulator.scoring.checks.revisions import review_revisions
from simulator.scoring.conversation import Conversation
from simulator.scoring.records import Finding
from simulator.scoring.trials.marking import mark_trials


def unmarked(talk: Conversation) -> Iterator[Finding]:
    """With no judge, the run warns once. A call says so too if it has nothing else to show, and so cannot pass."""
    trials = mark_trials(talk)
    for each in trials:
        for half in (half for half in each.halves if half.mark == "not_measured"):
            why = half.why.rstrip(".")
            yield talk.finding("simulator", half.at, f"{each.trial.name} was not measured: {why}.", each.step)
    if trials and all(half.mark == "not_judged" for each in trials for half in each.halves):
        first = trials[0].halves[0]
        yield talk.finding("simulator", first.at, f"No trial was judged: {first.why}.", trials[0].step)
    for revision in review_revisions(talk):
        if revision.result.outcome is None:
            advice = " A judge would settle it." if not talk.has_a_judge and revision.is_for_a_judge else ""
            why = revision.message + "." * (revision.message[-1] not in '".')
            message = f"Whether it kept the revision is not known: {why}{advice}"
            yield talk.finding("simulator", revision.at, message, revision.result.step)
