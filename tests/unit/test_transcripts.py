import json
from pathlib import Path

import pytest

import simulator
from simulator.replays.transcripts import TranscriptEntry, read_entries

A, C = "How can I help?", "I need a visit."
LINES = f"Agent: {A}\nCaller: {C}\n"
VAPI = {
    "id": "one",
    "type": "webCall",
    "transcript": f"AI: {A}\nUser: {C}",
    "assistant": {"model": {"messages": [{"role": "system", "content": "Be brief."}]}},
    "artifact": {
        "messages": [
            {"role": "system", "message": "Be brief."},
            {"role": "bot", "message": A},
            {"role": "tool_calls", "toolCalls": []},
            {"role": "user", "message": C},
        ]
    },
}
RETELL = {"call_id": "one", "transcript_object": [{"role": "agent", "content": A}, {"role": "user", "content": C}]}


@pytest.fixture
def read(tmp_path):
    def entries(content):
        (path := tmp_path / "call.txt").write_text(content if isinstance(content, str) else json.dumps(content))
        return read_entries(path)

    return entries


@pytest.mark.parametrize(
    "content",
    [
        VAPI,
        [VAPI],
        {"results": [VAPI]},
        {"message": {"type": "end-of-call-report", "call": {"id": "one"}, "artifact": VAPI["artifact"]}},
        {"message": {"artifact": {"recordingUrl": ""}, "transcript": VAPI["transcript"]}},
        {"event": "call_ended", "call": RETELL},
        [{"body": {"event": "call_ended", "call": RETELL}}],
        [{"event": "call_started", "call": {"call_id": "one"}}, {"call": RETELL}, {"call": RETELL}],
        {
            "message": "Found.",
            "data": {"transcript": [{"role": "agent", "message": A}, {"role": "user", "message": C}]},
        },
        {"transcripts": [{"user": "assistant", "text": A}, {"user": "user", "text": C}]},
        {"items": [{"role": "assistant", "content": [A]}, {"type": "function_call"}, {"role": "user", "content": [C]}]},
        [{"role": "assistant", "content": [{"type": "text", "text": A}]}, {"role": "user", "content": C}],
        [{"speaker": "Sam", "role": "agent", "utterance": A}, {"speaker": 1, "role": "customer", "utterance": C}],
        [{"Speaker": "Clinic Agent", "Text": A, "start_ms": 0}, {"Speaker": "patient_bot", "Text": C, "start_ms": 900}],
        [{"from": "bot", "value": A}, {"from": "human", "value": C}],
        [{"agent": A, "caller": C}],
        LINES.splitlines(),
        f"Clinic\u00a0Agent:\u00a0{A}\0\n\ufeffCaller: {C}",
        [{"role": "agent", "text": f"\x1b[32m{A}\x1b[0m"}, {"role": "user", "text": f"{C} \ud83d"}],
        f"CALL: one\nDURATION: 9s\n-----\n[00:00] AGENT    {A}\n[00:03] PATIENT  {C}\n",
        f"[00:00] AGENT   {A}\n[00:03] PATIENT {C}\n",
        f"00:00\tAgent\t{A}\n00:03\tCaller\t{C}\n",
        f"[2026-01-05 10:00:00] Agent: {A}\n[2026-01-05 10:00:03] Caller: {C}\n",
        f"# Transcript of a call.\n\nCaller ID: 12\nPatient name: Kim\nClinic: North\n{LINES}",
        f"Date: 5 May\nAgent: Sam\nCustomer: Kim Lee\n=====\n{LINES}",
        f"Date: 5 May\nPatient: Kim, who wants a visit.\n---\n[0:00] Agent: {A}\n[0:03] Patient: {C}",
        f"Patient: Kim Lee\nAgent: Sam\n\n[0:00] Agent: {A}\n[0:03] Patient: {C}",
        f"Agent: Sam\nDate: 5 May\n\n{LINES}",
        f"Summary: The caller wants a visit.\nIt went well.\n---\n{LINES}=== End of call ===\nDuration: 9 s\n",
        f"Agent: {A}\n-----\nSystem: Looked up\nthe diary.\nCaller: {C}\n",
        f"Date: 5 May\nAgent: {A}\n\nCaller: {C}\n",
    ],
)
def test_a_transcript_is_read_in_each_usual_shape(read, content):
    assert read(content) == [TranscriptEntry(True, A), TranscriptEntry(False, C)]


@pytest.mark.parametrize(
    ("agent", "caller"),
    [
        ("Clinic Agent", "Patient Bot"),
        ("Customer Service", "Customer"),
        ("Customer Support Agent", "Caller 1"),
        ("AI Assistant", "Test Caller"),
        ("Agent (Sam)", "Kim (caller)"),
        ("Agent Sam", "Caller Kim"),
        ("CLINIC_AGENT", "PatientBot"),
        ("clinic agent", "ai patient"),
        ("AI Voice", "Caller"),
        ("Receptionist", "Patient"),
    ],
)
def test_a_speaker_may_have_a_longer_name(read, agent, caller):
    assert read(f"{agent}: {A}\n{caller}: {C}\n" * 2) == [TranscriptEntry(True, A), TranscriptEntry(False, C)] * 2
    assert read(f"{caller}: {C}\n{agent}: {A}\n") == [TranscriptEntry(False, C), TranscriptEntry(True, A)]


