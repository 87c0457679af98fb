"""Who is the agent in a room that others can join too, and whether they have spoilt the call. It has no SDK."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from simulator.audio.samples import Pcm
from simulator.tape.tape import LineReport
from simulator.transports.rooms.buffered_audio import is_audible

CALLER_NAME = "ringtest"  # of our track on LiveKit and of our participant on Daily, so that calls know each other

_FOLLOWS_WITHIN_S = 5
_NAMES_SHOWN = 5
_MAY_REMEMBER = "The agent was in the room before this call, so it may remember an earlier one."
_ANOTHER_LEFT = "another participant had just left the room, and many agents stop when anyone leaves"


@dataclass(frozen=True)
class SharedRoom:
    agent_identity: str | None = None
    call_ids: Mapping[str, str] = field(default_factory=dict)
    has_our_bot: bool = False  # a Pipecat bot that was started for this call, and is ours to stop


@dataclass(frozen=True)
class Speaker:
    """A participant with an open microphone."""

    id: str
    names: tuple[str, ...]  # any of which the user may give. The first is shown.
    was_there_first: bool = False
    is_an_agent: bool = False  # by the server's word
    is_a_caller: bool = False


class Roster:
    def __init__(self, room: SharedRoom) -> None:
        self.room = room
        self.agent: Speaker | None = None
        self.trouble = ""  # why the room is unfit for a call
        self._speakers: dict[str, Speaker] = {}
        self._has_come_late = False
        self.has_lost_an_agent = False  # only an agent that has joined since we did can take the call over
        self._other_left_s: float | None = None
        self._has_followed_another_out = False

    def add(self, *speakers: Speaker) -> None:
        """Those who are found together are added together, so that the order of the list does not pick the agent."""
        self._speakers |= {each.id: each for each in speakers}
        everyone, wanted = list(self._speakers.values()), self.room.agent_identity
        named = [each for each in everyone if wanted in each.names]
        agents = [each for each in everyone if each.is_an_agent]
        if self.agent:  # only a guess is put in doubt by a newcomer
            candidates = [] if wanted or self.agent.is_an_agent else everyone
        elif self.has_lost_an_agent:
            candidates = [each for each in agents if not each.was_there_first]
        else:
            candidates = named if wanted else agents or everyone
        if any(each.is_a_caller for each in everyone):
            self._spoil("Another ringtest call is in this room, and they hear each other. Give each its own room.")
        elif len(candidates) > 1:
            advice = "Give each call its own room." if self.room.has_our_bot else 'Name one in "agent_identity".'
            self._spoil(f"More than one participant could be the agent: {self._names}. {advice}")
        elif candidates and not self.agent:
            self.agent = candidates[0]
            self._has_come_late |= self.agent.was_there_first and not self.room.has_our_bot

    def is_the_agent(self, participant: str) -> bool:
        return self.agent is not None and self.agent.id == participant

    def on_left(self, participant: str, now_s: float) -> None:
        self._speakers.pop(participant, None)
        if not self.is_the_agent(participant):
            self._other_left_s = now_s
            return
        if self._other_left_s is not None and now_s - self._other_left_s < _FOLLOWS_WITHIN_S:
            self._has_followed_another_out = True
        self.agent, self.has_lost_an_agent = None, True
        self.add()

    def hear(self, participant: str, pcm: Pcm) -> None:
        """For the audio of those who are not recorded. The agent hears it, and we would not know what it answers."""
        if (speaker := self._speakers.get(participant)) and not self.is_the_agent(participant) and is_audible(pcm):
            self._spoil(f'"{speaker.names[0]}" made a sound in the room, which the agent heard too. Have them mute.')

    @property
    def why_no_agent(self) -> str:
        """What to add to "No agent joined the room"."""
        if not (wanted := self.room.agent_identity):
            return ""
        return f'Nobody named "{wanted}" has an open microphone. Those who have: {self._names or "nobody"}.'

    @property
    def caveat(self) -> str:
        return _MAY_REMEMBER if self._has_come_late else ""

    def added_to(self, report: LineReport) -> LineReport:
        if self._has_followed_another_out:
            excuse = f"But {_ANOTHER_LEFT}. Have listeners stay until the call is over."
            report = replace(report, excuse=excuse, hang_up_doubt=_ANOTHER_LEFT)
        return replace(report, doubt=self.trouble or report.doubt, agent_was_there=self._has_come_late)

    @property
    def _names(self) -> str:
        return ", ".join(f'"{each.names[0]}"' for each in list(self._speakers.values())[:_NAMES_SHOWN])

    def _spoil(self, why: str) -> None:
        self.trouble = self.trouble or why
