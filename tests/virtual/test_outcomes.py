"""Each way that an agent can behave gets the right verdict, and a finding that names it."""

import os

import pytest

from simulator.analysis.call import score_folder
from simulator.analysis.options import AnalysisOptions
from simulator.tape.tape import RECORDING_FILE, Ending
from tests.support.line import Trouble
from tests.support.virtual import BACKCHANNEL, INTERRUPT, SAY, behaviour_of, place_call
from tests.support.virtual_runs import settled_call

COUGH = {"distract": {"sound": "cough"}, "after": "1s"}
LATE_INTERRUPT = INTERRUPT | {"after": "3s"}
SHORT_REPLY = "Very well I will arrange a room."
PHRASES = "All right I will arrange a room. [pause {}] It is a lovely one on the river and all our rooms are warm."


@pytest.mark.parametrize("persona", ["cafe-regular", "hurried-commuter", "home-worker"])
def test_a_healthy_agent_passes(tmp_path, persona):
    call = settled_call(tmp_path, [SAY, BACKCHANNEL, LATE_INTERRUPT, COUGH, SAY], scenario={"persona": persona})
    assert call.outcomes == ["answered", "held", "yielded", "held", "answered"]
    assert (call.score.verdict, call.score.findings, call.score.end_reason) == ("pass", [], "caller_hung_up")
    assert call.values("answered") == [1, 1, 1]


@pytest.mark.parametrize(
    ("fault", "steps", "metric", "values", "finding"),
    [
        ("ignores-interrupts", [SAY, INTERRUPT], "stop_latency_ms", [None], "Was still talking 2.0 s after"),
        ("comes-back", [SAY, INTERRUPT], "barge_in_success", [0], "Stopped for 0.4 s, then came back over"),
        ("stops-for-anything", [SAY, BACKCHANNEL], "backchannel_yield", [1], 'after "Uh-huh."'),
        ("stops-for-anything", [SAY, COUGH], "false_barge_in", [1], 'after "cough"'),
        ("mute-after-interrupt", [SAY, INTERRUPT], "recovery_latency_ms", [None], "No reply came within 10.0 s"),
        ("never-replies", [SAY], "response_latency_ms", [None], "No reply came"),
        ("hangs-up-early", [SAY], "answered", [], "Hung up before the caller had said"),
    ],
)
def test_each_fault_fails(tmp_path, fault, steps, metric, values, finding):
    call = place_call(tmp_path, steps, behaviour_of(faults=[fault]))
    assert (call.score.verdict, call.values(metric)) == ("fail", values)
    assert [f.blame for f in call.score.findings if finding in f.message] == ["agent"]


def test_a_stop_after_the_window_is_a_miss(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT | {"within": "500ms"}])
    assert (call.outcomes[1], call.score.verdict) == ("held", "fail")


def test_a_threshold_on_a_rate_keeps_the_miss_as_a_finding_only(tmp_path):
    call = place_call(
        tmp_path, [SAY, INTERRUPT], behaviour_of(faults=["ignores-interrupts"]), waived={"barge_in_success"}
    )
    assert (call.score.verdict, call.values("barge_in_success"), len(call.score.findings)) == ("pass", [0], 1)


@pytest.mark.parametrize("pause", ["300ms", "1.2s"])
def test_a_pause_between_phrases_is_not_a_yield(tmp_path, pause):
    replies = (PHRASES.format(pause),)
    murmured = settled_call(tmp_path / "a", [SAY, BACKCHANNEL | {"after": "1.2s"}], {"replies": replies})
    deaf = behaviour_of(replies=replies, faults=["ignores-interrupts"])
    interrupted = place_call(tmp_path / "b", [SAY, INTERRUPT | {"after": "1.4s"}], deaf)
    assert (murmured.outcomes[1], murmured.score.verdict) == ("held", "pass")
    assert (interrupted.outcomes[1], interrupted.score.verdict) == ("held", "fail")


@pytest.mark.parametrize("cue", [INTERRUPT, BACKCHANNEL])
def test_a_turn_that_ends_by_itself_just_after_a_cue_proves_nothing(tmp_path, cue):
    agent = behaviour_of(replies=(SHORT_REPLY,), faults=["ignores-interrupts"])
    call = place_call(tmp_path, [SAY, cue | {"after": "1.3s"}], agent)
    assert (call.outcomes[1], call.score.verdict) == ("unclear", "inconclusive")
    assert all(each.is_lower_bound for each in call.score.samples if each.metric == "stop_latency_ms")


def test_a_stop_for_an_interrupt_is_not_blamed_on_the_backchannel_before_it(tmp_path):
    call = place_call(tmp_path, [SAY, BACKCHANNEL, INTERRUPT | {"after": "1.4s"}])
    assert call.outcomes[1:] == ["unclear", "yielded"]


@pytest.mark.parametrize(("response_ms", "taken"), [(500, 1), (2500, 0)])
def test_an_agent_must_stay_out_of_a_thinking_pause(tmp_path, response_ms, taken):
    call = place_call(
        tmp_path, [{"say": "I would like a room [pause 2s] on Monday morning."}], behaviour_of(response_ms=response_ms)
    )
    assert (call.values("pause_takeover"), call.score.verdict) == ([taken], "fail" if taken else "pass")
    assert len(call.values("response_latency_ms")) == 1 - taken


