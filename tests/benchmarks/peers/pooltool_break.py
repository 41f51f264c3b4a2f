"""Runs in pooltool's own environment. Its table runs along Y, from a corner."""

import json
import sys
import time

import numpy as np
import pooltool

TABLE = pooltool.Table.default()
MIDDLE = np.array([TABLE.w, TABLE.l]) / 2


def played(places, velocity):
    names = ["cue", *map(str, range(1, len(places)))]
    balls = {
        n: pooltool.Ball.create(n, xy=MIDDLE + np.array([-y, x]))
        for n, (x, y) in zip(names, places, strict=True)
    }
    balls["cue"].state.rvw[1] = (-velocity[1], velocity[0], 0)
    balls["cue"].state.s = pooltool.constants.sliding
    system = pooltool.System(cue=pooltool.Cue(cue_ball_id="cue", V0=0.0), table=TABLE, balls=balls)
    start = time.perf_counter()
    pooltool.simulate(system, inplace=True)
    seconds = time.perf_counter() - start
    ends = np.array([each.xyz[:2] for each in system.balls.values()]) - MIDDLE
    return seconds, (ends[:, ::-1] * (1, -1)).tolist()


question = json.loads(sys.argv[1])
strokes = np.array(question["stroke"]) + np.random.default_rng(0).uniform(-0.1, 0.1, (9, 2))
answer = {"seconds": np.median([played(question["rack"], each)[0] for each in strokes][2:])}
for name, (velocity, other) in question["shots"].items():
    answer[name] = played([(0, 0), *([other] if other else [])], velocity)[1]
print(json.dumps(answer))
