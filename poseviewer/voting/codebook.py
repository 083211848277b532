"""The codebook: how a person's features are found, and the words that they are matched to."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.keypoints import Features
from poseviewer.features.sift import Sift
from poseviewer.features.surf import Surf
from poseviewer.support.archive import Tree
from poseviewer.voting.clustering import cluster_kmeans, cluster_means, cluster_rnn

DETECTORS: dict[str, type[Surf] | type[Sift]] = {"surf": Surf, "sift": Sift}

# People are scaled to one size, so that near and far ones give alike features in alike time.
BOX_PIXELS = 256
REGION_MARGIN = 0.04  # of the box's longest side: landmarks lie inside the body, so the body reaches past the box
_CONTEXT_PIXELS = 56  # around the box, for filters and descriptors to see
MOST_FEATURES = 400

SOFT_WORDS = 3
_SOFTNESS = 0.05  # a word this much further away, in squared distance, is less likely by a factor of e
_RNN_POINTS = 6000
_KMEANS_POINTS_PER_WORD = 20
COMPACTNESS = {("surf", 64): 0.46, ("surf", 128): 0.62, ("sift", 128): 0.78}


class Crop(NamedTuple):
    """A person at the standard size. A pixel p of the crop is the pixel `scale * p + shift` of the frame."""

    image: np.ndarray
    box: Box  # in the crop's pixels
    scale: float
    shift: np.ndarray

    @classmethod
    def of(cls, image: np.ndarray, box: Box) -> "Crop":
        scale = max(box.longest_side, 1e-3) / BOX_PIXELS
        inner = Box(_CONTEXT_PIXELS, _CONTEXT_PIXELS, box.width / scale, box.height / scale)
        shift = np.array([box.x, box.y]) - _CONTEXT_PIXELS * scale
        # Sampling skips pixels, so a large person is sampled finely and then averaged down.
        fine = int(np.clip(round(scale), 1, 4))
        size = round(inner.width) + 2 * _CONTEXT_PIXELS, round(inner.height) + 2 * _CONTEXT_PIXELS
        to_frame = np.column_stack([np.eye(2) * scale / fine, shift - scale * (fine - 1) / (2 * fine)])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(image, to_frame, (size[0] * fine, size[1] * fine), None, flags, cv2.BORDER_REPLICATE)
        return cls(cv2.resize(crop, size, interpolation=cv2.INTER_AREA) if fine > 1 else crop, inner, scale, shift)

    def features(self, detector: Surf | Sift) -> Features:
        """The strongest features on the person, in the crop's pixels."""
        return detector.detect(self.image, self.box.padded(REGION_MARGIN * BOX_PIXELS))[:MOST_FEATURES]


@dataclass(frozen=True, eq=False)
class Codebook:
    detector: Surf | Sift
    words: np.ndarray  # (W, D) float32

    @classmethod
    def learn(cls, detector: Surf | Sift, points: np.ndarray, size: int | None = None, seed: int = 0) -> "Codebook":
        """Cluster descriptors (N, D): by k-means if a size is given, else by compactness."""
        if size is None:
            cluster = cluster_rnn(points, COMPACTNESS[_kind(detector), points.shape[1]])
        else:
            cluster = cluster_kmeans(points, size, seed)
        return cls(detector, cluster_means(points, cluster).astype(np.float16).astype(np.float32))

    @property
    def kind(self) -> str:
        return _kind(self.detector)

    def __len__(self) -> int:
        return len(self.words)

    def match(self, descriptors: np.ndarray, soft: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The words (N, k) of descriptors (N, D), nearest first, and their probabilities. Hard matching has k = 1."""
        # Half the squared distance, less a term that is the same for every word.
        distance = descriptors @ self.words.T
        np.subtract(np.einsum("wd,wd->w", self.words, self.words) / 2, distance, out=distance)
        rows = np.arange(len(descriptors))
        word = np.empty((len(rows), min(SOFT_WORDS if soft else 1, len(self))), np.int32)
        nearest = np.empty(word.shape, np.float32)
        for rank in range(word.shape[1]):
            word[:, rank] = distance.argmin(1)
            nearest[:, rank] = distance[rows, word[:, rank]]
            distance[rows, word[:, rank]] = np.inf
        likelihood = np.exp(2 * (nearest[:, :1] - nearest) / _SOFTNESS)
        return word, likelihood / likelihood.sum(1, keepdims=True)

    def to_tree(self) -> Tree:
        return {"kind": self.kind, "detector": asdict(self.detector), "words": self.words.astype(np.float16)}

    @classmethod
    def from_tree(cls, tree: Tree) -> "Codebook":
        return cls(DETECTORS[tree["kind"]](**tree["detector"]), tree["words"].astype(np.float32))


def sample_size(words: int | None) -> int:
    """How many descriptors are clustered for a codebook of this size."""
    return _RNN_POINTS if words is None else _KMEANS_POINTS_PER_WORD * words


def _kind(detector: Surf | Sift) -> str:
    return type(detector).__name__.lower()
