"""What pool adds to the Body role."""

from ...core.take import Take
from ..bodies.kit import Kit
from ..ui.sketch import Sketch
from . import examples, interface
from .settings import PoolSettings

_CONE = (1.0, 0.9, 0.5, 0.12)


class Pool(Kit):
    settings = {"pool": PoolSettings}
    classes = (PoolSettings, *interface.CLASSES)
    generators = ("plausible.add_pool_table",)
    examples = examples.EXAMPLES

    def sketch(self, sketch: Sketch, take: Take, member: int) -> None:
        if sketch.detailed and "cones" in take.details:
            sketch.triangles(take.details["cones"][:, [[0, 1, 2], [0, 2, 3]]], _CONE)


KIT = Pool()
