"""`make image-tests`. Every container runs in a network namespace that has no route out."""

import json
import os
import tomllib

import pytest
from ruamel.yaml import YAML

from tests.image import stand_in_base
from tests.image.containers import ROOT, build, container, own_storage
from tests.support import live
from tests.support.namespace import namespace

BASE = os.environ.get("RINGTEST_TEST_BASE")
ANOTHER_USER = "4242:4242"  # who is not in /etc/passwd
NEW_LINE = "I would like a table for seven on Thursday."  # which the image has not rendered
OPENS_A_PAGE = """
import shutil
from playwright.sync_api import sync_playwright
with sync_playwright() as playwright:
    print(playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page().evaluate("6 * 7"))
"""

pytestmark = [pytest.mark.skipif(not BASE, reason="make image-tests runs these"), pytest.mark.timeout(3600)]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with own_storage(tmp_path_factory.mktemp("storage")):
        if BASE == "stand-in":
            stand_in_base.make(tmp_path_factory.mktemp("base"))
        yield {"BASE": stand_in_base.NAME} if BASE == "stand-in" else {} if BASE == "default" else {"BASE": BASE}


@pytest.fixture(scope="module")
def image(base):
    return build("plain", **base)


@pytest.fixture(scope="module")
def extended(base):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    wanted = " ".join(extras.keys() - {"dev", "examples", "japanese"})
    arguments = {"PLUGINS": "./examples/plugin", "APT_PACKAGES": "espeak-ng", "FETCH": "smoke --persona busy-parent"}
    return build("extended", **base, EXTRAS=wanted, **arguments)


@pytest.fixture(scope="module")
def enter():
    with namespace() as words:
        assert words, "this machine makes no network namespace"
        yield words


@pytest.fixture(scope="module")
def agent(image, enter, tmp_path_factory):
    log = tmp_path_factory.mktemp("agent") / "agent.log"
    with container(image, enter, ANOTHER_USER, is_read_only=True) as box, box.started(log, "agent") as process:
        live.wait_for(lambda: "sip:" in log.read_text() or process.poll() is not None, 600)  # it renders its phrases
        started = live.Agent(process, log)
        assert process.poll() is None, log.read_text()
        yield started


def call(box, target, **scenario):
    """Places a call that needs the voice, a writable cache and Whisper, and returns its result."""
    scenario["steps"] = [{"say": NEW_LINE}, {"expect": {"matches": r"\w+ \w+ \w+"}}]
    assert box.run("tee", "/tmp/call.json", stdin=json.dumps(scenario)).returncode == 0
    done = box.ringtest("run", "/tmp/call.json", "--target", target, "--json", "--out", "/data/run")
    assert done.returncode == 0, done.stderr + done.stdout[:3000]
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("user", "is_read_only", "uid"), [(None, False, 10001), (ANOTHER_USER, False, 4242), (ANOTHER_USER, True, 4242)]
)
def test_any_user_can_place_a_call_with_no_network(image, enter, agent, user, is_read_only, uid):
    with container(image, enter, user, is_read_only=is_read_only) as box:
        assert box.run("id", "-u").stdout == f"{uid}\n"
        touched = box.run("touch", "/config/new", "/var/cache/ringtest/models/hub/new")
        assert touched.stderr.count("Read-only file system") == touched.returncode * 2 == is_read_only * 2
        closed = box.run("find", "/var/cache/ringtest", "/opt/ringtest", "!", "-readable")
        assert (closed.returncode, closed.stdout) == (0, "")
        assert call(box, agent.sip)["verdict"] == "pass"


@pytest.mark.parametrize(("user", "is_read_only"), [(None, False), (ANOTHER_USER, True)])
def test_the_service_starts_passes_its_health_check_and_places_a_call(
    image, enter, agent, tmp_path, user, is_read_only
):
    _, *health_check = YAML(typ="safe").load(ROOT / "docker-compose.yml")["services"]["api"]["healthcheck"]["test"]
    log, token = tmp_path / "service.log", {"RINGTEST_API_TOKEN": "0123456789abcdef" * 3}
    with container(image, enter) as client, container(image, enter, user, is_read_only=is_read_only) as box:
        assert client.run(*health_check).returncode == 1
        (box.root / "config/ringtest.yaml").write_text(json.dumps({"targets": {"it": agent.sip}}))
        with box.started(log, **token) as service:
            live.wait_for(lambda: service.poll() is not None or client.run(*health_check).returncode == 0, 300)
            assert service.poll() is None, log.read_text()
            done = client.ringtest("run", "smoke", "--server", "http://127.0.0.1:8080", "--target", "it", **token)
            assert done.returncode == 0, done.stdout + done.stderr + log.read_text()


def test_an_image_has_the_extras_the_plugins_and_the_packages_that_it_was_built_with(image, extended, enter, agent):
    persona = {"voice": "espeak:en-us", "language": "en"}
    with container(image, enter) as plain, container(extended, enter, ANOTHER_USER, is_read_only=True) as box:
        assert [each.run("python", "-c", "import daily").returncode for each in (plain, box)] == [1, 0]
        clips = [set(os.listdir(each.root / "var/cache/ringtest/rendered/clips")) for each in (plain, box)]
        assert clips[0] < clips[1]
        assert call(box, agent.sip, persona=persona)["verdict"] == "pass"


def test_the_browser_extra_brings_a_chromium_that_starts_for_any_user(extended, enter):
    with container(extended, enter, ANOTHER_USER, is_read_only=True) as box:
        done = box.run("python", "-c", OPENS_A_PAGE)
        assert done.stdout == "42\n", done.stderr


def test_an_unknown_extra_fails_the_build(base):
    with pytest.raises(AssertionError, match="ringtest has no extra 'dayly'"):
        build("wrong", **base, EXTRAS="dayly")
