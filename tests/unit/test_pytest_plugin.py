"""The plugin's outcomes and output, on runs that are planned and not dialled."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.support.docs import ROOT
from tests.support.pytest_plugin import PLUGIN, in_a_process, without_dialling

TARGET = "sip:agent@127.0.0.1:9"
HEAD = """
import asyncio, pytest, simulator

def ending(verdict, **more):
    return {"about": verdict, "steps": [{"say": "Hello."}], **more}
"""
EACH_VERDICT = """
@pytest.mark.parametrize("verdict", ["pass", "fail", "inconclusive", "error"])
def test_it(ringtest, verdict):
    ringtest.run(ending(verdict)).assert_passed()
"""


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setattr("simulator.api.run.place_and_wait", without_dialling)
    import pytest_ringtest.failures
    import pytest_ringtest.watched_run  # noqa: F401  # pytester would forget what its run is the first to import

    def run(tests, *words, target=TARGET):
        pytester.makepyfile(test_desk=HEAD + tests)
        return pytester.runpytest_inprocess(*PLUGIN, *["--ringtest-target", target] * bool(target), *words)

    return run


def junit_in(folder):
    suite = ElementTree.parse(folder / "junit.xml").find("testsuite")
    ends = {case.get("name"): [(end.tag, end.get("type")) for end in case[1:]] for case in suite.iter("testcase")}
    return suite, ends


def check_each_verdict(done, folder):
    assert (done.ret, done.parseoutcomes()) == (1, {"passed": 1, "failed": 1, "inconclusive": 1, "errors": 1})
    suite, ends = junit_in(folder)
    assert (suite.get("failures"), suite.get("errors"), suite.get("skipped")) == ("1", "2", "0")
    assert ends == {
        "test_it[pass]": [],
        "test_it[fail]": [("failure", None)],
        "test_it[inconclusive]": [("error", "inconclusive")],
        "test_it[error]": [("error", "error")],
    }
    links = {each.get("value") for each in suite.iterfind(".//property[@name='ringtest_report']")}
    assert links == {file.as_uri() for file in folder.glob("ringtest-runs/*/report.html")}
    assert len(links) == 4
    done.stdout.fnmatch_lines(["*= INCONCLUSIVE =*", "test_desk.py:*: RunInconclusive", "*Too much was lost.*"])
    for verdict in ("fail", "inconclusive", "error"):
        lines = [f"{verdict.upper()} test_desk.py::test_it?{verdict}? - *", f"  file://*-{verdict}-*/report.html"]
        done.stdout.fnmatch_lines(lines, consecutive=True)


def test_each_verdict_has_its_own_letter_count_and_place_in_junit(run, pytester):
    done = run(EACH_VERDICT, "--junitxml", "junit.xml")
    done.stdout.fnmatch_lines(["test_desk.py .F[?]E *"])
    check_each_verdict(done, pytester.path)


def test_it_is_the_same_through_xdist(tmp_path):
    stand_in = "import simulator.api.run\nfrom tests.support.pytest_plugin import without_dialling\n"
    stand_in += "simulator.api.run.place_and_wait = without_dialling\n"
    (tmp_path / "test_desk.py").write_text(stand_in + HEAD + EACH_VERDICT)
    done = in_a_process(tmp_path, "-p", "xdist.plugin", "-n", "1", "--ringtest-target", TARGET, "--junitxml=junit.xml")
    check_each_verdict(done, tmp_path)


def test_a_failure_gives_the_tests_line_the_cause_and_the_link_and_none_of_our_frames(run):
    done = run("def test_it(ringtest):\n    result = ringtest.run(ending('fail'))\n    result.assert_passed()", "-l")
    done.stdout.fnmatch_lines(["test_desk.py:7: RunFailed", "FAIL  Did not stop when interrupted*"], consecutive=True)
    done.stdout.fnmatch_lines(["*Talked on.*", "*file://*/report.html*", "FAILED *::test_it - Did not stop when*"])
    done.stdout.no_re_match_line(r".*(simulator|pytest_ringtest)/\S*\.py")


CHECKS = {
    "nothing": "pass",
    "a_metric": "assert result.metrics is not None",
    "printed": "print(result)",
    "verdict": "assert result.verdict == 'pass'",
    "missing_metric": "result.metrics['absent']",
}


@pytest.mark.parametrize(
    ("verdict", "word"), [("fail", "failed"), ("inconclusive", "inconclusive"), ("error", "errors")]
)
def test_a_run_that_did_not_pass_is_shown_as_what_it_is_whatever_the_test_checked(run, verdict, word):
    tests = (
        f"def test_{n}(ringtest):\n    result = ringtest.run(ending('{verdict}'))\n    {c}" for n, c in CHECKS.items()
    )
    done = run("\n".join(tests))
    assert (done.ret, done.parseoutcomes()) == (1, {word: len(CHECKS)})
    assert done.stdout.str().count("\nThe test did not check this run.") >= 3


def test_a_test_may_expect_any_verdict(run):
    done = run("""
