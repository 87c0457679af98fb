"""A secret is measured like any other speech, and is then in nothing that is stored."""

import re
import traceback

import numpy as np
import pytest

import simulator
from simulator.analysis.options import AnalysisOptions
from simulator.analysis.redacted_call import ScoringFailed, score_encrypted
from simulator.audio.codecs.encrypted import new_audio_key
from simulator.audio.codecs.files import read_recording
from simulator.audio.dsp.dtmf import find_presses
from simulator.audio.samples import to_pcm, to_signal
from simulator.engine.recorder import Recorder
from simulator.spec.config.models import LanguageModel
from simulator.spec.secrets import Secrets
from simulator.speech.cache import cache_folder
from simulator.speech.failures import ModelFailed
from simulator.tape.tape import RECORDING_FILE, Ending, SipMessage, Tape
from tests.support.leaks import digits_heard_in, files_holding
from tests.support.scripted import Scripted, sound_of
from tests.support.vendor import judgement, vendor
from tests.support.virtual import behaviour_of, place_call

PIN = "7395"


def steps_with(spoken, keyed):
    return [
        {"say": f"My PIN is {spoken}."},
        {"dtmf": f"{keyed}#"},
        {"expect": {"contains": spoken, "matches": r"(\d\W*){4}"}},
    ]


def test_a_pin_that_is_spoken_keyed_and_read_back_is_gone_and_no_figure_has_moved(tmp_path, monkeypatch):
    options = {"echo": {"delay": "120ms", "gain_db": -20}, "transcribe": True, "greeting": "required"}
    in_clear = place_call(tmp_path / "a", steps_with("7 3 9 5", PIN), **options)
    agent, whisper = behaviour_of(), cache_folder() / "whisper"
    (tmp_path / "cache").mkdir()
    (tmp_path / "cache" / "whisper").symlink_to(whisper)
    monkeypatch.setenv("RINGTEST_CACHE", str(tmp_path / "cache"))
    steps = steps_with("{{secrets.pin | digits}}", "{{secrets.pin}}")
    call = place_call(tmp_path / "b", steps, agent, secrets={"pin": PIN}, **options)
    assert (call.score.verdict, call.score.samples) == ("pass", in_clear.score.samples)
    assert not (tmp_path / "cache" / "clips").exists()
    (call.folder / "score.json").write_text(call.score.model_dump_json())
    in_clear.tape.save(in_clear.folder)
    assert (files_holding(in_clear.folder, PIN), files_holding(call.folder, PIN)) == (
        ["observations.json", "tape.json"],
        [],
    )
    for each, is_there in ((in_clear, True), (call, False)):
        assert [PIN[:3] in heard for heard in digits_heard_in(each.folder / RECORDING_FILE)] == [is_there] * 2
    channels, rate = read_recording(call.folder / RECORDING_FILE)
    assert [find_presses(to_signal(channel), rate) for channel in channels.T] == [[], []]


def test_another_scorer_finds_the_same_latencies_in_the_blanked_recording(tmp_path):
    call = place_call(tmp_path, [{"say": "It is 7 3 9 5."}, {"dtmf": "7395#"}], secrets={"pin": PIN})
    bare = simulator.score(call.folder / RECORDING_FILE, agent_channel="right", transcribe=False, out=tmp_path / "out")
    latencies = [sample.value for sample in bare.calls[0].samples if sample.metric == "response_latency_ms"]
    assert (call.score.agent_speech[-1].text, bare.verdict, bare.calls[0].findings) == ("***", "pass", [])
    assert latencies == pytest.approx(call.values("response_latency_ms"), abs=40)


def test_with_no_transcript_all_of_the_agents_speech_is_blanked(tmp_path, monkeypatch):
    def fail(*_):
        raise ModelFailed("It is down.")

    monkeypatch.setattr("simulator.analysis.words.transcribe", fail)
    call = place_call(tmp_path, [{"dtmf": "{{secrets.pin}}#"}], secrets={"pin": PIN})
    blanked = np.array(call.score.blanked_ms)
    assert call.score.verdict == "error"
    assert all(((blanked[:, 0] <= s.start_ms) & (s.end_ms <= blanked[:, 1])).any() for s in call.score.agent_speech)


