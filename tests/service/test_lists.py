"""What the lists of runs, failures and schedules say, on each database."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from simulator.backends.alerts.alert import Alert
from simulator.scoring.records import Finding, Speech
from simulator.service.digests import DigestBacklog
from simulator.service.store import posts, runs, schedules, tables
from tests.support.live import ONE_LINE
from tests.support.past_runs import (
    REFUSED,
    SECRET_PATH,
    ignores_the_caller,
    is_down,
    omits,
    replies_in,
    service_with_a_past,
)

QUICK = {"response_latency_ms": "max<1000"}
BOTH = ["booking", "refill"]
SCHEDULE = {"name": "own", "cron": "@daily", "target": "prod", "scenarios": ["booking"]}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def shared(request, tmp_path_factory):
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    with service_with_a_past(tmp_path_factory.mktemp("lists"), postgres) as past:
        yield past


@pytest.fixture
def past(shared):
    def forget(connection):
        connection.execute(tables.runs.delete())
        connection.execute(tables.schedules.delete())
        shared.context.timetable.register(connection, 0)

    shared.do(forget)
    return shared


def ids_at(past, query):
    return [run["id"] for run in past.service.get(f"/v1/runs?{query}")["runs"]]


def failures_in(past, query=""):
    return past.service.get(f"/v1/failures?{query}")["failures"]


def test_runs_name_their_scenarios_and_are_filtered_by_a_whole_name(past):
    both = past.add(replies_in(500), scenarios=["refill", "booking"])
    odd = past.add(replies_in(500), scenarios=[ONE_LINE | {"name": 'Booking "%ü'}])
    one = past.add(replies_in(500))
    listed = past.service.get("/v1/runs")["runs"]
    assert [run["scenarios"] for run in listed] == [["booking"], ['Booking "%ü'], ["refill", "booking"]]
    names = ("booking", "refill", "book", "Booking%20%22%25%C3%BC")
    assert [ids_at(past, f"scenario={name}") for name in names] == [[one, both], [both], [], [odd]]
    cursor = past.service.get("/v1/runs?scenario=booking&limit=1")["next"]
    assert ids_at(past, f"scenario=booking&cursor={cursor}") == [both]
    past.do(runs.delete, both)
    assert past.service.get("/v1/choices")["scenarios_in_runs"] == ['Booking "%ü', "booking"]


def test_the_calls_that_broke_a_threshold_are_not_counted_as_passes(past):
    past.add(replies_in(1500), replies_in(500), replies_in(1400), thresholds=QUICK, schedule="watch")
    (run,) = past.service.get("/v1/runs")["runs"]
    assert run["outcome"] == {
        "calls": {"broke_threshold": 2, "pass": 1},
        "summary": "3 calls: 2 broke a threshold, 1 passed",
        "cause": "Was slow to reply",
        "other_causes": 0,
    }
    alert = Alert.model_validate_json(past.do(posts.page, {}, None, 1)[0].alert)
    assert (alert.headline, alert.calls) == ("ringtest: watch fails: Was slow to reply", run["outcome"]["summary"])


def test_the_page_of_a_run_gives_the_same_advice_as_its_alert(past):
    trouble = Finding(blame="network", at_ms=0, message="No audio came for 2 s.")
    speaks_again = ignores_the_caller() | {"agent_speech": [Speech(start_ms=at, end_ms=at + 9) for at in (0, 8000)]}
    speaks_again["findings"].append(trouble)
    run_id = past.add(speaks_again, schedule="watch")
    alert = Alert.model_validate_json(past.do(posts.page, {}, None, 1)[0].alert)
    assert past.service.get(f"/v1/runs/{run_id}/view")["causes"][0]["what_to_do"] == alert.what_to_do != trouble.message


def test_failures_are_counted_in_the_period_and_ranked_by_that_count(past):
    old, *_ = [past.add(replies_in(1500), thresholds=QUICK, hours_ago=hours) for hours in (90, 80, 70)]
    outages = [past.add(is_down(), hours_ago=hours) for hours in (5, 4)]
    recent = past.add(replies_in(1500), thresholds=QUICK, hours_ago=1)
    day, week = failures_in(past, "days=1"), failures_in(past, "days=7")
    assert [(each["title"], each["runs"]) for each in day] == [
        ("Could not reach the agent", 2),
        ("Was slow to reply", 1),
    ]
    assert [(each["about"], each["runs"]) for each in week] == [("response_latency_ms", 4), ("unreachable", 2)]
    assert [[run["id"] for run in each["latest_runs"]] for each in day] == [outages[::-1], [recent]]
    assert day[1]["first_seen"][:22] == past.service.get(f"/v1/runs/{old}")["ended_at"][:22]
    assert [len(ids_at(past, f"failure={day[1]['id']}&days={days}")) for days in (1, 7)] == [1, 4]
    assert failures_in(past, "target=staging") == []


def test_a_fault_with_its_thresholds_and_its_later_checks_is_one_row_in_any_scenario(past):
    past.add(ignores_the_caller(), scenarios=BOTH, thresholds=QUICK | {"answered": "rate>=1"})
    past.add(ignores_the_caller(), scenarios=[ONE_LINE | {"name": "own", "thresholds": QUICK}])
    (failure,) = failures_in(past)
    assert (failure["title"], failure["runs"]) == ("Did not answer the caller", 2)
    assert (failure["scenario"], failure["scenarios"]) == (None, ["booking", "own", "refill"])


def test_a_threshold_of_the_run_and_one_of_a_scenario_are_one_row(past):
    own = [ONE_LINE | {"name": "own", "thresholds": {"response_latency_ms": "p(90)<900"}}]
    for request in ({"thresholds": QUICK}, {}, {"thresholds": QUICK}):
        past.add(replies_in(1500), scenarios=own, **request)
    (failure,) = failures_in(past)
    assert (failure["scenario"], failure["runs"], len(failure["last"]["thresholds"])) == ("own", 3, 2)


def test_checks_of_other_scenarios_or_steps_and_other_targets_are_other_faults(past):
    past.add(omits("Friday", 1), omits("noon", 3), scenarios=BOTH)
    past.add(omits("Friday", 1))
    past.add(omits("Friday", 1), target="staging")
    first, *others = failures_in(past)
    assert (first["scenario"], first["last"]["message"], first["runs"]) == ("booking", 'Did not say "Friday".', 2)
    assert [each["runs"] for each in others] == [1] * 4


def test_an_outage_is_one_row_and_its_alert_leads_with_the_error_and_what_to_check(past):
    past.add(is_down(), is_down(), scenarios=BOTH, thresholds=QUICK | {"answered": "rate>=1"}, schedule="watch")
    (failure,) = failures_in(past)
    assert (failure["last"]["message"], failure["scenarios"], failure["runs"]) == (REFUSED, BOTH, 1)
    alert = Alert.model_validate_json(past.do(posts.page, {}, None, 1)[0].alert)
    error, advice = alert.explanation
    assert (alert.headline, alert.calls) == (
        "ringtest: watch: Could not reach the agent",
        "4 calls: 4 ended in an error",
    )
    assert error.endswith(REFUSED)
    assert advice.startswith("What to do: Check that the agent is running")
    (run,) = past.service.get("/v1/schedules/watch/history")["runs"]
    assert (run["metrics"], run["outcome"]["cause"]) == ({}, "Could not reach the agent")


def test_rows_of_an_older_release_show_and_then_join_their_fault(past):
    unreadable, old, _ = (past.add(ignores_the_caller(), thresholds=QUICK, hours_ago=hours) for hours in (3, 2, 1))

    def as_that_release_left_it(connection):
        connection.execute(tables.runs.update().where(tables.runs.c.id.in_([old, unreadable])), {"outcome": None})
        connection.execute(tables.calls.update().filter_by(run_id=unreadable), {"result": "{}"})
        (kept,) = connection.execute(tables.failures.select().filter_by(run_id=old))
        connection.execute(tables.failures.delete().filter_by(run_id=old))
        for subject in (["booking", "answered"], ["booking", "expectation"], [None, "response_latency_ms"]):
            row = {"subject": json.dumps(subject), "sighting": json.dumps({"severity": "fail", "message": "Old."})}
            connection.execute(
                tables.failures.insert(), row | {"run_id": old, "target": "prod", "seen_at": kept.seen_at}
            )

    past.do(as_that_release_left_it)
    assert {(each["title"], each["scenario"]) for each in failures_in(past) if each["last_run_id"] == old} == {
        ("Answered", "booking"),
        ("Expectation", "booking"),
        ("Response latency", None),
    }
    asyncio.run(DigestBacklog(past.context.database).clear())
    assert [(each["title"], each["runs"]) for each in failures_in(past)] == [("Did not answer the caller", 3)]
    assert [run["outcome"] is None for run in past.service.get("/v1/runs")["runs"]] == [False, False, True]


def test_a_schedule_says_whether_each_channel_gets_its_alerts(past):
    def health():
        shown = past.service.get("/v1/schedules")["schedules"]
        assert SECRET_PATH not in json.dumps(shown)
        found = shown[0]["state"]["alerts"]
        return [(each["status"], each["error"], each["waiting"], bool(each["delivered_at"])) for each in found]

    assert health() == [("none_sent", None, 0, False)] * 2
    made = [past.add(is_down(), schedule="watch")]
    assert health() == [("sending", None, 1, False)] * 2
    past.try_alerts("on-call")
    past.try_alerts("pager", "HTTP 500")
    made.append(past.add(replies_in(500), schedule="watch"))
    assert health() == [("sending", None, 1, True), ("failing", "HTTP 500", 2, False)]
    past.try_alerts("on-call", "HTTP 404")
    past.try_alerts("pager")
    past.try_alerts("pager")
    assert health() == [("failing", "HTTP 404", 1, True), ("delivered", None, 0, True)]
    known = past.do(schedules.find, "watch").standing

    def store(standing):
        past.do(lambda connection: schedules.change(connection, "watch", standing=standing))

    store(schedules.AlertState().model_dump_json())  # as 0.1.0 left it
    assert health() == [("failing", "HTTP 404", 1, True), ("delivered", None, 0, True)]
    store(known)
    for run_id in made:
        past.do(runs.delete, run_id)
    assert health() == [("failing", "HTTP 404", 0, True), ("delivered", None, 0, True)]


def test_a_channel_that_has_left_the_config_file_is_failing_before_any_alert(past):
    definition = {"cron": "@daily", "target": "prod", "scenarios": ["booking"], "alert": "gone"}
    past.do(schedules.add, "own", json.dumps(definition), 0)
    (health,) = past.service.get("/v1/schedules/own")["state"]["alerts"]
    assert (health["channel"], health["kind"], health["status"]) == ("gone", None, "failing")


def test_a_change_from_an_older_revision_is_refused_and_changes_nothing(past):
    def send(method, body, revision):
        return past.service.request("/v1/schedules/own", body, {"If-Match": f'"{revision}"'}, method)

    first = past.service.request("/v1/schedules", SCHEDULE)[1]["state"]["revision"]
    second = send("PATCH", {"repeat": 2}, first)[1]["state"]["revision"]
    stale = [send("PATCH", {"repeat": 3}, first), send("PUT", SCHEDULE, first), send("DELETE", None, first)]
    assert ([status for status, _ in stale], past.service.get("/v1/schedules/own")["repeat"]) == ([412] * 3, 2)
    assert [send("DELETE", None, second)[0], send("PUT", SCHEDULE, second)[0]] == [204, 412]


def test_changes_to_different_keys_at_once_are_all_kept(past):
    past.service.request("/v1/schedules", SCHEDULE | {"thresholds": ["answered: rate>=1"]})
    changes = [{"thresholds": QUICK}, *({"labels": {f"l{each}": "x"}} for each in range(5))]
    with ThreadPoolExecutor(len(changes)) as pool:
        replies = pool.map(lambda body: past.service.request("/v1/schedules/own", body, method="PATCH")[0], changes)
    kept = past.service.get("/v1/schedules/own")
    assert (set(replies), len(kept["labels"]), len(kept["thresholds"])) == ({200}, 5, 2)
