"""Rulings, sign-ins and repeated requests, on two API processes that share a database."""

import asyncio
import http.client
import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from simulator.service.http.access import Sessions
from simulator.service.store.tables import sign_ins
from tests.support.cluster import Cluster
from tests.support.live import ONE_LINE
from tests.support.stored_runs import FINDINGS, open_database, store_a_failed_run

TRANSCRIPT = b"Agent: Hello, how can I help?\nCaller: I would like a room.\nAgent: For when?\nCaller: Friday, please.\n"
AS_TEXT = {"Content-Type": "text/plain"}


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def cluster(request, tmp_path_factory):
    postgres = request.getfixturevalue("postgres") if request.param == "postgresql" else None
    with Cluster(tmp_path_factory.mktemp("api"), postgres) as made:
        made.configure({"desk": "sip:a@127.0.0.1:9"})
        made.both = [made.start(name, "api", token="token") for name in ("one", "two")]
        yield made


def send(service, method, path, body=None, **headers):
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    headers = headers if "Cookie" in headers else {"Authorization": "Bearer token"} | headers
    with closing(http.client.HTTPConnection(service.url.removeprefix("http://"), timeout=150)) as connection:
        connection.request(method, path, body and json.dumps(body), headers)
        reply = connection.getresponse()
        content = reply.read()
    is_json = "json" in reply.headers.get("Content-Type", "")
    return SimpleNamespace(status=reply.status, headers=reply.headers, body=json.loads(content) if is_json else content)


@pytest.fixture
def run(cluster):
    result = store_a_failed_run(cluster)
    findings = f"/v1/runs/{result.id}/calls/{result.calls[0].id}/findings"
    return SimpleNamespace(id=result.id, first=f"{findings}/0/ruling", second=f"{findings}/1/ruling")


def signed(rulings):
    return [(each["decision"], each["by"]) for each in rulings]


def test_a_program_that_sends_no_precondition_erases_nothing(cluster, run):
    one, two = cluster.both
    for service, decision, by in ((one, "confirmed", "A"), (two, "overruled", "B")):
        assert send(service, "PUT", run.first, {"decision": decision, "by": by}).body["by"] == by
    (call,) = one.get(f"/v1/runs/{run.id}")["calls"]
    assert (signed(call["rulings"]), signed(call["past_rulings"])) == ([("overruled", "B")], [("confirmed", "A")])
    assert [send(one, "DELETE", url).status for url in (run.first, run.first, run.second)] == [204] * 3
    assert signed(two.get(run.first)["history"]) == [("confirmed", "A"), ("overruled", "B"), ("withdrawn", "")]
    export = two.get(f"/v1/rulings?run_id={run.id}")
    assert (export["rulings"], two.get(f"/v1/runs/{run.id}")["calls"][0]["rulings"]) == ([], [])
    assert [each["machine"]["message"] for each in export["past_rulings"]] == [FINDINGS[0].message] * 3


def test_a_stale_ruling_or_withdrawal_is_refused_and_a_retry_is_not(cluster, run):
    one, two = cluster.both
    unruled, ours = send(one, "GET", run.first).headers["ETag"], {"decision": "confirmed", "by": "A"}
    first, retry = (send(service, "PUT", run.first, ours, If_Match=unruled) for service in cluster.both)
    assert (retry.status, retry.body, retry.headers["ETag"]) == (200, first.body, first.headers["ETag"])
    for stale in (unruled, "no tag"):
        assert send(two, "PUT", run.first, {"decision": "overruled"}, If_Match=stale).status == 412
        assert send(two, "DELETE", run.first, If_Match=stale).status == 412
    withdrawal = {"decision": "withdrawn", "by": "B"}
    assert send(two, "PUT", run.first, withdrawal, If_Match=f"W/{first.headers['ETag']}").status == 200
    assert send(two, "PUT", run.first, ours, If_Match=unruled).status == 412  # though no ruling stands, as then
    assert signed(one.get(run.first)["history"]) == [("confirmed", "A"), ("withdrawn", "B")]
    assert send(two, "PUT", run.second, withdrawal).status == 409


def test_of_saves_at_once_one_wins_and_with_no_precondition_all_are_kept(cluster, run):
    def at_once(url, **headers):
        def save(n):
            return send(cluster.both[n % 2], "PUT", url, {"decision": "confirmed", "by": str(n)}, **headers).status

        with ThreadPoolExecutor(12) as threads:
            return sorted(threads.map(save, range(12))), cluster.both[0].get(url)["history"]

    statuses, history = at_once(run.first, If_Match='"0"')
    assert (statuses, len(history)) == ([200] + [412] * 11, 1)
    statuses, history = at_once(run.second)
    assert (statuses, sorted(int(each["by"]) for each in history)) == ([200] * 12, list(range(12)))
    assert cluster.both[1].get(f"/v1/runs/{run.id}")["calls"][0]["rulings"][1] == history[-1]


