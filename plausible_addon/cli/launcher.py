"""Starts the `plausible` command under the `bpy` package."""

import os
import sys
import traceback
from importlib.util import find_spec

from .. import register


def main() -> None:
    if find_spec("bpy") is None:
        sys.exit("plausible: this command needs Blender. Install the extra: plausible[blender].")
    register()
    from . import commands

    status = 1
    try:
        status = commands.main(sys.argv[1:])
        sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(status)  # bpy 4.x can crash while the interpreter shuts down
