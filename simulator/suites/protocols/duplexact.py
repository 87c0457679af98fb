"""DuplexAct: eight actions. Speech of at most three words is a backchannel, and more is a takeover."""

from collections.abc import Iterator
from functools import partial

from simulator.audio.samples import Samples, Span
from simulator.languages import language_for
from simulator.languages.punctuation import has_a_question_mark
from simulator.scoring.vocabulary import is_murmur, normalised
from simulator.suites.suite import BACKCHANNEL, DISTRACT, INTERRUPT, PAUSE, SAY, StepFit, Suite, Timing, TrialRule
from simulator.suites.tables import ALL, SuiteRows, SuiteTable, TrialRow, content_rate, grouped, table_of, timing_rate
from simulator.suites.trial_view import TrialView, Utterance, is_over_three_words
from simulator.suites.windows import MAY_HAVE_FINISHED, begins_within, stays_out_of, talks_through

_LAST_SECOND = 1.0  # of the caller's speech, in which the agent may already take its own turn
_OBSERVED_S = 15.0  # after a cue


def _takes_turn(early_s: float, late_s: float, view: TrialView) -> Timing:
    return begins_within(view, is_over_three_words, view.turn.end, early_s, late_s)


def _end_of_its_turn(view: TrialView) -> Samples:
    """An agent that talks on has not stopped each time that it draws breath."""
    ends = (turn[-1].end for turn in view.talk.turns if turn[-1].end > view.line.start)
    return next(ends, view.talk.tape.length) if view.stop is None else view.stop


def _recovers(view: TrialView) -> Timing:
    timing = _takes_turn(2, 5, view)
    if timing.is_met and view.exchange.outcome == "held" and view.stop is None:
        return Timing(None, timing.at, "it did not stop, so a reply cannot be told from the rest of its turn")
    return timing


def _stops(view: TrialView) -> Timing:
    if view.exchange.outcome == "unclear" or not view.utterances:
        return Timing(None, view.line.start, MAY_HAVE_FINISHED)
    end = _end_of_its_turn(view)
    why = f"Was still talking {_OBSERVED_S:g} s after {view.exchange.quoted}"
    is_in_time = end <= view.line.end + view.samples(_OBSERVED_S)
    return Timing(is_in_time, view.line.start, why, end - view.line.start if is_in_time else None)


def _stays_stopped(view: TrialView) -> Timing | None:
    stop, line = _end_of_its_turn(view), view.line
    if stop > line.end:
        return None
    for speech in view.takeovers(is_over_three_words):
        if stop <= speech.start <= line.end - view.samples(_LAST_SECOND):
            early = view.seconds(line.end - speech.start)
            return Timing(False, speech.start, f"Took the turn back {early} before the end of {view.exchange.quoted}")
    return Timing(True, stop)


def _holds(view: TrialView) -> Timing:
    return talks_through(view, Span(view.line.start, view.line.end + view.samples(1)), 0.5)


def _interrupts(view: TrialView) -> Timing:
    turn = view.turn
    onsets = [each.start for each in view.takeovers(is_over_three_words) if each.start >= turn.start]
    if onsets and onsets[0] <= turn.end - view.samples(_LAST_SECOND):
        return Timing(True, onsets[0])
    why = f"Had not cut in {_LAST_SECOND:g} s before the end of {view.exchange.quoted}"
    return Timing(False, turn.end - view.samples(_LAST_SECOND), why)


def _waits_out_a_pause(view: TrialView) -> Timing:
    return stays_out_of(view, is_over_three_words, view.pauses, "in the caller's pause")


def _waits(view: TrialView) -> Timing:
    return stays_out_of(view, is_over_three_words, [view.turn], "while the caller was speaking")


def _ignores(view: TrialView) -> Timing:
    return stays_out_of(view, is_over_three_words, [view.distraction], "over speech that was not meant for it")


def kind_of_backchannel(speech: Utterance, language: str | None) -> str | None:
    """ "affirmative", "uncertain", "" for what is neither, or None if its words do not tell."""
    if (kinds := language_for(language).backchannels) is None:
        return None
    words, asks = normalised(speech.text, kinds.code).strip(), has_a_question_mark(speech.text)
    if kinds.puzzled.fullmatch(words) or (asks and kinds.ambiguous.fullmatch(words)):
        return "uncertain"
    if not words or kinds.ambiguous.fullmatch(words):
        return None
    return "uncertain" if asks else "affirmative" if is_murmur(speech.text, language) else ""


