"""A redial would double the time that a newcomer waits."""

import pytest

from simulator.cli.demo import AGENTS
from simulator.spec.loading.library import BUILT_IN, Library
from tests.support.virtual import behaviour_of
from tests.support.virtual_runs import run_scenarios


@pytest.mark.parametrize(
    ("agent", "off_ms", "verdict"), [("healthy", -30, "pass"), ("healthy", 30, "pass"), ("faulty", 0, "fail")]
)
def test_one_call_settles_it_even_if_the_stop_is_a_little_off(tmp_path, agent, off_ms, verdict):
    settings = vars(AGENTS[agent]) | {"stop_ms": AGENTS[agent].stop_ms + off_ms}
    scenarios = Library(BUILT_IN).scenarios("demo")
    run = run_scenarios(tmp_path, scenarios, lambda _: behaviour_of(**settings), seed=7)
    assert (run.result.verdict, len(run.dials)) == (verdict, 1)
