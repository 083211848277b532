"""Joint limits and joint probabilities, learned from motion capture."""

from dataclasses import asdict, dataclass

import numpy as np

from poseviewer.priors.mixture import Mixture
from poseviewer.support.archive import Tree

BINS = 72
BIN_CENTRES = (np.arange(BINS) + 0.5) * 2 * np.pi / BINS - np.pi


@dataclass(frozen=True, eq=False)
class JointStatistics:
    frequencies: np.ndarray
    limits: np.ndarray
    mixtures: dict[str, Mixture]

    @classmethod
    def learn(cls, xyz: np.ndarray) -> "JointStatistics":
        return cls(np.zeros((24, BINS)), np.zeros((24, 2)), {})

    def to_tree(self) -> Tree:
        return asdict(self)

    @classmethod
    def from_tree(cls, tree: Tree) -> "JointStatistics":
        return cls(tree["frequencies"], tree["limits"], {name: Mixture(**m) for name, m in tree["mixtures"].items()})
