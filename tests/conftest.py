import atexit
import os
import sys


def pytest_sessionfinish(session, exitstatus):
    if "bpy" in sys.modules:
        atexit.register(_leave, int(exitstatus))


def _leave(status):
    """bpy 4.x can crash while the interpreter shuts down."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
