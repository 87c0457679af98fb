"""AudioSocket has no signalling: the connection is the call."""

from uuid import UUID

from simulator.spec.targets.audiosocket import AudioSocketTarget
from simulator.transports.audiosocket.wire import AudioSocketSettings
from simulator.transports.base import Dialling, Leg, trace_context_of


async def dial(target: AudioSocketTarget, dialling: Dialling) -> Leg:
    """A UUID is all that the protocol has room for, and the call's trace id is as long as one."""
    uuid = UUID(target.uuid.get_secret_value() if target.uuid else trace_context_of(dialling.call_id)[0])
    settings = AudioSocketSettings(*target.server, uuid, target.ring_timeout_s)
    return Leg(settings, call_id=dialling.call_id if target.uuid else uuid)
