"""Teaching the hourglass. Each landmark's output is the log odds of its being in each cell, against nowhere."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from poseviewer.support.optimiser import Soap
from poseviewer.support.parallel import parallel_map
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.hourglass.crop import CELLS
from poseviewer.voting.hourglass.net import Hourglass, Tape

NOBODY = -99.0  # in place of a landmark's cell
_SPREAD = 0.8  # cells: the deviation of the bell around a label
_NOWHERE = np.float32(4)  # the log odds of a landmark's not being in the crop
_AT_ONCE = 4  # pictures in one job for the pool; fixed, since results must not depend on the number of threads
_MATRIX_JOBS = 4
_DEPTH_UNIT = 0.25  # metres
# Against the landmarks' places. These two only help the inner layers to learn what a body is.
_DEPTH_WEIGHT, _OUTLINE_WEIGHT = 0.7, 0.012


class Lesson(NamedTuple):
    inputs: np.ndarray  # (INPUTS, CELLS, CELLS)
    cells: np.ndarray  # (L, 2) where the landmarks are; NaN without a label
    # What only a rendering knows: metres behind the lower spine (L,), and how much of each cell the person covers.
    depth: np.ndarray | None = None
    outline: np.ndarray | None = None


def chances(odds: np.ndarray) -> np.ndarray:
    """From log odds (..., CELLS, CELLS) to the chance of each cell. What they lack of 1 is the chance of none."""
    top = np.maximum(odds.max((-2, -1), keepdims=True), _NOWHERE)
    # The floor keeps the chances from becoming denormal, which is many times slower.
    weights = np.exp(np.maximum(odds - top, np.float32(-30)))
    return weights / (weights.sum((-2, -1), keepdims=True) + np.exp(_NOWHERE - top))


def bells(cells: np.ndarray) -> np.ndarray:
    """The chances (L, CELLS, CELLS) that should be given to landmarks at cells (L, 2); zeros for NaN."""
    away = (np.arange(CELLS) - np.nan_to_num(cells, nan=NOBODY)[..., None]) / _SPREAD
    across, down = (
        (np.exp(-0.5 * away**2) * (abs(away) < 5) / (_SPREAD * np.sqrt(2 * np.pi))).astype("f").swapaxes(0, 1)
    )
    return down[:, :, None] * across[:, None]


def loss_slope(outputs: np.ndarray, lesson: Lesson) -> np.ndarray:
    """The gradient of the loss at one picture's outputs: L maps, and for a rendering L depths and the outline."""
    count, slope = len(lesson.cells), np.zeros_like(outputs)
    wanted = bells(lesson.cells)
    slope[:count] = (chances(outputs[:count]) - wanted) * ~np.isnan(lesson.cells[:, :1, None])
    if lesson.depth is not None and lesson.outline is not None:
        misses = outputs[count:-1] - (lesson.depth / _DEPTH_UNIT).astype(np.float32)[:, None, None]
        slope[count:-1] = _DEPTH_WEIGHT * wanted * np.clip(4 * misses, -1, 1)
        slope[-1] = _OUTLINE_WEIGHT * (0.5 + 0.5 * np.tanh(outputs[-1] / 2) - lesson.outline)
    return slope


def learn(
    start: Hourglass,
    lesson: Callable[[int], Lesson],
    steps: int,
    batch: int,
    rate: float,
    progress: Progress = SILENT,
    on_step: Callable[[int, Hourglass], None] | None = None,
) -> Hourglass:
    """Go on from `start` through the lessons numbered up to steps * batch, which is a multiple of 4."""
    net = Hourglass([matrix.copy() for matrix in start.matrices])
    optimisers = [Soap(matrix) for matrix in net.matrices]

    def gradients(first: int) -> list[np.ndarray]:
        lessons, tape = [lesson(number) for number in range(first, first + _AT_ONCE)], Tape()
        outputs, _ = net.forward(np.stack([one.inputs for one in lessons], 1), tape)
        return net.backward(np.stack([loss_slope(outputs[:, k], one) for k, one in enumerate(lessons)], 1), tape)

    def descend(parts: Sequence[list[np.ndarray]], pace: float) -> None:
        def some(first: int) -> None:
            for k in range(first, len(optimisers), _MATRIX_JOBS):
                optimisers[k].step(sum((part[k] for part in parts[1:]), parts[0][k]), pace)

        parallel_map(some, range(_MATRIX_JOBS))

    warming = min(steps / 10, 100)
    for step in progress.track(range(steps), steps):
        parts = parallel_map(gradients, range(step * batch, (step + 1) * batch, _AT_ONCE))
        descend(parts, rate * min((step + 1) / warming, 1, (1 - step / steps) / 0.75))
        if on_step:
            on_step(step, net)
    return net
