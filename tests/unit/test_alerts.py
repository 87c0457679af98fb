"""What each alert channel is sent."""

import asyncio
import time
from datetime import UTC, datetime
from html import unescape

import pytest

from simulator.backends.alerts.alert import Alert
from simulator.backends.alerts.channels import send_alert
from simulator.backends.posting import Undelivered
from simulator.report.reasons import reasons_for
from simulator.runs.results.conclude import conclude
from simulator.scoring.records import Finding
from simulator.spec.config.alerts import GithubChannel, SlackChannel, WebhookChannel
from tests.support.http_server import http_server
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
    header = server.requests[0].body["blocks"][0]["text"]["text"]
    assert (146 < len(header) <= 150, header.endswith("&lt;…")) == (True, True)


def test_slack_gets_every_reason_whole_in_sections_that_it_takes_and_no_emoji():
    reasons = [f"{place} :100: {'a<b ' * 97}." for place in range(8)]
    long = alert("fail").model_copy(update={"reasons": reasons})
    with receiver(lambda _: {}) as server:
        asyncio.run(send_alert("on-call", SlackChannel(kind="slack", url=server.url), long, None))
    texts = [block["text"] for block in server.requests[0].body["blocks"]]
    assert all(0 < len(each["text"]) <= 3000 and each["emoji"] is False for each in texts)
    assert unescape("\n".join(each["text"] for each in texts[1:-1])) == "\n".join(f"• {each}" for each in reasons)


@pytest.mark.parametrize(
    ("status", "body", "error", "may_retry"),
    [
        (410, b"channel_is_archived", "HTTP 410: channel_is_archived", False),
        (403, b"action_prohibited", "HTTP 403: action_prohibited", False),
        (404, b"Cannot POST /services/hush", "HTTP 404: Cannot POST /services/***", False),
        (502, b"<html>Bad gateway</html>", "HTTP 502", True),
        (429, b"rate_limited", "HTTP 429: rate_limited", True),
        (200, b'{"ok": false, "error": "not_authed"}', "Slack refused it (not_authed)", False),
    ],
)
def test_slacks_reason_for_a_refusal_is_kept(status, body, error, may_retry):
    with http_server(lambda _: (status, body, {})) as server:
        channel = SlackChannel(kind="slack", url=f"{server.url}/services/hush")
        with pytest.raises(Undelivered) as failure:
            asyncio.run(send_alert("on-call", channel, alert("fail"), None))
    assert (str(failure.value).partition(". Check")[0], failure.value.may_retry) == (error, may_retry)


@pytest.mark.parametrize(
    ("status", "reply", "words"),
    [
        (422, {"message": "Validation Failed", "errors": [{"field": "name", "code": "invalid"}]}, "(name: invalid)"),
        (301, {"message": "Moved Permanently"}, "its new name"),
        (404, {"message": "Not Found"}, "the token has no access"),
    ],
)
def test_githubs_refusal_says_what_to_mend(status, reply, words):
    with receiver(lambda _: (status, reply)) as server:
        channel = GithubChannel(kind="github", repository="acme/agent", token="hush", base_url=server.url)
        with pytest.raises(Undelivered) as failure:
            asyncio.run(send_alert("issues", channel, alert("fail"), "1"))
    assert (words in str(failure.value), failure.value.may_retry) == (True, False)


def test_an_alert_names_the_cause_and_what_to_check_instead_of_the_thresholds_left_unmeasured():
    busy = call("error", counted=False, findings=[Finding(blame="network", at_ms=0, message="486 Busy Here.")])
    busy.end_reason = "rejected"
    assert reasons_for(conclude(plan_of(1, thresholds={"stop_latency_ms": "max<900"}), [busy])) == [
        "The call was refused. 486 Busy Here.",
        "Check the target's address and credentials, and look for this call in the agent's log.",
    ]
