"""Reads settings.toml, and words its rows as advice."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from simulator.experiments.records import Advice, Direction, Moment, Stimulus
from simulator.spec.frameworks import Framework

OPPOSITES: dict[Direction, Direction] = {
    "raise": "lower",
    "lower": "raise",
    "turn_on": "turn_off",
    "turn_off": "turn_on",
}

_Move = Annotated[tuple[Direction, str], BeforeValidator(str.split)]  # written as "raise VADParams.stop_secs"


class FrameworkSetting(BaseModel):
    """Its other keys are a direction and its opposite, each with the effect of that move."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, str] = Field(init=False)

    owner: str | None = None  # "module:Class", if its name does not start from the framework's `owner`

    @property
    def effects(self) -> dict[str, str]:
        return self.__pydantic_extra__


class FrameworkEntry(BaseModel, extra="forbid"):
    title: str
    sdk: str  # the package, and the version of it, that the names were checked against
    checked: str
    owner: str | None = None
    settings: dict[str, FrameworkSetting]


class SettingsRow(BaseModel, extra="forbid"):
    names: list[str]  # of probes, symptoms or metrics
    moments: list[Moment] = []  # these two are of a window. Empty means any.
    stimuli: list[Stimulus] = []
    moves: dict[Framework, list[_Move]] = {}  # the likeliest first
    otherwise: str = ""  # why a framework that has no moves here has no setting

    def fits(self, name: str, moment: Moment | None = None, stimulus: Stimulus | None = None) -> bool:
        is_then = not self.moments or moment in self.moments
        return name in self.names and is_then and (not self.stimuli or stimulus in self.stimuli)


class SettingsCatalogue(BaseModel, extra="forbid"):
    frameworks: dict[Framework, FrameworkEntry]
    probes: list[SettingsRow]
    windows: list[SettingsRow]
    metrics: list[SettingsRow]


@cache
def catalogue() -> SettingsCatalogue:
    text = Path(__file__).with_name("settings.toml").read_text(encoding="utf-8")
    return SettingsCatalogue.model_validate(tomllib.loads(text))


def advice_on_probe(framework: Framework, name: str) -> list[Advice]:
    """Each move raises the probe's value."""
    return _advice(framework, [row for row in catalogue().probes if row.fits(name)])


def advice_on_window(framework: Framework, symptom: str, moment: Moment, stimulus: Stimulus) -> list[Advice]:
    return _advice(framework, [row for row in catalogue().windows if row.fits(symptom, moment, stimulus)])


def advice_on_metric(framework: Framework, name: str, *, is_reversed: bool = False) -> list[Advice]:
    """Each move makes it better, or raises it if neither way is better. Empty for a user's own metric."""
    return _advice(framework, [row for row in catalogue().metrics if row.fits(name)], is_reversed)


def _advice(framework: Framework, rows: Sequence[SettingsRow], is_reversed: bool = False) -> list[Advice]:
    if not rows:
        return []
    row, entry = rows[0], catalogue().frameworks[framework]
    if framework not in row.moves:
        text = f"No one setting of {entry.title} governs this: {row.otherwise}."
        return [Advice(framework=framework, setting=None, direction=None, effect=row.otherwise, text=text)]
    found = []
    for written, setting in row.moves[framework]:
        direction = OPPOSITES[written] if is_reversed else written
        effect = entry.settings[setting].effects[direction]
        text = f"In {entry.title}, {direction.replace('_', ' ')} {setting}: {effect}."
        found.append(Advice(framework=framework, setting=setting, direction=direction, effect=effect, text=text))
    return found
