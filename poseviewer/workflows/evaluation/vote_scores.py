"""Alpha, beta and gamma of a source's votes, over the labelled people of a clip."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.measures import errors_2d
from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_skeleton
from poseviewer.media.source import Media
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.model import Model
from poseviewer.voting.source import VoteSource
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.vote_measures import CORRECT, blend, gamma, map_as_votes, measure_votes
from poseviewer.workflows.evaluation.pose_errors import WORST_2D, mean
from poseviewer.workflows.inspection import trained_model

HEATMAPS = "Heatmaps"  # what stands for a strategy where the source is a network
_LEAST_POINTS = 3  # to make a box of


@dataclass(frozen=True, eq=False)
class VoteScores:
    """One row for each person who was looked at; NaN where a landmark had no truth, or no votes."""

    skeleton: Skeleton
    alpha_curves: np.ndarray  # (N, L, 101) over `vote_measures.DISTANCES`
    beta: np.ndarray  # (N, L)
    gamma: np.ndarray  # (N, L, 101)
    peak_errors: np.ndarray  # (N, L) shares of h; a landmark without votes has the worst

    @classmethod
    def joined(cls, parts: Sequence["VoteScores"]) -> "VoteScores":
        names = "alpha_curves", "beta", "gamma", "peak_errors"
        return cls(parts[0].skeleton, *(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    @property
    def alpha(self) -> np.ndarray:
        return self.alpha_curves[..., round(100 * CORRECT)]

    @property
    def silent(self) -> float:
        """The share of landmarks that got no vote at all, and so count in neither alpha nor beta."""
        return float(mean(np.where(np.isnan(self.peak_errors), np.nan, np.isnan(self.beta))))


def score_votes(
    source: VoteSource,
    media: Media,
    truth: Poses,
    heights: np.ndarray,
    strategies: Sequence[Strategy],
    progress: Progress = SILENT,
) -> dict[str, VoteScores]:
    """By strategy. As in the thesis, each person is looked at in the box of their true landmarks."""
    truth, model = to_skeleton(truth, source.skeleton), trained_model(source)
    usable = (np.isfinite(truth.xy[..., 0]).sum(1) >= _LEAST_POINTS) & (heights > 0)
    boxes = {
        int(row): box for row in np.flatnonzero(usable) if (box := Box.around(truth.xy[row])) and box.longest_side > 0
    }

    def score(person: tuple[int, np.ndarray]) -> list[list[np.ndarray]]:
        row, image = person
        xy, height = truth.xy[row], heights[row]
        if model:
            found = _measure_model(model, image, boxes[row], strategies, xy, height)
        else:
            maps = source.observe(image, boxes[row]).maps
            found = iter([(*measure_votes(map_as_votes(maps), xy, height), maps)])
        unknown = np.where(np.isnan(xy[:, 0]), np.nan, 0)
        return [
            [alpha, beta, gamma(maps, xy, height), np.fmin(errors_2d(maps.peaks(), xy, height), WORST_2D) + unknown]
            for alpha, beta, maps in found
        ]

    people = ((row, media[int(truth.frame[row])]) for row in boxes)
    rows = list(progress.track(parallel_stream(score, people), len(boxes), "Measuring votes"))
    titles = [strategy.title for strategy in strategies] if model else [HEATMAPS]
    return {
        title: VoteScores(truth.skeleton, *(np.array(column, np.float32) for column in zip(*own, strict=True)))
        for title, own in zip(titles, zip(*rows, strict=True), strict=False)
    }


def _measure_model(
    model: Model, image: np.ndarray, box: Box, strategies: Sequence[Strategy], xy: np.ndarray, height: float
) -> Iterator[tuple[np.ndarray, np.ndarray, VoteMaps]]:
    matches = {kind: own.match(image, box) for kind, own in model.shape_models.items() if model.weights[kind] > 0}
    for strategy in strategies:
        votes = (model.shape_models[kind].cast(own, strategy) for kind, own in matches.items())
        measures = zip(*(measure_votes(each, xy, height) for each in votes), strict=True)
        weights = [model.weights[kind] for kind in matches]
        alpha, beta = (blend(values, weights) for values in measures)
        yield alpha, beta, model.vote_maps(matches, strategy)
