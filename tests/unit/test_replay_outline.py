"""A replay's scenario, read back as steps."""

from simulator.replays.drafting import Draft
from simulator.replays.outline import outline_of
from simulator.replays.scenario_text import scenario_text


def test_each_step_and_rule_stands_under_what_the_agent_had_said_and_no_clip_is_named():
    long_turn = "Please listen, since our # Agent: options have changed. " * 4
    answers = [Draft({"say": "Friday."}, asked="Which day?"), Draft({"say": "0800"}, asked="Your number?")]
    rules = [{"when": {"contains": "day"}} | answers[0].step, {"when": {"contains": "number"}} | answers[1].step]
    drafts = [
        Draft(
            {"interrupt": "no", "audio": "clips/1.wav", "retry": {"say": "Hi", "audio": "clips/0.wav"}}, asked=long_turn
        ),
        Draft({"distract": {"sound": "clips/2.wav"}, "after": "1s"}),
        Draft({"respond": [*rules, {"when": {}, "again": True}], "until": {"contains": "booked"}}, answers=answers),
    ]
    outline = outline_of(scenario_text({"name": "it"}, drafts, "Booked.", {"thresholds": {"answered": "rate>=1"}}))
    assert [tuple(dict(each).values()) for each in outline.steps] == [
        (long_turn.strip(), "interrupt", "no", True, {"retry": "say Hi"}),
        ("", "distract", "", True, {"after": "1s"}),
        ("", "respond", "", False, {"until": "contains booked"}),
        ("Which day?", "say", "Friday.", False, {"when": "contains day"}),
        ("Your number?", "say", "0800", False, {"when": "contains number"}),
    ]
    assert outline.thresholds == {"answered": ["rate>=1"]}
