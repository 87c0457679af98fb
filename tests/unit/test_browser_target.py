"""The target of a web page, as users write it."""

import pytest

from simulator.spec.config.config import load_config
from simulator.spec.errors import InputError


def target_in(tmp_path, options):
    (tmp_path / "ringtest.yaml").write_text(
        f"targets:\n  page:\n    url: browser+https://example.com/#/demo\n{options}"
    )
    return load_config(tmp_path / "ringtest.yaml").named_target("page")


def test_a_click_is_a_name_or_a_field_and_only_its_password_is_a_credential(tmp_path):
    fields = "{element: Name, text: Ada}, {element: PIN, password: 0042}"
    target = target_in(tmp_path, f"    click: [Yes, {fields}, 'css=#start']\n")
    clicks = [("Yes", None), ("Name", "Ada"), ("PIN", "0042"), ("css=#start", None)]
    assert [(each.element, each.typed) for each in target.click] == clicks
    assert {*target.credentials} - {""} == {"0042"}
    assert (target.address, target.sandbox) == ("https://example.com/#/demo", True)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("    click: [{element: PIN, text: a, password: b}]\n", "not both"),
        ("    click:\n      - #start\n", "click"),
        ("    chromium: '{{which}}'\n    params: {which: '.*'}\n", "cannot hold a param"),
    ],
)
def test_a_mistake_is_named(tmp_path, options, words):
    with pytest.raises(InputError, match=words):
        target_in(tmp_path, options)
