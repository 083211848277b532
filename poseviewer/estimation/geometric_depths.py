"""Depth from foreshortening: given its parent, a landmark can lie at only two places on its line of sight."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from poseviewer.body.kinematics import CHILDREN, PARENTS, dot, unit
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import BODY, ROOT, Joint

# Which of its two places a limb's far end takes.
NEARER, FREE, FARTHER = -1, 0, 1

# The lower spine lies between the hips, so the two hip limbs together are one measurement.
_INDEPENDENCE = np.where(np.isin(CHILDREN, (Joint.RIGHT_HIP, Joint.LEFT_HIP)), 0.5, 1.0)
_RATIOS = np.linspace(0, 3, 301)
_DEPTH_SHARES = (np.arange(48) + 0.5) / 48
_EXACT_TOLERANCE = 0.02


@dataclass(frozen=True, eq=False)
class Sight:
    """For a person at some distance, landmark j is at `distance * origins[j] + t * rays[j]`, for some t."""

    origins: np.ndarray  # (15, 3)
    rays: np.ndarray  # (15, 3) unit

    @classmethod
    def perspective(cls, flat: np.ndarray) -> "Sight":
        """From each landmark's x/z and y/z (15, 2): lines that meet in the camera."""
        return cls(np.zeros((len(flat), 3)), unit(np.insert(flat, 2, 1, axis=-1)))

    @classmethod
    def orthographic(cls, flat: np.ndarray) -> "Sight":
        """Parallel lines. The distance only sets the scale, which is the focal length over it."""
        return cls(np.insert(flat, 2, 0, axis=-1), np.tile([0.0, 0.0, 1.0], (len(flat), 1)))

    @property
    def apart(self) -> np.ndarray:
        """(14,) each limb's length across the lines of sight, for a distance of 1."""
        return self._fanning + self._offset

    @property
    def _fanning(self) -> np.ndarray:
        return np.linalg.norm(np.cross(self.rays[PARENTS], self.rays[CHILDREN]), axis=-1)

    @property
    def _offset(self) -> np.ndarray:
        return limb_lengths(self.origins)

    def follow(self, distance: np.ndarray, signs: np.ndarray, limbs: "Limbs") -> tuple[np.ndarray, np.ndarray]:
        """Step down the body from a lower spine whose z is `distance` (...), taking each limb's sign (..., 14).

        Returns the poses (..., 15, 3) and the log likelihood (..., 14) of each limb's length in the picture.
        """
        shape = np.broadcast_shapes(distance.shape, signs.shape[:-1])
        along, fit = np.empty((len(BODY), *shape)), np.empty((len(BODY.limbs), *shape))
        along[ROOT] = distance / self.rays[ROOT, 2]
        cosine, fanning, offset = dot(self.rays[PARENTS], self.rays[CHILDREN]), self._fanning, self._offset
        for limb, (parent, child) in enumerate(BODY.limbs):
            # How far the parent is from the child's line. The two solutions lie either side of its nearest point.
            away = np.abs(along[parent]) if fanning[limb] or not offset[limb] else distance
            depth, likelihood = limbs.depth(limb, away * (fanning[limb] + offset[limb]))
            along[child] = along[parent] * cosine[limb] + signs[..., limb] * depth
            # Per unit of the picture, not of the body: otherwise a smaller distance would always seem to fit better.
            fit[limb] = _INDEPENDENCE[limb] * (likelihood + 2 * np.log(away / limbs.lengths[limb] + 1e-9))
        xyz = np.moveaxis(along, 0, -1)[..., None] * self.rays
        return xyz + distance[..., None, None] * self.origins if offset.any() else xyz, np.moveaxis(fit, 0, -1)


@dataclass(frozen=True, eq=False)
class Limbs:
    """The limbs' lengths (14,), and how well they and the landmarks are known. Without `tolerance`, exactly."""

    lengths: np.ndarray
    tolerance: np.ndarray | None = None  # (14,) the lengths' error, as a share
    noise: np.ndarray | float = 0.0  # (14,) the error of each limb's extent in the picture, in millimetres

    def depth(self, limb: int, across: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A limb's extent along the line of sight, given that across it, and the log likelihood of the latter.

        A limb that appears too long has no solution. It takes the nearest point on the line, and is charged for it.
        """
        length = self.lengths[limb]
        ratio = across / length
        if self.tolerance is None:
            charge = 0.5 * (np.maximum(ratio - 1, 0) / _EXACT_TOLERANCE) ** 2
            return length * np.sqrt(np.maximum(1 - ratio**2, 0)), -charge
        noise = np.broadcast_to(self.noise, self.lengths.shape)[limb]
        shares, likelihoods = _foreshortening(round(noise / length, 3), self.tolerance[limb])
        at = np.minimum(ratio / _RATIOS[1] + 0.5, len(_RATIOS) - 1).astype(np.intp)
        return length * shares[at], likelihoods[at]


def depth_signs(xyz: np.ndarray) -> np.ndarray:
    """Whether each limb (..., 14) of poses in the camera's frame has its far end `NEARER` or `FARTHER`."""
    ends = xyz[..., CHILDREN, :]
    return np.where(dot(ends - xyz[..., PARENTS, :], ends) < 0, NEARER, FARTHER).astype(np.int8)


def impose_depths(xyz: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Flip the limbs of a pose (15, 3) that disagree with `depths` (14,). Every landmark keeps its line of sight."""
    signs = depth_signs(xyz)
    wanted = np.where(depths == FREE, signs, depths)
    return xyz if (wanted == signs).all() else _rebuilt(xyz, unit(xyz), wanted)


def follow_points(xyz: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """Move a pose's landmarks (15, 3) to new x/z and y/z (15, 2), where those are not NaN. Limbs keep their signs."""
    rays = np.where(np.isnan(flat[:, :1]), unit(xyz), Sight.perspective(flat).rays)
    return _rebuilt(xyz, rays, depth_signs(xyz))


def _rebuilt(xyz: np.ndarray, rays: np.ndarray, signs: np.ndarray) -> np.ndarray:
    if not xyz[ROOT, 2] > 0:
        return xyz
    limbs = Limbs(np.maximum(limb_lengths(xyz), 1e-6))
    rebuilt = Sight(np.zeros_like(xyz), rays).follow(xyz[ROOT, 2:], signs, limbs)[0][0]
    return np.where(np.isnan(rebuilt), xyz, rebuilt)


@lru_cache(maxsize=1024)
def _foreshortening(noise: float, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """For each of `_RATIOS` of apparent to true length: the expected depth as a share, and the log likelihood.

    Near full length, an error of 5 % would become a depth of 31 %. So this averages over all depths, which are
    equally likely for a limb that points anywhere, by how well each explains what is seen. The heavy tails let one
    wrong landmark be wrong.
    """
    seen, flat = _RATIOS[:, None], np.sqrt(1 - _DEPTH_SHARES**2)
    variance = noise**2 + (tolerance * flat) ** 2 + 1e-4
    weights = (1 + (seen - flat) ** 2 / (8 * variance)) ** -4.5
    weights /= np.sqrt(variance * (noise**2 + 2 * np.pi * seen * flat + 1e-4))
    return weights @ _DEPTH_SHARES / weights.sum(1), np.log(weights.mean(1))
