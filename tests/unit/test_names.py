import ast
from collections import Counter

from tests.support.docs import ROOT


def test_no_two_classes_share_a_name():
    trees = (ast.parse(path.read_bytes()) for path in (ROOT / "simulator").rglob("*.py"))
    names = Counter(node.name.lstrip("_") for tree in trees for node in tree.body if isinstance(node, ast.ClassDef))
    assert len(names) > 100
    assert [name for name, count in names.items() if count > 1] == []
