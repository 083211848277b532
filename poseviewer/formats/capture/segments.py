"""Groups of markers that move as one rigid body."""

from dataclasses import dataclass

import numpy as np

# How far a joint is held to its guessed place, against the evidence of the motion: skin moves by about 7 mm over the
# bone, and a guess is good to about 50 mm.
_TRUST_IN_GUESS = (7 / 50) ** 2


@dataclass(frozen=True, eq=False)
class Segment:
    """A point `p` of the segment is at `rotation @ p + centre`; NaN in frames that show fewer than three markers."""

    shape: np.ndarray  # (markers, 3)
    rotation: np.ndarray  # (frames, 3, 3)
    centre: np.ndarray  # (frames, 3)

    @classmethod
    def fit(cls, markers: np.ndarray) -> "Segment | None":
        """From markers (frames, markers, 3). None unless some frame shows three or more, and all that are ever seen."""
        seen = np.isfinite(markers[..., 0])
        complete = np.flatnonzero(seen.all(1))
        if markers.shape[1] < 3 or not len(complete):
            return None
        shape = markers[complete[len(complete) // 2]]
        shape = shape - shape.mean(0)
        weights = (seen / np.maximum(seen.sum(1, keepdims=True), 1))[..., None]
        markers = np.nan_to_num(markers)
        middle, own_middle = (weights * markers).sum(1), (weights * shape).sum(1)
        u, _, vt = np.linalg.svd(np.swapaxes(weights * (markers - middle[:, None]), 1, 2) @ shape)
        u[:, :, 2] *= np.sign(np.linalg.det(u @ vt))[:, None]
        rotation = np.where((seen.sum(1) >= 3)[:, None, None], u @ vt, np.nan)
        return cls(shape, rotation, middle - np.einsum("fij,fj->fi", rotation, own_middle))

    def place(self, point: np.ndarray) -> np.ndarray:
        return self.rotation @ point + self.centre

    def carry(self, path: np.ndarray) -> np.ndarray:
        """The point of the segment that stays closest to `path` (frames, 3), in every frame."""
        own = np.einsum("fji,fj->fi", self.rotation, path - self.centre)
        own = own[np.isfinite(own).all(1)]
        return self.place(own.mean(0)) if len(own) else path


def fill_rigid(markers: np.ndarray) -> np.ndarray:
    """Put back hidden markers (frames, markers, 3) from the three or more that are seen."""
    hidden = np.isnan(markers[..., 0])
    segment = Segment.fit(markers) if hidden.any() and markers.shape[1] > 3 else None
    if segment is None:
        return markers
    return np.where(hidden[..., None], np.stack([segment.place(point) for point in segment.shape], 1), markers)


def joint_between(a: Segment | None, b: Segment | None, guess: np.ndarray) -> np.ndarray:
    """The point that both segments carry along. `guess` decides what the motion leaves open, as along a hinge."""
    if a is None or b is None:
        only = a or b
        return only.carry(guess) if only else guess
    frames = np.isfinite(a.centre + b.centre + guess).all(1)
    if not frames.any():
        return guess
    ra, rb, zero = a.rotation[frames], b.rotation[frames], np.zeros((frames.sum(), 3, 3))
    hold = np.sqrt(_TRUST_IN_GUESS / 2)
    system = np.block([[ra, -rb], [hold * ra, zero], [zero, hold * rb]]).reshape(-1, 6)
    wanted = np.concatenate([b.centre - a.centre, hold * (guess - a.centre), hold * (guess - b.centre)], 1)[frames]
    points = np.linalg.solve(system.T @ system, system.T @ wanted.ravel())
    on_a, on_b = a.place(points[:3]), b.place(points[3:])
    return np.where(np.isnan(on_a), on_b, np.where(np.isnan(on_b), on_a, (on_a + on_b) / 2))
