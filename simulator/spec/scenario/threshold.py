"""Thresholds such as `stop_latency_ms: p(90)<600`."""

import operator
import re
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator

from simulator.spec.loading.document import OneOrMore

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_RULE = re.compile(
    r"(?:p\((?P<percentile>[0-9]+(?:\.[0-9]+)?)\)|(?P<statistic>avg|min|med|max|count|rate))"
    r"\s*(?P<comparison><=|>=|<|>)\s*(?P<limit>-?(?:[0-9]+\.?[0-9]*|\.[0-9]+))"
)


@dataclass(frozen=True)
class Threshold:
    statistic: str  # "p", or one of the named ones
    percentile: float
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Threshold":
        match = _RULE.fullmatch(text.strip())
        if not match:
            raise ValueError(
                f'"{text}" is not a rule. Write p(N), avg, min, med, max, count or rate, '
                "then <, <=, > or >=, then a number with no unit or comma: p(90)<600."
            )
        percentile, limit = float(match["percentile"] or 0), float(match["limit"])
        rule = cls(match["statistic"] or "p", percentile, match["comparison"], limit)
        if rule.statistic == "p" and not 0 < rule.percentile <= 100:
            raise ValueError(f'"{text}": a percentile is above 0 and at most 100')
        if rule.statistic == "rate" and not 0 <= rule.limit <= 1:
            raise ValueError(f'"{text}": a rate is between 0 and 1. Write 95% as 0.95.')
        return rule

    @property
    def bounds_the_tail(self) -> bool:
        """Whether few samples or none may be beyond its limit."""
        percent = {"p": self.percentile, "min": 0, "max": 100}.get(self.statistic, 50)
        return percent >= 90 if self.comparison.startswith("<") else percent <= 10

    def holds(self, value: float) -> bool:
        return bool(_COMPARISONS[self.comparison](value, self.limit))


def _check_rules(rules: list[str]) -> list[str]:
    if not rules:
        raise ValueError("needs a rule, such as p(90)<600")
    for rule in rules:
        Threshold.parse(rule)
    return [rule.strip() for rule in rules]


Thresholds = dict[str, Annotated[OneOrMore[str], AfterValidator(_check_rules)]]


def thresholds_from_lines(lines: list[str]) -> dict[str, list[str]]:
    """Gather options like `stop_latency_ms: p(90)<600` by metric."""
    thresholds: dict[str, list[str]] = {}
    for line in lines:
        metric, colon, rule = str(line).partition(":")
        if not colon:
            raise ValueError(f'"{line}" names no metric. Write it like "stop_latency_ms: p(90)<600".')
        thresholds.setdefault(metric.strip(), []).extend(_check_rules([rule.strip()]))
    return thresholds
