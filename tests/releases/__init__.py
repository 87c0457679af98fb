"""What each release wrote and offered, in a folder named for its version. Those folders are never edited."""

import inspect
import json
import re
from pathlib import Path

import typer.main

import simulator
from simulator.api.options import load_scenarios
from simulator.cli.app import app
from simulator.runs.plan.plan import plan_run
from simulator.service.http.app import ROUTES
from simulator.spec.config.run_request import RunOptions
from simulator.spec.loading.document import Document
from simulator.spec.schemas import file_schemas
from tests.support.live import SECRET

HERE = Path(__file__).parent
RELEASES = sorted(each.parent for each in HERE.glob("*/files"))


def environment(agent_url="sip:agent@127.0.0.1:9", receiver_url="http://127.0.0.1:9"):
    """What the kept config files read."""
    return {"AGENT_URL": agent_url, "RECEIVER_URL": receiver_url, "WEBHOOK_SECRET": SECRET, "TEST_PIN": "7395"}


def move_to_postgresql(folder, url):
    """In a copy of a release's files."""
    config = folder / "ringtest.yaml"
    text, changes = re.subn(r"database: sqlite:\S+", f"database: {url}", config.read_text())
    assert changes == 1
    config.write_text(text)


def read(file):
    return json.loads(file.read_text())


def lost(kept, now, path=""):
    """Each place where `now` lacks or changes something of `kept`. It may have more keys."""
    if isinstance(kept, dict) and isinstance(now, dict):
        return [place for key in kept for place in lost(kept[key], now.get(key, "(gone)"), f"{path}/{key}")]
    if isinstance(kept, list) and isinstance(now, list) and len(kept) == len(now):
        return [place for index, each in enumerate(kept) for place in lost(each, now[index], f"{path}/{index}")]
    return [] if kept == now else [f"{path}: {kept!r} became {now!r}"]


def terms_of(folder):
    """What each scenario is judged by, with the fingerprints that a baseline must match."""
    scenarios = load_scenarios([str(folder / "scenarios")], folder, {})
    terms = plan_run("", scenarios, RunOptions(), Document({})).terms
    return {name: each.model_dump(mode="json") for name, each in terms.items()}


def public_names():
    """All that a user's program or file can name."""
    commands = typer.main.get_command(app).commands
    options = (f"{name} {word}" for name, each in commands.items() for one in each.params for word in one.opts)
    functions = {name: each for name in simulator.__all__ if inspect.isfunction(each := getattr(simulator, name))}
    keys = {
        f"{file.partition('.')[0]} key {key}"
        for file, schema in file_schemas().items()
        for key in _property_names(schema)
    }
    return {
        *(f"ringtest {each}" for each in (*commands, *(option for option in options if " -" in option))),
        *(f"simulator.{name}" for name in simulator.__all__),
        *(f"simulator.{name}({one})" for name, each in functions.items() for one in inspect.signature(each).parameters),
        *(f"{each.method} {each.path}" for each in ROUTES if not each.path.endswith(("/view", "/session"))),
        *keys,
    }


def _property_names(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
    for part in schema.values() if isinstance(schema, dict) else schema if isinstance(schema, list) else ():
        yield from _property_names(part)
