"""Follows a goal that the cursor moves."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

from ..model.take import Take
from ..work import Work

Setup = TypeVar("Setup")


class Drag(ABC, Generic[Setup]):
    @abstractmethod
    def move(self, setup: Setup) -> Take:
        """Returns the next take, for a setup that differs from the first only in its goals."""

    @abstractmethod
    def improve(self) -> Take | None:
        """Returns a better take while the cursor rests, if it has one."""

    def settle(self) -> Work[Take | None]:
        """Returns the last take as a forward run, if it was only a prediction of one."""
        yield from ()
        return None

    @property
    def is_hopeless(self) -> bool:
        """Whether it knows that no search will reach the cursor."""
        return False

    def close(self) -> None:
        """Gives up whatever it has running."""
        return
