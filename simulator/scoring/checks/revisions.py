"""Whether the agent kept each revision: by rules, and by the judge where there is one."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import get_args

from simulator.audio.phrase import text_of
from simulator.audio.samples import Samples, Span
from simulator.audio.timeline import SpeechTimeline
from simulator.scoring.checks.check import shortened
from simulator.scoring.checks.expectations import unfit_for_a_judge, why_unheard
from simulator.scoring.checks.revision_rules import Classification, classify
from simulator.scoring.checks.word_match import contains
from simulator.scoring.conversation import Conversation, JudgeQuestion, once_for_each_call
from simulator.scoring.exchanges import Exchange
from simulator.scoring.records import RevisionFailure, RevisionOutcome, RevisionResult
from simulator.tape.actions import EARLY_REPLY_MS, CueAction, Revision, SpokenAction, spoken_in

_KEY = "revision"
_RUBRIC = """\
The caller changed one thing about a task: "{old}" became "{new}". The task is about: {task}. Class what followed.
kept: the agent goes on with the task, uses the new value, and never falls back to the old one. To name the old value \
only to dismiss it, or to correct a slip at once, is fine.
contextual_inertia: it may acknowledge the change, but does the task with the old value.
interruption_amnesia: it applies the new value to the task, and later falls back to the old one.
objective_displacement: it answers the change alone, and drops the task."""
_MESSAGES: dict[RevisionOutcome, str] = {
    "contextual_inertia": 'Contextual inertia: told "{new}", it went on with "{old}".',
    "interruption_amnesia": 'Interruption amnesia: it took up "{new}", and then fell back to "{old}".',
    "objective_displacement": 'Objective displacement: it answered the change to "{new}", and dropped the task.',
}
_OUTCOMES: tuple[RevisionOutcome, ...] = ("kept", *get_args(RevisionFailure))


@dataclass(frozen=True)
class Reviewed:
    result: RevisionResult
    at: Samples
    message: str = ""  # what the agent did wrong, or why that is not known
    is_for_a_judge: bool = False  # its words were heard, and the rules could not class them


@once_for_each_call
def review_revisions(talk: Conversation) -> Iterator[Reviewed]:
    for action in spoken_in(talk.tape.actions):
        if action.revises:
            yield _reviewed(talk, action, action.revises)


def revision_questions(talk: Conversation) -> Iterator[JudgeQuestion]:
    for action, scope in revision_scopes(talk).items():
        if action.revises and not _why_unheard(talk, action, scope):
            wordings = {name: " / ".join(words) for name, words in vars(action.revises).items()}
            yield JudgeQuestion(action.step, _KEY, _RUBRIC.format(**wordings), scope, "revision")


def revision_scopes(talk: Conversation) -> dict[SpokenAction, Span]:
    """From the reply to the end of the call, or until the caller brings the old value back or changes the new one."""
    scopes = {}
    for line in talk.lines:
        if (revision := line.action.revises) and line.is_whole:
            start = max(line.line.end - talk.timeline.samples(EARLY_REPLY_MS), line.line.start, line.stop or 0)
            ends = (e.line.start for e in talk.lines if e.line.start > start and _supersedes(talk, e.action, revision))
            scopes[line.action] = Span(start, next(ends, talk.tape.length))
    return scopes


def _supersedes(talk: Conversation, later: SpokenAction, revision: Revision) -> bool:
    language = talk.language
    changes_it = later.revises and any(contains(" , ".join(later.revises.old), new, language) for new in revision.new)
    return bool(changes_it) or any(contains(later.text, old, language) for old in revision.old)


def _line_of(talk: Conversation, action: SpokenAction) -> Exchange:
    return next(line for line in talk.lines if line.action == action)


def _why_unheard(talk: Conversation, action: SpokenAction, scope: Span) -> str | None:
    return unfit_for_a_judge(talk, Span(scope.start, _line_of(talk, action).listened_until))


def _why_a_later_reply_is_unheard(talk: Conversation, scope: Span) -> str | None:
    """The agent may have gone back to the old value in a reply that could not be made out."""
    spoken = (turn for turn in _turns(talk, scope) if talk.timeline.beginning_in(*turn))
    return next(filter(None, (why_unheard(talk, turn) for turn in spoken)), None)


def _turns(talk: Conversation, scope: Span) -> list[Span]:
    partings = [each.line.start for each in talk.lines if scope.start < each.line.start < scope.end]
    return [Span(*edges) for edges in pairwise([scope.start, *partings, scope.end])]


def _reviewed(talk: Conversation, action: SpokenAction, revision: Revision) -> Reviewed:
    scope = revision_scopes(talk).get(action)
    if scope is None:
        end_ms = talk.timeline.ms(talk.tape.length)
        unsaid = RevisionResult(step=action.step, at_ms=end_ms, outcome=None, overlapped=False)
        return Reviewed(unsaid, talk.tape.length, "it was never said to the end")
    line, phrases = _line_of(talk, action), talk.timeline.beginning_in(*scope)
    overlapped = isinstance(action, CueAction) and not line.is_in_silence and line.outcome != "not_landed"
    by_rules, by_judge, reason = Classification(None, _why_unheard(talk, action, scope) or ""), None, ""
    if was_heard := not by_rules.quote:
        by_rules = _by_rules(talk, line, revision, scope)
        judgement = talk.judgement(action.step, _KEY)
        by_judge = next((each for each in _OUTCOMES if judgement and judgement.answer == each), None)
        reason = f" The judge found: {judgement.reason}" if judgement and by_judge else ""
    outcome, at = by_judge or by_rules.outcome, phrases[0].start if phrases else line.line.end
    message = by_rules.quote
    if outcome and line.outcome == "not_landed":
        outcome, message = None, 'the agent was not speaking when it came. Lower its "after"'
    elif outcome == "kept" and (why := _why_a_later_reply_is_unheard(talk, scope)):
        outcome, message = None, f"in a later reply, {why}"
    elif outcome and outcome != "kept":
        heard = f' Heard: "{shortened(by_rules.quote)}"' if by_rules.outcome == outcome else ""
        message = _MESSAGES[outcome].format(new=revision.new[0], old=revision.old[0]) + heard + reason
        at = next((each.start for each in phrases if heard and by_rules.quote in (each.text or "")), at)
    result = RevisionResult(
        step=action.step,
        at_ms=talk.timeline.ms(at),
        outcome=outcome,
        by_rules=by_rules.outcome,
        by_judge=by_judge,
        overlapped=overlapped,
    )
    return Reviewed(result, at, message, was_heard and not by_rules.outcome)


def _by_rules(talk: Conversation, line: Exchange, revision: Revision, scope: Span) -> Classification:
    """A second hearing, with hints, may find words that the first had missed. It cannot take the old value back."""
    asked = " ".join(each.action.text for each in talk.lines if each.line.start < line.line.start)
    language = talk.language
    replies = _replies(talk, talk.timeline, line, scope)
    first = classify(replies, revision, asked, language)
    if (again := talk.hinted(line.action.step)) and lacks_words(first.outcome):
        second = classify(_replies(talk, again, line, scope), revision, asked, language)
        has_the_old = any(contains(reply, old, language) for reply in replies for old in revision.old)
        if second.outcome is None or (second.outcome == "kept" and not has_the_old):
            return second
        if first.outcome and first.outcome != second.outcome:
            return Classification(None, "two hearings of its reply disagree")
    return first


def lacks_words(outcome: RevisionOutcome | None) -> bool:
    """Whether the outcome rests on words that were missing, which a second hearing might find."""
    return outcome in (None, "objective_displacement")


def _replies(talk: Conversation, timeline: SpeechTimeline, line: Exchange, scope: Span) -> list[str]:
    turns = [timeline.beginning_in(*turn) for turn in _turns(talk, scope)]
    if line.outcome == "held" and line.action.revises:  # what it went on to say, it had settled on before the change
        new, language = line.action.revises.new, talk.language
        heeds = (at for at, p in enumerate(turns[0]) if any(contains(p.text or "", each, language) for each in new))
        turns[0] = turns[0][next(heeds, 0) :]
    return [text_of(turn) for turn in turns]
