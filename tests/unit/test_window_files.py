"""The scenario files that a hunt writes."""

from simulator.experiments.records import RaceWindow
from simulator.runs.plan.rounds import plan_experiment
from simulator.runs.results.conclude import unjudged_result
from simulator.runs.results.window_files import copy_window_files, write_window_files
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.loading.library import Library
from simulator.spec.scenario.audio_files import with_each_file
from simulator.spec.targets import parse_target

TARGET = parse_target(Document({"url": "ws://127.0.0.1:9", "secrets": {"pin": "7391"}}))


def hunted(folder, text, windows=1):
    (source := folder / "source.yaml").write_text(text)
    plan = plan_experiment("hunt", [("a", TARGET)], Library(folder).scenario_file(source), RunOptions(), Document({}))
    edges = {"low_ms": 600, "high_ms": 760, "low_interval": (580, 600), "high_interval": (760, 780)}
    evidence = {"failed": 5, "tries": 5, "controls": 2, "call": plan.call(0).id, "at_ms": 0}
    what = {"anchor": "line_end", "symptom": "goes_mute", "stimulus": "murmur", "finding": "It went mute."}
    result = unjudged_result(plan, "finished")
    result.windows = [RaceWindow(**edges, **evidence, **what) for _ in range(windows)]
    write_window_files(plan, result, folder)
    return result


def test_a_folder_that_is_used_again_keeps_the_earlier_windows_apart(tmp_path):
    hunted(tmp_path, "steps: [{say: First.}]", windows=2)
    later = hunted(tmp_path, "steps: [{say: Second.}]")
    is_earlier = {file.stem: "First." in file.read_text() for file in (tmp_path / "windows").iterdir()}
    assert is_earlier == {"1": False, f"1-before-{later.id}": True, f"2-before-{later.id}": True}


def test_a_window_that_is_scored_again_keeps_its_own_file_when_another_has_gone(tmp_path):
    earlier = hunted(tmp_path, "steps: [{say: Hello.}]", windows=2)
    del earlier.windows[0]
    again = earlier.model_copy(deep=True)
    copy_window_files(earlier, tmp_path, again, tmp_path)
    assert again.windows[0].scenario == "windows/2.yaml"


def test_a_file_loads_again_without_the_secrets_that_were_typed_in_its_source(tmp_path):
    text = "{setup: seed, vars: {pin: '7391', day: Friday}, history: [{caller: It is 7391}], steps: [{dtmf: '7391'}]}"
    file = tmp_path / hunted(tmp_path, text).windows[0].scenario
    (loaded,) = Library(tmp_path).scenario_file(file)
    assert "7391" not in file.read_text()
    assert (loaded.scenario.vars, loaded.scenario.steps[0].text) == ({"day": "Friday"}, "{{secrets.pin}}")


def test_a_tools_data_is_never_taken_for_an_audio_file():
    data = {"tools": {"play": {"returns": {"audio": "a/b"}}}, "steps": [{"expect": {"args": {"sound": "a/b"}}}]}
    assert with_each_file(data, str.upper) == data
