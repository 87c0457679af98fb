"""One call of 20 s as each platform records it, written from the types in its SDK."""

_SAID, _ARGUMENTS = "Refill 605224.", '{"rx": "605224"}'

VAPI = {
    "status": "ended",
    "endedReason": "assistant-ended-call",
    "startedAt": "2026-01-01T10:00:00.000Z",
    "endedAt": "2026-01-01T10:00:20.000Z",
    "artifact": {
        "messages": [
            {"role": "system", "message": "Be brief.", "secondsFromStart": 0},
            {"role": "user", "message": _SAID, "time": 1767261603000, "endTime": 1767261605000, "secondsFromStart": 3},
            {
                "role": "tool_calls",
                "toolCalls": [
                    {"id": "t1", "type": "function", "function": {"name": "refill", "arguments": _ARGUMENTS}}
                ],
                "secondsFromStart": 6.2,
            },
            {"role": "tool_call_result", "toolCallId": "t1", "name": "refill", "result": "{}", "secondsFromStart": 7},
            {"role": "bot", "message": "Done.", "secondsFromStart": 8},
        ]
    },
}

RETELL = {
    "call_status": "ended",
    "disconnection_reason": "agent_hangup",
    "duration_ms": 20_000,
    "transcript_with_tool_calls": [
        {
            "role": "user",
            "content": _SAID,
            "words": [{"word": "Refill", "start": 3, "end": 4}, {"word": "605224.", "start": 4, "end": 5}],
        },
        {
            "role": "tool_call_invocation",
            "tool_call_id": "t1",
            "name": "refill",
            "arguments": _ARGUMENTS,
            "time_sec": 6.2,
        },
        {"role": "tool_call_result", "tool_call_id": "t1", "content": "{}", "successful": True, "time_sec": 7},
        {"role": "agent", "content": "Done.", "words": [{"word": "Done.", "start": 8, "end": 8.5}]},
    ],
}

_CALL = {"request_id": "t1", "tool_name": "refill", "tool_has_been_called": True}
ELEVENLABS = {
    "status": "done",
    "metadata": {"call_duration_secs": 20},
    "transcript": [
        {"role": "user", "message": _SAID, "time_in_call_secs": 3},
        {"role": "agent", "time_in_call_secs": 6, "tool_calls": [_CALL | {"params_as_json": _ARGUMENTS}]},
        {
            "role": "agent",
            "time_in_call_secs": 7,
            "tool_results": [_CALL | {"is_error": False, "tool_latency_secs": 0.8}],
        },
        {"role": "agent", "message": "Done.", "time_in_call_secs": 8},
    ],
}
