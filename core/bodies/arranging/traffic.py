"""Where every piece is at every moment, to tell quickly whether another toss of one has room."""

import numpy as np

from ...audit.audit import audit
from ...maths import rotations
from ...maths.chunks import slices
from ...maths.vectors import Floats, Ints, floats, norm, unit
from ...model.motion import Motion
from ...work import Work
from .layout import Layout

_EACH_FRAME = 4  # samples
_MOST_SAMPLES = 4_000_000  # of all the pieces together
_GRAZE = 2e-4  # metres by which hulls may seem to overlap
_AT_ONCE = 48  # pairs of poses


class Traffic:
    def __init__(self, layout: Layout, motions: list[Motion], start: float, end: float) -> None:
        """Nothing moves before `start` or after `end`."""
        self._layout, self.motions, setup = layout, motions, layout.setup
        first, last = setup.clock.frames([start, end]).tolist()
        frames = np.arange(np.floor(first), np.ceil(last) + 1e-6, 1 / _EACH_FRAME)
        self._times = setup.clock.seconds(
            frames[:: 1 + len(frames) * len(motions) // _MOST_SAMPLES]
        )
        self._poses = floats([self._sampled(*each) for each in enumerate(motions)])
        self._radii, self._laid_gaps = setup.column("radius"), dict[tuple[int, int], float]()

    def try_out(self, index: int, motion: Motion) -> Work[bool]:
        """Gives a piece a motion if that meets nothing on its way, and says whether it did."""
        poses, setup = self._sampled(index, motion), self._layout.setup
        reaches = self._radii[:, None] + self._radii[index]
        nearness = norm(self._poses[..., :3] - poses[:, :3]) / reaches
        # Once it is down, the others have already been seen to keep clear of it.
        is_changed = self._times < max(motion.end, self.motions[index].end)
        near = (nearness < 1) & setup.meets[index, :, None] & is_changed
        others = np.flatnonzero(near.any(axis=1))
        for other in others[np.argsort(np.nanmin(nearness[others], axis=1))].tolist():
            rows = np.flatnonzero(near[other])
            rows = rows[np.argsort(nearness[other, rows], kind="stable")]
            if self._would_meet(index, other, poses, rows):
                return False
        # Hulls that overlap in the layout tell nothing, so the audit judges those by their parts.
        nested = [each for each in others.tolist() if self._laid_gap(index, each) < -_GRAZE]
        pieces = self._layout.pieces
        subjects = [pieces[index].subject(motion)]
        subjects += [pieces[e].subject(self.waiting(e, self.motions[e])) for e in nested]
        times = self._times[(self._times >= motion.start) & (self._times <= motion.end)]
        if len(times):
            report = yield from audit(subjects, setup.scenery, times, up=setup.up)
            if any(0 in (each.subject, each.partner) for each in report.faults):
                return False
        self._poses[index], self.motions[index] = poses, motion
        return True

    def waiting(self, index: int, motion: Motion) -> Motion:
        """Returns a piece's motion from the start of the shot, if it is seen while it waits."""
        is_unseen = self._layout.pieces[index].arrival.unseen
        return motion if is_unseen else motion.held(float(self._times[0]), motion.end)

    def _sampled(self, index: int, motion: Motion) -> Floats:
        """Returns (times, 7) positions and orientations, which are NaN while it is unseen."""
        poses = motion.sample(self._times)
        is_unseen = self._layout.pieces[index].arrival.unseen & (self._times < motion.start)
        return np.where(
            is_unseen[:, None], np.nan, np.hstack([poses.positions, poses.orientations])
        )

    def _would_meet(self, index: int, other: int, poses: Floats, rows: Ints) -> bool:
        least = min(self._laid_gap(index, other), 0.0) - _GRAZE
        for some in slices(len(rows), _AT_ONCE):
            if (
                self._gaps(index, other, poses[rows[some]], self._poses[other, rows[some]]).min()
                < least
            ):
                return True
        return False

    def _laid_gap(self, index: int, other: int) -> float:
        if (index, other) not in self._laid_gaps:
            bodies = (self._layout.pieces[each].body for each in (index, other))
            poses = (floats([[*each.position, *each.orientation]]) for each in bodies)
            self._laid_gaps[index, other] = float(self._gaps(index, other, *poses)[0])
        return self._laid_gaps[index, other]

    def _gaps(self, index: int, other: int, own: Floats, theirs: Floats) -> Floats:
        """Returns how far apart two pieces are at least, in (pairs, 7) poses."""
        corners, normals, paddings = [], [], 0.0
        for each, poses in ((index, own), (other, theirs)):
            body, point = self._layout.pieces[each].body, np.zeros((1, 3))
            axes = rotations.to_matrix(poses[:, 3:]).swapaxes(1, 2)
            paddings += body.radius * (body.hull is None)
            corners.append(poses[:, None, :3] + (body.hull.corners if body.hull else point) @ axes)
            normals.append((body.hull.solid.normals if body.hull else point[:0]) @ axes)
        between = unit(theirs[:, None, :3] - own[:, None, :3] + 1e-12)
        ways = np.concatenate([normals[0], -normals[1], between], axis=1)
        near, far = (ways @ each.swapaxes(1, 2) for each in corners)
        return (far.min(axis=2) - near.max(axis=2)).max(axis=1) - paddings
