"""What answers a call, and what comes before the greeting."""

import numpy as np
import pytest

from simulator.audio.samples import to_pcm
from simulator.transports.base import EarlyMedia
from tests.support.line import Trouble
from tests.support.scripted import HELLO, LINES, RATE, REPLIES, Scripted, cadence, sound_of
from tests.support.sound import tone
from tests.support.virtual import place_call
from tests.support.virtual_runs import run_steps

NOTICE = "This call may be recorded for quality and training purposes."
BEEP = tone(0.5, 1000, 0.15)


def called(folder, agent_for, steps=LINES, scenario=None, **options):
    return run_steps(folder, steps, lambda _: agent_for(), scenario, **options)


def early(*parts):
    sound = to_pcm(sound_of(*parts))
    return EarlyMedia(-len(sound) * 10**9 // RATE, sound, RATE)


@pytest.mark.parametrize(
    "wait",
    [
        pytest.param((cadence((440, 480), 2, 4, times=2), 0.4), id="North American ringback"),
        pytest.param((cadence((400, 450), 0.4, 0.2, 0.4, 2, times=4),), id="British ringback"),
        pytest.param((cadence((425,), 1, 4, times=3),), id="European ringback"),
        pytest.param((6.5,), id="silence"),
    ],
)
@pytest.mark.parametrize("trouble", [Trouble(), Trouble(background="office-ambience", background_snr_db=20)])
def test_the_caller_waits_for_the_greeting_and_shows_how_long(tmp_path, wait, trouble):
    agent = Scripted((*wait, HELLO))
    call = place_call(tmp_path, LINES, agent, trouble=trouble, turn_gap="1.5s")
    assert (call.score.verdict, call.messages, call.values("answered"), agent.lines_heard) == ("pass", "", [1, 1], 2)
    assert call.values("greeting_latency_ms") == [pytest.approx(len(sound_of(*wait)) / 8, abs=150)]


def test_ringing_is_no_dead_air(tmp_path):
    call = place_call(tmp_path, LINES[:1], Scripted((cadence((440, 480), 2, 4, 2, 1), HELLO)))
    assert call.values("dead_air_ms") == [pytest.approx(1000, abs=60)]


@pytest.mark.parametrize("between", [5.0, sound_of(1, cadence((440, 480), 2, 3))], ids=["silence", "ringback"])
def test_the_greeting_is_what_follows_a_notice(tmp_path, between):
    before = (0.3, NOTICE, between)
    (call,) = called(tmp_path, lambda: Scripted((*before, HELLO)), LINES[:1], {"turn_gap": "2s"}, words="all").calls
    assert (call.score.verdict, call.messages, call.agent.lines_heard) == ("pass", "", 1)
    assert call.values("greeting_latency_ms") == [pytest.approx(len(sound_of(*before)) / 8, abs=60)]
    assert max(call.values("inner_gap_ms")) < 1000


def test_a_greeting_that_ends_on_a_notice_is_a_greeting(tmp_path):
    agent = Scripted((0.3, f"Thank you for calling the clinic. {NOTICE}"))
    call = place_call(tmp_path, LINES[:1], agent, greeting="required", transcribe=True)
    assert (call.score.verdict, call.values("greeting_latency_ms")) == ("pass", [pytest.approx(300, abs=60)])


def test_a_greeting_over_the_first_line_is_no_takeover_even_without_transcripts(tmp_path):
    call = place_call(tmp_path, LINES, Scripted((0.3, NOTICE, 2.6, HELLO)), turn_gap="1.5s")
    assert (call.score.verdict, call.score.decided_by) == ("inconclusive", "greeting_open")
    assert call.values("response_latency_ms") == call.values("answered") == []


def test_a_greeting_that_comes_too_late_is_waited_for_in_another_call(tmp_path):
    run = called(tmp_path, lambda: Scripted((8.8, HELLO)), [{"expect": {"contains": "clinic"}}, *LINES])
    assert (run.result.verdict, len(run.dials), run.calls[0].values("answered")) == ("pass", 2, [1, 1])
    assert run.calls[0].values("greeting_latency_ms") == [pytest.approx(8800, abs=60)]
    assert called(tmp_path, lambda: Scripted((8.8, HELLO)), scenario={"retries": 0}).result.verdict == "inconclusive"


def test_an_agent_that_never_greets_is_still_caught_taking_the_turn(tmp_path):
    steps = [{"say": "I would like a room [pause 2s] on Monday morning."}]
    call = place_call(tmp_path, steps, Scripted(()))
    assert (call.score.verdict, call.values("pause_takeover")) == ("fail", [1])


@pytest.mark.parametrize("share", [0.4, 1], ids=["across the answer", "before the answer"])
def test_a_greeting_in_early_media_is_heard_whole(tmp_path, share):
    before, after = np.split(whole := sound_of(0.4, HELLO, 0.2), [int(len(whole) * share) // 160 * 160])
    steps = [{"expect": {"contains": ["Thank you for calling", "help you today"]}}, LINES[0]]
    call = place_call(tmp_path, steps, Scripted((after,)), early_media=early(before), greeting="required")
    assert (call.score.verdict, call.messages, call.values("greeting_latency_ms")) == ("pass", "", [0])
    assert call.score.agent_speech[0].start_ms == pytest.approx(400, abs=30)


def test_an_announcement_before_the_answer_is_not_the_greeting(tmp_path):
    call = place_call(tmp_path, LINES[:1], Scripted((2, HELLO)), early_media=early("One moment, please.", 1))
    assert call.values("greeting_latency_ms") == [pytest.approx(2000, abs=60)]


def test_a_line_on_the_clock_counts_from_the_answer(tmp_path):
    call = place_call(tmp_path, [LINES[0] | {"at": "1s"}], Scripted(()), early_media=early(cadence((425,), 1, 2)))
    assert call.score.events[0].start_ms == 4000


@pytest.mark.parametrize(
    ("opening", "replies", "words", "kind"),
    [
        ((0.4, "Nobody is available. Please leave a message after the tone.", 0.4, BEEP), REPLIES, "none", "voicemail"),
        ((0.4, "Hi, this is Sam. You know what to do.", 0.4, BEEP), (), "none", "voicemail"),
        ((0.4, "The mailbox is full, and cannot take messages at this time."), REPLIES, "all", "voicemail"),
        ((0.4, "I can't come to the phone, so please leave me a message."), REPLIES, "all", "voicemail"),
        ((0.4, "The number you have dialed is not in service."), REPLIES, "all", "announcement"),
        (
            (tone(0.274, 914), tone(0.274, 1371), tone(0.38, 1777), 0.2, "We are sorry."),
            REPLIES,
            "none",
            "announcement",
        ),
        ((0.5, cadence((2100,), 3, 0.1)), (), "none", "fax"),
        ((cadence((480, 620), 0.5, 0.5, times=40),), (), "none", "busy"),
        ((cadence((425,), 0.2, 0.2, times=100),), (), "none", "busy"),
        ((cadence((440, 480), 2, 4, times=16),), (), "none", "ringback"),
    ],
)
def test_what_is_not_an_agent_is_named_and_fails(tmp_path, opening, replies, words, kind):
    run = called(tmp_path, lambda: Scripted(opening, replies), LINES[:1], {"turn_gap": "2s"}, words=words)
    (call,) = run.calls
    assert (run.result.verdict, call.score.answered_by, call.score.samples) == ("fail", kind, [])
    assert call.messages.startswith("No agent answered.")


@pytest.mark.parametrize(
    "opening",
    [
        (0.4, "Sam is not available. Would you like to leave a message?", 0.3, BEEP),
        (0.4, tone(0.2, 880), 0.3, "Hello, this is the booking line.", 0.3, tone(0.15, 880)),
    ],
    ids=["offers to take a message", "chimes"],
)
def test_an_agent_is_not_taken_for_a_mailbox(tmp_path, opening):
    call = place_call(tmp_path, LINES[:1], Scripted(opening))
    assert (call.score.verdict, call.score.answered_by, call.messages) == ("pass", None, "")


def test_a_scenario_may_mean_to_reach_a_mailbox(tmp_path):
    agent = Scripted((0.4, "We are closed. Please leave a message after the tone.", 0.4, BEEP), ())
    call = place_call(tmp_path, [{"expect": {"contains": "leave a message"}}], agent)
    assert (call.score.verdict, call.score.answered_by) == ("pass", "voicemail")
