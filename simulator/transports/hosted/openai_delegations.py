"""Follows the tasks that a GPT-Live model delegates, and answers what waits for the client.

Each is logged as a call of the tool "delegation". If the backend is the client, that tool's stand-in answers it. If it
is a Responses model, the task is a chain of responses: one that calls functions is followed by another, which the
client asks for. OpenAI refuses that while any response in the session is running, or any function call has no result.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from more_itertools import constrained_batches

from simulator.spec.scenario.tools import DELEGATION
from simulator.tape.inside import MAX_ARGUMENT_CHARACTERS, Delegation, ToolOutcome, arguments_in
from simulator.tape.tape import Ending, Note
from simulator.transports.dialect import (
    Answer,
    ClientToolCall,
    ClientToolCancelled,
    Event,
    Message,
    ToolResult,
    text_in,
)
from simulator.transports.hosted.openai import left_waiting, mcp_events
from simulator.transports.hosted.openai_fragments import moment_in
from simulator.transports.http import found_in
from simulator.transports.tool_log import ToolEnded, ToolStarted

_NO_BACKEND = "That could not be done, because no backend is connected."
_MOST_COMMENTARY_BYTES = 500  # the limit is 500 tokens, and none is shorter than a byte
_GO_ON = "ringtest-go-on"  # the id of our `response.create`
_HOSTED_TOOLS = ("web_search_call", "file_search_call", "code_interpreter_call", "image_generation_call", "shell_call")
_UNANSWERABLE = ("mcp_approval_request", "custom_tool_call", "computer_call", "apply_patch_call", "local_shell_call")


@dataclass
class BackendResponse:
    tasks: set[str]  # the ids of the delegations that it works for
    calls: set[str] = field(default_factory=set)
    text: str = ""
    is_stuck: bool = False  # it waits for something that we cannot give


class Delegations:
    def __init__(self, words_before: Callable[[float], str]) -> None:
        """`words_before` gives the caller's last words before a moment on the session's clock."""
        self.excuse = ""
        self._words_before = words_before
        self._last: tuple[str, float, Delegation] | None = None  # with its id and its moment
        self._running: dict[str | None, BackendResponse] = {}  # by the delegation that its events name
        self._calls: set[str] = set()
        self._unanswered: set[str] = set()
        self._discarded: set[str] = set()
        self._new: set[str] = set()  # the tasks whose first response is yet to begin
        self._waiting: set[str] = set()  # those whose next response is
        self._has_results = False  # that no response has been asked to use

    def on_created(self, event: dict[str, Any]) -> Iterator[Event]:
        task, backend = text_in(event["delegation"], "id"), event["delegation"]["target"]
        if backend not in ("client", "responses", "decisions"):
            raise ValueError("its target is unknown")
        moment_ms = moment_in(event, "offset_ms", math.inf)
        self._last = task, moment_ms, Delegation(backend, self._words_before(moment_ms))
        yield ToolStarted("events", task, DELEGATION, {}, delegation=self._last[2])
        if backend == "responses":
            self._new.add(task)
        else:  # the Decisions API only classifies the request, so the client acts on that too
            answer = partial(_commentary, task if backend == "client" else None)
            yield ClientToolCall(task, DELEGATION, {}, answer, _NO_BACKEND)

    def on_callers_words(self) -> Iterator[Event]:
        """The transcript lags, so the end of a request may come after its delegation."""
        if self._last and math.isfinite(self._last[1]):
            task, moment_ms, known = self._last
            if (asked := self._words_before(moment_ms)).startswith(known.asked) and asked != known.asked:
                self._last = task, moment_ms, replace(known, asked=asked)
                yield ToolStarted("events", task, delegation=self._last[2])

    def on_backend_event(self, envelope: dict[str, Any]) -> Iterator[Event]:
        task, event = text_in(envelope, "delegation_id") if envelope.get("delegation_id") else None, envelope["event"]
        cut_for = found_in(event, "response", "incomplete_details", "reason")
        match event["type"]:
            case "response.created":
                self._response_for(task)
            case "response.output_item.added":
                yield from _hosted_tool_events(event["item"], is_done=False)
            case "response.output_item.done":
                yield from _hosted_tool_events(event["item"], is_done=True)
                yield from self._on_item(event["item"], self._response_for(task))
            case "response.completed":
                yield from self._on_completed(self._finished(task))
            case "response.incomplete" if cut_for == "max_output_tokens":  # the agent's own setting
                yield Note("error", "The backend's answer was cut off at its max_output_tokens.")
                yield from self._on_given_up(self._finished(task))
            case "response.failed" | "response.incomplete" | "error":
                yield from self._on_given_up(self._finished(task))
                why = found_in(event, "response", "error", "message") or event.get("message") or cut_for
                yield Ending("connection_lost", f"OpenAI's backend could not answer: {why or 'it gave no reason'}")
        yield from map(Answer, self._requests())

    def recovers_from_refusal_of(self, command: object) -> bool:
        """Whether that command of ours only crossed with one of the server's events."""
        if command == _GO_ON and (self._new or self._running or self._unanswered):
            self._has_results = True
            return True
        return isinstance(command, str) and command in self._discarded

    def _response_for(self, task: str | None) -> BackendResponse:
        """One response uses the results of all the tasks that waited. Its events name one of them, or none."""
        if task is None and len(self._running) == 1:
            return next(iter(self._running.values()))
        if task not in self._running:
            self._running[task] = BackendResponse(set() if task is None else {task})
            if task is None and self._new:
                self._running[task].tasks |= self._new
            elif task is None or task in self._waiting:
                self._running[task].tasks |= self._waiting
            self._new -= self._running[task].tasks
            self._waiting -= self._running[task].tasks
        return self._running[task]

    def _finished(self, task: str | None) -> BackendResponse:
        response = self._response_for(task)
        self._running = {key: each for key, each in self._running.items() if each is not response}
        return response

    def _on_item(self, item: dict[str, Any], response: BackendResponse) -> Iterator[Event]:
        if item["type"] == "message":
            said = (str(part.get("text") or part.get("refusal") or "") for part in item["content"])
            response.text = " ".join([response.text, *said]).strip()[:MAX_ARGUMENT_CHARACTERS]
        elif item["type"] == "function_call" and item.get("status") in ("completed", None):
            call_id, name = text_in(item, "call_id"), text_in(item, "name")
            if call_id not in self._calls:
                for calls in (self._calls, self._unanswered, response.calls):
                    calls.add(call_id)
                arguments = arguments_in(item.get("arguments") or {})
                yield ClientToolCall(call_id, name, arguments, partial(self._answer, call_id))
        elif _is_unanswerable(item):
            response.is_stuck = True
            self.excuse, events = left_waiting("backend", item)
            yield from events
            if item["type"] != "mcp_approval_request":
                yield ToolStarted("events", text_in(item, "call_id"), str(item.get("name") or _tool_of(item)))

    def _on_completed(self, response: BackendResponse) -> Iterator[Event]:
        if response.calls:
            self._waiting |= response.tasks
        elif not response.is_stuck:
            yield from _ends(response, "ok")

    def _on_given_up(self, response: BackendResponse) -> Iterator[Event]:
        """OpenAI discards its function calls, and refuses a result for one."""
        self._discarded |= response.calls
        self._unanswered -= response.calls
        self._has_results &= bool(self._waiting or any(each.calls for each in self._running.values()))
        yield from map(ClientToolCancelled, sorted(response.calls))
        yield from _ends(response, "error")

    def _answer(self, call_id: str, result: ToolResult) -> Iterator[Message]:
        item = {"type": "function_call_output", "call_id": call_id, "output": result.text}
        yield {"type": "response.item.create", "event_id": call_id, "item": item}
        self._unanswered.discard(call_id)
        self._has_results = True
        yield from self._requests()

    def _requests(self) -> Iterator[Message]:
        if self._has_results and not (self._running or self._unanswered):
            self._has_results = False
            yield {"type": "response.create", "event_id": _GO_ON}


