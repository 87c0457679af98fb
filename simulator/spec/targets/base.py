"""What every kind of target has."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, SecretStr

from simulator.spec.config.hooks import Hook
from simulator.spec.frameworks import Framework
from simulator.spec.loading.document import Strict, key_error
from simulator.spec.loading.references import Folder
from simulator.spec.loading.templates import NAME
from simulator.spec.targets.collector import CollectorSettings
from simulator.spec.units import Milliseconds, at_least
from simulator.spec.urls import secrets_in

SAMPLE_RATES = (8000, 16_000, 22_050, 24_000, 32_000, 44_100, 48_000)

CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")

_SHORTEST_SECRET, _LONGEST_SECRET = 3, 100


def _check_headers(headers: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in headers.items():
        if not re.fullmatch(r"[A-Za-z0-9_.-]{2,}", name):
            raise key_error(name, "is not a header's name")
        if CONTROL_CHARACTER.search(value.get_secret_value()):
            raise key_error(name, "a header's value cannot hold a line break or a control character")
    return headers


def _check_secrets(secrets: dict[str, SecretStr]) -> dict[str, SecretStr]:
    for name, value in secrets.items():
        text = value.get_secret_value().strip()
        if not NAME.fullmatch(name):
            raise key_error(name, "a name is a letter, then letters, digits, _ or -")
        if not _SHORTEST_SECRET <= sum(map(str.isalnum, text)) <= len(text) <= _LONGEST_SECRET:
            message = f"a secret has from {_SHORTEST_SECRET} to {_LONGEST_SECRET} letters and digits"
            raise key_error(name, f"{message}. A shorter one cannot be told from the rest of a call.")
        if "{{" in text or CONTROL_CHARACTER.search(text):
            raise key_error(name, 'a secret cannot hold "{{", a line break or a control character')
    return secrets


def _check_url(url: str) -> str:
    try:
        urlsplit(url)
    except ValueError:  # its text may quote a password
        raise ValueError("is not a valid URL") from None
    return url


def _check_key(key: SecretStr) -> SecretStr:
    text = key.get_secret_value().strip()  # a key that was pasted, or read from a file, often ends in a line break
    if not text or not text.isascii() or CONTROL_CHARACTER.search(text):
        raise ValueError("must be one line of ASCII characters")
    return SecretStr(text)


def _check_sample_rate(rate: int) -> int:
    if rate not in SAMPLE_RATES:
        raise ValueError(f"must be one of {', '.join(map(str, SAMPLE_RATES))}")
    return rate


Key = Annotated[SecretStr, AfterValidator(_check_key)]
SampleRate = Annotated[int, AfterValidator(_check_sample_rate)]


def kind_of(url: str) -> str:
    """The name of its transport: "twilio" for twilio+wss://host, and "sip" for sip:agent@host."""
    return re.split("[+:]", url)[0]


@dataclass(frozen=True)
class TargetContext(Folder):
    """What a target takes from the config file that it is in."""

    find_hook: Callable[[str], Hook]
    public_url: str | None = None


class Target(Strict):
    """The options that every target has. A transport's own subclass adds to them."""

    # By option, the variables that fill it when the user does not. The first that is set counts.
    environment: ClassVar[dict[str, tuple[str, ...]]] = {}
    # By option that it does not take, what to write instead.
    hints: ClassVar[dict[str, str]] = {}
    # Set only for a kind of target that no other framework can be behind.
    only_framework: ClassVar[Framework | None] = None
    # Models with other options for the same kind of URL. The first that `is_meant_by` the user's options is used.
    alternatives: ClassVar[tuple[type["Target"], ...]] = ()

    url: Annotated[str, AfterValidator(_check_url)] = Field(repr=False)
    ring_timeout: Annotated[Milliseconds, at_least(500)] = 30_000.0
    dtmf: Literal["events", "tones"] = "events"  # tones too, on a line that has no events
    max_calls: int | None = Field(None, ge=1)
    calls_per_second: float | None = Field(None, gt=0)
    ready_timeout: Milliseconds = 0.0
    collector: CollectorSettings | None = None
    reports_tools: bool = False  # so a call in which a connected source reports no tool call had none
    framework: Framework | None = None  # whose settings the results name, where the line does not show it
    params: dict[str, str] = Field(default_factory=dict)  # a pattern for each
    secrets: Annotated[dict[str, SecretStr], AfterValidator(_check_secrets)] = Field(default_factory=dict)

    @classmethod
    def is_meant_by(cls, given: Mapping[str, Any]) -> bool:
        return True

    @property
    def secret_values(self) -> dict[str, str]:
        return {name: value.get_secret_value().strip() for name, value in self.secrets.items()}

    @property
    def kind(self) -> str:
        return kind_of(self.url)

    @property
    def known_framework(self) -> Framework | None:
        """What is known before a call. It counts for more than the line: Retell's web calls are LiveKit rooms."""
        return self.framework or self.only_framework

    @property
    def address(self) -> str:
        """The URL less a prefix such as "twilio+" or "vapi:". One like wss://host has none."""
        rest = self.url[len(self.kind) + 1 :]
        return self.url if rest.startswith("//") else rest

    @property
    def line_rates(self) -> list[int]:
        """The sample rates that a call may have. If there are several, the far end's answer picks one."""
        return [16_000]

    @property
    def ring_timeout_s(self) -> float:
        return self.ring_timeout / 1000

    @property
    def credentials(self) -> list[str]:
        """What must not appear in a result or a log, even if the far end says it back."""
        return [*secrets_in(self.url), *_secret_values(self)]


class WithHeaders(Target):
    headers: Annotated[dict[str, SecretStr], AfterValidator(_check_headers)] = Field(default_factory=dict)

    @property
    def header_values(self) -> dict[str, str]:
        return {name: value.get_secret_value() for name, value in self.headers.items()}


def _secret_values(value: Any) -> list[str]:
    if isinstance(value, SecretStr):
        text = value.get_secret_value()
        return [text, re.sub(r"(?i)^(bearer|basic|token) +", "", text)]
    if isinstance(value, BaseModel | dict):
        value = list((value if isinstance(value, dict) else vars(value)).values())
    items = value if isinstance(value, list | tuple | set | frozenset) else ()
    return [secret for item in items for secret in _secret_values(item)]
