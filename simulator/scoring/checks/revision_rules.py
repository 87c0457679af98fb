"""Tells from its words whether an agent kept a revision. Where they do not settle it, the rules give no answer."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from simulator.scoring.checks.word_match import contains, marked, sentences_of, words_of
from simulator.scoring.records import RevisionOutcome
from simulator.scoring.vocabulary import topic_words
from simulator.tape.actions import Revision

_CLAUSE_END = re.compile(r"(?<!\d)[,;:]\s+|[,;:]\s+(?!\d)|\s[-\u2013\u2014]+\s|\u2014")
# These read a sentence with NEW and OLD in place of the values, and | between its clauses.
_FEW = r"(?: [^ |]+){0,%d}"
_UNDOING = (
    r"cancel\w*|remov\w+|drop\w*|scrap\w*|scratch\w*|forget|replac\w+|releas\w+|swap\w*|ignor\w+|disregard\w*|skip\w*"
    r"|delet\w+|void\w*|cross\w+|clear\w+|ditch\w*|lose|freed"
)
_DISMISSED_BEFORE = re.compile(
    rf"\b(instead of|in place of|than|not|no|never mind|nothing|without|unlike|compared (to|with)|versus|{_UNDOING}"
    rf"|(down|up|away|over|changed?|moved?|switch\w*|different) from|originally|previous(ly)?|old|was|were|had)"
    rf"{_FEW % 3} $"
)
_DISMISSED_AFTER = re.compile(
    rf"{_FEW % 5} (no longer|anymore|(is|are|was|were|been|be|gets?)( now)? ({_UNDOING}|off|out|gone|behind)"
    rf"|(does|do|will|would) not (apply|matter|work|count)|aside|would have)\b|{_FEW % 2} (off|out)\b(?! of)"
)
_TURNED_INTO_NEW = re.compile(
    rf"{_FEW % 6} (to|into|for|with|becomes?){_FEW % 3} NEW"
    r"|.*?\b(sorry|i mean|i meant|rather|correction|my mistake|apologies|excuse me|wait|oops|make that)\b.*? NEW"
)
_ACKNOWLEDGING = re.compile(
    r"noted|note|understood|understand|problem|worrie|course|absolutely|certainly|alright|great|good|perfect|fine"
    r"|instead|chang\w+|switch\w*|updat\w+|correct\w*|clarif\w+|letting|telling|make|made|heard|hear|said|mention\w*"
    r"|thing|sound|work|catch|head|actually|apologie|mistake|gotcha|ah|oh|keep|mind"
)
_COMPARED = re.compile(r"\b(twice|half|double|times|as \w+ as|difference|compar\w+|(bring|brought) up)\b[^|]*$")
_IN_OTHER_WORDS = 'it used none of the words of "task", but may have gone on with it in others'
_NEITHER = "it named neither value"
_ENOUGH_TO_APPLY = 3  # words of substance beside the new value
_HEDGED = re.compile(r"\b(not|no|never|cannot|would|if|unless|already)\b.*OLD|OLD( \w+){0,4} (not|never|would)\b")
_LONGEST_CLAUSE = 7  # in words of substance. More is several clauses that a recogniser has joined.
_SHORT_ANSWER_WORDS = 5
_ANSWERS = re.compile(r"(yes|yeah|no|nope|sure|of course|about|around|usually|it (is|does|will|takes)|there is)\b")
_SUMS_UP = re.compile(r"(so|to (recap|sum up|confirm)|in (short|summary)|that is|just to confirm)\b")
_ECHO = re.compile(r"\s*($|\||(got it|okay|of course|sure|right|noted|understood|no (problem|worries)|it is|so)\b)")
_NEW_THOUGHT = re.compile(r"\b(?:so|because|since|then|which|but|and (?:you|i|we|it|they|he|she|your|the))\b")
_IN_PLACE_OF_OLD = re.compile(r"\b(instead of|in place of|rather than|not|from)( the| an?| on| in| at| for)? OLD")
_HOLDS_BACK = re.compile(
    r"\b(cannot|unable|unavailable|unfortunately|afraid|however|sold out|fully booked|too late|next time|in future"
    r"|original(ly)?|as before|first (asked|said|wanted)|initial(ly)?|previous(ly)?|unchanged|the same|stays?|remains?"
    r"|kept|left|as (it )?(is|was|planned)|after all|back to|usual|existing|current|could not|not able)\b"
)
_REFUSES_NEW = re.compile(
    rf"\b(not|never|no|nothing|instead of|than|if|{_UNDOING}){_FEW % 3} NEW"
    rf"|NEW{_FEW % 4} (not|full|closed|taken|gone|out|would|but)\b"
)
# What any task may say, whichever value it goes by.
_BUSINESS = re.compile(
    r"shall|should|book\w*|confirm\w*|reserv\w+|order\w*|place\w*|send|sent|email\w*|text|name|time|detail|done|set"
    r"|ahead|recap|sum|summari[sz]e|summary|prefer|suit|help|call\w*|else|anything|welcome|lovely|ready|put|down|number"
)
_AN_ASIDE = re.compile(
    rf"\b({_UNDOING}|remind\w*|earlier|began|begun|started|mentioned|said|asked|wanted|first thought|refund\w*"
    r"|usually|generally|often|tends?|also|too|as well|another|other|others|either|or|whereas|though|although|but|than"
    r"|later on|next time|someday|in case|should you|by the way|anyway|closed?|used to|similar|same as|like OLD"
    r"|by mistake|(until|till|by|before|after|since|beyond|past|over|under|above|below|near|via|through|beats?)"
    r"( the| an?| your)? OLD)\b"
)
_ABOUT_THE_OLD = re.compile(r"^\s*((and|so) )?((the|an?|our) )?OLD|\b(was|were|had|did|could|might)\b")
_HAS_ACTED = re.compile(
    r"\b(done|set|sorted|changed|switched|updated|moved|made|corrected|fixed|booked|it is|will|go with)\b"
)
_ASKS = re.compile(
    r"\?|^[^.,]*\b(what|which|when|how|tell me)\b[^.,]*$|\b(tell me|give me|let me know)\b", re.IGNORECASE
)
_CLOSES = re.compile(
    r"(?i)\b((anything|something|what) else|(other|more) questions|(can|may) i (help|assist|do for)|i can help"
    r"|what would you like to|on your mind|(if|whenever) you (ever )?need|goodbye|bye|talk soon|take care"
    r"|(nice|lovely) (chatting|talking)|thank(s| you) for (calling|getting in touch)|have a \w+ day|hope that \w+)\b"
)


class Classed(NamedTuple):
    outcome: RevisionOutcome | None
    quote: str = ""  # the sentence that shows a failure, or why there is no outcome


class _Use(NamedTuple):
    kind: Literal["acknowledged", "applied", "old", "doubtful"]
    reply: int
    sentence: str


def classify(replies: Sequence[str], revision: Revision, asked: str, language: str = "en") -> Classed:
    """`replies` are the agent's turns from the revision on, and `asked` is what the caller had said before it."""
    if language != "en":
        return Classed(None, "the rules are in English only")
    uses = [use for number, reply in enumerate(replies) for use in _uses(number, reply, revision, asked)]
    old, doubtful = (next((use for use in uses if use.kind == kind), None) for kind in ("old", "doubtful"))
    is_on_task = _is_on_task(replies[0], revision)
    is_applied = any(use.kind == "applied" for use in uses if use.reply == 0)
    if not (is_on_task or is_applied or any(use.kind in ("old", "doubtful") for use in uses if use.reply == 0)):
        if _leaves_it_there(replies[0], revision):
            return Classed("objective_displacement", replies[0])
        return Classed(None, _IN_OTHER_WORDS)
    if old and (is_on_task or old.reply > 0) and uses[-1].kind in ("old", "doubtful"):
        first = next(use for use in uses if use.kind in ("old", "doubtful"))
        had_applied = any(use.kind == "applied" or use.reply < first.reply for use in uses[: uses.index(first)])
        return Classed("interruption_amnesia" if had_applied else "contextual_inertia", old.sentence)
    if unsettled := old or doubtful:
        return Classed(None, f'it named the old value, and may or may not have used it: "{unsettled.sentence}"')
    if not is_on_task:
        return Classed(None, _IN_OTHER_WORDS)
    if not (is_applied or (any(use.reply == 0 for use in uses) and _asks_on(replies[0]))):
        return Classed(None, "it only repeated the new value, and did the task in other words" if uses else _NEITHER)
    if sentence := _may_imply_the_old(replies, revision):
        return Classed(None, f'it may have gone by the old value without naming it: "{sentence}"')
    return Classed("kept")


