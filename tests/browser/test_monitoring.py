"""The dashboard's Runs, Failures and Schedules, on a service with a past."""

import re

import pytest
from playwright.sync_api import expect

from simulator.service.store import runs, tables
from tests.support.browser import go_back, scrolls_sideways
from tests.support.live import ONE_LINE
from tests.support.past_runs import (
    REFUSED,
    SECRET_PATH,
    end_a_call,
    ignores_the_caller,
    is_down,
    replies_in,
    service_with_a_past,
)

QUICK = {"response_latency_ms": "max<1000"}
OWN = {
    "name": "own",
    "cron": "7 8 * * *",
    "target": "prod",
    "scenarios": [
        "booking",
        {"name": "inline", "vars": {"time": "one"}, "steps": [{"say": "{{day}} {{time}} {{note}}"}]},
    ],
    "thresholds": ["answered: rate>=1"],
    "vars": {"day": "Friday", "note": "two\nlines", "time": "noon"},
    "labels": {"team": "voice"},
    "concurrency": 2,
    "seed": 5,
    "alert": {"to": "on-call", "confirm": 2, "repeat_after": "90m"},
}


@pytest.fixture(scope="module")
def past(tmp_path_factory):
    """The schedule "watch" passed twice, was down for three runs, passed twice, and is down again."""
    with service_with_a_past(tmp_path_factory.mktemp("monitoring")) as past:
        for hours in range(111, 100, -1):
            past.add(ignores_the_caller(), target="staging", thresholds=QUICK, hours_ago=hours)
        for at, is_up in enumerate((1, 1, 0, 0, 0, 1, 1, 0)):
            request = {"scenarios": ["booking", "refill"], "thresholds": QUICK, "schedule": "watch"}
            past.add(replies_in(500 + at) if is_up else is_down(), hours_ago=9 - at, **request)
            past.try_alerts("on-call")
        past.try_alerts("pager", "HTTP 500")
        past.add(ignores_the_caller(), target="staging", hours_ago=1)
        past.add(
            *[replies_in(1500)] * 7, *[replies_in(500)] * 3, scenarios=[ONE_LINE | {"name": "<b>x"}], thresholds=QUICK
        )
        yield past


@pytest.fixture
def service(past):
    """Each test leaves the past as it was."""
    newest = past.do(runs.page, {}, [], None, 1)[0].number
    yield past.service
    past.service.request("/v1/schedules/own", method="DELETE")
    past.do(lambda connection: connection.execute(tables.runs.delete().where(tables.runs.c.number > newest)))
    past.hear_the_worker(is_heard=True)


def stored(service):
    return {key: value for key, value in service.get("/v1/schedules/own").items() if key != "state"}


def excuse_refusals(page):
    """Chromium logs each as an error."""
    page.errors[:] = [each for each in page.errors if not re.search(r"status of 4\d\d", each)]


