"""The models that the config file names: a judge, an improviser, and plugins' voices and recogniser."""

import re
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, Field, SecretStr, model_validator

from simulator.spec.errors import UnsetVariable
from simulator.spec.loading.document import JsonObject, Strict, key_error
from simulator.spec.readers import worded
from simulator.spec.units import Timeout
from simulator.spec.urls import BaseUrl

PLUGIN_NAME = r"[a-z][a-z0-9_]*"
WHISPER = "whisper"

_Setting = TypeVar("_Setting")


def how_to_set(role: Literal["judge", "improviser"]) -> str:
    return worded(
        f'Put this in ringtest.yaml: {role}: {{url: "https://HOST/v1", model: NAME, api_key: "${{KEY}}"}}',
        page=f'Set "{role}" in the service\'s config file.',
    )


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
    """A language model behind an OpenAI-compatible endpoint."""

    url: BaseUrl
    model: str = Field(min_length=1)
    api_key: Annotated[SecretStr, AfterValidator(_check_key)] | None = None
    timeout: Timeout = 60_000.0


class Plugin(Strict):
    """A voice or a recogniser, of an installed package or of livekit-agents. Its options go to it as they are."""

    shorthand = "plugin"

    plugin: PluginName
    options: JsonObject = Field(default_factory=dict, repr=False)

    @model_validator(mode="after")
    def _whisper_has_no_options(self) -> Self:
        if self.plugin == WHISPER and self.options:
            raise key_error("options", "whisper takes none. Choose its model with RINGTEST_WHISPER.")
        return self


@dataclass(frozen=True)
class Models:
    """A setting whose ${VARIABLE} is not set blocks only the runs that use it."""

    judge: LanguageModel | UnsetVariable | None = None
    recogniser: Plugin | UnsetVariable | None = None
    voices: dict[str, Plugin | UnsetVariable] = field(default_factory=dict)
    improviser: LanguageModel | UnsetVariable | None = None

    def __post_init__(self) -> None:
        if self.recogniser == Plugin(plugin=WHISPER):  # None stands for it everywhere, and brings second opinions
            object.__setattr__(self, "recogniser", None)

    def voice_plugin(self, name: str) -> Plugin:
        return required(self.voices.get(name) or Plugin(plugin=name))


def required(setting: _Setting | UnsetVariable) -> _Setting:
    if isinstance(setting, UnsetVariable):
        raise setting
    return setting


def is_secret_option(name: Any) -> bool:
    return bool(re.search("key|secret|token|password|credential|header", str(name), re.IGNORECASE))
