import atexit
import os
import sys

# pytest has a process on each core already. Tests of the workers ask for their own.
os.environ.setdefault("PLAUSIBLE_JOBS", "0")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
# Containers often set this, and then each worker compiles numpy and the core as it starts.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def pytest_sessionfinish(session, exitstatus):
    if "bpy" in sys.modules:
        atexit.register(_leave, int(exitstatus))


def _leave(status):
    """bpy 4.x can crash while the interpreter shuts down."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
