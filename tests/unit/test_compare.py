"""A comparison's rounds, statistics and words, on made-up samples."""

import json
import random
from itertools import groupby
from statistics import fmean

import pytest

import simulator
from simulator.api.arguments import RunArguments
from simulator.api.run import make_ready
from simulator.experiments.compare import intervals
from simulator.experiments.design import ExperimentSpec, Placed, SearchState
from simulator.experiments.engine import conclusion_of, next_round
from simulator.report.experiments.wording import describe_spending
from simulator.runs.results.backend_scores import wanted_scores
from simulator.runs.results.conclude import conclude
from simulator.runs.results.folder import load_result
from simulator.scoring.records import Sample, Score
from simulator.spec.errors import InputError
from tests.support.results import call, plan_of
from tests.support.virtual import scenario_of

LATENCY = "response_latency_ms"
CUED = scenario_of([{"say": "Hello."}, {"interrupt": "Stop.", "after": "1s"}])


def sample(metric, value, step=0, **fields):
    return Sample(metric=metric, value=value, at_ms=0, step=step, **fields)


def steady(**values):
    return lambda number: [sample(metric, value) for metric, value in values.items()]


def compared(*agents, budget=None, concurrency=1, sources=(CUED,)):
    """An agent gives the samples of a pair's call, or None if that call breaks."""
    spec = ExperimentSpec(kind="compare", budget=budget or 40 * len(agents), targets=list("ABC"[: len(agents)]))
    state, rounds = SearchState(spec, calls := [], seed=3, concurrency=concurrency), []
    while wanted := next_round(state, sources):
        rounds.append(wanted)
        for _, design in wanted:
            samples = agents[design.target](design.number)
            kept = {"verdict": "error"} if samples is None else {"verdict": "pass", "counted": True, "samples": samples}
            calls.append(Placed(f"c{len(calls)}", design, Score(end_reason="caller_hung_up", **kept)))
    return conclusion_of(state), rounds


def outcomes(found):
    return {each.metric: each.outcome for each in found.comparison}


def test_the_targets_take_turns_in_both_orders_and_no_pair_is_left_half_done():
    _, rounds = compared(*[steady(response_latency_ms=800)] * 3, budget=23, concurrency=3)
    placed = [({each.design.target for each in calls}, [each.design.number for each in calls]) for calls in rounds]
    assert placed == [
        *(({target}, [0, 1, 2]) for target in (0, 1, 2)),
        *(({target}, [3, 4, 5]) for target in (2, 1, 0)),
        *(({target}, [6]) for target in (0, 1, 2)),
    ]


def test_every_scenario_is_played_before_it_stops_and_cues_then_move_alike_on_both_sides():
    sources = [CUED.model_copy(update={"name": f"s{number}"}) for number in range(9)]
    _, rounds = compared(steady(response_latency_ms=800), steady(response_latency_ms=2000), sources=sources)
    assert sorted(each.design.source for calls in rounds for each in calls) == sorted([*range(9)] * 2)

    _, rounds = compared(steady(response_latency_ms=800), steady(response_latency_ms=800))
    pairs = [list(pair) for _, pair in groupby((each for (each,) in rounds), lambda each: each.design.number)]
    assert all(a.scenario == b.scenario for a, b in pairs)
    moments = [a.scenario.steps[1].after_ms for a, _ in pairs]
    assert moments[0] == 1000
    assert 550 <= min(moments) < 800 < 1200 < max(moments) <= 1450


@pytest.mark.parametrize(
    ("b", "outcome", "pairs"), [(650, "b_better", 6), (950, "a_better", 6), (800, "same", 20), (860, "same", 20)]
)
def test_a_difference_must_be_sure_and_large_enough_to_matter(b, outcome, pairs):
    found, _ = compared(steady(response_latency_ms=800), steady(response_latency_ms=b))
    (each,) = found.comparison
    assert (found.verdict, each.a, each.b, each.outcome, each.pairs) == ("pass", 800, b, outcome, pairs)
    assert each.interval[0] < b - 800 < each.interval[1]


def test_a_sure_difference_just_under_what_matters_is_undecided():
    (each,) = compared(steady(response_latency_ms=800), steady(response_latency_ms=897))[0].comparison
    assert (each.outcome, each.note) == ("undecided", "The targets differ, but perhaps by too little to matter.")


