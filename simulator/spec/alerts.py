"""Where a schedule's alerts go."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from simulator.spec.document import Strict
from simulator.spec.hooks import SigningSecret
from simulator.spec.targets.base import Key
from simulator.spec.units import Milliseconds, at_least
from simulator.spec.urls import BaseUrl, HttpUrl


class Channel(Strict):
    kind: str
    timeout: Annotated[Milliseconds, at_least(100)] = 15_000.0


class WebhookChannel(Channel):
    kind: Literal["webhook"]
    url: HttpUrl = Field(repr=False)
    secret: SigningSecret | None = None


class SlackChannel(Channel):
    kind: Literal["slack"]
    url: HttpUrl = Field(repr=False)


def _check_repository(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w-]*/(?!\.+$)[\w.-]+", name, re.ASCII):
        raise ValueError("is not a repository. Write it like acme/voice-agent.")
    return name


class GithubChannel(Channel):
    kind: Literal["github"]
    repository: Annotated[str, AfterValidator(_check_repository)]
    token: Key
    labels: list[str] = Field(default_factory=list)
    base_url: BaseUrl = "https://api.github.com"


CHANNEL_KINDS: dict[str, type[Channel]] = {"webhook": WebhookChannel, "slack": SlackChannel, "github": GithubChannel}
