"""What is learned from frames that the shape models have not seen: the feature types' weights, and the calibration."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.measures import person_size
from poseviewer.body.skeleton import Skeleton
from poseviewer.support.parallel import parallel_map, parallel_stream
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.augmentation import Portrait, recolour, roughen
from poseviewer.voting.confidence import TOLERANCE, Calibration, clues, locate, neighbourhoods
from poseviewer.voting.model import join_maps
from poseviewer.voting.vote_maps import VoteMaps

TRIALS = 120
# Trials take these in turn, so that the calibration also meets the boxes that following and drawing give.
_ROUGHNESS = (0.0, 0.0, 0.03, 0.0, 0.1)
_SHARES = (0, 1, 3, 7)
_WORTH_ITS_TIME = 0.03  # the accuracy that one more feature type must add

# From a picture, a box and whether that is guessed.
MakeMaps = Callable[[np.ndarray, Box, bool], VoteMaps]


class Verdict(NamedTuple):
    weights: dict[str, float]
    calibrations: dict[str, Calibration]
    accuracy: float  # in exact boxes


class _Trial(NamedTuple):
    source: Portrait
    exact: bool
    maps: dict[str, VoteMaps]


def judge(
    models: Mapping[str, MakeMaps],
    held_out: Sequence[Portrait],
    skeleton: Skeleton,
    seed: int,
    progress: Progress = SILENT,
) -> Verdict:
    """Try the models on people and empty places that are new to them."""
    people, empties = ([source for source in held_out if source.empty == empty] for empty in (False, True))
    count = min(TRIALS, 15 * len(people))
    sources = [*(people[k % len(people)] for k in range(count)), *empties[: count // 4]]

    def attempt(k: int) -> _Trial:
        random = np.random.default_rng((seed, k, 6))
        source, roughness = sources[k], _ROUGHNESS[(k + k // len(people)) % len(_ROUGHNESS)]
        image = recolour(source.image, random) if k >= len(people) else source.image
        box = roughen(source.box, roughness, random) if roughness else source.box
        maps = {kind: make(image, box, roughness > 0) for kind, make in models.items()}
        return _Trial(source, not roughness and not source.empty, maps)

    attempts = parallel_stream(attempt, range(len(sources)))
    trials = list(progress.track(attempts, len(sources), "Testing on held-out frames"))
    kinds = list(models)
    exact = np.array([trial.exact for trial in trials])
    alone = {kind: _outcomes(trials, {other: float(other == kind) for other in kinds}, skeleton) for kind in kinds}
    weights = _best_weights([trial for trial in trials if trial.exact], kinds, skeleton)
    used = [kind for kind in kinds if weights[kind]]
    outcomes = alone | {"joined": alone[used[0]] if len(used) == 1 else _outcomes(trials, weights, skeleton)}
    calibrations = {name: Calibration.fit(*outcome) for name, outcome in outcomes.items()}
    return Verdict(weights, calibrations, float(np.nanmean(outcomes["joined"][1][exact])))


def _best_weights(trials: Sequence[_Trial], kinds: Sequence[str], skeleton: Skeleton) -> dict[str, float]:
    mixes = sorted(
        {tuple(np.divide(mix, sum(mix)).tolist()) for mix in product(_SHARES, repeat=len(kinds)) if any(mix)}
    )
    candidates = [dict(zip(kinds, mix, strict=True)) for mix in mixes]
    if len(candidates) == 1:
        return candidates[0]

    def merit(weights: dict[str, float]) -> float:
        """A soft accuracy, which still tells mixes apart when nearly every point is right."""
        errors = []
        for trial in trials:
            errors.append(_errors(trial.source, join_maps(trial.maps, weights).peaks(), skeleton))
        accuracy = np.nanmean(np.exp(-((np.array(errors) / TOLERANCE) ** 2)))
        return float(accuracy) - _WORTH_ITS_TIME * sum(weight > 0 for weight in weights.values())

    return candidates[int(np.argmax(parallel_map(merit, candidates)))]


def _errors(source: Portrait, xy: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """In heights (L,): NaN without a label, and 1 where there is no answer or nobody."""
    errors = np.linalg.norm(xy - source.xy, axis=1) / person_size(source.outline, skeleton)
    return np.where(np.isnan(source.xy[:, 0]), np.nan, 1 if source.empty else np.nan_to_num(errors, nan=1))


def _outcomes(trials: Sequence[_Trial], weights: Mapping[str, float], skeleton: Skeleton) -> tuple[np.ndarray, ...]:
    """Each point's clues (N, L, 5), and whether it is right (N, L); NaN where that is not known."""

    def outcome(trial: _Trial) -> tuple[np.ndarray, np.ndarray]:
        maps = join_maps(trial.maps, weights)
        around = neighbourhoods(maps)
        xy = locate(maps, around)
        errors = _errors(trial.source, xy, skeleton)
        found = clues(maps, around, xy, skeleton.mirror)
        return found, np.where(np.isnan(errors), np.nan, errors < TOLERANCE)

    return tuple(map(np.array, zip(*parallel_map(outcome, trials), strict=True)))
