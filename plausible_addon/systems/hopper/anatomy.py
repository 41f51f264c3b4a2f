"""Finds the arm of a rig that folds, and the tails, ears and head of any, by names and by shape."""

import re
from collections.abc import Collection
from functools import cached_property
from typing import Any

import numpy as np

from ....core.errors import require
from ....core.hopper.soles import ON_THE_GROUND
from ....core.maths.vectors import Bools, Floats, norm, reject, unit
from .survey import Survey, own_constraints

HEAD, TAIL, EAR = "head", "tail", "ear"
_KINDS = {"head": HEAD, "tail": TAIL, "ear": EAR, "antenna": EAR, "feeler": EAR}
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_SIDES = {"l", "left"}, {"r", "right"}
_MECHANISM = {"mch", "org", "vis", "tweak", "ik", "target", "pole"}
_SHORTEST_LINK = 0.17  # of the whole arm; a shorter one is a swivel or a bracket
_SHORTEST = 0.1  # of its size: the least that a tail or an ear reaches from its root
_SLENDER = 3.5  # the least length of something unnamed, over its mean radius
_HEAVIEST = 0.25  # the most of the skin that something unnamed has


def words_of(name: str) -> set[str]:
    return {each.lower() for each in _WORDS.findall(name)}


def kind_of(name: str) -> str:
    return next((kind for word, kind in _KINDS.items() if word in words_of(name)), "")


