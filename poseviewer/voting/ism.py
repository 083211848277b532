"""The Implicit Shape Model over SURF or SIFT keypoints, and its training."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.measures import person_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.features.keypoints import Features
from poseviewer.features.sift import Sift
from poseviewer.features.surf import Surf
from poseviewer.support.archive import Tree
from poseviewer.support.errors import InputError
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.codebook import BOX_PIXELS, Codebook, Crop, sample_size
from poseviewer.voting.height import HeightVoter
from poseviewer.voting.mixtures import Mixtures
from poseviewer.voting.observations import Observations, in_box_units
from poseviewer.voting.shape_model import Example
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import Matches, Votes
from poseviewer.voting.word_patches import WordPatches, to_jpeg

MOST_WORDS = 5000
MOST_OBSERVATIONS = 200_000  # past this, frames are thinned out, which keeps the model small and voting quick
_BLOCKS = 8  # runs of neighbouring frames, which go to the two halves in turn
_PICTURES_FOR_PATCHES = 80
_LEVELS = 250  # descriptors wait for `fit` as int8, and hardly any entry is larger than a half


@dataclass(frozen=True)
class IsmOptions:
    words: int | None = None  # the codebook's size, for k-means; without it, RNN clustering decides
    codebook: Codebook | None = None  # one learned elsewhere, which brings its own detector settings
    soft: bool = True  # match each feature to its three nearest words
    upright: bool = True
    extended: bool = True  # SURF with 128 dimensions, not 64


@dataclass(frozen=True, eq=False)
class Ism:
    codebook: Codebook
    observations: Observations
    word_patches: WordPatches
    soft: bool
    _mixtures: dict[str, Mixtures] = field(default_factory=dict, init=False, repr=False)
    _fitting: threading.Lock = field(default_factory=threading.Lock, init=False, repr=False)

    def match(self, image: np.ndarray, box: Box) -> Matches:
        crop = Crop.of(image, box)
        features = crop.features(self.codebook.detector).moved(crop.scale, crop.shift)
        word, probability = self.codebook.match(features.descriptors, self.soft)
        feature = np.repeat(np.arange(len(features), dtype=np.int32), word.shape[1])
        return Matches(box, features, feature, word.ravel(), probability.ravel())

    def cast(self, matches: Matches, strategy: Strategy) -> Votes:
        return self._voter(strategy).cast(matches, strategy)

    def vote_maps(self, matches: Matches, strategy: Strategy) -> VoteMaps:
        return self._voter(strategy).vote_maps(matches, strategy)

    def person_height(self, matches: Matches) -> float:
        """In pixels, by the features' votes; NaN if there are none."""
        return self.height_voter.height(matches)

    @cached_property
    def height_voter(self) -> HeightVoter:
        return HeightVoter(self.observations)

    def patches(self, word: int) -> np.ndarray:
        return self.word_patches[word]

    def to_tree(self) -> Tree:
        return {
            "codebook": self.codebook.to_tree(),
            "observations": self.observations.to_tree(),
            "patches": {"jpeg": self.word_patches.jpeg, "counts": self.word_patches.counts},
            "soft": self.soft,
        }

    @classmethod
    def from_tree(cls, tree: Tree) -> "Ism":
        codebook, observations = Codebook.from_tree(tree["codebook"]), Observations.from_tree(tree["observations"])
        if len(observations.start) != len(codebook) + 1:
            raise ValueError("the observations belong to another codebook")
        return cls(codebook, observations, WordPatches(**tree["patches"]), bool(tree["soft"]))

    def _voter(self, strategy: Strategy) -> Observations | Mixtures:
        if not strategy.mixture:
            return self.observations
        # Fitted on first use, since most models never vote this way.
        if strategy.covariance not in self._mixtures:
            with self._fitting:
                if strategy.covariance not in self._mixtures:
                    self._mixtures[strategy.covariance] = Mixtures.fit(self.observations, strategy.covariance)
        return self._mixtures[strategy.covariance]


