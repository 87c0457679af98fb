"""The agent's faults that no metric covers."""

from collections.abc import Iterator

from simulator.scoring.conversation import Conversation
from simulator.scoring.metrics.replies import pause_taken_over
from simulator.scoring.records import Finding
from simulator.tape.actions import SayAction


def other_faults(talk: Conversation) -> Iterator[Finding]:
    """These fail a call whatever thresholds are set. Their findings name no metric."""
    tape = talk.tape
    for say in talk.of_kind(SayAction):
        if say.takeover is not None and not say.action.file and pause_taken_over(talk, say) is None:
            message = f"Took the turn {talk.seconds(say.line.end - say.takeover)} before the end of {say.quoted}"
            yield talk.finding("agent", say.takeover, message, say.action.step)
    if tape.ending.is_the_agents and (unsaid := talk.unsaid):
        message = f'{talk.how_it_left} before the caller had said "{unsaid[0].text}"'
        yield talk.finding("agent", tape.length, message, unsaid[0].step)