def test_looking_after_every_pair_keeps_to_the_level():
    chance, missed = random.Random(1), [0, 0]
    for _ in range(150):
        times = [chance.gauss(0, 300) for _ in range(30)]
        rates = [chance.choice([-1, 0, 1, 1]) for _ in range(30)]
        seen = [intervals.sequential_interval(times[:count], 0.1, 10) for count in range(2, 31)]
        missed[0] += any(not low <= 0 <= high for low, high in filter(None, seen))
        seen = [intervals.sequential_rate_interval(rates[:count], 0.1) for count in range(5, 31, 5)]
        missed[1] += any(not low <= 0.25 <= high for low, high in seen)
    assert 0 < min(missed) <= max(missed) <= 15


def test_150_ms_is_found_within_20_pairs_through_jitter():
    chance = random.Random(1)

    def agent(mean):
        return lambda _: [sample(LATENCY, chance.gauss(mean, 50))]

    runs = [compared(agent(950), agent(800), budget=40)[0] for _ in range(30)]
    assert fmean(outcomes(found)[LATENCY] == "b_better" for found in runs) >= 0.95


def test_a_few_agreeing_pairs_prove_nothing_of_a_rate():
    found, _ = compared(steady(barge_in_success=1), steady(barge_in_success=0), budget=12)
    assert (found.verdict, outcomes(found)) == ("inconclusive", {"barge_in_success": "undecided"})
    assert "too little was measured" in found.summary
    found, _ = compared(steady(barge_in_success=1), steady(barge_in_success=1))
    assert outcomes(found) == {"barge_in_success": "undecided"}
    assert "too few to rule one out in barge_in_success" in found.summary


def test_it_goes_on_for_a_rate_that_leans_and_names_the_trade():
    patient, hasty = (
        steady(response_latency_ms=1200, pause_takeover=0),
        steady(response_latency_ms=500, pause_takeover=1),
    )
    found, rounds = compared(patient, hasty)
    assert (outcomes(found), len(rounds)) == ({LATENCY: "b_better", "pause_takeover": "a_better"}, 20)
    barge_in, turn_taking = found.trades
    assert turn_taking.summary == "It is a trade: against A, B answers sooner, but cuts callers off more often."
    assert [(each.target, each.x, each.y) for each in turn_taking.points] == [("A", 1200, 0), ("B", 500, 1)]
    assert (
        'no interruption, and no murmur or sound, so they do not show this trade. The built-in scenario "trade-offs"'
        in barge_in.summary
    )


def test_missed_interruptions_are_set_against_false_stops():
    found, _ = compared(
        steady(barge_in_success=1, backchannel_yield=1), steady(barge_in_success=0, backchannel_yield=0)
    )
    assert [(each.x, each.y) for each in found.trades[0].points] == [(0, 1), (1, 0)]
    assert "B makes fewer false stops, but misses more interruptions" in found.trades[0].summary


def test_missing_the_slow_question_does_not_make_an_agent_faster():
    def agent(slow):
        return lambda _: [sample(LATENCY, 600, step=0), sample(LATENCY, slow, step=1)]

    found, _ = compared(agent(3000), agent(None))
    assert outcomes(found) == {LATENCY: "same", f"{LATENCY}.missing": "a_better"}


@pytest.mark.parametrize(("bound", "outcome"), [(1500, "a_better"), (200, "undecided")])
def test_lower_bounds_do_not_flatter_a_slow_agent(bound, outcome):
    def cut_short(number):
        return [sample("stop_latency_ms", bound, is_lower_bound=True) if number % 4 else sample("stop_latency_ms", 400)]

    assert outcomes(compared(steady(stop_latency_ms=400), cut_short)[0]) == {"stop_latency_ms": outcome}


def test_times_that_may_be_far_off_decide_nothing():
    found, _ = compared(steady(response_latency_ms=800), lambda _: [sample(LATENCY, 1100, uncertainty_ms=400)])
    assert (found.comparison[0].outcome, "off by 400 ms" in found.comparison[0].note) == ("undecided", True)


def test_a_broken_call_takes_its_partner_out_too():
    def slow_when_odd(number):
        return [sample(LATENCY, 3000 if number % 2 else 800)]

    found, _ = compared(slow_when_odd, lambda number: None if number % 2 else slow_when_odd(number))
    assert [(each.a, each.b, each.outcome, each.pairs) for each in found.comparison] == [(800, 800, "same", 10)]
    assert found.warnings[0].startswith("10 of the 20 calls of B were not measured")


def test_each_other_target_is_set_against_the_first():
    found, _ = compared(*(steady(response_latency_ms=ms) for ms in (800, 800, 400)))
    assert [(each.b_target, each.outcome) for each in found.comparison] == [("B", "same"), ("C", "b_better")]


