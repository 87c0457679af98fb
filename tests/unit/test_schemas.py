"""The schemas for editors pass our own files as an editor reads them, and catch the usual slips."""

import json
import re

import pytest
from jsonschema import Draft7Validator
from ruamel.yaml import YAML

from simulator.cli.starter import write_starter_files
from simulator.spec.config.config import Sections
from simulator.spec.schemas import file_schemas
from tests.support.docs import EXAMPLES, ROOT

SCHEMAS = file_schemas(with_plugins=False)


def complaints(text):
    data = YAML(typ="safe").load(text)
    kind = "scenario" if "steps" in data else "config" if data.keys() & Sections.known_keys() else "persona"
    return [error.message for error in Draft7Validator(SCHEMAS[f"{kind}.schema.json"]).iter_errors(data)]


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schema_is_current(name):
    Draft7Validator.check_schema(SCHEMAS[name])
    assert json.loads((ROOT / "schemas" / name).read_text()) == SCHEMAS[name], (
        "Run: ringtest schemas --no-plugins schemas"
    )


def test_the_configs_schema_has_every_section():
    assert SCHEMAS["config.schema.json"]["properties"].keys() == {"$schema", *Sections.known_keys()}


def test_every_example_and_built_in_file_passes():
    files = [file for folder in ("scenarios", "personas", "tests/data") for file in (ROOT / folder).rglob("*.yaml")]
    texts = [*EXAMPLES, *(file.read_text() for file in files)]
    assert {text: found for text in texts if (found := complaints(text))} == {}


def test_the_starter_files_name_schemas_that_are_there_and_pass_them(tmp_path):
    write_starter_files(tmp_path)
    files = list(tmp_path.rglob("*.yaml"))
    assert len(files) == 3
    for file in files:
        named = file.parent / re.match(r"# yaml-language-server: \$schema=(.*)", file.read_text())[1]
        Draft7Validator(json.loads(named.read_text())).validate(YAML(typ="safe").load(file))


@pytest.mark.parametrize(
    "text",
    [
        "steps: [{say: 0800, reply: no}, {dtmf: 12, after: 1s}, hangup]",
        "steps: [{improvise: {goal: Book., until: {hangup: true}}}, {improvise: Ask., until: {contains: [a, b]}}]",
        "{vars: {n: null}, retries: '{{n}}', network: none, steps: [{hangup: null}]}",
        "targets: {a: {url: 'sip:a@h', max_calls: '${N}', rtp_ports: 10000-10999}}",
        "{recogniser: deepgram, schedules: {a: {cron: '@daily', target: t, scenarios: [s], alert: [b]}}}",
    ],
)
def test_a_short_form_passes(text):
    assert complaints(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "steps: [{interupt: No.}]",
        "steps: [{interrupt: No., after: 1.2}]",
        "steps: [{say: Hi., wait: 1s}]",
        "steps: [{expect: {contain: a}}]",
        "{greeting: never, steps: [hangup]}",
        "pace: 3",
        "targets: {a: {url: 'sip:a@h', pasword: b}}",
        "backends: {a: {kind: webhook, url: 'http://h/'}}",
    ],
)
def test_a_slip_is_caught(text):
    assert complaints(text)
