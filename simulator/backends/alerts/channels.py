"""Sends an alert. Its text is never read as markup or as a mention."""

from simulator.backends.alerts import github, slack
from simulator.backends.alerts.alert import Alert
from simulator.backends.posting import Receipt
from simulator.backends.webhook import post_signed
from simulator.spec.config.alerts import AlertChannel, GithubChannel, SlackChannel, WebhookChannel


async def send_alert(name: str, channel: AlertChannel, alert: Alert, earlier_id: str | None) -> Receipt:
    """`earlier_id` is what the channel called this schedule's last alert."""
    if isinstance(channel, GithubChannel):
        return await github.file_or_update(channel, alert, earlier_id)
    if isinstance(channel, SlackChannel):
        return await slack.post(channel, alert)
    assert isinstance(channel, WebhookChannel)
    message = {
        "type": "schedule.recovered" if alert.is_a_recovery else "schedule.failing",
        "timestamp": alert.ended_at.isoformat(),
        "data": alert.model_dump(mode="json"),
    }
    await post_signed(channel.url, channel.secret, channel.timeout, f"alert/{alert.run_id}/{name}", message)
    return Receipt()
