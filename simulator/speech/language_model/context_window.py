"""Tells whether a model saw the whole of a request.

OpenAI, llama.cpp and most others refuse a request that does not fit. Ollama answers 200: it drops the oldest messages,
and then the start of what is left, which is the rubric. Its count of the prompt's tokens is of what it kept.

We lack the model's tokenizer, so that count proves nothing alone. Where it is in doubt, the request is sent again with
padding as long as the reply. If the count grows by as much, both the request and its reply had room.
"""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Self

HOW_TO_ENLARGE = (
    "Enlarge it, as with OLLAMA_CONTEXT_LENGTH=32768 for Ollama, or LLAMA_ARG_CTX_SIZE=32768 for llama.cpp."
)

_OVERFLOW = re.compile(
    r"context[ _](length|size|window|limit)|(prompt|input) is too long|maximum (number of tokens|prompt length)",
    re.IGNORECASE,
)
_OLLAMA = "fp_ollama"  # its system_fingerprint
_OLLAMAS_SMALLEST_DEFAULT = 4096
_FEWEST_TOKENS = 128  # no context is smaller, so a lower count is a gateway's placeholder
_MOST_CHARACTERS_A_TOKEN = 5  # English prose has about 4, and our JSON fewer
_SIZE_STEP, _NEAR_A_STEP = 512, 3  # a context's size is a round number, and a cut prompt fills all or half of it
_SPARE_WORDS, _MOST_WORDS = 8, 100_000


def is_an_overflow(complaint: str) -> bool:
    return bool(_OVERFLOW.search(complaint))


class TokenCount(NamedTuple):
    prompt: int
    reply: int
    is_ollamas: bool

    @classmethod
    def of(cls, completion: Any) -> Self | None:
        """None if the server gives none."""
        usage = getattr(completion, "usage", None)
        prompt, reply = (getattr(usage, name, None) for name in ("prompt_tokens", "completion_tokens"))
        is_ollamas = getattr(completion, "system_fingerprint", None) == _OLLAMA
        if not isinstance(prompt, int) or prompt < (1 if is_ollamas else _FEWEST_TOKENS):
            return None
        return cls(prompt, min(max(reply, 1), _MOST_WORDS) if isinstance(reply, int) else 1, is_ollamas)

    def is_in_doubt(self, messages: Sequence[tuple[str, str]], *, is_live: bool) -> bool:
        text = "".join(text for _, text in messages)
        # A token is at least a byte. A live call is spared the wait for a second request while it is that short.
        is_short = is_live and len(text.encode(errors="replace")) + self.reply < _OLLAMAS_SMALLEST_DEFAULT
        is_too_few = self.prompt * _MOST_CHARACTERS_A_TOKEN < len(text)
        is_round = (self.prompt + _NEAR_A_STEP) % _SIZE_STEP <= 2 * _NEAR_A_STEP
        return (self.is_ollamas and not is_short) or is_too_few or is_round

    def had_room(
        self, messages: Sequence[tuple[str, str]], count_of: Callable[[list[tuple[str, str]]], Self | None]
    ) -> bool:
        """`count_of` sends a request with no schema.

        Our own count may include what the server added for the schema: OpenAI counts the schema itself, and Ollama a
        reasoning model's thoughts. So a padded request that falls short is sent once more, with the difference too.
        """
        needed, words = self.prompt + self.reply, self.reply + _SPARE_WORDS
        count = count_of(_padded(messages, words))
        if count and count.prompt < needed:
            count = count_of(_padded(messages, min(words + needed - count.prompt + _SPARE_WORDS, 2 * _MOST_WORDS)))
        return count is not None and count.prompt >= needed


def _padded(messages: Sequence[tuple[str, str]], words: int) -> list[tuple[str, str]]:
    """The padding goes in the message that would be dropped first."""
    oldest = next(place for place, (role, _) in enumerate(messages) if role != "system")
    return [(role, text + " x" * words * (place == oldest)) for place, (role, text) in enumerate(messages)]
