"""What a service tells a page, what it tells a program, and what it stores."""

import io
import re
import wave

import numpy as np
import pytest

from tests.support import live
from tests.support.live import ONE_LINE, wait_for, write_config, write_scenario
from tests.support.sound import speech, write_wav

FROM_A_PAGE = {"X-Ringtest-Page": "1"}
NOT_FOR_A_PAGE = re.compile(r"--[a-z]|\b(GET|POST|PUT|PATCH|DELETE)\b|\w/\w|ringtest\.yaml(?!:\d)")


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = tmp_path_factory.mktemp("config")
    scenarios = {
        "broken": {"steps": [{"sya": "Hello."}]},
        "unset": {"steps": [{"say": "On {{day}}."}]},
        "judged": {"steps": [{"say": "Hello."}, {"expect": {"judge": "It greets."}}]},
        "secret": {"steps": [{"say": "It is {{secrets.pin}}."}]},
        "hooked": ONE_LINE | {"setup": "seed"},
        "twice": ONE_LINE | {"matrix": {"persona": ["cafe-regular"] * 2}},
        "silent": ONE_LINE | {"noise": "hum.wav"},
    }
    for name, scenario in scenarios.items():
        write_scenario(folder / "scenarios", scenario, name)
    write_wav(folder / "scenarios" / "hum.wav", np.zeros(16_000))
    down = f"sip:agent@127.0.0.1:{live.free_port()}"
    often = {"cron": "*/2 * * * * *", "target": "down", "scenarios": ["broken"]}
    write_config(folder, {"down": down}, schedules={"often": often})
    with live.service(tmp_path_factory.mktemp("elsewhere"), options=("--config", folder / "ringtest.yaml")) as running:
        yield running


@pytest.mark.parametrize(
    ("scenario", "for_a_page", "for_a_program"),
    [
        ("broken", 'scenarios[0]: broken.json:1: steps[0]: unknown step "sya"', "/scenarios/broken.json:1"),
        ("unset", "Add day=VALUE to the variables.", "--var day=VALUE"),
        ("judged", 'Set "judge" in the service\'s config file.', "ringtest.yaml: judge: {url:"),
        ("secret", "in the service's config file.", "--target"),
        ("hooked", "in the service's config file.", "in ringtest.yaml"),
        ("twice", "Ask for more calls for each scenario", "--repeat"),
    ],
)
def test_a_run_that_cannot_be_planned_is_refused_in_its_readers_terms(service, scenario, for_a_page, for_a_program):
    body = {"target": "down", "scenarios": [scenario]}
    page, program = (service.request("/v1/runs", body, headers)[1]["detail"] for headers in (FROM_A_PAGE, None))
    assert (for_a_page in page, NOT_FOR_A_PAGE.search(page), for_a_program in program) == (True, None, True), page


def wav_of(*channels):
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((len(channels), 2, 8000, 0, "NONE", ""))
        file.writeframes((np.stack(channels, axis=1) * 32767).astype("<i2").tobytes())
    return content.getvalue()


@pytest.mark.parametrize(
    ("gains", "query", "for_a_page", "for_a_program"),
    [
        ((1,), "", "Export each side on its own channel.", 'in its own file ("agent")'),
        ((1, 0), "", "Choose the agent's channel: left or right.", '"agent_channel": left or right'),
        ((1, 0), "&agent_channel=left", "Check which channel is the agent's.", 'Check "agent_channel".'),
        ((1, 0), "&name=smoke", "name: is taken by one of the service's scenarios.", "name: is taken"),
    ],
)
def test_so_is_a_recording_that_cannot_be_replayed(service, gains, query, for_a_page, for_a_program):
    url, audio = f"/v1/replays?transcribe=false{query}", wav_of(*(speech("Good morning.") * each for each in gains))
    page, program = (service.request(url, audio, headers)[1]["detail"] for headers in (FROM_A_PAGE, None))
    assert (for_a_page in page, NOT_FOR_A_PAGE.search(page), for_a_program in program) == (True, None, True), page
    assert NOT_FOR_A_PAGE.search(program) is None


def test_a_stored_error_is_for_a_page_whoever_started_the_run(service):
    rendered = service.finished_run(service.start_run(target="down", scenarios=["silent"]))
    assert re.fullmatch(r"\w[\w.]*: is silent, so it cannot be a noise bed", rendered["error"])
    tick, *_ = wait_for(lambda: service.get("/v1/runs?schedule=often&status=finished")["runs"])
    error = service.get(f"/v1/runs/{tick['id']}")["error"]
    assert ("broken.json:1" in error, NOT_FOR_A_PAGE.search(error)) == (True, None), error
