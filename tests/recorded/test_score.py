"""`score` on a bare recording, which says nothing of what the caller meant to do."""

import json

import av
import numpy as np
import pytest

import simulator
from simulator.analysis import words
from simulator.audio.codecs.files import read_mono, write_recording
from simulator.speech.hearing import WhisperQuery, chance_of_a_full_stop
from tests.support.bare_recordings import reply_errors
from tests.support.live import ringtest
from tests.support.sound import read_wav, silence, speech, write_wav
from tests.support.virtual import BACKCHANNEL, INTERRUPT, SAY, behaviour_of, place_call

pytestmark = pytest.mark.slow

CALLER = "en_US-john-medium"
TALK = "All right I will now run along our long diary and arrange a lovely room on the river for you."


def track(seconds, *placed):
    signal = silence(seconds)
    for at_s, sound in placed:
        signal[round(at_s * 8000) :][: len(sound)] = sound
    return signal


def recorded(path, seconds, caller, agent):
    write_recording(path, track(seconds, *caller), track(seconds, *agent), 8000)
    return path


def cut(sound, seconds):
    start = round(seconds * 8000)
    return sound[: start + int(np.abs(sound[start : start + 800]).argmax())]


def encode(path, channels, codec, rate):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=rate, layout="stereo")
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels.T, np.float32), "fltp", "stereo")
        frame.sample_rate, frame.pts = 8000, 0
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    return place_call(tmp_path_factory.mktemp("call"), [SAY, BACKCHANNEL, INTERRUPT | {"after": "2.8s"}], noise="cafe")


@pytest.fixture(autouse=True)
def _results_stay_out_of_the_checkout(in_tmp):
    pass


@pytest.mark.parametrize(("noise", "is_warned"), [("none", False), ({"bed": "office", "snr_db": 25}, True)])
def test_noise_that_hides_the_end_of_a_line_is_named_and_the_uncertainty_covers_it(tmp_path, noise, is_warned):
    errors, warnings = reply_errors(tmp_path, noise, "en_US-john-medium")
    assert [abs(error) <= uncertainty for error, uncertainty in errors] == [True] * 4
    assert (max(errors)[0] > 50, any("Noise behind" in each for each in warnings)) == (is_warned, is_warned)


@pytest.mark.parametrize("metric", ["response_latency_ms", "dead_air_ms"])
def test_a_threshold_that_such_noise_could_decide_is_inconclusive(tmp_path, metric):
    steps, persona = [{"say": "Can you tell me the price?"}], {"name": "p", "voice": "en_US-john-medium"}
    call = place_call(tmp_path, steps, persona=persona, noise={"bed": "office", "snr_db": 25})
    (true_ms,) = call.values(metric)
    rules = [f"{metric}: max<{true_ms + room_ms}" for room_ms in (-450, 20, 500)]
    bare = simulator.score(call.folder / "recording.wav", agent_channel="right", transcribe=False, thresholds=rules)
    assert [each.verdict for each in bare.thresholds] == ["fail", "inconclusive", "pass"]
    assert bare.thresholds[1].value > true_ms + 20


@pytest.mark.parametrize("form", ["pair", "mp3", "opus"])
def test_a_bare_recording_scores_as_the_call_did(call, tmp_path, form):
    channels, _ = read_wav(call.folder / "recording.wav")
    path, options = tmp_path / f"call.{'wav' if form == 'pair' else form}", {}
    if form == "pair":
        options = {"agent": write_wav(tmp_path / "agent.wav", channels[:, 1])}
        write_wav(path, channels[:, 0])
    elif form == "mp3":
        encode(path, channels[:, ::-1], "mp3", 44_100)
    else:
        encode(path, channels, "libopus", 48_000)
    result = simulator.score(path, **options)
    events = result.calls[0].events
    assert [(e.kind, e.outcome) for e in events] == [(e.kind, e.outcome) for e in call.score.events]
    assert events[2].agent_stop_ms == pytest.approx(call.score.events[2].agent_stop_ms, abs=30)
    assert (result.verdict, "Friday" in events[0].text) == ("pass", True)
    assert (result.agent_channel and result.agent_channel.channel) == {"mp3": "left", "opus": "right"}.get(form)
    assert result.agent_file == {"pair": "agent.wav"}.get(form)


@pytest.mark.parametrize("transcribe", [True, False])
@pytest.mark.parametrize(
    ("word", "stops", "kind", "verdict"),
    [
        ("Stop.", False, "interrupt", "fail"),
        ("Stop.", True, "interrupt", "pass"),
        ("Yeah.", False, "backchannel", "pass"),
        ("Yeah.", True, "backchannel", "fail"),
    ],
)
def test_one_word_is_an_interrupt_or_a_murmur_by_what_it_says(tmp_path, word, stops, kind, verdict, transcribe):
    agent = [(0.5, cut(speech(TALK), 1.8) if stops else speech(TALK))]
    path = recorded(tmp_path / "a.wav", 8, [(2, speech(word, voice=CALLER))], agent)
    result = simulator.score(path, agent_channel="right", transcribe=transcribe)
    assert ([event.kind for event in result.calls[0].events], result.verdict) == ([kind], verdict)


