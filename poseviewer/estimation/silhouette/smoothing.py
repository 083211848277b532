"""One pose a frame from the particles, with hindsight: the best particle's ancestors, smoothed and put in space."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from poseviewer.estimation.silhouette.filtering import Particles
from poseviewer.estimation.silhouette.model import SilhouetteModel
from poseviewer.estimation.silhouette.outline import sight_lines
from poseviewer.synthetic.meshes import turn_about

# How far, in radians, a camera is expected to be from level, and the silhouettes' word on that from the truth.
_PITCH_SPREAD, _PITCH_ERROR = 0.15, 0.1


class Path(NamedTuple):
    xyz: np.ndarray  # (frames, 15, 3), for a person of the default height
    angles: np.ndarray  # (frames,)
    ancestors: np.ndarray  # (frames,)
    pitch: float


def locate(hidden: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """The lower spine (N, 3) in the camera's frame."""
    x, y, log_size, _ = hidden[:, -4:].T
    size = np.exp(boxes[:, 2])
    ray = np.column_stack([x * size, y * size, np.ones(len(size))])
    return (sight_lines(boxes) @ ray[..., None])[..., 0] * (np.exp(log_size) / size)[:, None]


def orient(angles: np.ndarray, boxes: np.ndarray, pitch: float) -> np.ndarray:
    """Rotations (N, 3, 3) from the model's poses into the camera's frame."""
    return turn_about(0, pitch) @ turn_about(1, boxes[:, 0] - angles)


def _local_lines(times: np.ndarray, values: np.ndarray, seconds: float) -> np.ndarray:
    """Smooth values (frames, ...) by a straight line around each time, which does not bend the ends."""
    gaps = times - times[:, None]
    weights = np.exp(-((gaps / seconds) ** 2) / 2)
    weights /= weights.sum(1, keepdims=True)
    centre = (weights * gaps).sum(1, keepdims=True)
    spread = (weights * (gaps - centre) ** 2).sum(1, keepdims=True) + (0.1 * seconds) ** 2
    return (weights * (1 - centre * (gaps - centre) / spread)) @ values


def _camera_pitch(roots: np.ndarray, seen: float) -> float:
    """From what the silhouettes suggest, and from the floor: whoever walks away from a tilted camera rises in it."""
    y, z = (roots - roots.mean(0))[:, 1:].T
    # The hips bob, and errors of size move them along the ray.
    sure = np.mean(z**2) / (40.0**2 + (0.03 * roots[:, 1].mean()) ** 2) * (z.std() > 200)
    from_floor = -np.arctan2(y @ z, z @ z)
    return float((seen / _PITCH_ERROR**2 + from_floor * sure) / (_PITCH_SPREAD**-2 + _PITCH_ERROR**-2 + sure))


def best_path(history: Sequence[Particles], times: np.ndarray, model: SilhouetteModel) -> Path:
    """For consecutive steps of one track."""
    ancestors = np.empty(len(history), int)
    ancestors[-1] = history[-1].log_weights.argmax()
    hidden = np.empty((len(history), model.hidden.stop))
    hidden[-1] = history[-1].drawn[ancestors[-1]]
    for index in range(len(history) - 2, -1, -1):
        later, child = history[index + 1], ancestors[index + 1]
        ancestors[index] = later.parents[child]
        hidden[index] = history[index].drawn[ancestors[index]]
        if not later.fresh[child]:
            # The Rauch-Tung-Striebel step.
            law = later.dynamics
            surprise = hidden[index + 1, model.state] - law.transition @ hidden[index, model.state]
            hidden[index, model.state] += law.settled @ law.transition.T @ np.linalg.solve(law.spread, surprise)
    boxes = np.array([particles.boxes[ancestor] for particles, ancestor in zip(history, ancestors, strict=True)])
    angles = np.array([particles.angles[ancestor] for particles, ancestor in zip(history, ancestors, strict=True)])
    angles = _local_lines(times, np.unwrap(angles), 0.25)
    roots = locate(hidden, boxes)
    ranges = np.linalg.norm(roots, axis=1, keepdims=True)
    roots = _local_lines(times, roots / ranges, 0.05) * _local_lines(times, ranges, 0.25)
    pitch = _camera_pitch(roots, float(np.mean(hidden[:, -1] - boxes[:, 1])))
    xyz = model.landmarks(hidden) @ orient(angles, boxes, pitch).swapaxes(1, 2) + roots[:, None]
    return Path(xyz, angles, ancestors, pitch)
