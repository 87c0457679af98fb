"""The collector's routes on the service, where a request may reach a process that does not hold its call."""

import sqlite3
from contextlib import closing

from twilio.request_validator import RequestValidator

from tests.far_ends.line import KEY
from tests.far_ends.targets import target
from tests.support import live
from tests.support.cluster import Cluster
from tests.support.reporting_agent import (
    TEN_CALLS,
    assert_each_has_its_own_tool_calls,
    export,
    naming_itself_in_each_way,
    new_trace,
    reporting_agent,
    root_span,
    tool_span,
)

API_TOKEN, TOKEN, OTHER_TOKEN = "the-api-token", "the-bots-token", "another-targets-token"
AS_THE_BOT = {"Authorization": f"Bearer {TOKEN}"}


class Deployment(Cluster):
    """An API, two workers of five calls each, and an agent that sends all its requests to the API."""

    def __enter__(self):
        port, self.replies, self.held = live.free_port(live.TCP), [], []
        naming_itself = naming_itself_in_each_way(f"http://127.0.0.1:{port}", self.replies)

        async def hold(call):
            self.held.append(call.id)
            await call.until_hung_up()

        urls = {"bot": reporting_agent(naming_itself, AS_THE_BOT), "held": reporting_agent(hold)}
        targets = {name: {"url": self.enter_context(url), "collector": {"token": TOKEN}} for name, url in urls.items()}
        targets["other"] = {"url": "ws://127.0.0.1:9", "collector": {"token": OTHER_TOKEN}}
        targets["phone"] = target("tel", "healthy", 9) | {"public_url": "https://tunnel.example.com"}
        self.configure(targets, service={"calls_per_worker": 5})
        self.api = self.start("api", "api", token=API_TOKEN, port=port)
        self.workers = [self.start(name, "worker", token=API_TOKEN) for name in ("one", "two")]
        return self

    def hold(self, calls):
        self.held.clear()
        scenario = TEN_CALLS | {"steps": [{"wait": "100s"}, {"say": "Good morning."}]}
        self.run_id = self.api.start_run(target="held", scenarios=[scenario], repeat=calls, concurrency=calls)
        live.wait_for(lambda: len(self.held) == calls and self._answered() == calls)
        return {"X-Ringtest-Call": self.held[0]}

    def _answered(self):
        return sum(any(self.folder.glob(f"**/calls/{each}/recording.wav")) for each in self.held)

    def hang_up(self):
        self.api.request(f"/v1/runs/{self.run_id}/cancel", {})
        return self.api.get(f"/v1/runs/{self.run_id}?wait=100")["calls"]

    def tape_of(self, call):
        return self.api.get(f"/v1/runs/{self.run_id}/calls/{call['id']}/tape.json")

    def gaps_in(self, call):
        tape = self.tape_of(call)
        return "".join(each["gap"] for each in tape["inside"]["tool_sources"]), tape["trace"]["gap"]


def send(process, *spans, headers=AS_THE_BOT):
    return process.request("/v1/traces", export(*spans), {"Content-Type": "application/json"} | headers)[0]


def test_the_collector_works_across_processes(tmp_path):
    """One cluster serves every step, since it is slow to start."""
    with Deployment(tmp_path) as service:
        a_request_gets_to_its_call_from_any_process_with_the_right_token(service)
        any_process_gives_twilio_the_twiml_of_a_call_that_it_does_not_hold(service)
        ten_calls_on_two_workers_never_get_each_others_tool_calls(service)
        what_names_no_call_is_a_gap_on_both_workers(service)
        a_worker_that_is_out_of_reach_gets_a_gap(service)


def a_request_gets_to_its_call_from_any_process_with_the_right_token(service):
    named, api = service.hold(1), service.api
    as_another = named | {"Authorization": f"Bearer {OTHER_TOKEN}"}
    for process in (api, *service.workers):
        assert process.request("/tools/look_up", {}, AS_THE_BOT) == (200, {"found": True})
        assert process.request("/tools/file", {}, named)[0] == 503  # with the service's own token
        assert process.request("/tools/file", {}, as_another)[0] == 410
        assert process.request("/tools/file", {}, {"Authorization": None})[0] == 401
        assert process.request("/metrics", None, AS_THE_BOT)[0] == 401
        assert process.request("/relay/calls", {})[0] == 403
    assert api.request("/v1/runs", {}, AS_THE_BOT)[0] == 401
    assert api.request("/tools/look_up", b"[]", AS_THE_BOT)[0] == 400
    assert send(api, tool_span("foreign"), headers=as_another) == 200
    assert send(api, tool_span("traced", trace := new_trace()), root_span(trace)) == 200
    [call] = service.hang_up()
    tape = service.tape_of(call)
    names = sorted(each["name"] for part in (tape, tape["trace"]) for each in part["inside"]["tool_calls"])
    assert (names, service.gaps_in(call)) == (["file"] * 3 + ["look_up"] * 4 + ["traced"], ("", ""))


def any_process_gives_twilio_the_twiml_of_a_call_that_it_does_not_hold(service):
    def ask(process, key):
        signature = RequestValidator(key).compute_signature(f"https://tunnel.example.com{path}", {"CallSid": "CA1"})
        return process.request(path, b"CallSid=CA1", {"Authorization": None, "X-Twilio-Signature": signature})

    path = "/twilio/a-call/twiml"
    for process in (service.api, *service.workers):
        status, twiml = ask(process, KEY)
        assert (status, b'<Stream url="wss://tunnel.example.com/twilio/a-call/stream"' in twiml) == (200, True)
        assert ask(process, "another token")[0] == 403


def ten_calls_on_two_workers_never_get_each_others_tool_calls(service):
    service.run_id = service.api.start_run(target="bot", scenarios=[TEN_CALLS], repeat=10, concurrency=10)
    calls = service.api.finished_run(service.run_id)["calls"]
    assert all(service.run_id in {line["run_id"] for line in each.logged("dialling")} for each in service.workers)
    assert {service.gaps_in(call) for call in calls} == {("", "")}
    assert_each_has_its_own_tool_calls(calls, service.replies)


def what_names_no_call_is_a_gap_on_both_workers(service):
    service.hold(6)
    assert service.api.request("/tools/look_up", {}, AS_THE_BOT)[0] == 409
    assert send(service.workers[0], tool_span("whose", trace := new_trace()), root_span(trace)) == 200
    gaps = [gap for call in service.hang_up() for gap in service.gaps_in(call)]
    assert ["named no call" in each for each in gaps] == [True] * 12


def a_worker_that_is_out_of_reach_gets_a_gap(service):
    named = service.hold(1)
    with closing(sqlite3.connect(service.folder / "shared.db", timeout=30)) as database, database:
        database.execute("UPDATE ringtest_workers SET url = ?", [f"http://127.0.0.1:{live.free_port(live.TCP)}"])
    assert send(service.api, tool_span("lost")) == 200
    assert service.api.request("/tools/look_up", {}, named)[0] == 503
    [call] = service.hang_up()
    assert ["could not pass a request on" in each for each in service.gaps_in(call)] == [True, True]
