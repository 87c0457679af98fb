"""Which side each speaker of a transcript is on."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

CALLER = ("caller", "user", "customer", "human", "client", "patient")
AGENT = ("agent", "assistant", "bot", "ai", "chatbot", "voicebot", "ivr", "receptionist", "operator", "representative")

_NO_SPEAKER = ("system", "tool", "function", "node", "developer")
_DEPARTMENT = re.compile(r"\b(?:customer|client|patient|user) (?:services?|support|care|success)\b")
_ADVICE = 'Name each speaker "caller" or "agent".'


class SpeakerTurn(NamedTuple):
    """A turn whose side is not yet known."""

    where: str  # such as "line 3"
    speaker: str
    text: str
    start_ms: float | None = None
    end_ms: float | None = None


def words_of(name: str) -> list[str]:
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", unicodedata.normalize("NFKC", name))
    return re.findall(r"[^\W\d_]+|\d+", parted.lower())


def sides_in(name: str) -> set[bool]:
    """The sides that a name suggests: True for the agent, False for the caller. "Patient Bot" suggests both."""
    words = _DEPARTMENT.sub("agent", " ".join(words_of(name))).split()
    return {word in AGENT for word in words if word in CALLER or word in AGENT}


def is_no_speaker(name: str) -> bool:
    return "".join(words_of(name)[:1]) in _NO_SPEAKER and not sides_in(name)


def are_the_agents(turns: Sequence[SpeakerTurn]) -> list[bool]:
    """Whether each turn is the agent's. Raises ValueError."""
    names = [" ".join(words_of(turn.speaker)) for turn in turns]
    first_turns = dict(reversed(list(zip(names, turns, strict=True))))
    is_agent = _sides_of({name: first_turns[name] for name in dict.fromkeys(names)})
    return [is_agent[name] for name in names]


def _sides_of(first_turns: dict[str, SpeakerTurn]) -> dict[str, bool]:
    sides = {name: sides_in(name) for name in first_turns}
    if len(sides) == 2:  # of two speakers, one that could be either is what the other is not
        for name, other in (list(sides), list(sides)[::-1]):
            if len(sides[name]) == 2 and len(sides[other]) == 1:
                sides[name] -= sides[other]
    for name, turn in first_turns.items():
        if len(sides[name]) != 1:
            doubt = ", who could be either side" if sides[name] else ""
            raise ValueError(f'{turn.where} is spoken by "{turn.speaker[:30]}"{doubt}. {_ADVICE}')
    is_one_sided = len(set().union(*sides.values())) == 1
    for name, turn in first_turns.items():
        twin = next((each for each in sides if each != name and sides[each] == sides[name]), None)
        if twin and (is_one_sided or not _is_plainly_a_role(turn.speaker)):
            side = "agent" if True in sides[name] else "caller"
            raise ValueError(
                f'{turn.where} is spoken by "{turn.speaker[:30]}", and both that and '
                f'"{first_turns[twin].speaker[:30]}" read as the {side}. {_ADVICE}'
            )
    return {name: True in each for name, each in sides.items()}


def _is_plainly_a_role(name: str) -> bool:
    """True of "Billing Agent". "Patient Coordinator" is no patient, and "ask the agent" may be part of a sentence."""
    last = [word for word in words_of(name) if not word.isdigit()][-1]
    is_a_title = " " not in name or not any(word[0].islower() for word in name.split() if word[0].isalpha())
    return last in (*CALLER, *AGENT) and (is_a_title or len([*filter(str.isalpha, words_of(name))]) == 1)
