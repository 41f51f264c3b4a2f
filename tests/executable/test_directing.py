import json

import pytest


@pytest.fixture(scope="module")
def shot(blender):
    return blender.drive("direct_the_path")


def test_the_path_is_grabbed_in_mid_flight_and_pinned(shot):
    assert shot["pins"] == [["PASS", 25]]
    assert shot["moved"][0] == pytest.approx(0.04, abs=0.015)


def test_three_clicks_and_a_step_back_fix_two_bounces(shot):
    assert len(json.loads(shot["kept"])) == 2


def test_takes_are_offered(shot):
    assert shot["offered"] == 4
