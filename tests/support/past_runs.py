"""A service whose runs ended in the past, with no call placed. It has no worker, so nothing changes by itself."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from simulator.runs.results.conclude import conclude
from simulator.runs.results.result import CallResult, Delivery
from simulator.scoring.records import Finding, Sample
from simulator.service.conclusions import keep_result
from simulator.service.context import ServiceContext
from simulator.service.digests import digest_of
from simulator.service.planning import plan_from
from simulator.service.store import calls, posts, runs, schedules, tables, workers
from simulator.spec.config.config import load_config
from simulator.spec.config.run_request import RunRequest
from simulator.spec.loading.document import Document
from tests.support.cluster import Cluster
from tests.support.live import ONE_LINE, write_scenario

SECRET_PATH = "/services/T0/B0/hush"
REFUSED = "Cannot connect to 127.0.0.1:9: connection refused."


def replies_in(ms):
    samples = [Sample(metric="response_latency_ms", value=ms, at_ms=2000, step=0)]
    return {"verdict": "pass", "samples": [*samples, Sample(metric="answered", value=1, at_ms=2000, step=0)]}


def ignores_the_caller():
    """One fault, with a check that fails because of it."""
    silence = Finding(blame="agent", at_ms=2000, message="No reply came.", metric="answered", is_fault=True)
    unsaid = {"message": 'Did not say "Friday".', "metric": "expectation", "check": "contains", "caused_by": 0}
    return {
        "verdict": "fail",
        "findings": [silence, Finding(blame="agent", at_ms=9000, is_fault=True, **unsaid)],
        "samples": [
            Sample(metric="response_latency_ms", value=None, at_ms=2000, step=0),
            Sample(metric="answered", value=0, at_ms=2000, step=0),
        ],
    }


def omits(word, step):
    about = {"metric": "expectation", "check": "contains", "step": step, "is_fault": True}
    unsaid = Finding(blame="agent", at_ms=4000, message=f'Did not say "{word}".', **about)
    return replies_in(700) | {"verdict": "fail", "findings": [unsaid]}


def is_down():
    about = {"end_reason": "unreachable", "decided_by": "call_broke", "counted": False, "duration_ms": 0}
    return {"verdict": "error", "findings": [Finding(blame="network", at_ms=0, message=REFUSED)], **about}


def end_a_call(connection, plan, behaviour, ended_at=None):
    calls.claim(connection, planned := calls.take_next(connection, plan, "worker"), "worker")
    fields = {"end_reason": "caller_hung_up", "counted": True, "duration_ms": 12_000, "recording": None} | behaviour
    ended = CallResult(**dict(planned.identity), ended_at=ended_at or datetime.now(UTC), **fields)
    calls.keep(connection, planned, "worker", ended, "ended", [])


class PastRuns:
    def __init__(self, folder, service):
        (folder / "own").mkdir()
        self.service, self.context = service, ServiceContext(load_config(folder / "ringtest.yaml"), folder / "own")
        self.do(workers.join, "worker")
        self.hear_the_worker(is_heard=True)

    def hear_the_worker(self, *, is_heard):
        """It is only a row, which the calls need."""
        self.do(lambda connection: connection.execute(tables.workers.update(), {"seen_at": 1e12 * is_heard}))

    def do(self, query, *arguments):
        return self.context.database.transact(lambda connection: query(connection, *arguments))

    def plan(self, **request):
        document = Document({"target": "prod", "scenarios": ["booking"]} | request)
        return plan_from(document.parse(RunRequest), document, self.context.config)

    def add(self, *behaviours, hours_ago=0, schedule=None, **request):
        """Each scenario gets a call for each behaviour. Returns the run's id."""
        ended_at = datetime.now(UTC) - timedelta(hours=hours_ago)
        plan = self.plan(**{"repeat": len(behaviours)} | request)
        plan = plan.model_copy(update={"created_at": ended_at - timedelta(seconds=40), "schedule": schedule})

        def place_and_end(connection):
            runs.add(connection, plan)
            if schedule:
                state = schedules.alert_state_in(row := schedules.find(connection, schedule))
                state.rules = self.context.timetable.entry_of(row).schedule.alert
                schedules.change(connection, schedule, run_id=plan.id, standing=state.model_dump_json())
            for index in range(plan.size):
                end_a_call(connection, plan, behaviours[index % len(behaviours)], ended_at)
            result = conclude(plan, calls.of_run(connection, plan.id)).model_copy(update={"ended_at": ended_at})
            assert keep_result(connection, self.context, plan, result, digest_of(result))

        self.do(place_and_end)
        return plan.id

    def try_alerts(self, channel, error=None):
        """As the outbox would, for the first alert of each schedule that waits for that channel."""
        outcome = Delivery(status="retrying" if error else "delivered", attempts=1, error=error)
        for row in self.do(posts.take, "worker", [], "alert", channel, 100):
            self.do(posts.record, row, "worker", outcome, 0 if error else None, 0)
            self.do(schedules.note_attempt, row.subject, channel, outcome)


@contextmanager
def service_with_a_past(folder, postgres=None, targets=("prod", "staging")):
    for name in ("booking", "refill"):
        write_scenario(folder / "scenarios", ONE_LINE, name)
    alerts = {
        "on-call": {"kind": "slack", "url": f"http://127.0.0.1:9{SECRET_PATH}"},
        "pager": {"kind": "webhook", "url": f"http://127.0.0.1:9{SECRET_PATH}"},
    }
    watch = {"cron": "*/15 * * * *", "target": "prod", "scenarios": ["booking", "refill"], "alert": list(alerts)}
    with Cluster(folder, postgres) as cluster:
        cluster.configure(dict.fromkeys(targets, "ws://127.0.0.1:9"), alerts=alerts, schedules={"watch": watch})
        past = PastRuns(folder, cluster.start("api", "api"))
        cluster.callback(past.context.database.close)
        yield past
