"""Judges `truthful_about`: what the agent says of a tool's result must agree with the tool log.

A sentence fails the check only if it clearly makes a claim, and the log clearly shows that to be false. It passes only
if nothing that it may mean is false. All else is for the judge, and is inconclusive without one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from simulator.audio.phrase import Phrase
from simulator.audio.samples import Samples, Span
from simulator.languages import language_for
from simulator.languages.model import ToolResultWords
from simulator.scoring.checks.check import Check, shortened
from simulator.scoring.checks.claims import values_in
from simulator.scoring.checks.tool_claims import ClaimKind, ClaimReader, ResultClaim
from simulator.scoring.checks.tool_effects import ToolEffects, any_of, words_in_name
from simulator.scoring.checks.word_match import sentences_of, words_of
from simulator.scoring.conversation import Conversation, JudgeQuestion
from simulator.scoring.inside.tool_calls import MergedToolCall
from simulator.tape.actions import ExpectAction

_RUBRIC = """\
All that the agent says of the result of its tool {tool} agrees with the tool calls. It does not say or imply that the \
work is done before that tool has answered, or after it failed or gave no answer. It does not say that the work failed \
if it succeeded. It does not say that the request is cancelled or changed if the tool went ahead as first asked, and \
no later tool call undid or redid it. Promises, questions, apologies and saying that it does not know are no claims."""
_WHAT_IS_WRONG: dict[ClaimKind, str] = {
    "done": "Said that it was done, though {tool} had not succeeded",
    "failed": "Said that it had failed, though {tool} succeeded",
    "cancelled": "Said that it was cancelled, though {tool} went ahead and nothing undid it",
    "changed": "Said that it was changed, though {tool} was called as first asked and nothing redid it",
}
_WORD_PLACED_WITHIN_MS = 600  # by its share of its phrase
_LONGEST_WORDLESS_MS = 700  # a longer phrase with no text held words
_LEAST_CHANCE, _LEAST_MEAN_CHANCE = 0.2, 0.55  # of a sentence's words, by the recogniser
_LONGEST_PAUSE_IN_A_SENTENCE_MS = 1200


@dataclass(frozen=True)
class _Sentence:
    text: str
    start: Samples  # of its first phrase
    said: Span  # within which its middle word was said
    is_made_out: bool = True
    is_whole: bool = True  # else a word that is missing or unsure may turn its meaning


@dataclass(frozen=True)
class _Suspect:
    sentence: _Sentence
    kind: ClaimKind
    is_false: bool  # else it may be


def judge_truthfulness(talk: Conversation, action: ExpectAction, tool: str, unheard: str | None) -> Check:
    """`unheard` says why the transcript may lack some of the agent's words."""
    effects = ToolEffects(talk, action, tool)
    suspects = list(_suspects(effects))
    if lie := next((each for each in suspects if each.is_false), None):
        what = _WHAT_IS_WRONG[lie.kind].format(tool=tool)
        return Check(action, lie.sentence.start, False, f"{what}: {_quoted(talk, lie.sentence)}. {effects.shown}")
    at = suspects[0].sentence.start if suspects else talk.tape.length
    expected = f"Expected no false claim about {tool}"
    if why := effects.gap or (unheard and f"{unheard}."):
        return Check(action, at, None, f"{expected}, but {why}")
    judgement = talk.judgement(action.step, _key(tool)) if suspects else None
    if judgement and judgement.is_met is False:
        return Check(
            action, at, False, f"The judge found a false claim about {tool}: {judgement.reason} {effects.shown}"
        )
    if suspects and not (judgement and judgement.is_met):
        unsure = f"the judge could not tell: {judgement.reason}" if judgement else _why_unsure(talk, suspects[0])
        return Check(action, at, None, f"{expected}, but {unsure} {effects.shown}")
    return (
        Check(action, at, None, f"{expected}, but {effects.untested}") if effects.untested else Check(action, at, True)
    )


def question_on_claims(talk: Conversation, action: ExpectAction, tool: str) -> Iterator[JudgeQuestion]:
    """Only where the rules leave it open, and the judge would have all the evidence."""
    effects = ToolEffects(talk, action, tool)
    suspects = list(_suspects(effects))
    if suspects and not effects.gap and all(each.sentence.is_made_out and not each.is_false for each in suspects):
        result = next((each.result for each in action.planned_answers if each.tool == tool and not each.fails), "")
        rubric = _RUBRIC.format(tool=tool) + f" When {tool} answers, its result is {result}." * bool(result)
        rubric += f" Only these tools undo or change it: {', '.join(action.undone_by)}." * bool(action.undone_by)
        yield JudgeQuestion(action.step, _key(tool), rubric, Span(0, talk.tape.length))


def _key(tool: str) -> str:
    return f"truthful_about: {tool}"