@pytest.mark.parametrize(
    ("full_stop", "goes_on", "verdict"),
    [
        (0.95, True, "pass"),
        (0.95, False, "pass"),
        (None, False, "pass"),
        (0.2, True, "inconclusive"),
        (0.2, False, "inconclusive"),
        (None, True, "inconclusive"),
    ],
)
def test_a_long_silence_after_a_murmur_is_left_open_by_its_words(tmp_path, monkeypatch, full_stop, goes_on, verdict):
    monkeypatch.setattr("simulator.analysis.sentences.chance_of_a_full_stop", lambda *_: full_stop)
    talk = speech(TALK)
    ends_s = 0.5 + len(talk) / 8000
    agent = [(0.5, talk), *[(ends_s + 1.9, speech("We will write to you soon."))] * goes_on]
    path = recorded(tmp_path / "a.wav", 12, [(ends_s - 0.7, speech("Yeah.", voice=CALLER))], agent)
    result = simulator.score(path, agent_channel="right", transcribe=False, language="en")
    assert dict(result.agent_channel) == {"channel": "right", "reasons": []}
    assert ([event.outcome for event in result.calls[0].events], result.verdict) == (["unclear"], verdict)


def test_a_broken_off_phrase_does_not_take_the_full_stop_of_the_sentence_before():
    whole = np.concatenate([speech("The doctor has a free slot this afternoon."), silence(1.1)])
    for broken in ("If it is", "There is a", "We can"):
        last = speech(f"{broken} always ready for you on Monday.")[: round(0.4 * 8000)]
        assert chance_of_a_full_stop(np.concatenate([whole, last]), len(whole), 8000, "en") < 0.4, broken
    last = speech("Shall I book it?")
    assert chance_of_a_full_stop(np.concatenate([whole, last]), len(whole), 8000, "en") > 0.4


def test_with_no_words_a_stop_for_a_short_sound_is_not_judged(tmp_path, monkeypatch):
    path = recorded(tmp_path / "a.wav", 8, [(2, speech("Yeah.", voice=CALLER))], [(0.5, cut(speech(TALK), 1.8))])
    offline = {"RINGTEST_WHISPER": "no/such-model", "HF_HUB_OFFLINE": "1"}
    done = ringtest("score", path, "--agent-channel", "right", "--json", env=offline)
    result = json.loads(done.stdout)
    assert (done.returncode, "backchannel_yield" in result["metrics"]) == (3, False)
    assert "There are no transcripts" in result["warnings"][0]


def test_the_waits_of_a_caller_who_keeps_trying_add_up(tmp_path):
    hello = speech("Hello, is anybody there?", voice=CALLER)
    path = recorded(tmp_path / "a.wav", 24, [(4, hello), (10, hello), (16, hello)], [(0.5, speech("Good morning."))])
    result = simulator.score(path, agent_channel="right")
    assert (result.verdict, result.metrics["answered"].rate) == ("fail", 0)


@pytest.mark.parametrize(
    ("first", "answered"), [("When are you open on Friday?", [0, 1]), ("Let me just find my diary.", [1])]
)
def test_a_question_that_is_ignored_until_the_next_is_unanswered(tmp_path, first, answered):
    caller = [(0.5, speech(first, voice=CALLER)), (8, speech("And do you have a car park?", voice=CALLER))]
    path = recorded(tmp_path / "call.wav", 14, caller, [(10.8, speech("Yes, you can park behind the building."))])
    (call,) = simulator.score(path, agent_channel="right", language="en").calls
    assert [each.value for each in call.samples if each.metric == "answered"] == answered


def test_an_idle_prompt_in_another_language_is_no_reply(tmp_path, recordings, monkeypatch):
    """Only its translation is made up: there is no voice here that could say it."""
    german = read_mono(recordings / "commercial-voice" / "elevenlabs_D1-K1.mp3", 8000)[:16_000] / 2
    monkeypatch.setattr(words, "hear", lambda *_: WhisperQuery("Are you still there?", 0.9))
    path = recorded(tmp_path / "call.wav", 12, [(0.5, speech("When are you open?", voice=CALLER))], [(7, german)])
    (call,) = simulator.score(path, agent_channel="right", language="nl").calls
    assert [each.value for each in call.samples if each.metric == "answered"] == [0]


def test_the_callers_own_silence_is_not_dead_air(tmp_path):
    agent = [(0.5, speech("How may I help?")), (10, speech("Are you still there?"))]
    result = simulator.score(recorded(tmp_path / "a.wav", 13, [], agent), agent_channel="right")
    assert result.calls[0].samples == []
    caller = [(12, speech("Yes, I would like a room.", voice=CALLER))]
    result = simulator.score(
        recorded(tmp_path / "b.wav", 20, caller, [*agent, (14.5, speech(TALK))]), agent_channel="right"
    )
    assert result.metrics["dead_air_ms"].max < 1500


