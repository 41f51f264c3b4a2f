"""What the Ends Here and Seat buttons do to the objects of a layout."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix, Quaternion

from .....core.bodies.arranging.layout import Layout, overlaps
from .....core.bodies.arranging.pieces import LaidPiece
from .....core.bodies.arranging.seating import seated
from .....core.errors import require
from .....core.maths.vectors import Floats, floats
from .....core.model.variations import combine, uniform
from .....core.work import Work
from ....host.props import scene_unit, settings_of
from ....scene import reading
from ....scene.shot import Shot
from ....settings.presets import apply_preset, find_preset
from ....storage import ledger
from ....verbs.jobs import job_of

_PRESET = "block"
_FALL = 4.0  # times the size of the largest piece


@dataclass(frozen=True)
class Landing:
    """What one press of Ends Here asks for."""

    origin: str
    source: Object | None
    order: str  # "TOGETHER", "IN_ORDER" or "RANDOM"
    first_frame: int
    last_frame: int
    liveliness: float
    fall_height: float  # Blender units; 0 to suit their size
    is_typed: bool = False  # whether the objects are letters, given in the order of their text


def require_layable(scene: Scene, objects: list[Object], landing: Landing) -> None:
    require(objects, "Select the objects that are laid out as they must end.")
    for obj in objects:
        require(obj.library is None, f"'{obj.name}' is linked. Make it local, or an override.")
        require(not settings_of(obj).locked, f"'{obj.name}' is locked. Unlock it first.")
    first, last = landing.first_frame, landing.last_frame
    require(
        scene.frame_start
        < (last if landing.order == "TOGETHER" else first)
        <= last
        <= scene.frame_end,
        f"'{objects[0].name}' must land within the shot, and the first frame before the last.",
    )
    require(
        landing.origin != "OBJECT" or landing.source,
        f"'{objects[0].name}' comes from no object in the scene. Pick its Source, or choose Above.",
    )


def lay_out(scene: Scene, objects: list[Object], landing: Landing) -> None:
    """Makes the objects bodies that end where they are."""
    size = max(max(each.dimensions[:]) for each in objects)
    for obj, frame in zip(objects, _land_frames(scene, objects, landing), strict=True):
        if settings_of(obj).role != "BODY":
            apply_preset(obj, find_preset(_PRESET), scene_unit(scene))
        body = settings_of(obj).body
        body.arranged, body.fall_height = True, landing.fall_height or _FALL * size or 1.0
        own = body.arrival
        own.origin, own.source, own.liveliness = landing.origin, landing.source, landing.liveliness
        own.use_land_frame, own.land_frame, own.unseen = True, frame, True


def seat(scene: Scene, obj: Object) -> Work[list[str]]:
    """Moves the pieces of a layout on to what is under them."""
    shot = Shot(scene)
    require(settings_of(obj).body.arranged, f"'{obj.name}' is in no layout. Press Ends Here first.")
    job = yield from job_of(shot, obj)
    layout = yield from Layout.of(job.setup)
    pieces = yield from seated(layout)
    rows = zip(job.members, layout.pieces, pieces, strict=True)
    moved = {
        each: _matrix(new, shot) @ _matrix(old, shot).inverted()
        for each, old, new in rows
        if new is not old
    }
    for each in moved:
        require(
            not (ledger.is_baked(each) or reading.may_move(each)),
            f"'{each.name}' has keys. Clear its bake, or move it yourself.",
        )
    after = yield from Layout.of(job.setup.with_bodies([each.body for each in pieces]))
    clashes = [each for index in range(len(pieces)) for each in overlaps(after, index)]
    for each, move in moved.items():
        each.matrix_world = move @ each.matrix_world
    return [f"{each}. Move them apart." for each in clashes[:1]]


def _matrix(piece: LaidPiece, shot: Shot) -> Matrix:
    place = (piece.pose.positions / shot.unit).tolist()
    return Matrix.LocRotScale(place, Quaternion(piece.body.orientation), None)


def _land_frames(scene: Scene, objects: list[Object], landing: Landing) -> list[int]:
    """In order is as one reads them in the camera. Either way, a stack is built from the bottom."""
    if landing.order == "TOGETHER" or len(objects) == 1:
        return [landing.last_frame] * len(objects)
    boxes = floats([_box_of(scene, each) for each in objects])
    middles, sizes = boxes.mean(axis=1), np.ptp(boxes, axis=1)
    tiers = _rows(boxes[..., 2].min(axis=1), sizes[:, 2].min() / 2)
    if landing.order == "RANDOM":
        keys = [uniform(combine(settings_of(scene).seed, np.arange(len(objects))))]
    elif landing.is_typed:
        keys = [floats(range(len(objects)))]
    else:
        right = floats(scene.camera.matrix_world if scene.camera else np.eye(4))[:3, 0]
        across = middles @ right, middles @ np.cross(right, (0, 0, 1))
        keys = [across[0], _rows(across[1], 0.6 * np.median(sizes[:, :2].max(axis=1)))]
    ranks = np.argsort(np.lexsort([*keys, tiers]))
    frames = np.linspace(landing.first_frame, landing.last_frame, len(objects))
    return [round(each) for each in frames[ranks].tolist()]


def _box_of(scene: Scene, obj: Object) -> Floats:
    return reading.transformed(floats(obj.bound_box), reading.still_source(scene, obj))


def _rows(values: Floats, depth: float) -> Floats:
    """Returns the least value of each one's row, which holds all that are within a depth of that."""
    rows, least = np.zeros(len(values)), -np.inf
    for index in np.argsort(values):
        rows[index] = least = values[index] if values[index] > least + depth else least
    return rows
