"""What import-linter's contracts in pyproject.toml cannot say."""

from graphlib import TopologicalSorter

import grimp


def test_no_modules_import_each_other_in_a_circle_even_from_inside_a_function():
    graph = grimp.build_graph("simulator", exclude_type_checking_imports=True, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "simulator.transports.webrtc.wire" in imports["simulator.transports.webrtc.settings"]  # inside a function
    TopologicalSorter(imports).prepare()  # its CycleError names the circle