@pytest.mark.parametrize(
    "times",
    [{"start_ms": 1000, "duration_ms": 900}, {"startMs": 1000, "endMs": 1900}, {"start": 1, "duration": 0.9}],
)
def test_a_turn_may_have_a_duration(read, times):
    assert read([{"speaker_role": "caller", "transcript": C, **times}]) == [TranscriptEntry(False, C, 1000, 1900)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"Patient Agent: {A}\nPatient Bot: {C}", 'line 1 is spoken by "Patient Agent", who could be either side'),
        (f"{LINES}Patient Bot: {C}", 'line 3 is spoken by "Patient Bot", who could be either side'),
        (f"Clinic Agent: {A}\nTest Bot: {C}", 'both that and "Test Bot" read as the agent'),
        (f"{LINES}Patient Coordinator: {A}", 'line 3 is spoken by "Patient Coordinator", and both'),
        (f"{LINES}ask the agent: now.", 'line 3 is spoken by "ask the agent", and both'),
        (f"{LINES}Front Desk: {A}", 'line 3 is spoken by "Front Desk"'),
        (f"{LINES}Dr. Kim O'Lee: {A}", 'line 3 is spoken by "Dr. Kim O\'Lee"'),
        (f"{LINES}[0:09] Sam   {A}", 'line 3 is spoken by "Sam"'),
        (f"{LINES}---\nSam: {A}", 'line 4 is spoken by "Sam"'),
        (f"Sam: {A}\nCaller: {C}", 'line 1 is spoken by "Sam"'),
        (f"Sam: how can i help\nCaller: {C}", 'line 1 is spoken by "Sam"'),
        (f"Date: 5 May\nSpeaker 1: {A}\nSpeaker 2: {C}", 'line 2 is spoken by "Speaker 1"'),
        (f"System: {A}\nUser: {C}", 'line 1 is spoken by "System"'),
        (f"{A}\nCaller: {C}", "line 1 names no speaker"),
        (f"{LINES}[0:09] {A}", "line 3 names no speaker"),
        (f"Agent: {A} Caller: {C}", 'line 1 also holds a turn of "Caller"'),
        ([{"speaker": "agent", "role": "user", "text": A}], 'turn 1 is spoken by both "user" and "agent"'),
        ([{"speaker": 0, "text": A}], 'turn 1 is spoken by "0"'),
        ([{"speaker": "agent", "text": A}, {"text": C}], 'turn 2 has no "speaker"'),
        ({"event": "call_started", "call": {"call_id": "one"}}, "holds no list of turns"),
        ([VAPI, VAPI | {"id": "two"}], "holds 2 calls"),
    ],
)
def test_where_the_speaker_is_in_doubt_the_error_says_why(read, content, message):
    with pytest.raises(simulator.InputError) as refusal:
        read(content)
    assert message in str(refusal.value)


@pytest.mark.parametrize(
    "form",
    [
        *("[Caller] ", "(Caller) ", "<Caller> ", "<v Caller>", "Caller - ", "Caller> ", "caller | ", "CALLER "),
        *("Caller\n", "Caller 0:04\n", "**Patient Bot:** ", "**Kim**: ", "Patient Bot (0:04): ", "0:04 - Kim: "),
        *("caller,", "[Patient Bot] ", "Patient Bot - ", "--- Caller ---\n", "Caller [interrupting]: "),
    ],
)
def test_a_speaker_in_another_form_is_never_joined_to_the_line_before(read, form):
    with pytest.raises(simulator.InputError, match="line 2 gives its speaker or its times in an unknown form"):
        read(f"Agent: {A}\n{form}{C}")


@pytest.mark.parametrize(
    "rest", ["agent.", "Customer service said so.", "AI is fine.", "Here is what I need: a visit."]
)
def test_a_wrapped_line_may_hold_a_role_or_a_colon(read, rest):
    assert read(f"Caller: Well,\n{rest}") == [TranscriptEntry(False, f"Well, {rest}")]


def test_each_call_of_a_list_becomes_a_scenario(in_tmp):
    others = [{"transcript": f"AI: {A}\nUser: I need a room."}, {"transcript": "Sam: Hello."}]
    Path("calls.json").write_text(json.dumps([VAPI, *others]))
    made = simulator.replay("calls.json", "out")
    assert [(each.scenario, [turn.text for turn in each.turns]) for each in made] == [
        (Path("out/calls-1/scenario.yaml"), [C]),
        (Path("out/calls-2/scenario.yaml"), ["I need a room."]),
        (None, []),
    ]
    assert made[2].error.startswith('calls.json: call 3: line 1 is spoken by "Sam"')
