"""A chunk that runs elsewhere, as whoever started it sees it."""

from collections.abc import Callable
from dataclasses import dataclass

from ...core.search.workers import Listener
from ...core.work import Result, Work
from .messages import Message, Subject, unpack


@dataclass(eq=False)
class Ticket:
    listener: Listener | None
    progress: float = 0.0
    outcome: Message | None = None

    def hear(self, message: Message) -> None:
        if message.subject == Subject.PROGRESS:
            self.progress = message.payload
        elif message.subject == Subject.REPORT:
            if self.listener is not None:
                self.listener(unpack(message.payload))
        else:
            self.outcome = message

    def work(self, poll: Callable[[], None], cancel: Callable[[], None]) -> Work[Result]:
        """Returns the work of waiting for it."""
        work: Work[Result] = self._wait(poll, cancel)
        next(work)  # or closing it before its first step would cancel nothing
        return work

    def _wait(self, poll: Callable[[], None], cancel: Callable[[], None]) -> Work[Result]:
        try:
            yield 0.0
            while self.outcome is None:
                poll()
                if self.outcome is None:
                    yield self.progress
        finally:
            if self.outcome is None:
                cancel()
        if self.outcome.subject == Subject.ERROR:
            raise unpack(self.outcome.payload)
        return unpack(self.outcome.payload)
