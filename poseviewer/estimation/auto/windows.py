"""What the lifting network sees: one moment's rays and ten moments around it, whatever the lens.

Rays are turned to a camera that looks straight at the person and scaled to about metres. The batch is the last
axis of every array here, so that NumPy's inner loops are long.
"""

import numpy as np

from poseviewer.body.kinematics import CHILDREN, PARENTS
from poseviewer.estimation.auto.bones import NOMINAL_LENGTHS

# Seconds from the moment that is lifted, which comes first.
TAPS = np.array([0, -0.067, 0.067, -0.167, 0.167, -0.333, 0.333, -0.567, 0.567, -0.9, 0.9])


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """The mean of what is not missing, or 0."""
    return _filled(values).sum(axis) / np.maximum((values == values).sum(axis, dtype=np.float32), 1)


def _filled(values: np.ndarray) -> np.ndarray:
    return np.where(values == values, values, np.float32(0))


def facing(centre: np.ndarray) -> np.ndarray:
    """Rotations (3, 3, B) from the camera's frame to that of a level camera aimed along the rays (2, B)."""
    x, y = centre
    one = np.ones_like(x)
    forward = np.stack([x, y, one]) / np.sqrt(1 + x * x + y * y)
    right = np.stack([one, 0 * one, -x]) / np.sqrt(1 + x * x)
    return np.stack([right, np.cross(forward, right, axis=0), forward])


def encode(rays: np.ndarray, noise: np.ndarray, up: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The network's input (F, B), and the rotations (3, 3, B) into the frame that it answers in.

    rays: (2, 15, taps, B) float32 as x/z and y/z, NaN where missing.
    noise: (15, B), how far each landmark may be off, in metres at the person.
    up: (3, B), the vertical in the camera's frame, or zeros if it is not known.
    """
    turn = facing(_mean(rays[:, :, 0], 1))
    x, y, z = (row[0] * rays[0] + row[1] * rays[1] + row[2] for row in turn)
    points = np.stack([x, y]) / np.maximum(z, 0.2)

    bones = points[:, CHILDREN] - points[:, PARENTS]
    lengths = np.sqrt(bones[0] ** 2 + bones[1] ** 2)
    nominal = ((lengths == lengths) * NOMINAL_LENGTHS[:, None, None]).sum((0, 1))
    lengths = _filled(lengths)
    # The landmarks' spread stands in where no bone has both its ends.
    spread = np.sqrt(_mean((points[:, :, 0] ** 2).sum(0), 0))
    scale = (lengths.sum((0, 1)) + 0.1 * spread + 1e-6) / (nominal + 0.05)

    now = points[:, :, 0] / scale
    motion = (points[:, :, 1:] - points[:, :, :1]) / scale
    drift = _mean(motion, 1)
    length, longest = lengths[:, 0] / scale, lengths.max(1) / scale
    seen = now[0] == now[0]
    parts = [
        2.5 * _filled(now),
        0.7 * _filled(bones[:, :, 0]) / (lengths[:, 0] + 0.03 * scale),
        2 * (length / NOMINAL_LENGTHS[:, None] - 1),
        2 * (longest / NOMINAL_LENGTHS[:, None] - 1),
        np.sqrt(np.maximum(1 - (length / (longest + 1e-4)) ** 2, 0)),
        3 * _filled(motion - drift[:, None]),
        np.arcsinh(2 * drift) / 2,
        (motion[0] == motion[0]).any(0),
        ~seen,
        seen * 0.4 * np.log(0.3 + noise / 0.015),
        2 * np.einsum("ijb,jb->ib", turn, up),
        4 * scale - 1,
        np.full_like(scale, 2),
    ]
    features = np.concatenate([part.reshape(-1, len(scale)) for part in parts], dtype=np.float32)
    return np.clip(features, -6, 6, out=features), turn
