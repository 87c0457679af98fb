"""Results by group: what counts as a miss, what is compared with what, and when a group is called worse."""

import math
import random
from itertools import combinations
from pathlib import Path

import pytest

from simulator.report.causes import causes_of
from simulator.report.junit import junit_xml
from simulator.report.markdown import markdown_summary
from simulator.report.terminal.run import plain_result
from simulator.runs.groups.comparison import groups_of
from simulator.runs.groups.significance import Permutations, level_for_each, permutation_test
from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import RunResult
from simulator.scoring.metrics import hearing
from simulator.scoring.records import Event
from simulator.spec.loading.library import BUILT_IN, Library
from tests.support.groups import LINES_AT_MS, battery_plan, calls_of, group, plan_for, run_of, worse_in
from tests.unit.test_wording import readings

STEPS = {"steps": [{"say": "Hello."}]}


def misheard_if(tag, *values):
    return lambda call: {"heard_word_error": 0.5 * (call.tags.get(tag) in values)}


def test_the_battery_runs_only_by_its_name():
    assert battery_plan().size == 48
    assert "callers" not in {each.scenario.name for each in Library(BUILT_IN).scenarios("batteries")}


def test_an_agent_that_treats_all_alike_passes_and_its_table_is_printed():
    result = run_of()
    assert (result.verdict, worse_in(result.groups)) == ("pass", [])
    assert {each.tag for each in result.groups} == {"all", "accent", "sex", "voice", "habit", "phone", "surroundings"}
    assert not any(each.also_differs_in for each in result.groups)
    assert "accent: british 4 100% (51-100) 0% (0-49) not measured" in " ".join(plain_result(result, Path()).split())
    assert "| ` accent: british ` | 4 | 100% (51-100) | 0% (0-49) | not measured |" in markdown_summary(result)
    assert RunResult.model_validate_json(result.document()).groups == result.groups


@pytest.mark.parametrize(
    ("tag", "value"),
    [("surroundings", "car at 10 dB"), ("phone", "muffled"), ("habit", "trails-off"), ("accent", "british")],
)
def test_the_one_group_that_is_misheard_is_named_and_fails_the_run(tag, value):
    result = run_of(misheard_if(tag, value))
    assert (result.verdict, worse_in(result.groups)) == ("fail", [(f"{tag}: {value}", "misheard")])
    (cause,) = causes_of(result)
    assert cause.title == "Misheard some callers more than others"
    assert cause.detail.startswith(f"{tag}: {value}: 100% of the lines of 4 voices were misheard, against 0%")
    assert cause.title in junit_xml(result).decode()


def test_noise_that_an_agent_fails_in_leaves_every_accent_and_sex_clean():
    result = run_of(lambda call: {"answered": int(call.noise is None)})
    assert worse_in(result.groups) == [
        (f"surroundings: {bed}", "answered") for bed in ("cafe at 15 dB", "car at 10 dB")
    ]
    assert {each.answered.rate for each in result.groups if each.tag not in ("all", "surroundings")} == {1}


def test_an_agent_that_fails_every_foreign_voice_is_found_though_no_one_accent_stands_out():
    result = run_of(lambda call: {"caller_cut_off": int(call.tags["accent"].endswith("-voice"))})
    assert worse_in(result.groups) == [("voice: foreign", "cut_off")]
    assert {each.cut_off.rate for each in result.groups if each.tag in ("habit", "phone", "surroundings")} == {0.5}


def test_more_calls_by_one_voice_neither_narrow_an_interval_nor_make_its_group_worse():
    result = run_of(lambda call: {"heard_word_error": float(call.voice == "kokoro:bm_george")}, battery_plan(repeat=10))
    british = group(result, "accent: british").misheard
    assert (british.rate, british.lines, british.interval) == (0.25, 80, (0.0456, 0.6994))
    assert worse_in(result.groups) == []


