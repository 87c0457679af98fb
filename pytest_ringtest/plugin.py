"""The options and the fixture. Until a test asks for the fixture, no hook changes anything."""

from __future__ import annotations

import pytest

from pytest_ringtest.fixture import Ringtest
from pytest_ringtest.outcomes import Outcomes
from pytest_ringtest.summary import SessionSummary

_OPTIONS = {
    "target": ("TARGET", "the agent to call, by its name in ringtest.yaml or its URL"),
    "config": ("FILE", "the config file (default: ringtest.yaml, here or in the rootdir)"),
    "out": ("DIR", "where each run gets a folder (default: ringtest-runs)"),
}
_OUTCOMES = "ringtest-outcomes"


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("ringtest", "calls to a voice agent")
    for name, (metavar, about) in _OPTIONS.items():
        group.addoption(f"--ringtest-{name}", metavar=metavar, help=about)
        parser.addini(f"ringtest_{name}", about)


def pytest_configure(config: pytest.Config) -> None:
    config.pluginmanager.register(Outcomes(), _OUTCOMES)
    config.pluginmanager.register(SessionSummary(config), "ringtest-summary")


@pytest.fixture(scope="session")
def ringtest(pytestconfig: pytest.Config) -> Ringtest:
    """Calls a voice agent: `ringtest.run(scenario, target=None, **options).assert_passed()`."""
    outcomes = pytestconfig.pluginmanager.get_plugin(_OUTCOMES)
    assert isinstance(outcomes, Outcomes)
    return Ringtest(pytestconfig, outcomes.current)
