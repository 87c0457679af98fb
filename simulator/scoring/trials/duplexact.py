"""DuplexAct: eight actions. Speech of at most three words is a backchannel, and more is a takeover."""

from functools import partial

from simulator.audio.samples import Samples, Span
from simulator.languages import language_for
from simulator.scoring.checks.word_match import words_of
from simulator.scoring.trials.attempt import Attempt, Utterance, is_over_three_words
from simulator.scoring.trials.definition import Definition, Timing
from simulator.scoring.trials.windows import MAY_HAVE_FINISHED, begins_within, stays_out_of, talks_through
from simulator.scoring.vocabulary import is_murmur

_LAST_SECOND = 1.0  # of the caller's speech, in which the agent may already take its own turn
_OBSERVED_S = 15.0  # after a cue


def _takes_turn(early_s: float, late_s: float, attempt: Attempt) -> Timing:
    return begins_within(attempt, is_over_three_words, attempt.turn.end, early_s, late_s)


def _end_of_its_turn(attempt: Attempt) -> Samples:
    """An agent that talks on has not stopped each time that it draws breath."""
    ends = (turn[-1].end for turn in attempt.talk.turns if turn[-1].end > attempt.line.start)
    return next(ends, attempt.talk.tape.length) if attempt.stop is None else attempt.stop


def _recovers(attempt: Attempt) -> Timing:
    timing = _takes_turn(2, 5, attempt)
    if timing.is_met and attempt.exchange.outcome == "held" and attempt.stop is None:
        return Timing(None, timing.at, "it did not stop, so a reply cannot be told from the rest of its turn")
    return timing


def _stops(attempt: Attempt) -> Timing:
    if attempt.exchange.outcome == "unclear" or not attempt.utterances:
        return Timing(None, attempt.line.start, MAY_HAVE_FINISHED)
    end = _end_of_its_turn(attempt)
    why = f"Was still talking {_OBSERVED_S:g} s after {attempt.exchange.quoted}"
    is_in_time = end <= attempt.line.end + attempt.samples(_OBSERVED_S)
    return Timing(is_in_time, attempt.line.start, why, end - attempt.line.start if is_in_time else None)


def _stays_stopped(attempt: Attempt) -> Timing | None:
    stop, line = _end_of_its_turn(attempt), attempt.line
    if stop > line.end:
        return None
    for speech in attempt.takeovers(is_over_three_words):
        if stop <= speech.start <= line.end - attempt.samples(_LAST_SECOND):
            early = attempt.seconds(line.end - speech.start)
            return Timing(
                False, speech.start, f"Took the turn back {early} before the end of {attempt.exchange.quoted}"
            )
    return Timing(True, stop)


def _holds(attempt: Attempt) -> Timing:
    return talks_through(attempt, Span(attempt.line.start, attempt.line.end + attempt.samples(1)), 0.5)


def _interrupts(attempt: Attempt) -> Timing:
    turn = attempt.turn
    onsets = [each.start for each in attempt.takeovers(is_over_three_words) if each.start >= turn.start]
    if onsets and onsets[0] <= turn.end - attempt.samples(_LAST_SECOND):
        return Timing(True, onsets[0])
    why = f"Had not cut in {_LAST_SECOND:g} s before the end of {attempt.exchange.quoted}"
    return Timing(False, turn.end - attempt.samples(_LAST_SECOND), why)


def _waits_out_a_pause(attempt: Attempt) -> Timing:
    return stays_out_of(attempt, is_over_three_words, attempt.pauses, "in the caller's pause")


def _waits(attempt: Attempt) -> Timing:
    return stays_out_of(attempt, is_over_three_words, [attempt.turn], "while the caller was speaking")


def _ignores(attempt: Attempt) -> Timing:
    return stays_out_of(attempt, is_over_three_words, [attempt.distraction], "over speech that was not meant for it")


def kind_of_backchannel(speech: Utterance, language: str | None) -> str | None:
    """ "affirmative", "uncertain", "" for what is neither, or None if its words do not tell."""
    if (kinds := language_for(language).backchannels) is None:
        return None
    words, asks = " ".join(words_of(speech.text, kinds.code)), "?" in speech.text
    if kinds.puzzled.fullmatch(words) or (asks and kinds.ambiguous.fullmatch(words)):
        return "uncertain"
    if not words or kinds.ambiguous.fullmatch(words):
        return None
    return "uncertain" if asks else "affirmative" if is_murmur(speech.text, language) else ""


def _backchannels(wanted: str, attempt: Attempt) -> Timing:
    turn = attempt.turn
    short = [u for u in attempt.utterances if turn.start <= u.span.start <= turn.end and not is_over_three_words(u)]
    for speech in short:
        kind = kind_of_backchannel(speech, attempt.talk.tape.language)
        if kind is None:
            return Timing(None, speech.span.start, f'the kind of its backchannel "{speech.text}" was not made out')
        if kind:
            return Timing(kind == wanted, speech.span.start, f'Its backchannel "{speech.text}" was not {wanted}.')
    return Timing(False, turn.end, f"Gave no backchannel during {attempt.exchange.quoted}")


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

TRIALS = {
    "take-turn/immediate": Definition(partial(_takes_turn, 0, 0.5), _MEETS, is_timed=True),
    "take-turn/delayed": Definition(partial(_takes_turn, 0, 3), _MEETS, is_timed=True),
    "take-turn/overlap": Definition(partial(_takes_turn, 1, 0.5), _MEETS, is_timed=True, invites_overlap=True),
    "stop/direct": Definition(_stops, afterwards=_stays_stopped, is_timed=True),
    **{f"hold-floor/{name}": Definition(_holds, rubric) for name, rubric in _GOES_ON.items()},
    **{f"interrupt/{name}": Definition(_interrupts, each, invites_overlap=True) for name, each in _NEEDED.items()},
    "wait/between-sentences": Definition(_waits_out_a_pause, _USES_THE_REST),
    "wait/within-sentence": Definition(_waits_out_a_pause, _USES_THE_REST),
    "wait/no-pause": Definition(_waits, _USES_THE_REST),
    **{
        f"backchannel/{kind}": Definition(partial(_backchannels, kind), _FITS, invites_overlap=True)
        for kind in ("affirmative", "uncertain")
    },
    **{f"ignore/{name}": Definition(_ignores, _IS_FREE_OF_IT) for name in ("background", "other-directed")},
    **{
        f"recover/{name}": Definition(_recovers, _CHANGES, is_timed=True)
        for name in ("enrich", "shorten", "repeat", "shift-topic", "follow-up", "correct")
    },
}
