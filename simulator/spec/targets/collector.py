"""Where a target's agent sends its spans and its tool requests."""

import ipaddress
import re
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, SecretStr, model_validator

from simulator.spec.loading.document import Strict, key_error
from simulator.spec.urls import is_loopback

_ADDRESS = re.compile(r"(?:\[(?P<v6>[^]]+)\]|(?P<host>[^:/]+)):(?P<port>[0-9]{1,5})")
_HOW_TO_WRITE_IT = "Write it like 127.0.0.1:4318."


def _check_address(written: Any) -> str:
    address = str(written).strip().removeprefix("http://").removesuffix("/")
    if not (found := _ADDRESS.fullmatch(address)) or not 0 < int(found["port"]) < 65_536:
        raise ValueError(f"is not a host and a port. {_HOW_TO_WRITE_IT}")
    if found["host"] != "localhost":
        try:
            ipaddress.ip_address(found["v6"] or found["host"])
        except ValueError:
            raise ValueError(f"needs an IP address of this machine. {_HOW_TO_WRITE_IT}") from None
    return address


def _check_token(token: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]{8,}", text := token.get_secret_value().strip()):
        raise ValueError("must be at least 8 ASCII characters, with no spaces")
    return SecretStr(text)


class CollectorSettings(Strict):
    shorthand = "listen"

    listen: Annotated[str, BeforeValidator(_check_address)] = "127.0.0.1:4318"  # the service uses its own port
    token: Annotated[SecretStr, AfterValidator(_check_token)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_not_a_bare_port(cls, data: object) -> object:
        return {"listen": data} if isinstance(data, int) else data

    @model_validator(mode="after")
    def _is_guarded(self) -> Self:
        if not (self.token or is_loopback(self.host)):
            remedy = f'Write {{listen: "{self.listen}", token: "${{COLLECTOR_TOKEN}}"}}, or listen on 127.0.0.1.'
            raise key_error("listen", f"is open to other machines, so it needs a token. {remedy}")
        return self

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def token_value(self) -> str | None:
        return self.token.get_secret_value() if self.token else None
