"""All that the agent reported, on the tape's clock."""

from simulator.scoring.conversation import Conversation
from simulator.tape.inside import Inside


def reports_of(talk: Conversation) -> Inside:
    return talk.tape.inside
