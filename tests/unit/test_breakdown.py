"""A latency's parts against delays that were planted, whatever the agent's clock says."""

import json
from dataclasses import replace
from functools import partial

import pytest

from simulator.caller.playout import QueuePlayout
from simulator.scoring.inside.reports import reports_of
from simulator.scoring.inside.summary import summarise_parts
from simulator.scoring.metrics.replies import recovery_latency_ms
from simulator.scoring.score import score_call
from simulator.tape.actions import InterruptAction
from simulator.tape.inside import ToolCall
from simulator.transports.base import Wire
from simulator.transports.rtvi import Rtvi
from tests.support.traced import (
    VAD_MS,
    TracedCall,
    Turn,
    at,
    by_hand,
    drawn_turns,
    exported,
    length_of,
    livekit,
    pipecat,
    span,
    tool_span,
)

AGENTS = {
    "pipecat": pipecat,
    "livekit": livekit,
    "by hand": by_hand,
    "by hand, with a root": partial(by_hand, root="conversation"),
    "borrowed names": partial(by_hand, names=("eou_wait", "stt.deepgram", "chat gpt-4o", "tts_node")),
}
AHEAD_MS = (0, 5000, -5000, 150, -150)
AT_THE_END = 10**7
TURN = Turn(4000, 6000)


def near(*truths, within=30):
    return [pytest.approx(truth, abs=within) for truth in truths]


def only(**parts):
    return dict.fromkeys(TURN.truth, 0) | parts


@pytest.mark.parametrize("every_ms", [None, 5000, AT_THE_END])
@pytest.mark.parametrize("agent", AGENTS)
def test_every_part_is_within_30_ms_of_what_was_planted(agent, every_ms):
    for seed in range(20):
        turns = drawn_turns(seed, 1 + seed % 4, **{"endpointing": VAD_MS} if agent == "pipecat" else {})
        ahead_ms = AHEAD_MS[seed % len(AHEAD_MS)]
        score = TracedCall(turns, exported(AGENTS[agent](turns), ahead_ms, every_ms)).score
        samples = [each for each in score.samples if each.metric == "response_latency_ms"]
        assert [each.breakdown for each in samples] == near(*(turn.truth for turn in turns)), seed
        assert [round(sum(each.breakdown.values()), 1) for each in samples] == [each.value for each in samples]
        assert abs(score.health.agent_clock_offset_ms - ahead_ms) <= score.health.agent_clock_uncertainty_ms < 700


@pytest.mark.parametrize("ahead_ms", AHEAD_MS)
def test_rtvi_gives_the_clock_and_pipecats_own_vad_setting(ahead_ms):
    turns = drawn_turns(ahead_ms)
    call = TracedCall(turns, exported(pipecat(turns), ahead_ms, AT_THE_END)).with_rtvi(reports_the_vad=True)
    assert call.breakdowns() == near(*(turn.truth for turn in turns), within=5)
    assert call.score.health.agent_clock_offset_ms == pytest.approx(ahead_ms, abs=5)


def test_rtvi_alone_gives_a_breakdown_in_which_endpointing_holds_the_way_to_the_agent():
    turns = drawn_turns(1, up=60)
    call = TracedCall(turns).with_rtvi(reports_the_vad=True)
    truths = [turn.truth | {"endpointing": turn.endpointing + 60, "unexplained": turn.down} for turn in turns]
    assert call.breakdowns() == near(*truths, within=5)
    assert call.score.health.agent_clock_offset_ms is None


@pytest.mark.parametrize("ahead_ms", AHEAD_MS)
def test_with_no_span_for_it_endpointing_is_the_wait_before_recognition(ahead_ms):
    turns = drawn_turns(2, up=5, down=15)
    spans = exported(by_hand(turns, (None, "stt", "llm", "tts")), ahead_ms, 5000)
    assert TracedCall(turns, spans).breakdowns() == near(*(turn.truth for turn in turns))


