from prometheus_client import generate_latest
from prometheus_client.parser import text_string_to_metric_families

from simulator.scoring.records import Sample
from simulator.service.metrics import ServiceMetrics
from simulator.spec.config.config import load_config
from tests.support.live import write_config
from tests.support.results import call


def metrics_in(folder):
    write_config(folder, {"it": "sip:a@127.0.0.1"}, "http://127.0.0.1:9")
    return ServiceMetrics(load_config(folder / "ringtest.yaml"))


def scraped(metrics):
    families = text_string_to_metric_families(generate_latest(metrics.registry).decode())
    return {
        (each.name, *sorted(each.labels.items())): each.value
        for family in families
        for each in family.samples
        if each.name.startswith("ringtest_") and not each.name.endswith("_created")
    }


def test_the_first_failure_is_a_step_from_zero_which_rate_can_see(tmp_path):
    metrics = metrics_in(tmp_path)
    metrics.open_series("it", "test")
    before = scraped(metrics)
    measured = {"stop_latency_ms": 300, "barge_in_success": 0, "loudness_db": -20}
    samples = [Sample(metric=name, value=value, at_ms=0, step=0) for name, value in measured.items()]
    metrics.count_call("it", call("fail", samples=samples))
    metrics.deliveries.labels("scores", "failed").inc()
    after = scraped(metrics)
    assert (set(before.values()), before.keys()) == ({0}, after.keys())
    assert after["ringtest_calls_total", ("scenario", "test"), ("target", "it"), ("verdict", "fail")] == 1


def test_scenarios_past_the_limit_share_one_label(tmp_path):
    metrics = metrics_in(tmp_path)
    labels = [metrics.open_series("it", str(number)) for number in [*range(502), 7]]
    assert labels[499:] == ["499", "(others)", "(others)", "7"]
