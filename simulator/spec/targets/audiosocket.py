"""An agent that Asterisk would reach over AudioSocket."""

import re
from typing import Annotated, ClassVar
from urllib.parse import urlsplit
from uuid import UUID

from pydantic import AfterValidator, Field, SecretStr

from simulator.spec.targets.base import Target

_SAMPLE_RATES = (8000, 16_000, 24_000, 32_000, 44_100, 48_000)


def _check_server(url: str) -> str:
    try:
        parts = urlsplit(url)
        (parts.hostname or "").encode("idna")
        is_valid = re.fullmatch(r"audiosocket://[^\s/?#@\x00]+/?", url) and parts.hostname and parts.port
    except ValueError:
        is_valid = False
    if not is_valid:
        raise ValueError("needs a host and a port, with nothing after them. Write it like audiosocket://host:9092.")
    return url


def _check_sample_rate(rate: int) -> int:
    if rate not in _SAMPLE_RATES:
        raise ValueError(f"must be one of {', '.join(map(str, _SAMPLE_RATES))}")
    return rate


def _check_uuid(text: SecretStr) -> SecretStr:
    try:
        return SecretStr(str(UUID(text.get_secret_value().strip())))
    except ValueError:
        raise ValueError("is not a UUID. Write it like 40325ec2-5efd-4bd3-805f-53576e581d13.") from None


class AudioSocketTarget(Target):
    environment: ClassVar = {"uuid": ("AUDIOSOCKET_UUID",)}
    hints: ClassVar = {"headers": 'cannot be sent, since AudioSocket carries only a UUID. Set that with "uuid".'}

    url: Annotated[str, AfterValidator(_check_server)] = Field(repr=False)
    sample_rate: Annotated[int, AfterValidator(_check_sample_rate)] = 8000
    uuid: Annotated[SecretStr, AfterValidator(_check_uuid)] | None = None  # a server may use it as a password

    @property
    def server(self) -> tuple[str, int]:
        parts = urlsplit(self.url)
        return parts.hostname or "", parts.port or 0

    @property
    def line_rates(self) -> list[int]:
        return [self.sample_rate]
