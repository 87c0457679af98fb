"""Agents that the user hosts on a WebSocket or on WebRTC."""

import re
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator

from simulator.spec.loading.document import JsonObject, OneOrMore, Strict, key_error
from simulator.spec.targets.base import SampleRate, WithHeaders
from simulator.spec.targets.rooms import NEEDS_DAILY, has_daily
from simulator.spec.urls import check_web_url

_ICE_URL = r"(stun|turns?):[\w.-]+(:[0-9]{1,5})?(\?transport=(udp|tcp))?"


def url_of(*schemes: str) -> AfterValidator:
    """Accepts these schemes, after any prefix such as "twilio+"."""

    def check(url: str) -> str:
        prefix = "".join(url.partition(":")[0].rpartition("+")[:2])
        return check_web_url(url, tuple(prefix + scheme for scheme in schemes))

    return AfterValidator(check)


def _check_ice_url(url: str) -> str:
    if not re.fullmatch(_ICE_URL, url) or re.match(r"stun.*\?|turns.*=udp", url):
        raise ValueError("is not a STUN or TURN address. Write it like stun:host:3478 or turn:host:3478.")
    return url


class IceServer(Strict):
    shorthand = "urls"

    urls: OneOrMore[Annotated[str, AfterValidator(_check_ice_url)]]
    username: str | None = None
    credential: SecretStr | None = None

    @model_validator(mode="after")
    def _turn_has_credentials(self) -> Self:
        if any(url.startswith("turn") for url in self.urls) and not (self.username and self.credential):
            raise key_error("urls", 'a TURN server needs a "username" and a "credential"')
        return self


class PcmTarget(WithHeaders):
    url: Annotated[str, url_of("wss", "ws")] = Field(repr=False)
    sample_rate: SampleRate = 16_000

    @property
    def line_rates(self) -> list[int]:
        return [self.sample_rate]


class PipecatTarget(WithHeaders):
    only_framework: ClassVar = "pipecat"

    url: Annotated[str, url_of("wss", "ws")] = Field(repr=False)
    sample_rate: SampleRate = 16_000


class WhipTarget(WithHeaders):
    url: Annotated[str, url_of("https", "http")] = Field(repr=False)
    ice_servers: OneOrMore[IceServer] = Field(default_factory=list)


class WebRtcTarget(WhipTarget):
    body: JsonObject = Field(default_factory=dict, repr=False)
    transport: Literal["webrtc", "daily", "livekit"] | None = None  # to ask Pipecat's start route for

    @model_validator(mode="after")
    def _can_use_its_transport(self) -> Self:
        if self.transport in ("daily", "livekit") and not urlsplit(self.url).path.endswith("/start"):
            raise key_error("transport", "is for Pipecat's start route, so the URL must end in /start")
        if self.transport == "daily" and not has_daily():
            raise key_error("transport", NEEDS_DAILY)
        return self
