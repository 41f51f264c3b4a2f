import pytest
from plausible.plausible_addon.systems.bodies.system import BodySystem


@pytest.fixture
def no_cures(monkeypatch):
    """A miss is reported without trying other settings, which takes several searches."""
    monkeypatch.setattr(BodySystem, "adviser", lambda *_: None)
