"""CharacterSystem that go from pose to pose by themselves."""
