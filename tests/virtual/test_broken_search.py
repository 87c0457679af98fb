from simulator.experiments.design import Design, NextCall
from simulator.experiments.hunt import search
from simulator.runs.results.folder import load_result
from tests.support.experiments import run_experiment
from tests.support.virtual import scenario_of


def test_a_search_that_breaks_leaves_a_result_with_its_calls(tmp_path, monkeypatch):
    first = [NextCall(scenario_of([{"say": "Hello."}]), Design(purpose="survey", kept=[0]))]
    monkeypatch.setattr(search, "next_calls", lambda standing, _: 1 / 0 if standing.calls else first)
    saved = load_result(tmp_path / run_experiment(tmp_path, "hunt", [{"replies": ("Hello.",)}]).id, "")
    assert (saved.verdict, len(saved.calls)) == ("error", 1)
    assert "could not be planned" in saved.error
