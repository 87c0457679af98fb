"""The example of docs/pytest.md, with a real call to the reference agent."""

import re

import simulator
from tests.support import live
from tests.support.docs import PAGES
from tests.support.pytest_plugin import in_a_process


def test_the_example_fails_as_shown_and_its_run_is_scored_again_without_the_function(tmp_path):
    page = PAGES["pytest.md"]
    (tmp_path / "test_desk.py").write_text(re.search(r"(?s)```python\n(.*?)```", page)[1])
    with live.agent(tmp_path, *live.SHORT_AGENT) as agent:
        done = in_a_process(tmp_path, "-q", "--ringtest-target", agent.sip)
    done.assert_outcomes(failed=1)
    said = "The verify hook \"room_is_booked()\" did not find the task done: assert 'Friday' in []"
    assert said in " ".join(done.stdout.str().split())
    assert said in " ".join(page.split())

    (folder,) = (tmp_path / "ringtest-runs").iterdir()
    assert f"  {(folder / 'report.html').as_uri()}" in done.outlines
    again = simulator.score(folder, baseline=folder, out=tmp_path / "again", transcribe=False)
    assert (again.verdict, again.metrics["task_verified"].rate, again.baseline.not_compared) == ("fail", 0, [])
    assert again.calls[0].events[0].text == "I would like a room on Friday."
