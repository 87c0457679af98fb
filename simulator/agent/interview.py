"""A pharmacy's refill line: it asks for three facts in a random order and wording, and sometimes asks again."""

import random

from simulator.agent.settings import AgentSettings, Fault

WORDINGS = {
    "greeting": ("Hello, this is the pharmacy refill line. How may I help you?",),
    "date of birth": ("What is your date of birth?", "I will need your date of birth, please."),
    "prescription number": ("What is the prescription number?", "Please read me the prescription number on the label."),
    # In capitals, Piper would spell it out.
    "PIN": ("Please key in your pin, and then press the hash key.", "Now I need your pin."),
    "again": ("Sorry, could you say that again?", "I did not catch that. Please repeat it."),
    "unforeseen": ("What is your mother's maiden name?",),
    "thanks": ("Thank you.", "Very good."),
    "confirmed": ("Your refill is confirmed, and will be ready in the morning.",),
}
FACTS = ("date of birth", "prescription number", "PIN")

_ASKS_AGAIN = 0.3


class Interview:
    def __init__(self, settings: AgentSettings) -> None:
        self.asked: list[str] = []  # what it really asked, to check a caller's answers against
        self._random = random.Random(settings.seed)
        facts = [*FACTS, *["unforeseen"] * (Fault.ASKS_UNFORESEEN in settings.faults)]
        self._to_ask: list[str] = []
        for fact in self._random.sample(facts, len(facts)):
            once_more = self._random.random() < _ASKS_AGAIN
            self._to_ask += [fact, *[self._random.choice([fact, "again"])] * once_more]

    def next_turn(self) -> list[str]:
        """The sentences of its next turn."""
        topic = self._to_ask.pop(0) if self._to_ask else "confirmed"
        has_an_answer = bool(self.asked) and topic not in ("again", self.asked[-1])
        self.asked.append(topic)
        return [self._random.choice(WORDINGS[each]) for each in ["thanks"] * has_an_answer + [topic]]