@pytest.mark.parametrize("verdict", ["pass", "fail", "inconclusive", "error"])
def test_it(ringtest, verdict):
    assert ringtest.run(ending(verdict)).verdict == verdict

def test_raises(ringtest):
    with pytest.raises(simulator.RunFailed):
        ringtest.run(ending("fail")).assert_passed()

def test_a_pass_needs_no_check(ringtest):
    ringtest.run(ending("pass"))
""")
    assert (done.ret, done.parseoutcomes()) == (0, {"passed": 6})


def test_what_expects_a_failure_accepts_nothing_else(run):
    done = run("""
@pytest.mark.xfail
@pytest.mark.parametrize("verdict", ["fail", "inconclusive", "error"])
@pytest.mark.parametrize("check", [lambda r: r.assert_passed(), lambda r: None, lambda r: r.metrics["absent"]])
def test_it(ringtest, verdict, check):
    check(ringtest.run(ending(verdict)))

@pytest.mark.xfail
def test_a_typo(ringtest):
    ringtest.run({"steps": [{"sya": "Hello."}]})

def test_raises(ringtest):
    with pytest.raises(AssertionError):
        ringtest.run(ending("inconclusive")).assert_passed()
""")
    assert (done.ret, done.parseoutcomes()) == (1, {"xfailed": 3, "inconclusive": 4, "errors": 4})
    done.stdout.fnmatch_lines(['scenario: steps[[]0]: unknown step "sya". *'])


def test_runs_in_fixtures_and_second_runs_are_judged_too(run):
    done = run("""
@pytest.fixture(scope="module")
def shared(ringtest):
    return ringtest.run(ending("inconclusive"))

@pytest.fixture
def afterwards(ringtest):
    yield
    ringtest.run(ending("fail"))

def test_first(shared):
    assert shared.scenarios[0].name == "shared"

def test_second(shared):
    shared.assert_passed()

def test_two(ringtest):
    ringtest.run(ending("fail"))
    ringtest.run(ending("pass")).assert_passed()

def test_last(afterwards):
    pass
""")
    assert done.parseoutcomes() == {"inconclusive": 2, "failed": 1, "passed": 1, "errors": 1}
    done.stdout.no_fnmatch_line("*assert 'test_first' ==*")


def test_it_works_inside_a_running_loop(run):
    done = run("""
def test_it(ringtest):
    async def both():
        ringtest.run(ending("pass")).assert_passed()
        await ringtest.run_async(ending("fail"))
    asyncio.run(both())
""")
    done.assert_outcomes(failed=1)
    done.stdout.fnmatch_lines(["*Talked on.*"])


def test_the_target_and_the_paths_do_not_rest_on_the_working_directory(run, pytester):
    pytester.makeini("[pytest]\nringtest_target = desk\nringtest_out = calls")
    pytester.makefile(".yaml", ringtest=json.dumps({"targets": {"desk": TARGET, "other": TARGET}}))
    pytester.makefile(".yaml", booking="{about: pass, steps: [say: Hello.]}", quiet="{reaction: 300ms}")
    tests = """
@pytest.mark.parametrize("day", ["{{a/b}}"])
def test_it(ringtest, day, tmp_path, monkeypatch, pytestconfig):
    monkeypatch.chdir(tmp_path)
    result = ringtest.run(["booking.yaml", ending("pass", persona="quiet.yaml"), ending("pass")])
    assert [each.name for each in result.scenarios] == ["booking", "test_it[{ {a/b}}]", "test_it[{ {a/b}}]-2"]
    assert (result.target, result.folder.parent) == ("desk", pytestconfig.rootpath / "calls")
    assert ringtest.run(ending("pass"), "other").target == "other"
"""
    run(tests, target=None).assert_outcomes(passed=1)


def test_with_no_target_it_says_how_to_give_one(run):
    done = run("def test_it(ringtest):\n    ringtest.run('smoke')", target=None)
    done.assert_outcomes(errors=1)
    done.stdout.fnmatch_lines(["there is no target. Pass --ringtest-target*"])


def test_other_tests_run_as_if_it_were_not_installed(tmp_path):
    (tmp_path / "test_other.py").write_text(
        "import sys\ndef test_fails():\n    assert 0\n"
        "def test_it():\n    assert not {'simulator', 'numpy', 'pydantic', 'asyncio'} & set(sys.modules)"
    )
    done = in_a_process(tmp_path, "-q")
    done.assert_outcomes(passed=1, failed=1)
    assert "ringtest" not in done.stdout.str()


def test_assert_passed_needs_no_pytest():
    code = "import sys; sys.modules['pytest'] = None; import simulator; simulator.run"
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)