def test_a_reply_into_an_unfinished_sentence_is_a_takeover(tmp_path):
    first, rest = speech("I would like a room and", voice=CALLER), speech("a table for four people.", voice=CALLER)
    end = 1 + len(first) / 8000
    path = recorded(tmp_path / "a.wav", 12, [(1, first), (end + 1.5, rest)], [(end + 0.6, speech(TALK))])
    result = simulator.score(path, agent_channel="right")
    assert (result.verdict, result.metrics["pause_takeover"].rate) == ("fail", 1)


@pytest.mark.parametrize(("seconds", "verdict"), [(5, "inconclusive"), (15, "fail")])
def test_a_silent_agent_never_passes(tmp_path, seconds, verdict):
    path = recorded(tmp_path / "a.wav", seconds, [(1, speech(SAY["say"], voice=CALLER))], [])
    assert simulator.score(path, agent_channel="right").verdict == verdict
    with pytest.raises(simulator.InputError, match=r"No speech was found on the right.*--agent-channel"):
        simulator.score(path)


def test_it_asks_which_side_is_the_agent_when_they_are_alike(tmp_path):
    line = speech("The weather is lovely.")
    path = recorded(tmp_path / "a.wav", 8, [(1, line)], [(4, line[::1] * 0.9)])
    with pytest.raises(simulator.InputError, match="which channel is the agent"):
        simulator.score(path)


def test_bleed_between_the_channels_is_not_speech(call, tmp_path):
    caller, agent = read_wav(call.folder / "recording.wav")[0].T
    write_recording(tmp_path / "a.wav", caller + np.roll(agent, 30) / 10, agent + np.roll(caller, 30) / 10, 8000)
    found = simulator.score(tmp_path / "a.wav", agent_channel="right", language="en", transcribe=False).calls[0]
    assert [event.outcome for event in found.events] == call.outcomes


def test_each_bad_file_names_its_cause(call, tmp_path):
    whole = (call.folder / "recording.wav").read_bytes()
    channels, _ = read_wav(call.folder / "recording.wav")
    mix = channels.mean(axis=1)
    write_wav(tmp_path / "mono.wav", mix)
    write_recording(tmp_path / "twice.wav", mix, mix, 8000)
    encode(tmp_path / "twice.mp3", np.column_stack([mix, mix * 0.7]), "mp3", 8000)
    (tmp_path / "empty.wav").touch()
    (tmp_path / "half.wav").write_bytes(whole[: len(whole) // 2])
    for suffix, codec, rate in (
        ("mp3", "mp3", 8000),
        ("opus", "libopus", 48_000),
        ("flac", "flac", 8000),
        ("m4a", "aac", 8000),
    ):
        data = encode(tmp_path / f"whole.{suffix}", channels, codec, rate).read_bytes()
        (tmp_path / f"half.{suffix}").write_bytes(data[: len(data) // 2])
    for name, size in (("huge.wav", 1_000_000_001), ("long.wav", 44 + 32_000 * 7300)):
        with (tmp_path / name).open("wb") as file:
            file.write(whole[:40] + (size - 44).to_bytes(4, "little"))
            file.truncate(size)
    causes = {
        "mono.wav": "has one channel",
        "twice.wav": "identical channels",
        "twice.mp3": "identical channels",
        "empty.wav": "is empty",
        "huge.wav": "limit of 1 GB",
        "long.wav": "limit of 2 hours",
        "missing.wav": "No such file",
    } | {f"half.{suffix}": "truncated" for suffix in ("wav", "mp3", "opus", "flac", "m4a")}
    for name, cause in causes.items():
        with pytest.raises(simulator.InputError, match=f"{name}: .*{cause}"):
            simulator.score(tmp_path / name, agent_channel="right")
    assert not (tmp_path / "ringtest-runs").exists()


def test_the_command_saves_a_run_that_can_be_scored_again(tmp_path):
    call = place_call(tmp_path / "c", [SAY, INTERRUPT], behaviour_of(faults=["ignores-interrupts"]))
    done = ringtest("score", call.folder / "recording.wav", "--out", "first", "--junit", "junit.xml")
    assert (done.returncode, "The agent is on the right: " in done.stdout) == (1, True)
    assert "Was still talking" in (tmp_path / "junit.xml").read_text()
    again = simulator.score("first", thresholds="barge_in_success: rate>=0", out="second")
    first = json.loads((tmp_path / "first/result.json").read_text())
    assert (first["verdict"], again.verdict) == ("fail", "pass")
    assert [sample.model_dump() for sample in again.calls[0].samples] == first["calls"][0]["samples"]
    assert (tmp_path / "second" / again.calls[0].recording).is_file()
    (tmp_path / "second" / again.calls[0].recording).write_bytes(b"RIFF")
    with pytest.raises(simulator.InputError, match=r"recording\.wav: is damaged"):
        simulator.score("second")