def test_the_pages_of_an_export_hold_each_past_ruling_once(cluster, run):
    service = cluster.both[0]
    for by, url in zip("ABCDE", (run.first, run.second, run.second, run.first, run.first), strict=True):
        send(service, "PUT", url, {"decision": "confirmed", "by": by})
    newer = service.get(f"/v1/rulings?run_id={run.id}&limit=1")
    older = service.get(f"/v1/rulings?run_id={run.id}&limit=1&cursor={newer['next']}")
    names = [[each["by"] for each in page[key]] for key in ("rulings", "past_rulings") for page in (newer, older)]
    assert (names[:2], sorted(names[2] + names[3]), older["next"]) == ([["E"], ["C"]], ["A", "B", "D"], None)
    assert send(service, "DELETE", f"/v1/runs/{run.id}").status == 204
    assert service.get(f"/v1/rulings?run_id={run.id}")["past_rulings"] == []


def cookie_from(service):
    return send(service, "POST", "/session", {"token": "token"}).headers["Set-Cookie"].partition(";")[0]


def test_signing_out_ends_that_sign_in_on_every_process_and_no_other(cluster):
    one, two = cluster.both
    ours, theirs = cookie_from(one), cookie_from(one)

    def statuses():
        return [send(each, "GET", "/v1/runs", Cookie=cookie).status for cookie in (ours, theirs) for each in (one, two)]

    assert statuses() == [200] * 4
    assert send(two, "DELETE", "/session", Cookie=ours).status == 204
    assert statuses() == [401, 401, 200, 200]
    (database := open_database(cluster)).transact(lambda each: each.execute(sign_ins.update(), {"expires_at": 1}))
    database.close()
    assert statuses() == [401] * 4


def test_a_sign_in_outlasts_a_restart_and_not_a_new_token_whatever_the_cookie_is_called(cluster):
    database = open_database(cluster)

    async def lasts_with(token):
        reply = await Sessions(database, b"key", "old").sign_in(SimpleNamespace(cookies={}, headers={}))
        (cookie,) = reply.cookies.values()
        request = SimpleNamespace(cookies=SimpleNamespace(get=lambda name: cookie.value))
        return await Sessions(database, b"key", token).is_signed_in(request)

    assert [asyncio.run(lasts_with(token)) for token in ("old", "new")] == [True, False]
    database.close()


def test_a_browser_gets_the_sign_in_form_where_a_program_gets_a_problem(cluster, run):
    url, browser = f"/v1/runs/{run.id}/report.html", "text/html,application/xhtml+xml,*/*;q=0.8"
    page, problem = (send(cluster.both[0], "GET", url, Cookie="", Accept=each) for each in (browser, "*/*"))
    assert (page.status, b"<title>Sign in" in page.body, run.id.encode() in page.body) == (401, True, False)
    assert problem.body["status"] == 401


@pytest.mark.parametrize("kind", [{"scenarios": [ONE_LINE]}, {"experiment": "probe"}, {"experiment": "hunt"}])
def test_a_signed_in_page_that_asks_at_two_processes_at_once_starts_one_run(cluster, kind):
    label = kind.get("experiment", "run")
    body = {"target": "desk", "labels": {"kind": label}} | kind
    headers = {"Cookie": cookie_from(cluster.both[0]), "X_Ringtest_Page": "1", "Idempotency_Key": label}
    with ThreadPoolExecutor(2) as threads:
        replies = list(threads.map(lambda each: send(each, "POST", "/v1/runs", body, **headers), cluster.both))
    (run,) = cluster.both[0].get(f"/v1/runs?label=kind={label}")["runs"]
    assert [(each.status, each.body["id"]) for each in replies] == [(202, run["id"])] * 2


def test_an_upload_that_comes_again_gets_its_first_reply_and_a_deleted_replay_is_not_remembered(cluster):
    one, two = cluster.both
    headers = AS_TEXT | {"Idempotency-Key": "upload"}
    assert one.request("/v1/replays?persona=nobody", TRANSCRIPT, headers)[0] == 422  # which leaves the key free
    (status, made), again = (each.request("/v1/replays", TRANSCRIPT, headers) for each in (one, two))
    assert (status, again, two.get("/v1/replays")["replays"]) == (201, (201, made), [made["name"]])
    assert two.request("/v1/replays", TRANSCRIPT + b"Agent: Done.", headers)[0] == 409
    steps = two.get(url := f"/v1/replays/{made['name']}")["steps"]
    assert [(each["agent"], each["verb"], each["text"]) for each in steps] == [
        ("Hello, how can I help?", "say", "I would like a room."),
        ("For when?", "say", "Friday, please."),
    ]
    assert send(two, "DELETE", url).status == 204
    assert [one.request("/v1/replays", TRANSCRIPT, headers)[1]["name"]] == two.get("/v1/replays")["replays"]


def test_a_schedule_that_is_created_again_with_its_key_is_not_refused_as_taken(cluster):
    body = {"name": "leap", "cron": "0 9 29 2 *", "target": "desk", "scenarios": ["smoke"]}
    first, again = (send(each, "POST", "/v1/schedules", body, Idempotency_Key="leap") for each in cluster.both)
    assert (first.status, again.status, again.body) == (201, 201, first.body)
    assert again.headers["Location"] == "/v1/schedules/leap"
    assert send(cluster.both[0], "POST", "/v1/schedules", body, Idempotency_Key="another").status == 409
