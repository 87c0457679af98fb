"""What each alert channel is sent."""

import asyncio
import time
from datetime import UTC, datetime

import pytest

from simulator.backends.alerts.alert import Alert
from simulator.backends.alerts.channels import send_alert
from simulator.backends.posting import Undelivered
from simulator.report.reasons import reasons_for
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Finding
from simulator.spec.config.alerts import GithubChannel, SlackChannel, WebhookChannel
from tests.support.receivers import Github, receiver
from tests.support.results import call, plan_of

HOSTILE = "It said: <!channel> @octocat ```\n# Heading"


def alert(verdict, schedule="smoke", runs=1):
    moment = datetime(2026, 1, 2, 3, 4, tzinfo=UTC)
    return Alert(
        schedule=schedule,
        target="prod",
        verdict=verdict,
        run_id="r",
        run_url=None,
        ended_at=moment,
        failing_since=moment,
        runs_not_passed=runs,
        reasons=[] if verdict == "pass" else [HOSTILE],
    )


def test_a_github_issue_is_filed_once_updated_closed_on_recovery_and_filed_anew():
    github = Github()
    with receiver(github) as server:
        channel = GithubChannel(kind="github", repository="acme/agent", token="t", base_url=server.url)

        def send(alert, earlier=None):
            return asyncio.run(send_alert("issues", channel, alert, earlier)).remote_id

        assert [send(alert("fail")), send(alert("fail", "other"))] == ["1", "2"]
        assert send(alert("error", runs=2), "1") == "1"
        assert send(alert("error", runs=3)) == "1"  # as when the reply to the first was lost
        assert (github.issues[0]["title"], "3 runs" in github.issues[0]["body"]) == (
            "ringtest: smoke could not place or score a call",
            True,
        )
        send(alert("pass"), "1")
        assert ([each["state"] for each in github.issues], len(github.comments)) == (["closed", "open"], 1)
        assert send(alert("fail"), "1") == "3"
    assert HOSTILE in github.issues[2]["body"].split("````")[1]


@pytest.mark.parametrize(
    ("message", "remaining", "wait_s"),
    [("API rate limit exceeded", 0, 1800), ("You have exceeded a secondary rate limit", 9, 60), ("Forbidden", 9, 0)],
)
def test_github_is_left_alone_until_its_rate_limit_is_over(message, remaining, wait_s):
    limits = {"x-ratelimit-remaining": remaining, "x-ratelimit-reset": int(time.time()) + 1800}
    with receiver(lambda _: (403, {"message": message}, limits)) as server:
        channel = GithubChannel(kind="github", repository="acme/agent", token="hush", base_url=server.url)
        with pytest.raises(Undelivered) as failure:
            asyncio.run(send_alert("issues", channel, alert("fail"), None))
    assert (failure.value.may_retry, failure.value.retry_after_s) == (True, pytest.approx(wait_s, abs=20))


def test_the_agents_words_cannot_mention_anybody_on_slack():
    with receiver(lambda _: {}) as server:
        asyncio.run(send_alert("on-call", SlackChannel(kind="slack", url=server.url), alert("fail"), None))
    (post,) = server.requests
    assert post.body["text"].startswith("ringtest: smoke fails. It said")
    assert {block["text"]["type"] for block in post.body["blocks"]} == {"plain_text"}
    assert ("<!channel>" in str(post.body), "&lt;!channel&gt;" in str(post.body)) == (False, True)


def test_every_channel_gets_the_cause_first_then_what_to_do_and_then_the_calls():
    said = {
        "cause": "Could not reach the agent",
        "what_to_do": "Check the port.",
        "calls": "2 calls: 2 ended in an error",
    }
    reasons = ["Could not reach the agent. Refused.", "Check the port."]
    outage, github = alert("error").model_copy(update=said | {"reasons": reasons}), Github()
    with receiver(github) as issues, receiver(lambda _: {}) as server:
        for channel in (
            GithubChannel(kind="github", repository="acme/agent", token="t", base_url=issues.url),
            SlackChannel(kind="slack", url=server.url),
            WebhookChannel(kind="webhook", url=server.url),
        ):
            asyncio.run(send_alert("it", channel, outage, None))
    slack, webhook = (each.body for each in server.requests)
    headline = "ringtest: smoke: Could not reach the agent"
    facts = "Run r to prod: error. 2 calls: 2 ended in an error. Not passed: 1 run since 2026-01-02 03:04 UTC."
    assert [each["text"]["text"] for each in slack["blocks"]] == [
        headline,
        "• Refused.\n• What to do: Check the port.",
        facts,
    ]
    assert slack["text"].startswith(f"{headline}. Refused.")
    assert github.issues[0]["title"] == headline
    assert github.issues[0]["body"].splitlines()[3:6] == ["Refused.", "What to do: Check the port.", facts]
    assert said.items() <= webhook["data"].items()


def test_a_long_cause_is_cut_to_the_header_that_slack_takes():
    long = alert("fail", "s" * 64).model_copy(update={"cause": "<" * 120})
    with receiver(lambda _: {}) as server:
        asyncio.run(send_alert("on-call", SlackChannel(kind="slack", url=server.url), long, None))
    assert len(server.requests[0].body["blocks"][0]["text"]["text"]) == 150


def test_an_alert_names_the_cause_and_what_to_check_instead_of_the_thresholds_left_unmeasured():
    busy = call("error", counted=False, findings=[Finding(blame="network", at_ms=0, message="486 Busy Here.")])
    busy.end_reason = "rejected"
    assert reasons_for(conclude(plan_of(1, thresholds={"stop_latency_ms": "max<900"}), [busy])) == [
        "The call was refused. 486 Busy Here.",
        "Check the target's address and credentials, and look for this call in the agent's log.",
    ]
