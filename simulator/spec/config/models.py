"""The models that the config file names: a judge, an improviser, and vendors' voices and recogniser."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, Field, SecretStr

from simulator.spec.errors import UnsetVariable
from simulator.spec.loading.document import JsonObject, Strict
from simulator.spec.units import Milliseconds, at_least
from simulator.spec.urls import BaseUrl

PLUGIN_NAME = r"[a-z][a-z0-9_]*"
NO_JUDGE, NO_IMPROVISER = (
    f'Put this in ringtest.yaml: {role}: {{url: "https://HOST/v1", model: NAME, api_key: "${{KEY}}"}}'
    for role in ("judge", "improviser")
)

_Setting = TypeVar("_Setting")


def _check_plugin_name(name: str) -> str:
    if not re.fullmatch(PLUGIN_NAME, name):
        raise ValueError(f'"{name}" is not a plugin\'s name. For livekit-plugins-deepgram, write deepgram.')
    return name


def _check_key(key: SecretStr) -> SecretStr:
    if not re.fullmatch(r"[!-~]+", key.get_secret_value().strip()):
        raise ValueError("holds a space, or a character that no HTTP header can")
    return SecretStr(key.get_secret_value().strip())


PluginName = Annotated[str, AfterValidator(_check_plugin_name)]


class LanguageModel(Strict):
    """Behind an OpenAI-compatible endpoint."""

    url: BaseUrl
    model: str = Field(min_length=1)
    api_key: Annotated[SecretStr, AfterValidator(_check_key)] | None = None
    timeout: Annotated[Milliseconds, at_least(100)] = 60_000.0


class Plugin(Strict):
    """One of livekit-agents'. Its options go to its TTS or STT class as they are."""

    shorthand = "plugin"

    plugin: PluginName
    options: JsonObject = Field(default_factory=dict, repr=False)


@dataclass(frozen=True)
class Models:
    """One whose variable is not set blocks only what uses it."""

    judge: LanguageModel | UnsetVariable | None = None
    recogniser: Plugin | UnsetVariable | None = None
    voices: dict[str, Plugin | UnsetVariable] = field(default_factory=dict)
    improviser: LanguageModel | UnsetVariable | None = None

    def voice_plugin(self, name: str) -> Plugin:
        return required(self.voices.get(name) or Plugin(plugin=name))


def required(setting: _Setting | UnsetVariable) -> _Setting:
    if isinstance(setting, UnsetVariable):
        raise setting
    return setting


def is_secret_option(name: Any) -> bool:
    return bool(re.search("key|secret|token|password|credential|header", str(name), re.IGNORECASE))