def test_runs_give_their_scenarios_and_cause_and_back_keeps_the_filter(page, service):
    page.goto(service.url)
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(
        re.compile("fail.*<b>x.*Was slow to reply.*10 calls: 7 broke a threshold, 3 passed")
    )
    page.get_by_label("Scenario").select_option("refill")
    expect(rows.locator("[data-label=Scenarios]")).to_have_text(["booking, refill"] * 8)
    page.get_by_label("Verdict").select_option("error")
    expect(rows).to_have_count(4)
    rows.first.get_by_role("link", name="Could not reach the agent").click()
    expect(page.get_by_role("link", name="JUnit")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Scenario")).to_have_value("refill")
    expect(rows).to_have_count(4)
    page.goto(f"{service.url}/#/runs?target=removed")
    expect(page.get_by_label("Target")).to_have_value("removed")
    page.get_by_role("link", name="Clear the filters").click()
    expect(rows).to_have_count(21)


def test_the_list_of_runs_is_live_and_a_filter_keeps_its_focus(page, service, past):
    page.goto(f"{service.url}/#/runs?target=staging")
    page.get_by_label("Verdict").focus()
    page.get_by_label("Verdict").select_option("error")
    expect(page.get_by_text("No run matches.")).to_be_visible()
    expect(page.get_by_label("Verdict")).to_be_focused()
    past.add(is_down(), target="staging", labels={"commit": "<u>abc"})
    expect(page.locator("tbody tr")).to_have_text([re.compile("error.*commit=<u>abc")])


def test_a_run_that_fills_marks_what_breaks_a_threshold_so_far_and_keeps_open_what_was_opened(page, service, past):
    past.do(runs.add, plan := past.plan(repeat=5, thresholds={"response_latency_ms": ["max<1000", "count>=5"]}))
    past.do(end_a_call, plan, replies_in(500))
    page.goto(f"{service.url}/#/runs/{plan.id}")
    expect(page.locator(".lead")).to_have_text("1 call: 1 passed. 4 more to come.")
    page.get_by_text("Every metric").click()
    past.do(end_a_call, plan, replies_in(1500))
    expect(page.locator(".lead")).to_have_text("2 calls: 1 broke a threshold, 1 passed. 3 more to come.")
    expect(page.get_by_text("The calls so far break 1 threshold.")).to_be_visible()
    expect(page.get_by_role("cell", name="response_latency_ms", exact=True)).to_be_visible()
    expect(page.get_by_text("Every metric")).to_be_focused()
    page.locator(".cause a.hear").click()
    expect(page.locator("main .badge").first).to_have_text("broke a threshold")
    go_back(page)
    page.get_by_role("button", name="Cancel the run").click()
    expect(page.locator("p", has_text="The run was cancelled.")).to_be_visible()
    page.get_by_role("link", name="Runs", exact=True).click()
    expect(page.locator(".run-list tbody tr").first.locator(".badge")).to_have_text(["fail", "cancelled"])


def test_failures_are_ranked_within_the_period_and_lead_to_every_run(page, service):
    page.goto(f"{service.url}/#/failures")
    counts, titles = page.locator(".run-count"), page.locator("tbody b")
    expect(counts).to_have_text(["12 runs", "4 runs", "1 run"])
    expect(titles).to_have_text(["Did not answer the caller", "Could not reach the agent", "Was slow to reply"])
    outage = page.locator("tbody tr").nth(1)
    expect(outage).to_contain_text(re.compile(f"{REFUSED}Check that the agent is running.*booking, refill"))
    outage.get_by_text("Show the runs").click()
    newest, *_, oldest = down = service.get("/v1/runs?verdict=error")["runs"]
    assert [each.get_attribute("href") for each in outage.locator(".run-links a").all()] == [
        f"#/runs/{run['id']}" for run in down
    ]
    assert [each.get_attribute("datetime")[:22] for each in outage.locator("td > time").all()] == [
        run["ended_at"][:22] for run in (newest, oldest)
    ]
    counts.first.click()
    expect(page.locator(".run-list b")).to_have_text(["Did not answer the caller"] * 12)
    page.go_back()
    expect(outage.locator(".run-links")).to_be_visible()
    page.get_by_label("Period").select_option("1")
    expect(counts).to_have_text(["4 runs", "1 run", "1 run"])
    page.locator("tr", has_text="Did not answer the caller").locator(".run-count").click()
    expect(page.locator(".notice")).to_contain_text("from the last day with the fault Did not answer the caller")
    expect(page.locator(".run-list tbody tr")).to_have_count(1)


def test_a_schedule_shows_its_outage_whom_it_alerts_and_that_it_is_from_the_config_file(page, service):
    page.goto(f"{service.url}/#/schedules")
    expect(page.locator(".schedule .notice")).to_contain_text("Could not reach the agent. Not passing since")
    expect(page.locator(".facts")).to_contain_text(re.compile("booking, refill.*Every 15 minutes.*the config file"))
    expect(page.locator(".alerts li")).to_have_text(
        [
            re.compile("on-call Slack arriving Last delivered"),
            "pager webhook not arriving HTTP 500. 5 alerts waiting. None has been delivered.",
        ]
    )
    page.get_by_role("link", name="watch").click()
    expect(page.locator(".summary .strip a.error")).to_have_count(4)
    chart = page.locator("figure", has_text="Response latency")
    expect(chart).to_contain_text("No figure in 4 runs: Could not reach the agent")
    gap, _ = (each.bounding_box() for each in chart.locator(".gap rect").all())
    dots = [each.bounding_box()["x"] for each in chart.locator(".dot.p50").all()]
    assert dots[1] < gap["x"] < gap["x"] + gap["width"] < dots[2]
    assert re.sub("[^ML]", "", chart.locator(".line.p50").get_attribute("d")) == "MLML"
    expect(page.get_by_text("from the service's config file")).to_be_visible()
    expect(page.get_by_role("link", name="Edit").or_(page.get_by_role("button", name="Pause"))).to_have_count(0)
    assert not re.search(f"{SECRET_PATH}|ringtest.yaml", page.locator("main").inner_html())


def test_a_schedule_that_passed_is_not_shown_so_with_no_worker_or_while_a_failure_is_confirmed(page, service, past):
    service.request("/v1/schedules", OWN)
    past.add(replies_in(500), schedule="own")
    page.goto(f"{service.url}/#/schedules/own")
    expect(page.locator("h1")).to_have_text("own pass")
    past.hear_the_worker(is_heard=False)
    page.reload()
    expect(page.locator("h1")).to_have_text("own not running")
    expect(page.locator(".notice")).to_contain_text("no schedule runs and no alert is sent")
    past.hear_the_worker(is_heard=True)
    failed = past.add(ignores_the_caller(), schedule="own")
    page.reload()
    expect(page.locator("h1")).to_have_text("own to be confirmed")
    expect(page.locator(".notice")).to_contain_text(re.compile("Did not answer the caller.*until another run confirms"))
    expect(page.get_by_role("link", name="See the run")).to_have_attribute("href", f"#/runs/{failed}")


def test_an_outage_is_a_gap_in_a_probes_trend_too(page, service):
    history = service.get("/v1/schedules/watch/history")
    for run in (each for each in history["runs"] if each["verdict"] == "pass"):
        run["probes"] = {"endpointing_ms": {"value": 700, "low": 650, "high": 750, "unit": "ms"}}
    page.route("**/history", lambda route: route.fulfill(json=history))
    page.goto(f"{service.url}/#/schedules/watch")
    chart = page.locator("figure", has_text="endpointing_ms")
    expect(chart).to_contain_text(re.compile("found in 4 of 8 runs.*No figure in 4 runs: Could not reach the agent"))
    expect(chart.locator(".gap")).to_have_count(2)


def test_a_schedule_is_made_under_a_free_name_and_deleted(page, service):
    assert service.request("/v1/schedules", OWN | {"name": "taken"})[0] == 201
    page.goto(f"{service.url}/#/schedules")
    page.get_by_role("link", name="New schedule").click()
    page.get_by_label("Name", exact=True).fill("taken")
    page.get_by_label("refill", exact=True).check()
    page.get_by_label("How often").select_option("Every hour")
    page.get_by_role("button", name="Create the schedule").click()
    expect(page.get_by_role("alert")).to_have_text("Name: is taken by another schedule")
    assert service.get("/v1/schedules/taken")["cron"] == OWN["cron"]
    service.request("/v1/schedules/taken", method="DELETE")
    page.get_by_label("Name", exact=True).fill("own")
    page.get_by_role("button", name="Create the schedule").click()
    expect(page.locator(".alerts")).to_contain_text("nobody is alerted")
    assert (stored(service)["scenarios"], stored(service)["cron"]) == (["smoke", "refill"], "0 * * * *")
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Delete this schedule").click()
    page.get_by_role("button", name="Delete", exact=True).click()
    expect(page.locator(".schedule h2 a")).to_have_text(["watch"])
    excuse_refusals(page)


def test_a_probe_is_scheduled_with_no_scenario_and_keeps_its_budget_when_edited(page, service):
    page.goto(f"{service.url}/#/schedules?new")
    page.get_by_label("Name", exact=True).fill("own")
    page.get_by_label("What to do").select_option("probe")
    page.get_by_role("button", name="Create the schedule").click()
    expect(page.locator(".facts")).to_contain_text("probe")
    service.request("/v1/schedules/own", {"budget": 9}, method="PATCH")
    before = stored(service)
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Thresholds").fill("endpointing_ms: min>=700")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    assert stored(service) == before | {"scenarios": [], "budget": 9, "thresholds": {"endpointing_ms": ["min>=700"]}}


def test_an_edit_changes_only_what_was_edited(page, service):
    service.request("/v1/schedules", OWN)
    before = stored(service)
    page.goto(f"{service.url}/#/schedules/own?edit")
    page.get_by_label("booking", exact=True).uncheck()
    page.get_by_label("pager").check()
    page.get_by_label("Variables").fill("day=Monday")
    page.get_by_label("Cron expression").fill("often")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Cron expression: is not a cron expression")
    page.get_by_label("Cron expression").fill(OWN["cron"])
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".alerts .tag")).to_have_text(["none sent yet"] * 2)
    assert stored(service) == before | {
        "scenarios": OWN["scenarios"][1:],
        "vars": {"day": "Monday", "note": "two\nlines"},
        "alert": before["alert"] | {"to": ["on-call", "pager"]},
    }
    excuse_refusals(page)


