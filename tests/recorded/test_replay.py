"""A recording becomes a scenario, which is run against the reference agent in virtual time."""

import pytest

import simulator
from simulator.audio.codecs.files import read_mono, read_recording, write_recording
from simulator.audio.dsp.levels import level_db
from simulator.audio.samples import to_signal
from simulator.replays import listening
from simulator.replays.anonymous import anonymised, other_keys
from tests.support.batteries import findings_of
from tests.support.replays import STEPS, cue_offsets_ms, recorded, replayed, run_against, share_of_speech_kept
from tests.support.virtual import REPLIES, SAY, behaviour_of, place_call, place_calls

pytestmark = pytest.mark.slow

FAULTY = {"faults": ["stops-for-anything"]}
QUICK = {"agent_channel": "right", "transcribe": False}


@pytest.fixture(scope="module")
def yielded(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("yielded"), STEPS, agent=FAULTY, noise={"bed": "car", "snr_db": 25})


def test_the_replay_fails_the_same_agent_and_passes_a_slower_healthy_one(tmp_path, yielded):
    call, wav = yielded
    made, scenario = replayed(tmp_path / "out", wav)
    assert [step.verb for step in scenario.steps] == ["say", "backchannel", "say", "interrupt"]
    assert (made.original_verdict, made.thresholds, made.warnings) == ("fail", {"backchannel_yield": ["rate<=0"]}, [])
    assert ("Friday" in scenario.steps[0].text, scenario.noise.snr_db) == (True, pytest.approx(25, abs=1.5))
    same, slower = run_against(made, **FAULTY), run_against(made, response_ms=1500)
    assert (same.calls[0].verdict, "Stopped for" in findings_of(same), slower.verdict) == ("fail", True, "pass")
    for run in (same, slower):
        assert cue_offsets_ms(run.calls[0]) == pytest.approx(cue_offsets_ms(call.score), abs=50)


def test_a_cue_that_went_well_need_not_land_and_the_one_at_fault_asks_again(tmp_path, yielded):
    made, _ = replayed(tmp_path / "out", yielded[1], **QUICK)
    run = run_against(made, replies=("Very well.", REPLIES[0], "Yes.", "Good."))
    outcomes = [event.outcome for event in run.calls[0].events]
    assert (outcomes, run.verdict) == (["answered", "not_landed", "answered", "held", "answered", "not_landed"], "pass")


def test_windows_do_not_change_how_a_call_is_read(tmp_path, yielded, monkeypatch):
    whole, _ = replayed(tmp_path / "a", yielded[1], **QUICK)
    monkeypatch.setattr(listening, "_WINDOW_S", 6)
    pieces, _ = replayed(tmp_path / "b", yielded[1], **QUICK)
    assert [turn.kind for turn in pieces.turns] == [turn.kind for turn in whole.turns]
    assert [turn.end_ms for turn in pieces.turns] == pytest.approx([turn.end_ms for turn in whole.turns], abs=40)


def test_a_span_keeps_its_own_turns_and_warns_that_they_would_pass(tmp_path, yielded):
    start_ms = yielded[0].score.events[2].start_ms
    made, _ = replayed(tmp_path / "out", yielded[1], start=f"{start_ms - 1000}ms", **QUICK)
    assert ([turn.kind for turn in made.turns], made.turns[0].start_ms) == (
        ["say", "interrupt"],
        pytest.approx(start_ms, abs=50),
    )
    assert "would itself pass" in made.warnings[0]


def test_on_the_original_clock_the_callers_track_is_as_it_was(tmp_path, yielded):
    call, wav = yielded
    _, scenario = replayed(tmp_path / "out", wav, original_clock=True, **QUICK)
    (again,) = place_calls(tmp_path / "again", [(scenario, behaviour_of(**FAULTY))])
    then, now = (each.caller_channel[8000 : 22 * 8000] for each in (call, again))
    assert (again.score.verdict, level_db(now - then) < level_db(then) - 30) == ("fail", True)


def test_keys_and_a_sound_are_steps_and_the_agents_echo_is_left_out(tmp_path):
    steps = [SAY | {"gain_db": -9}, {"distract": {"sound": "door"}, "after": "1.5s"}, {"dtmf": "12#"}]
    call, wav = recorded(tmp_path, steps, agent=FAULTY, echo={"delay": "120ms", "gain_db": -18})
    made, scenario = replayed(tmp_path / "out", wav, **QUICK)
    assert ([step.verb for step in scenario.steps], scenario.steps[2].dtmf, scenario.noise) == (
        ["say", "distract", "dtmf"],
        "12#",
        None,
    )
    assert made.thresholds == {"false_barge_in": ["rate<=0"]}
    line = call.tape.steps[0].span
    assert level_db(read_mono(made.scenario.parent / "clips/001-say.wav", 8000)) == pytest.approx(
        level_db(call.caller_channel[line.start : line.end]), abs=0.5
    )


