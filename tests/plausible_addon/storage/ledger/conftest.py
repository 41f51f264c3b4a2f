import pytest
from support.bakes import SHOTS, build


@pytest.fixture(params=SHOTS)
def thing(request, scene):
    """The driven object of each short shot, not yet baked."""
    return build(request.param)
