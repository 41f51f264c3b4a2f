"""What passes between Blender and a worker."""

import io
import pickle
from enum import Enum, auto
from typing import Any, NamedTuple

from ...core.search.workers import IN_PLACE
from ...core.work import finish

# Blender names an installed extension's package after its repository. A worker calls it `plausible`.
PACKAGE = __name__.rsplit(".", 3)[0]


class Subject(Enum):
    START = auto()  # a chunk; from a worker, one that it wants others to run
    CANCEL = auto()
    STOP = auto()  # return the best so far
    IDLE = auto()
    PROGRESS = auto()
    REPORT = auto()  # for the chunk's listener
    RESULT = auto()
    ERROR = auto()


class Message(NamedTuple):
    """It is sent as a plain tuple, and its payload stays packed until it has arrived."""

    subject: Subject
    number: int = 0  # of the chunk that it is about
    payload: Any = None

    def plain(self) -> tuple[int, int, Any]:
        return (self.subject.value, self.number, self.payload)

    @staticmethod
    def of(plain: tuple[int, int, Any]) -> "Message":
        return Message(Subject(plain[0]), *plain[1:])


class Order(NamedTuple):
    """The payload of `START`, as a plain tuple."""

    chunk: bytes
    is_heard: bool  # whether it has a listener
    helpers: int  # how many workers may run chunks for it; with none it runs them itself


def pack(value: object) -> bytes:
    return pickle.dumps(PACKAGE) + pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(data: bytes) -> Any:
    stream = io.BytesIO(data)
    theirs = pickle.load(stream)

    class Renaming(pickle.Unpickler):
        def find_class(self, module: str, name: str) -> Any:
            is_ours = module.startswith(f"{theirs}.")
            return super().find_class(PACKAGE + module[len(theirs) :] if is_ours else module, name)

    return Renaming(stream).load()


def run_packed(chunk: bytes) -> bytes:
    return pack(finish(unpack(chunk)(IN_PLACE)))
