import pytest

from simulator.agent.settings import Deafness, Fault
from simulator.runs.execute.rescore import ScoreOptions, score_run_again
from simulator.spec.config.models import Models
from simulator.spec.errors import InputError
from tests.support.experiments import Job, run_experiment, run_experiments
from tests.support.virtual import behaviour_of

REPLIES = ("We have a quiet room on the second floor for all of your family on that night.",)
TUNED = {"response_ms": 930, "stop_ms": 460, "replies": REPLIES}
CASES = {
    "endpointing_ms": ({}, 930, 20),
    "barge_in_min_speech_ms": ({}, 360, 30),
    "barge_in_min_level_db": ({"min_level_db": -37}, -37, 1),
    "deaf_period_ms": ({"deaf_ms": 900}, 900, 50),
    "false_stop_resume_ms": ({"resumes_ms": 1700}, 1700, 20),
    "idle_prompt_ms": ({"patience_ms": 5200}, 5200, 30),
    "min_snr_db": ({"min_snr_db": 19}, 19, 2),
}
OTHERS = {
    "discards": ("deaf_period_ms", {"deaf_ms": 700, "deafness": Deafness.DISCARDS}),
    "listens at once": ("deaf_period_ms", {}),
    "replies": ("false_stop_resume_ms", {}),
    "never stops": ("barge_in_min_speech_ms", {"faults": {Fault.IGNORES_INTERRUPTS}}),
}


@pytest.fixture(scope="module")
def probed(tmp_path_factory):
    asked = {name: (name, settings) for name, (settings, _, _) in CASES.items()} | OTHERS
    folder = tmp_path_factory.mktemp("probes")
    jobs = [Job(folder, "probe", [TUNED | settings], only=[name]) for name, settings in asked.values()]
    results = run_experiments(jobs)
    return {case: result.probes[asked[case][0]] for case, result in zip(asked, results, strict=True)}


@pytest.mark.parametrize("name", CASES)
def test_each_probe_finds_its_setting(probed, name):
    (_, truth, within), probe = CASES[name], probed[name]
    assert probe.value == pytest.approx(truth, abs=within)
    assert probe.low <= truth <= probe.high
    assert probe.tries == len(probe.points)


def test_an_agent_that_drops_early_speech_has_a_deaf_period_too(probed):
    assert probed["discards"].value == pytest.approx(700, abs=30)


def test_what_is_not_there_is_not_guessed(probed):
    at_once, replies, never = (probed[case] for case in ("listens at once", "replies", "never stops"))
    assert {each.outcome for each in (at_once, replies, never)} == {"not_found"}
    assert (at_once.value, at_once.low) == (None, None)
    assert 250 <= at_once.high <= 330
    assert "It is not heard to resume" in replies.note
    assert (never.low, never.high) == (2500, None)


def test_thresholds_and_a_baseline_hold_the_tuning_and_a_saved_run_is_judged_again(tmp_path):
    options = {"only": ["endpointing_ms"], "thresholds": {"endpointing_ms": ["min>=700"]}}
    before = run_experiment(tmp_path, "probe", [TUNED], **options)
    after = run_experiment(tmp_path, "probe", [TUNED | {"response_ms": 620}], baseline=before, **options)
    assert (before.verdict, after.verdict) == ("pass", "fail")
    assert [each.verdict for each in after.thresholds] == ["fail"]
    assert [each.outcome for each in after.baseline.changes] == ["changed"]

    def again(thresholds):
        scoring = ScoreOptions(thresholds, False, None, lambda run_id: tmp_path / run_id, Models())
        return score_run_again(tmp_path / before.id, scoring)

    stricter = again({"endpointing_ms": ["max<800"]})
    assert (stricter.verdict, stricter.probes["endpointing_ms"].value) == (
        "fail",
        before.probes["endpointing_ms"].value,
    )
    with pytest.raises(InputError, match="unknown probe"):
        again({"answered": ["rate>0.5"]})


def test_an_agent_that_waits_long_only_sometimes_is_measured_by_its_short_waits(tmp_path):
    def agent(call):
        return behaviour_of(**TUNED | {"response_ms": 3300 if call.index == 1 else 930})

    options = {"only": ["endpointing_ms"], "thresholds": {"endpointing_ms": ["min>=3300"]}, "budget": 3}
    probe = run_experiment(tmp_path, "probe", [agent], **options).probes["endpointing_ms"]
    assert probe.value == pytest.approx(930, abs=20)
    assert "7 of 14 trials" in probe.note


def test_a_budget_is_kept_and_what_it_left_out_does_not_pass(tmp_path):
    result = run_experiment(tmp_path, "probe", [TUNED], budget=2)
    assert (len(result.calls), result.verdict) == (2, "inconclusive")
    assert result.probes["min_snr_db"].outcome == "not_measured"


def test_an_agent_that_never_answers_costs_two_calls_and_has_no_datasheet(tmp_path):
    result = run_experiment(tmp_path, "probe", [{"faults": {Fault.NEVER_REPLIES}}])
    assert (len(result.calls), result.verdict) == (2, "inconclusive")
    assert {probe.outcome for probe in result.probes.values()} == {"not_measured"}
