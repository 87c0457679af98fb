"""The agent's end of a phone carrier's media stream."""

from base64 import b64decode
from typing import Annotated, ClassVar, Literal, Self
from urllib.parse import parse_qsl, urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field, SecretStr, model_validator

from simulator.spec.loading.document import JsonObject, key_error
from simulator.spec.targets.base import Key, WithHeaders
from simulator.spec.targets.web import url_of

PlivoContentType = Literal[
    "audio/x-mulaw;rate=8000", "audio/x-l16;rate=8000", "audio/x-l16;rate=16000", "audio/x-l16;rate=24000"
]
VonageContentType = Literal["audio/l16;rate=8000", "audio/l16;rate=16000", "audio/l16;rate=24000"]

_StreamOrWebhook = Annotated[str, url_of("wss", "ws", "https", "http")]


def exotel_rate_in(url: str) -> int:
    rate = dict(parse_qsl(urlsplit(url).query)).get("sample-rate", "8000")
    if rate not in ("8000", "16000", "24000"):
        raise ValueError("its sample-rate must be 8000, 16000 or 24000")
    return int(rate)


def _check_exotel_url(url: str) -> str:
    exotel_rate_in(url)
    return url


def _check_extra_headers(parameters: dict[str, str]) -> dict[str, str]:
    for name, value in parameters.items():
        if "=" in name or {",", ";"} & set(name + value):
            raise key_error(name, 'Plivo joins them with "=", "," and ";", so they cannot hold those')
    return parameters


def _check_base64(secret: SecretStr) -> SecretStr:
    try:
        b64decode(secret.get_secret_value(), validate=True)
    except ValueError:
        raise ValueError("must be in base64, as Genesys takes it") from None
    return secret


def _check_uuid(text: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError("must be a UUID") from None


class CarrierTarget(WithHeaders):
    url: Annotated[str, url_of("wss", "ws")] = Field(repr=False)
    parameters: dict[str, str] = Field(default_factory=dict, repr=False)
    caller_id: str = "+15555550100"
    called: str = "+15555550199"

    @property
    def is_a_webhook(self) -> bool:
        return self.address.startswith("http")

    @property
    def line_rates(self) -> list[int]:
        """It is a phone call, even where the carrier streams it at a higher rate."""
        return [8000]

    def _refuse_beside_a_webhook(self, content_type: str | None) -> Self:
        if content_type and self.is_a_webhook:
            raise key_error("content_type", "is for a wss:// URL. The webhook's reply gives its own.")
        return self


class TwilioTarget(CarrierTarget):
    environment: ClassVar = {"account_sid": ("TWILIO_ACCOUNT_SID",), "auth_token": ("TWILIO_AUTH_TOKEN",)}

    url: _StreamOrWebhook = Field(repr=False)
    account_sid: str = "AC" + "0" * 32
    auth_token: Key | None = None


class PlivoTarget(CarrierTarget):
    environment: ClassVar = {"auth_id": ("PLIVO_AUTH_ID",), "auth_token": ("PLIVO_AUTH_TOKEN",)}
    hints: ClassVar = {"sample_rate": 'is part of "content_type" for Plivo, as in audio/x-l16;rate=16000'}

    url: _StreamOrWebhook = Field(repr=False)
    parameters: Annotated[dict[str, str], AfterValidator(_check_extra_headers)] = Field(
        default_factory=dict, repr=False
    )
    auth_id: str = "MA" + "0" * 18
    auth_token: Key | None = None
    answer_method: Literal["POST", "GET"] = "POST"
    content_type: PlivoContentType | None = None

    @model_validator(mode="after")
    def _has_one_format(self) -> Self:
        return self._refuse_beside_a_webhook(self.content_type)


class ExotelTarget(CarrierTarget):
    hints: ClassVar = {"sample_rate": "goes in the stream's URL for Exotel, as in ?sample-rate=16000"}

    url: Annotated[_StreamOrWebhook, AfterValidator(_check_exotel_url)] = Field(repr=False)
    account_sid: str = "ringtest"


class VonageTarget(CarrierTarget):
    environment: ClassVar = {
        "api_key": ("VONAGE_API_KEY",),
        "application_id": ("VONAGE_APPLICATION_ID",),
        "signature_secret": ("VONAGE_SIGNATURE_SECRET",),
    }
    hints: ClassVar = {"sample_rate": 'is part of "content_type" for Vonage, as in audio/l16;rate=8000'}

    url: _StreamOrWebhook = Field(repr=False)
    api_key: str = Field("0" * 8, repr=False)  # it names the account, and opens nothing
    application_id: str = str(UUID(int=0))
    signature_secret: Key | None = None
    answer_method: Literal["GET", "POST"] = "GET"
    content_type: VonageContentType | None = None

    @model_validator(mode="after")
    def _has_one_format(self) -> Self:
        return self._refuse_beside_a_webhook(self.content_type)


class GenesysTarget(CarrierTarget):
    api_key: Key | None = None
    client_secret: Annotated[Key, AfterValidator(_check_base64)] | None = None
    organization_id: Annotated[str, AfterValidator(_check_uuid)] = str(UUID(int=0, version=4))
    language: str | None = None
    custom_config: JsonObject = Field(default_factory=dict, repr=False)

    @model_validator(mode="after")
    def _signs_with_a_key(self) -> Self:
        if self.client_secret and not self.api_key:
            raise key_error("client_secret", 'needs the "api_key" that it belongs to')
        return self
