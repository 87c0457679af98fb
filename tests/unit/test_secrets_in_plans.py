"""A secret that was typed into a scenario, or given as a value, is said and is not stored."""

import re

import pytest

from simulator.runs.plan.plan import Plan
from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError
from simulator.spec.scenario.binding import bound
from tests.support.live import write_config
from tests.support.requests import plan_of_request

SECRETS = {"pin": "7395", "old": "1500", "word": "Rosebud", "desk": "5555550100"}


@pytest.fixture
def stored(in_tmp):
    """As another worker reads it."""
    target = {"url": "sip:{{user}}@127.0.0.1", "params": {"user": r"\w+"}}
    hooks = {"reset": {"url": "http://127.0.0.1:9/"}}
    write_config(in_tmp, {"it": target | {"secrets": SECRETS}, "open": target}, hooks=hooks)

    def plan(scenario, target="it", **request):
        body = {"target": target, "scenarios": [scenario], "vars": {"user": "a"}} | request
        planned = plan_of_request(body).model_copy(update={"id": "-"})
        text = planned.model_dump_json()
        rest = planned.model_dump_json(exclude={"created_at": True, "seed": True, "terms": {"__all__": {"stimulus"}}})
        assert target == "open" or not re.search(r"(?i)7\W*3\W*9\W*5|seven|siete|r\W*o\W*s\W*e\W*b|5550100", rest)
        return Plan.model_validate_json(text)

    return plan


@pytest.mark.parametrize(
    "step",
    [
        *({"say": f"It is {each}."} for each in ("7395", "7 3 9 5", "73-95", "73 [pause 1500ms] 95", "ROSEBUD")),
        *({"say": each} for each in ("seven three nine five", "seventy-three, ninety-five", "R, O, S, E, B, U, D")),
        {"dtmf": "7395#"},
        {"expect": {"contains": "7395", "not_contains": "rosebud", "matches": "^7395|7 3 9 5"}},
        {"expect": {"transfer": "+15555550100"}},
        {"respond": [{"when": {"contains": "PIN"}, "say": "7395"}], "until": {"contains": "done"}},
        {"interrupt": "No, 7395.", "revises": {"new": ["7395"], "old": ["1234"], "task": ["PIN"]}},
    ],
)
def test_a_line_or_a_check_comes_back_as_it_was_typed(stored, step):
    scenario = {"steps": [{"say": "Hello."}, step]}
    assert bound(stored(scenario).scenarios[0], SECRETS, {}) == stored(scenario, "open").scenarios[0]


def test_matrix_values_stay_apart_and_each_is_said(stored):
    codes = ["7395", "73 95", "Rosebud", "7396"]
    plan = stored({"matrix": {"code": codes}, "steps": [{"say": "It is {{code}}."}]})
    shown = [each["code"] for each in plan.params]
    assert (len(set(shown)), shown[0], shown[3]) == (4, "{{secrets.pin}}", "7396")
    assert next(iter(plan.terms.values())).matrix == {"code": shown}
    assert [bound(each, SECRETS, {}).steps[0].text for each in plan.scenarios] == [f"It is {each}." for each in codes]


def test_a_variable_a_label_a_name_and_a_target_s_param_hold_no_secret(stored):
    scenario = {"name": "pin 7395", "about": "Rosebud", "tags": {"pin": "7395"}, "setup": "reset"}
    scenario |= {"vars": {"code": "7395"}, "steps": [{"say": "{{code | digits}}"}]}
    plan = stored(
        scenario, vars={"user": "u7395"}, labels={"7395": "Rosebud"}, thresholds=["stop_latency_ms: max<1500"]
    )
    call = plan.call(0)
    assert bound(call.scenario, SECRETS, call.variables({})).steps[0].text == "7 3 9 5"
    assert plan.target_in(load_config(None)).url == "sip:u7395@127.0.0.1"
    assert (plan.options.labels, plan.options.thresholds) == ({"***": "***"}, {"stop_latency_ms": ["max<1500"]})


def test_a_refusal_does_not_quote_a_secret_and_a_lone_digit_cannot_be_asked_for(stored):
    with pytest.raises(InputError, match=r'"\*\*\*!" does not match'):
        stored({"steps": [{"say": "Hello."}]}, vars={"user": "7395!"})
    with pytest.raises(InputError, match="only be said as a whole"):
        stored({"steps": [{"say": "{{secrets.pin | part 1-1}}"}]})