def test_a_save_from_an_older_page_is_refused_and_then_keeps_the_colleagues_change(page, service):
    service.request("/v1/schedules", OWN)
    page.goto(f"{service.url}/#/schedules/own?edit")
    for _ in range(2):
        page.get_by_label("Calls for each scenario").press("ArrowUp")
    service.request("/v1/schedules/own", {"repeat": 2, "target": "staging", "paused": True}, method="PATCH")
    theirs = stored(service)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text(
        "Target is now staging. Calls for each scenario is now 2, which your change would replace. It was paused."
    )
    assert stored(service) == theirs
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("button", name="Resume")).to_be_visible()
    assert stored(service) == theirs | {"repeat": 3}
    excuse_refusals(page)


def test_every_page_fits_a_phone(page, service):
    page.set_viewport_size({"width": 360, "height": 700})
    pages = {"runs": "Runs", "failures": "Failures", "schedules": "Schedules", "schedules/watch": "watch"}
    forms = {"schedules?new": "New schedule", "rulings": "Rulings", "start": "Start a run"}
    for address, heading in (pages | forms).items():
        page.goto(f"{service.url}/#/{address}")
        expect(page.locator("h1")).to_contain_text(heading)
        assert not scrolls_sideways(page)
        assert page.locator("#top nav").evaluate("nav => nav.scrollWidth <= nav.clientWidth")
