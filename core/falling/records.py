"""What a faller's take keeps beside its motion. A swarm's also has an `InstancesRecord`."""

from dataclasses import dataclass

from ..maths.vectors import Floats
from ..model.records import Record


@dataclass(frozen=True, eq=False)
class FallRecord(Record):
    numbers: Floats  # (4,) the Reynolds number, I*, U0 in m/s, and its radius in metres
    releases: Floats | None = None  # (leaves,) seconds, for a swarm
    landings: Floats | None = None  # likewise
