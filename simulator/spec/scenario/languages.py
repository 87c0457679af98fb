"""Whether a voice can say a text. A voice given another language spells it out or mangles it, with no error."""

import regex

from simulator.languages import all_languages, language_for

_WORDS_THAT_TELL = 2


def foreign_language_in(text: str, language: str | None) -> str | None:
    """Names the text's language or script, if it is clearly another. A Latin name or one Greek letter is allowed."""
    own, every = language_for(language), all_languages()
    for script in dict.fromkeys(script for each in every for script in each.scripts if script not in own.scripts):
        if found := regex.search(rf"\p{{{script}}}{{{1 + (script == 'Greek')},}}", text):
            return f'the {script} script ("{found[0][:20]}")'
    # A capital inside a sentence starts a name.
    words = {word.lower() for word in regex.findall(r"(?<=^\W*|[.!?]\W+)\p{L}+|\b\p{Ll}\p{L}*", text)}
    if own.common_words:
        may_be_its_own = not words.isdisjoint(own.common_words)
    else:  # only its script can rule a text out
        may_be_its_own = not own.scripts or own.is_also_in_latin or regex.search(r"(?V1)[\p{L}--\p{Latin}]", text)
    hits = {each.name: len(words.intersection(each.common_words)) for each in every}
    likeliest = max(hits, key=lambda name: hits[name])
    return likeliest if not may_be_its_own and hits[likeliest] >= _WORDS_THAT_TELL else None
