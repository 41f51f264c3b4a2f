"""Gives chunks to a Dask cluster, whose workers must have this version of Plausible installed."""

import operator
import pkgutil
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...core.errors import SetupError, require
from ...core.search.workers import Chunk, Listener, Workers
from ...core.work import Result, Work
from .messages import Message, Subject, pack
from .waiting import Ticket

_TIMEOUT = 10  # seconds for which the scheduler, and then a first worker, may take to answer
_RUNNER = "plausible.plausible_addon.workers.messages:run_packed"


@contextmanager
def cluster_at(address: str) -> Iterator[Workers]:
    require(
        find_spec("distributed"),
        "A cluster needs Dask. Install Plausible with its extra: pip install 'plausible[cluster]'.",
    )
    try:
        client = import_module("distributed").Client(address, timeout=_TIMEOUT)
    except (OSError, ValueError) as error:
        raise SetupError(
            f"The Dask scheduler at '{address}' cannot be reached. "
            "Check the address, such as tcp://HOST:8786, and that it is running."
        ) from error
    with client:
        yield _ClusterWorkers(client, address)


class _ClusterWorkers(Workers):
    def __init__(self, client: Any, address: str) -> None:
        super().__init__()
        self._client, self._address = client, address
        try:
            client.wait_for_workers(1, timeout=_TIMEOUT)
            # By name, since this module has another inside Blender.
            self._runner = client.submit(pkgutil.resolve_name, _RUNNER)
            self._runner.result()
        except TimeoutError as error:
            raise SetupError(f"The cluster at '{address}' has no workers. Start some.") from error
        except ImportError as error:
            raise SetupError(
                f"The workers of the cluster at '{address}' lack Plausible. Install it on each."
            ) from error
        self.count = sum(client.nthreads().values())

    def start(self, chunk: Chunk[Result], listener: Listener | None = None) -> Work[Result]:
        future = self._client.submit(operator.call, self._runner, pack(chunk), pure=False)
        ticket = Ticket(None)

        def wait() -> None:
            distributed = import_module("distributed")
            lost = (OSError, distributed.CancelledError, distributed.KilledWorker)
            try:
                ticket.hear(Message(Subject.RESULT, 0, future.result()))
            except lost as error:
                raise SetupError(
                    f"The cluster at '{self._address}' stopped answering. Check it, and bake again."
                ) from error

        return ticket.work(wait, future.cancel)
