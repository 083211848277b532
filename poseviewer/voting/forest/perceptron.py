"""A small perceptron that reads a patch's descriptor and says how near each landmark is, and in which direction.

It weighs hundreds of features at once, which no tree can, and learns its training frames by heart far less than
any tree does. So its maps are fair context for the next stage, and its inner layer is good features for the forest.
"""

from dataclasses import dataclass

import numpy as np

from poseviewer.features.dense import LINE
from poseviewer.support.archive import Tree
from poseviewer.support.kernels import kernel
from poseviewer.support.progress import SILENT, Progress

HIDDEN = 64
FULL = 3.0  # the output for a landmark in the middle of the patch
_BATCH = 256
_RATE, _RATE_FROM_START = 3e-3, 2e-3
# Without these two it learns one person's clothes and room, and does worse on the next.
_DROPPED = 0.27  # the share of taps that each training patch goes without
_DECAY = 0.3


@dataclass(frozen=True, eq=False)
class Perceptron:
    """Three float32 layers (inputs + 1, outputs), whose last row is the bias, with rectifiers between them."""

    layers: list[np.ndarray]

    @property
    def inputs(self) -> int:
        return len(self.layers[0]) - 1

    def read(self, descriptors: np.ndarray, gains: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The outputs (N, targets) and the last hidden layer for descriptors (N, inputs or more) uint8.

        `gains` (HIDDEN,) disturb the first hidden layer.
        """
        first, second, third = self.layers
        hidden = np.maximum(descriptors[:, : self.inputs].astype(np.float32) @ first[:-1] + first[-1], 0)
        hidden = np.maximum((hidden if gains is None else hidden * gains) @ second[:-1] + second[-1], 0)
        return hidden @ third[:-1] + third[-1], hidden

    def enrich(self, descriptors: np.ndarray) -> None:
        """Fill the last `learned_bytes` of descriptors (N, inputs + learned_bytes) with what it makes of the rest."""
        outputs, hidden = self.read(descriptors)
        learned = descriptors[:, self.inputs :]
        learned[:, :HIDDEN] = np.minimum(hidden * 40, 255)
        learned[:, HIDDEN : HIDDEN + outputs.shape[1]] = (outputs * 50 + 90).clip(0, 255)
        learned[:, HIDDEN + outputs.shape[1] :] = 0

    def to_tree(self) -> Tree:
        return {"layers": self.layers}

    @classmethod
    def from_tree(cls, tree: Tree, inputs: int, outputs: int) -> "Perceptron":
        layers = [layer.astype(np.float32) for layer in tree["layers"]]
        if [layer.shape for layer in layers] != _shapes(inputs, outputs):
            raise ValueError("its perceptron is malformed")
        return cls(layers)


def learned_bytes(outputs: int) -> int:
    return -(-(HIDDEN + outputs) // LINE) * LINE


def _shapes(inputs: int, outputs: int) -> list[tuple[int, int]]:
    return [(inputs + 1, HIDDEN), (HIDDEN + 1, HIDDEN), (HIDDEN + 1, outputs)]


def fit_perceptron(
    descriptors: np.ndarray,
    inputs: int,
    targets: np.ndarray,
    steps: int,
    random: np.random.Generator,
    progress: Progress = SILENT,
    start: Perceptron | None = None,
) -> Perceptron:
    """Least squares by Adam, from the first `inputs` of descriptors (N, D) uint8 to targets (N, T) int8, up to 100.

    It goes on from `start`, a perceptron of the same shape, or else from random weights.
    """
    some = descriptors[:: len(descriptors) // 4000 + 1, :inputs].astype(np.float32)
    mean, scale = some.mean(0), 1 / (some.std(0) + 8)
    shapes = _shapes(inputs, targets.shape[1])
    spreads = (0.5 / np.sqrt(inputs), 1 / np.sqrt(HIDDEN), 0.02)
    layers = [random.normal(0, spread, shape).astype(np.float32) for spread, shape in zip(spreads, shapes, strict=True)]
    if start:
        layers = [layer.copy() for layer in start.layers]
        layers[0][-1] += mean @ layers[0][:-1]
        layers[0][:-1] /= scale[:, None]
    first, second, third = layers
    top_rate = _RATE_FROM_START if start else _RATE
    moments = [np.zeros((2, layer.size), np.float32) for layer in layers]
    # Each activation has a last column of ones, for the bias.
    x, h, g = (np.ones((_BATCH, len(layer)), np.float32) for layer in layers)
    for step in range(steps):
        if step % 50 == 0:
            progress.update(step / steps)
        rows = random.integers(len(descriptors), size=_BATCH)
        kept = (random.random((_BATCH, inputs // 8), np.float32) >= _DROPPED) * np.float32(1 / (1 - _DROPPED))
        _standardise(descriptors, rows, mean, scale, kept, x)
        np.maximum(x @ first, 0, out=h[:, :-1])
        np.maximum(h @ second, 0, out=g[:, :-1])
        error = g @ third - targets[rows] * np.float32(FULL / 100)
        at_g = (error @ third[:-1].T) * (g[:, :-1] > 0)
        at_h = (at_g @ second[:-1].T) * (h[:, :-1] > 0)
        rate = top_rate * min((step + 1) / 50, 1) * (1 - step / steps) * np.sqrt(1 - 0.99 ** (step + 1))
        for layer, moment, slope in zip(layers, moments, (x.T @ at_h, h.T @ at_g, g.T @ error), strict=True):
            _adam(layer.reshape(-1), moment, slope.reshape(-1), np.float32(rate), np.float32(1 - _DECAY * rate))
    first[:-1] *= scale[:, None]
    first[-1] -= mean @ first[:-1]
    return Perceptron(layers)


@kernel
def _standardise(
    descriptors: np.ndarray, rows: np.ndarray, mean: np.ndarray, scale: np.ndarray, kept: np.ndarray, x: np.ndarray
) -> None:
    """Fill x (B, inputs + 1), but for its last column, from those rows; each tap is multiplied by kept (B, taps)."""
    for i in range(len(rows)):
        source, out = descriptors[rows[i]], x[i]
        for f in range(len(mean)):
            out[f] = (np.float32(source[f]) - mean[f]) * scale[f]
        for tap in range(kept.shape[1]):
            for f in range(8):
                out[8 * tap + f] *= kept[i, tap]


@kernel
def _adam(weights: np.ndarray, moments: np.ndarray, slope: np.ndarray, rate: np.float32, keep: np.float32) -> None:
    """One step on weights (N,), with the running mean and mean square of the slope in moments (2, N)."""
    for n in range(len(weights)):
        # The tiny terms keep the moments of dead units from becoming denormal, which is many times slower.
        moments[0, n] += np.float32(0.1) * (slope[n] - moments[0, n]) + np.float32(1e-20)
        moments[1, n] += np.float32(0.01) * (slope[n] * slope[n] - moments[1, n]) + np.float32(1e-14)
        weights[n] = keep * weights[n] - rate * moments[0, n] / np.sqrt(moments[1, n])
