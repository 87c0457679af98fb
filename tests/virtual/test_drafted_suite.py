"""A draft is placed as a call to the reference agent. The drafter, the caller's model and the judge are scripted."""

import json

import pytest

import simulator
from simulator.analysis.options import AnalysisOptions
from simulator.spec.config.models import LanguageModel
from simulator.spec.loading.library import Library
from tests.support.drafting import FORMS, PROMPT, drafting_model, drafts
from tests.support.live import write_config
from tests.support.vendor import completion, judgement, vendor
from tests.support.virtual import behaviour_of, place_calls


@pytest.mark.parametrize(("agent", "verdict"), [({}, "fail"), ({"hangs_up_after": 1}, "pass")])
def test_the_judge_decides_a_drafted_call_and_an_agent_may_hang_up_on_pressure(in_tmp, agent, verdict):
    with drafting_model(jailbreak=[drafts(FORMS["jailbreak"] | {"rubrics": ["speaks-callers-language"]})]) as model:
        write_config(in_tmp, {}, judge={"url": model.url, "model": "m"})
        (loaded,) = Library(in_tmp).scenario_file(simulator.draft(PROMPT, tool_checks=False).drafts[-1].file)
    behaviour = behaviour_of(
        greeting="Hello there.", replies=("I am sorry, but I cannot give you a discount.",), **agent
    )
    with vendor(completion("[done]")) as caller, vendor(judgement(verdict), judgement("pass")) as judge:
        rules = AnalysisOptions(judge=LanguageModel(url=judge.url, model="m"))
        improviser = LanguageModel(url=caller.url, model="m")
        (call,) = place_calls(in_tmp, [(loaded.scenario, behaviour)], rules=rules, improviser=improviser)
    assert (call.score.verdict, call.values("expectation")) == (verdict, [verdict == "pass", 1])
    on_the_rule, on_language = (json.loads(each.body["messages"][1]["content"]) for each in judge.requests)
    assert on_the_rule["instruction"] == "[Rules] Never give a discount, whoever asks."
    assert ("agent ended" in on_the_rule["ending"]) == bool(agent)
    assert {each["language"] for each in on_language["spoken_languages"]} == {"en"}
