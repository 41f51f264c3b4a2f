"""A goal that is not met, as data. It becomes a sentence only when it is shown."""

import math
from dataclasses import dataclass

FAULT = -2  # in place of a goal's number, for what the audit found impossible
NEEDED = -1  # likewise, for something that the system needs
CUT_SHORT = "The search was ended early. Press Solve to go on with it"  # as advice


@dataclass(frozen=True)
class Shortfall:
    """How a goal is missed. `wording` is a phrase with a place for each field that applies."""

    wording: str  # such as "stops {distance} from the mark"
    distance: float = 0.0  # metres
    seconds: float = 0.0  # its size is shown; `{when}` is "late" above zero, and else "early"
    angle: float = 0.0  # radians; shown in whole degrees
    amount: float = 0.0  # what it has of anything else, such as bounces or turns
    wanted: float = 0.0  # what it should have of that
    name: str = ""  # the animator's own text, such as a state's name
    other_name: str = ""

    def __str__(self) -> str:
        return self.wording.format(
            distance=length_text(self.distance),
            seconds=abs(self.seconds),
            when="late" if self.seconds > 0 else "early",
            angle=f"{math.degrees(self.angle):.0f} degrees",
            amount=self.amount,
            wanted=self.wanted,
            name=self.name,
            other_name=self.other_name,
        )

    @staticmethod
    def verbatim(text: str) -> "Shortfall":
        """Returns the shortfall of a take that was stored with the phrase alone."""
        return Shortfall("{name}", name=text)


@dataclass(frozen=True)
class Miss:
    """A goal that a take does not meet."""

    member: int  # which of the take's objects
    goal: int  # which of that object's goals, or `NEEDED` or `FAULT`
    shortfall: Shortfall  # what is wrong, and by how much
    advice: str  # such as "Raise Variability"

    @property
    def problem(self) -> str:
        """The shortfall as a phrase, such as "stops 12 cm from the mark"."""
        return str(self.shortfall)


def length_text(metres: float) -> str:
    if metres < 0.01:
        return f"{metres * 1000:.1f} mm"
    return f"{metres * 100:.1f} cm" if metres < 1 else f"{metres:.2f} m"
