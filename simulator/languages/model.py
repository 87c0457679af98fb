"""The keys of a language file, and what each is for. docs/languages.md says which rules each section turns on.

A pattern is a regular expression. In it, `{name}` stands for an entry of the file's `[terms]`, and a line break is
dropped together with the spaces around it. A word list is one string, with spaces between the words.

Unless a section says otherwise, its patterns read normalised words: in lower case, with no punctuation or accents,
numbers in digits, and `matching.rewrites` applied. "Whole" marks a pattern that has to match all of its text. In a
phrase, every word is followed by one space, the last one too, except for claims, revisions and redaction. Where a
language has no spaces, each character counts as a word: see `matching.ignores_spaces`.
"""

import re
import unicodedata
from typing import Annotated, Any, NamedTuple, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator

# The rules of each of these sections read those others too.
_NEEDS = {
    "backchannels": ("fillers",),
    "stock_phrases": ("fillers",),
    "claims": ("fillers", "topics"),
    "tool_results": ("claims", "fillers", "topics"),
    "revisions": ("topics",),
    "lines": ("fillers",),  # or a battery would take "one moment" for the answer
}


Rewrites = tuple[tuple[re.Pattern[str], str], ...]


class _FileContext(NamedTuple):
    """What a file's patterns are compiled with."""

    terms: dict[str, Any]
    matching: "Matching | None" = None