def test_keys_that_the_agent_sends_back_are_masked_in_its_sip_messages(tmp_path):
    info = "INFO sip:a SIP/2.0\nContent-Type: application/dtmf-relay\n\nSignal=4\nDuration=100"
    tape = Tape(rate=8000, ending=Ending("rejected"), sip_messages=[SipMessage(0, False, "peer", info)])
    score_encrypted(tmp_path, tape, AnalysisOptions(secrets=Secrets({"pin": PIN})), bytes(32))
    assert (tmp_path / "sip.txt").read_text().endswith("dtmf-relay\n\n***\n")


def test_what_the_judge_was_asked_and_said_holds_no_secret(tmp_path):
    steps = [{"say": "Hello."}, {"expect": {"judge": "It does not say {{secrets.pin}}."}}]
    with vendor(judgement("pass", "It never said 7 3 9 5.")) as judge:
        rules = AnalysisOptions(judge=LanguageModel(url=judge.url, model="m"))
        call = place_call(
            tmp_path, steps, behaviour_of(replies=("Very well then.",)), secrets={"pin": PIN}, rules=rules
        )
    (judged,) = call.score.judged
    assert (judged.answer, any(map(str.isdigit, judged.subject + judged.reason))) == ("pass", False)


def test_a_read_back_in_halves_is_in_no_finding_and_the_check_on_it_still_fails(tmp_path):
    agent = Scripted(replies=("Thank you.", "It starts with seventy three, and ends in ninety five."))
    steps = [{"say": "{{secrets.pin | digits}}"}, {"say": "What do you have?"}, {"expect": {"not_contains": "starts"}}]
    call = place_call(tmp_path, steps, agent, secrets={"pin": PIN})
    greeting = " ".join(each.text for each in call.score.agent_speech if each.end_ms < call.score.events[0].start_ms)
    assert (call.score.verdict, "Maple Street" in greeting) == ("fail", True)
    assert re.search(r'Did not expect "starts", and heard: "[* ]+"', call.messages)
    assert digits_heard_in(call.folder / RECORDING_FILE) == ["", ""]


def test_speech_that_the_detector_missed_is_silenced(tmp_path, monkeypatch):
    monkeypatch.setattr("simulator.analysis.sound.find_phrases", lambda *_, **__: [])
    agent = Scripted(greeting=(0.4, "Seven three nine five."), replies=())
    call = place_call(tmp_path, [{"wait": "2s"}], agent, secrets={"pin": PIN})
    assert (len(call.score.blanked_ms), read_recording(call.folder / RECORDING_FILE)[0].any()) == (1, False)


def test_early_media_is_cleared_like_any_other_speech(tmp_path):
    played, audio_key = to_pcm(sound_of(0.3, "The code ending in ninety five is blocked.", 0.5)), new_audio_key()
    Recorder(tmp_path, 8000, audio_key).write(np.zeros_like(played), played, last=True)
    ending = Ending("rejected", "403 Forbidden.")
    tape = Tape(rate=8000, ending=ending, language="en", length=len(played), answered_at=len(played))
    score = score_encrypted(tmp_path, tape, AnalysisOptions(secrets=Secrets({"pin": PIN})), audio_key)
    assert re.fullmatch(r'403 Forbidden\. [\w ]+:? "[* ]+"\.?', score.findings[0].message), score.findings[0].message
    assert (len(score.blanked_ms), Tape.load(tmp_path).is_masked) == (1, True)


def test_an_error_in_scoring_does_not_quote_what_was_said(tmp_path, monkeypatch):
    def fail(_):
        raise KeyError("rows but")

    monkeypatch.setattr("simulator.analysis.redacted_call.score_without_audio", fail)
    with pytest.raises(ScoringFailed, match=r"KeyError in test_secrets\.py") as raised:
        score_encrypted(
            tmp_path,
            Tape(rate=8000, ending=Ending("rejected")),
            AnalysisOptions(secrets=Secrets({"a": "Rosebud"})),
            b"",
        )
    assert "rows" + " but" not in "".join(traceback.format_exception(raised.value))


def test_nothing_of_a_sealed_call_is_stored_without_its_secrets(tmp_path):
    with pytest.raises(ScoringFailed):
        score_encrypted(
            tmp_path, Tape(rate=8000, ending=Ending("rejected", f"Not {PIN}.")), AnalysisOptions(), bytes(32)
        )
    assert not list(tmp_path.iterdir())
