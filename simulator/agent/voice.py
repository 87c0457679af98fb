"""Renders all that the reference agent can say, before any call."""

from simulator.agent.interview import WORDINGS
from simulator.agent.settings import GREETING, AgentSettings
from simulator.agent.speeches import Speeches
from simulator.audio.samples import Pcm, to_pcm
from simulator.spec.persona import Persona
from simulator.speech.lines import voiced_line

_STOCK = {
    "pick-up": "Yes, I can hear you well. How may I help you?",
    "prompt": "Are you still there?",
    "goodbye": "I will leave you now, so goodbye and enjoy a lovely long morning.",
    "murmur": "Uh-huh.",
    "filler": "One moment, let me check that for you.",
    "guess": "Your room is booked for Monday.",
    "found": "Your room is booked for Thursday.",
    "afresh": "Sorry, go ahead. How may I help you?",
    "keys": "You pressed",
    "0": "Zero.",
    **{
        str(key): f"{name}."
        for key, name in enumerate(["One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine"], 1)
    },
}


def render_speeches(settings: AgentSettings, rate: int) -> Speeches:
    def said(text: str) -> Pcm:
        return to_pcm(voiced_line(text, Persona(voice=settings.voice), rate).signal)

    stock = {name: said(text) for name, text in _STOCK.items()}
    if settings.after_a_cut:
        stock["after a cut"] = said(settings.after_a_cut)
    if settings.interviews:
        stock |= {text: said(text) for wordings in WORDINGS.values() for text in wordings}
    greeting = WORDINGS["greeting"][0] if settings.interviews and settings.greeting == GREETING else settings.greeting
    return Speeches(rate, said(greeting), tuple(map(said, settings.replies)), stock)
