"""Starts and ends one worker process."""

import multiprocessing
import os
import runpy
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

from .messages import Message

_BOOTSTRAP = str(Path(__file__).with_name("bootstrap.py"))
# A worker has one core, so threads in numpy would only wait for each other.
_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class WorkerProcess:
    def __init__(self) -> None:
        if hasattr(signal, "SIGPIPE"):
            # Python does this when it runs alone. In Blender, writing to a dead worker would be fatal.
            signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        context = multiprocessing.get_context("spawn")
        self.connection, theirs = context.Pipe()
        arguments = (_BOOTSTRAP, {"connection": theirs}, "__main__")
        self.process = context.Process(target=runpy.run_path, args=arguments, daemon=True)
        with _clean_start():
            self.process.start()
        theirs.close()

    def send(self, message: Message) -> None:
        with suppress(OSError):  # it has died, which the next read shows
            self.connection.send(message.plain())

    def receive(self) -> Message | None:
        """Returns None if it has died."""
        try:
            return Message.of(self.connection.recv())
        except (EOFError, OSError):
            return None

    def end(self) -> None:
        self.connection.close()
        self.process.kill()
        self.process.join()


@contextmanager
def _clean_start() -> Iterator[None]:
    """Hides the main script, which a spawned process would run again."""
    main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
    added = _ONE_THREAD.keys() - os.environ.keys()
    os.environ.update({name: _ONE_THREAD[name] for name in added})
    try:
        yield
    finally:
        sys.modules["__main__"] = main
        for name in added:
            del os.environ[name]
