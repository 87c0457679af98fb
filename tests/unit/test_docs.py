"""The docs say what the code does."""

import re

import pytest

from simulator.agent.settings import Fault
from simulator.cli.check import check_files
from simulator.scoring.metrics import BUILT_IN_METRICS
from simulator.scoring.rules import verdicts
from simulator.scoring.rules.cues import outcomes
from simulator.service.http.app import ROUTES
from simulator.spec.config.alerts import CHANNEL_KINDS
from simulator.spec.config.backends import BACKEND_KINDS
from simulator.spec.config.schedules import Alerting, Schedule
from simulator.spec.config.service import ServiceSettings, StorageSettings
from simulator.spec.targets import TRANSPORTS
from tests.support.docs import EXAMPLES, PAGES, ROOT
from tests.support.live import SECRET


def test_the_table_of_metrics_is_their_definitions():
    rows = [f"| `{metric.name}` | {metric.unit} | {metric.per} | {metric.meaning} |" for metric in BUILT_IN_METRICS]
    assert "\n".join(rows) in PAGES["metrics.md"]


def _rows_under(heading: str) -> list[tuple[str, str]]:
    section = PAGES["results.md"].partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return re.findall(r"(?m)^\| `(\w+)` \| `(\w+)`", section)


def test_the_tables_of_what_decided_are_the_rules_in_their_order():
    assert _rows_under("What decided a call") == [(rule.reason, rule.verdict) for rule in verdicts.RULES]
    assert [name for name, _ in _rows_under("What decided a cue")] == [rule.__name__ for rule in outcomes.RULES]


def test_every_kind_of_target_and_every_option_is_described():
    models = [model for each in TRANSPORTS.built_in().values() for model in each.models]
    options = {f"`{name}`" for kind in models for name in kind.model_fields if name != "url"}
    variables = {names[0] for kind in models for names in kind.environment.values() if "BASE" not in names[0]}
    kinds = {f"`{kind}" for kind in TRANSPORTS.built_in()}
    reach = re.search(r"\| Reach your agent \|.*", PAGES["README.md"])[0]
    text = "".join(PAGES[page] for page in re.findall(r"docs/([\w-]+\.md)", reach))
    assert [each for each in options | variables if each not in text] == []
    assert [kind for kind in kinds if kind not in PAGES["targets.md"]] == []


def test_every_route_and_every_setting_of_the_service_is_described():
    models = (ServiceSettings, StorageSettings, Alerting, Schedule, *BACKEND_KINDS.values(), *CHANNEL_KINDS.values())
    names = {name for model in models for name in model.model_fields}
    pages = ("service", "monitoring", "backends", "deploying", "report", "dashboard")
    text = "".join(PAGES[f"{page}.md"] for page in pages)
    assert [name for name in names if not re.search(rf"`{name}`|\b{name}:", text)] == []
    assert [route.path for route in ROUTES if route.path.rpartition("}")[2] not in text] == []


def test_every_path_in_the_architecture_is_there():
    paths = re.findall(r"`(\w+/[\w/.]*)`", PAGES["architecture.md"])
    assert len(paths) > 20
    assert [path for path in paths if not (ROOT / "simulator" / path).exists()] == []


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT if page == "README.md" else ROOT / "docs") / (file or page)
        assert path.exists(), file
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text().lower()) if anchor else []
        assert anchor in ["", *(re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings)], file


def test_every_fault_is_described():
    assert [fault for fault in Fault if f"`{fault}`" not in PAGES["running.md"]] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.partition(":")[0])
def test_each_example_is_a_valid_file(in_tmp, monkeypatch, capsys, example):
    for name in (
        "AGENT_KEY",
        "TURN_PASSWORD",
        "SIP_PASSWORD",
        "RETELL_API_KEY",
        "LIVEKIT_API_KEY",
        "LIVEKIT_API_SECRET",
        "VAPI_API_KEY",
        "OPENAI_API_KEY",
        "XAI_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "ROARK_API_KEY",
        "COVAL_API_KEY",
        "CEKURA_API_KEY",
        "GITHUB_TOKEN",
    ):
        monkeypatch.setenv(name, "key")
    monkeypatch.setenv("TWILIO_ACCOUNT_SID", "AC" + "0" * 32)
    monkeypatch.setenv("TWILIO_AUTH_TOKEN", "token")
    monkeypatch.setenv("WEBHOOK_SECRET", SECRET)
    monkeypatch.setenv("SLACK_WEBHOOK", "http://127.0.0.1:9/")
    monkeypatch.setenv("DATABASE_URL", "postgresql://127.0.0.1:9/ringtest")
    monkeypatch.setenv("TEST_PIN", "7395")
    monkeypatch.setenv("COLLECTOR_TOKEN", "a-long-token")
    config = next(each for each in EXAMPLES if "refill-landed: {" in each)
    bot = 'targets:\n  bot: {url: "ws://127.0.0.1:9", collector: "127.0.0.1:4318"}\n'  # for the examples with stand-ins
    judge = 'judge: {url: "http://127.0.0.1:9/v1", model: m}\n'
    (in_tmp / "ringtest.yaml").write_text(config.replace("targets:\n", bot) + judge)
    (in_tmp / "example.yaml").write_text(example)
    check_files(["example.yaml"], 1, None)
    assert capsys.readouterr().out.count("ok  ") == 2