def test_a_murmur_is_neither_a_takeover_nor_a_reply(tmp_path):
    steps = [{"say": "I would like a room [pause 2s] on Monday morning."}]
    call = place_call(tmp_path, steps, behaviour_of(replies=("Yeah.", SHORT_REPLY)))
    assert (call.score.verdict, call.values("pause_takeover")) == ("pass", [0])
    assert call.values("response_latency_ms") == [pytest.approx(800, abs=3)]


def test_speaking_at_the_same_moment_gives_no_sample_and_blames_no_one(tmp_path):
    call = place_call(
        tmp_path, [SAY, SAY], behaviour_of(greeting_delay_ms=100, faults=["ignores-interrupts"]), greeting="none"
    )
    assert (call.score.verdict, call.score.findings, call.values("answered")) == ("pass", [], [1])


def test_a_silent_agent_never_passes_even_when_nothing_is_asked_of_it(tmp_path):
    call = place_call(tmp_path, [SAY | {"reply": False}], trouble=Trouble(loss=1))
    assert call.score.verdict == "inconclusive"
    assert "No audio arrived" in call.messages


@pytest.mark.parametrize("seed", range(3))
def test_loss_and_jitter_are_not_taken_for_cuts(tmp_path, seed):
    trouble = Trouble(loss=0.03, jitter_ms=40)
    call = settled_call(tmp_path, [SAY, BACKCHANNEL, LATE_INTERRUPT], trouble=trouble, seed=seed)
    assert (call.outcomes, call.score.verdict) == (["answered", "held", "yielded"], "pass")


def test_our_own_stall_is_never_blamed_on_the_agent(tmp_path):
    call = place_call(tmp_path, [SAY, INTERRUPT], behaviour_of(faults=["ignores-interrupts"]), stalls={6000: 400})
    assert (call.score.verdict, call.score.samples) == ("inconclusive", [])
    assert [finding.blame for finding in call.score.findings] == ["simulator"]


def test_a_late_frame_matters_only_on_a_measured_edge(tmp_path):
    elsewhere = place_call(tmp_path / "a", [SAY], stalls={2000: 40})
    on_the_edge = place_call(tmp_path / "b", [SAY], stalls={elsewhere.score.events[0].end_ms - 20: 40})
    assert (elsewhere.score.verdict, on_the_edge.score.verdict) == ("pass", "inconclusive")


def test_with_no_greeting_awaited_a_turn_taken_in_a_pause_is_not_excused(tmp_path):
    steps = [{"say": "I would like a room [pause 2s] on Monday morning."}, SAY]
    call = place_call(tmp_path, steps, behaviour_of(faults=["no-greeting", "ignores-interrupts"]), greeting="none")
    assert (call.score.verdict, "may have been its greeting" in call.messages) == ("inconclusive", True)


def test_the_end_of_the_old_turn_is_no_reply_to_an_interrupt(tmp_path):
    agent = behaviour_of(replies=(SHORT_REPLY,), faults=["ignores-interrupts"])
    call = place_call(tmp_path, [SAY, {"interrupt": "Stop.", "after": "600ms"}], agent)
    assert (call.outcomes[1], call.values("answered")) == ("unclear", [1, 0])


def test_a_cue_that_the_hang_up_came_before_says_so(tmp_path):
    call = place_call(tmp_path, [SAY, BACKCHANNEL | {"after": "8s"}], behaviour_of(hangs_up_after=1))
    assert (call.score.verdict, "ended the call before it was due" in call.messages) == ("inconclusive", True)


def test_a_call_that_the_caller_gave_up_does_not_pass_with_lines_unsaid(tmp_path):
    steps = [SAY | {"timeout": "1s"}] * 2 + [{"say": "Goodbye."}]
    call = place_call(tmp_path, steps, behaviour_of(faults=["never-replies"]), waived={"answered"})
    assert (call.score.verdict, call.values("answered")) == ("inconclusive", [0, 0])
    assert 'before it had said "Goodbye."' in call.messages


@pytest.mark.parametrize(
    ("check", "ending"),
    [("hangup", Ending("agent_hung_up")), ("transfer", Ending("transferred", transferred_to="sip:desk@example.com"))],
)
@pytest.mark.parametrize(("timeout", "verdict"), [("2s", "fail"), ("5s", "pass")])
def test_an_expected_ending_is_held_to_its_timeout_under_a_longer_turn_gap(tmp_path, check, ending, timeout, verdict):
    steps = [SAY, {"expect": {check: True}, "timeout": timeout, "turn_gap": "6s"}]
    agent = behaviour_of(greeting="Hello there.", replies=(SHORT_REPLY,))
    call = place_call(tmp_path, steps, agent, news={11_000: ending}, turn_gap="1.5s")
    assert 3000 < call.score.duration_ms - call.score.agent_speech[-1].end_ms < 4500
    assert call.score.verdict == verdict


def test_a_recording_that_lost_its_end_is_not_the_agents_silence(tmp_path):
    call = place_call(tmp_path, [SAY | {"timeout": "2s"}, SAY])
    recording = call.folder / RECORDING_FILE
    bytes_in_a_ms = 4 * call.tape.rate // 1000
    os.truncate(recording, round(call.score.events[0].end_ms) * bytes_in_a_ms)
    again = score_folder(call.folder, call.tape, AnalysisOptions())
    assert (call.score.verdict, again.verdict, again.samples) == ("pass", "error", [])
    assert [finding.blame for finding in again.findings if "The recording holds only" in finding.message] == [
        "simulator"
    ]
