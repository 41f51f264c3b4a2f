def test_work_that_is_stopped_halfway_leaves_nothing(blender):
    left = blender.drive("stop_halfway")
    assert len(left) == 6
    assert left == dict.fromkeys(left, 0)
