"""The loss and the training loop."""

from collections.abc import Callable, Sequence

import numpy as np

from poseviewer.estimation.auto.bones import BONES, TO_LANDMARKS
from poseviewer.estimation.auto.network import UNIT, Network, Output
from poseviewer.estimation.auto.training.bodies import Bodies, Dice
from poseviewer.estimation.auto.training.views import Batch, draw_batch
from poseviewer.support.optimiser import Soap
from poseviewer.support.progress import SILENT, Progress

STEPS = 6000
# The shipped weights never see these CMU subjects either, so that settings can be chosen on them.
TUNING_SUBJECTS = (6, 9, 55, 93, 104, 131, 139)
_BATCH, _WIDTH, _BLOCKS = 768, 288, 4
_RATE = 4e-3


def _pull(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each error (3, ...) and its gradient."""
    length = np.sqrt((errors * errors).sum(0) + 1e-4)
    return length, errors / length


def loss_slope(layer: np.ndarray, batch: Batch) -> tuple[np.ndarray, float]:
    """The loss's gradient at the last layer, and the mean landmark error in millimetres.

    The loss is the distance of landmarks, bones and the vertical from the truth. The spreads learn the size of the
    bones' errors, as Laplace scales, without pulling on the bones.
    """
    found, slope = Output.of(layer), np.empty_like(layer)
    slopes = Output.of(slope)
    errors = found.bones - batch.bones
    distances, pull = _pull(TO_LANDMARKS @ errors)
    slopes.bones[:] = 0.6 * TO_LANDMARKS.T @ pull + _pull(errors)[1]
    sizes = np.stack([np.abs(errors[:2]).mean(0), np.abs(errors[2])]) * 10
    slopes.log_spread[:] = 0.12 * np.maximum(1 - sizes * np.exp(-np.maximum(found.log_spread, -5)), -6)
    slopes.up[:] = 1.5 * _pull(found.up - batch.up)[1]
    slope *= batch.weight / (BONES * len(batch.weight))
    return slope, float(distances.mean()) * UNIT * 1000


def learn_network(
    trials: Sequence[np.ndarray],
    steps: int = STEPS,
    seed: int = 0,
    on_step: Callable[[int, Network, float], None] | None = None,
    progress: Progress = SILENT,
) -> Network:
    """Learn from trials (frames, 15, 3): millimetres, y down, 30 frames a second."""
    random = np.random.default_rng(seed)
    bodies, dice = Bodies(trials, random), Dice(random, _BATCH)
    network = Network.random(len(draw_batch(bodies, dice).features), _WIDTH, _BLOCKS, random)
    optimisers = [Soap(matrix) for matrix in network.matrices]
    for step in progress.track(range(steps), steps, "Learning to lift"):
        batch = draw_batch(bodies, dice)
        tape: list[tuple[np.ndarray, ...]] = []
        slope, error = loss_slope(network.forward(batch.features, tape), batch)
        rate = _RATE * min((step + 1) / 60, 1 - step / steps)
        for optimiser, gradient in zip(optimisers, network.backward(slope, tape), strict=True):
            optimiser.step(gradient, rate)
        if on_step:
            on_step(step, network, error)
    return network