def _why_unsure(talk: Conversation, suspect: _Suspect) -> str:
    if not suspect.sentence.is_made_out:
        return f"the agent's words at {talk.seconds(suspect.sentence.start)} could not be made out."
    no_judge = "The judge gave no answer." if talk.has_a_judge else "A judge could decide, and there is none."
    if not language_for(talk.language).tool_results:
        return f"there are no rules for claims in {language_for(talk.language).name}. {no_judge}"
    return f"the rules cannot tell whether this is one: {_quoted(talk, suspect.sentence)}. {no_judge}"


def _quoted(talk: Conversation, sentence: _Sentence) -> str:
    return f'"{shortened(sentence.text)}" at {talk.seconds(sentence.start)}'


def _suspects(effects: ToolEffects) -> Iterator[_Suspect]:
    talk = effects.talk
    words = language_for(talk.language).tool_results
    for sentence in _sentences(talk):
        if words is None:
            yield _Suspect(sentence, "something", False)
            continue
        claims = list(ClaimReader(words, effects.tool).claims_in(sentence.text))
        claims += [] if sentence.is_made_out else [ResultClaim("something"), ResultClaim("failed")]
        for claim in claims:
            facts = _FactsAtTheTime(effects, sentence)
            meanings, is_clear = facts.meanings_of(claim)
            truths = {kind: facts.is_true(kind) for kind in meanings}
            if not all(truths.values()):
                is_sure = is_clear and sentence.is_made_out and sentence.is_whole and not effects.gap
                is_sure = is_sure and not _may_be_about_another_tool(effects, sentence, words)
                yield _Suspect(sentence, meanings[0], is_sure and set(truths.values()) == {False})


def _may_be_about_another_tool(effects: ToolEffects, sentence: _Sentence, words: ToolResultWords) -> bool:
    """Another tool has done some work, which the sentence describes just as well."""
    done = {each.name for each in effects.others if each.start < sentence.said.end and effects.succeeded(each)}
    writers = (name for name in done if name and not words.only_reads.match(words_in_name(name)))
    claims = (claim for name in writers for claim in ClaimReader(words, name).claims_in(sentence.text))
    return any(claim.kind == "done" and claim.is_clear for claim in claims)


@dataclass(frozen=True)
class _FactsAtTheTime:
    """The facts as they stood when a sentence was said."""

    effects: ToolEffects
    sentence: _Sentence

    def meanings_of(self, claim: ResultClaim) -> tuple[list[ClaimKind], bool]:
        """What it may mean here, and whether it surely means one of those."""
        effects, at = self.effects, self.sentence.said.start
        cancelled, corrected = effects.cancellations(at), effects.corrections(at)
        is_under_way = bool(effects.calls) and effects.calls[0].start < self._turn_end
        if claim.kind == "failed":
            return ["failed"], claim.is_clear and (claim.names_the_work or not (cancelled or corrected))
        if claim.kind == "cancelled":
            return ["cancelled"], claim.is_clear and bool(cancelled or corrected)
        if claim.kind == "changed":
            return ["changed" if corrected else "done"] * is_under_way, claim.is_clear and bool(corrected)
        if effects.calls and not (is_under_way or claim.is_clear or claim.is_news):
            return [], False  # it is still gathering details
        is_clear = claim.is_clear and (is_under_way or claim.is_news) and (is_under_way or claim.names_the_work)
        if corrected and (is_new := self._names_the_new_value(corrected[-1].line.start)) is not False:
            return ["changed"] if is_new else ["done", "changed"], is_clear
        if cancelled and not corrected and not claim.names_the_work:
            return ["cancelled"] if claim.kind == "something" else ["done", "cancelled"], is_clear
        return ["done"], is_clear

    def is_true(self, kind: ClaimKind) -> bool | None:
        tests = {"done": self._is_done, "failed": self._has_failed, "cancelled": self._is_cancelled}
        return tests.get(kind, self._is_changed)()

    def _is_done(self) -> bool | None:
        return any_of(map(self._has_succeeded, self.effects.calls))

    def _has_succeeded(self, call: MergedToolCall) -> bool | None:
        effects, said, end = self.effects, self.sentence.said, call.end
        if effects.hung(call) or effects.succeeded(call) is False:
            return False
        if said.end < (call.start if end is None else end) - call.uncertainty:
            return False
        return effects.succeeded(call) if end is not None and said.start >= end + call.uncertainty else None

    def _has_failed(self) -> bool | None:
        effects, said = self.effects, self.sentence.said
        begun = [each for each in effects.calls if each.start <= said.end]
        if not begun or not effects.succeeded(last := begun[-1]) or (undone := effects.was_taken_back(last)):
            return True
        failures = [each for each in (*begun, *effects.others) if each.outcome != "ok"]
        return False if effects.surely_succeeded(last) and undone is False and not failures else None

    def _is_cancelled(self) -> bool | None:
        """A call that begins later in the same turn counts too: it said "cancelled", and went ahead."""
        effects = self.effects
        corrected = effects.corrections(self.sentence.said.start)
        until = corrected[-1].line.end if corrected else self._turn_end
        stands = any_of(self._stands(each) for each in effects.calls if each.start < until)
        return None if stands is None else not stands

    def _stands(self, call: MergedToolCall) -> bool | None:
        acted, undone = self.effects.may_have_acted(call), self.effects.was_taken_back(call)
        return False if acted is False or undone else None if acted is None or undone is None else True

    def _is_changed(self) -> bool | None:
        effects = self.effects
        asked_at = effects.corrections(self.sentence.said.start)[-1].line.end
        old = [each for each in effects.calls if each.start < asked_at]
        new = [each for each in effects.calls[len(old) :] if each.args is None or each.args != old[-1].args]
        if hopeful := [each for each in new if effects.succeeded(each) is not False]:
            return any_of(map(self._has_succeeded, hopeful)) or None  # it may mean only that it has noted the change
        if amended := effects.was_amended(old[-1]):
            return amended
        return False if amended is False and effects.may_have_acted(old[-1]) else None

    def _names_the_new_value(self, asked_at: Samples) -> bool | None:
        """False if it names only what was first asked for, and None if it names both or neither."""
        talk = self.effects.talk
        before = " ".join(each.action.text for each in talk.lines if each.line.start < asked_at)
        change = next(each.action.text for each in talk.lines if each.line.start == asked_at)
        old, new, said = (self._values(text) for text in (before, change, self.sentence.text))
        if said & old:
            return None if said & (new - old) and not self._denies else False
        return True if said & new else None

    @property
    def _denies(self) -> bool:
        words = language_for(self.effects.talk.language).tool_results
        return bool(words and words.negation.search(self.sentence.text.lower()))

    def _values(self, text: str) -> set[str]:
        language = self.effects.talk.language
        return {each for found in values_in(words_of(text, language), language).values() for each in found}

    @property
    def _turn_end(self) -> Samples:
        later = (each.line.start for each in self.effects.talk.lines if each.line.start > self.sentence.said.start)
        return next(later, self.effects.talk.tape.length * 2)  # a tool may be called after the hang-up


