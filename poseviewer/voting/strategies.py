"""The voting strategies: one routine, and the switches that each of them sets."""

from dataclasses import dataclass
from typing import Literal

from poseviewer.support.errors import InputError

Covariance = Literal["spherical", "diagonal", "full"]


@dataclass(frozen=True)
class Strategy:
    """Vary the numbers with `dataclasses.replace`. Lengths are shares of the box's longest side."""

    name: str
    explanation: str
    same_place: bool = False  # RP: use only observations that were made at this place in the box
    nearby_only: bool = False  # H: use only observations whose landmark lay inside the feature's own region
    weighted: bool = False  # OW: use the weights that were learned on held-out frames
    mixture: bool = False  # GMM: cast a few Gaussians for each word instead of every observation
    covariance: Covariance = "full"
    tolerance: float = 0.05  # how far from its place in training RP lets a feature be
    bandwidth: float = 0.045  # the standard deviation of the kernel that turns votes into a density

    @property
    def title(self) -> str:
        return self.name.upper()


ORIG = Strategy("orig", "Every feature votes for every place where its word ever saw the landmark.")
RP = Strategy("rp", "A feature repeats only what its word saw at the same place in the box.", same_place=True)
H = Strategy("h", "A feature votes only for landmarks inside the patch that it describes.", nearby_only=True)
OW = Strategy(
    "ow", "Votes count by weights from training, so those that tend to be right count for more.", weighted=True
)
COMBI = Strategy(
    "combi",
    "RP, H and OW at once: few votes are left, and far more of them are right.",
    same_place=True,
    nearby_only=True,
    weighted=True,
)
GMM = Strategy("gmm", "ORIG's votes as a few Gaussians for each word, which is faster.", mixture=True)

STRATEGIES = {strategy.name: strategy for strategy in (ORIG, RP, H, OW, COMBI, GMM)}


def strategy_named(strategy: str | Strategy) -> Strategy:
    if isinstance(strategy, Strategy):
        return strategy
    try:
        return STRATEGIES[strategy.strip().lower()]
    except KeyError:
        raise InputError(f"there is no strategy '{strategy}'; choose from {', '.join(STRATEGIES)}") from None
