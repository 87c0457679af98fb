"""Agents that stop as real ones do, with default settings and no `retry`."""

import pytest

from simulator.scoring.statistics import percentile
from tests.support.conditions import VOICES
from tests.support.lifelike import CODECS, WAYS, Setting, recorded_voice, try_setting
from tests.support.virtual import BACKCHANNEL, SAY, behaviour_of, place_call
from tests.support.virtual_runs import run_steps, settled_call

# A murmur's stop at the end of a phrase, and the answer to it, sound like a pause: see docs/benchmarks.md.
CASES = [(way, "healthy", "interrupt", "pass") for way in WAYS]
CASES += [(way, "stops for a murmur", "backchannel", "fail") for way in WAYS if way != "finishes its phrase"]


@pytest.mark.sweep
@pytest.mark.parametrize("number", range(len(CASES)), ids=[f"{agent}, {way}" for way, agent, *_ in CASES])
def test_each_way_of_stopping_gets_its_verdict_in_a_commercial_voice(tmp_path, recordings, number):
    way, agent, cue, verdict = CASES[number]
    voice, codec = recorded_voice(recordings / "commercial-voice"), list(CODECS)[number % len(CODECS)]
    outcome = try_setting(Setting(way, agent, voice, codec, cues=(cue,)), number, tmp_path, repeat=2)
    assert [call.verdict for call in outcome.run.result.calls] == [verdict] * 2
    assert all(cue.evidence for cue in outcome.cues)


def test_a_stop_between_words_has_the_latency_that_the_agent_took(tmp_path):
    outcome = try_setting(Setting("finishes its word", cues=("interrupt",)), 1, tmp_path, repeat=3)
    errors = []
    for call in outcome.run.calls:
        (stop_ms,) = (end for turn, (_, end) in zip(call.agent.turns, call.true_turns_ms, strict=True) if turn.was_cut)
        errors.append(abs(call.score.events[1].agent_stop_ms - stop_ms))
    assert percentile(sorted(errors), 50) < 80


def test_after_a_stop_for_a_murmur_the_caller_waits_to_see_it_resume(tmp_path):
    call = settled_call(tmp_path, [SAY, BACKCHANNEL, SAY], {"faults": ["stops-for-anything"], "resumes_ms": 2000})
    assert 'Stopped for 1.7 s after "Uh-huh."' in call.messages
    assert call.score.events[2].start_ms > call.true_turns_ms[2][1]


@pytest.mark.parametrize(
    ("reply", "least_ms", "most_ms"),
    [
        ("All right I will arrange a lovely room on the river.", 1500, 2200),
        ("All right I will arrange a room. [pause 700ms] It is on the river. [pause 2.6s] It is warm.", 3500, 4200),
    ],
    ids=["fluent", "pausing"],
)
def test_with_no_turn_gap_it_waits_as_long_as_this_agent_needs(tmp_path, reply, least_ms, most_ms):
    call = place_call(tmp_path, [SAY, SAY], behaviour_of(replies=(reply,)))
    assert least_ms <= call.score.events[1].start_ms - call.true_turns_ms[1][1] + 50 <= most_ms


def test_a_turn_gap_that_is_set_is_kept_to(tmp_path):
    agent = behaviour_of(replies=("All right I will arrange a room. [pause 700ms] It is on the river.",))
    call = place_call(tmp_path, [SAY, SAY], agent, turn_gap="1.5s")
    assert call.score.events[1].start_ms - call.true_turns_ms[1][1] < 2200


@pytest.mark.parametrize(("second_pause", "verdict"), [("2.2s", "pass"), ("4.2s", "fail")])
def test_an_agent_that_may_only_have_paused_is_called_again_with_a_longer_wait(tmp_path, second_pause, verdict):
    def agent_for(call):
        pause = "2.2s" if call.attempt == 1 else second_pause
        reply = f"All right I will arrange a lovely room on the river. [pause {pause}] It is warm and very quiet."
        return behaviour_of(replies=(reply,), stop_ms=2000)

    line = {"say": "I would also like a table for two people on Monday evening."}
    run = run_steps(tmp_path, [SAY, line], agent_for)
    assert (len(run.dials), run.result.verdict) == (2, verdict)


@pytest.mark.slow
def test_it_waits_out_a_lookup_after_one_moment(tmp_path):
    call = settled_call(tmp_path, [SAY, SAY], {"lookup_ms": 6000}, words="all")
    assert 1500 <= call.score.events[1].start_ms - call.true_turns_ms[1][1] + 50 <= 2200


def test_it_waits_while_the_line_says_that_the_agent_is_thinking(tmp_path):
    news = {8000: "thinking", 19_000: "listening"}
    call = place_call(tmp_path, [SAY, SAY], behaviour_of(), news=news)
    assert call.true_turns_ms[1][1] + 2500 < 19_000 <= call.score.events[1].start_ms < 19_100


def test_a_reply_that_the_caller_cuts_off_after_a_thinking_pause_took_the_turn(tmp_path):
    line = {"say": "I would like a room [pause 1s] on Monday morning for two people."}
    call = place_call(
        tmp_path, [line], behaviour_of(response_ms=850, stop_ms=600, replies=("We have a lovely room on the river.",))
    )
    assert call.agent.turns[1].was_cut
    assert len(call.agent.turns[1].speech) < call.tape.rate
    assert (call.score.verdict, call.values("pause_takeover")) == ("fail", [1])


@pytest.mark.sweep
@pytest.mark.parametrize(("seed", "codec", "is_scripted"), [(933699, "16 kHz", False), (103891, "Opus", True)])
def test_a_swell_of_the_ambience_does_not_hide_a_stop(tmp_path, recordings, seed, codec, is_scripted):
    voice = recorded_voice(recordings / "commercial-voice", slice(1, None, 2))
    setting = Setting("finishes its word", "stops for a murmur", voice, codec, 20, is_scripted, cues=("backchannel",))
    assert try_setting(setting, seed, tmp_path).wrong_calls == []


@pytest.mark.sweep
def test_a_stop_that_noise_makes_sound_short_is_not_taken_for_a_breath(tmp_path):
    setting = Setting("finishes its phrase", "stops for a murmur", VOICES[1], "Opus", 15, True, cues=("backchannel",))
    assert try_setting(setting, 165131, tmp_path, words="for cues").wrong_calls == []


@pytest.mark.sweep
def test_a_swell_that_fills_half_of_a_stop_does_not_make_it_a_breath(tmp_path, recordings):
    voice = recorded_voice(recordings / "commercial-voice", slice(1, None, 2))
    setting = Setting("finishes its phrase", "stops for a murmur", voice, "16 kHz", 20, cues=("backchannel",))
    assert try_setting(setting, 51136, tmp_path, words="for cues").wrong_calls == []


@pytest.mark.sweep
def test_ducks_into_the_ambience_that_each_run_into_a_pause_are_not_stops(tmp_path, recordings):
    voice = recorded_voice(recordings / "commercial-voice", slice(1, None, 2))
    outcome = try_setting(Setting("ducks", "healthy", voice, "G.711", 15), 126807, tmp_path, words="for cues")
    assert outcome.wrong_calls == []