@pytest.fixture
def ready(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    targets = {
        name: {"url": "ws://127.0.0.1:9", "secrets": {"pin": pin}} for name, pin in (("a", "4821"), ("b", "7395"))
    }
    (tmp_path / "ringtest.yaml").write_text(json.dumps({"targets": targets}))

    def make(line="Hello.", first="a", against=("b",), **options):
        (tmp_path / "s.yaml").write_text(json.dumps({"steps": [{"say": line}]}))
        return make_ready(RunArguments(["s.yaml"], first, experiment="compare", against=against, **options))

    return make


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"budget": 7}, "too small to show any difference. That takes at least 8 calls"),
        ({"against": ()}, "two or more targets"),
        ({"line": "It is 4821."}, "holds a secret of the first target"),
        ({"line": "It is 7395."}, "holds a secret of a target after the first"),
    ],
)
def test_what_cannot_be_compared_is_refused_before_a_call(ready, given, message):
    with pytest.raises(InputError, match=message):
        ready(**given)


def test_each_target_may_have_its_own_secret_and_none_is_stored(ready):
    stored = ready("It is {{secrets.pin}}.").plan.model_dump_json(include={"sources", "scenarios", "options"})
    assert ("{{secrets.pin}}" in stored, "4821" in stored, "7395" in stored) == (True, False, False)


def test_a_comparison_waits_for_no_backend(ready):
    assert wanted_scores(ready().plan, "s") == []


def test_targets_that_show_alike_are_numbered(ready):
    run = ready(first="ws://127.0.0.1:9/?v=1", against=["ws://127.0.0.1:9/?v=2"])
    first, second = run.plan.experiment.targets
    assert (second, run.target == run.others[0]) == (f"{first} (2)", False)


def saved(folder, values, first_seed=1, **scenario):
    calls = [
        call(samples=[sample(LATENCY, ms)], id=f"{folder.name}-{place}", seed=first_seed + place)
        for place, ms in enumerate(values)
    ]
    for each in calls:
        each.scenario = scenario.get("name", "test")
        (folder / "calls" / each.id).mkdir(parents=True)
        (folder / "calls" / each.id / "tape.json").write_text("{}")
    conclude(plan_of(len(calls), **scenario), calls).save(folder)
    return folder


@pytest.mark.parametrize(
    ("second", "is_paired", "outcome"),
    [({}, True, "b_better"), ({"first_seed": 50}, False, "undecided"), ({"noise": "cafe"}, False, "undecided")],
)
def test_saved_runs_are_paired_only_if_they_heard_the_same(tmp_path, second, is_paired, outcome):
    by_seed = [900, 2400, 1500, 3000, 1100]
    folders = saved(tmp_path / "a", by_seed), saved(tmp_path / "b", [ms - 300 for ms in by_seed], **second)
    result = simulator.compare(folders, out=tmp_path / "out")
    assert [(each.a, each.b, each.is_paired, each.outcome) for each in result.comparison] == [
        (1780, 1480, is_paired, outcome)
    ]
    assert result.verdict == ("pass" if is_paired else "inconclusive")
    assert any("differs in noise" in each for each in result.warnings) == ("noise" in second)
    assert load_result(tmp_path / "out", "").comparison == result.comparison
    assert len(list(tmp_path.glob("out/calls/*/tape.json"))) == 10
    assert describe_spending(result) == "Calls: 10 from saved runs."


def test_unpaired_runs_show_a_plain_difference(tmp_path):
    folders = saved(tmp_path / "a", [2900, 2850, 2977]), saved(tmp_path / "b", [940, 900, 986, 942], first_seed=50)
    (found,) = simulator.compare(folders, out=tmp_path / "out").comparison
    assert (found.a, found.b, found.outcome) == (2909, 942, "b_better")


def test_saved_runs_that_cannot_be_compared_are_refused(tmp_path):
    a, b, other = saved(tmp_path / "a", [1]), saved(tmp_path / "b", [1]), saved(tmp_path / "c", [1], name="other")
    for folders, options, message in [
        ([a], {}, "two runs or more"),
        ([a, a], {}, "hold the same calls"),
        ([a, other], {}, "share no scenario"),
        ([a, tmp_path / "none"], {}, "not a run's folder"),
        ([a, b], {"out": b}, "one of the runs to compare"),
        ([a, b], {"budget": 10}, "no call is placed"),
        ([a, b], {"targets": ["x", "y"]}, "does not go with a saved run"),
    ]:
        with pytest.raises(InputError, match=message):
            simulator.compare(folders, **options)
