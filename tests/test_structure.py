import graphlib

import grimp

PACKAGES = ("strategy", "bridge", "robot", "offline_sim", "deploy_scripts", "tilekick")


def test_imports_between_modules_have_no_cycle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(graph.modules)
