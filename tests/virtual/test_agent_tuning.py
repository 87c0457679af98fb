"""The reference agent's settings are the truths that probes and hunts are checked against."""

import numpy as np
import pytest

from simulator.agent.settings import Race
from simulator.audio.codecs.g711 import PCMU
from simulator.audio.samples import to_pcm
from simulator.cli.agent import race_option
from simulator.engine.mixer import Mixer
from simulator.spec.errors import InputError
from simulator.speech.render import render_script
from tests.support.virtual import SAY, behaviour_of, scenario_of

STEADY = "Well I am really only wondering when you are normally around on a Monday morning"
LINE_END, ONSET = 3000, 3800  # of the first line and its reply, in ms
COUGH = {"distract": {"sound": "cough"}}


def burst(length_ms, gain_db=0, text=STEADY):
    return {"interrupt": text, "burst": f"{length_ms}ms", "gain_db": gain_db}


def heard_by(settings, sounds, seconds=8, line=True, **scenario):
    """The agent after it has heard a line that ends at LINE_END, and each step from its moment in ms."""
    script = render_script(scenario_of([SAY, *sounds.values()], **scenario), 8000)
    mixer, signal = Mixer(script, 1), np.zeros(seconds * 8000, np.float32)
    first, *others = script.actions
    for action, at in zip(others, sounds, strict=True):
        mixer.play(action, round(at * 8))
    if line:
        mixer.play(first, LINE_END * 8 - first.length)
    mixer.mix_into(signal, 0)
    agent = behaviour_of(**{"faults": ["no-greeting"] * line, **settings})
    for frame in PCMU.decode(PCMU.encode(to_pcm(signal)).tobytes()).reshape(-1, 160):
        agent.exchange(frame)
    return agent


def starts_ms(agent):
    return [turn.start / 8 for turn in agent.turns if len(turn.speech)]


@pytest.mark.parametrize("response_ms", [500, 2000])
def test_it_starts_in_a_pause_only_if_that_is_longer_than_its_response_time(response_ms):
    for longer_ms in (-20, 20):
        goes_on = LINE_END + response_ms + longer_ms
        agent = heard_by({"response_ms": response_ms}, {goes_on: burst(1000)}, 9)
        assert (starts_ms(agent)[0] < goes_on) == (longer_ms > 0)


@pytest.mark.parametrize("stop_ms", [250, 900])
def test_the_shortest_speech_that_stops_it_is_100_ms_under_its_stop_time(stop_ms):
    agents = [heard_by({"stop_ms": stop_ms}, {5007: burst(stop_ms - 100 + more)}) for more in (-5, 5)]
    assert [agent.turns[0].was_cut for agent in agents] == [False, True]


def test_it_resumes_that_long_after_a_wordless_burst():
    agent = heard_by({"resumes_ms": 1500}, {5000: burst(800, text="Ummm")})
    assert starts_ms(agent)[1] == pytest.approx(5800 + 1500, abs=5)


def test_it_prompts_after_its_patience():
    agent = heard_by({"patience_ms": 5000}, {}, 10, line=False)
    assert starts_ms(agent)[1] - agent.turns[0].end / 8 == pytest.approx(5000, abs=20)


def test_jitter_is_drawn_once_for_a_decision_and_evenly():
    offs = [starts_ms(heard_by({"jitter_ms": 200, "seed": seed}, {}, 5))[0] - ONSET for seed in range(20)]
    assert -210 < min(offs) < -100
    assert 100 < max(offs) < 210


def test_speech_that_outlasts_a_muted_period_counts_from_its_end():
    agent = heard_by({"deaf_ms": 1010}, {ONSET + 300: burst(2500)})
    assert len(agent.turns[0].speech) / 8 == pytest.approx(1010 + 700, abs=5)


def test_a_sound_that_it_is_deaf_to_sets_off_no_race():
    settings = {"race": Race("onset", 300, 450, "hangs-up")}
    sounds = {ONSET - 50: burst(100), ONSET + 400: burst(200)}
    assert not heard_by({**settings, "deaf_ms": 1000}, sounds).wants_to_hang_up
    assert heard_by(settings, {ONSET + 400: burst(200)}).wants_to_hang_up


