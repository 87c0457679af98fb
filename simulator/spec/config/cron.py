"""When a schedule is due."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo, available_timezones

from simulator.spec.errors import unknown


def check_time_zone(name: str) -> str:
    if name not in (known := available_timezones()):
        guess = unknown("time zone", name, known).partition(" Choose from")[0]
        raise ValueError(f"{guess} Write one like Europe/Berlin.")
    return name


def check_cron(expression: str) -> str:
    advice = 'Write minute, hour, day, month and weekday, like "*/15 * * * *". A sixth field, in front, is the second.'
    expression = " ".join(expression.split())
    # croniter's R is another minute in each process, so that every replica would fire.
    is_random = re.search(r"(?i)(?<![a-z])r(?![a-z])", expression)
    if is_random or not (expression.startswith("@") or len(expression.split()) in (5, 6)):
        raise ValueError(f"is not a cron expression. {advice}")
    try:
        Cron(expression, "UTC").after(datetime.now(UTC).timestamp())
    except (ValueError, KeyError, OverflowError):
        raise ValueError(f"has a field that is misspelt or out of range, or is never due. {advice}") from None
    return expression


@dataclass(frozen=True)
class Cron:
    """Ticks are in seconds since 1970."""

    expression: str
    time_zone: str

    def after(self, moment: float) -> float:
        """When clocks go back, a set hour comes once. When they skip it, it comes at the end of the gap."""
        from croniter import croniter

        ticks = croniter(self.expression, self._local(moment), second_at_beginning=True)
        is_hourly = ticks.expanded[1] == ["*"]
        while True:
            tick = ticks.get_next(float)
            if tick > moment and (is_hourly or not self._local(tick).fold):
                return float(tick)

    def latest(self, since: float, until: float) -> float | None:
        """The last tick after `since` and up to `until`, if there is one."""
        found = None
        while (since := self.after(since)) <= until:
            found = since
        return found

    def _local(self, moment: float) -> datetime:
        return (datetime.fromtimestamp(0, UTC) + timedelta(seconds=int(moment))).astimezone(ZoneInfo(self.time_zone))