def test_chance_seldom_makes_a_group_worse_even_if_voices_differ_widely():
    chance, calls, alarms = random.Random(1), calls_of(battery_plan(), lambda call: {"heard_word_error": 0}), 0
    for _ in range(100):
        risks = {voice: chance.betavariate(0.3, 0.9) for voice in sorted({call.voice for call in calls})}
        for call in calls:
            for sample in call.samples:
                sample.value = float((chance.random() < risks[call.voice]) != (sample.metric == "answered"))
        alarms += bool(worse_in(groups_of(calls)))
    assert alarms <= 5


def test_noisy_personas_do_not_count_against_their_accent():
    plan = plan_for(STEPS, "accent=british,accent=hindi-voice")
    result = run_of(lambda call: {"answered": int(call.noise is None)}, plan)
    british = group(result, "accent: british")
    assert (british.voices, british.answered.rate) == (3, 1)


def test_groups_that_differ_in_something_else_too_are_not_compared():
    noisy = {"like": "accent=british", "noise": "cafe"}
    plan = plan_for(STEPS | {"matrix": {"persona": ["accent=us,surroundings=quiet", noisy]}, "groups": {}})
    result = run_of(lambda call: {"answered": int(call.noise is None)}, plan)
    british = group(result, "accent: british")
    assert (british.also_differs_in, british.answered.p_value) == (["surroundings"], None)
    assert "also differ from the others in surroundings" in plain_result(result, Path())


def test_a_sex_is_not_blamed_for_an_accent():
    def voices(accent, sex, numbers):
        return [{"name": f"n{n}", "voice": f"kokoro:af_{n}", "tags": {"accent": accent, "sex": sex}} for n in numbers]

    personas = [*voices("a", "male", range(9)), *voices("a", "female", [9])]
    personas += [*voices("b", "female", range(10, 19)), *voices("b", "male", [19])]
    result = run_of(misheard_if("accent", "a"), plan_for(STEPS | {"matrix": {"persona": personas}}))
    assert group(result, "sex: male").misheard.p_value < 0.001
    assert worse_in(result.groups) == [("accent: a", "misheard")]
    assert result.verdict == "pass"  # the scenario has no rule for its groups


def test_an_agent_that_mishears_everybody_fails():
    (cause,) = causes_of(run_of(lambda call: {"asked_again": 1}))
    assert cause.detail == "all callers: 100% of the lines of 16 voices were misheard, and max_misheard is 25%."


def test_without_evidence_mishearing_is_not_measured():
    result = run_of(lambda call: {"asked_again": 0})
    assert {each.misheard for each in result.groups} == {None}
    assert "Whether the agent misheard was not measured" in result.warnings[-1]


def test_a_limit_on_mishearing_does_not_pass_without_evidence():
    scenario = STEPS | {"matrix": {"persona": ["nurse", "landlord"]}, "groups": {"max_misheard": "25%"}}
    result = run_of(lambda call: {"asked_again": 0}, plan_for(scenario))
    (cause,) = causes_of(result)
    assert (result.verdict, result.warnings) == ("inconclusive", [])
    assert "Whether the agent misheard was not measured" in cause.detail


@pytest.mark.parametrize(("voices", "verdict"), [(2, "inconclusive"), (3, "pass")])
def test_groups_too_small_for_any_gap_to_show_do_not_pass(voices, verdict):
    personas = [
        {"name": f"{accent}{n}", "voice": f"kokoro:af_{accent}{n}", "tags": {"accent": accent.upper() if n else accent}}
        for accent in "ab"
        for n in range(voices)
    ]
    result = run_of(
        lambda call: {}, plan_for(STEPS | {"matrix": {"persona": personas}, "groups": {"none_worse": True}})
    )
    assert (result.verdict, group(result, "accent: a").voices) == (verdict, voices)


