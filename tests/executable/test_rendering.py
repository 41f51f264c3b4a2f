def test_an_edit_while_an_animation_renders_skips_no_frame(blender):
    report = blender.drive("edit_while_rendering")
    assert report["frames"] == list(range(1, 13))
    (refusal,) = report["refusals"]
    assert "Blender is rendering" in refusal
    assert not report["solved_meanwhile"]
    assert report["solved_afterwards"]


def test_paths_follow_edits_after_a_render_that_left_blender_read_only(blender):
    assert blender.drive("edit_after_a_render")["solved_afterwards"]
