"""Where a replay comes from, and what is refused. The platforms are mocks, which prove our side alone."""

import json
from pathlib import Path

import pytest

import simulator
from simulator.audio.codecs.files import write_recording
from simulator.replays.transcripts import TranscriptEntry, read_entries
from tests.support.http_server import http_server
from tests.support.live import TCP, free_port
from tests.support.replays import replayed
from tests.support.sound import silence, speech, write_wav

KEY = "hush-0123456789"


@pytest.fixture
def sides(in_tmp):
    """The agent greets, the caller asks at 3 s, and the agent answers after 1 s, or in slow.wav after 4 s."""

    def track(*placed):
        signal = silence(12)
        for at_s, text, voice in placed:
            sound = speech(text, voice=voice)
            signal[round(at_s * 8000) :][: len(sound)] = sound
        return signal

    caller = track((3, "I would like a room.", "en_US-john-medium"))
    agent, slow = (
        track(*((at_s, "Very well then.", "en_US-ljspeech-medium") for at_s in (0.5, late_s))) for late_s in (5.2, 8.2)
    )
    for name, channels in {
        "call": (caller, agent),
        "swapped": (agent, caller),
        "slow": (caller, slow),
        "mute": (silence(12), agent),
        "alike": (caller, caller[::-1]),
    }.items():
        write_recording(in_tmp / f"{name}.wav", *channels, 8000)
    for name, side in {"caller": caller, "agent": agent}.items():
        write_wav(in_tmp / f"{name}.wav", side)


def site(pages):
    """A page is a file, JSON, or a URL to redirect to."""

    def answer(request):
        page = pages.get(request.path)
        if isinstance(page, str):
            return 302, b"", {"Location": page}
        content = page.read_bytes() if isinstance(page, Path) else json.dumps(page).encode()
        return 404 if page is None else 200, content, {}

    return http_server(answer)


def keys_sent_to(server):
    return [request.headers.get("Authorization") for request in server.requests]


ACCOUNT = "/2010-04-01/Accounts/AC1"


@pytest.mark.parametrize("source", ["vapi:new", "vapi:own-storage", "retell:c1", "twilio:CA1", "twilio:RE1"])
def test_a_platforms_call_is_fetched_by_its_id_and_no_key_goes_to_its_storage(sides, monkeypatch, source):
    with site({f"/{file.stem}": file for file in Path().glob("*.wav")}) as storage:
        at = storage.url
        turns = [
            {"role": "agent", "content": "Very well.", "words": [{"start": 0.5, "end": 1.2}]},
            {"role": "user", "content": "A room.", "words": [{"start": 3.0, "end": 4.0}]},
        ]
        recording = {"sid": "RE1", "call_sid": "CA1", "channels": 2, "status": "completed", "duration": "12"}
        pages = {
            "/call/new": {},
            "/call/new/customer-recording": f"{at}/caller",
            "/call/new/assistant-recording": f"{at}/agent",
            "/call/own-storage": {
                "artifact": {"recording": {"mono": {"customerUrl": f"{at}/caller", "assistantUrl": f"{at}/agent"}}}
            },
            "/v2/get-call/c1": {"recording_multi_channel_url": f"{at}/swapped", "transcript_object": turns},
            f"{ACCOUNT}/Calls/CA1/Recordings.json": {
                "recordings": [recording | {"sid": "RE0", "channels": 1}, recording]
            },
            f"{ACCOUNT}/Calls/CA1.json": {"direction": "inbound"},
            f"{ACCOUNT}/Recordings/RE1.json": recording,
            f"{ACCOUNT}/Recordings/RE1.wav?RequestedChannels=2": f"{at}/call",
        }
        with site(pages) as api:
            for vendor in ("VAPI", "RETELL", "TWILIO"):
                monkeypatch.setenv(f"{vendor}_BASE_URL", api.url)
                monkeypatch.setenv("TWILIO_AUTH_TOKEN" if vendor == "TWILIO" else f"{vendor}_API_KEY", KEY)
            monkeypatch.setenv("TWILIO_ACCOUNT_SID", "AC1")
            made, _ = replayed(Path("out"), source, transcribe=False)
    assert ([turn.start_ms for turn in made.turns], made.name) == ([pytest.approx(3000, abs=30)], "out")
    assert (all(keys_sent_to(api)), set(keys_sent_to(storage))) == (True, {None})