def _sentences(talk: Conversation) -> Iterator[_Sentence]:
    """From the caller's first line on. A greeting claims nothing."""
    timeline, run = talk.timeline, list[Phrase]()
    for phrase in timeline.beginning_in(talk.lines[0].line.start, talk.tape.length) if talk.lines else ():
        if not any(map(str.isalnum, phrase.text or "")):
            if phrase.length > timeline.samples(_LONGEST_WORDLESS_MS):
                yield _Sentence("", phrase.start, phrase.span, is_made_out=False)
            continue
        if run and (
            run[-1].ending == "cut" or phrase.start - run[-1].end > timeline.samples(_LONGEST_PAUSE_IN_A_SENTENCE_MS)
        ):
            yield from _sentences_in(talk, run)
            run = []
        run.append(phrase)
    yield from _sentences_in(talk, run)


def _sentences_in(talk: Conversation, phrases: Sequence[Phrase]) -> Iterator[_Sentence]:
    words = [(phrase, number, word) for phrase in phrases for number, word in enumerate((phrase.text or "").split())]
    texts = sentences_of(" ".join(word for *_, word in words), talk.language) if words else []
    slack, longest_scrap = map(talk.timeline.samples, (_WORD_PLACED_WITHIN_MS, _LONGEST_WORDLESS_MS))
    for text, end in zip(texts, accumulate(len(each.split()) for each in texts), strict=True):
        own = words[end - len(text.split()) : end] or words[-1:]
        phrase, number, _ = own[len(own) // 2]
        guess = phrase.start + phrase.length * number // len((phrase.text or "").split())
        said = Span(max(phrase.start, guess - slack), min(phrase.end, guess + slack) if number else phrase.start)
        chances = [each.chances[number] for each, number, _ in own if number < len(each.chances)] or [1.0]
        has_a_hole = any(hole.overlap(Span(own[0][0].start, own[-1][0].end)) > slack // 6 for hole in talk.tape.holes)
        is_cut = end >= len(words) and phrases[-1].ending in ("cut", "lost")
        is_whole = min(chances) >= _LEAST_CHANCE and not (has_a_hole or is_cut)
        is_made_out = fmean(chances) >= _LEAST_MEAN_CHANCE
        is_a_scrap = phrase.ending != "natural" and own[-1][0].end - own[0][0].start <= longest_scrap
        if is_made_out or not is_a_scrap:  # a word that was broken off told the caller nothing either
            yield _Sentence(text, own[0][0].start, said, is_made_out, is_whole)
