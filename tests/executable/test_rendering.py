def test_an_edit_while_an_animation_renders_skips_no_frame(blender):
    report = blender.drive("edit_while_rendering")
    assert report["frames"] == list(range(1, 13))
    (refusal,) = report["refusals"]
    assert "Blender is rendering" in refusal
    assert report["solved_afterwards"]
