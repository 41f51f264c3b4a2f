def test_every_panel_draws_for_every_role_before_and_after_bake_all(blender):
    shot = blender.drive("open_every_panel")
    assert shot["panels"] > 20
    assert shot["never drawn"] == []
    assert shot["not baked"] == ["snow", "crate"]
    assert shot["colliders"] == shot["set"], "what a bake made is no part of the set"
    assert shot["problems"] == {}
