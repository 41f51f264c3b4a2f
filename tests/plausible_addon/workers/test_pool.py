import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import partial

import bpy
import pytest
from plausible.core import Goal, PlausibleError, finish
from plausible.core.bodies.solve import solve_props
from plausible.core.search.workers import IN_PLACE, in_one_piece
from plausible.plausible_addon import verbs
from plausible.plausible_addon.host.session import session
from plausible.plausible_addon.host.slicing import advance
from plausible.plausible_addon.host.workers import farm
from plausible.plausible_addon.workers.pool import PooledWorkers, ProcessPool
from support.blender import add_ball, add_floor, add_goal, take_of
from support.roles import add_model, cast, start
from support.sets import ball_on, shapes, with_body

ROLES = ("BODY", "FALLER", "CHARACTER", "HOPPER", "WATER", "PUPPET")
BALL = ball_on(shapes.ground(40), (0, 0, 1), restitution=0.6, rolling_friction=0.2, max_tilt=0.05)
# It is out of reach, so the search makes several attempts.
SEARCH = partial(solve_props, with_body(BALL, goals=(Goal.rest((5, 0, 0)),)), None, None)


@pytest.fixture(scope="module")
def pool():
    with closing(ProcessPool(2)) as pool:
        yield pool


@pytest.fixture(scope="module")
def in_place():
    return finish(SEARCH(IN_PLACE)).to_bytes()


def in_slices(work, each_slice=lambda: None):
    """As a window runs it."""
    with suppress(StopIteration):
        while True:
            advance(work, 0.02)
            each_slice()
            time.sleep(0.002)


@pytest.mark.parametrize("is_led_by_a_worker", [False, True])
def test_the_take_is_the_same_as_without_workers(pool, in_place, is_led_by_a_worker):
    if is_led_by_a_worker:
        work = pool.start(SEARCH, None, 0.02, is_lead=True)
    else:
        work = SEARCH(PooledWorkers(pool, 0.02))
    assert finish(work).to_bytes() == in_place


def test_workers_that_die_are_replaced(pool, in_place):
    heard = []
    work = pool.start(SEARCH, heard.append, 0.02, is_lead=True)
    while not heard:
        next(work)
    for each in pool.processes:
        each.process.kill()
    assert finish(work).to_bytes() == in_place


def test_a_chunk_that_kills_every_worker_gets_a_sentence(pool):
    with pytest.raises(PlausibleError, match="A worker process keeps stopping"):
        finish(pool.start(in_one_piece(os._exit, 1), None, 0.02))


def test_an_error_comes_back_as_its_sentence(pool):
    wrong = with_body(BALL, goals=(Goal("FACE_UP"),))
    with pytest.raises(PlausibleError, match="'Ball' is a sphere"):
        finish(pool.start(partial(solve_props, wrong, None, None), None, 0.02, is_lead=True))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it reads a pipe that the worker inherits")
def test_a_worker_neither_runs_the_script_again_nor_outlives_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from plausible.core.search.workers import in_one_piece\n"
        "from plausible.plausible_addon.workers.pool import ProcessPool\n"
        "print('ran', flush=True)\n"
        "pool = ProcessPool(1)\n"
        "work = pool.start(in_one_piece(time.sleep, 600), None, 0.02)\n"
        "while not pool._tasks[0].worker: next(work)\n"
        "os._exit(0)\n"
    )
    # The output ends only once the worker, which shares it, has gone too.
    assert subprocess.check_output([sys.executable, script], text=True, timeout=60) == "ran\n"


def test_every_role_is_solved_on_a_worker_as_it_is_in_place():
    def takes(solve):
        for role in ROLES:
            start()
            thing = cast(add_model(role), role)
            solve(verbs.solve(bpy.context.scene, [thing]))
            yield take_of(thing).to_bytes()

    expected, seen = list(takes(finish)), set()
    with farm.using(2), pytest.MonkeyPatch.context() as patch:
        patch.setattr(farm, "close", lambda: None)  # a new file would end the workers
        assert (
            list(takes(partial(in_slices, each_slice=lambda: seen.add(session.is_waiting))))
            == expected
        )
    assert True in seen


def test_keep_best_stores_the_take_that_is_shown_and_solve_goes_on(scene, monkeypatch):
    add_floor()
    ball = add_ball()
    ball.plausible.body.velocity_spread = 0.3
    add_goal(ball, "REST", (1, 6, 0))
    monkeypatch.setattr(session, "busy", 1)
    monkeypatch.setattr(session, "keep_best", False)

    def press():
        if session.previews and bpy.ops.plausible.keep_best.poll():
            bpy.ops.plausible.keep_best()

    in_slices(verbs.solve(scene, [ball]), press)
    shown, kept = session.previews.pop(ball.session_uid)[0], take_of(ball)
    assert (kept.motions[0].positions == shown.motions[0].positions).all()
    assert "ended early" in kept.misses[0].advice
    session.keep_best = False
    bpy.ops.plausible.solve()
    assert "ended early" not in take_of(ball).misses[0].advice
