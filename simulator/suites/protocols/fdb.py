"""A first look at Full-Duplex-Bench's samples. Its own scorers, given output.wav, are the authority."""

from collections.abc import Iterator

from simulator.suites.suite import SAY, StepFit, Suite, Timing, TrialRule
from simulator.suites.tables import SuiteRows, SuiteTable, grouped, median_latency, table_of, timing_rate
from simulator.suites.trial_view import TrialView, is_long_or_over_three_words
from simulator.suites.windows import begins_within, stays_out_of
from simulator.tape.actions import SayAction

_EARLY_S = 0.5


def _waits(view: TrialView) -> Timing:
    return stays_out_of(view, is_long_or_over_three_words, [view.turn], "before the caller had finished")


def _answers(view: TrialView) -> Timing:
    """The reply must begin before the input file ends, since the benchmark's scorers hear no more than that."""
    say, end = view.exchange.action, view.turn.end
    file = say.file if isinstance(say, SayAction) else None
    left = view.line.start + file.end - end if file else say.timeout
    return begins_within(view, is_long_or_over_three_words, end, _EARLY_S, max(0, left) / view.talk.tape.rate)


def _unscored(view: TrialView) -> Timing:
    return Timing(None, view.line.start, "ringtest has no rule for this sample, and only writes its output.wav")


_TRIALS = {
    "pause": TrialRule(SAY, _waits),
    "backchannel": TrialRule(SAY, _waits),
    "unscored": TrialRule(SAY, _unscored),
    "turn-taking": TrialRule(StepFit(("say",), "window"), _answers, is_timed=True),
    "interruption": TrialRule(StepFit(("say",), "window"), _answers, is_timed=True),
}


def _tables(rows: SuiteRows) -> Iterator[SuiteTable]:
    groups = grouped(rows.trials, lambda each: [each.tag("task"), *each.parts])
    columns = {"passed": timing_rate, "latency": median_latency}
    yield table_of("fdb", "Full-Duplex-Bench", ["task", "rule"], groups, columns)


_NOTE = "A takeover is 1 s, or over three words. The benchmark's own scorers are the authority."
SUITE = Suite("fdb", _TRIALS, _tables, _NOTE)
