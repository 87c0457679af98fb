"""Only an answer counts as an answer."""

import numpy as np
import pytest

from simulator.analysis import second_opinions, sentences, words
from simulator.audio.codecs.files import resample
from simulator.spec.errors import InputError
from tests.support.scripted import HELLO, LINES, RATE, REPLIES, Scripted, sound_of
from tests.support.sound import speech, tone
from tests.support.virtual import place_call
from tests.support.virtual_runs import run_steps

MAN = "en_US-john-medium"
ODD_PROMPT = "Has the cat got your tongue?"
VAGUE = "That depends on the season."


def run_of(folder, scenario=None, **agent):
    return run_steps(folder, LINES[:1], lambda _: Scripted(**agent), scenario)


def replied(folder, *replies, **agent):
    return place_call(folder, LINES[: len(replies)], Scripted(replies=replies, **agent), transcribe=True, turn_gap="4s")


def scrambled(text):
    pieces = (whole := speech(text))[: len(whole) // 720 * 720].reshape(-1, 720)
    return np.concatenate([*np.random.default_rng(1).permutation(pieces[:-3, ::-1]), *pieces[-3:]])


def sung(text):
    """Each vowel is held on one note."""
    whole, notes = speech(text), []
    loud = np.argsort(-np.abs(whole[: len(whole) // 800 * 800]).reshape(-1, 800).mean(axis=1))[:9]
    for place, start in enumerate(np.sort(loud) * 800):
        period = (36, 32, 29, 27, 24)[place * 3 % 5]
        pulse = whole[start + np.abs(whole[start : start + 800]).argmax() - period :][: 2 * period]
        grain = (pulse * np.hanning(2 * period)).reshape(2, period).sum(axis=0)
        notes += [whole[max(0, start - 600) : start], np.resize(grain, 3200) * np.hanning(3200) ** 0.2]
    return np.concatenate(notes).astype(np.float32)


def test_an_idle_prompt_in_unknown_words_is_shown_by_a_silent_control_turn(tmp_path):
    run = run_of(tmp_path, replies=[None], prompt=ODD_PROMPT)
    assert (run.result.verdict, len(run.dials), run.calls[0].values("answered")) == ("fail", 2, [0])
    assert "It only asked" in run.calls[0].messages


@pytest.mark.parametrize("prompt", [None, ODD_PROMPT], ids=["has no timer", "prompts later"])
def test_a_slow_answer_is_shown_by_the_same_control(tmp_path, prompt):
    run = run_of(tmp_path, replies=[VAGUE], delay_s=3.5, prompt=prompt, idle_s=5)
    assert (run.result.verdict, len(run.dials), run.calls[0].values("answered")) == ("pass", 2, [1])


def test_with_no_control_a_late_short_utterance_does_not_pass(tmp_path):
    run = run_of(tmp_path, {"retries": 0}, replies=[None], prompt=ODD_PROMPT)
    assert (run.result.verdict, run.calls[0].score.decided_by) == ("inconclusive", "reply_open")
    assert run.calls[0].values("answered") == []


def test_a_call_in_such_doubt_does_not_pass_a_run_on_its_cues(tmp_path):
    steps = [{"backchannel": "Uh-huh.", "after": "500ms"}, LINES[0]]
    run = run_steps(tmp_path, steps, lambda _: Scripted(replies=[None], prompt=ODD_PROMPT), {"retries": 0})
    assert (run.calls[0].outcomes, run.result.verdict) == (["held", None], "inconclusive")


def test_a_late_answer_that_its_words_show_needs_no_control(tmp_path):
    run = run_of(tmp_path, replies=["Sure. What is your date of birth?"], delay_s=4)
    assert (run.result.verdict, len(run.dials)) == ("pass", 1)


def test_with_no_recogniser_a_late_short_reply_is_inconclusive(tmp_path, monkeypatch):
    def unavailable(*_):
        raise InputError("no model")

    monkeypatch.setattr(words, "transcribe", unavailable)
    assert run_of(tmp_path, replies=["Sure. What is your date of birth?"], delay_s=4).result.verdict == "inconclusive"


@pytest.mark.parametrize(
    ("reply", "flaw"),
    [
        pytest.param(lambda: scrambled(REPLIES[0]), "No recogniser", marks=pytest.mark.slow, id="gibberish"),
        pytest.param(lambda: resample(speech(HELLO), 2 * RATE, 3 * RATE), "too slow", id="two thirds of the rate"),
        pytest.param(lambda: resample(speech(HELLO), 3 * RATE, 2 * RATE), "too fast", id="one and a half times"),
        pytest.param(lambda: sung(HELLO), "a song", id="song"),
    ],
)
def test_what_cannot_be_followed_is_no_answer(tmp_path, monkeypatch, reply, flaw):
    if flaw != "No recogniser":
        monkeypatch.setenv("RINGTEST_LARGER_WHISPER", "none")
    call = replied(tmp_path, reply())
    assert (call.score.verdict, call.values("intelligible")) == ("fail", [1, 0]), call.messages
    assert flaw in call.messages


def test_gibberish_is_in_doubt_with_no_larger_model(tmp_path, monkeypatch):
    monkeypatch.setattr(second_opinions, "larger_model", lambda language: None)
    call = replied(tmp_path, scrambled(REPLIES[0]))
    assert (call.score.verdict, "may not be intelligible" in call.messages) == ("inconclusive", True)


def test_healthy_replies_give_clean_samples(tmp_path):
    call = replied(tmp_path, *REPLIES)
    names = ("intelligible", "same_reply", "voice_change", "last_reply_finished")
    assert (call.score.verdict, call.messages) == ("pass", "")
    assert [call.values(name) for name in names] == [[1, 1, 1], [0, 0], [0, 0], [1]]


def test_one_apology_for_every_question_fails(tmp_path):
    call = replied(tmp_path, *["Sorry, something went wrong on my side."] * 2)
    assert (call.score.verdict, call.values("same_reply")) == ("fail", [0, 1])


def test_an_agent_that_only_says_hello_fails(tmp_path):
    assert replied(tmp_path, "Hello?", "Hello?", greeting=(0.4, "Hello?")).score.verdict == "fail"


def test_another_voice_and_a_faded_one_are_findings(tmp_path):
    call = replied(tmp_path, speech(REPLIES[0], voice=MAN), speech(REPLIES[1], voice=MAN) / 10)
    assert (call.score.verdict, call.values("voice_change")) == ("pass", [1, 0])
    assert call.values("turn_loudness_db") == pytest.approx([-22, -22, -42], abs=1.5)
    assert "Its voice changed" in call.messages
    assert "dB more quietly" in call.messages


def test_a_transfer_s_beep_is_no_speech_and_explains_another_voice(tmp_path):
    transfer = sound_of("Connecting you now. Please wait.", 0.22, tone(0.14, 425, 0.5))
    call = replied(tmp_path, transfer, speech(REPLIES[1], voice=MAN))
    assert (call.messages, set(call.values("false_stop")), any(call.values("voice_change"))) == ("", {0}, False)


@pytest.mark.parametrize("then", [None, "goes dead", "hangs up"])
@pytest.mark.parametrize("share", [0.3, 0.45, 0.6])
def test_an_agent_that_dies_in_its_last_reply_fails(tmp_path, then, share):
    whole = speech("All right I will now run along our long diary and arrange a lovely room on the river for you.")
    call = replied(tmp_path, whole[: int(len(whole) * share)], then=then)
    assert (call.score.verdict, call.values("last_reply_finished")) == ("fail", [0])


@pytest.mark.parametrize("transcribe", [False, True])
def test_a_last_word_that_is_only_clipped_is_no_death(tmp_path, transcribe):
    whole = speech("We are open on weekdays until four.")
    clipped = whole[: np.flatnonzero(np.abs(whole) > np.abs(whole[-4000:]).max() / 2)[-1]]
    call = place_call(tmp_path, LINES[:1], Scripted(replies=[clipped]), transcribe=transcribe)
    assert (call.score.agent_speech[-1].ending != "natural", call.score.verdict, call.messages) == (True, "pass", "")


@pytest.mark.parametrize(("is_a_habit", "verdict"), [(True, "inconclusive"), (False, "fail")])
def test_a_hard_ending_is_no_sign_of_a_death_in_a_voice_that_has_others(tmp_path, monkeypatch, is_a_habit, verdict):
    def clipped(whole):
        return whole[: np.flatnonzero(np.abs(whole) > np.abs(whole[-4000:]).max() / 2)[-1]]

    monkeypatch.setattr(sentences, "chance_of_a_full_stop", lambda *_: 0.3)
    said = speech("We are open on weekdays until four.")
    earlier = (np.pad(each, (0, RATE // 2)) for each in (said, said, clipped(said) if is_a_habit else said))
    reply = np.concatenate([*earlier, clipped(said)])
    assert place_call(tmp_path, LINES[:1], Scripted(replies=[reply]), transcribe=True).score.verdict == verdict


def test_a_one_moment_that_the_caller_interrupts_is_not_a_reply_that_never_came(tmp_path):
    steps = [LINES[0], {"interrupt": "Wait, cancel that.", "from": "agent_pause", "after": "1s"}]
    call = place_call(tmp_path, steps, Scripted(replies=["One moment, please.", REPLIES[0]]), transcribe=True)
    (sample,) = (each for each in call.score.samples if each.metric == "meaningful_latency_ms")
    assert (sample.is_lower_bound, sample.value is None, call.messages) == (True, False, "")
