"""Where a schedule's alerts go."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from simulator.spec.config.hooks import SigningSecret
from simulator.spec.loading.document import Strict
from simulator.spec.targets.base import Key
from simulator.spec.units import Timeout
from simulator.spec.urls import BaseUrl, HttpUrl


class AlertChannel(Strict):
    kind: str
    timeout: Timeout = 15_000.0


class WebhookChannel(AlertChannel):
    kind: Literal["webhook"]
    url: HttpUrl = Field(repr=False)
    secret: SigningSecret | None = None


class SlackChannel(AlertChannel):
    kind: Literal["slack"]
    url: HttpUrl = Field(repr=False)


def _check_repository(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", name, re.ASCII):
        raise ValueError("is not a repository. Write it like acme/voice-agent.")
    return name


class GithubChannel(AlertChannel):
    kind: Literal["github"]
    repository: Annotated[str, AfterValidator(_check_repository)]
    token: Key
    labels: list[str] = Field(default_factory=list)
    base_url: BaseUrl = "https://api.github.com"


CHANNEL_KINDS: dict[str, type[AlertChannel]] = {
    "webhook": WebhookChannel,
    "slack": SlackChannel,
    "github": GithubChannel,
}
