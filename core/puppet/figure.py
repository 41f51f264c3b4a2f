"""A figure, as its preset defines it: links, joints and the bones that show them.

Lengths are in metres. Every point is given in the rest pose, from the ground under the figure.
"""

import json
import math
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from ..model.digest import digest
from .toml_table import TomlTable

SMALLEST, LARGEST = 0.4, 2.5  # sizes
_MOST_LINKS, _MOST_DISCS, _MOST_BONES = 12, 16, 40


@dataclass(frozen=True)
class Disc:
    centre: complex
    radius: float
    is_sole: bool  # the figure is meant to stand on these


@dataclass(frozen=True)
class ServoJoint:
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
    mass: float  # kg
    inertia: float  # kg m^2 about its centre
    discs: tuple[Disc, ...]  # what it collides with
    joint: ServoJoint | None  # None for the first link, and for skis
    binding: float  # of skis, the newtons that release them; otherwise 0
    may_touch: bool  # whether it can touch the ground without that being a fall


@dataclass(frozen=True)
class DrawnCapsule:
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
    capsules: tuple[DrawnCapsule, ...]


@dataclass(frozen=True, eq=False)
class PuppetFigure:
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

    def fitted(self, size: float = 1.0, mass: float | None = None) -> "PuppetFigure":
        """Returns it at another size and weight. Its muscles follow, so it holds the same poses."""
        values = json.loads(self.recipe)[0]
        weight = mass / sum(each["mass"] for each in values["links"]) if mass else size**3
        return figure_from(json.dumps([values, round(size, 5), float(f"{weight:.6g}")]))


def read_figure(path: Path) -> PuppetFigure:
    table = TomlTable.read(path)
    table.check_spelling("hangs", "sole_friction", "body_friction")
    for link in table.tables("links", _MOST_LINKS):
        link.check_spelling("soles", "discs", "binding", "may_touch")
    for bone in table.tables("bones", _MOST_BONES):
        bone.check_spelling("parent", "aside", "gear", "capsules")
    _build(table, 1.0, 1.0, "")  # so that a fault names the file
    return figure_from(json.dumps([table.values, 1.0, 1.0], default=str))


@lru_cache(maxsize=16)
def figure_from(recipe: str) -> PuppetFigure:
    values, size, weight = json.loads(recipe)
    return _build(TomlTable(values, "the figure"), size, weight, recipe)


def _build(table: TomlTable, size: float, weight: float, recipe: str) -> PuppetFigure:
    links: list[Link] = []
    for each in table.tables("links", _MOST_LINKS):
        each.check(not (links and links[-1].binding), "only the last link may have a binding")
        links.append(_link(each, [link.name for link in links], size, weight))
    names = [each.name for each in links]
    table.check("torso" in names, "one link must be named torso")
    table.check(any(each.joint for each in links), "it needs a second link, with a joint")
    hangs = table.switch("hangs")
    stands = any(disc.is_sole for each in links for disc in each.discs)
    table.check(hangs or stands, "a figure that does not hang needs soles")
    table.check(any(each.discs for each in links), "some link needs discs")
    bones: list[Bone] = []
    for each in table.tables("bones", _MOST_BONES):
        bones += _bones(each, names, [bone.name for bone in bones], size)
    table.check("torso" in [each.name for each in bones], "one bone must be named torso")
    table.check(any(each.capsules for each in bones), "some bone needs capsules")
    height = table.number("height", 0.1, 10) * size
    on_soles = table.number("sole_friction", 0, 5, 1.0)
    on_body = table.number("body_friction", 0, 5, 0.7)
    return PuppetFigure(tuple(links), tuple(bones), height, hangs, on_soles, on_body, recipe)


def _point(table: TomlTable, key: str, size: float) -> complex:
    return complex(*table.numbers(key, 2, -50, 50)) * size


def _link(table: TomlTable, earlier: list[str], size: float, weight: float) -> Link:
    name = table.text("name")
    table.check(name not in earlier, "its name is taken")
    discs = [
        Disc(complex(x, y) * size, radius * size, key == "soles")
        for key in ("soles", "discs")
        for x, y, radius in table.rows(key, 3, _MOST_DISCS, -50, 50)
    ]
    fits = all(0.02 <= each.radius / size <= 0.25 for each in discs)
    table.check(fits, "the radius of a disc must be from 0.02 to 0.25")
    binding = table.number("binding", 0, 1e9, 0.0) if earlier else 0.0
    table.check(discs or not binding, "a link with a binding needs soles")
    return Link(
        name=name,
        parent=earlier.index(table.choice("parent", earlier)) if earlier else -1,
        pivot=_point(table, "pivot", size),
        centre=_point(table, "centre", size),
        mass=table.number("mass", 0.01, 1e4) * weight,
        inertia=table.number("inertia", 1e-4, 1e5) * weight * size**2,
        discs=tuple(discs),
        joint=_joint(table, size, weight) if earlier and not binding else None,
        binding=binding * weight,
        may_touch=table.switch("may_touch"),
    )


def _joint(table: TomlTable, size: float, weight: float) -> ServoJoint:
    limits = table.numbers("limits", 2, -360, 360)
    table.check(limits[0] < limits[1], "'limits' must give the lower angle first")
    return ServoJoint(
        table.number("stiffness", 0, 1e9) * weight * size,
        table.number("damping", 0, 1e6) * weight * size**1.5,
        tuple(map(math.radians, limits)),
        tuple(map(math.radians, table.numbers("pose", 3, -360, 360))),
    )


def _bones(table: TomlTable, links: list[str], earlier: list[str], size: float) -> list[Bone]:
    """Returns one bone, or a left and a right."""
    capsules = tuple(
        DrawnCapsule(complex(*row[:2]) * size, complex(*row[2:4]) * size,
                (row[4] * size, row[5] * size), row[6], tuple(row[7:]))
        for row in table.rows("capsules", 10, _MOST_DISCS, -50, 50)
    )  # fmt: skip
    bone = Bone(
        name=table.text("name"),
        parent=table.text("parent", ""),
        link=links.index(table.choice("link", links)),
        head=_point(table, "head", size),
        tail=_point(table, "tail", size),
        aside=table.number("aside", 0, 5, 0.0) * size,
        is_gear=table.switch("gear"),
        capsules=capsules,
    )
    ends = [(bone.head, bone.tail), *((each.start, each.end) for each in capsules)]
    fault = "the two ends of a bone or a capsule must differ"
    table.check(all(abs(a - b) > 1e-4 for a, b in ends), fault)
    pair = []
    for suffix, sign in ((".L", 1), (".R", -1)) if bone.aside else (("", 0),):
        parent = bone.parent + suffix * (bone.parent + suffix in earlier)
        pair.append(replace(bone, name=bone.name + suffix, parent=parent, aside=bone.aside * sign))
    table.check(pair[0].name not in earlier, "its name is taken")
    table.check(pair[0].parent in ["", *earlier], "its parent must be an earlier bone")
    return pair
