def test_a_pond_bakes_in_a_window_and_esc_changes_nothing(blender):
    shot = blender.drive("rain_on_a_plane")
    assert shot["after esc"] == [1, 0, 0]
    assert shot["waves"] > 0.001
    assert shot["stale"] == 0
