"""The project's own errors. Each message is a sentence that names the object and the cure."""


class PlausibleError(Exception):
    """Something that the user can put right."""


class SetupError(PlausibleError):
    """The scene or a setting cannot be simulated."""


class FormatError(PlausibleError):
    """A file or a stored take cannot be read."""


class MissError(PlausibleError):
    """A goal is not met."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise SetupError(message)