def test_a_url_is_downloaded_and_its_query_is_not_shown(sides):
    with site({f"/call.wav?token={KEY}": Path("call.wav")}) as server:
        made, _ = replayed(Path("out"), f"{server.url}/call.wav?token={KEY}", agent_channel="right", transcribe=False)
        with pytest.raises(simulator.InputError, match=r"/gone\.wav: The download got HTTP 404") as refusal:
            simulator.replay(f"{server.url}/gone.wav?token={KEY}", "other")
    assert (len(made.turns), KEY in made.model_dump_json() + made.scenario.read_text() + str(refusal.value)) == (
        1,
        False,
    )
    assert sorted(file.name for file in Path("out").rglob("*.*")) == ["001-say.wav", "scenario.yaml"]


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("caller.wav", {}, "mono mix.*--transcript"),
        ("alike.wav", {"transcribe": False}, "which channel is the agent"),
        ("mute.wav", {"agent_channel": "right", "transcribe": False}, "the caller says nothing"),
        ("call.wav", {"start": "1m"}, "12.0 s long"),
        ("call.wav", {"start": "5s", "end": "4s"}, "later than the start"),
        ("call.wav", {"rules": True, "original_clock": True}, "cannot keep the original clock"),
        ("caller.wav", {"transcript": "words.txt"}, "lacks times"),
        ("speakers.txt", {}, 'line 1 is spoken by "Speaker 1"'),
        ("absent.wav", {}, "cannot be read"),
        ("http://127.0.0.1:{}/call.wav", {}, "Cannot connect"),
        ("vapi:1", {}, "VAPI_API_KEY is not set"),
    ],
)
def test_bad_input_names_its_cause_and_leaves_nothing(sides, source, options, message):
    Path("words.txt").write_text("Caller: Hello.")
    Path("speakers.txt").write_text("Speaker 1: Hello.")
    before = set(Path().iterdir())
    with pytest.raises(simulator.InputError, match=message):
        simulator.replay(source.format(free_port(TCP)), "new/out", **options)
    assert set(Path().iterdir()) == before


def test_nothing_is_overwritten(sides):
    with pytest.raises(simulator.InputError, match="is there already"):
        simulator.replay("call.wav", ".")


def test_of_a_folder_only_the_calls_that_fail_are_kept(sides):
    Path("calls").mkdir()
    for name in ("call", "slow", "caller"):
        Path(f"{name}.wav").rename(f"calls/{name}.wav")
    made = simulator.replay("calls", "out", agent_channel="right", transcribe=False)
    assert [(each.name, each.original_verdict, bool(each.error)) for each in made] == [
        ("call", "pass", False),
        ("caller", None, True),
        ("slow", "fail", False),
    ]
    assert [folder.name for folder in Path("out").iterdir()] == ["slow"]


@pytest.mark.parametrize(
    "transcript",
    [
        "AI: We have rooms on both floors,\nUser: Uh-huh.\nAI: and all of them face the-\n"
        "User: No: {{day}} [noise]\nwill do.",
        {
            "artifact": {
                "messages": [
                    {"role": "system", "message": "Be brief."},
                    {"role": "bot", "message": "We have rooms.", "secondsFromStart": 0.5, "time": 500, "endTime": 9000},
                    {"role": "user", "message": "Uh-huh.", "secondsFromStart": 2, "time": 2000, "endTime": 2400},
                    {
                        "role": "user",
                        "message": "No: day will do.",
                        "secondsFromStart": 8,
                        "time": 8000,
                        "endTime": 9500,
                    },
                ]
            }
        },
    ],
)
def test_a_transcript_alone_is_voiced_and_its_text_stays_text(in_tmp, transcript):
    Path("call.txt").write_text(transcript if isinstance(transcript, str) else json.dumps(transcript))
    _, scenario = replayed(Path("out"), "call.txt")
    assert [(step.verb, step.text, step.audio) for step in scenario.steps] == [
        ("backchannel", "Uh-huh.", None),
        ("interrupt", "No: day will do.", None),
    ]


