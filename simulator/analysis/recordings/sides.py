"""Which channel is the agent? No one sign is proof, so several vote, and a close vote is no answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel

from simulator.audio.dsp.levels import block_power, decibels, smoothed
from simulator.audio.phrase import Phrase
from simulator.audio.samples import Signal
from simulator.languages.model import StockPhrases
from simulator.scoring.vocabulary import read
from simulator.spec.errors import InputError, Problem
from simulator.spec.readers import worded

ChannelName = Literal["left", "right"]

_LEAST_LEAD = 2
_ENOUGH_S = 180


class AgentChannel(BaseModel):
    channel: ChannelName
    reasons: list[str]


@dataclass(frozen=True)
class Side:
    audio: Signal
    rate: int
    phrases: list[Phrase]
    language: str | None = None


def _serving_words(side: Side) -> float:
    stock, text = read(StockPhrases, " ".join(phrase.text or "" for phrase in side.phrases), side.language)
    return len(stock.offers_help.findall(text)) - len(stock.asks_for_help.findall(text))


def _earliness_s(side: Side) -> float:
    return -side.phrases[0].start / side.rate


def _speech_db(side: Side) -> float:
    return decibels(sum(phrase.length for phrase in side.phrases))


def _cuts(side: Side) -> float:
    return min(2, sum(phrase.ending == "cut" for phrase in side.phrases))


def _quietness_db(side: Side) -> float:
    level = smoothed(block_power(side.audio[: _ENOUGH_S * side.rate], side.rate), 100)
    return min(75, -decibels(float(np.percentile(level, 10))))


# Each sign: its measure, the lead over the other side that counts, its votes, and the reason that is shown.
_SIGNS: Sequence[tuple[Callable[[Side], float], float, int, str]] = (
    (_serving_words, 1, 3, "its words offer help rather than ask for it"),
    (_earliness_s, 0.3, 1, "it speaks first"),
    (_speech_db, 1.8, 1, "it speaks far more"),
    (_cuts, 1, 1, "it gets cut off in mid-word"),
    (_quietness_db, 12, 1, "it has no room noise behind it"),
)


def find_agent(left: Side, right: Side, source: str) -> AgentChannel:
    """If the vote is close, it raises an InputError that asks the user to name the channel."""
    votes = {"left": 0, "right": 0}
    reasons: dict[str, list[str]] = {"left": [], "right": []}
    for shows, least_lead, weight, reason in _SIGNS if left.phrases and right.phrases else ():
        if abs(lead := shows(right) - shows(left)) >= least_lead:
            name = "right" if lead > 0 else "left"
            votes[name] += weight
            reasons[name].append(reason)
    winner: ChannelName = "right" if votes["right"] > votes["left"] else "left"
    if abs(votes["right"] - votes["left"]) >= _LEAST_LEAD:
        return AgentChannel(channel=winner, reasons=reasons[winner])
    silent = [name for name, side in (("left", left), ("right", right)) if not side.phrases]
    signs = [f"For the {name}: {', '.join(found)}." for name, found in reasons.items() if found]
    why = f"No speech was found on the {' or the '.join(silent)}." if silent else " ".join(signs) or "They are alike."
    advice = worded(
        "Say which with --agent-channel left or --agent-channel right.",
        program='Say which with "agent_channel": left or right.',
        page="Choose the agent's channel: left or right.",
    )
    message = f"which channel is the agent? {why} {advice}"
    raise InputError(Problem(message, source))