def test_a_stand_in_request_pins_down_a_clock_that_nothing_else_does():
    turn = replace(TURN, tool=800)
    call = TracedCall([turn], exported([tool_span(turn, received=20_000)], 5000))
    assert call.score.health.agent_clock_uncertainty_ms > 5000
    call.tape.inside.tool_calls.append(ToolCall("stand_in", "refill", {}, at(turn.edges[3] + 3), at(turn.edges[4] - 3)))
    call.tape.inside.tool_calls[0] = replace(call.tape.inside.tool_calls[0], outcome="ok")
    _, traced = reports_of(call.talk).tool_calls
    assert (traced.start, traced.end) == (at(turn.edges[3]), at(turn.edges[4]))
    assert traced.uncertainty <= at(30)


def test_transcripts_and_tool_calls_are_moved_onto_the_tapes_clock():
    turns = drawn_turns(3, tool=500, up=40, down=40)
    reports = reports_of(TracedCall(turns, exported(livekit(turns), -5000, 5000)).talk)
    assert [(each.name, each.args) for each in reports.tool_calls] == [("refill", {"rx": "605224"})] * 3
    assert [each.start for each in reports.tool_calls] == near(*(at(turn.edges[3]) for turn in turns), within=at(5))
    assert [each.at for each in reports.transcripts] == near(*(at(turn.edges[2]) for turn in turns), within=at(5))


def test_work_that_is_done_during_the_endpointing_wait_costs_nothing():
    turn = Turn(4000, 6000, 0, 0, endpointing=800, stt=0, llm=100)
    spans = [span("endpointing", 6000, 6800), span("stt", 4000, 6300), span("llm", 6300, 7500)]
    spans.append(span("tts", 6900, 8000, {"ttfb": 0.15}))
    assert TracedCall([turn], spans).breakdowns() == [only(endpointing=800, llm=100, tts=150)]


def test_a_pipecat_turn_that_ends_long_after_its_transcript_was_not_waiting_for_it():
    turn = Turn(4000, 6000, endpointing=900, stt=0)
    spans = [each for each in pipecat([turn]) if each.name != "stt"]
    spans.append(span("stt", 4020, 6420, {"metrics.ttfb": 0.4}, scope="pipecat"))
    assert TracedCall([turn], spans).breakdowns() == near(turn.truth, within=5)


def test_a_filler_waits_for_its_voice_and_the_real_answer_for_the_tool():
    turn = Turn(4000, 6000, 0, 0, 200, 300, 400, 2000, 150)
    spans = [*by_hand([turn]), span("tts", 6900, 7000)]
    call = TracedCall([turn], spans, [(7000, 7900, "One moment."), (turn.onset, turn.onset + 2000, "It is filed.")])
    assert call.breakdowns() == [only(endpointing=200, stt=300, llm=400, tts=100)]
    assert call.breakdowns("meaningful_latency_ms") == [turn.truth]


def test_a_dropped_draft_the_next_sentence_and_a_tool_in_the_background_are_not_on_the_path():
    turn = replace(TURN, up=0, down=100)
    draft = [span("llm", 6050, 6100), span("tts", 6100, 6180, {"ttfb": 0.05})]
    others = [span("tts", 7060, 7100, {"ttfb": 0.03}), span("execute_tool log", 3000, 9000), span("llm", 1000, 1200)]
    assert TracedCall([turn], [*by_hand([turn]), *draft, *others]).breakdowns() == near(turn.truth, within=1)


def test_time_that_no_stage_holds_is_unexplained():
    turns = drawn_turns(4, down=900)
    assert TracedCall(turns, exported(livekit(turns), 5000, 5000)).breakdowns() == near(*(t.truth for t in turns))


def test_the_greeting_has_a_breakdown_and_the_stages_a_lane():
    call = TracedCall([TURN], pipecat([TURN]))
    assert call.breakdowns("greeting_latency_ms") == near(only(tts=160, unexplained=340), within=1)
    assert [each.stage for each in call.score.stages] == ["tts", "endpointing", "stt", "llm", "tts"]
    assert [each.start_ms for each in call.score.stages] == near(300, 6020, 6220, 6520, 6920, within=5)


@pytest.mark.parametrize("agent", AGENTS)
def test_another_calls_spans_give_no_breakdown_and_no_tool_calls(agent):
    for seed in range(10):
        turns, others = drawn_turns(seed, 5), drawn_turns(seed + 100, 5, tool=300)
        call = TracedCall(turns, exported(AGENTS[agent](others), 5000, 5000))
        assert call.breakdowns() == [None] * 5, seed
        reports = reports_of(call.talk)
        assert not reports.tool_calls
        assert "do not fit" in reports.tool_sources[0].gap


