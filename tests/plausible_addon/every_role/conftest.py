"""Scenes that break tools of this kind are tried with every role, beside its plain scene."""

import bpy
import numpy as np
import pytest
from plausible.plausible_addon.scene.reading import transformed
from support.roles import FRAMES, MODELS, add_model, cast, gap, looks, start

ops = bpy.ops.plausible
_plain = {}


@pytest.fixture(params=MODELS)
def role(request):
    return request.param


@pytest.fixture
def same(role):
    """Checks a baked object against the plain one."""
    if role not in _plain:
        start()
        thing = cast(add_model(role), role)
        ops.bake()
        _plain[role] = looks(thing, FRAMES)
        assert gap(_plain[role][:1], _plain[role][1:2]) > 0.001

    def check(obj, frames=FRAMES, moved=None, rows=slice(None), within=0.002):
        """`moved` is a matrix by which the whole set was."""
        found = looks(obj, frames)
        if moved is not None:
            found = transformed(found, np.linalg.inv(moved))
        size = 0.1 if role == "WATER" else 1  # its waves are only millimetres high
        assert gap(found[rows], _plain[role][rows]) < within * size

    return check


@pytest.fixture
def thing(role, same):
    start()
    return add_model(role)
