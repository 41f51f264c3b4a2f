"""The script that a worker process starts with. It is given `connection`, and is never imported."""

import sys
from importlib import import_module, util
from pathlib import Path

if __name__ == "__main__":
    root = Path(__file__).parents[2]
    spec = util.spec_from_file_location(
        "plausible", root / "__init__.py", submodule_search_locations=[str(root)]
    )
    assert spec is not None
    sys.modules["plausible"] = util.module_from_spec(spec)
    import_module("plausible.plausible_addon.workers.serving").serve(globals()["connection"])
