"""Personas that are picked by their tags."""

import json

import pytest
import yaml

from simulator.api.options import listed_scenarios, load_scenarios
from simulator.cli.listing import list_built_in
from simulator.runs.plan.plan import plan_run
from simulator.service.planning import plan_from
from simulator.spec.config.config import load_config
from simulator.spec.config.run_request import RunOptions, RunRequest
from simulator.spec.errors import InputError
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library

OWN = {
    "ann": "tags: {team: sales, sex: female}",
    "bob": "tags: {team: sales, sex: male}\nnoise: cafe",
    "cy": "tags: {team: Support, sex: male}\nhabits: [trails-off, groups-digits]",
    "dora": "tags: {team: sales, sex: female}\nvoice: kokoro:ef_dora",
}
STEPS = {"steps": [{"say": "Taxi."}]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("library")
    (made / "personas").mkdir()
    for name, text in OWN.items():
        (made / "personas" / f"{name}.yaml").write_text(text)
    (made / "ringtest.yaml").write_text("targets: {bot: 'ws://127.0.0.1:9'}")
    return made


def loaded(folder, persona=None, variables=None, **keys):
    return load_scenarios(listed_scenarios(STEPS | keys, folder=folder), folder, variables or {}, persona)


def callers(folder, persona=None, variables=None, **keys):
    found = loaded(folder, persona, variables, **keys)
    assert [each.params["persona"] for each in found] == [each.scenario.persona.name for each in found]
    return [each.scenario.persona.name for each in found]


@pytest.mark.parametrize(
    ("selector", "names"),
    [
        ("team=sales", ["ann", "bob"]),
        ("team=sales, sex=male", ["bob"]),
        ("team=sales,team=support,sex=male", ["bob", "cy"]),
        ("TEAM=support", ["cy"]),
        ("team=sales,language=es", ["dora"]),
        ("team=sales,surroundings=quiet", ["ann"]),
        ("team=sales,surroundings=cafe", ["bob"]),
        ("team=support,habit=trails-off", ["cy"]),
    ],
)
def test_a_selector_calls_once_as_each_persona_that_matches(folder, selector, names):
    assert callers(folder, selector) == names


def test_built_in_personas_are_picked_too_and_the_rest_of_the_matrix_stays(folder):
    found = loaded(folder, "accent=british,sex=male", matrix={"persona": ["nobody"], "noise": ["none", "car"]})
    assert {(each.params["persona"], each.scenario.context.bed) for each in found} == {
        (name, bed) for name in ("landlord", "shopkeeper") for bed in ("none", "car")
    }


def test_only_personas_of_the_scenarios_own_language_are_picked(folder):
    assert callers(folder, "team=sales,sex=female") == ["ann"]
    in_spanish = load_scenarios(listed_scenarios(STEPS | {"persona": "spanish-driver"}), folder, {}, "team=sales")
    assert [each.scenario.persona.name for each in in_spanish] == ["dora"]


def test_in_a_runs_language_only_its_personas_are_picked(folder):
    def picked(selector, **keys):
        library = Library(folder, persona_for_all=selector, language="es")
        return [each.params["persona"] for each in library.scenario_in_place(Document(STEPS | keys), "call")]

    assert picked("team=sales") == ["dora"]
    assert picked(None, matrix={"persona": [{"like": "ann"}, {"like": ["bob", "team=sales"]}]}) == ["dora"]
    with pytest.raises(InputError, match="no persona that speaks es has team=support"):
        picked("team=support")


def test_a_matrix_takes_selectors_beside_names_and_calls_as_nobody_twice(folder):
    assert callers(folder, matrix={"persona": ["team=sales", "bob", "team=support,team=sales"]}) == ["ann", "bob", "cy"]


def test_a_persona_by_name_replaces_a_matrix_of_selectors(folder):
    (only,) = loaded(folder, "cy", matrix={"persona": ["team=nobody"]})
    assert (only.scenario.persona.name, only.params) == ("cy", {})


def test_like_changes_each_persona_that_it_names_and_keeps_the_rest(folder):
    entry = {"like": ["bob", "team=support"], "phone": "muffled", "tags": {"shift": "night"}}
    bob, cy = (each.scenario.persona for each in loaded(folder, matrix={"persona": [entry]}))
    assert (bob.name, bob.phone, bob.noise.bed) == ("bob + phone: muffled", "muffled", "cafe")
    assert (cy.habits, cy.tags) == (
        ["trails-off", "groups-digits"],
        {"team": "Support", "sex": "male", "shift": "night"},
    )


def test_one_call_of_a_selector_can_be_placed_again(folder):
    plan = plan_run("bot", load_scenarios(["smoke"], folder, {}, "team=sales"), RunOptions(), Document({}))
    assert plan.named_by == {"smoke": ["smoke", "--persona", "team=sales"]}
    assert callers(folder, "team=sales", {"persona": "bob"}) == ["bob"]


@pytest.mark.parametrize(
    ("selector", "message"),
    [
        ("taem=sales", 'unknown tag "taem". Did you mean "team"?'),
        ("zodiac=leo", "Choose from: accent, habit, language, phone, sex, surroundings, team."),
        ("team=legal", "no persona has team=legal. Choose from: sales, support."),
        ("team=support,sex=female", "With team=support, sex can be: male."),
        ("accent=native,sex=male", "speak de, es, hi, it, ja, pt. If the scenario is in another language, add"),
        ("team=", '"team=" is not TAG=VALUE'),
        ("team=sales,ann", '"ann" is not TAG=VALUE'),
    ],
)
def test_a_selector_that_picks_nobody_says_what_there_is(folder, selector, message):
    with pytest.raises(InputError) as error:
        loaded(folder, selector)
    assert str(error.value).startswith("--persona: ")
    assert message in str(error.value)


@pytest.mark.parametrize(
    ("entry", "message"),
    [("team=legal", "no persona has"), ("{like: anne}", 'Did you mean "ann"'), ("{like: ann, pace: 9}", "pace: must")],
)
def test_an_error_in_a_matrix_names_the_line_of_its_entry(folder, tmp_path, entry, message):
    file = tmp_path / "call.yaml"
    file.write_text(f"matrix:\n  persona:\n    - sex=male\n    - {entry}\n{yaml.dump(STEPS)}")
    with pytest.raises(InputError, match=rf"call.yaml:4: .*{message}"):
        Library(folder).scenario_file(file)


def test_what_has_one_caller_takes_a_selector_that_picks_one(folder):
    assert Library(folder).persona("team=support").name == "cy"
    with pytest.raises(InputError, match="takes one persona, and team=sales picks 2: ann, bob"):
        Library(folder).persona("team=sales")


def test_a_request_to_the_service_takes_a_selector(folder):
    def planned(persona):
        request = Document({"target": "bot", "scenarios": ["smoke", STEPS], "persona": persona})
        return plan_from(request.parse(RunRequest), request, load_config(folder / "ringtest.yaml"))

    assert [each["persona"] for each in planned("team=sales").params] == ["ann", "bob"] * 2
    assert [each.persona.name for each in planned("cy").scenarios] == ["cy", "cy"]
    for wrong in ("team=legal", "../ringtest.yaml", ""):
        with pytest.raises(InputError, match=r"^persona: "):
            planned(wrong)


def test_the_list_shows_tags_and_takes_a_selector(folder, capsys):
    list_built_in(True, "personas", "team=sales,sex=female", folder / "ringtest.yaml")
    listed = json.loads(capsys.readouterr().out)["personas"]
    assert [(each["name"], each["tags"]["language"]) for each in listed] == [("ann", "en"), ("dora", "es")]


def test_the_list_breaks_no_tag_in_a_narrow_terminal(folder, capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    list_built_in(False, "personas", "", folder / "ringtest.yaml")
    assert {"habit=trails-off+groups-digits", "language=es"} <= set(capsys.readouterr().out.split())
