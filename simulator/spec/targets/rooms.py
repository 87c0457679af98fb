"""Agents in a LiveKit or a Daily room."""

import base64
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from importlib.util import find_spec
from typing import Annotated, Any, ClassVar, Literal, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import AfterValidator, Field, model_validator

from simulator.spec.loading.document import JsonText, key_error
from simulator.spec.targets.base import Key, Target
from simulator.spec.urls import check_web_url

NEEDS_DAILY = "needs Daily's SDK, which is ringtest's \"daily\" extra: pip install daily-python"

_OF_THE_DISPATCH = ("agent_name", "deployment", "metadata")
_LiveKitUrl = Annotated[
    str, AfterValidator(lambda url: check_web_url(url, ("livekit+wss", "livekit+ws", "livekit+https", "livekit+http")))
]


def has_daily() -> bool:
    return find_spec("daily") is not None


def _check_deployment(name: str) -> str:
    if len(name.encode()) > 64 or re.search(r"[_\x00-\x20\x7f]", name):  # the server would dispatch nobody
        raise ValueError("is a name of up to 64 characters, with no space or underscore")
    return name


def _check_one_at_once(calls: int | None) -> int:
    if calls != 1:
        raise ValueError("must be 1, since calls in one room would hear each other")
    return calls


def _check_daily_url(url: str) -> str:
    if not urlsplit(check_web_url(url, ("daily+https", "daily+http"))).path.strip("/"):
        raise ValueError("names no room. Write it like daily+https://example.daily.co/room.")
    return url


class ExistingRoom(Target):
    """A room that someone else has made, and that every call joins."""

    token_in_the_query: ClassVar[str]  # the name that the vendor's own links give it

    max_calls: Annotated[int | None, AfterValidator(_check_one_at_once)] = 1
    token: Key | None = None
    agent_identity: str | None = Field(None, min_length=1)

    @property
    def room_url(self) -> str:
        return re.split("[?#]", self.address)[0]

    @property
    def token_value(self) -> str | None:
        in_the_url = parse_qs(urlsplit(self.url).query).get(self.token_in_the_query, [None])[0]
        return self.token.get_secret_value() if self.token else in_the_url


class DailyTarget(ExistingRoom):
    token_in_the_query: ClassVar = "t"

    url: Annotated[str, AfterValidator(_check_daily_url)] = Field(repr=False)

    @model_validator(mode="after")
    def _has_its_library(self) -> Self:
        if not has_daily():
            raise key_error("url", NEEDS_DAILY)
        return self


class LiveKitRoomTarget(ExistingRoom):
    token_in_the_query: ClassVar = "access_token"
    hints: ClassVar = dict.fromkeys(
        (*_OF_THE_DISPATCH, "api_key", "api_secret", "participant_metadata", "participant_kind", "attributes"),
        'is for a token that ringtest signs, so it cannot go with "token"',
    )

    url: _LiveKitUrl = Field(repr=False)

    @classmethod
    def is_meant_by(cls, given: Mapping[str, Any]) -> bool:
        return "token" in given or bool(re.search(rf"[?&]{cls.token_in_the_query}=", given["url"]))

    @property
    def claims(self) -> dict[str, Any]:
        """As the token states them. Only the server can check its signature."""
        with suppress(ValueError, IndexError, RecursionError):
            claims = json.loads(base64.urlsafe_b64decode((self.token_value or "").split(".")[1] + "=="))
            if isinstance(claims, dict) and isinstance(claims.get("video"), dict):
                return claims
        return {}

    @model_validator(mode="after")
    def _is_a_callers_token(self) -> Self:
        if self.params and not self.claims:  # a param may stand for the token. The server then judges it.
            return self
        key, grants = "token" if "token" in self.model_fields_set else "url", self.claims.get("video", {})
        if not (grants.get("roomJoin") and grants.get("room")):
            raise key_error(key, 'needs a LiveKit access token that grants "roomJoin" and names a "room"')
        if grants.get("agent") or self.claims.get("kind") == "agent":
            raise key_error(key, "has an agent's token, which would put the agent out. Make one for the caller.")
        sources = grants.get("canPublishSources")
        may_speak = grants.get("canPublish") is not False and (not sources or "microphone" in str(sources))
        if not may_speak or grants.get("canSubscribe") is False or grants.get("hidden"):
            raise key_error(key, 'needs a token that may publish a microphone and subscribe, and is not "hidden"')
        return self


class LiveKitTarget(Target):
    """A new room for each call."""

    environment: ClassVar = {
        "api_key": ("LIVEKIT_API_KEY",),
        "api_secret": ("LIVEKIT_API_SECRET",),
        "agent_name": ("LIVEKIT_AGENT_NAME",),
        "deployment": ("LIVEKIT_AGENT_DEPLOYMENT",),
    }
    hints: ClassVar = {"agent_identity": 'is for an existing room, so it needs a "token"'}
    alternatives: ClassVar = (LiveKitRoomTarget,)

    url: _LiveKitUrl = Field(repr=False)
    api_key: Key
    api_secret: Key
    agent_name: str | None = None  # with none, the server dispatches a worker that has no name
    deployment: Annotated[str, AfterValidator(_check_deployment)] = ""  # with none, production
    metadata: JsonText = Field("", repr=False)  # of the agent's job
    participant_metadata: JsonText = Field("", repr=False)
    participant_kind: Literal["standard", "sip", "sip-outbound"] = "standard"
    attributes: dict[str, str] = Field(default_factory=dict, repr=False)

    @model_validator(mode="after")
    def _reaches_the_agent(self) -> Self:
        if self.metadata and not self.agent_name:
            raise key_error("metadata", 'goes with the dispatch, so it needs an "agent_name"')
        if "lk.simulator" in self.attributes:
            raise key_error("attributes", '"lk.simulator" makes an agent skip its audio')
        return self
