"""What a plugin may import. These names are public, and docs/plugins.md describes them."""

from simulator.audio.samples import samples_since as samples_since
from simulator.caller.playout import QueuePlayout as QueuePlayout
from simulator.spec.targets.base import Key as Key
from simulator.spec.targets.base import Target as Target
from simulator.spec.targets.transport import MediaNeeds as MediaNeeds
from simulator.spec.targets.transport import Transport as Transport
from simulator.speech.interfaces import Recogniser as Recogniser
from simulator.speech.interfaces import Voice as Voice
from simulator.speech.interfaces import VoiceAudio as VoiceAudio
from simulator.tape.inside import ToolSource as ToolSource
from simulator.tape.inside import arguments_in as arguments_in
from simulator.tape.tape import Ending as Ending
from simulator.tape.tape import Note as Note
from simulator.transports.base import AsyncWireSettings as AsyncWireSettings
from simulator.transports.base import CallFailed as CallFailed
from simulator.transports.base import Dialling as Dialling
from simulator.transports.base import Leg as Leg
from simulator.transports.base import Wire as Wire
from simulator.transports.dialect import AudioDialect as AudioDialect
from simulator.transports.http import Endpoint as Endpoint
from simulator.transports.tool_log import ToolEnded as ToolEnded
from simulator.transports.tool_log import ToolMissed as ToolMissed
from simulator.transports.tool_log import ToolStarted as ToolStarted
from simulator.transports.websocket.client import WebSocketLeg as WebSocketLeg