def test_discarded_speech_is_answered_after_the_turn():
    settings = {"deaf_ms": 1000, "deafness": "discards"}
    inside, after = (heard_by(settings, {ONSET + at: burst(2000)}, 13) for at in (980, 1020))
    assert (inside.turns[0].was_cut, after.turns[0].was_cut) == (False, True)
    assert inside.turns[1].start - inside.turns[0].end == 800 * 8


@pytest.mark.parametrize("level_db", [-50, -25])
def test_faint_speech_is_ignored_and_louder_speech_still_stops_it(level_db):
    settings, faint, loud = {"min_level_db": level_db}, burst(1000, level_db + 21.5), burst(1000, level_db + 22.5)
    assert [turn.was_cut for turn in heard_by(settings, {4500: faint}, 13).turns] == [False]
    assert heard_by(settings, {4500: faint, 6500: loud}).turns[0].end / 8 == pytest.approx(7200, abs=5)


@pytest.mark.parametrize("least_db", [12, 28])
def test_it_does_not_answer_speech_that_is_too_near_the_noise(least_db):
    for more_db in (-1, 1):
        noise = {"bed": "cafe", "snr_db": least_db + more_db}
        agent = heard_by({"min_snr_db": least_db}, {9000: SAY}, 13, line=False, noise=noise)
        assert any(turn.is_reply for turn in agent.turns) == (more_db > 0)


@pytest.mark.parametrize(
    ("anchor", "from_ms"),
    [
        ("line_end", 200),
        ("line_end", 900),
        ("onset", 300),
        ("agent_pause", 400),
        ("turn_end", -300),
        ("greeting", -300),
    ],
)
def test_a_race_fires_only_for_a_sound_that_begins_in_its_window(anchor, from_ms):
    settings, line = {"lookup_ms": 1500 * (anchor == "agent_pause")}, anchor != "greeting"
    calm = heard_by(settings, {}, 4, line)
    turn = calm.turns[0]
    moments = {
        "line_end": LINE_END * 8,
        "turn_end": turn.end,
        "agent_pause": turn.start + len(calm.clips.stock["filler"]),
    }
    opens = moments.get(anchor, turn.start) / 8 + from_ms
    settings["race"] = Race(anchor, from_ms, from_ms + 150, "hangs-up")
    agents = [heard_by(settings, {opens + at: burst(1200)}, int(opens / 1000) + 2, line) for at in (-15, 15, 135, 165)]
    assert [agent.wants_to_hang_up for agent in agents] == [False, True, True, False]


@pytest.mark.parametrize(("trigger", "fired"), [("anything", 3), ("voice", 2), ("words", 1)])
def test_a_trigger_narrows_the_sounds_that_fire_a_race(trigger, fired):
    settings = {"race": Race("onset", 300, 450, "hangs-up", trigger)}
    sounds = [{"interrupt": "Oh no I really meant Monday morning."}, {"backchannel": "Uh-huh."}, COUGH]
    hung_up = [heard_by(settings, {ONSET + 375: sound}, 6).wants_to_hang_up for sound in sounds]
    assert hung_up == [True] * fired + [False] * (3 - fired)


@pytest.mark.parametrize(
    ("effect", "starts"),
    [("mute", []), ("drops-reply", [23_800]), ("talks-over", [3720, 23_800]), ("answers-twice", [5920, None, 23_800])],
)
def test_what_a_race_does(effect, starts):
    settings = {"race": Race("line_end", 600, 750, effect), "patience_ms": 0}
    agent = heard_by(settings, {LINE_END + 620: burst(1500), 22_000: burst(1000)}, 25)
    expected = [agent.turns[0].end / 8 + 1000 if start is None else start for start in starts]
    assert starts_ms(agent) == pytest.approx(expected, abs=30)


def test_a_race_is_read_from_the_command_line():
    assert race_option("turn_end:-300--150:hangs-up:voice") == Race("turn_end", -300, -150, "hangs-up", "voice")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("line_end:600:mute", "ANCHOR:FROM-TO:EFFECT"),
        ("line-end:600-750:mute", 'Did you mean "line_end"'),
        ("onset:750-600:mute", "must end after it starts"),
        ("onset:-100-50:mute", "cannot start before onset"),
        ("onset:0-50:mutes", "unknown effect"),
        ("onset:0-50:mute:cough", "unknown trigger"),
    ],
)
def test_a_mistyped_race_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        race_option(text)
