"""One open issue for each schedule: filed when it stops passing, brought up to date, and closed on recovery."""

import re

from simulator.backends.alerts.alert import Alert
from simulator.backends.posting import Receipt, Receiver, Undelivered, id_in, records_in
from simulator.spec.config.alerts import GithubChannel
from simulator.transports.http import found_in

_GONE = (301, 404, 410)  # moved to another repository, or deleted
_RATE_LIMIT_WAIT_S = 60  # where it names none. It may ban a client that comes back sooner.
_ADVICE = {
    301: 'The repository has moved. Set "repository" to its new name.',
    404: 'Check "repository". GitHub also answers this if the token has no access to it.',
}


async def file_or_update(channel: GithubChannel, alert: Alert, earlier: str | None) -> Receipt:
    try:
        return await _file_or_update(channel, alert, earlier)
    except Undelivered as failure:
        if failure.status == 429 or (failure.status == 403 and "rate limit" in str(failure).lower()):
            failure.retry_after_s = failure.retry_after_s or _RATE_LIMIT_WAIT_S
        if advice := _ADVICE.get(failure.status):  # a newer alert must not wait behind this one
            raise Undelivered(f"{failure}. {advice}", may_retry=False, status=failure.status) from None
        raise


async def _file_or_update(channel: GithubChannel, alert: Alert, earlier: str | None) -> Receipt:
    token = channel.token.get_secret_value()
    # No X-GitHub-Api-Version: a version that has been retired gets a 410, and a request with none gets the oldest left.
    headers = {"Authorization": f"Bearer {token}", "Accept": "application/vnd.github+json"}
    issues = Receiver(f"{channel.base_url}/repos/{channel.repository}/issues", channel.timeout, headers, key=token)
    marker = f"<!-- ringtest schedule {alert.schedule} -->"
    number = await _open_issue(issues, marker, earlier)
    if alert.is_a_recovery:
        if number:
            await issues.request("POST", f"/{number}/comments", {"body": _text(alert)})
            await issues.request("PATCH", f"/{number}", {"state": "closed", "state_reason": "completed"})
        return Receipt(number)
    issue: dict[str, object] = {"title": alert.headline, "body": f"{marker}\n{_text(alert)}"}
    if number:
        await issues.request("PATCH", f"/{number}", issue)
        return Receipt(number)
    return Receipt(id_in(await issues.request("POST", "", issue | {"labels": channel.labels}), "number"))


async def _open_issue(issues: Receiver, marker: str, earlier: str | None) -> str | None:
    """The schedule's open issue. The newest are searched too, since an attempt's reply may have been lost."""

    def is_ours(issue: object) -> bool:
        return found_in(issue, "state") == "open" and str(found_in(issue, "body")).startswith(marker)

    try:
        if earlier and is_ours(await issues.request("GET", f"/{earlier}")):
            return earlier
    except Undelivered as failure:
        if failure.status not in _GONE:
            raise
    newest = records_in(await issues.request("GET", "?state=open&sort=created&direction=desc&per_page=100"))
    return next((id_in(issue, "number") for issue in newest if is_ours(issue) and "pull_request" not in issue), None)


def _text(alert: Alert) -> str:
    words = "\n".join([f"{alert.headline}.", *alert.explanation, alert.facts])
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", words)))
    link = f"\n\n[The result]({alert.run_url})" if alert.run_url else ""
    return f"{fence}text\n{words}\n{fence}{link}"