@pytest.mark.parametrize("agent", AGENTS)
def test_doubled_late_and_foreign_spans_change_no_figure(agent):
    def figures(spans):
        score = TracedCall(turns, spans).score
        return score.verdict, [each.model_copy(update={"breakdown": None}) for each in score.samples]

    turns = drawn_turns(5)
    own, foreign = exported(AGENTS[agent](turns), 5000, 5000), exported(AGENTS[agent](drawn_turns(6)), -70, 5000)
    in_time = [each for each in own if each.received_ns <= span("", 0, length_of(turns) / 2).received_ns]
    assert len(figures(None)[1]) == 7
    for spans in (own, own * 2, in_time, foreign, own + foreign, []):
        assert figures(spans) == figures(None)


def test_a_turn_whose_spans_never_came_has_no_breakdown():
    turns = drawn_turns(7)
    spans = [each for each in livekit(turns) if each.end_ns < span("", turns[2].start, 0).start_ns]
    call = TracedCall(turns, exported(spans, 5000, 5000))
    assert call.breakdowns()[2] is None
    assert call.breakdowns()[0]["llm"] == pytest.approx(turns[0].truth["llm"], abs=1)
    assert reports_of(call.talk).tool_sources[0].gap == "the agent's last spans never came"


def test_a_run_sums_up_the_samples_that_have_a_breakdown():
    turns = drawn_turns(8, up=0, down=0)
    samples = [*TracedCall(turns, by_hand(turns)).score.samples, *TracedCall(drawn_turns(9)).score.samples]
    summary = summarise_parts(samples)["response_latency_ms"]
    assert summary.total.count == 3
    assert summary.parts["stt"].max == max(turn.stt for turn in turns)
    assert sum(part.avg for part in summary.parts.values()) == pytest.approx(summary.total.avg, abs=0.5)


def test_an_endpointing_span_that_holds_the_callers_speech_too_is_read_where_the_clock_is_right():
    turns = drawn_turns(10, up=5)
    waits = [span("endpointing", turn.start, turn.edges[1]) for turn in turns]
    call = TracedCall(turns, exported([*waits, *by_hand(turns, (None, "stt", "llm", "tts"))], 0, 5000))
    assert call.breakdowns() == near(*(turn.truth for turn in turns))


def test_pipecat_with_its_metrics_off_is_taken_to_have_its_default_vad():
    turn = replace(TURN, up=0, streams_on=0)
    spans = [replace(each, attributes={"vad_enabled": False}) for each in pipecat([turn])]
    assert TracedCall([turn], spans).breakdowns() == near(turn.truth, within=5)


class _Unconnected(Wire):
    send = receive = close = None


def test_rtvi_messages_reach_the_tape_as_stage_events():
    messages = [
        ("metrics", {"stt_usage": [{"value": {"audio_seconds": 2.0}}]}),
        ("metrics", {"ttfb": [{"processor": "DeepgramSTTService#0", "value": 0.4}]}),
        ("user-transcription", {"text": "Hello.", "final": True}),
        ("user-stopped-speaking", {}),
        ("metrics", {"ttfb": [{"processor": "OpenAILLMService#0", "value": 0.7}]}),
        ("bot-llm-text", {"text": "Hi"}),
        ("user-transcription", {"text": "Hello?", "final": True}),
        ("metrics", {"ttfb": "soon"}),
    ]
    wire, rtvi = _Unconnected(QueuePlayout(1000)), Rtvi()
    for at_s, (kind, data) in enumerate(messages):
        for event in rtvi.read(json.dumps({"label": "rtvi-ai", "type": kind, "data": data})):
            wire.take(event, at_s * 10**9)
    assert wire.inside(0, 1000).stage_events == [(0, "stt_usage"), (1600, "caller_stopped"), (3000, "turn_ended")]