@pytest.mark.parametrize("start", ["[0:04] ", "(00:00:04.5) ", "[4s]", "0:04 "])
def test_a_start_time_does_not_hide_who_speaks(tmp_path, start):
    (path := tmp_path / "call.txt").write_text(f"Agent: When?\n{start}Caller: At 7:30.\n")
    assert read_entries(path) == [TranscriptEntry(True, "When?"), TranscriptEntry(False, "At 7:30.")]


@pytest.mark.parametrize(("metric", "verdict"), [("response_latency_ms", "pass"), ("stop_latency_ms", "inconclusive")])
def test_the_original_does_not_pass_a_threshold_that_it_has_no_sample_for(in_tmp, metric, verdict):
    Path("call.txt").write_text("[1 - 3] Caller: I would like a room.\n[4 - 6] Agent: For which night?")
    made, _ = replayed(Path("out"), "call.txt", thresholds={metric: "max<2000"})
    assert made.original_verdict == verdict


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_transcript_is_read_by_its_byte_order_mark(tmp_path, encoding):
    (path := tmp_path / "call.txt").write_bytes("\ufeffAgent: The café.\r\nCaller: Hello.\r\n".encode(encoding))
    assert read_entries(path) == [TranscriptEntry(True, "The café."), TranscriptEntry(False, "Hello.")]


@pytest.mark.parametrize(
    ("line", "times"),
    [
        ("[0:04 \u2013 0:05] Caller: Two.", (4000, 5000)),
        ("[00:00:04,500 --> 00:00:05,250] Caller: Two.", (4500, 5250)),
        ("Caller\uff1aTwo.", ()),
    ],
)
def test_other_punctuation_does_not_give_the_callers_line_to_the_agent(tmp_path, line, times):
    (path := tmp_path / "call.txt").write_text(f"Agent: How many?\n{line}", encoding="utf-8")
    assert read_entries(path) == [TranscriptEntry(True, "How many?"), TranscriptEntry(False, "Two.", *times)]


@pytest.mark.parametrize(
    "line",
    [
        "**Caller:** Two.",
        "- Caller: Two.",
        "Caller (0:04): Two.",
        "[4 to 5] Caller: Two.",
        "[4,500 - 5,000] Caller: Two.",
    ],
)
def test_a_speaker_in_an_unknown_form_is_refused_and_not_joined_to_the_line_before(tmp_path, line):
    (path := tmp_path / "call.txt").write_text(f"Agent: How many?\n{line}")
    with pytest.raises(simulator.InputError, match=r'line 2 .* like "Caller: Hello."'):
        read_entries(path)


@pytest.mark.parametrize("rest", ["at 7:30 then.", "7:30 is free.", "so I told the agent: no."])
def test_a_colon_in_a_wrapped_line_names_no_speaker(tmp_path, rest):
    (path := tmp_path / "call.txt").write_text(f"Caller: Well,\n{rest}")
    assert read_entries(path) == [TranscriptEntry(False, f"Well, {rest}")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no spoken turn"),
        (json.dumps([{"speaker": "caller", "text": "Hi.", "start_ms": 10**400, "end_ms": 1}]), "turn 1 needs a start"),
    ],
    ids=["empty", "huge time"],
)
def test_a_transcript_that_cannot_be_used_says_why(tmp_path, text, message):
    (path := tmp_path / "call.json").write_text(text)
    with pytest.raises(simulator.InputError, match=message):
        read_entries(path)
