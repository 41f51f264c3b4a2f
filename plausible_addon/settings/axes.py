"""An object's own axes, as every system lets the animator choose among them."""

from typing import Any

import numpy as np

from ..host import props

_NAMES = ("POS_X", "POS_Y", "POS_Z", "NEG_X", "NEG_Y", "NEG_Z")
AXES = dict(zip(_NAMES, np.concatenate([np.eye(3), -np.eye(3)]) + 0.0, strict=True))


def axis_choice(name: str, description: str, automatic: str = "") -> Any:
    """An axis property. It starts as Automatic if that is described, and else as -Y: forwards."""
    items = [(e, "-" * e.startswith("NEG") + e[-1], "", n) for n, e in enumerate(_NAMES, start=1)]
    if not automatic:
        return props.choice(name, description, items, default="NEG_Y")
    return props.choice(name, description, [("AUTO", "Automatic", automatic, 0), *items])