def _ends(response: BackendResponse, outcome: ToolOutcome) -> Iterator[Event]:
    return (ToolEnded("events", task, outcome, response.text) for task in sorted(response.tasks))


def _hosted_tool_events(item: dict[str, Any], is_done: bool) -> Iterator[Event]:
    """OpenAI runs these itself."""
    if item["type"] == "mcp_call":
        yield from mcp_events(item, is_done)
    elif item["type"] in _HOSTED_TOOLS and not _is_unanswerable(item):
        yield ToolStarted("events", text_in(item, "id"), _tool_of(item), arguments_in(item.get("action") or {}))
        if is_done:
            yield ToolEnded("events", text_in(item, "id"), "error" if item.get("status") == "failed" else "ok")


def _is_unanswerable(item: dict[str, Any]) -> bool:
    """A shell runs on the client, unless it is in one of OpenAI's containers."""
    is_local = item["type"] == "shell_call" and found_in(item, "environment", "type") != "container_reference"
    return is_local or item["type"] in _UNANSWERABLE


def _tool_of(item: dict[str, Any]) -> str:
    return str(item["type"]).removesuffix("_call")


def _commentary(task: str | None, result: ToolResult) -> Iterator[Message]:
    """The model says it in its own words. A long one goes in parts, which are cut between words where they can be."""
    words = (
        "".join(part)
        for word in (result.text.strip() or "Done.").split()
        for part in constrained_batches(word, _MOST_COMMENTARY_BYTES - 1, get_len=_bytes_in)
    )
    for part in constrained_batches(words, _MOST_COMMENTARY_BYTES, get_len=lambda word: _bytes_in(word) + 1):
        yield {"type": "session.commentary.append", "delegation_id": task, "content": " ".join(part)}


def _bytes_in(text: str) -> int:
    return len(text.encode(errors="replace"))
