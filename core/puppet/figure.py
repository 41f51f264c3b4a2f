"""A figure, as its preset defines it: links, joints and the bones that show them.

Every point is given in the rest pose, from the ground under the figure.
"""

import json
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..model.digest import digest
from .entries import Entries

SMALLEST, LARGEST = 0.4, 2.5  # sizes
_MOST_LINKS, _MOST_DISCS, _MOST_BONES = 12, 16, 40


@dataclass(frozen=True)
class Disc:
    """What touches things."""

    centre: complex
    radius: float
    is_sole: bool  # it is meant to stand on these


@dataclass(frozen=True)
class Joint:
    """A damped spring towards an angle that is linear in the two controls: the paper's section 4."""

    stiffness: float  # N m/rad
    damping: float  # N m s/rad
    limits: tuple[float, ...]  # radians from the rest pose, low and high
    pose: tuple[float, ...]  # radians: standing tall, and more for a full crouch and a full lean


@dataclass(frozen=True)
class Link:
    name: str
    parent: int  # an earlier link, or -1
    pivot: complex  # where it is joined to its parent
    centre: complex  # of mass
    mass: float
    inertia: float  # kg m^2 about its centre
    discs: tuple[Disc, ...]
    joint: Joint | None  # None for the first link, and for skis
    binding: float  # of skis, the newtons that release them; otherwise 0
    may_touch: bool  # whether it can touch the ground without that being a fall


@dataclass(frozen=True)
class Capsule:
    start: complex
    end: complex
    radii: tuple[float, ...]  # at each end
    width: float  # multiplies its thickness across the plane
    colour: tuple[float, ...]


@dataclass(frozen=True)
class Bone:
    name: str
    parent: str
    link: int
    head: complex
    tail: complex
    aside: float  # metres to the left
    is_gear: bool  # skis or a swing, which a character's own rig is not expected to have
    capsules: tuple[Capsule, ...]


@dataclass(frozen=True, eq=False)
class Figure:
    links: tuple[Link, ...]
    bones: tuple[Bone, ...]
    height: float
    hangs: bool  # from the pivot of its first link
    sole_friction: float
    body_friction: float
    recipe: str = field(repr=False)  # JSON from which `figure_from` makes it again

    @property
    def signature(self) -> str:
        return digest(self.recipe)

    @property
    def mass(self) -> float:
        return sum(each.mass for each in self.links)

    @property
    def trunk(self) -> int:
        return [each.name for each in self.links].index("torso")

    @property
    def skis(self) -> int | None:
        return len(self.links) - 1 if self.links[-1].binding else None

    def fitted(self, size: float = 1.0, mass: float | None = None) -> "Figure":
        """Another size and weight. Its muscles follow, so that it holds the same poses."""
        values = json.loads(self.recipe)[0]
        weight = mass / sum(each["mass"] for each in values["links"]) if mass else size**3
        return figure_from(json.dumps([values, round(size, 5), float(f"{weight:.6g}")]))


def read_figure(path: Path) -> Figure:
    entries = Entries.read(path)
    _build(entries, 1.0, 1.0, "")  # so that a fault names the file
    return figure_from(json.dumps([entries.values, 1.0, 1.0], default=str))


@lru_cache(maxsize=16)
def figure_from(recipe: str) -> Figure:
    values, size, weight = json.loads(recipe)
    return _build(Entries(values, "the figure"), size, weight, recipe)


def _build(entries: Entries, size: float, weight: float, recipe: str) -> Figure:
    links: list[Link] = []
    for each in entries.tables("links", _MOST_LINKS):
        each.check(not (links and links[-1].binding), "only the last link may have a binding")
        links.append(_link(each, [link.name for link in links], size, weight))
    names = [each.name for each in links]
    entries.check("torso" in names, "one link must be named torso")
    entries.check(any(each.joint for each in links), "it needs a second link, with a joint")
    hangs = entries.switch("hangs")
    entries.check(
        hangs or any(disc.is_sole for each in links for disc in each.discs),
        "a figure that does not hang needs soles",
    )
    entries.check(any(each.discs for each in links), "some link needs discs")
    bones: list[Bone] = []
    for each in entries.tables("bones", _MOST_BONES):
        bones += _bones(each, names, [bone.name for bone in bones], size)
    entries.check("torso" in [each.name for each in bones], "one bone must be named torso")
    entries.check(any(each.capsules for each in bones), "some bone needs capsules")
    return Figure(
        tuple(links),
        tuple(bones),
        entries.number("height", 0.1, 10) * size,
        hangs,
        entries.number("sole_friction", 0, 5, 1.0),
        entries.number("body_friction", 0, 5, 0.7),
        recipe,
    )


