"""Reads an agent's prompt and tools: from text, from the body of a request to a model, or from a platform's export.

Only the keys that are named here and in `tool_schemas` are read, so an export's URLs, headers and keys go nowhere.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simulator.drafts.credentials import credential_masker
from simulator.drafts.tool_schemas import ToolSchema, tool_entries, tool_in
from simulator.spec.errors import InputError, Problem
from simulator.spec.loading.document import listed
from simulator.spec.loading.text_file import read_text
from simulator.spec.loading.yaml_file import MAX_FILE_BYTES, read_document
from simulator.spec.scenario.tools import MAX_TOOLS
from simulator.spec.secrets import Secrets

MAX_CHARACTERS = 100_000  # of the prompt and the tools together, as the model gets them

_WRAPPERS = (
    *("session", "setup", "config", "result"),  # OpenAI Realtime, Gemini Live, Gemini's SDK and MCP
    *("assistant", "model"),  # Vapi
    *("retellLlmData", "states"),  # Retell
    *("conversation_config", "agent", "prompt"),  # ElevenLabs
)
_PROMPT_KEYS = (
    *("instructions", "prompt", "system", "system_prompt", "systemPrompt"),
    *("system_instruction", "systemInstruction", "general_prompt", "state_prompt"),
)
_OPENS_AS_JSON = re.compile(r'(\s*+(```|//).*+)*+\s*+(\[\s*+)?\{\s*+"')  # also after a fence or a comment
_TOOL_KEYS = ("tools", "functions", "general_tools")
_TOOL_ID_KEYS = ("toolIds", "toolRefs", "tool_ids")


@dataclass(frozen=True)
class AgentBrief:
    prompt: str
    tools: dict[str, ToolSchema]
    notes: tuple[str, ...] = ()  # on what could not be read

    @property
    def as_json(self) -> str:
        tools = [tool.model_dump(exclude_defaults=True) for tool in self.tools.values()]
        return json.dumps({"agent_prompt": self.prompt, "agent_tools": tools}, ensure_ascii=False)


def read_agent(prompt_file: Path, tools_file: Path | None, secrets: Secrets) -> AgentBrief:
    """Raises InputError."""
    data = _read(prompt_file)
    more = _read(tools_file, is_data=True) if tools_file else None
    without_credentials = credential_masker([data, more])

    def masked(text: str) -> str:
        return secrets.masked(without_credentials(text.encode(errors="replace").decode()))

    texts = [data] if isinstance(data, str) else dict.fromkeys(_prompts_in(data))
    prompt = masked(re.sub(r"\r\n?", "\n", "\n\n".join(texts)).strip())
    if not any(map(str.isalpha, prompt)):
        advice = "" if isinstance(data, str) else ' Put them under "instructions", or in a text file of their own.'
        raise InputError(Problem(f"holds no instructions.{advice}", str(prompt_file)))
    given = [tool_in(entry, masked) for entry in _entries_in(more)]
    if tools_file and not any(given):
        advice = 'Give a list like [{"name": "book_room", "description": "...", "parameters": {...}}].'
        raise InputError(Problem(f"holds no tool with a name. {advice}", str(tools_file)))
    every = [*(tool_in(entry, masked) for entry in _entries_in(data)), *given]
    notes = [f"Tools with no usable name were left out: {every.count(None)}."] * (None in every)
    if not tools_file and any(section.get(key) for section in _sections(data) for key in _TOOL_ID_KEYS):
        notes.append("The export names some tools only by their ids. Give their schemas with --tools.")
    agent = AgentBrief(prompt, {tool.name: tool for tool in every if tool}, tuple(notes))
    if len(agent.tools) > MAX_TOOLS:
        message = f"has {len(agent.tools)} tools, and the limit is {MAX_TOOLS}"
        raise InputError(Problem(message, str(tools_file or prompt_file)))
    if (size := len(agent.as_json)) > MAX_CHARACTERS:
        message = f"has {size:,} characters with its tools, and the limit is {MAX_CHARACTERS:,}. Draft it in parts."
        raise InputError(Problem(message, str(prompt_file)))
    return agent


def _read(path: Path, *, is_data: bool = False) -> Any:
    """An export is known by its content too, since as text it would be sent whole."""
    text, suffix = read_text(path, MAX_FILE_BYTES), path.suffix.lower()
    if suffix == ".json" or (suffix not in (".yaml", ".yml") and _OPENS_AS_JSON.match(text)):
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            raise InputError(Problem(f"not valid JSON: {error.msg}", f"{path}:{error.lineno}")) from None
        except (RecursionError, ValueError):
            raise InputError(Problem("is nested too deeply, or holds too long a number", str(path))) from None
    if is_data or suffix in (".yaml", ".yml"):
        return read_document(path).data
    if "\0" in text or text.startswith(("%PDF", "{\\rtf")):
        raise InputError(Problem("is not plain text. Save the prompt as .txt or .md.", str(path)))
    return text


def _sections(data: Any, depth: int = 0) -> Iterator[dict[str, Any]]:
    for section in listed(data) if depth < len(_WRAPPERS) else ():
        if isinstance(section, dict):
            yield section
            for key in _WRAPPERS:
                yield from _sections(section.get(key), depth + 1)


def _prompts_in(data: Any) -> Iterator[str]:
    for section in _sections(data):
        values = [section.get(key) for key in _PROMPT_KEYS]
        messages = (each for each in (section, *listed(section.get("messages"))) if isinstance(each, dict))
        values += [each.get("content") for each in messages if each.get("role") in ("system", "developer")]
        for value in values:
            parts = listed(value.get("parts", value) if isinstance(value, dict) else value)
            texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
            if text := "\n".join(each for each in texts if isinstance(each, str)):
                yield text


def _entries_in(data: Any) -> list[Any]:
    entries = []
    for section in _sections(data):
        entries += [entry for key in _TOOL_KEYS for entry in tool_entries(section.get(key))]
        if isinstance(built_in := section.get("built_in_tools"), dict):
            entries += filter(None, built_in.values())
    is_only_tools = not (entries or isinstance(data, str) or any(_prompts_in(data)))
    return list(tool_entries(data)) if is_only_tools else entries
