"""Worker processes, which are started when they are needed and polled without a thread."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from multiprocessing.connection import wait

from ...core.errors import SetupError
from ...core.search.workers import Chunk, Listener, Workers
from ...core.work import Result, Work
from .messages import Message, Order, Subject, pack
from .process import WorkerProcess
from .waiting import Ticket

_MOST_DEATHS = 3  # over one chunk, or in a row before any chunk
_DIED = (
    "A worker process keeps stopping, perhaps for lack of memory. "
    "Use fewer, or turn Use Workers off in the add-on's preferences."
)


def default_count() -> int:
    """All cores but one, or both of two."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    return cores if cores <= 2 else cores - 1


@dataclass(eq=False)
class _Task:
    order: Order
    deliver: Callable[[Message], None]  # to whoever started it
    is_lead: bool = False  # it mostly waits for chunks of its own, so it takes no turn
    worker: WorkerProcess | None = None
    deaths: int = 0
    children: dict[int, "_Task"] = field(default_factory=dict)


class ProcessPool:
    def __init__(self, count: int, on_poll: Callable[[], None] = lambda: None) -> None:
        """`on_poll` is called whenever some work has done nothing but wait for the pool."""
        self._on_poll = on_poll
        self.count = count  # of chunks that run at once
        self.processes: list[WorkerProcess] = []
        self._tasks: list[_Task] = []  # in the order in which they came
        self._starting: set[WorkerProcess] = set()
        self._idle: list[WorkerProcess] = []
        self._stillborn = 0

    def start(
        self, chunk: Chunk[Result], listener: Listener | None, seconds: float, is_lead: bool = False
    ) -> Work[Result]:
        """As `Workers.start`. Each step of the work waits for up to some seconds."""
        ticket, helpers = Ticket(listener), self.count * (is_lead and self.count > 1)
        task = _Task(Order(pack(chunk), listener is not None, helpers), ticket.hear, is_lead)
        self._tasks.append(task)
        self._dispatch()
        return ticket.work(partial(self.poll, seconds), partial(self._cancel, task))

    def stop_leads(self) -> None:
        """Asks each search for its best so far."""
        for task in self._tasks:
            if task.is_lead and task.worker is not None:
                task.worker.send(Message(Subject.STOP))

    def poll(self, seconds: float = 0.0) -> None:
        by_connection = {each.connection: each for each in self.processes}
        while ready := wait(by_connection, seconds):
            for worker in [each for end, each in by_connection.items() if end in ready]:
                if (message := worker.receive()) is None:
                    del by_connection[worker.connection]
                    self._bury(worker)
                else:
                    self._hear(worker, message)
            seconds = 0.0
        self._dispatch()
        self._on_poll()

    def close(self) -> None:
        """Ends every process. Whatever still waits is told that it failed."""
        self._fail(self._tasks[:], "The search was stopped, because its workers were.")
        while self.processes:
            self.processes.pop().end()
        self._starting, self._idle = set(), []

    def _hear(self, worker: WorkerProcess, message: Message) -> None:
        task = self._task_of(worker)
        if message.subject == Subject.IDLE:
            self._starting.discard(worker)
            self._idle.append(worker)
            self._stillborn = 0
        elif task is None:
            return  # it had not yet heard that its chunk was cancelled
        elif message.subject == Subject.START:
            child = _Task(Order(*message.payload), partial(_forward, worker, message.number))
            task.children[message.number] = child
            self._tasks.append(child)
        elif message.subject == Subject.CANCEL:
            self._cancel(task.children.pop(message.number))
        else:
            if message.subject in (Subject.RESULT, Subject.ERROR):
                task.worker = None
                self._cancel(task)
            task.deliver(message)

    def _cancel(self, task: _Task) -> None:
        while task.children:
            self._cancel(task.children.popitem()[1])
        if task.worker is not None:
            task.worker.send(Message(Subject.CANCEL))
            task.worker = None
        if task in self._tasks:
            self._tasks.remove(task)

    def _bury(self, worker: WorkerProcess) -> None:
        """Its chunk goes to another, and gives the same result there."""
        worker.end()
        self.processes.remove(worker)
        self._idle = [each for each in self._idle if each is not worker]
        if worker in self._starting:
            self._starting.remove(worker)
            self._stillborn += 1
            if self._stillborn >= _MOST_DEATHS:
                self._stillborn = 0
                self._fail([each for each in self._tasks if each.worker is None], _DIED)
        elif (task := self._task_of(worker)) is not None:
            task.worker, task.deaths = None, task.deaths + 1
            while task.children:
                self._cancel(task.children.popitem()[1])
            self._fail([task] if task.deaths >= _MOST_DEATHS else [], _DIED)

    def _fail(self, tasks: list[_Task], sentence: str) -> None:
        for task in tasks:
            self._cancel(task)
            task.deliver(Message(Subject.ERROR, 0, pack(SetupError(sentence))))

    def _dispatch(self) -> None:
        chunks = [each for each in self._tasks if not each.is_lead]
        room = self.count - sum(each.worker is not None for each in chunks)
        due = [each for each in self._tasks if each.is_lead and each.worker is None]
        due += [each for each in chunks if each.worker is None][: max(room, 0)]
        while due and self._idle:
            # The last to have worked has the set prepared.
            task = due.pop(0)
            task.worker = self._idle.pop()
            task.worker.send(Message(Subject.START, 0, tuple(task.order)))
        most = self.count + sum(each.is_lead for each in self._tasks)
        if len(due) > len(self._starting) and len(self.processes) < most:
            self.processes.append(WorkerProcess())  # one at a time, since each holds Blender up
            self._starting.add(self.processes[-1])

    def _task_of(self, worker: WorkerProcess) -> _Task | None:
        return next((each for each in self._tasks if each.worker is worker), None)


def _forward(worker: WorkerProcess, number: int, message: Message) -> None:
    worker.send(message._replace(number=number))


class PooledWorkers(Workers):
    """A pool, as a search that runs in this process sees it."""

    def __init__(self, pool: ProcessPool, seconds: float) -> None:
        """A step of waiting takes up to `seconds`; with 0 it never holds Blender up."""
        super().__init__()
        self._pool, self._seconds, self.count = pool, seconds, pool.count

    def start(self, chunk: Chunk[Result], listener: Listener | None = None) -> Work[Result]:
        return self._pool.start(chunk, listener, self._seconds)
