"""Euler angles and chains of bones, for all frames at once."""

from collections.abc import Iterable

import numpy as np


def rest(frames: int = 1) -> np.ndarray:
    """Rotations are held as (3 columns, 3, frames), so that each step runs along the frames."""
    return np.broadcast_to(np.eye(3)[..., None], (3, 3, frames))


def turned(rotation: np.ndarray, turns: Iterable[tuple[int, np.ndarray | float]]) -> np.ndarray:
    """`rotation`, then each turn (axis, radians) about the axes as they have become."""
    columns = list(rotation)
    for axis, angle in turns:
        a, b = (axis + 1) % 3, (axis + 2) % 3
        cos, sin = np.cos(angle), np.sin(angle)
        columns[a], columns[b] = columns[a] * cos + columns[b] * sin, columns[b] * cos - columns[a] * sin
    return np.stack(np.broadcast_arrays(*columns))


def applied(rotation: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """A vector (3,) or (3, frames), rotated: (3, frames)."""
    return rotation[0] * vector[0] + rotation[1] * vector[1] + rotation[2] * vector[2]
