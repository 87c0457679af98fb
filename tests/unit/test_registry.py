import sys
from fractions import Fraction

import pytest

from simulator.spec.errors import InputError
from simulator.spec.registry import Registry
from tests.support.packages import declare


@pytest.fixture
def registry(tmp_path, monkeypatch):
    (tmp_path / "acme_shares.py").write_text("from fractions import Fraction\nHALF = Fraction(1, 2)\nTEXT = '1/2'")
    (tmp_path / "acme_exits.py").write_text("raise SystemExit('no licence')")
    half = "acme_shares:HALF"
    entries = {"half": half, "both": half, "text": "acme_shares:TEXT", "gone": "acme_gone:X", "exits": "acme_exits:X"}
    declare(tmp_path, "acme", {"test.shares": entries})
    declare(tmp_path, "rival-kit", {"test.shares": {"both": half}})
    monkeypatch.syspath_prepend(tmp_path)
    yield Registry("test.shares", "share", Fraction, "Make it a Fraction.")
    sys.modules.pop("acme_shares", None)


def test_names_are_known_before_any_module_is_imported(registry):
    assert (list(registry), "half" in registry) == (["both", "exits", "gone", "half", "text"], True)
    assert "acme_shares" not in sys.modules
    assert registry.load("half") == Fraction(1, 2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("both", 'the packages acme and rival-kit each declare the share "both"'),
        ("gone", 'the share "gone" of the package acme cannot be loaded from acme_gone:X: ModuleNotFoundError'),
        ("exits", "of the package acme cannot be loaded .*no licence"),
        ("text", "of the package acme is not a share. Make it a Fraction."),
        ("halff", 'unknown share "halff". Did you mean "half"'),
    ],
)
def test_an_error_names_its_cause(registry, name, message):
    with pytest.raises(InputError, match=message):
        registry.load(name)


def test_a_survey_sets_the_broken_apart_and_none_counts_as_ours(registry):
    working, broken = registry.survey()
    assert (list(working), list(broken), registry.built_in()) == (["half"], ["both", "exits", "gone", "text"], {})
