"""The words in which a number, a date or a spelling is read out. Speech in any other language is never cleared."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from simulator.spec.loading.templates import NUMBER_LANGUAGES

WORD = re.compile(r"\d+|[^\W\d_]+(?:['\u2019][^\W\d_]+)*")
SPELLING_ALPHABET = (
    "alfa alpha bravo charlie delta echo foxtrot golf hotel india juliet juliett kilo lima mike november oscar papa "
    "quebec romeo sierra tango uniform victor whiskey whisky xray yankee zulu"
)


@dataclass(frozen=True)
class Language:
    """In lower case, and with no accents."""

    code: str
    months: str
    more_numbers: str  # than its cardinals
    like_digits: str  # everyday words that are, or sound like, a digit
    no_number: str  # a pattern for sayings in which a number word counts nothing
    like_letters: str  # the same for letters
    as_in: str  # follows a letter, and leads to a word that starts with it
    titles: str  # before a name
    lead_in: str  # a pattern for words that announce a value, or a piece of one
    common: str  # words that are part of many a name by chance
    weekdays: str = ""  # where they have a capital, as a name does
    nouns_have_capitals: bool = False


LANGUAGES = {
    each.code: each
    for each in (
        Language(
            "en",
            months="january february march april may june july august september october november december",
            more_numbers="double triple nought naught nil dozen twenties thirties forties fifties sixties seventies "
            "eighties nineties",
            like_digits="oh o won to too tu for fore ate tree free sex sicks nein",
            no_number=r"\b(?:one (?:moment|second|minute|more|of)|(?:which|no|new|this|that|another|other) one"
            r"|(?:a|one) second|may (?:i|we)|(?:i|we|you|it|this|that|there|calls?) may)\b",
            like_letters="a i ay bee be see sea cee dee ee eff gee aitch eye jay kay el em en oh pee cue queue are ar "
            "ess tea tee you vee ex why zed zee",
            as_in="as",
            titles="mr mister mrs missus misses ms miss dr doctor professor sir madam",
            lead_in=r"\b(?:(?:start|begin|end|finish)\w* (?:in|with)|as in|spel[lt]\w* (?:it|as|with)|ending"
            r"|(?:pin|code|\w*word|phrase|\w*name|number|digits?|letters?|birth\w*|answer) (?:is|was|are|were|as)"
            r"|born)\b",
            common="the and you your for that this with have are was not can all our out her his here there what "
            "will other any per man get let ask",
            weekdays="monday tuesday wednesday thursday friday saturday sunday",
        ),
        Language(
            "es",
            months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
            more_numbers="doble triple ciento veintiun setiembre",
            like_digits="un una",
            no_number=r"\bun (?:momento|segundo)\b",
            like_letters="a e o u y be ce de efe ge hache jota ka ele eme ene pe cu erre ese te uve equis zeta",
            as_in="de",
            titles="sr senor sra senora srta senorita don dona doctor doctora",
            lead_in=r"\b(?:(?:empie|comien|termin|acab)\w+ (?:en|por|con)|naci\w+"
            r"|(?:pin|clave|codigo|contrasena|nombre|apellido|numero) (?:es|era))\b",
            common="que los las por con una del para esta",
        ),
        Language(
            "fr",
            months="janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
            more_numbers="double triple cents vingts septante huitante nonante",
            like_digits="un une de cette set sans sang",
            no_number=r"\b(?:un (?:moment|instant)|une seconde)\b",
            like_letters="a y be ce de effe ge ache ji ka elle aime pe erre esse te ve ixe zede",
            as_in="comme",
            titles="monsieur madame mme mademoiselle docteur",
            lead_in=r"\b(?:(?:commenc|termin|fini)\w+ par|nee? (?:le|en)|(?:code|passe|nom|numero) est)\b",
            common="les des que une est pour vous par sur",
        ),
        Language(
            "de",
            months="januar februar marz april mai juni juli august september oktober november dezember",
            more_numbers="zwo doppel hundert tausend janner",
            like_digits="ein eine",
            no_number=r"\beine sekunde\b",
            like_letters="be ce de ef ge ha jot ka el em en pe ku er es te vau we ix ypsilon zett",
            as_in="wie",
            titles="herr herrn frau doktor dr",
            lead_in=r"\b(?:(?:beginn|end)\w+ (?:mit|auf)|geboren|lautet"
            r"|(?:pin|code|\w*wort|\w*name|\w*nummer|\w*zahl) (?:ist|war))\b",
            common="der die das und ein sie ich ist den mit",
            nouns_have_capitals=True,
        ),
    )
}


def plain(text: str) -> str:
    """In lower case, and with no accents."""
    letters = unicodedata.normalize("NFKD", text.casefold().replace("\u2019", "'"))
    return "".join(each for each in letters if not unicodedata.combining(each))


def words_in(text: str) -> list[str]:
    return [plain(word) for word in WORD.findall(text)]


@cache
def numbers_of(code: str, kind: str = "cardinal") -> dict[str, int]:
    """Those that are one word."""
    from num2words import num2words

    numbers = range(1, 32) if kind == "ordinal" else (*range(100), *range(100, 1001, 100))
    written = {each: words_in(num2words(each, lang=code, to=kind)) for each in numbers}
    found = {words[0]: number for number, words in written.items() if len(words) == 1}
    return found | ({"hundred": 100, "thousand": 1000} if (code, kind) == ("en", "cardinal") else {})


@cache
def foreign_numbers() -> frozenset[str]:
    return frozenset(word for code in NUMBER_LANGUAGES for word in numbers_of(code))


@cache
def months() -> dict[str, int]:
    every = {name: at + 1 for each in LANGUAGES.values() for at, name in enumerate(each.months.split())}
    return every | {name[:3]: at + 1 for at, name in enumerate(LANGUAGES["en"].months.split())}
