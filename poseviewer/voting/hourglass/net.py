"""The hourglass: a picture of cells is halved twice, so that each hears of the whole pose, and doubled again."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from poseviewer.support.archive import Tree
from poseviewer.voting.hourglass import layers
from poseviewer.voting.hourglass.layers import WINDOW

INPUTS = 33
# From the finest level to the coarsest: the channels, and the blocks on the way down and on the way up.
_WIDTHS, _DOWN, _UP = (32, 64, 128), (1, 2, 5), (1, 2, 0)
FEATURES = _WIDTHS[0]
_WIDENING = 2

# What the way back needs of each step, with the step's matrices.
Tape = list[tuple[np.ndarray, ...]]


def _shapes(outputs: int) -> list[tuple[int, int, float]]:
    """Each matrix's rows, columns and size at the start, in the order in which they are used."""

    def level(depth: int) -> list[tuple[int, int, float]]:
        width = _WIDTHS[depth]
        block = [(width, WINDOW**2, 1.0), (_WIDENING * width, width + 1, 1.0), (width, _WIDENING * width, 0.2)]
        inner = []
        if depth + 1 < len(_WIDTHS):
            inner = [(_WIDTHS[depth + 1], 4 * width, 1.0), *level(depth + 1), (4 * width, _WIDTHS[depth + 1], 0.5)]
        return block * _DOWN[depth] + inner + block * _UP[depth]

    return [(FEATURES, INPUTS, 1.0), *level(0), (outputs, FEATURES + 1, 0.3)]


def _flat(pictures: np.ndarray) -> np.ndarray:
    return pictures.reshape(len(pictures), -1)


def _mix(matrix: np.ndarray, pictures: np.ndarray) -> np.ndarray:
    return (matrix @ _flat(pictures)).reshape(-1, *pictures.shape[1:])


def _folded(fine: np.ndarray) -> np.ndarray:
    channels, batch, side, _ = fine.shape
    coarse = np.empty((4 * channels, batch, side // 2, side // 2), np.float32)
    layers.fold(fine, coarse)
    return coarse


@dataclass(frozen=True, eq=False)
class Hourglass:
    """Each block filters every channel by itself, then mixes the channels in two steps and adds that to its input.

    Pictures are float32 (channels, batch, side, side), with a side that is a multiple of 4.
    """

    matrices: list[np.ndarray]

    @classmethod
    def random(cls, outputs: int, random: np.random.Generator) -> "Hourglass":
        return cls([random.normal(0, size / n**0.5, (m, n)).astype(np.float32) for m, n, size in _shapes(outputs)])

    @property
    def outputs(self) -> int:
        return len(self.matrices[-1])

    def forward(self, inputs: np.ndarray, tape: Tape | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The outputs, and the `FEATURES` from which they are mixed. `tape` collects what `backward` needs."""
        tape = [] if tape is None else tape
        state = _level(_mix(self.matrices[0], inputs), iter(self.matrices[1:-1]), 0, tape)
        features, gain = np.concatenate([state, state[:1]]), np.empty(state[0].size, np.float32)
        layers.normalise(_flat(features), gain)
        tape.append((inputs, features, gain))
        return _mix(self.matrices[-1], features), features[:-1]

    def backward(self, slope: np.ndarray, tape: Tape) -> list[np.ndarray]:
        """The gradient of each matrix, from that of the outputs."""
        inputs, features, gain = tape.pop()
        gradients = [_flat(slope) @ _flat(features).T]
        slope = _mix(self.matrices[-1][:, :-1].T, slope)
        layers.unnormalise(_flat(slope), _flat(features), gain)
        _level_back(slope, 0, tape, gradients)
        return [_flat(slope) @ _flat(inputs).T, *reversed(gradients)]

    def to_tree(self) -> Tree:
        return {"matrices": [matrix.astype(np.float16) for matrix in self.matrices]}

    @classmethod
    def from_tree(cls, tree: Tree, outputs: int) -> "Hourglass":
        matrices = [matrix.astype(np.float32) for matrix in tree["matrices"]]
        if [matrix.shape for matrix in matrices] != [shape[:2] for shape in _shapes(outputs)]:
            raise ValueError("its hourglass is malformed")
        return cls(matrices)


def _level(state: np.ndarray, matrices: Iterator[np.ndarray], depth: int, tape: Tape) -> np.ndarray:
    for _ in range(_DOWN[depth]):
        state = _block(state, matrices, tape)
    if depth + 1 < len(_WIDTHS):
        folded, down = _folded(state), next(matrices)
        inner = _level(_mix(down, folded), matrices, depth + 1, tape)
        up = next(matrices)
        layers.add_unfolded(_mix(up, inner), state)
        tape.append((down, up, folded, inner))
    for _ in range(_UP[depth]):
        state = _block(state, matrices, tape)
    return state


def _level_back(slope: np.ndarray, depth: int, tape: Tape, gradients: list[np.ndarray]) -> None:
    """Turn the slope of a level's output into that of its input."""
    for _ in range(_UP[depth]):
        _block_back(slope, tape, gradients)
    if depth + 1 < len(_WIDTHS):
        down, up, folded, inner = tape.pop()
        corners = _folded(slope)
        gradients.append(_flat(corners) @ _flat(inner).T)
        inner_slope = _mix(up.T, corners)
        _level_back(inner_slope, depth + 1, tape, gradients)
        gradients.append(_flat(inner_slope) @ _flat(folded).T)
        layers.add_unfolded(_mix(down.T, inner_slope), slope)
    for _ in range(_DOWN[depth]):
        _block_back(slope, tape, gradients)


def _block(state: np.ndarray, matrices: Iterator[np.ndarray], tape: Tape) -> np.ndarray:
    own = next(matrices), next(matrices), next(matrices)
    normal, gain = np.zeros((len(state) + 1, *state.shape[1:]), np.float32), np.empty(state[0].size, np.float32)
    active, out = np.empty((len(own[1]), len(gain)), np.float32), np.empty_like(state)
    layers.block(*own, state, normal, gain, active, out)
    tape.append((*own, state, normal, gain, active))
    return out


def _block_back(slope: np.ndarray, tape: Tape, gradients: list[np.ndarray]) -> None:
    filters, widen, narrow, state, normal, gain, active = tape.pop()
    own = [np.empty_like(matrix) for matrix in (narrow, widen, filters)]
    layers.block_back(filters[:, ::-1].copy(), widen, narrow, state, normal, gain, active, slope, *own)
    gradients += own
