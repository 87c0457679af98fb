"""A transport from another package, in files and in commands that dial nothing."""

import ast
import json
import re
import subprocess
import sys

import pytest
from jsonschema import Draft7Validator
from pydantic import BaseModel, SecretStr
from ruamel.yaml import YAML

import simulator.plugins
from simulator.plugins import Key, Target
from simulator.spec.urls import without_secrets
from tests.support.docs import PAGES, ROOT
from tests.support.live import ringtest, write_config
from tests.support.packages import EXAMPLE_PLUGIN, unpack_wheel
from tests.support.plugins import ACME, install_transport

PLUGIN_NAMES = [name for name in vars(simulator.plugins) if not name.startswith("_")]

(DOCUMENTED_CONFIG,) = [each for each in re.findall(r"(?s)```yml\n(.*?)```", PAGES["plugins.md"]) if "acme+" in each]
# Options of kinds that ours lack, in a class that is named as one of ours.
UNUSUAL = """
from collections.abc import Callable
from pydantic import BaseModel
from simulator.plugins import MediaNeeds, Target, Transport
class Hook(BaseModel):
    tries: int = 1
class ListenTarget(Target):
    hook: Hook | None = None
    on_answer: Callable[[], None] | None = None
TRANSPORT = Transport("Unusual", ListenTarget, "nowhere:dial", MediaNeeds(()))
"""


def python(code, cwd, env):
    done = subprocess.run([sys.executable, "-c", code], cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_its_options_are_checked_as_ours_are(tmp_path):
    options = install_transport(tmp_path)
    (tmp_path / "ringtest.yaml").write_text(DOCUMENTED_CONFIG)
    options["env"]["STAGING_KEY"] = "hush-key"
    assert ringtest("check", **options).returncode == 0
    (tmp_path / "ringtest.yaml").write_text(DOCUMENTED_CONFIG.replace("region", "regoin"))
    assert re.search(r'ringtest.yaml:5: .*Did you mean "region"', ringtest("check", **options).stderr)
    write_config(tmp_path, {"t": "acme+ws://127.0.0.1:9"})
    assert "ACME_API_KEY is not set" in ringtest("check", **options).stderr


def test_an_editors_schema_has_its_options_and_the_published_one_does_not(tmp_path):
    install_transport(tmp_path, "import nothing_of_the_kind", "broken", "broken-kit")
    install_transport(tmp_path, UNUSUAL, "unusual", "unusual-kit")
    options = install_transport(tmp_path)
    assert ringtest("schemas", "mine", **options).returncode == 0
    assert ringtest("schemas", "--no-plugins", "published", **options).returncode == 0
    mine, published = (
        json.loads((tmp_path / each / "config.schema.json").read_text()) for each in ("mine", "published")
    )
    config = YAML(typ="safe").load(DOCUMENTED_CONFIG)
    assert (Draft7Validator(mine).is_valid(config), Draft7Validator(published).is_valid(config)) == (True, False)
    assert Draft7Validator(mine).is_valid({"targets": {"t": {"url": "unusual:a", "hook": {"tries": 2}}}})
    assert published == json.loads((ROOT / "schemas/config.schema.json").read_text())


@pytest.mark.parametrize(
    ("source", "name", "message"),
    [
        ("import nothing_of_the_kind", "acme", "of the package acme-kit cannot be loaded .*nothing_of_the_kind"),
        ("TRANSPORT = 1", "acme", "of the package acme-kit is not a transport"),
        (ACME.replace("target=AcmeTarget", "target=dict"), "acme", "acme-kit cannot be loaded .*subclass of"),
        (ACME, "ws", 'the packages acme-kit and ringtest each declare the transport "ws". Rename the plugin'),
    ],
    ids=["import", "type", "target", "clash"],
)
def test_a_broken_one_is_named_and_blocks_only_its_own_targets(tmp_path, source, name, message):
    options = install_transport(tmp_path, source, name)
    write_config(tmp_path, {"theirs": f"{name}://127.0.0.1:9", "ours": "sip:agent@127.0.0.1:9"})
    refused = ringtest("run", "smoke", "--target", "theirs", **options)
    assert (refused.returncode, bool(re.search(f"ringtest.yaml:1: .*{message}", refused.stderr))) == (2, True)
    ours = "from simulator.spec.config.config import load_config; print(load_config(None).named_target('ours').kind)"
    assert python(ours, **options) == "sip\n"
    listed = json.loads(ringtest("list", "transports", "--json", **options).stdout)["transports"]
    assert [row["name"] for row in listed if re.search(message, row["about"])] == [name]


def test_reading_our_targets_imports_no_plugin_and_nothing_that_dials(tmp_path):
    options = install_transport(tmp_path)
    write_config(tmp_path, {"a": "sip:a@127.0.0.1", "b": "twilio+ws://127.0.0.1", "c": "whip+http://127.0.0.1"})
    code = "import sys; from simulator.spec.config.config import load_config; load_config(None); print(*sys.modules)"
    imported = python(code, **options).split()
    assert [name for name in imported if re.match(r"acme|aiohttp$|simulator\.transports\.", name)] == [
        "simulator.transports.built_in"
    ]


def test_credentials_are_found_wherever_its_options_hold_them():
    class Login(BaseModel):
        password: SecretStr

    class Anywhere(Target):
        keys: tuple[Key, ...]
        logins: dict[str, Login]

    target = Anywhere(url="acme:ada:hush-1@host?token=hush-2", keys=["hush-3"], logins={"a": {"password": "hush-4"}})
    assert set(target.credentials) == {"hush-1", "hush-2", "hush-3", "hush-4"}
    assert (without_secrets(target.url), "hush" in repr(target)) == ("acme:ada@host", False)


def test_the_example_is_found_by_its_own_metadata(tmp_path):
    options = {"cwd": tmp_path, "env": {"PYTHONPATH": f"{ROOT}:{unpack_wheel(EXAMPLE_PLUGIN, tmp_path / 'site')}"}}
    listed = json.loads(ringtest("list", "transports", "--json", **options).stdout)["transports"]
    assert [each["name"] for each in listed if each["package"] == "ringtest-example"] == ["example-audiosocket"]
    write_config(tmp_path, {"t": "example-audiosocket://127.0.0.1"})
    assert "needs a host and a port" in ringtest("check", **options).stderr


def test_the_example_imports_only_public_names():
    nodes = [node for file in EXAMPLE_PLUGIN.rglob("*.py") for node in ast.walk(ast.parse(file.read_text()))]
    imported = {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    imported |= {
        f"{node.module}.{each.name}" for node in nodes if isinstance(node, ast.ImportFrom) for each in node.names
    }
    ours = {name for name in imported if name.startswith(("simulator.", "tests"))}
    public = {f"simulator.{name}" for name in simulator.__all__} | {
        f"simulator.plugins.{name}" for name in PLUGIN_NAMES
    }
    assert ("simulator.plugins.Transport" in ours, ours - public) == (True, set())


def test_every_public_name_is_there_and_is_described():
    assert "Transport" in PLUGIN_NAMES
    assert [name for name in PLUGIN_NAMES if not re.search(rf"`{name}\b", PAGES["plugins.md"])] == []
