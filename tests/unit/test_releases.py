"""What users wrote or stored with an earlier release opens whole."""

import shutil

import pytest

from simulator.cli.check import check_files
from simulator.report.html.report import write_report
from simulator.runs.results.baseline import load_baseline
from simulator.runs.results.folder import load_result
from simulator.runs.results.result import Criteria
from tests.releases import RELEASES, environment, lost, public_names, read, terms_of
from tests.support.tapes import lost_from_tape


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request):
    return request.param


def test_a_loss_is_found_and_an_addition_is_none():
    assert lost({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3}) == []
    assert lost({"a": [{"b": None}], "c": [1]}, {"a": [{}], "c": []}) == [
        "/a/0/b: None became '(gone)'",
        "/c: [1] became []",
    ]


def test_every_command_flag_function_route_and_key_is_still_there(release):
    assert set((release / "names.txt").read_text().splitlines()) - public_names() == set()


def test_its_config_scenarios_and_persona_pass_the_check(release, monkeypatch, capsys):
    monkeypatch.chdir(release / "files")
    for name, value in environment().items():
        monkeypatch.setenv(name, value)
    check_files([], 1, None)
    assert capsys.readouterr().out.count("ok  ") == len([*(release / "files").rglob("*.*")])


def test_its_scenarios_make_the_same_calls_and_are_judged_alike(release):
    assert lost(read(release / "terms.json"), terms_of(release / "files")) == []


def test_its_result_and_tape_open_whole(release):
    result = load_result(release / "run", "score")
    assert lost(read(release / "run" / "result.json"), result.model_dump(mode="json")) == []
    (tape,) = release.glob("run/calls/*/tape.json")
    assert lost_from_tape(tape) == []


def test_its_result_is_still_a_baseline(release):
    terms = {"short": Criteria(**terms_of(release / "files")["short"])}
    assert load_baseline(release / "run", terms).id == read(release / "run" / "result.json")["id"]


def test_its_result_makes_a_report(release, tmp_path):
    result = load_result(shutil.copytree(release / "run", tmp_path / "run"), "report")
    write_report(result, tmp_path / "run")
    assert result.calls[0].id in (tmp_path / "run" / "report.html").read_text()
