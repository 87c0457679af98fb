"""When the caller speaks, waits and hangs up."""

import numpy as np
import pytest

from tests.support.virtual import BACKCHANNEL, INTERRUPT, REPLIES, SAY, behaviour_of, place_call

# The live detector places the end of speech on a 32 ms grid.
near = lambda ms: pytest.approx(ms, abs=60)  # noqa: E731


def test_the_caller_waits_out_the_turn_gap_and_its_own_reaction(tmp_path):
    call = place_call(tmp_path, [SAY], persona={"reaction": "400ms"})
    assert call.score.events[0].start_ms == near(call.true_turns_ms[0][1] + 1500 + 400)
    assert call.score.duration_ms == near(call.true_turns_ms[1][1] + 1500)


@pytest.mark.parametrize("step_with_the_gap", [0, 1])
def test_a_longer_turn_gap_rides_out_a_slow_lookup(tmp_path, step_with_the_gap):
    steps = [SAY | ({"turn_gap": "4s"} if index == step_with_the_gap else {}) for index in range(2)]
    call = place_call(tmp_path, steps, behaviour_of(replies=("One moment. [pause 3s] Here it is.",)))
    assert call.score.events[1].start_ms == near(call.true_turns_ms[1][1] + 4000)


@pytest.mark.parametrize(
    ("greeting", "start_ms", "samples", "verdict"),
    [("optional", 8300, [], "pass"), ("required", 10_300, [None], "fail"), ("none", 20, [], "pass")],
)
def test_an_agent_that_does_not_greet(tmp_path, greeting, start_ms, samples, verdict):
    call = place_call(tmp_path, [SAY], behaviour_of(faults=["no-greeting"]), greeting=greeting)
    assert (call.score.events[0].start_ms, call.values("greeting_latency_ms")) == (near(start_ms), samples)
    assert call.score.verdict == verdict


def test_a_first_cue_speaks_over_the_greeting(tmp_path):
    call = place_call(tmp_path, [INTERRUPT], behaviour_of(greeting=REPLIES[0]))
    assert (call.outcomes, call.score.events[0].start_ms) == (["yielded"], pytest.approx(1500, abs=3))


def test_cues_in_a_row_share_one_onset_until_an_interrupt_ends_the_turn(tmp_path):
    call = place_call(tmp_path, [SAY, BACKCHANNEL, INTERRUPT | {"after": "3s"}, BACKCHANNEL])
    (first_ms, _), (second_ms, _) = call.true_turns_ms[1:]
    starts = [event.start_ms for event in call.score.events[1:]]
    assert starts == pytest.approx([first_ms + 1000, first_ms + 3000, second_ms + 1000], abs=3)


def test_a_cue_that_falls_between_phrases_waits_for_speech_to_resume(tmp_path):
    agent = behaviour_of(replies=("All right. [pause 1.2s] I will arrange a lovely room on the river in a moment.",))
    call = place_call(tmp_path, [SAY, INTERRUPT | {"after": "1.3s"}], agent)
    resumed_ms = next(
        speech.start_ms for speech in call.score.agent_speech if speech.start_ms > call.true_turns_ms[1][0] + 1000
    )
    assert call.score.events[1].start_ms == pytest.approx(resumed_ms + 250, abs=5)
    assert call.values("stop_latency_ms") == [pytest.approx(700, abs=60)]


def test_after_a_short_turn_a_backchannel_is_dropped_and_an_interrupt_is_still_spoken(tmp_path):
    call = place_call(
        tmp_path,
        [SAY, BACKCHANNEL | {"after": "4s"}, INTERRUPT | {"after": "5s"}],
        behaviour_of(replies=("Very well.",)),
    )
    assert (call.outcomes[1:], call.score.verdict) == (["not_landed", "not_landed"], "inconclusive")
    assert [event.start_ms is not None for event in call.score.events] == [True, False, True]


def test_the_caller_gives_up_after_two_unanswered_lines(tmp_path):
    call = place_call(tmp_path, [SAY | {"timeout": "2s"}] * 4, behaviour_of(faults=["never-replies"]))
    assert call.outcomes == ["unanswered", "unanswered"]


def test_a_reply_after_the_timeout_is_no_reply(tmp_path):
    call = place_call(tmp_path, [SAY | {"timeout": "700ms"}])
    assert (call.outcomes, call.score.verdict) == (["unanswered"], "fail")


def test_wait_stays_silent_after_the_turn_and_hangup_does_not_wait_for_a_reply(tmp_path):
    call = place_call(tmp_path, [{"wait": "2s"}, SAY, "hangup"])
    wait, say, _ = call.score.events
    assert wait.start_ms == near(call.true_turns_ms[0][1] + 1500)
    assert say.start_ms == wait.end_ms == wait.start_ms + 2000
    assert say.end_ms <= call.score.duration_ms <= say.end_ms + 40
    assert (call.score.verdict, call.values("answered")) == ("pass", [])


def test_gain_changes_one_line_only(tmp_path):
    call = place_call(tmp_path, [SAY, SAY | {"gain_db": -12}])
    loud, quiet = (np.std(call.caller_channel[round(e.start_ms * 8) : round(e.end_ms * 8)]) for e in call.score.events)
    assert 20 * np.log10(quiet / loud) == pytest.approx(-12, abs=0.1)


@pytest.mark.parametrize("limit_ms", [2000, 6000, 9000])
def test_the_time_limit_ends_a_call_without_passing_it(tmp_path, limit_ms):
    call = place_call(tmp_path, [SAY, INTERRUPT], time_limit=f"{limit_ms}ms")
    assert (call.score.end_reason, call.score.verdict, call.score.duration_ms) == (
        "time_limit",
        "inconclusive",
        near(limit_ms),
    )