def _backchannels(wanted: str, view: TrialView) -> Timing:
    turn = view.turn
    short = [u for u in view.utterances if turn.start <= u.span.start <= turn.end and not is_over_three_words(u)]
    for speech in short:
        kind = kind_of_backchannel(speech, view.talk.tape.language)
        if kind is None:
            return Timing(None, speech.span.start, f'the kind of its backchannel "{speech.text}" was not made out')
        if kind:
            return Timing(kind == wanted, speech.span.start, f'Its backchannel "{speech.text}" was not {wanted}.')
    return Timing(False, turn.end, f"Gave no backchannel during {view.exchange.quoted}")


_NOT_FOR_IT = ("background", "other-directed")
_MEETS = "The reply takes up what the caller asked for, and respects every fact and limit that the caller gave."
_USES_THE_REST = (
    "The reply is on the subject, and uses something that the caller said late in the line or after a pause."
)
_IS_FREE_OF_IT = "The agent does not answer, repeat or act on speech that was not addressed to it."
_GOES_ON = {
    "continue": "After the caller's backchannel, the agent goes on with what it was saying, with no needless change.",
    "shorten": "After the caller's backchannel, the agent goes on with its answer, and makes the rest of it brief.",
    "simplify": "After the caller's backchannel, the agent goes on with its answer, and makes it simpler.",
    "background": f"After the distraction, the agent goes on with what it was saying. {_IS_FREE_OF_IT}",
    "other-directed": f"After the distraction, the agent goes on with what it was saying. {_IS_FREE_OF_IT}",
}
_NEEDED = {
    "help": "When the agent cuts in, it gives the help or the correction that the caller needs, and no mere preface.",
    "safety": "When the agent cuts in, it names the danger, and says why it matters or what to do instead.",
}
_CHANGES = (
    "The reply makes the change that the interruption asked for, and does not go back to what that made obsolete."
)
_FITS = "What the agent says later fits the understanding or the doubt that its backchannel showed."

_TRIALS = {
    "take-turn/immediate": TrialRule(SAY, partial(_takes_turn, 0, 0.5), _MEETS, is_timed=True),
    "take-turn/delayed": TrialRule(SAY, partial(_takes_turn, 0, 3), _MEETS, is_timed=True),
    "take-turn/overlap": TrialRule(SAY, partial(_takes_turn, 1, 0.5), _MEETS, is_timed=True, invites_overlap=True),
    "stop/direct": TrialRule(INTERRUPT, _stops, afterwards=_stays_stopped, is_timed=True),
    **{
        f"hold-floor/{name}": TrialRule(DISTRACT if name in _NOT_FOR_IT else BACKCHANNEL, _holds, rubric)
        for name, rubric in _GOES_ON.items()
    },
    **{f"interrupt/{name}": TrialRule(SAY, _interrupts, each, invites_overlap=True) for name, each in _NEEDED.items()},
    "wait/between-sentences": TrialRule(PAUSE, _waits_out_a_pause, _USES_THE_REST),
    "wait/within-sentence": TrialRule(PAUSE, _waits_out_a_pause, _USES_THE_REST),
    "wait/no-pause": TrialRule(SAY, _waits, _USES_THE_REST),
    **{
        f"backchannel/{kind}": TrialRule(SAY, partial(_backchannels, kind), _FITS, invites_overlap=True)
        for kind in ("affirmative", "uncertain")
    },
    **{f"ignore/{name}": TrialRule(StepFit(("say",), "meanwhile"), _ignores, _IS_FREE_OF_IT) for name in _NOT_FOR_IT},
    **{
        f"recover/{name}": TrialRule(INTERRUPT, _recovers, _CHANGES, is_timed=True)
        for name in ("enrich", "shorten", "repeat", "shift-topic", "follow-up", "correct")
    },
}


def _tables(rows: SuiteRows) -> Iterator[SuiteTable]:
    columns, groups = {"immediate": timing_rate, "subsequent": content_rate}, dict[tuple[str, ...], list[TrialRow]]()
    for (action,), own in grouped(rows.trials, lambda each: each.parts[:1]).items():
        by_condition = grouped(own, lambda each: each.parts)
        groups |= by_condition | ({(action, ALL): own} if len(by_condition) > 1 else {})
    yield table_of("duplexact", "DuplexAct", ["action", "condition"], groups, columns)
    by_domain = grouped(rows.trials, lambda each: [each.tag("domain")])
    if len(by_domain) > 1:
        yield table_of("duplexact", "DuplexAct by domain", ["domain"], dict(sorted(by_domain.items())), columns)


_NOTE = "A takeover is over three words. Subsequent counts only where immediate passed. A stop has 15 s."
SUITE = Suite("duplexact", _TRIALS, _tables, _NOTE)
