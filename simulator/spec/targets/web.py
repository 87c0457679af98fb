"""Agents that the user hosts on a WebSocket, on WebRTC or in a LiveKit room."""

import re
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, model_validator

from simulator.spec.loading.document import JsonObject, JsonText, OneOrMore, Strict, key_error
from simulator.spec.targets.base import Key, SampleRate, Target, WithHeaders
from simulator.spec.urls import check_web_url

_ICE_URL = r"(stun|turns?):[\w.-]+(:[0-9]{1,5})?(\?transport=(udp|tcp))?"


def _url_of(*schemes: str) -> AfterValidator:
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
    url: Annotated[str, _url_of("wss", "ws")] = Field(repr=False)
    sample_rate: SampleRate = 16_000

    @property
    def line_rates(self) -> list[int]:
        return [self.sample_rate]


class PipecatTarget(WithHeaders):
    only_framework: ClassVar = "pipecat"

    url: Annotated[str, _url_of("wss", "ws")] = Field(repr=False)
    sample_rate: SampleRate = 16_000


class CarrierTarget(WithHeaders):
    """The agent's end of a phone carrier's media stream."""

    url: Annotated[str, _url_of("wss", "ws")] = Field(repr=False)
    parameters: dict[str, str] = Field(default_factory=dict, repr=False)
    caller_id: str = "+15555550100"
    called: str = "+15555550199"

    @property
    def line_rates(self) -> list[int]:
        return [8000]


class TwilioTarget(CarrierTarget):
    environment: ClassVar = {"account_sid": ("TWILIO_ACCOUNT_SID",), "auth_token": ("TWILIO_AUTH_TOKEN",)}

    url: Annotated[str, _url_of("wss", "ws", "https", "http")] = Field(repr=False)
    account_sid: str = "AC" + "0" * 32
    auth_token: Key | None = None


class WhipTarget(WithHeaders):
    url: Annotated[str, _url_of("https", "http")] = Field(repr=False)
    ice_servers: OneOrMore[IceServer] = Field(default_factory=list)


class WebRtcTarget(WhipTarget):
    body: JsonObject = Field(default_factory=dict, repr=False)


class LiveKitTarget(Target):
    environment: ClassVar = {
        "api_key": ("LIVEKIT_API_KEY",),
        "api_secret": ("LIVEKIT_API_SECRET",),
        "agent_name": ("LIVEKIT_AGENT_NAME",),
    }

    url: Annotated[str, _url_of("wss", "ws", "https", "http")] = Field(repr=False)
    api_key: Key
    api_secret: Key
    agent_name: str | None = None  # with none, the server dispatches a worker that has no name
    metadata: JsonText = Field("", repr=False)  # of the agent's job
    participant_metadata: JsonText = Field("", repr=False)
    participant_kind: Literal["standard", "sip"] = "standard"
    attributes: dict[str, str] = Field(default_factory=dict, repr=False)

    @model_validator(mode="after")
    def _reaches_the_agent(self) -> Self:
        if self.metadata and not self.agent_name:
            raise key_error("metadata", 'goes with the dispatch, so it needs an "agent_name"')
        if "lk.simulator" in self.attributes:
            raise key_error("attributes", '"lk.simulator" makes an agent skip its audio')
        return self
