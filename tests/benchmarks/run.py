"""Runs benchmarks beside their peers: `uv run tests/benchmarks/run.py [NAME...]`.

Each `bench_NAME.py` here defines `measure()`, which yields `Figure`s.
"""

import os
import platform
import runpy
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def run_one(name):
    import bpy
    import numpy
    import plausible

    sys.path.insert(0, str(HERE.parent))
    plausible.register()
    print(
        f"\n{name}: Blender {bpy.app.version_string}, numpy {numpy.__version__}, {platform.machine()}\n"
    )
    print("| Figure | Measured | Target | Met |\n|---|---|---|---|")
    for figure in runpy.run_path(str(HERE / f"bench_{name}.py"))["measure"]():
        print(figure.row, flush=True)
    os._exit(0)  # bpy 4.x can crash while the interpreter shuts down


def main(names):
    known = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))
    if not set(names) <= set(known):
        sys.exit(f"Choose from: {', '.join(known)}")
    # Where this is set, each worker compiles numpy and the core as it starts, unlike an animator's.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sys.dont_write_bytecode = False
    if len(names) == 1:
        run_one(names[0])
    # Each in a process of its own, so that peak memory means something.
    results = [
        subprocess.run([sys.executable, __file__, name], check=False) for name in names or known
    ]
    sys.exit(max(each.returncode for each in results))


if __name__ == "__main__":
    main(sys.argv[1:])
