"""Where to call."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, SecretStr, model_validator
from sipmessage import URI

from simulator.spec.document import Strict, key_error
from simulator.spec.units import Milliseconds, at_least

SAMPLE_RATES = (8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)

_URL_FORMS = "Write it like sip:agent@host:5060 or wss://host/path."
_SET_BY_SIP = {"via", "from", "to", "call-id", "cseq", "contact", "max-forwards", "content-length", "content-type"}


def without_secrets(url: str) -> str:
    """A URL that is safe to show: credentials and the query are left out."""
    if url.startswith("sip"):
        return re.sub(r"^(sips?:[^:@]*):[^@]*@", r"\1@", url)
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def check_web_url(url: str, schemes: tuple[str, ...]) -> str:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in schemes and bool(parts.hostname) and parts.port != 0 and not re.search(r"\s", url)
    except ValueError:
        valid = False
    if not valid:
        raise ValueError(f"is not a valid URL. Write it like {schemes[0]}://host/path.")
    return url


def _check_url(url: str) -> str:
    scheme = url.partition(":")[0]
    if scheme in ("ws", "wss"):
        return check_web_url(url, ("wss", "ws"))
    if scheme != "sip":
        named = f'"{scheme}:" is not a kind of target that this version can call' if ":" in url else "is not a URL"
        raise ValueError(f"{named}. {_URL_FORMS}")
    try:
        uri = URI.parse(url)
    except ValueError:
        raise ValueError(f"is not a SIP address. {_URL_FORMS}") from None
    if uri.port is not None and not 0 < uri.port < 65_536:
        raise ValueError("a port is between 1 and 65535")
    if uri.password:
        raise ValueError("a SIP address must not hold a password, which would be sent in the clear")
    if (uri.parameters.get("transport") or "udp").lower() != "udp":
        raise ValueError("this version speaks SIP over UDP only. Remove the transport parameter.")
    return url


def _check_headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_.-]{2,}", name):
            raise key_error(name, "is not a header's name")
        if re.search(r"[\x00-\x1f\x7f]", value.get_secret_value()):
            raise key_error(name, "a header's value cannot hold a line break or a control character")
    return headers


def _check_sample_rate(rate: int) -> int:
    if rate not in SAMPLE_RATES:
        raise ValueError(f"must be one of {', '.join(map(str, SAMPLE_RATES))}")
    return rate


class Target(Strict):
    url: Annotated[str, AfterValidator(_check_url)] = Field(repr=False)
    headers: Annotated[dict[str, SecretStr], AfterValidator(_check_headers)] = Field(default_factory=dict)
    codecs: list[Literal["PCMU", "PCMA"]] = Field(["PCMU", "PCMA"], min_length=1)
    sample_rate: Annotated[int, AfterValidator(_check_sample_rate)] = 16_000
    ring_timeout: Annotated[Milliseconds, at_least(500)] = 30_000.0
    max_calls: int | None = Field(None, ge=1)
    calls_per_second: float | None = Field(None, gt=0)

    @model_validator(mode="before")
    @classmethod
    def _url_alone(cls, data: Any) -> Any:
        return {"url": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _options_fit_the_url(self) -> Self:
        misfit, kind = ("sample_rate", "WebSocket") if self.is_sip else ("codecs", "SIP")
        if misfit in self.model_fields_set:
            raise key_error(misfit, f"applies only to a {kind} target")
        for name in self.headers:
            if self.is_sip and name.lower() in _SET_BY_SIP:
                raise key_error("headers", f'"{name}" is set by the call itself')
        return self

    @property
    def is_sip(self) -> bool:
        return self.url.startswith("sip:")

    @property
    def line_rate(self) -> int:
        return 8000 if self.is_sip else self.sample_rate

    @property
    def header_values(self) -> dict[str, str]:
        return {name: value.get_secret_value() for name, value in self.headers.items()}
