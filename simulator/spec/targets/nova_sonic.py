"""Amazon Nova Sonic, on Bedrock."""

import os
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from simulator.spec.errors import unknown
from simulator.spec.loading.document import key_error
from simulator.spec.targets.base import Key
from simulator.spec.targets.hosted import SpeechModel, mappings_in
from simulator.spec.urls import BaseUrl

_START_EVENTS = ("sessionStart", "promptStart")
_FIRST_MODEL = "amazon.nova-sonic-v1"


def has_its_extra() -> bool:
    return all(map(find_spec, ("botocore", "h2")))


class NovaSonicTarget(SpeechModel):
    environment: ClassVar = {
        "access_key_id": ("AWS_ACCESS_KEY_ID",),
        "secret_access_key": ("AWS_SECRET_ACCESS_KEY",),
        "session_token": ("AWS_SESSION_TOKEN",),
        "region": ("AWS_REGION", "AWS_DEFAULT_REGION"),
        "base_url": ("AWS_ENDPOINT_URL_BEDROCK_RUNTIME",),
    }
    hints: ClassVar = {"api_key": 'is not for Nova Sonic, which takes "access_key_id" and "secret_access_key"'}
    needs_tool_parameters: ClassVar = True

    access_key_id: Key
    secret_access_key: Key
    session_token: Key | None = None
    region: Annotated[str, Field(pattern=r"^[a-z]+(-[a-z0-9]+)+$")] = "us-east-1"
    base_url: BaseUrl | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_the_token_of_another_key(cls, given: Any) -> Any:
        token, key = os.environ.get("AWS_SESSION_TOKEN"), os.environ.get("AWS_ACCESS_KEY_ID")
        if token and key and given.get("session_token") == token and given.get("access_key_id") != key:
            return given | {"session_token": None}
        return given

    @model_validator(mode="after")
    def _can_be_called(self) -> Self:
        for name, event in self.body.items():
            if name not in _START_EVENTS:
                raise key_error("body", unknown("event", name, _START_EVENTS))
            if not isinstance(event, dict):
                raise key_error("body", f'its "{name}" must be a mapping')
        if self.speaks_first and _FIRST_MODEL in self.address:
            raise key_error("speaks_first", "needs Nova 2 Sonic or later, since this model replies only to speech")
        if not has_its_extra():
            raise key_error("url", 'needs ringtest\'s "nova-sonic" extra: pip install botocore h2')
        return self

    @property
    def endpoint(self) -> str:
        return self.base_url or f"https://bedrock-runtime.{self.region}.amazonaws.com"

    @property
    def declared_tools(self) -> dict[str, dict[str, Any]]:
        configuration = self.body.get("promptStart", {}).get("toolConfiguration")
        tools = mappings_in(configuration.get("tools") if isinstance(configuration, dict) else None)
        return {str(spec.get("name")): spec for spec in mappings_in([each.get("toolSpec") for each in tools])}