def rewritten(text: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        text = pattern.sub(replacement, text)
    return text


def _one_line(text: str) -> str:
    return "".join(map(str.strip, text.splitlines())) if "\n" in text else text


def _with_terms(pattern: str, terms: dict[str, Any]) -> str:
    def term(found: re.Match[str]) -> str:
        if found[1] not in terms:
            raise ValueError(f'"{found[1]}" is not in [terms]')
        return _with_terms(str(terms[found[1]]), {name: each for name, each in terms.items() if name != found[1]})

    return re.sub(r"\{([a-z_]+)\}", term, _one_line(pattern))


def _expanded(pattern: Any, info: ValidationInfo) -> Any:
    return _with_terms(pattern, info.context.terms if info.context else {}) if isinstance(pattern, str) else pattern


def _as_heard(pattern: Any, info: ValidationInfo) -> Any:
    """Respells the pattern's own words as a transcript's are, so that a file can spell them properly."""
    pattern, matching = _expanded(pattern, info), info.context and info.context.matching
    if not (isinstance(pattern, str) and matching and matching.ignores_spaces):
        return pattern

    def letters(word: re.Match[str]) -> str:
        spelled = rewritten(unicodedata.normalize("NFKC", word[0]), matching.spellings)
        return "".join(f"(?:{letter} ?+)" for letter in rewritten(spelled, matching.sound_rewrites))

    return re.sub(r"[^\0-\x7f]+", letters, re.sub(r"\[ \]| ", " ?+", pattern))


Pattern = Annotated[re.Pattern[str], BeforeValidator(_expanded)]
PhrasePattern = Annotated[re.Pattern[str], BeforeValidator(_as_heard)]
Words = Annotated[tuple[str, ...], BeforeValidator(lambda words: words.split() if isinstance(words, str) else words)]


class _Table(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    code: str  # of the language, from the file's name


class LanguageSection(_Table):
    """A group of words that a rule needs together, so a file has all of a section or none of it."""


class Matching(LanguageSection):
    """How a transcript is normalised, and compared with the words that a check expects."""

    rewrites: tuple[tuple[Pattern, str], ...] = ()  # applied in order, so that "Dr." and "doctor" are the same
    phrase_rewrites: tuple[tuple[Pattern, str], ...] = ()  # applied first, and only where phrases are looked for
    articles: Words = ()  # a recogniser adds, drops and swaps these
    has_ordinal_dates: bool = False  # Whisper writes "March 3" as "March 3rd"
    hints_rare_words: bool = False  # a long word that seems misspelled is given to Whisper as a hint

    spellings: tuple[tuple[Pattern, str], ...] = ()  # applied before numbers are read: two ways to write one word
    # For a language that text2num lacks
    numerals: Words = ()  # from 0, with "/" between two names of one number
    multipliers: dict[str, int] = {}  # "hundred", "thousand"
    no_number: Pattern | None = None  # as written: a word in which a numeral counts nothing

    # For a language in which Whisper's spaces and spelling cannot be relied on. Each space in a PhrasePattern is then
    # optional, and so is one after each letter beyond ASCII. Such a letter cannot stand in a [class].
    ignores_spaces: bool = False
    sound_rewrites: tuple[tuple[Pattern, str], ...] = ()  # then merge letters that sound alike. Never for a check.


class ValueWords(LanguageSection):
    number: Pattern  # a whole word, as typed, after which a persona never hesitates
    day_or_month: PhrasePattern  # a whole word
    currencies: Words
    cent: str  # "7 dollar" is not heard in "7 dollar 50 cent"
    point: str  # nor "7" in "7 point 5"


class HabitWords(LanguageSection):
    """For a persona's `habits`. All are as written."""

    weekdays: Words  # in order
    correction: str  # between a wrong day and the right one
    starts_again: str  # after a false start
    gives_a_name: Pattern  # ends just before the caller's own name


class SentenceWords(LanguageSection):
    abbreviation: Pattern  # ends in a full stop that ends no sentence. It reads the text as written.
    conjunctions: Words  # a line that is too long for a voice is split before one
    question: PhrasePattern  # begins a question or a request
    unfinished: PhrasePattern  # a last word on which no sentence ends
    letter_at_end: Pattern  # the exception to that, as written: "plan A"
    asks_to_hear_again: PhrasePattern  # from the caller
    yes_and_no: Words  # a reply of little more is no repeat of an earlier one
    hesitates_after: Pattern | None = None  # as written, in a script with no capitals: a word that ends no name


class FillerWords(LanguageSection):
    filler: PhrasePattern  # whole: words that only buy time
    lookup: PhrasePattern  # a whole clause that announces a lookup
    promise: PhrasePattern  # in filler, says that more is to come


class BackchannelWords(LanguageSection):
    murmur: PhrasePattern  # whole: shows attention, and does not take the turn
    objection: PhrasePattern  # takes the turn
    puzzled: PhrasePattern  # whole, with no space at the end: a backchannel that shows doubt
    ambiguous: PhrasePattern  # the same for one in which only intonation tells assent from doubt


class TopicWords(LanguageSection):
    stop_word: PhrasePattern  # a whole word that says nothing of the topic
    about_the_call: PhrasePattern  # a whole word that an agent may say to a silent caller too
    asks_again: PhrasePattern  # the agent did not catch what was said
    starts_afresh: PhrasePattern  # the agent hands over the turn, as if nothing had been under way


class StockPhrases(LanguageSection):
    greeting: PhrasePattern
    hello: PhrasePattern  # a weaker sign of a greeting
    invitation: PhrasePattern  # asks the caller to speak
    notice: PhrasePattern  # comes before the greeting: "This call may be recorded"
    mailbox: PhrasePattern
    takes_a_message: PhrasePattern  # a weaker sign of a mailbox
    is_away: PhrasePattern  # another
    is_an_agent: PhrasePattern  # outweighs those two
    announcement: PhrasePattern  # from the network: "The number is not in service"
    idle_prompt: PhrasePattern  # "Are you still there?"
    calls_out: PhrasePattern  # whole: "Hello?"
    acknowledgement: PhrasePattern  # begins a reply, and never an idle prompt
    asks_for_a_detail: PhrasePattern  # marks a reply too
    value: PhrasePattern  # so does a number or a day
    transfer: PhrasePattern
    hand_over: PhrasePattern  # wider than a transfer: the caller need say no more
    farewell: PhrasePattern
    thanks: PhrasePattern  # at the end of a short line, a farewell
    offers_help: PhrasePattern  # marks the agent's channel in a recording
    asks_for_help: PhrasePattern  # marks the caller's


class IntroductionWords(LanguageSection):
    """Of an agent that has called out, for the `introduces` check. Both are looked for in a phrase."""

    who: Pattern
    why: Pattern


class SpeechPace(LanguageSection):
    """In letters a second. With the pitch, they show audio that is played at the wrong sample rate."""

    very_slow: float
    slow: float
    rather_slow: float
    fast: float
    very_fast: float
    letters_in_a_digit: int


class ClaimWords(LanguageSection):
    """The rule assumes English grammar: a separate word negates a sentence, and other words keep their form."""

    values: dict[str, Pattern]  # a whole word, for each kind of value
    negation: Pattern  # a whole word
    opposites: dict[str, str]  # a word, and the word that it denies
    padding: Pattern  # a whole word that is no part of the claim. It has lost its final "s".
    no_claim: Pattern  # in a sentence that asserts nothing
    one_of_several: Pattern  # so that another value is no contradiction
    the_only_one: Pattern  # outweighs that
    named_by_number: Pattern  # its one group is a number that names the subject
    pronoun: Pattern  # as written: begins a sentence about the same subject
    answers_no: Pattern  # as written: a first word that denies nothing after it


class ToolResultWords(LanguageSection):
    """What an agent says of a tool's result. The rules assume English word order. Patterns read one clause, unless
    they are for a tool's name, which is read as its words: "book room "."""

    new_clause: Pattern  # as written: parts a sentence. It has no groups.
    supposes: Pattern  # begins a condition or a doubt, so the rest of the clause asserts nothing
    promises: Pattern  # or offers, or says that the work is under way
    asks: Pattern  # begins a question
    courtesy: Pattern  # whole: it asserts nothing
    hedge: Pattern  # makes a claim less than clear
    negation: Pattern
    beside_the_point: Pattern  # is taken out first, since it only looks like a negation or a claim
    it_is_done: tuple[Pattern, ...]  # the group `verb` says what was done, and `thing` to what
    after_the_head: Pattern  # ends the part of a `thing` that names it. It has no groups.
    it_just_happened: Pattern  # which cannot describe an older booking
    all_done: Pattern  # whole: done, with no word of what
    it_failed: tuple[Pattern, ...]  # with the same groups
    lookup_verb: Pattern  # a whole word: doing that changes nothing
    any_verb: Pattern  # a whole word that fits the work of any tool
    only_begun: Pattern  # such a verb then says no more than that the request was passed on
    no_result_yet: Pattern  # anywhere in a sentence, takes the force out of its "done"
    any_thing: Pattern  # whole: stands for whatever was asked for
    kinds_of_work: tuple[Pattern, ...]  # words that one tool's name and its agent may use for the same work
    undoes: Pattern  # in a clause or a name
    changes: Pattern  # likewise
    only_reads: Pattern  # begins the name of a tool that changes nothing
    leaves_it_undone: Pattern  # after a cancellation, says that nothing was or will be done
    may_tell: Pattern  # a clause that no other rule knows may still tell the result
    trouble: Pattern  # or a failure
    refusal: Pattern  # as written: in a stand-in's result, which is then no plain success
    caller_cancels: Pattern
    caller_corrects: Pattern
    caller_asks_for_news: Pattern  # and so corrects nothing


class RevisionWords(LanguageSection):
    """The rules assume English word order. Patterns read NEW and OLD in place of the values, and | between clauses."""

    dismissed_before: Pattern  # ends just before an old value that is given up
    dismissed_after: Pattern  # begins just after one
    turned_into_new: Pattern  # leads from the old value to the new one
    in_place_of_old: Pattern
    compared: Pattern  # before an old value that is only compared
    hedged: Pattern  # a clause that does not plainly use the old value
    about_the_old: Pattern  # a clause that describes it
    aside: Pattern  # a sentence that may name it for another purpose
    counts_people: Pattern  # a small number here is the old value
    sums_up: Pattern  # begins a summary
    short_answer: Pattern  # begins one
    echo: Pattern  # follows a new value that is only repeated
    new_thought: Pattern  # begins another clause. It has no groups.
    holds_back: Pattern  # the change may not have been made
    refuses_new: Pattern
    has_acted: Pattern
    acknowledging: Pattern  # a whole word of no substance. It has lost its final "s".
    any_task: Pattern  # the same, for one that any task may use
    verb_ending: Pattern  # is cut from a word before it is compared with the task's words
    asks: Pattern  # as written: a question to the caller
    closes: Pattern  # as written too: an offer of more help, or a goodbye


class RedactionWords(LanguageSection):
    """In lower case, and with no accents. Numbers stay words."""

    months: Words  # in order
    more_numbers: Words  # than its cardinals
    like_digits: Words  # everyday words that are, or sound like, a digit
    no_number: Pattern  # sayings in which a number word counts nothing
    like_letters: Words  # everyday words that are, or sound like, a letter
    as_in: str  # follows a letter, and leads to a word that starts with it
    titles: Words  # before a name
    lead_in: Pattern  # announces a value, or a piece of one
    common: Words  # words that are part of many a name by chance
    weekdays: Words = ()  # where they have a capital, as a name does
    nouns_have_capitals: bool = False
    round_numbers: dict[str, int] = {}  # that num2words writes only with "one" before them

    # The rest are looked for in every call, whatever its language.
    short_months: Words = ()  # in order
    number_parts: Words = ()  # mark a long word as a number
    ordinal_endings: Words = ()
    zeros: Words = ()  # other names of the digit
    digit_homophones: dict[str, str] = {}
    repeats: dict[str, int] = {}  # "double four"
    joins_digits: Words = ()
    joins_dates: Words = ()
    announces_digits: Words = ()  # how the words begin, as in "it ends in 4"
    spelling_alphabet: Words = ()


class ReplayWords(LanguageSection):
    """For making a scenario of a recorded call. They read the text as written."""

    asks_again: Pattern  # goes into the scenario, as the rule for saying a line again
    at: str  # in a spoken e-mail address
    dot: str
    address_symbols: Words  # others than the dot
    address_stand_in: str
    zero: str
    oh: str  # a zero after another number
    units: Words  # from 1
    teens: Words  # from 10
    tens: Words  # from 20
    ordinal: Pattern  # a whole word
    ordinal_stand_in: str
    day: Pattern  # of a month, in digits
    day_stand_in: str


class ExperimentLines(LanguageSection):
    """What the caller says in `probe` and `hunt`. They must suit any agent.

    A question or an interruption has no comma, since the voice would pause there, and that may set off a race too.
    """

    questions: tuple[str, ...]  # that ask for long answers
    before_a_pause: str  # half a sentence
    after_a_pause: tuple[str, ...]
    interruption: str
    murmur: str
    steady_speech: str  # mostly voiced, and with no word like "stop" that an agent may treat apart
    wordless: str  # a voiced sound that a recogniser leaves out


class BatteryLines(LanguageSection):
    """What the caller says and listens for in `smoke` and the batteries, where `{{lines.opening}}` stands for one.

    They must suit any agent. Keep each about as long as the English, with as many sentences: a voice pauses at a
    comma or a full stop, and an agent may answer in that pause.
    """

    # To begin a call
    hello: str
    anybody_there: str
    can_you_hear_me: str
    opening: str  # asks for a long answer
    short_opening: str  # one sentence with no comma

    # To keep the agent talking
    a_little_more: str
    go_on: str  # asks for a long answer
    short_go_on: str
    good_what_else: str  # after "yes, I can hear you"
    when_open: str
    i_see_when_open: str
    found_a_pen: str

    # Over the agent
    interruption: str  # takes the turn from its first word, and lasts 2 s or more
    never_mind: str  # likewise
    # Five different murmurs. Each is under 0.6 s, and matches `backchannels.murmur`.
    hum: str  # "Mm-hm." is a synthesised hum, which suits any language
    murmur: str
    yeah: str
    right: str
    okay: str

    # Two sentences in halves. The caller stops to think where the sentence cannot be over, so a first half has no stop.
    wondering: str
    wondering_end: str
    wondering_other_end: str
    other_thing: str  # ends on the language's "um"
    other_thing_end: str

    # Questions that need a lookup
    look_up_order: str
    look_up_time: str
    look_up_price: str
    look_up_again: str

    # Nine short questions after `hello`, each one sentence with no comma
    ask_monday: str
    ask_weekend: str
    ask_where: str
    ask_cost: str
    ask_payment: str
    ask_what_to_bring: str
    ask_cancelling: str
    ask_who_helps: str
    ask_anything_else: str

    ask_me_questions: str  # that have yes or no for an answer
    yes: str  # one word, and the shortest that there is
    keypad: str  # asks for the digits to be read back
    wrong_number: str  # ends with a goodbye
    reference: str  # one sentence that asks for the number 6 0 5 2 2 4, written so, to be read back
    story: str  # one sentence of 15 to 20 s, with commas and no question

    # For the tool battery
    book: str  # names a day
    details: str  # a name, and the same day
    confirm: str
    correction: str  # to another day. It matches `tool_results.caller_corrects`, if the file has that.
    cancel: str  # and this `tool_results.caller_cancels`
    follow_up: str  # and this `tool_results.caller_asks_for_news`

    # Regular expressions for a check's `matches`. They have no [terms], and read the transcript in any case.
    hears_me: str  # the answer to `can_you_hear_me`. It must not match a greeting, or "no".
    asks_for_details: str  # in the agent's last sentence
    asks_to_confirm: str  # any other question

    @model_validator(mode="after")
    def _can_fill_a_battery(self) -> Self:
        if len({self.hum, self.murmur, self.yeah, self.right, self.okay}) < 5:
            raise ValueError("hum, murmur, yeah, right and okay must all differ")
        for key in ("hears_me", "asks_for_details", "asks_to_confirm"):
            try:
                re.compile(getattr(self, key))
            except re.error as error:
                raise ValueError(f"{key} is not a regular expression: {error}") from None
        return self


class BedTalk(LanguageSection):
    """What is said in the `tv` and `second-voice` beds. It is never addressed to the agent."""

    voices: Words  # the first and the last read the news. The last also chatters, so it should not be the persona's.
    bulletin: tuple[str, ...]  # sentences of the news
    chatter: str  # with pauses. Its first 1.5 s are a distraction, so they have none.


class AgentSpeech(LanguageSection):
    """What the reference agent says. ringtest's own rules must know each phrase for what it is."""

    voice: str  # not the persona's, if the language has two
    greeting: str
    # Two or more, each of about 6 s so that cues land. With no comma and mostly voiced, a cut falls on a loud sound.
    replies: tuple[str, ...]
    short_replies: tuple[str, ...]  # of about 2 s, each on another topic
    pick_up: str  # matches `lines.hears_me`
    prompt: str  # to a silent caller
    goodbye: str  # mostly voiced, since a fault cuts it off
    murmur: str
    filler: str  # announces a lookup
    guess: str
    found: str  # the same sentence with another day
    afresh: str  # hands over the turn, as if nothing had been under way
    keys: str  # comes before the digits that were pressed
    digits: Annotated[tuple[str, ...], Field(min_length=10, max_length=10)]  # from 0, each said alone


class Language(_Table):
    name: str  # in English
    priority: int = 100  # of several languages or scripts that fit a text, an error names the lowest

    scripts: Words = ()  # Unicode's names, other than Latin
    is_also_in_latin: bool = False
    has_spaces: bool = True  # between words
    has_full_stops: bool = True  # in what Whisper writes
    whisper: str = "base"  # the smallest model that writes it well enough
    tokens_per_second: int = 4  # that Whisper takes to write it down
    common_words: Words = ()  # frequent, and no names. They show a line that is in the wrong language for its voice.
    converts_numbers: bool = False  # both text2num and num2words know the language
    number_rewrites: tuple[tuple[Pattern, str], ...] = ()  # on raw lower-case text, for forms that text2num lacks
    hesitation: str | None = None  # its "um"
    bystander_voices: Words = ()  # for somebody else in the caller's room
    persona: str | None = None  # a plain caller in a quiet room, whom `--language` picks

    matching: Matching
    values: ValueWords | None = None
    habits: HabitWords | None = None
    sentences: SentenceWords | None = None
    fillers: FillerWords | None = None
    backchannels: BackchannelWords | None = None
    topics: TopicWords | None = None
    stock_phrases: StockPhrases | None = None
    introductions: IntroductionWords | None = None
    pace: SpeechPace | None = None
    claims: ClaimWords | None = None
    tool_results: ToolResultWords | None = None
    revisions: RevisionWords | None = None
    redaction: RedactionWords | None = None
    replay: ReplayWords | None = None
    experiments: ExperimentLines | None = None
    lines: BatteryLines | None = None
    beds: BedTalk | None = None
    agent: AgentSpeech | None = None

    @property
    def label(self) -> str:
        """For a message. A language with no file has only its code."""
        return f'"{self.code}"' if self.name == self.code else self.name

    @classmethod
    def from_table(cls, code: str, table: dict[str, Any]) -> Self:
        keys = {"matching": {}, **table, "code": code}
        terms = keys.pop("terms", {})
        keys |= {key: {**value, "code": code} for key, value in keys.items() if isinstance(value, dict)}
        keys["matching"] = Matching.model_validate(keys["matching"], context=_FileContext(terms))
        return cls.model_validate(keys, context=_FileContext(terms, keys["matching"]))

    @model_validator(mode="after")
    def _has_what_its_rules_need(self) -> Self:
        for section, needed in _NEEDS.items():
            if getattr(self, section) and (missing := [each for each in needed if not getattr(self, each)]):
                raise ValueError(f"[{section}] needs [{missing[0]}] too")
        return self