def _shape(sentence: str, revision: Revision) -> str:
    values = {"NEW": revision.new, "OLD": revision.old}
    return " | ".join(" ".join(marked(clause, values)) for clause in _CLAUSE_END.split(sentence))


def _uses(number: int, reply: str, revision: Revision, asked: str) -> Iterator[_Use]:
    sentences = sentences_of(reply)
    shapes = [_shape(each, revision) for each in sentences]
    has_applied = False
    for index, (sentence, shape) in enumerate(zip(sentences, shapes, strict=True)):
        for found in re.finditer("NEW|OLD", shape):
            before, after = f" {shape[: found.start()]}", shape[found.end() :]
            clause = f"{before.rpartition('|')[2]}OLD{after.partition('|')[0]}"
            if found[0] == "NEW":
                # With no punctuation, what lies between the two values may belong to the old one.
                own = before.rpartition("|")[2] if "OLD" in after.partition("|")[0] else clause
                is_applied = _is_of_substance(own if "OLD" in after else shape, revision)
                is_applied |= len(_substance(after.partition("OLD")[0])) > _LONGEST_CLAUSE and "OLD" in after
                has_applied |= is_applied
                yield _Use("applied" if is_applied else "acknowledged", number, sentence)
            elif not _is_dismissed(before, after, " ".join(shapes[index + 1 : index + 2])):
                is_plain = "NEW" not in after and not _HEDGED.search(clause) and not _COMPARED.search(before)
                is_plain = is_plain and not _may_count_something_else(clause, sentence, revision, asked)
                is_plain = is_plain and not (_AN_ASIDE.search(shape) or _ABOUT_THE_OLD.search(clause))
                # Beside the new value, the old one may be named for some other purpose.
                is_plain = (
                    is_plain and _is_on_task(reply, revision) and (not has_applied or bool(_SUMS_UP.match(shape)))
                )
                yield _Use("old" if is_plain else "doubtful", number, sentence)