def test_a_pause_that_the_agent_jumped_into_stays_inside_its_line(tmp_path):
    _, wav = recorded(
        tmp_path,
        [{"say": "I would like a room for [pause 750ms] two people on Friday evening."}],
        agent={"faults": ["jumps-in"]},
    )
    made, scenario = replayed(tmp_path / "out", wav, agent_channel="right")
    assert (len(scenario.steps), made.thresholds) == (1, {"pause_takeover": ["rate<=0"]})
    assert (run_against(made, faults=["jumps-in"]).verdict, run_against(made, response_ms=1200).verdict) == (
        "fail",
        "pass",
    )


def test_a_slow_reply_gets_a_threshold_and_a_lookup_a_longer_gap(tmp_path):
    _, wav = recorded(
        tmp_path,
        [SAY | {"turn_gap": "4s"}, SAY],
        agent={"response_ms": 3000, "lookup_ms": 2500, "replies": ("Very well then.",)},
    )
    made, scenario = replayed(tmp_path / "out", wav, **QUICK)
    assert (made.thresholds, scenario.steps[0].turn_gap) == ({"response_latency_ms": ["max<2500"]}, 4000)


@pytest.mark.parametrize(("noise", "is_warned"), [("none", False), ({"bed": "office", "snr_db": 20}, True)])
def test_a_reply_time_that_noise_may_have_lengthened_gets_a_warning(tmp_path, noise, is_warned):
    _, wav = recorded(tmp_path, [SAY], agent={"response_ms": 3000}, noise=noise)
    made, _ = replayed(tmp_path / "out", wav, **QUICK)
    assert any("original's response_latency_ms read 200 ms long" in each for each in made.warnings) == is_warned


def test_rules_answer_in_another_order(tmp_path):
    (tmp_path / "call.txt").write_text(
        "Agent: How may I help you?\nCaller: I need a refill.\n"
        "Agent: What is your street address?\nCaller: It is Mill Lane.\n"
        "Agent: Which medicine do you take?\nCaller: It is aspirin.\nAgent: Your order is ready.\n"
    )
    made, _ = replayed(tmp_path / "out", tmp_path / "call.txt", rules=True)
    run = run_against(
        made, replies=("Which medicine do you take?", "What is your street address?", "Your order is ready.")
    )
    assert (run.verdict, [event.text for event in run.calls[0].events[1:3]]) == (
        "pass",
        ["It is aspirin.", "It is Mill Lane."],
    )


def test_revoiced_it_keeps_no_audio_and_no_digit(tmp_path):
    _, wav = recorded(tmp_path, [{"say": "My number is 8 6 7, 9 0 4 8."}, {"dtmf": "9048#"}])
    made, scenario = replayed(tmp_path / "out", wav, agent_channel="right", revoice=True, persona="driver")
    assert ([file.name for file in made.scenario.parent.iterdir()], scenario.persona.name) == (
        ["scenario.yaml"],
        "driver",
    )
    text = made.scenario.read_text().lower()
    assert ("my number is" in text, scenario.steps[1].dtmf) == (True, "1234#")
    assert not any(each in text for each in ("8", "9", "eight", "nine"))


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Call 555-0147, or sam.j@mail.example.", "Call 123-4567, or caller@example.com."),
        ("It is sam dot jones at gmail dot com, yes.", "It is caller at example dot com, yes."),
        ("It is www.sem.johns.gmail.com", "It is caller@example.com"),
        ("It is john.smith. At telus.ca, at 7 p.m.", "It is caller at example dot com, at 1 p.m."),
        ("Use j s 7 at telus dot ca", "Use caller at example dot com"),
        ("Born March 3rd, 1970, or on 3/1/1970.", "Born March 12th, 1990, or on 1/2/1990."),
        ("That one is nine oh four eight.", "That one is one two three four."),
    ],
)
def test_digits_and_addresses_are_replaced(said, kept):
    assert anonymised(said, "en") == kept


def timed(folder, *lines, **options):
    (folder / "call.txt").write_text("\n".join(lines))
    return replayed(folder / "out", folder / "call.txt", **options)


def test_an_address_is_replaced_across_a_pause(tmp_path):
    _, scenario = timed(tmp_path, "[3-4] Caller: It is john.smith", "[5-6.5] Caller: at gmail dot com.", revoice=True)
    assert scenario.steps[0].text == "It is caller at example dot com."