def _point(entries: Entries, key: str, size: float) -> complex:
    return complex(*entries.numbers(key, 2, -50, 50)) * size


def _link(entries: Entries, earlier: list[str], size: float, weight: float) -> Link:
    name = entries.text("name")
    entries.check(name not in earlier, "its name is taken")
    discs = [
        Disc(complex(x, y) * size, radius * size, key == "soles")
        for key in ("soles", "discs")
        for x, y, radius in entries.rows(key, 3, _MOST_DISCS, -50, 50)
    ]
    entries.check(
        all(0.02 <= each.radius / size <= 0.25 for each in discs),
        "the radius of a disc must be from 0.02 to 0.25",
    )
    binding = entries.number("binding", 0, 1e9, 0.0) if earlier else 0.0
    entries.check(discs or not binding, "a link with a binding needs soles")
    return Link(
        name=name,
        parent=earlier.index(entries.choice("parent", earlier)) if earlier else -1,
        pivot=_point(entries, "pivot", size),
        centre=_point(entries, "centre", size),
        mass=entries.number("mass", 0.01, 1e4) * weight,
        inertia=entries.number("inertia", 1e-4, 1e5) * weight * size**2,
        discs=tuple(discs),
        joint=_joint(entries, size, weight) if earlier and not binding else None,
        binding=binding * weight,
        may_touch=entries.switch("may_touch"),
    )


def _joint(entries: Entries, size: float, weight: float) -> Joint:
    limits = entries.numbers("limits", 2, -360, 360)
    entries.check(limits[0] < limits[1], "'limits' must give the lower angle first")
    return Joint(
        entries.number("stiffness", 0, 1e9) * weight * size,
        entries.number("damping", 0, 1e6) * weight * size**1.5,
        tuple(map(math.radians, limits)),
        tuple(map(math.radians, entries.numbers("pose", 3, -360, 360))),
    )


def _bones(entries: Entries, links: list[str], earlier: list[str], size: float) -> list[Bone]:
    """One, or a left and a right."""
    capsules = tuple(
        Capsule(complex(*row[:2]) * size, complex(*row[2:4]) * size,
                (row[4] * size, row[5] * size), row[6], tuple(row[7:]))
        for row in entries.rows("capsules", 10, _MOST_DISCS, -50, 50)
    )  # fmt: skip
    bone = Bone(
        name=entries.text("name"),
        parent=entries.text("parent", ""),
        link=links.index(entries.choice("link", links)),
        head=_point(entries, "head", size),
        tail=_point(entries, "tail", size),
        aside=entries.number("aside", 0, 5, 0.0) * size,
        is_gear=entries.switch("gear"),
        capsules=capsules,
    )
    entries.check(
        all(
            abs(a - b) > 1e-4
            for a, b in [(bone.head, bone.tail), *((c.start, c.end) for c in capsules)]
        ),
        "the two ends of a bone or a capsule must differ",
    )
    sides: list[Any] = [(".L", 1), (".R", -1)] if bone.aside else [("", 0)]
    pair = [
        replace(
            bone,
            name=bone.name + suffix,
            parent=bone.parent + suffix * (bone.parent + suffix in earlier),
            aside=bone.aside * sign,
        )
        for suffix, sign in sides
    ]
    entries.check(pair[0].name not in earlier, "its name is taken")
    entries.check(pair[0].parent in ["", *earlier], "its parent must be an earlier bone")
    return pair
