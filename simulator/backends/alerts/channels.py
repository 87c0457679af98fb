"""Sends an alert. Its text is never read as markup or as a mention."""

from html import escape

from simulator.backends.alerts import github
from simulator.backends.alerts.alert import Alert
from simulator.backends.posting import Receipt, Receiver
from simulator.backends.webhook import post_signed
from simulator.spec.config.alerts import AlertChannel, GithubChannel, SlackChannel, WebhookChannel

_SLACK_SECTION = 2900  # of 3,000 characters
_SLACK_HEADER = 150


async def send_alert(name: str, channel: AlertChannel, alert: Alert, earlier_id: str | None) -> Receipt:
    """`earlier_id` is what the channel called this schedule's last alert."""
    if isinstance(channel, GithubChannel):
        return await github.file_or_update(channel, alert, earlier_id)
    if isinstance(channel, SlackChannel):
        await Receiver(channel.url, channel.timeout).request("POST", body=_for_slack(alert))
        return Receipt()
    assert isinstance(channel, WebhookChannel)
    message = {
        "type": "schedule.recovered" if alert.is_a_recovery else "schedule.failing",
        "timestamp": alert.ended_at.isoformat(),
        "data": alert.model_dump(mode="json"),
    }
    await post_signed(channel.url, channel.secret, channel.timeout, f"alert/{alert.run_id}/{name}", message)
    return Receipt()


def _for_slack(alert: Alert) -> dict[str, object]:
    def plain(kind: str, text: str, longest: int = _SLACK_SECTION) -> dict[str, object]:
        return {"type": kind, "text": {"type": "plain_text", "text": escape(text, quote=False)[:longest]}}

    blocks = [plain("header", alert.headline, _SLACK_HEADER)]
    if alert.reasons:
        blocks.append(plain("section", "\n".join(f"• {line}" for line in alert.explanation)))
    blocks.append(plain("section", alert.facts))
    if alert.run_url:
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": f"<{alert.run_url}|The result>"}})
    notification = escape(" ".join([f"{alert.headline}.", *alert.explanation[:1], alert.facts]), quote=False)
    return {"text": notification, "mrkdwn": False, "blocks": blocks}
