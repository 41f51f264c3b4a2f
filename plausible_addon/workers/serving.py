"""The life of a worker process. It runs one chunk at a time, and leaves when its pipe closes."""

import os
import signal
import threading
import time
import traceback
from contextlib import closing, suppress
from functools import partial
from itertools import count
from multiprocessing.connection import Connection
from queue import Empty, SimpleQueue

from ...core.errors import PlausibleError
from ...core.search.workers import Chunk, Listener, Workers
from ...core.work import Result, Work
from .messages import Message, Order, Subject, pack, unpack
from .waiting import Ticket

_NICENESS = 5  # so that Blender comes first where every core is busy
_PROGRESS_EVERY = 0.1  # seconds
_WAIT = 0.02


def serve(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for whoever started it
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    inbox = SimpleQueue[Message]()
    # A thread reads, so that Blender never waits to write, and a long step cannot outlive Blender.
    threading.Thread(target=_read, args=(connection, inbox), daemon=True).start()
    numbers = count(1)
    with suppress(OSError):
        while True:
            connection.send(Message(Subject.IDLE).plain())
            while (message := inbox.get()).subject != Subject.START:
                pass  # it was meant for the last chunk
            _Assignment(connection, inbox, numbers, Order(*message.payload)).run()


def _read(connection: Connection, inbox: SimpleQueue[Message]) -> None:
    with suppress(EOFError, OSError):
        while True:
            inbox.put(Message.of(connection.recv()))
    os._exit(0)


class _Assignment(Workers):
    """One chunk. Those that it starts itself go back to Blender, which hands them to other workers."""

    def __init__(
        self,
        connection: Connection,
        inbox: SimpleQueue[Message],
        numbers: "count[int]",
        order: Order,
    ) -> None:
        super().__init__(self._report if order.is_heard else None)
        self._connection, self._inbox, self._numbers = connection, inbox, numbers
        self._order, self.count = order, max(order.helpers, 1)
        self._tickets: dict[int, Ticket] = {}
        self._is_cancelled = False

    def run(self) -> None:
        told = time.perf_counter()
        try:
            with closing(unpack(self._order.chunk)(self)) as work:
                while not self._is_cancelled:
                    progress = next(work)
                    self._poll(0.0)
                    if time.perf_counter() > told + _PROGRESS_EVERY:
                        self._send(Subject.PROGRESS, 0, float(progress))
                        told = time.perf_counter()
        except StopIteration as stop:
            self._send(Subject.RESULT, 0, pack(stop.value))
        except Exception as error:
            if not isinstance(error, PlausibleError):
                error.add_note(f"In a worker:\n{traceback.format_exc()}")
            self._send(Subject.ERROR, 0, pack(error))

    def start(self, chunk: Chunk[Result], listener: Listener | None = None) -> Work[Result]:
        if not self._order.helpers:
            return super().start(chunk, listener)
        number = next(self._numbers)
        self._tickets[number] = ticket = Ticket(listener)
        self._send(Subject.START, number, (pack(chunk), listener is not None, 0))
        return ticket.work(partial(self._poll, _WAIT), partial(self._send, Subject.CANCEL, number))

    def _poll(self, seconds: float) -> None:
        with suppress(Empty):
            while True:
                message, seconds = self._inbox.get(timeout=seconds), 0.0
                self._is_cancelled |= message.subject == Subject.CANCEL
                self.is_stopping |= message.subject == Subject.STOP
                if message.number in self._tickets:
                    self._tickets[message.number].hear(message)

    def _report(self, value: object) -> None:
        self._send(Subject.REPORT, 0, pack(value))

    def _send(self, subject: Subject, number: int, payload: object = None) -> None:
        self._connection.send(Message(subject, number, payload).plain())
