from collections import Counter
from itertools import pairwise

import pytest

from simulator.agent.settings import Fault, Race, RaceAnchor, RaceEffect, RaceTrigger
from simulator.experiments.hunt.scenarios import CallMaker
from simulator.spec.loading.library import Library
from simulator.spec.scenario.scenario import Scenario
from tests.support.experiments import Job, run_experiments
from tests.support.lookup_agent import LookupAgent
from tests.support.virtual import behaviour_of, scenario_of
from tests.support.virtual_runs import run_scenarios

HEALTHY = {"response_ms": 1000, "stop_ms": 700, "replies": ("We have a quiet room on the second floor.",)}
RACY = HEALTHY | {"race": Race(RaceAnchor.LINE_END, 450, 750, RaceEffect.MUTE)}
DEAF_AT_FIRST = HEALTHY | {"greeting_delay_ms": 60, "race": Race(RaceAnchor.GREETING, -500, 900, RaceEffect.MUTE)}
CUT_AT_THE_END = HEALTHY | {"voice": "en_US-john-medium", "race": Race(RaceAnchor.TURN_END, -350, -50, RaceEffect.MUTE)}
ONLY_WORDS = HEALTHY | {"race": Race(RaceAnchor.GREETING, 620, 900, RaceEffect.MUTE, RaceTrigger.WORDS)}
OWN = [{"say": "A room, please."}, {"expect": {"contains": "never said"}}, {"say": "On Friday."}, "hangup"]


def mute_in_call(number):
    def agent(call):
        race = Race(RaceAnchor.GREETING, -500, 5000, RaceEffect.MUTE) if call.index == number else None
        return behaviour_of(**HEALTHY, race=race)

    return agent


def slow_to_greet_at_first(call):
    return behaviour_of(**HEALTHY, greeting_delay_ms=300 if call.index else 1500)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("hunts")


@pytest.fixture(scope="module")
def hunted(folder):
    jobs = {
        "racy": Job(folder, "hunt", [RACY], scenarios=[scenario_of(OWN, time_limit="20s")], budget=30),
        "tool": Job(folder, "hunt", [lambda call: LookupAgent(call.index, race_ms=(500, 900))], budget=36),
        "end": Job(folder, "hunt", [CUT_AT_THE_END], budget=36),
        "healthy": Job(folder, "hunt", [slow_to_greet_at_first], budget=14),
        "once": Job(folder, "hunt", [mute_in_call(1)], budget=12),
        "cut short": Job(folder, "hunt", [mute_in_call(1)], budget=3),
        "leaves": Job(folder, "hunt", [HEALTHY | {"hangs_up_after": 5}], budget=14),
        "one sweep": Job(folder, "hunt", [HEALTHY | {"hangs_up_after": 4}], budget=5),
        "slow": Job(folder, "hunt", [HEALTHY | {"stop_ms": 250, "resumes_ms": 6000}], budget=8),
        "deaf": Job(folder, "hunt", [DEAF_AT_FIRST], budget=40),
        "words": Job(folder, "hunt", [ONLY_WORDS], budget=40),
        "mute": Job(folder, "hunt", [{"faults": {Fault.NEVER_REPLIES}}]),
    }
    return dict(zip(jobs, run_experiments(list(jobs.values())), strict=True))


def test_a_race_is_found_with_its_edges_and_confirmed_beside_controls(hunted):
    result = hunted["racy"]
    (window,) = result.windows
    assert (result.verdict, window.anchor, window.symptom) == ("fail", "line_end", "goes_mute")
    assert (window.low_ms, window.high_ms) == pytest.approx((450, 750), abs=50)
    assert (window.failed, window.tries, window.controls) == (5, 5, 3)
    assert len(result.calls) <= 30
    failures = [point.x for sweep in result.sweeps for own in sweep.points.values() for point in own if point.happened]
    assert 430 <= min(failures) <= max(failures) <= 770


def test_its_scenario_is_the_smallest_and_fails_until_the_race_is_mended(hunted, folder, tmp_path):
    result = hunted["racy"]
    (loaded,) = Library(tmp_path).scenarios(str(folder / result.id / result.windows[0].scenario))
    assert len(loaded.scenario.steps) == 2
    runs = [run_scenarios(tmp_path, [loaded], lambda _, own=own: behaviour_of(**own)) for own in (RACY, HEALTHY)]
    assert [run.result.verdict for run in runs] == ["fail", "pass"]


