"""Whether a voice can say a text. A voice given another language spells it out or mangles it, without a word."""

import regex

_SCRIPTS = {
    "Cyrillic": "be bg kk ky mk mn ru sr tg uk",
    "Greek": "el",
    "Arabic": "ar fa ku ps ur",
    "Hebrew": "he yi",
    "Devanagari": "hi mr ne",
    "Bengali": "as bn",
    "Georgian": "ka",
    "Armenian": "hy",
    "Malayalam": "ml",
    "Tamil": "ta",
    "Telugu": "te",
    "Thai": "th",
    "Hangul": "ko",
    "Han": "ja ko yue zh",
    "Hiragana": "ja",
    "Katakana": "ja",
}
# Words that are frequent in one language, and no names. Those that two of these languages share tell nothing.
_COMMON_WORDS = {
    "English": (
        "en",
        "the and you would like have what please thanks thank my is to for of it this that with hello i from at can we",
    ),
    "German": ("de", "ich und nicht möchte bitte danke ist das ein eine einen für mit haben wie wir guten mein meine"),
    "French": ("fr", "et vous voudrais bonjour merci est une pour avec pas les mon nous suis je du oui veux plaît"),
    "Spanish": (
        "es",
        "hola quiero gracias quisiera una para por favor el los necesito tengo es mi y usted dos buenos llamo soy",
    ),
    "Italian": ("it", "vorrei grazie buongiorno sono una per che il non mio della prenotare è di ho favore voglio"),
    "Portuguese": ("pt", "olá obrigado obrigada gostaria uma não para por favor eu meu você quero é bom minha"),
    "Dutch": ("nl", "ik het een graag niet dank voor mijn wil zijn hebben alstublieft je is met goedemorgen"),
}
_WORDS_THAT_TELL = 2

HESITATIONS = {"en": "um", "de": "äh", "fr": "euh", "es": "eh", "it": "eh", "pt": "é", "nl": "eh"}


def misfit_of(text: str, language: str) -> str | None:
    """What the text is in, if that is plainly not this language. Any voice may meet a Latin name or a Greek letter."""
    for script, languages in _SCRIPTS.items():
        if language not in languages.split() and (
            found := regex.search(rf"\p{{{script}}}{{{1 + (script == 'Greek')},}}", text)
        ):
            return f'the {script} script ("{found[0][:20]}")'
    # A capital inside a sentence starts a name.
    words = {word.lower() for word in regex.findall(r"(?<=^\W*|[.!?]\W+)\p{L}+|\b\p{Ll}\p{L}*", text)}
    hits = {name: (code, len(words & set(common.split()))) for name, (code, common) in _COMMON_WORDS.items()}
    own = next((count for code, count in hits.values() if code == language), None)
    likeliest = max(hits, key=lambda name: hits[name][1])
    if own is None:  # its own words are not listed, so only its script can rule a text out
        has_a_script = language not in ("sr", "ku") and language in " ".join(_SCRIPTS.values()).split()
        own = 0 if has_a_script and not regex.search(r"(?V1)[\p{L}--\p{Latin}]", text) else len(words)
    return likeliest if own == 0 and hits[likeliest][1] >= _WORDS_THAT_TELL else None