class Anatomy:
    def __init__(self, rig: Any, survey: Survey, up: Floats) -> None:
        """`up` is in the rig's own coordinates."""
        self.rig, self.survey = rig, survey
        self.rows = {name: row for row, name in enumerate(survey.bones)}
        heights = survey.vertices @ up
        self._is_sole = heights <= heights.min() + ON_THE_GROUND * np.ptp(heights)
        self._size = float(np.ptp(survey.vertices, axis=0).max())
        self._skins: dict[str, Bools] = {}

    @cached_property
    def leaders(self) -> dict[int, list[str]]:
        """For each bone that has skin: itself, and then all that it follows, the nearest first.

        The deforming bones of a generated rig copy its controls, and are not their children.
        """

        def add(bone: Any, found: dict[str, None]) -> dict[str, None]:
            if bone is not None and bone.name not in found:
                found[bone.name] = None
                if bone.name.startswith("DEF-"):  # Rigify cuts each of a limb's bones in two
                    original = "ORG-" + bone.name[4:]
                    add(bones.get(original) or bones.get(original.rpartition(".")[0]), found)
                for each in own_constraints(bone):
                    if each.type == "COPY_TRANSFORMS" and each.target == self.rig:
                        add(bones.get(each.subtarget), found)
                add(bone.parent, found)
            return found

        bones, survey = self.rig.pose.bones, self.survey
        skinned = {
            *np.unique(survey.owners).tolist(),
            *np.flatnonzero(survey.weights.any(axis=0)).tolist(),
        }
        return {e: list(add(bones[e], {})) for e in sorted(skinned) if e < len(survey.bones)}

    def skin_of(self, name: str) -> Bools:
        """Which vertices a bone carries."""
        if name not in self._skins:
            carried = np.zeros(len(self.rows) + 1, dtype=bool)
            carried[[row for row, above in self.leaders.items() if name in above]] = True
            self._skins[name] = carried[self.survey.owners]
        return self._skins[name]

    def head_of(self, name: str) -> Floats:
        return self.survey.matrices[self.rows[name], :3, 3]

    def middle_of(self, name: str) -> Floats:
        """The centre of the skin that a bone carries."""
        weights = self.survey.areas * self.skin_of(name)
        if not weights.any():
            return self.head_of(name)
        return weights @ self.survey.vertices / weights.sum()

    def offsets_of(self, name: str) -> Floats:
        """The (vertices, 3) of that skin, from the bone's head."""
        return self.survey.vertices[self.skin_of(name)] - self.head_of(name)

    @property
    def leftwards(self) -> Floats:
        """From the middle of the bones that are named right to that of those named left, or zero."""
        sides = [[self.head_of(e) for e in self.rows if words_of(e) & side] for side in _SIDES]
        return np.mean(sides[0], axis=0) - np.mean(sides[1], axis=0) if all(sides) else np.zeros(3)

    @property
    def has_mechanism(self) -> bool:
        """Whether constraints pose its skin in the world, where an uneven scale distorts them."""
        bones = [self.rig.pose.bones[row] for row in self.leaders]
        return any(
            e.enabled and e.owner_space == "WORLD" for b in bones for e in own_constraints(b)
        )

    def arm(self, base: str) -> list[str]:
        """Returns the joints above a base, upwards. If none is named, it has to be rigid parts of
        which only the root touches the ground, and otherwise there are none."""
        rig, bones = self.rig, self.rig.pose.bones
        if base:
            require(
                base in bones,
                f"'{rig.name}' has no bone '{base}'. Pick its Base again, or clear that.",
            )
        elif not self.survey.is_rigid:
            return []
        branches = bones[base].children if base else [e for e in bones if e.parent is None]
        chain: list[str] = []
        while skinned := [each for each in branches if self.skin_of(each.name).any()]:
            bone = max(skinned, key=lambda each: self._share(each.name))
            branches = [each for each in bone.children if kind_of(each.name) not in (EAR, TAIL)]
            if base or not (self.skin_of(bone.name) & self._is_sole).any():
                chain.append(bone.name)
        joints = self._joints_among(chain) if chain else []
        require(
            joints or not base,
            f"'{rig.name}' has no two jointed parts above its Base '{base}' to fold. Pick the bone "
            "that stands on the ground, or turn Folds off.",
        )
        soles = np.unique(self.survey.owners[self._is_sole]).tolist()
        is_rooted = joints and all(
            each == len(self.rows) or bones[each] in bones[joints[0]].parent_recursive
            for each in soles
        )
        return joints if base or is_rooted else []

    def _joints_among(self, chain: list[str]) -> list[str]:
        """Keeps the bones that start a long link, and the next, which is its head or a last link."""
        links = norm(np.diff([self.head_of(each) for each in chain], axis=0))
        long = (links > _SHORTEST_LINK * max(links.sum(), 0.5 * self._size)).nonzero()[0].tolist()
        return [chain[each] for each in (*long, long[-1] + 1)] if long else []

    def chain_from(self, root: str, stops: Collection[str]) -> list[str]:
        """Returns a bone and those below it, as far as a head, a fork, or any of `stops`."""
        chain = [root]
        while kind_of(chain[-1]) != HEAD:
            below = [e.name for e in self.rig.pose.bones[chain[-1]].children if self._is_free(e)]
            if len(below) != 1 or below[0] in stops:
                break
            chain.append(below[0])
        return chain

    def followers(self, legs: Collection[str]) -> list[str]:
        """Returns the roots of its tails, ears and heads. Shape decides only if no name says."""
        bones = [e for e in self.rig.pose.bones if self._may_follow(e, legs)]
        named = [e for e in bones if kind_of(e.name) and self._is_free(e)]
        roots = []
        for bone in named:
            kind, parent = kind_of(bone.name), bone.parent
            if any(kind_of(e.name) == kind for e in bone.parent_recursive if e in named):
                continue
            if kind == HEAD:
                has_neck = (
                    parent in bones and "neck" in words_of(parent.name) and self._is_free(parent)
                )
                is_chain = has_neck and self.chain_from(parent.name, ())[-1] == bone.name
                if not (self.skin_of(bone.name) & self._is_sole).any():
                    roots.append(parent.name if is_chain else bone.name)
            elif norm(self.offsets_of(bone.name)).max() > _SHORTEST * self._size:
                roots.append(bone.name)
        if named:
            return roots
        slender = [e for e in bones if self._is_free(e) and self._is_slender(e.name)]
        return [
            e.name for e in slender if not any(above in slender for above in e.parent_recursive)
        ]

    def _may_follow(self, bone: Any, legs: Collection[str]) -> bool:
        if bone.parent is None or bone.name in legs:
            return False
        return not legs or not (
            any(each.name in legs for each in bone.parent_recursive)
            or any(bone in self.rig.pose.bones[each].parent_recursive for each in legs)
        )

    def _is_free(self, bone: Any) -> bool:
        """Whether it moves some skin, and is the animator's to pose."""
        is_driven = bool(own_constraints(bone) or words_of(bone.name) & _MECHANISM)
        return not is_driven and bool(self.skin_of(bone.name).any())

    def _is_slender(self, name: str) -> bool:
        """Whether it is a light, thin branch that does not fork or touch the ground."""
        last = self.rig.pose.bones[self.chain_from(name, ())[-1]]
        if any(map(self._is_free, last.children)) or (self.skin_of(name) & self._is_sole).any():
            return False
        offsets, axis = self.offsets_of(name), unit(self.middle_of(name) - self.head_of(name))
        length, radius = (offsets @ axis).max(), norm(reject(offsets, axis)).mean()
        return self._share(name) < _HEAVIEST and length > max(
            _SLENDER * radius, _SHORTEST * self._size
        )

    def _share(self, name: str) -> float:
        return float(self.survey.areas @ self.skin_of(name) / (self.survey.areas.sum() + 1e-300))
