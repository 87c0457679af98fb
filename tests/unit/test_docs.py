"""The docs say what the code does."""

import re
from pathlib import Path

import pytest

from simulator.agent.settings import Fault
from simulator.cli.check import check_files
from simulator.scoring.metrics import BUILT_IN_METRICS
from tests.support.live import SECRET

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page.read_text() for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
EXAMPLES = [example for text in PAGES.values() for example in re.findall(r"```yaml\n(.*?)```", text, re.DOTALL)]


def test_the_table_of_metrics_is_their_definitions():
    rows = [f"| `{metric.name}` | {metric.unit} | {metric.per} | {metric.meaning} |" for metric in BUILT_IN_METRICS]
    assert "\n".join(rows) in PAGES["metrics.md"]


def test_every_fault_is_described():
    assert [fault for fault in Fault if f"`{fault}`" not in PAGES["running.md"]] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.partition(":")[0])
def test_each_example_is_a_valid_file(in_tmp, monkeypatch, capsys, example):
    monkeypatch.setenv("AGENT_KEY", "key")
    monkeypatch.setenv("WEBHOOK_SECRET", SECRET)
    (in_tmp / "example.yaml").write_text(example)
    check_files(["example.yaml"], 1, None)
    assert capsys.readouterr().out.startswith("ok")
