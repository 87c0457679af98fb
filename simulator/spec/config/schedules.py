"""A run that the service starts on a schedule, and who is alerted to its result."""

import re
from collections.abc import Collection
from typing import Annotated

from pydantic import AfterValidator, Field

from simulator.spec.config.cron import Cron, check_cron, check_time_zone
from simulator.spec.config.run_request import RunRequest
from simulator.spec.errors import InputError, unknown
from simulator.spec.loading.document import Document, OneOrMore, Strict
from simulator.spec.units import Period

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
NAME_RULE = "a schedule's name has up to 64 letters, digits, dots, - and _, and starts with a letter or a digit"


class Alerting(Strict):
    shorthand = "to"

    to: OneOrMore[str] = Field(default_factory=list)
    confirm: int = Field(0, ge=0, le=5)  # further runs that must not pass either
    repeat_after: Period | None = None  # the same verdict is alerted again only after this long


class Schedule(RunRequest):
    cron: Annotated[str, Field(max_length=400), AfterValidator(check_cron)]
    timezone: Annotated[str, Field(max_length=100), AfterValidator(check_time_zone)] = "UTC"
    alert: Alerting = Alerting()
    paused: bool = False

    @property
    def ticks(self) -> Cron:
        return Cron(self.cron, self.timezone)


def parse_schedule(document: Document, channels: Collection[str]) -> Schedule:
    schedule = document.parse(Schedule)
    for name in schedule.alert.to:
        if name not in channels:
            raise InputError(document.problem(("alert", "to"), unknown("alert", name, channels)))
    return schedule
