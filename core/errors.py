"""The project's own errors. Each message is a sentence that names the object and the cure."""

from typing import TypeVar

Value = TypeVar("Value")


class PlausibleError(Exception):
    """Something that the user can put right."""


class SetupError(PlausibleError):
    """The scene or a setting cannot be simulated."""


class NoColliderError(SetupError):
    """An object has nothing to land or stand on."""


class FormatError(PlausibleError):
    """A file or a stored take cannot be read."""


class MissError(PlausibleError):
    """A goal is not met."""


def require(condition: object, message: str, error: type[SetupError] = SetupError) -> None:
    if not condition:
        raise error(message)


def required(value: Value | None, message: str) -> Value:
    """Returns the value, unless it is None."""
    if value is None:
        raise SetupError(message)
    return value
