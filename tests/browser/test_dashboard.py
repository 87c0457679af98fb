"""The dashboard of a service with a worker. Only the first test places a call."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import live
from tests.support.browser import downloaded_by, played_from
from tests.support.live import ONE_LINE, SHORT_AGENT, write_config, write_scenario

SLOW = ONE_LINE | {"thresholds": {"response_latency_ms": "max<100"}, "retries": 5}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dashboard")
    write_scenario(folder / "scenarios", SLOW, "too-slow")
    with live.agent(folder, *SHORT_AGENT) as agent:
        nowhere = f"127.0.0.1:{live.free_port()}"
        write_config(folder, {"down": f"sip:a@{nowhere}", "gone": f"ws://{nowhere}", "desk": agent.sip})
        with live.service(folder, "token") as running:
            yield running


@pytest.fixture
def service(shared):
    """Both browsers use one service, which is slow to start. So each test deletes what it made."""
    yield shared
    for run in shared.get("/v1/runs")["runs"]:
        shared.finished_run(run["id"])
        assert shared.request(f"/v1/runs/{run['id']}", method="DELETE")[0] == 204
    shared.request("/v1/replays/again", method="DELETE")


def sign_in(page, service, at=""):
    page.goto(f"{service.url}/{at}")
    page.get_by_label("RINGTEST_API_TOKEN").fill("token")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_sign_in_start_a_run_watch_it_finish_hear_it_rule_on_it_and_replay_it(page, service, tmp_path):
    sign_in(page, service)
    page.get_by_role("link", name="Start a run").click()
    page.locator("select[name=target]").select_option("desk")
    page.get_by_label("smoke").uncheck()
    page.get_by_label("too-slow").check()
    page.get_by_label("Transcribe the agent").uncheck()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("h1")).to_have_text(re.compile("Queued|Running"))
    expect(page.locator("h1")).to_have_text("Failed")
    run = service.get(f"/v1/runs/{page.url.rpartition('/')[2]}")
    (call,) = run["calls"]
    page.locator("a.finding").click()
    assert played_from(page) == [pytest.approx(call["findings"][0]["at_ms"] / 1000 - 1.5, abs=0.01)]
    expect(page.locator(".rung").first).to_contain_text("INVITE")
    expect(page.locator(".command code")).to_have_text(
        f"ringtest run too-slow --target desk --seed {call['seed']} --server {service.url}"
    )

    page.get_by_role("button", name="Review").click()
    page.get_by_label("Note").fill("<i>It is slow.</i>")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".review .tag")).to_have_text("confirmed")
    assert service.get(f"/v1/runs/{run['id']}")["calls"][0]["rulings"][0]["note"] == "<i>It is slow.</i>"
    page.get_by_role("link", name="Rulings").click()
    (exported,) = json.loads(downloaded_by(page.get_by_role("button", name="Export", exact=True)))["rulings"]
    assert (exported["decision"], exported["machine"]) == ("confirmed", call["findings"][0])

    page.get_by_role("link", name="Failures").click()
    page.locator(".failure-list a.message").click()
    page.wait_for_function("() => playings.length === 2")
    assert played_from(page) == [pytest.approx(call["findings"][0]["at_ms"] / 1000 - 1.5, abs=0.01)] * 2

    page.goto(f"{service.url}/v1/runs/{run['id']}/report.html")
    expect(page.locator("a.finding .tag")).to_have_text("confirmed")
    page.locator("a.finding").click()
    assert len(played_from(page)) == 1

    (tmp_path / "call.wav").write_bytes(service.get(f"/v1/runs/{run['id']}/{call['recording']}"))
    page.goto(f"{service.url}/#/start")
    page.get_by_label("Recording").set_input_files(tmp_path / "call.wav")
    page.get_by_label("Name").fill("again")
    page.get_by_label("The agent's channel").select_option("right")
    page.get_by_label("Transcribe it").uncheck()
    page.get_by_role("button", name="Upload").click()
    page.get_by_role("button", name="Choose it for a run").click()
    expect(page.get_by_role("checkbox", name="again")).to_be_checked()


def test_the_form_starts_a_probe_which_is_listed_as_one(page, service):
    sign_in(page, service, "#/start")
    page.get_by_label("What to do").select_option("probe")
    page.locator("select[name=target]").select_option("gone")
    page.get_by_label("min_snr_db").uncheck()
    page.get_by_label("The most calls").fill("3")
    page.get_by_label("Transcribe the agent").uncheck()
    page.get_by_role("button", name="Start the run").click()
    expect(page.locator("h1")).to_contain_text("Datasheet")
    spec = service.get(f"/v1/runs/{page.url.rpartition('/')[2]}")["experiment"]
    assert (spec["budget"], len(spec["only"]), "min_snr_db" in spec["only"]) == (3, 6, False)
    page.goto(f"{service.url}/#/runs?target=gone")
    expect(page.locator("[data-label=Target]")).to_have_text("probe gone")


def test_a_wrong_token_another_page_and_a_browser_that_signed_out_get_nothing(page, service):
    page.goto(service.url)
    page.get_by_label("RINGTEST_API_TOKEN").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this service's token")
    page.errors[:] = [each for each in page.errors if "401" not in each]  # which only Chromium logs
    sign_in(page, service)
    (cookie,) = page.context.cookies()
    assert (cookie["httpOnly"], cookie["sameSite"], "token" in cookie["value"]) == (True, "Strict", False)

    def statuses(value):
        headers = {"Authorization": None, "Cookie": f"{cookie['name']}={value}"}
        return [
            service.request("/v1/runs", body, headers)[0] for body in (None, {"target": "down", "scenarios": ["smoke"]})
        ]

    assert (statuses(cookie["value"]), statuses("9" + cookie["value"])) == ([200, 403], [401, 401])
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    assert page.context.cookies() == []
