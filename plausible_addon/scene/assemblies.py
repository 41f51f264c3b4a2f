"""Several meshes as one body: the descendants that have no role of their own are parts of it."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.errors import require
from ...core.geometry.shapes import join
from ...core.maths.vectors import Floats
from ..host.props import settings_of
from ..storage import ledger
from . import reading
from .reading import MeshData


def find_assemblies(objects: Iterable[Object]) -> dict[Object, list[Object]]:
    """Returns the meshes under each body that has any. One that is not rendered is no part."""
    assemblies: dict[Object, list[Object]] = {}
    for obj in objects:
        if (owner := owner_of(obj)) is not None:
            assemblies.setdefault(owner, []).append(obj)
    return assemblies


def owner_of(obj: Object) -> Object | None:
    """Returns the body that an object is a part of, if any."""
    if obj.parent is None or ledger.is_ours(obj):
        return None
    if obj.type not in reading.MESH_LIKE and not obj.is_instancer:
        return None
    owner: Any = obj
    while owner is not None and settings_of(owner).role == "NONE":
        owner = owner.parent
    if owner in (None, obj) or settings_of(owner).role != "BODY":
        return None
    return (
        None if obj.hide_render and not ledger.is_changed_by(owner, obj, "hide_render") else owner
    )


def assembled(body: Object, parts: list[Object], mesh_of: Callable[[Object], MeshData]) -> MeshData:
    """Returns them all in the body's own coordinates, in an order that does not depend on names."""
    meshes = []
    for each in (body, *parts):
        mesh, matrix = mesh_of(each), _matrix_within(body, each)
        winding = -1 if np.linalg.det(matrix) < 0 else 1
        meshes.append((reading.transformed(mesh.vertices, matrix), mesh.triangles[:, ::winding]))
    vertices, triangles = join(sorted(meshes, key=lambda each: each[0].tobytes()))
    return MeshData(vertices, triangles, [None], np.zeros(len(triangles), dtype=np.int64))


def _matrix_within(body: Object, part: Any) -> Floats:
    matrix = np.eye(4)
    while part != body:
        require(
            not ledger.is_animated_by_hand(part) or part.type == "ARMATURE",
            f"'{part.name}' is animated, so it cannot be a rigid part of '{body.name}'. "
            "Give it the role Collider, or clear its animation.",
        )
        if part.parent_type == "OBJECT":  # exactly the same wherever a bake has put the body
            local = np.array(part.matrix_parent_inverse) @ np.array(part.matrix_basis)
        else:
            local = np.array(part.matrix_local).round(4) + 0.0
        matrix, part = local @ matrix, part.parent
    return matrix
