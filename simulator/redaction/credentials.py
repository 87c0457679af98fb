"""Keeps credentials off the tape. A server that refuses a key often quotes it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any
from urllib.parse import quote, quote_plus

from simulator.redaction.walk import with_texts
from simulator.spec.secrets import MASK
from simulator.tape.actions import ExpectAction, only
from simulator.tape.tape import Tape

_SHORTEST = 4  # such as the value of ?v=1. Anything shorter is no secret, and is in every other sentence.
_SHORTEST_INSIDE_A_WORD = 8
_MAX_DETAIL_CHARACTERS, _MAX_NOTE_CHARACTERS, _MAX_SIP_CHARACTERS = 600, 2000, 8000
# A JWT, such as one that a server has refreshed. It is tried once for each word, or a long one would take seconds.
_ISSUED_TOKEN = r"(?<![\w-])(?>[\w-]*?eyJ)[\w-]{8,}+\.[\w.-]*"
_CREDENTIAL_KEY = re.compile(r"(?i).*(passw(or)?d|secret|api.?key|(access|refresh|auth|bearer).?token|authorization)")


def masker(credentials: Iterable[str]) -> Callable[[str], str]:
    long_enough = [each for each in credentials if len(each) >= _SHORTEST]
    encoded = (encode(each, errors="replace") for each in long_enough for encode in (quote, quote_plus))
    longest_first = sorted({*long_enough, *encoded}, key=len, reverse=True)
    patterns = [
        re.escape(each) if len(each) >= _SHORTEST_INSIDE_A_WORD else rf"(?<!\w){re.escape(each)}(?!\w)"
        for each in longest_first
    ]
    secret = re.compile("|".join([*patterns, _ISSUED_TOKEN]))

    def masked(text: str) -> str:
        return secret.sub("***", text.encode(errors="replace").decode())  # JSON can hold half a character

    return masked


def mask_credentials(tape: Tape, credentials: Iterable[str]) -> Tape:
    masked = masker(credentials)
    # The caller's own part is yet to be scored, and a password may be a common word.
    tape = with_texts(tape, lambda text, _: masked(text), but=("actions", "steps", "history", "transferred_to"))
    checks = (check for action in only(ExpectAction, tape.actions) for check in action.tool_checks)
    checked = "".join(check.args for check in checks)
    for inside in [tape.inside, tape.trace.inside] if tape.trace else [tape.inside]:
        inside.tool_calls = [
            replace(
                each,
                args=_masked_arguments(each.args, masked, checked),
                delegation=each.delegation and each.delegation.with_words(lambda text: text[:_MAX_NOTE_CHARACTERS]),
            )
            for each in inside.tool_calls
        ]
    # Shortened only now, since half a key would no longer be found.
    tape.ending = replace(tape.ending, detail=tape.ending.detail[:_MAX_DETAIL_CHARACTERS])
    if to := tape.ending.transferred_to:  # its user and host stay whole, since a check compares them
        place = re.match(r"(?:[^@]*@)?[^;]*", to)
        kept = place[0] if place else ""
        tape.ending = replace(tape.ending, transferred_to=(kept + masked(to[len(kept) :]))[:_MAX_DETAIL_CHARACTERS])
    tape.notes = [(at, note._replace(text=note.text[:_MAX_NOTE_CHARACTERS])) for at, note in tape.notes]
    tape.sip_messages = [replace(each, text=each.text[:_MAX_SIP_CHARACTERS]) for each in tape.sip_messages]
    return tape


def _masked_arguments(value: Any, masked: Callable[[str], str], checked: str, key: str = "") -> Any:
    """Masks a credential that is passed as a number, and any value whose key names one, unless a check is on that key.

    `checked` is the JSON of the checks' arguments.
    """
    if value is not None and _CREDENTIAL_KEY.fullmatch(key) and f'"{key}":' not in checked:
        return MASK
    if isinstance(value, dict):
        return {name: _masked_arguments(item, masked, checked, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked_arguments(item, masked, checked) for item in value]
    return shown if type(value) in (int, float) and (shown := masked(str(value))) != str(value) else value
