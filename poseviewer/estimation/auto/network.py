"""The lifting network: gated residual layers from a window of rays to bones, their spread and the vertical."""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from poseviewer.estimation.auto.bones import BONES
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.files import StrPath

WEIGHTS = RESOURCES / "lifter.pvnet"
OUTPUTS = 5 * BONES + 3
# The network's unit of length, in metres.
UNIT = 0.25
_KIND, _VERSION = "lifting network", 1


class Output(NamedTuple):
    """Views of the last layer, with the batch last."""

    bones: np.ndarray  # (3, 14, B) in UNITs
    log_spread: np.ndarray  # (2, 14, B): the log of the mean error across the view and in depth, in tenths of a UNIT
    up: np.ndarray  # (3, B)

    @classmethod
    def of(cls, layer: np.ndarray) -> "Output":
        return cls(layer[: 3 * BONES].reshape(3, BONES, -1), layer[3 * BONES : -3].reshape(2, BONES, -1), layer[-3:])


@dataclass(frozen=True, eq=False)
class Network:
    """The input matrix, then (value, gate, output) for each block, then the output matrix. There are no biases."""

    matrices: list[np.ndarray]

    @classmethod
    def random(cls, inputs: int, width: int, blocks: int, random: np.random.Generator) -> "Network":
        shapes = [(width, inputs, 1.0), *[(width, width, gain) for gain in (1, 1, 0.3)] * blocks, (OUTPUTS, width, 0.1)]
        return cls([(random.normal(0, gain / n**0.5, (m, n))).astype(np.float32) for m, n, gain in shapes])

    def forward(self, features: np.ndarray, tape: list[tuple[np.ndarray, ...]] | None = None) -> np.ndarray:
        """(F, B) to (OUTPUTS, B). `tape` collects what `backward` needs."""
        state = self.matrices[0] @ features
        for first in range(1, len(self.matrices) - 1, 3):
            to_value, to_gate, to_state = self.matrices[first : first + 3]
            gain = 1 / np.sqrt(np.einsum("ib,ib->b", state, state) / len(state) + 1e-6)
            normal = state * gain
            value, gate = to_value @ normal, np.maximum(to_gate @ normal, 0)
            hidden = value * gate
            state += to_state @ hidden
            if tape is not None:
                tape.append((gain, normal, value, gate, hidden))
        if tape is not None:
            tape.append((features, state))
        return self.matrices[-1] @ state

    def backward(self, slope: np.ndarray, tape: list[tuple[np.ndarray, ...]]) -> list[np.ndarray]:
        """The gradient of each matrix, from that of the last layer."""
        features, state = tape.pop()
        gradients = [slope @ state.T]
        slope = self.matrices[-1].T @ slope
        for first in range(len(self.matrices) - 4, 0, -3):
            to_value, to_gate, to_state = self.matrices[first : first + 3]
            gain, normal, value, gate, hidden = tape.pop()
            d_hidden = to_state.T @ slope
            d_value, d_gate = d_hidden * gate, d_hidden * value * (gate > 0)
            gradients += [slope @ hidden.T, d_gate @ normal.T, d_value @ normal.T]
            d_normal = to_value.T @ d_value + to_gate.T @ d_gate
            d_normal -= normal * (np.einsum("ib,ib->b", d_normal, normal) / len(normal))
            slope += d_normal * gain
        return [slope @ features.T, *reversed(gradients)]


def save_network(path: StrPath, network: Network, credit: str = "") -> None:
    matrices = [matrix.astype(np.float16) for matrix in network.matrices]
    save_archive(path, _KIND, _VERSION, {"matrices": matrices, "credit": credit})


def load_network(path: StrPath) -> Network:
    with read_archive(path, _KIND, _VERSION) as tree:
        return Network([matrix.astype(np.float32) for matrix in tree["matrices"]])


@cache
def builtin_network() -> Network:
    return load_network(WEIGHTS)
