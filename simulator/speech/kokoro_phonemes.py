"""Text as the symbols that Kokoro was trained on: IPA, with one letter for each diphthong and affricate."""

import re

from simulator.speech import japanese, piper

Rewrites = tuple[tuple[str, str], ...]

# ruff: noqa: RUF001
_AFFRICATES = (("dʒ", "ʤ"), ("tʃ", "ʧ"))
_DIPHTHONGS = (("aɪ", "I"), ("aʊ", "W"), ("eɪ", "A"), ("oʊ", "O"), ("əʊ", "Q"), ("ɔɪ", "Y"))
_ENGLISH = (
    ("[ˈˌ]?ʌhˈʌ", "ɑhˈɑ"),  # or "uh-huh" comes out as "oh, hi", which is no murmur
    *_AFFRICATES,
    *_DIPHTHONGS,
    ("ʔˌ?n\u0329", "tᵊn"),
    ("(.)\u0329", r"ᵊ\1"),
    ("ɚɹ?", "əɹ"),
    ("r", "ɹ"),
    ("ɾ", "T"),
    ("ʔ", "t"),
    ("[xç]", "k"),
    ("ɬ", "l"),
    ("o", "ɔ"),
    ("[ʲ\u0303]", ""),
)
_REWRITES: dict[str, Rewrites] = {
    "en-us": (*_ENGLISH, ("ɜːɹ?", "ɜɹ"), ("ɪə", "iə"), ("ː", "")),
    "en-gb": (*_ENGLISH, ("eə", "ɛː"), ("iə", "ɪə")),
}
_ANY_OTHER = (*_AFFRICATES, *_DIPHTHONGS, ("ts", "ʦ"), ("dz", "ʣ"), ("ʏ", "y"), ("g", "ɡ"))
_ESPEAK_NAMES = {"en-gb": "en"}

# From Open JTalk's phonemes, in which N and cl are moras of their own.
_JAPANESE = (
    ("(sh|ch|j|ts|[sz]|.y)u", r"\1ɨ"),
    ("u", "ɯ"),
    ("sh", "ɕ"),
    ("ch", "ʨ"),
    ("cl", "ʔ"),
    ("ts", "ʦ"),
    ("j", "ʥ"),
    ("z(?!ɨ)", "ʣ"),
    ("ny|n(?=i)", "ɲ"),
    ("hy|h(?=i)", "ç"),
    ("([kgbpmrtd])(y|(?=i))", r"\1ʲ"),
    ("y", "j"),
    ("r", "ɾ"),
    ("g", "ɡ"),
    ("f", "ɸ"),
    ("w", "β"),
    ("N(?= ?[mbp])", "m"),
    ("N(?= ?[kɡ])", "ŋ"),
    ("N(?= ?[ɲʨʥ])", "ɲ"),
    ("N(?= ?[ntdɾʣ])", "n"),
    ("N", "ɴ"),
    (r"([aiɯɨeo])\1", r"\1ː"),
)


def phonemes_by_sentence(text: str, locale: str, voice: str) -> list[str]:
    """`locale` is in lower case, such as "en-us" or "es". `voice` is for errors."""
    if locale == "ja":
        return [_rewritten(sentence, _JAPANESE) for sentence in japanese.romanised(text, voice)]
    text = text.replace("\u0964", ".")  # eSpeak drops the danda, and the voice would then not fall at the end
    sentences = piper.espeak_phonemes(text, _ESPEAK_NAMES.get(locale, locale), voice)
    return [_rewritten(sentence, _REWRITES.get(locale, _ANY_OTHER)) for sentence in sentences]


def _rewritten(phonemes: str, rewrites: Rewrites) -> str:
    for pattern, replacement in rewrites:
        phonemes = re.sub(pattern, replacement, phonemes)
    return phonemes.strip()