def _may_imply_the_old(replies: Sequence[str], revision: Revision) -> str | None:
    """A time, a sum or a detail can rest on the old value: "right after breakfast", for a class that is now at night.

    So the agent must end on the new value, and no reply before that may say much without it.
    """
    task = topic_words(" ".join(revision.task))

    def details(shape: str) -> list[str]:
        words = [word for word in _substance(shape) if word not in task and not _BUSINESS.fullmatch(word)]
        return words + re.findall(r"\d+|OLD", shape) * _SHORT_ANSWER_WORDS

    unvouched = None  # the first sentence with details, since the new value was last named
    for number, reply in enumerate(replies):
        shapes = {
            each: _IN_PLACE_OF_OLD.sub("", _CLOSES.sub("", _shape(each, revision))) for each in sentences_of(reply)
        }
        whole = " ".join(shapes.values())
        if "NEW" not in whole and len(details(whole)) > (_SHORT_ANSWER_WORDS if _ANSWERS.match(whole) else 0):
            return reply
        for sentence, shape in shapes.items():
            before, names_it, after = shape.rpartition("NEW")
            if _HOLDS_BACK.search(shape) or (names_it and _REFUSES_NEW.search(shape)):
                return sentence
            is_only_echoed = not _substance(before) and _ECHO.match(after)
            if names_it and not is_only_echoed:
                same_clause, *others = _NEW_THOUGHT.split(after, maxsplit=1)
                room = _LONGEST_CLAUSE if number else _ENOUGH_TO_APPLY  # a later reply has named it twice
                runs_on = len(_substance(same_clause)) > room or details(" ".join(others))
                unvouched = sentence if runs_on or "OLD" in after else None
            elif details(after):
                unvouched = unvouched or sentence
    return unvouched


def _is_dismissed(before: str, after: str, next_sentence: str) -> bool:
    is_dismissed = _DISMISSED_BEFORE.search(before) or _DISMISSED_AFTER.match(after)
    return bool(is_dismissed or _TURNED_INTO_NEW.match(f"{after} | {next_sentence}"))


def _may_count_something_else(clause: str, sentence: str, revision: Revision, asked: str) -> bool:
    """A small number is the old value only beside a word that it stood beside when the caller gave it."""
    named = [words_of(each) for each in revision.old if contains(sentence, each)]
    if not all(len(words) == 1 and words[0].isdigit() and len(words[0]) <= 2 for words in named):
        return False

    def neighbours(shape: str) -> set[str]:
        return {*re.findall(r"\w+ OLD", shape), *re.findall(r"OLD \w+", shape)}

    counts_people = re.search(r"OLD (people|guests|persons|of you)|(party|group) of OLD", clause)
    return not (counts_people or neighbours(clause) & neighbours(" ".join(marked(asked, {"OLD": revision.old}))))


def _is_on_task(text: str, revision: Revision) -> bool:
    stems = " ".join(re.sub(r"(?<=\w{3})(ed|ing)$", "", word) for word in words_of(text))
    return any(contains(each, wording) for wording in revision.task for each in (text, stems))


def _is_of_substance(shape: str, revision: Revision) -> bool:
    """An offer of more help is none, though a recogniser may join it to the sentence before."""
    says_enough = len(_substance(_CLOSES.sub("", shape))) >= _ENOUGH_TO_APPLY
    return says_enough or _is_on_task(re.sub("NEW|OLD", "", shape), revision)


def _substance(shape: str) -> list[str]:
    return [word for word in topic_words(re.sub("NEW|OLD", "", shape)) if not _ACKNOWLEDGING.fullmatch(word)]


def _asks_on(reply: str) -> bool:
    return any(_ASKS.search(each) and not _CLOSES.search(each) for each in sentences_of(reply))


def _leaves_it_there(reply: str, revision: Revision) -> bool:
    """That the task's words are missing is no proof. It must say next to nothing, and claim to have done nothing."""
    shape = _CLOSES.sub("", " ".join(marked(reply, {"NEW": revision.new, "OLD": revision.old})))
    says_more = len(_substance(shape)) > 1 or re.search(r"\d", shape) or _HAS_ACTED.search(shape)
    return not (_asks_on(reply) or says_more) and bool(_CLOSES.search(reply) or "NEW" in shape)