def test_with_the_bots_metrics_rtvi_alone_leaves_the_way_to_the_agent_unexplained():
    turns = drawn_turns(11, up=60)
    call = TracedCall(turns).with_rtvi()
    for turn in turns:
        call.tape.inside.stage_events += [(at(turn.edges[0]), "caller_stopped"), (at(turn.edges[1]), "stt_usage")]
    assert call.breakdowns() == near(*(turn.truth for turn in turns), within=5)


def test_the_reply_to_an_interrupt_owes_nothing_to_the_turn_that_it_cut():
    turns = [replace(TURN, streams_on=3300), Turn(9000, 10_000)]
    said = [(TURN.onset, 9300, "It is fi", "cut"), (turns[1].onset, 13_000, "It is cancelled.")]
    call = TracedCall(turns, exported(livekit(turns), 5000, 5000), said)
    first, second = call.tape.steps
    timing = {"turn_gap": at(1500), "timeout": at(10_000), "window": at(2000)}
    cue = InterruptAction(1, "Cancel that.", second.line.length, expects_reply=True, **timing)
    call.tape.actions, call.tape.steps = (first.action, cue), [first, replace(second, action=cue, due_uncertainty=0)]
    samples = score_call(call.talk, (), metrics=[recovery_latency_ms]).samples
    assert [each.breakdown for each in samples] == near(turns[1].truth, within=1)


def test_transcripts_alone_are_placed_by_the_replies_or_not_at_all():
    turns = drawn_turns(12, 4)
    spans = exported([span("stt", *turn.edges[1:3], {"transcript": "Refill it."}) for turn in turns], -5000, AT_THE_END)
    heard = [each.at for each in reports_of(TracedCall(turns, spans).talk).transcripts]
    assert all(at(turn.end) < moment < at(turn.onset) for moment, turn in zip(heard, turns, strict=True))
    unanswered = reports_of(TracedCall(turns, spans, [(2600, 2700, "Hi.")]).talk)
    assert (unanswered.transcripts, "too uncertain" in unanswered.transcript_gap) == ([], True)


def test_a_vad_that_hears_noise_as_speech_does_not_lose_the_clock():
    turns = drawn_turns(13, 4, tool=300)
    spans = [each for each in livekit(turns) if each.name not in ("user_speaking", "user_turn", "eou_wait")]
    spans += [span("user_speaking", turn.start - 900 * n, turn.end + 700 + 300 * n) for n, turn in enumerate(turns)]
    score = TracedCall(turns, exported(spans, 5000, 5000)).score
    assert len(score.tool_calls) == 4
    assert score.health.agent_clock_offset_ms == pytest.approx(5000, abs=turns[0].down)


def held(spans, ms):
    return [replace(each, received_ns=each.received_ns + ms * 10**6) for each in spans]


@pytest.mark.parametrize("ahead_ms", [0, 5000, -5000])
def test_the_uncertainty_covers_exports_that_were_all_held_for_the_same_time(ahead_ms):
    turns = drawn_turns(14, tool=300)
    health = TracedCall(turns, held(exported(map(tool_span, turns), ahead_ms), 3000)).score.health
    assert abs(health.agent_clock_offset_ms - ahead_ms) <= health.agent_clock_uncertainty_ms


def test_a_right_clock_is_not_moved_by_exports_that_are_slower_than_the_audio():
    turns = drawn_turns(15, up=5, down=10)
    call = TracedCall(turns, held(by_hand(turns), 150))
    assert call.score.health.agent_clock_offset_ms == 0
    assert call.breakdowns() == near(*(turn.truth for turn in turns), within=1)


def test_a_transcript_that_comes_after_the_end_of_the_turn_is_waited_for():
    turn = replace(TURN, up=0, endpointing=500)
    call = TracedCall([turn]).with_rtvi()
    call.tape.inside.stage_events[0] = (at(turn.edges[1]), "turn_ended")
    assert call.breakdowns() == near(turn.truth, within=5)


def test_a_turn_detectors_span_counts_where_the_callers_turn_gives_no_times():
    spans = [*by_hand([TURN], ("eou_detection", None, "llm", "tts")), span("user_turn", TURN.start, TURN.edges[2])]
    assert TracedCall([TURN], spans).breakdowns()[0]["endpointing"] == pytest.approx(TURN.endpointing, abs=1)
