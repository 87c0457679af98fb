"""Agents and speech models that a vendor hosts, and phone numbers."""

import re
from collections.abc import Collection
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from simulator.spec.loading.document import JsonObject, OneOrMore, key_error
from simulator.spec.scenario.tools import DELEGATION
from simulator.spec.targets.base import Key, SampleRate, Target
from simulator.spec.targets.rooms import NEEDS_DAILY, has_daily
from simulator.spec.targets.web import IceServer
from simulator.spec.urls import BaseUrl, WebSocketUrl


def _check_id(url: str) -> str:
    kind, _, name = url.partition(":")
    if not re.fullmatch(r"(models/)?\w[\w.:-]*" if kind == "gemini" else r"\w[\w.:-]*", name, re.ASCII):
        raise ValueError(f'needs the name or id after "{kind}:", with no slash or space')
    return url


def _check_number(number: str) -> str:
    digits = re.sub(r"[ ().-]", "", number)
    if not re.fullmatch(r"(tel:)?\+[1-9][0-9]{6,14}", digits):
        raise ValueError("is not a phone number with its country code. Write it like +15555550100.")
    return digits


def _check_bind(address: str) -> str:
    port = re.fullmatch(r"[\w.-]+:([0-9]{1,5})", address)
    if not port or not 0 < int(port[1]) < 65_536:
        raise ValueError("is not a host and port. Write it like 127.0.0.1:8080.")
    return address


def mappings_in(value: object) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def _variables(prefix: str) -> dict[str, tuple[str, ...]]:
    return {"api_key": (f"{prefix}_API_KEY",), "base_url": (f"{prefix}_BASE_URL",)}


class NamedTarget(Target):
    url: Annotated[str, AfterValidator(_check_id)]
    body: JsonObject = Field(default_factory=dict, repr=False)  # merged into the request that starts the call


class HostedTarget(NamedTarget):
    api_key: Key
    base_url: BaseUrl

    @property
    def key(self) -> str:
        return self.api_key.get_secret_value()


class HostedAgent(HostedTarget):
    variables: dict[str, str] = Field(default_factory=dict, repr=False)


class VapiTarget(HostedAgent):
    environment: ClassVar = _variables("VAPI")
    only_framework: ClassVar = "vapi"

    base_url: BaseUrl = "https://api.vapi.ai"
    sample_rate: SampleRate = 16_000


class RetellTarget(HostedAgent):
    environment: ClassVar = _variables("RETELL")
    only_framework: ClassVar = "retell"

    base_url: BaseUrl = "https://api.retellai.com"


class RetellWebTarget(RetellTarget):
    ice_servers: OneOrMore[IceServer] = Field(default_factory=list)  # for its gateway, before those that Retell names


class ElevenLabsTarget(HostedAgent):
    environment: ClassVar = _variables("ELEVENLABS")

    base_url: BaseUrl = "https://api.elevenlabs.io"


class BlandTarget(HostedAgent):
    environment: ClassVar = _variables("BLAND")

    base_url: BaseUrl = "https://api.bland.ai"
    stream_url: WebSocketUrl = "wss://stream-v2.aws.dc8.bland.ai/ws/connect/blandshared"
    sample_rate: SampleRate = 44_100


class PipecatCloudTarget(HostedAgent):
    environment: ClassVar = _variables("PIPECAT_CLOUD")
    only_framework: ClassVar = "pipecat"

    base_url: BaseUrl = "https://api.pipecat.daily.co"
    transport: Literal["webrtc", "daily"] = "webrtc"
    ice_servers: OneOrMore[IceServer] = Field(default_factory=list)  # on WebRTC, before those that it names

    @model_validator(mode="after")
    def _has_its_library(self) -> Self:
        if self.transport == "daily" and not has_daily():
            raise key_error("transport", NEEDS_DAILY)
        return self


class SpeechModel(NamedTarget):
    needs_tool_parameters: ClassVar[bool] = False  # it passes a tool only the arguments that are declared

    instructions: str | None = Field(None, repr=False)
    voice: str | None = None
    speaks_first: bool = False

    @property
    def declared_tools(self) -> dict[str, dict[str, Any]]:
        """The functions that `body` declares, by name."""
        return {str(each["name"]): each for each in mappings_in(self.body.get("tools")) if "name" in each}


class OpenAiTarget(SpeechModel, HostedTarget):
    environment: ClassVar = _variables("OPENAI")

    base_url: BaseUrl = "https://api.openai.com/v1"
    protocol: Literal["realtime", "live"] | None = None  # None: by the model's name

    @model_validator(mode="after")
    def _can_talk(self) -> Self:
        if not self.protocol and re.match(r"gpt-.*-transcribe|gpt-transcribe", self.address):
            raise key_error("url", "names a model that only transcribes. Name one that talks, such as gpt-live-1.2.")
        return self

    @property
    def is_live(self) -> bool:
        return self.protocol == "live" if self.protocol else "gpt-live" in self.address.lower()

    def backend_for(self, stand_ins: Collection[str]) -> str:
        """Who takes the tasks that a live model delegates. To OpenAI, a null `delegation` means the client."""
        if "delegation" not in self.body:
            return "client" if DELEGATION in stand_ins else "responses"
        given = self.body["delegation"] if isinstance(self.body["delegation"], dict) else {"type": "client"}
        named = (each for each in ("responses", "decisions") if each in given)
        return str(given.get("type") or next(named, "client" if DELEGATION in stand_ins else "responses"))


class GrokTarget(SpeechModel, HostedTarget):
    environment: ClassVar = _variables("XAI")

    base_url: BaseUrl = "https://api.x.ai/v1"


class GeminiTarget(SpeechModel, HostedTarget):
    environment: ClassVar = {
        "api_key": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "base_url": ("GEMINI_BASE_URL", "GOOGLE_GEMINI_BASE_URL"),
    }
    needs_tool_parameters: ClassVar = True

    base_url: BaseUrl = "https://generativelanguage.googleapis.com"

    @property
    def declared_tools(self) -> dict[str, dict[str, Any]]:
        """Gemini takes a key in either spelling."""
        lists = (
            group.get("functionDeclarations") or group.get("function_declarations")
            for group in mappings_in(self.body.get("tools"))
        )
        return {str(function.get("name")): function for each in lists for function in mappings_in(each)}


class PhoneTarget(Target):
    environment: ClassVar = {
        "account_sid": ("TWILIO_ACCOUNT_SID",),
        "auth_token": ("TWILIO_AUTH_TOKEN",),
        "caller_id": ("TWILIO_PHONE_NUMBER",),
        "public_url": ("RINGTEST_PUBLIC_URL",),
        "base_url": ("TWILIO_BASE_URL",),
    }

    url: Annotated[str, AfterValidator(_check_number)]
    account_sid: Annotated[str, Field(pattern=r"^AC[0-9a-fA-F]{32}$")]
    auth_token: Key
    caller_id: Annotated[str, AfterValidator(_check_number)]
    public_url: BaseUrl
    bind: Annotated[str, AfterValidator(_check_bind)] = "127.0.0.1:8080"  # the service uses its own port
    base_url: BaseUrl = "https://api.twilio.com"

    @property
    def line_rates(self) -> list[int]:
        return [8000]
