"""Which bodies share a take."""

from bpy.types import Object

from ..scene.shot import Shot


def group_bodies(shot: Shot, objects: list[Object]) -> list[list[Object]]:
    return [[each] for each in objects]
