"""`POST /tools/NAME`: answers as the scenario's stand-in says, and logs the tool call."""

import asyncio
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from aiohttp import web

from simulator.collector import limits
from simulator.collector.bodies import Refusal, read_body
from simulator.collector.call import CollectedCall
from simulator.collector.collector import Collector
from simulator.collector.matching import CallWindow, calls_for_request
from simulator.collector.sender import HOW_TO_NAME_A_REQUEST, Sender
from simulator.spec.errors import unknown
from simulator.spec.scenario.tools import TOOL_NAME, stand_in_for
from simulator.tape.inside import Arguments, ToolOutcome, arguments_in
from simulator.transports.base import first_of, names_a_call

NOT_PLACED = f"a tool request named no call, and may have been another's (to mend that, {HOW_TO_NAME_A_REQUEST})"

_LOOKS_AT_THE_CLIENT_EVERY_S = 0.02


@dataclass(frozen=True)
class Placement:
    call_id: str  # whose stand-in answers. Empty if there is no such call.
    is_by_name: bool
    in_doubt: tuple[str, ...] = ()  # the calls that get a gap. The request is then logged in none.

    @property
    def refusal(self) -> Refusal:
        """For a request that no call answers."""
        if self.is_by_name:
            return Refusal(410, "The call that this request names has ended, or is not known here.")
        why = "Several calls are live" if self.in_doubt else "No call is live"
        return Refusal(409, f"{why}, and this request names none. To mend that, {HOW_TO_NAME_A_REQUEST}.")


def placement_of(sender: Sender, windows: Sequence[CallWindow], *, are_all_known: bool = True) -> Placement:
    possible = calls_for_request(sender, windows)
    listening = tuple(each.call_id for each in possible if each.is_listening)
    if sender.call_id or names_a_call(sender.trace_id) or any(sender.trace_id in each.trace_ids for each in possible):
        return Placement(listening[0] if listening else "", is_by_name=True)
    is_sure = len(possible) == 1 and are_all_known
    return Placement(listening[0] if len(listening) == 1 else "", False, () if is_sure else listening)


def note_placement(collector: Collector, placement: Placement) -> None:
    """In those of its calls that this process holds."""
    for call in filter(None, map(collector.calls.get, (placement.call_id, *placement.in_doubt))):
        if not placement.is_by_name:
            collector.names_no_call.add(call.window.agent)
        if placement.in_doubt:
            call.miss_tools(NOT_PLACED)


async def answer_tool(collector: Collector, request: web.Request, sender: Sender, placement: Placement) -> web.Response:
    note_placement(collector, placement)
    try:
        if (owner := collector.calls.get(placement.call_id)) is None:
            raise placement.refusal
        if not owner.tool_requests.take(sender.arrived_ns) or len(owner.running) >= limits.MAX_RUNNING_TOOLS:
            limit = f"{limits.TOOL_REQUESTS_PER_S} tool requests a second, or {limits.MAX_RUNNING_TOOLS} at once"
            too_many = f"more than the limit of {limit}"
            owner.miss_tools(f"the agent sent {too_many}")
            raise Refusal(429, f"This call has sent {too_many}.")
        if placement.in_doubt:  # the agent is answered, so that its call goes on as the scenario meant
            return await _play(owner, request, sender.arrived_ns)
        return await _play_and_log(owner, request, sender.arrived_ns)
    except Refusal as refusal:
        return refused(refusal)


def refused(refusal: Refusal) -> web.Response:
    return web.json_response({"error": str(refusal)}, status=refusal.status, headers=refusal.headers)


async def _play_and_log(call: CollectedCall, request: web.Request, arrived_ns: int) -> web.Response:
    name = request.match_info["name"].encode(errors="replace").decode()
    tool_id = call.start_tool(name, arrived_ns)
    outcome: ToolOutcome = "error"
    try:
        call.add_arguments(tool_id, await _arguments_of(request), arrived_ns)
        response = await _play(call, request, arrived_ns)
        outcome = "ok" if response.status < 400 else "error"
        return response
    except asyncio.CancelledError:
        outcome = "cancelled"
        raise
    finally:
        call.end_tool(tool_id, outcome, time.monotonic_ns())


async def _arguments_of(request: web.Request) -> Arguments | None:
    """None if they are too large to keep."""
    body = await read_body(request, limits.MAX_TOOL_REQUEST_BYTES)
    try:
        given: Any = json.loads(body) if body.strip() else {}
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise Refusal(400, 'The body must be the tool\'s arguments as a JSON object, such as {"rx": "605224"}.')
    return arguments_in(given)


async def _play(call: CollectedCall, request: web.Request, arrived_ns: int) -> web.Response:
    if (stand_in := stand_in_for(name := request.match_info["name"], call.tools)) is None:
        known = unknown("stand-in", name, call.tools) if call.tools and TOOL_NAME.fullmatch(name) else ""
        raise Refusal(404, f'The scenario has no stand-in for this tool under "tools". {known}'.strip())
    await wait_while_connected(request, call.closed, stand_in.delay / 1000 - (time.monotonic_ns() - arrived_ns) / 1e9)
    if call.closed.done():
        raise Refusal(410, "The call ended before the stand-in's delay was over.")
    return web.json_response(stand_in.result, status=stand_in.status)


async def wait_while_connected(request: web.Request, until: asyncio.Future[Any], at_most_s: float) -> None:
    """Cancels the handler if the client leaves. aiohttp can do that only for all the routes of a server."""
    clock = asyncio.get_running_loop().time
    end = clock() + at_most_s
    while not until.done() and (left_s := end - clock()) > 0:
        await first_of(until, timeout_s=min(left_s, _LOOKS_AT_THE_CLIENT_EVERY_S))
        if request.transport is None or request.transport.is_closing():
            raise asyncio.CancelledError
