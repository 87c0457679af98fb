"""A message to a Slack incoming webhook. Its text is never read as markup, an emoji or a mention."""

import re
from html import escape

from more_itertools import constrained_batches
from yarl import URL

from simulator.backends.alerts.alert import Alert
from simulator.backends.posting import NEVER_TAKEN, Receipt, Receiver, Undelivered
from simulator.spec.config.alerts import SlackChannel
from simulator.transports.http import found_in

_LONGEST_HEADER, _LONGEST_SECTION = 150, 3000
_FINAL = (*NEVER_TAKEN, 403)  # a revoked URL or an admin's rule, which Slack says not to try again


async def post(channel: SlackChannel, alert: Alert) -> Receipt:
    token = URL(channel.url).name or channel.url
    webhook = Receiver(channel.url, channel.timeout, final_statuses=_FINAL, key=token)
    reply = await webhook.request("POST", body=_message(alert))
    if found_in(reply, "ok") is False:  # its Web API refuses with a 200
        said = webhook.reason_in(reply) or "no reason"
        raise Undelivered(f'Slack refused it ({said}). Check that "url" is an incoming webhook\'s.', may_retry=False)
    return Receipt()


def _message(alert: Alert) -> dict[str, object]:
    lines = [_escaped(f"• {line}", _LONGEST_SECTION - 1) + "\n" for line in alert.explanation if alert.reasons]
    blocks = [_plain("header", _escaped(alert.headline, _LONGEST_HEADER))]
    blocks += [_plain("section", "".join(each)[:-1]) for each in constrained_batches(lines, _LONGEST_SECTION)]
    blocks.append(_plain("section", _escaped(alert.facts)))
    if alert.run_url:
        link = f"<{_escaped(alert.run_url)}|The result>"
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": link}})
    notification = _escaped(" ".join([f"{alert.headline}.", *alert.explanation[:1], alert.facts]))
    return {"text": notification, "mrkdwn": False, "blocks": blocks}


def _plain(kind: str, text: str) -> dict[str, object]:
    return {"type": kind, "text": {"type": "plain_text", "text": text, "emoji": False}}


def _escaped(text: str, longest: int = _LONGEST_SECTION) -> str:
    text = escape(text, quote=False)
    return text if len(text) <= longest else re.sub(r"&\w*$", "", text[: longest - 1]) + "…"
