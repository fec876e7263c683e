"""`lint-imports` holds the order of the layers; it cannot see a cycle of modules inside one."""

from graphlib import TopologicalSorter

import grimp


def test_no_cycle_of_imports_in_run():
    """Imports under `TYPE_CHECKING` count too. A `CycleError` names the modules."""
    graph = grimp.build_graph("clinker_engine", cache_dir=None)
    modules = graph.find_descendants("clinker_engine.run")
    imports = {module: graph.find_modules_directly_imported_by(module) & modules for module in modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("clinker_engine.run.context") < order.index("clinker_engine.run.execute")
