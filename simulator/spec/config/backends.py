"""The scoring backends that every finished call goes to."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field

from simulator.spec.config.hooks import SigningSecret
from simulator.spec.loading.document import Strict
from simulator.spec.targets.base import Key
from simulator.spec.units import Milliseconds, Timeout
from simulator.spec.urls import BaseUrl, HttpUrl

SCORE_PREFIX = "backend."  # of a threshold on a backend's score


class Backend(Strict):
    needs_a_link: ClassVar[bool] = False  # it fetches the recording itself

    kind: str
    timeout: Timeout = 15_000.0
    score_timeout: Milliseconds = 300_000.0


class WebhookBackend(Backend):
    kind: Literal["webhook"]
    url: HttpUrl = Field(repr=False)
    secret: SigningSecret


class RoarkBackend(Backend):
    needs_a_link = True

    kind: Literal["roark"]
    api_key: Key
    base_url: BaseUrl = "https://api.roark.ai"
    agent: str | None = None  # its name there. Default: the target's.


def _by_name(metrics: Any) -> Any:
    return {str(each): each for each in metrics} if isinstance(metrics, list) else metrics


_NamedIds = Annotated[dict[str, str], BeforeValidator(_by_name, json_schema_input_type=dict[str, str] | list[str])]


class CovalBackend(Backend):
    kind: Literal["coval"]
    api_key: Key
    base_url: BaseUrl = "https://api.coval.dev/v1"
    timeout: Timeout = 120_000.0  # it takes the whole recording
    agent_id: str | None = None
    metrics: _NamedIds = Field(default_factory=dict)


class CekuraBackend(Backend):
    kind: Literal["cekura"]
    api_key: Key
    base_url: BaseUrl = "https://api.cekura.ai"
    agent: int
    metrics: list[int] = Field(default_factory=list)


BACKEND_KINDS: dict[str, type[Backend]] = {
    "webhook": WebhookBackend,
    "roark": RoarkBackend,
    "coval": CovalBackend,
    "cekura": CekuraBackend,
}
