"""`ringtest show`: a call as a dialogue."""

import json

import pytest
from typer.testing import CliRunner

import simulator
from simulator.cli.app import app
from simulator.report.dialogue import dialogue_of
from simulator.runs.execute.redial import write_attempts
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import load_result
from simulator.scoring.records import Event, Key, LineEvent, Rung, Speech, ToolCallResult
from tests.support.docs import ROOT
from tests.support.experiment_results import hunt
from tests.support.results import plan_of
from tests.support.talks import HELD, redialled, talk


def saved(folder, calls, thresholds=None):
    conclude(plan_of(len(calls), thresholds), calls).save(folder)
    return folder


def lines_of(call):
    return [" ".join(str(line).split()) for line in dialogue_of(call)]


def test_all_that_happened_is_in_the_order_of_time():
    ladder = ["INVITE sip:a", "INVITE sip:a", "100 Trying (INVITE)", "200 OK (INVITE)", "ACK sip:a", "200 OK (BYE)"]
    made = talk(
        1,
        "fail",
        outcome="held",
        findings=[HELD],
        sip_ladder=[Rung(at_ms=-200, sent=not each[0].isdigit(), peer="a", message=each) for each in ladder],
        line_events=[LineEvent(at_ms=7100, kind="error", text="TTS\ntimed \x1b[2Jout")],
        tool_calls=[ToolCallResult(name="book", args={"day": "Friday"}, start_ms=5200, end_ms=5500, source="spans")],
        agent_keys=[Key(at_ms=9200, key="5")],
        transferred_to="+15550100",
    )
    made.end_reason, made.events[0].agent_heard = "transferred", "A broom on Friday."
    made.events.append(Event(step=2, kind="expect", text="contains: room", start_ms=9500, end_ms=9500, outcome="met"))
    made.events.append(Event(step=3, kind="backchannel", text="Mm-hm.", outcome="not_landed"))
    assert lines_of(made) == [
        "-0:00.2 line SIP sent: INVITE sip:a",
        "-0:00.2 line SIP received: 200 OK (INVITE)",
        "0:00.5 agent Front desk.",
        '0:03.0 caller A room on Friday. (heard as "A broom on Friday.")',
        '0:05.2 tool book {"day": "Friday"}, took 300 ms',
        "0:05.8 agent We have a room. (replied after 800 ms)",
        "0:07.0 caller No, Monday. (interrupt: the agent talked on)",
        "> 0:07.0 finding Was still talking.",
        "0:07.1 line Error: TTS timed \ufffd[2Jout",
        "0:09.2 agent [presses 5]",
        "0:09.5 check expect contains: room (met)",
        "0:09.5 caller Mm-hm. (backchannel: not played)",
        "0:10.0 line The agent transferred the call to +15550100",
    ]


def test_phrases_are_one_turn_until_a_long_silence_and_need_no_transcript():
    made = talk(1)
    spans = ((0, 400), (600, 1000), (2500, 2900))
    made.agent_speech = [Speech(start_ms=start, end_ms=end) for start, end in spans]
    assert lines_of(made)[:2] == [
        "0:00.0 agent [speaks for 1.0 s]",
        "0:02.5 agent [speaks for 0.4 s] (after 1.50 s of silence)",
    ]


def test_with_no_call_named_it_is_the_worst_and_the_others_are_listed(tmp_path):
    calls = [talk(place, reply_ms=ms) for place, ms in enumerate((800, 1300, 1900, 1200), 1)]
    shown = simulator.show(saved(tmp_path, calls, {"response_latency_ms": "med<1000"}))
    assert (shown.number, shown.status, shown.others) == ("3", "broke_threshold", ["2", "4"])
    assert "Replied after 1.90 s. The run broke response_latency_ms: med<1000." in str(shown)
    assert simulator.show(simulator.FinishedRun.of(load_result(tmp_path, ""), tmp_path), 1).status == "pass"


def test_a_call_is_found_by_number_or_id_among_more_than_a_document_holds(tmp_path):
    saved(tmp_path, [talk(each) for each in range(1, 1003)])
    assert [simulator.show(tmp_path / "result.json", each).id for each in (1002, "r-7")] == ["r-1002", "r-7"]
    with pytest.raises(simulator.InputError, match=r'no call "other-7"\. Its calls are numbered 1 to 1002'):
        simulator.show(tmp_path, "other-7")


@pytest.mark.parametrize("has_redials", [True, False], ids=["in its result", "only in the attempt's file"])
def test_a_redial_says_why_and_each_attempt_can_be_read(tmp_path, has_redials):
    first, best = redialled(1)
    best.redials *= has_redials
    (tmp_path / "calls" / first.id).mkdir(parents=True)
    write_attempts([first, best], best, saved(tmp_path, [best]))
    for name, attempt in (("1", best), ("1.2", best), (best.id, best), ("1.1", first), (first.id, first)):
        shown = simulator.show(tmp_path, name)
        assert (shown.id, shown.status) == (attempt.id, attempt.verdict)
        assert shown.notes[1].startswith("Placed again after attempt 1 (1.1): Could not tell how the agent took a cue.")
    for wrong in ("1.3", "1./../x"):
        with pytest.raises(simulator.InputError, match="has no attempt"):
            simulator.show(tmp_path, wrong)


def test_an_experiments_call_has_its_purpose_and_no_verdict(tmp_path):
    hunt().save(tmp_path)
    shown = simulator.show(tmp_path)
    assert (shown.status, "murmur at line_end +680 ms" in shown.heading) == (None, True)


def test_a_run_with_no_calls_says_why(tmp_path):
    conclude(plan_of(1), [], error="The voice is missing.").save(tmp_path)
    with pytest.raises(simulator.InputError, match=r"has no calls\. The voice is missing"):
        simulator.show(tmp_path)


def test_the_command_reads_a_run_of_the_first_release_as_text_and_as_json():
    words = ["show", str(ROOT / "tests/releases/0.1.0/run")]
    text, as_json = (CliRunner().invoke(app, words + more) for more in ([], ["1", "--json"]))
    assert (text.exit_code, "0:04.4  caller   I would like a room on Friday." in text.stdout) == (0, True)
    latencies = [line["latency_ms"] for line in json.loads(as_json.stdout)["dialogue"] if line["who"] == "agent"]
    assert latencies == [506.1, 801, None]