class IsmSample(NamedTuple):
    features: Features  # in the crop's pixels, with int8 descriptors
    box: Box  # in the crop's pixels
    pose: np.ndarray  # (L, 2) in box units
    jpeg: np.ndarray  # the crop

    @property
    def descriptors(self) -> np.ndarray:
        return self.features.descriptors * np.float32(1 / _LEVELS)


class IsmTrainer:
    def __init__(
        self, skeleton: Skeleton, kind: str = "surf", options: IsmOptions | None = None, seed: int = 0
    ) -> None:
        self.skeleton, self.options, self.seed = skeleton, options or IsmOptions(), seed
        codebook, words = self.options.codebook, self.options.words
        if words is not None and not 1 <= words <= MOST_WORDS:
            raise InputError(f"a codebook has from 1 to {MOST_WORDS} words, not {words}")
        if codebook is not None and codebook.kind != kind:
            raise InputError(f"the codebook holds {codebook.kind.upper()} words, not {kind.upper()} words")
        upright = self.options.upright
        own = Surf(upright=upright, extended=self.options.extended) if kind == "surf" else Sift(upright=upright)
        self.detector = own if codebook is None else codebook.detector

    def prepare(self, example: Example) -> IsmSample:
        crop = Crop.of(example.image, example.box)
        features = crop.features(self.detector)
        levels = np.clip(np.rint(features.descriptors * _LEVELS), -127, 127).astype(np.int8)
        pose = in_box_units(example.xy, example.box)
        return IsmSample(replace(features, descriptors=levels), crop.box, pose, to_jpeg(crop.image))

    def fit(self, samples: Sequence[IsmSample], progress: Progress = SILENT) -> Ism:
        total = sum(len(sample.features) for sample in samples)
        if not total:
            raise InputError(f"no {type(self.detector).__name__.upper()} features were found on the labelled people")
        kept = _spread(samples, -(-len(samples) * MOST_OBSERVATIONS // total))

        progress.update(0, "Learning the codebook")
        codebook = self.options.codebook or self._learn_codebook(kept)
        matching = parallel_stream(lambda sample: codebook.match(sample.descriptors)[0][:, 0], kept)
        words = list(progress.part(0.4, 0.7).track(matching, len(kept), "Matching features to words"))

        progress.update(0.7, "Learning the votes' weights")
        poses = np.array([sample.pose for sample in kept])
        observations = Observations.collect(
            len(codebook),
            np.concatenate(words),
            np.repeat(np.arange(len(kept)), [len(word) for word in words]),
            np.concatenate([in_box_units(sample.features.xy, sample.box) for sample in kept]),
            np.concatenate([sample.features.radius for sample in kept]) / BOX_PIXELS,
            poses,
            # A lone landmark has no extent, and then the box is all that tells the person's size.
            np.where((size := person_size(poses, self.skeleton)) > 0, size, 1).astype(np.float32),
            np.arange(len(kept)) * min(_BLOCKS, len(kept)) // len(kept) % 2 == 1,
        )
        progress.update(0.9)
        shown = np.random.default_rng(self.seed).permutation(len(kept))[:_PICTURES_FOR_PATCHES]
        patches = WordPatches.collect(len(codebook), [(kept[i].jpeg, kept[i].features, words[i]) for i in shown])
        progress.update(1)
        return Ism(codebook, observations, patches, self.options.soft)

    def _learn_codebook(self, samples: Sequence[IsmSample]) -> Codebook:
        levels = np.concatenate([sample.features.descriptors for sample in samples])
        chosen = np.random.default_rng(self.seed).permutation(len(levels))[: sample_size(self.options.words)]
        return Codebook.learn(self.detector, levels[chosen] * np.float32(1 / _LEVELS), self.options.words, self.seed)


def _spread(samples: Sequence[IsmSample], most: int) -> list[IsmSample]:
    return [samples[i] for i in np.linspace(0, len(samples) - 1, min(len(samples), most)).round().astype(int)]