def test_a_race_in_a_tool_call_is_timed_from_it_whichever_cue_met_it(hunted):
    result = hunted["tool"]
    (window,) = result.windows
    assert (window.anchor, window.tool, result.loose_ends) == ("tool", "find_room", [])
    assert (window.low_ms, window.high_ms) == pytest.approx((500, 900), abs=50)
    assert any(each.design.follows.endswith("/tool find_room") for each in result.calls)


def test_its_scenario_does_not_pass_if_no_tool_call_is_reported(hunted, folder, tmp_path):
    result = hunted["tool"]
    (loaded,) = Library(tmp_path).scenarios(str(folder / result.id / result.windows[0].scenario))
    agents = (lambda _: LookupAgent(1, (500, 900)), lambda _: LookupAgent(1), lambda _: behaviour_of(**HEALTHY))
    verdicts = [run_scenarios(tmp_path, [loaded], each).result.verdict for each in agents]
    assert verdicts == ["fail", "pass", "inconclusive"]


def test_a_race_that_cuts_the_last_words_is_timed_from_where_they_would_have_ended(hunted):
    (window,) = hunted["end"].windows
    assert window.anchor == "turn_end"
    assert (window.low_ms, window.high_ms) == pytest.approx((-350, -50), abs=50)


def test_a_hunt_that_finds_nothing_says_what_it_could_have_missed(hunted):
    result = hunted["healthy"]
    assert (result.verdict, result.windows, result.loose_ends) == ("pass", [], [])
    assert {each.anchor for each in result.sweeps} == {"greeting", "line_end", "onset", "turn_end"}
    for sweep in result.sweeps:
        tried = sorted([sweep.from_ms, sweep.to_ms, *(each.x for own in sweep.points.values() for each in own)])
        widest = max(later - earlier for earlier, later in pairwise(tried))
        assert sweep.could_miss_for_any_cue_ms == widest <= sweep.could_miss_ms
    assert f"{max(each.could_miss_ms for each in result.sweeps):.0f} ms" in result.summary


def test_a_slow_first_greeting_does_not_keep_cues_from_the_start_of_the_later_ones(hunted):
    (greeting,) = (each for each in hunted["healthy"].sweeps if each.anchor == "greeting")
    assert min(each.x for own in greeting.points.values() for each in own) < 250


def test_the_calls_that_were_kept_back_search_between_the_greetings_interruptions_before_a_pass(hunted):
    (window,) = hunted["words"].windows
    assert (window.anchor, window.stimulus) == ("greeting", "interruption")
    assert 570 <= window.low_ms < window.high_ms <= 950


def test_a_failure_that_never_comes_back_is_no_window_but_is_told(hunted):
    result = hunted["once"]
    assert (result.verdict, result.windows) == ("pass", [])
    assert [each.why for each in result.loose_ends] == ["It did not happen again in 3 repeats."]


def test_a_failure_that_was_not_followed_up_does_not_pass(hunted):
    assert (hunted["cut short"].verdict, hunted["cut short"].windows) == ("inconclusive", [])


def test_an_agent_that_ends_every_long_call_has_no_race(hunted):
    assert (hunted["leaves"].verdict, hunted["leaves"].windows) == ("pass", [])


def test_a_hunt_that_left_a_moment_untried_does_not_pass(hunted):
    assert hunted["one sweep"].verdict == "inconclusive"
    assert "no cue was measured at" in hunted["one sweep"].summary


def test_a_dialogue_that_ends_the_call_is_left_out_so_that_the_plan_loads_again():
    closing = {"respond": [{"when": {"contains": "anything"}, "say": "No."}], "until": {"hangup": True}}
    survey = CallMaker(scenario_of([OWN[0], closing])).survey().scenario
    assert [step.verb for step in Scenario.model_validate_json(survey.model_dump_json()).steps] == ["say"] * 6


def test_an_agent_that_is_slow_to_resume_has_not_dropped_its_reply(hunted):
    assert (hunted["slow"].verdict, hunted["slow"].loose_ends) == ("pass", [])


def test_an_edge_at_the_start_of_the_call_is_left_open_after_a_few_calls(hunted):
    (window,) = hunted["deaf"].windows
    assert window.low_interval[0] is None
    aimed = Counter(call.design.aims[-1].setting for call in hunted["deaf"].calls if call.design.purpose == "edge")
    assert max(aimed.values()) <= 3


def test_an_agent_that_never_answers_is_not_hunted(hunted):
    assert (hunted["mute"].verdict, len(hunted["mute"].calls)) == ("inconclusive", 2)