def test_what_followed_an_okay_is_waited_for_and_a_hole_in_a_turn_gets_a_threshold(tmp_path):
    lines = ["[1-2] Agent: I will book it now.", "[3-3.4] Caller: Okay.", "[6-8] Agent: It is booked. Your name?"]
    lines += ["[9-10] Caller: It is Sam.", "[11-12] Agent: We have some rooms.", "[24-26] Agent: Which day?"]
    made, scenario = timed(tmp_path, *lines)
    assert [(step.reply, step.turn_gap) for step in scenario.steps] == [(False, 5000), (True, 13_000)]
    assert (made.original_verdict, made.thresholds) == ("fail", {"dead_air_ms": ["max<6000"]})


def test_keys_inside_a_line_part_it(tmp_path):
    steps = [{"say": "Okay it is", "reply": False}, {"dtmf": "4821", "reply": False, "turn_gap": "400ms"}]
    _, wav = recorded(tmp_path, [*steps, {"say": "there you go."}], agent={"response_ms": 1500})
    assert [step.verb for step in replayed(tmp_path / "out", wav, **QUICK)[1].steps] == ["say", "dtmf", "say"]


def test_a_line_that_the_caller_gave_up_on_is_owed_its_reply(tmp_path):
    agent = {"faults": ["misses-short-answers"]}
    call, wav = recorded(tmp_path, [{"say": "Yes.", "timeout": "3s"}, SAY], agent=agent)
    call.tape.save(call.folder)
    for made, scenario in (
        replayed(tmp_path / "a", wav, **QUICK),
        replayed(tmp_path / "b", call.folder, transcribe=False),
    ):
        assert (made.original_verdict, scenario.steps[0].timeout) == ("fail", 3000)


def test_a_clock_does_not_hide_a_reply_that_never_came(tmp_path):
    steps = [{"say": "Yes.", "at": "5s"}, SAY | {"at": "12s"}]
    call = place_call(tmp_path, steps, behaviour_of(faults=["misses-short-answers"]))
    assert (call.score.verdict, [event.start_ms for event in call.score.events]) == ("inconclusive", [5000, 12_000])


def test_a_lone_key_is_a_menus_choice_and_stays():
    assert (other_keys("7"), other_keys("77#")) == ("7", "12#")


def test_a_mono_mix_keeps_the_callers_own_voice_only_where_the_agent_is_silent(tmp_path, yielded):
    call, wav = yielded
    mix = to_signal(read_recording(wav)[0]).mean(axis=1)
    write_recording(tmp_path / "mix.wav", mix, mix, 8000)
    turns = [("Caller", e.start_ms + 90, e.end_ms - 90, e.text) for e in call.score.events]
    turns += [("Agent", start, end, "Some words.") for start, end in call.true_turns_ms]
    (tmp_path / "mix.txt").write_text(
        "".join(f"[{a / 1000} - {b / 1000}] {who}: {text}\n" for who, a, b, text in turns)
    )
    made, scenario = replayed(tmp_path / "out", tmp_path / "mix.wav", transcript=tmp_path / "mix.txt")
    assert [(step.verb, bool(step.audio)) for step in scenario.steps] == [
        ("say", True),
        ("backchannel", False),
        ("say", True),
        ("interrupt", False),
    ]
    assert made.turns[0].start_ms == pytest.approx(call.score.events[0].start_ms, abs=40)
    assert run_against(made, **FAULTY).verdict == "fail"


def test_a_saved_call_is_replayed_from_its_tape(tmp_path, yielded):
    call, _ = yielded
    call.tape.save(call.folder)
    made, scenario = replayed(tmp_path / "out", call.folder, transcribe=False)
    assert [step.text for step in scenario.steps] == [event.text for event in call.score.events]
    assert made.original_verdict == "fail"


@pytest.mark.sweep
def test_every_real_call_becomes_a_scenario_that_runs(tmp_path, recordings):
    banks = simulator.replay(recordings / "bank-calls", tmp_path / "banks", keep_all=True, transcribe=False)
    others = simulator.replay(recordings / "agent-calls", tmp_path / "agents", keep_all=True, **QUICK)
    assert (len(banks), len(others)) == (2, 8)
    assert all(share_of_speech_kept(made, recordings / f"bank-calls/{made.name}.json") >= 0.95 for made in banks)
    for made in banks + others:
        (call,) = run_against(made, greeting=REPLIES[0]).calls
        assert (made.name, call.end_reason, call.counted) == (made.name, "caller_hung_up", True)
        assert {event.step for event in call.events} == {turn.step for turn in made.turns}
