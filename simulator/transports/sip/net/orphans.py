"""Ends the calls and registrations of an endpoint whose process was killed. The watchdog runs this.

Over UDP it speaks from the endpoint's own port, which a NAT and the far end know. Over TCP and TLS it connects anew.
"""

import asyncio
import ssl
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial

from simulator.transports.sip.net.endpoint import SipEndpoint
from simulator.transports.sip.net.tcp import CONNECT_WAIT_S
from simulator.transports.sip.protocol.hops import Address
from simulator.transports.sip.protocol.registration import Registration
from simulator.transports.sip.protocol.usage import Snapshot
from simulator.transports.watchdog import OpenCalls, Watchdog

_PORT_KEPT_S = 1  # one that the config names is needed by whoever takes the dead process's place
_WAIT_S = 2 * CONNECT_WAIT_S  # a dialog has two ways to try
_LOOKS_EVERY_S = 0.1


def watch(endpoint: SipEndpoint, watchdog: Watchdog) -> None:
    end = partial(_end_orphans, endpoint.address, endpoint.is_port_named, endpoint.make_tls)
    endpoint.on_snapshot = OpenCalls(watchdog, end).keep


async def _end_orphans(
    address: Address, is_port_named: bool, make_tls: Callable[[], ssl.SSLContext], snapshots: Sequence[Snapshot]
) -> None:
    try:
        endpoint = SipEndpoint(address, make_tls)
    except OSError:  # its successor is there already, and may have registered the same Contact
        endpoint = SipEndpoint((address[0], 0), make_tls)
        snapshots = [each for each in snapshots if each.kind is not Registration]
    with closing(endpoint):
        with endpoint.user_agent() as user_agent:
            usages = [user_agent.end_orphan(each) for each in snapshots]
        await asyncio.sleep(_PORT_KEPT_S)
        if is_port_named:
            endpoint.give_up_port()
        for _ in range(round(_WAIT_S / _LOOKS_EVERY_S)):
            if all(usage.has_ended for usage in usages):
                break
            await asyncio.sleep(_LOOKS_EVERY_S)
