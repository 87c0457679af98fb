"""What this process has done, for Prometheus. Base units, and no call or run id in a label.

rate() and increase() cannot see a series' first step, so each is there at zero before anything is counted in it.
"""

from itertools import product
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, Summary

from simulator.runs.results.result import CallResult, DeliveryStatus
from simulator.scoring.metrics import all_metrics
from simulator.scoring.metrics.definition import Metric
from simulator.scoring.records import Verdict
from simulator.spec.config.config import Config

_LATENCY_BUCKETS_S = (0.01, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1, 1.25, 1.5, 2, 3, 5, 10)
_LATENESS_BUCKETS_S = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1)
_MAX_SCENARIOS = 500  # a request chooses their names, and each has some 400 series


class PrometheusRegistry(CollectorRegistry):
    def counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"ringtest_{name}", meaning, labels, registry=self)

    def gauge(self, name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(f"ringtest_{name}", meaning, labels, registry=self)


class ServiceMetrics:
    def __init__(self, config: Config) -> None:
        registry = self.registry = PrometheusRegistry()
        ProcessCollector(registry=registry)
        labels = ["target", "scenario"]
        self.runs = registry.counter("runs", "Runs that ended", "target", "verdict")
        self.live_calls = registry.gauge("live_calls", "Calls that are ringing or connected")
        self.deliveries = registry.counter(
            "delivery_attempts", "Posts to a backend, by what came of them", "backend", "status"
        )
        self.alerts = registry.counter(
            "alert_attempts", "Posts to an alert channel, by what came of them", "channel", "status"
        )
        for counter, names, outcomes in (
            (self.runs, config.targets, Verdict),
            (self.deliveries, config.backends, DeliveryStatus),
            (self.alerts, config.alerts, DeliveryStatus),
        ):
            for each in product(names, get_args(outcomes)):
                counter.labels(*each)
        self._series: set[tuple[str, str]] = set()
        self._calls = registry.counter("calls", "Calls that ended", *labels, "verdict")
        self._lateness = Histogram(
            "ringtest_send_lateness_p99_seconds",
            "How late ringtest sent its own frames: the 99th percentile of each call",
            buckets=_LATENESS_BUCKETS_S,
            registry=registry,
        )
        self._metrics = {name: _collector(metric, labels, registry) for name, metric in all_metrics().items()}

    def open_series(self, target: str, scenario: str) -> str:
        """Returns the scenario's label."""
        if (target, scenario) not in self._series and len(self._series) >= _MAX_SCENARIOS:
            scenario = "(others)"
        if (target, scenario) not in self._series:
            self._series.add((target, scenario))
            for verdict in get_args(Verdict):
                self._calls.labels(target, scenario, verdict)
            for collector in self._metrics.values():
                for value in [("0",), ("1",)] if isinstance(collector, Counter) else [()]:
                    collector.labels(target, scenario, *value)
        return scenario

    def count_call(self, target: str, call: CallResult) -> None:
        if call.health.send_lateness_p99_ms is not None:
            self._lateness.observe(call.health.send_lateness_p99_ms / 1000)
        if call.design:  # an experiment provokes the agent on purpose
            return
        scenario = self.open_series(target, call.scenario)
        self._calls.labels(target, scenario, call.verdict).inc()
        for sample in call.samples:
            if sample.value is None or sample.is_lower_bound:
                continue  # infinity would spoil the sum for good, and the miss shows in its rate
            collector = self._metrics[sample.metric]
            if isinstance(collector, Counter):
                collector.labels(target, scenario, f"{sample.value:.0f}").inc()
            else:
                per_base_unit = 1000 if isinstance(collector, Histogram) else 1
                collector.labels(target, scenario).observe(sample.value / per_base_unit)


def _collector(metric: Metric, labels: list[str], registry: PrometheusRegistry) -> Counter | Histogram | Summary:
    if metric.is_yes_or_no:
        return registry.counter(f"{metric.name}_samples", metric.meaning, *labels, "value")
    if metric.unit == "ms":
        name = f"ringtest_{metric.name.removesuffix('_ms')}_seconds"
        return Histogram(name, metric.meaning, labels, buckets=_LATENCY_BUCKETS_S, registry=registry)
    return Summary(f"ringtest_{metric.name}", metric.meaning, labels, registry=registry)
