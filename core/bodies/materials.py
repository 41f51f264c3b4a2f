"""The material of each contact, combined from the two surfaces that meet."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..geometry.scenery import Scenery
from ..geometry.texture import SurfacePoints
from ..maths import rotations
from ..maths.rows import Rows
from ..maths.vectors import TINY, Floats, Ints, floats, norm
from ..model.surface import MAX_TILT, Surface
from ..model.variations import rank_of_radius

_RANKS = np.linspace(0, 1, 257)


@dataclass(frozen=True, eq=False)
class ContactMaterials(Rows):
    """The combined surface at each of some contacts. Spreads include the variability."""

    restitution: Floats  # (contacts,), as all are; see `Surface`
    friction: Floats
    tangential_restitution: Floats
    rolling_friction: Floats
    max_slope: Floats  # the tangent of the largest tilt
    restitution_spread: Floats
    kick: Floats
    backscatter: Floats  # 1 or 0
    cushion: Floats  # 1 or 0
    profile: Floats  # which tilt distribution; 0 for the bell


class MaterialTable:
    def __init__(self, bodies: Sequence[Surface], scenery: Scenery, variability: float) -> None:
        self._scenery, self._variability = scenery, variability
        others = [*scenery.surfaces, *bodies]
        profiles = list(dict.fromkeys([(), *(each.tilt_quantiles for each in others)]))
        self._quantiles = [np.interp(_RANKS, np.linspace(0, 1, len(q)), q) for q in profiles[1:]]
        # Many bodies share few surfaces, so each distinct pair is worked out once.
        numbers = {each: number for number, each in enumerate(dict.fromkeys([*bodies, *others]))}
        self._rows = np.array([numbers[each] * len(numbers) for each in bodies])
        self._columns = np.array([numbers[each] for each in others])
        known = floats([
            [_combined(a, b, variability, profiles) for b in numbers] for a in dict.fromkeys(bodies)
        ])  # fmt: skip
        self._table = known.reshape(-1, known.shape[2]).T.copy()
        self._own_tilts = np.array([each.max_tilt for each in bodies])
        textures = [t for c in scenery.colliders for t in c.textures or [None] * len(c.surfaces)]
        self._textures = {index: each for index, each in enumerate(textures) if each is not None}
        self.friction_varies = any(each.friction for each in self._textures.values())

    def between(self, bodies: Ints, others: Ints) -> ContactMaterials:
        return self._look_up(bodies, len(self._scenery.surfaces) + others)

    def _look_up(self, bodies: Ints, surfaces: Ints) -> ContactMaterials:
        return ContactMaterials(*self._table.take(self._rows[bodies] + self._columns[surfaces], 1))

    def on_set(
        self, bodies: Ints, triangles: Ints, points: Floats, times: Floats
    ) -> tuple[ContactMaterials, Floats | None]:
        """Returns the materials at contacts, and the (contacts, 3) leans of any bump maps."""
        scenery, surfaces = self._scenery, self._scenery.surface_of[triangles]
        materials = self._look_up(bodies, surfaces)
        if not self._textures:
            return materials, None
        leans = np.zeros((len(bodies), 3))
        for index, texture in self._textures.items():
            if not len(rows := (surfaces == index).nonzero()[0]):
                continue
            collider = scenery.colliders[scenery.collider_of[triangles[rows[0]]]]
            local = scenery.local_triangle_of[triangles[rows]]
            poses = collider.motion.sample(times[rows]) if collider.motion else None
            places = poses.to_local(points[rows]) if poses else points[rows]
            spots = SurfacePoints.on(local, collider.vertices[collider.triangles[local]], places)
            if texture.restitution:
                restitution = materials.restitution[rows] * texture.restitution.at(spots)
                materials.restitution[rows] = np.minimum(restitution, 1.0)
            if texture.friction:
                materials.friction[rows] *= texture.friction.at(spots)
            shade = texture.max_tilt.at(spots) if texture.max_tilt else 1.0
            tilts = scenery.surfaces[index].max_tilt * shade
            tilts = np.maximum(self._own_tilts[bodies[rows]], tilts)
            if texture.relief:
                bumps, roughness = texture.relief.at(spots)
                leans[rows] = rotations.rotate(poses.orientations, bumps) if poses else bumps
                tilts = tilts + np.arctan(roughness)
            materials.max_slope[rows] = np.tan(np.minimum(tilts * self._variability, MAX_TILT))
        return materials, leans

    def shaped(self, tilts: Floats, materials: ContactMaterials) -> Floats:
        """Returns (contacts, 3) tilts, moved by rank from the bell to each surface's distribution."""
        if not self._quantiles:
            return tilts
        radii = norm(tilts)
        ranks = rank_of_radius(radii, 2)
        wanted = radii.copy()
        for index, quantiles in enumerate(self._quantiles, start=1):
            rows = materials.profile == index
            wanted[rows] = np.interp(ranks[rows], _RANKS, quantiles)
        return tilts * (wanted / (radii + TINY))[:, None]


def _combined(
    a: Surface, b: Surface, variability: float, profiles: list[tuple[float, ...]]
) -> list[float]:
    """Returns one row of a `ContactMaterials`."""
    rougher = a if a.max_tilt > b.max_tilt else b
    return [
        a.restitution * b.restitution,
        a.friction * b.friction,
        max(a.tangential_restitution, b.tangential_restitution),
        max(a.rolling_friction, b.rolling_friction),
        np.tan(min(rougher.max_tilt * variability, MAX_TILT)),
        min(max(a.restitution_spread, b.restitution_spread) * variability, 1.0),
        max(a.kick, b.kick),
        a.backscatter and b.backscatter,
        a.cushion or b.cushion,
        profiles.index(rougher.tilt_quantiles),
    ]
