"""Signed POSTs to the user's own systems, as Standard Webhooks specifies."""

import json
import secrets
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime

from pydantic import SecretStr
from standardwebhooks.webhooks import Webhook

from simulator import __version__
from simulator.spec.config.hooks import Hook
from simulator.transports.base import CallFailed
from simulator.transports.http import Endpoint, Reply


def signed_headers(message_id: str, body: str, secret: SecretStr | None) -> dict[str, str]:
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": f"ringtest/{__version__}",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
    }
    if secret:
        headers["webhook-signature"] = Webhook(secret.get_secret_value()).sign(message_id, now, body)
    return headers


async def post_hook(hook: Hook, what: str, kind: str, data: Mapping[str, object]) -> Reply:
    """Posts only once, since a repeat could start a second call. Raises CallFailed."""
    body = json.dumps({"type": kind, "timestamp": datetime.now(UTC).isoformat(), "data": data})
    headers = signed_headers(f"msg_{secrets.token_hex(16)}", body, hook.secret)
    try:
        return await Endpoint(hook.url, headers, hook.timeout / 1000, advises=False).request(what, data=body.encode())
    except CallFailed as failure:
        if failure.ending.detail.startswith(what):
            raise
        raise CallFailed(replace(failure.ending, detail=f"{what} failed. {failure.ending.detail}")) from None
