"""What a span is, by its name or its GenAI operation. An agent may borrow a framework's names."""

import re
from collections.abc import Sequence
from typing import Literal

from simulator.collector.spans import AgentSpan
from simulator.spec.frameworks import Framework

Role = Literal["root", "endpointing", "stt", "llm", "tool", "tts", "user_turn", "user_speaking", "agent_speaking"]

LIVEKIT_SCOPE = "livekit-agents"
PIPECAT_SCOPES = ("pipecat", "pipecat.turn")

_MAX_NAME_CHARACTERS = 300
_NAMES: dict[Role, str] = {
    "root": "conversation agent_session session call voice_call phone_call",
    "endpointing": "endpointing eou eou_wait eou_detection end_of_turn end_of_utterance turn_detection",
    "stt": "stt asr stt_node stt_request speech_to_text transcribe transcription recognition speech_recognition",
    "llm": "llm llm_node llm_request llm_call chat chat_completion text_completion generate_content",
    "tool": "tool tool_call function_tool function_call execute_tool llm_tool_call",
    "tts": "tts tts_node tts_request text_to_speech synthesis synthesize synthesise speech_synthesis",
    "user_turn": "user_turn",
    "user_speaking": "user_speaking caller_speaking",
    "agent_speaking": "agent_speaking bot_speaking",
}
_ROLES = {name: role for role, names in _NAMES.items() for name in names.split()}


def role_of(span: AgentSpan) -> Role | None:
    name = span.name[:_MAX_NAME_CHARACTERS].strip().lower()
    if role := _ROLES.get(re.sub(r"[\s.-]+", "_", name)):
        return role
    operation = span.attributes.get("gen_ai.operation.name")
    # GenAI names are "{operation} {model or tool}". "stt.deepgram" and "agent.llm" are common too.
    words = [operation, *(re.split(r"[\s:]", name)[:1])]
    words += re.split(r"[./]", name)[:2] if not re.search(r"\s", name) and not name.startswith("/") else []
    roles = (_ROLES.get(word) for word in words if isinstance(word, str))
    return next((role for role in roles if role not in (None, "root")), None)


def is_from_a_framework(span: AgentSpan) -> bool:
    return span.scope == LIVEKIT_SCOPE or span.scope in PIPECAT_SCOPES


def framework_in(spans: Sequence[AgentSpan]) -> Framework | None:
    scopes = {span.scope for span in spans}
    return "livekit-agents" if LIVEKIT_SCOPE in scopes else "pipecat" if scopes & set(PIPECAT_SCOPES) else None


def has_ended(spans: Sequence[AgentSpan]) -> bool:
    """Whether the span of the whole call has come. Its name decides, since a turn too may have no parent."""
    is_a_framework = any(map(is_from_a_framework, spans))
    return any(role_of(span) == "root" for span in spans if is_from_a_framework(span) or not is_a_framework)
