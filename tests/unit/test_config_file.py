from pathlib import Path

import pytest

from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError

pytestmark = pytest.mark.usefixtures("in_tmp")


def load(content):
    Path("ringtest.yaml").write_text(content)
    return load_config(None)


def test_a_variable_is_a_value_and_never_yaml(monkeypatch):
    monkeypatch.setenv("KEY", "a: b # {c}")
    config = load('targets:\n  t: {url: "ws://h/", headers: {X-Key: "k ${KEY}"}}\n')
    assert config.named_target("t").header_values == {"X-Key": "k a: b # {c}"}
    assert "a: b" not in repr(config)


def test_an_unset_variable_blocks_only_the_target_that_needs_it():
    config = load("targets:\n  local: sip:a@127.0.0.1\n  prod: wss://h/?key=${RINGTEST_UNSET}\n")
    assert config.named_target("local").kind == "sip"
    with pytest.raises(InputError, match=r"ringtest.yaml:3: .*RINGTEST_UNSET is not set"):
        config.named_target("prod")


def test_an_unset_variable_of_the_service_blocks_only_the_service():
    config = load("service: {database: '${RINGTEST_UNSET}'}\nalerts:\n  a: {kind: slack, url: '${RINGTEST_UNSET}'}\n")
    with pytest.raises(InputError, match=r"(?s)service.database: .* not set.*alerts.a.url"):
        config.require_every_variable()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("target:\n  a: sip:a@h\n", 'Did you mean "targets"?'),
        ("targets:\n  a: agent.example.com\n", "is not a URL"),
        ("targets:\n  a: sip:a@h:70000\n", "port"),
        ("targets:\n  a: sip:a@h;transport=sctp\n", "udp, tcp or tls"),
        ("targets:\n  a: {url: 'sip:a@h', sample_rate: 8000}\n", "not for this kind of target"),
        ('targets:\n  a: {url: "sip:a@h", headers: {X-A: "1\\r\\nVia: x"}}\n', "line break"),
        ("targets:\n  a: {url: 'sip:a@h', headers: {Call-ID: x}}\n", "set by the call"),
        ("backends:\n  b: {kind: webhook, url: 'http://h/', secret: 'hunter two!'}\n", "base64"),
        ("backends:\n  b: {kind: webhook, url: 'file:///hunter', secret: abcd}\n", "not a valid URL"),
        ("backends:\n  b: {kind: rorak, api_key: hunter}\n", 'Did you mean "roark"?'),
        ("alerts:\n  a: {kind: github, repository: ../x, token: hunter}\n", "is not a repository"),
        ("service: {database: 'mysql://u:hunter@h/d'}\n", "postgresql://"),
        ("service: {storage: 's3://u:hunter@bucket'}\n", "s3://bucket/prefix"),
        ("service: {storage: 's3:/bucket'}\n", "s3://bucket/prefix"),
        ("alerts:\n  a: {kind: slack, url: $PATH}\n", "needs braces: ${PATH}"),
        ("service: {retention: 30}\n", "like 30d"),
        ("schedules:\n  s: {cron: '0 0 30 2 *', target: t, scenarios: [smoke]}\n", "never due"),
        ("schedules:\n  s: {cron: 'R * * * *', target: t, scenarios: [smoke]}\n", "not a cron expression"),
        ("schedules:\n  s: {cron: '@daily', timezone: Europe/Berln, target: t, scenarios: [a]}\n", "Europe/Berlin"),
        ("schedules:\n  s: {cron: '@daily', target: t, scenarios: [a], alert: pager}\n", 'unknown alert "pager"'),
    ],
)
def test_a_wrong_config_says_why_without_showing_a_secret(content, message):
    with pytest.raises(InputError, match=r"^ringtest\.yaml:\d") as error:
        load(content)
    assert message in str(error.value)
    assert "hunter" not in str(error.value)


def test_a_url_is_shown_without_its_credentials():
    name, target = load_config(None).find_target("wss://me:pw@host/path?key=123")
    assert (name, target.url) == ("wss://host/path", "wss://me:pw@host/path?key=123")
