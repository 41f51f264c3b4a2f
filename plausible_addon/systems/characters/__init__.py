"""Characters that go from pose to pose by themselves."""
