"""Walking, as statistics of many people's strides, and new walks made from them.

A stride is a Fourier series of the limb directions over its phase. The model keeps the mean series and the main
ways in which people differ from it. Y is up, and the walker faces +z.
"""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.kinematics import MIRRORED_LIMBS, assemble, limb_directions, unit
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import DEFAULT_HEIGHT_MM, ROOT, Joint
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.files import StrPath
from poseviewer.synthetic.meshes import turn_about
from poseviewer.synthetic.rig import ANKLE_HEIGHT

GAIT_PATH = RESOURCES / "walking.pvgait"
# Half a turn about x, which takes y from down to up and back.
FLIP = np.array([1.0, -1.0, -1.0])

_KIND, _VERSION = "gait", 1
_HARMONICS, _STYLES = 5, 4
_FEET = [Joint.RIGHT_FOOT, Joint.LEFT_FOOT]


def _waves(phase: np.ndarray) -> np.ndarray:
    """The series' terms (frames, 1 + 2 * harmonics) at phases that count strides."""
    angles = 2 * np.pi * phase[:, None] * np.arange(1, _HARMONICS + 1)
    return np.column_stack([np.ones(len(phase)), np.cos(angles), np.sin(angles)])


def _strides(xyz: np.ndarray) -> Iterator[np.ndarray]:
    """The series (terms, 14, 3) of each stride of a straight walk, averaged with its mirror image."""
    travel = xyz[-1, ROOT] - xyz[0, ROOT]
    xyz = xyz @ turn_about(1, np.arctan2(travel[0], travel[2]))
    lead = xyz[:, Joint.LEFT_FOOT, 2] - xyz[:, Joint.RIGHT_FOOT, 2]
    before = np.flatnonzero((lead[:-1] < 0) & (lead[1:] >= 0))
    for start, stop in pairwise(before + lead[before] / (lead[before] - lead[before + 1])):
        frames = np.arange(int(start) + 1, int(stop) + 1)
        if len(frames) > 4 * _HARMONICS:
            phase, directions = (frames - start) / (stop - start), limb_directions(xyz[frames])
            both = np.concatenate([directions, directions[:, MIRRORED_LIMBS] * (-1, 1, 1)]).reshape(2 * len(frames), -1)
            yield np.linalg.lstsq(_waves(np.concatenate([phase, phase + 0.5])), both)[0].reshape(-1, 14, 3)


@dataclass(frozen=True, eq=False)
class Gait:
    mean: np.ndarray  # (terms, 14, 3)
    styles: np.ndarray  # (styles, terms, 14, 3), each one standard deviation
    lengths: np.ndarray  # (14,), for a person of the default height
    credit: str

    @classmethod
    def learn(cls, walks: Iterable[np.ndarray], credit: str) -> "Gait":
        """From straight walks (frames, 15, 3) with y down."""
        upright = [walk * FLIP for walk in walks]
        strides = np.array([stride for walk in upright for stride in _strides(walk)])
        mean = strides.mean(0)
        _, spreads, axes = np.linalg.svd((strides - mean).reshape(len(strides), -1), full_matrices=False)
        styles = (axes * spreads[:, None] * np.sign(axes.sum(1, keepdims=True)))[:_STYLES] / np.sqrt(len(strides))
        lengths = limb_lengths(np.concatenate(upright)).mean(0)
        return cls(mean, styles.reshape(-1, *mean.shape), (lengths + lengths[MIRRORED_LIMBS]) / 2, credit)

    def save(self, path: StrPath = GAIT_PATH) -> None:
        save_archive(path, _KIND, _VERSION, asdict(self))

    @classmethod
    def load(cls, path: StrPath = GAIT_PATH) -> "Gait":
        with read_archive(path, _KIND, _VERSION) as tree:
            return cls(**tree)

    def directions(self, phase: np.ndarray, style: ArrayLike = 0, vigour: ArrayLike = 1) -> np.ndarray:
        """Limb directions (frames, 14, 3). A `vigour` (frames,) of 0 is standing still, and 1 a full stride."""
        series = self.mean + np.tensordot(np.broadcast_to(style, len(self.styles)), self.styles, 1)
        standing = series[0].copy()
        standing[[9, 12]], standing[[10, 13]] = [(-0.04, -1, 0.03), (0.04, -1, 0.03)], (0, -1, -0.08)
        moving = np.tensordot(_waves(phase), series, 1)
        return unit(standing + np.reshape(vigour, (-1, 1, 1)) * (moving - standing))

    def poses(self, directions: np.ndarray, height_mm: float) -> np.ndarray:
        return assemble(directions, self.lengths * height_mm / DEFAULT_HEIGHT_MM)


def travel(poses: np.ndarray, heading: ArrayLike, start: tuple[float, float]) -> np.ndarray:
    """Turn poses (frames, 15, 3) by `heading` and carry them over the floor from (x, z), so the standing foot stays."""
    from scipy.ndimage import gaussian_filter1d

    turned = poses @ turn_about(1, -np.asarray(heading))
    feet = turned[:, _FEET]
    # The foot that bears the weight is the low one, which also moves backwards.
    bearing = np.exp(
        -(feet[..., 1] - feet[..., 1].min(1, keepdims=True)) / 25 - np.gradient(poses[:, _FEET, 2], axis=0) / 12
    )
    bearing /= bearing.sum(1, keepdims=True)
    steps = -(np.gradient(feet, axis=0) * bearing[..., None]).sum(1)
    path = np.cumsum(gaussian_filter1d(steps, 1.5, axis=0, mode="nearest"), axis=0) + np.array([start[0], 0, start[1]])
    path[:, 1] = gaussian_filter1d(ANKLE_HEIGHT + 4 - feet[..., 1].min(1), 1.5, mode="nearest")
    return turned + path[:, None]
