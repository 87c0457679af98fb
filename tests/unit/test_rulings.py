"""Rulings in a run's folder: importing an export, and scoring again."""

import json

import pytest

import simulator
from simulator.cli.report import open_report
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import Ruling
from simulator.runs.results.rulings import Export, carry_rulings_over, exported, history_of, take_rulings
from simulator.scoring.records import Finding
from simulator.spec.errors import InputError
from tests.support.replays import recorded
from tests.support.results import call, plan_of


def finding(message, **fields):
    return Finding(blame="agent", at_ms=0, message=message, is_fault=True, **fields)


def ruling(place, day, decision="overruled", **fields):
    return Ruling(finding=place, decision=decision, ruled_at=f"2026-01-{day:02}T00:00:00Z", **fields)


def failed(*messages, **fields):
    return call("fail", findings=[finding(each) for each in messages], **fields)


def export_file(folder, *calls, encoding="utf-8"):
    rows = {
        key: [row for each in calls for row in exported("earlier", each, getattr(each, key))]
        for key in ("rulings", "past_rulings")
    }
    (folder / "rulings.json").write_text(Export(**rows).model_dump_json(), encoding)
    return folder / "rulings.json"


def test_importing_says_what_became_of_each_ruling_and_loses_none(in_tmp, capsys):
    ours = [ruling(0, 1, by="A"), ruling(1, 9, by="A"), ruling(2, 1, by="A"), ruling(3, 1, by="A")]
    conclude(plan_of(1), [failed("same", "newer here", "older here", "withdrawn", "new", rulings=ours)]).save(in_tmp)
    theirs = failed("same", "newer here", "older here", "withdrawn", "new", "gone")
    theirs.rulings = [ours[0], *(ruling(place, 5, "confirmed", by="B") for place in (1, 2, 4, 5))]
    theirs.past_rulings = [ours[3], ruling(3, 5, "withdrawn", by="B")]
    export_file(in_tmp, theirs, failed("elsewhere", id="other-1", rulings=ours[:1]))
    for _ in range(2):
        open_report(in_tmp.relative_to(in_tmp), (in_tmp / "rulings.json").relative_to(in_tmp), opens=False)
    left_out = [
        "  1 left out, for another run",
        "  1 left out, having matched no finding:",
        "    confirmed by B, in r-1: gone",
    ]
    assert capsys.readouterr().err.splitlines() == [
        "Rulings from rulings.json, for result.json:",
        "  3 added, including 1 withdrawal",
        "    in place of 2 earlier rulings, kept in the history",
        "  2 already there",
        "  1 superseded by a newer one, and kept in the history",
        *left_out,
        "Rulings from rulings.json, for result.json:",
        "  0 added",
        "  6 already there",
        *left_out,
    ]
    (kept,) = load_result(in_tmp, "report").calls
    assert [(each.finding, each.by) for each in kept.rulings] == [(0, "A"), (1, "A"), (2, "B"), (4, "B")]
    assert sorted((each.finding, each.by) for each in kept.past_rulings) == [(1, "B"), (2, "A"), (3, "A"), (3, "B")]


def test_an_older_export_does_not_bring_back_a_ruling_that_was_withdrawn(tmp_path):
    result = conclude(plan_of(1), [failed("it", past_rulings=[ruling(0, 2), ruling(0, 3, "withdrawn")])])
    outcome = take_rulings(result, export_file(tmp_path, failed("it", rulings=[ruling(0, 1)])))
    assert (len(outcome.superseded), result.calls[0].rulings, len(history_of(result.calls[0]))) == (1, [], 3)


def test_an_export_with_no_history_fits_a_finding_that_has_moved_and_has_a_cause(tmp_path):
    file = export_file(tmp_path, failed("gone", "first", "stays", rulings=[ruling(0, 1), ruling(2, 1)]))
    rows = json.loads(file.read_text())["rulings"]
    for row in rows:
        del row["machine"]["caused_by"]
    file.write_text(json.dumps({"rulings": rows}))
    result = conclude(plan_of(1), [call("fail", findings=[finding("first"), finding("stays", caused_by=0)])])
    outcome = take_rulings(result, file)
    assert (len(outcome.added), len(outcome.unmatched), result.calls[0].rulings) == (1, 1, [ruling(1, 1)])


def test_scoring_again_keeps_the_whole_history_of_each_finding_that_came_out_the_same():
    earlier = failed("gone", "twin", "twin", "moves", rulings=[ruling(0, 1), ruling(2, 1), ruling(3, 4)])
    earlier.past_rulings = [ruling(3, 2), ruling(3, 3, "withdrawn")]
    findings = [finding("moves", caused_by=1), finding("twin"), finding("twin")]
    again = carry_rulings_over(earlier, earlier.model_copy(update={"findings": findings}))
    assert again.rulings == [ruling(0, 4), ruling(2, 1)]
    assert (again.past_rulings, len(history_of(earlier))) == ([ruling(0, 2), ruling(0, 3, "withdrawn")], 5)


def test_a_run_that_is_scored_again_has_its_history_and_warns_of_what_stays_behind(tmp_path):
    _, recording = recorded(tmp_path, [{"say": "Good morning."}])
    options = {"agent_channel": "right", "thresholds": {"response_latency_ms": "max<100"}, "transcribe": False}
    earlier = simulator.score(recording, out=(folder := tmp_path / "first"), **options)
    (ruled,) = earlier.calls
    ruled.findings.insert(0, finding("of an earlier release"))
    ruled.rulings, ruled.past_rulings = [ruling(0, 1), ruling(1, 2)], [ruling(1, 1, "confirmed")]
    earlier.save(folder)
    again = simulator.score(folder, out=tmp_path / "again", transcribe=False)
    assert history_of(again.calls[0]) == [ruling(0, 1, "confirmed"), ruling(0, 2)]
    assert f"their rulings (1) are only in run {earlier.id}" in again.warnings[0]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_and_an_export_open_as_powershell_saves_them(tmp_path, encoding):
    file = export_file(tmp_path, failed("café", rulings=[ruling(0, 1, note="Zoë")]), encoding=encoding)
    (tmp_path / "result.json").write_text(conclude(plan_of(1), [failed("café")]).document(), encoding, newline="\r\n")
    take_rulings(result := load_result(tmp_path, "report"), file)
    assert result.calls[0].rulings == [ruling(0, 1, note="Zoë")]


@pytest.mark.parametrize(("call_id", "why"), [("r-1", "r-1 does not have"), ("other-1", "has no ruling on")])
def test_an_export_of_which_nothing_fits_is_refused(tmp_path, call_id, why):
    file = export_file(tmp_path, failed("another", id=call_id, rulings=[ruling(0, 1)]))
    with pytest.raises(InputError, match=why):
        take_rulings(conclude(plan_of(1), [failed("ours")]), file)