def test_an_agent_that_asks_some_callers_again_gives_a_lower_bound_for_all():
    result = run_of(lambda call: {"asked_again": int(call.tags["phone"] == "distant")})
    clear = group(result, "phone: clear").misheard
    assert (clear.rate, clear.is_lower_bound) == (0, True)
    assert worse_in(result.groups) == [("phone: distant", "misheard")]


@pytest.mark.parametrize(("heard", "rate"), [("It is 605-224.", 0), ("It is 605225.", 0.5)])
def test_one_wrong_digit_in_the_agents_transcript_is_a_mishearing(heard, rate):
    calls = calls_of(battery_plan(), lambda call: {"heard_word_error": 0.1})
    for call in calls:
        said = "It is 6 0 5 [pause 600ms] 2 2 4."
        call.events = [Event(step=1, kind="say", text=said, start_ms=LINES_AT_MS[1], agent_heard=heard)]
    assert groups_of(calls)[0].misheard.rate == rate


def test_a_group_that_was_never_measured_keeps_the_run_from_passing():
    result = run_of(lambda call: None if call.tags["phone"] == "muffled" else {})
    assert (result.verdict, causes_of(result)[0].verdict) == ("inconclusive", "inconclusive")
    assert result.scenarios[0].reason == "Nothing was measured for phone: muffled."


def test_the_battery_does_not_pass_with_nobody_to_compare():
    result = run_of(plan=plan_for("batteries/callers", "nurse"))
    assert (result.verdict, result.groups) == ("inconclusive", [])
    assert "no groups to compare" in causes_of(result)[0].detail


@pytest.mark.parametrize(("none_worse", "verdict"), [(True, "inconclusive"), (False, "pass")])
def test_groups_of_one_voice_do_not_show_that_none_is_worse(none_worse, verdict):
    scenario = STEPS | {"matrix": {"persona": ["nurse", "landlord"]}, "groups": {"none_worse": none_worse}}
    result = run_of(misheard_if("accent", "british"), plan_for(scenario))
    assert (result.verdict, group(result, "accent: british").misheard.rate) == (verdict, 1)


def test_scenarios_that_each_have_their_own_persona_have_no_groups():
    plan = plan_for([STEPS | {"persona": "nurse"}, STEPS | {"persona": "landlord"}])
    assert conclude(plan, calls_of(plan)).groups == []


def test_the_permutation_test_counts_every_split():
    own, others = [1, 0.5, 0.25], [0, 0, 0.5, 0.75, 0.25, 0]
    splits = [sum(each) >= sum(own) for each in combinations(own + others, 3)]
    assert permutation_test(own, others) == pytest.approx((sum(splits) / len(splits), 2 / math.comb(9, 3)))
    assert permutation_test([0, 0], [0, 0]) == (1, 1)


def test_only_tests_that_could_show_something_share_the_level():
    assert level_for_each([Permutations(0.5, 0.001)] * 10 + [Permutations(1, 1)] * 50) == 0.005


@pytest.mark.parametrize(
    ("reply", "asked_again", "wrong"),
    [
        ("That is 605-224.", [0], [0]),
        ("I have six oh five, two two four. Is that right?", [0], [0]),
        ("That is 605-244.", [0], [1]),
        ("That is 60524.", [0], [1]),
        ("The one that ends in 5224?", [0], []),
        ("Please call 555 0100.", [0], []),
        ("Sorry, could you repeat your number?", [1], []),
        ("I didn't catch that.", [1], []),
    ],
)
def test_what_a_reply_shows_of_the_agents_hearing(reply, asked_again, wrong):
    asked = "My number is 6 0 5 [pause 600ms] 2 2 4."
    assert readings(hearing.asked_again, reply, asked=asked) == asked_again
    assert readings(hearing.read_back_wrong, reply, asked=asked) == wrong


def test_a_language_with_no_words_for_asking_again_gives_no_sample():
    assert readings(hearing.asked_again, "Voisitko toistaa?", language="fi") == []
