"""A secret is measured like any other speech, and is then in nothing that is stored."""

import numpy as np
import pytest

import simulator
from simulator.analysis.blanking import score_sealed
from simulator.analysis.rules import Rules
from simulator.audio.dtmf import find_presses
from simulator.audio.files import read_recording
from simulator.audio.samples import to_signal
from simulator.caller.tape import RECORDING_FILE, Ending, SipMessage, Tape
from simulator.redaction.mentions import masked_text, masked_together
from simulator.spec.models import LanguageModel
from simulator.spec.secrets import Secrets
from simulator.speech.cache import cache_folder
from simulator.speech.failures import ModelFailed
from tests.support.leaks import digits_heard_in, files_holding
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
    assert (len(call.score.blanked_ms), bare.verdict, bare.calls[0].findings) == (3, "pass", [])
    assert latencies == pytest.approx(call.values("response_latency_ms"), abs=40)


def test_with_no_transcript_all_of_the_agents_speech_is_blanked(tmp_path, monkeypatch):
    def fail(*_):
        raise ModelFailed("It is down.")

    monkeypatch.setattr("simulator.analysis.words.transcribe", fail)
    call = place_call(tmp_path, [{"dtmf": "{{secrets.pin}}#"}], secrets={"pin": PIN})
    blanked = np.array(call.score.blanked_ms)
    assert call.score.verdict == "error"
    assert all(((blanked[:, 0] <= s.start_ms) & (s.end_ms <= blanked[:, 1])).any() for s in call.score.agent_speech)


SECRETS = Secrets({"pin": "4821", "word": "Rosebud", "member": "AB-12CD", "name": "Ann"})


@pytest.mark.parametrize(
    "heard",
    [
        *("4821", "48-21", "4, 8, 2, 1", "Four. Eight. Two. One", "forty-eight twenty-one", "for a 8 to 1", "48.21"),
        *("4,821", "four thousand eight hundred and twenty-one", "4829", "4 8 5 1", "821", "904821"),
        *("rosebud", "Rose Bud", "R-O-S-E-B-U-D", "Rosebut", "A B 1 2 C D", "ab twelve cd", "Ann"),
    ],
)
def test_a_secret_is_masked_however_it_is_written(heard):
    assert masked_text(f"I have {heard}.", SECRETS, "en") == "I have ***."


@pytest.mark.parametrize(
    "heard", ["I cannot do that for you, to be honest.", "At 4 or 8, on the 22nd.", "A rose for 48."]
)
def test_other_words_and_numbers_stay(heard):
    assert masked_text(heard, SECRETS, "en") == heard


def test_a_secret_is_found_around_other_words_and_where_a_quote_was_cut_short():
    assert masked_text("Was that 48, followed by 21?", SECRETS, "en") == "Was that ***, followed by ***?"
    assert SECRETS.masked('Heard: "It is Roseb..."') == 'Heard: "It is ***..."'


def test_keys_that_the_agent_sends_back_are_masked_in_its_sip_messages(tmp_path):
    info = "INFO sip:a SIP/2.0\nContent-Type: application/dtmf-relay\n\nSignal=4\nDuration=100"
    tape = Tape(rate=8000, ending=Ending("rejected"), sip_messages=[SipMessage(0, False, "peer", info)])
    score_sealed(tmp_path, tape, Rules(secrets=SECRETS), bytes(32))
    assert (tmp_path / "sip.txt").read_text().endswith("dtmf-relay\n\n***\n")


def test_a_secret_is_found_across_phrases():
    assert masked_together(["It is four.", "8, 2", "One. Right?"], SECRETS, "en") == [
        "It is ***.",
        "***",
        "***. Right?",
    ]


def test_what_the_judge_was_asked_and_said_holds_no_secret(tmp_path):
    steps = [{"say": "Hello."}, {"expect": {"judge": "It does not say {{secrets.pin}}."}}]
    with vendor(judgement("pass", "It never said 7 3 9 5.")) as judge:
        rules = Rules(judge=LanguageModel(url=judge.url, model="m"))
        call = place_call(
            tmp_path, steps, behaviour_of(replies=("Very well then.",)), secrets={"pin": PIN}, rules=rules
        )
    (judged,) = call.score.judged
    assert (judged.answer, any(map(str.isdigit, judged.subject + judged.reason))) == ("pass", False)
