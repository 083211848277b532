"""Learn a silhouette model from motion capture."""

import warnings
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from poseviewer.body.kinematics import assemble, wrapped
from poseviewer.estimation.silhouette.descriptor import Subspace
from poseviewer.estimation.silhouette.examples import (
    FPS,
    Examples,
    Frames,
    mirror_flat,
    render_examples,
    without_heading,
)
from poseviewer.estimation.silhouette.gaussians import Mixture
from poseviewer.estimation.silhouette.model import TRAVEL_BINS, SilhouetteModel
from poseviewer.support.errors import InputError
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import SILENT, Progress

SILHOUETTES = 60_000
_VIEWS, _COMPONENTS = 24, 12
_POSE_AXES, _RATE_AXES, _DESCRIPTOR_AXES = 16, 6, 40
_BATCH = 1000
_FEWEST_FRAMES = 30
_EXAMPLES_PER_COMPONENT = 250
_MOVING_MM_PER_SECOND = 400
# Rates are kept as the change over this time, which makes them about as large as the poses' own components.
_RATE_SECONDS = 0.15


def learn_silhouette_model(
    motions: Sequence[np.ndarray],
    lengths: np.ndarray,
    *,
    shares: Sequence[float] | None = None,
    silhouettes: int = SILHOUETTES,
    seed: int = 0,
    progress: Progress = SILENT,
) -> SilhouetteModel:
    """From unbroken motions (frames, 15, 3) at `FPS` with y down, shown on a skeleton with these limb `lengths`.

    `shares` says how much a frame of each motion counts.
    """
    if sum(max(len(motion) - 3, 0) for motion in motions) < _FEWEST_FRAMES:
        raise InputError("a silhouette model needs more than a second of motion with all 15 landmarks")
    frames = without_heading(motions)
    rows = 1 + np.flatnonzero(frames.clip[:-3] == frames.clip[3:])
    chances = np.ones(len(rows)) if shares is None else np.array(shares, float)[frames.clip[rows]]
    chosen = np.random.default_rng(seed).choice(rows, silhouettes, p=chances / chances.sum())

    def render(start: int) -> Examples:
        return render_examples(frames, chosen[start : start + _BATCH], lengths, np.random.default_rng([seed, start]))

    starts = range(0, silhouettes, _BATCH)
    batches = progress.part(0, 0.4).track(parallel_stream(render, starts), len(starts), "Drawing silhouettes")
    examples = Examples(*map(np.concatenate, zip(*batches, strict=True))).with_mirror_images()
    poses, descriptors = Subspace.fit(examples.poses, _POSE_AXES), Subspace.fit(examples.grids, _DESCRIPTOR_AXES)
    states, reduced = _states(poses, examples.poses, examples.rates), descriptors.reduce(examples.grids)
    drift, diffusion = _dynamics(poses, frames, chosen, lengths)
    model = SilhouetteModel(
        poses,
        descriptors,
        _fit_views(states, examples, reduced, seed, progress.part(0.4, 1)),
        drift,
        diffusion,
        mirror=np.linalg.lstsq(states, np.roll(states, silhouettes, 0))[0].T,
        travel=_travel(frames.velocities[chosen]),
        left_over=float(np.median(descriptors.left_over(examples.grids[:2000], reduced[:2000]))),
        typical_fit=0.0,
        frames=len(frames.clip),
    )
    return replace(model, typical_fit=float(np.median(model.fit(examples.grids[:500]))))


def _states(subspace: Subspace, poses: np.ndarray, rates: np.ndarray) -> np.ndarray:
    return np.column_stack([subspace.reduce(poses), _RATE_SECONDS * rates @ subspace.axes[:_RATE_AXES].T])


def _dynamics(
    subspace: Subspace, frames: Frames, rows: np.ndarray, lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The linear law that best predicts the state's change, and the Brownian motion that covers the rest."""
    poses = assemble(frames.directions, lengths).reshape(len(frames.clip), -1)
    rates = np.multiply(FPS, np.gradient(poses, axis=0))
    sides = (_states(subspace, poses, rates), _states(subspace, mirror_flat(poses), mirror_flat(rates)))
    now, then = (np.concatenate([side[rows + step] for side in sides]) for step in (0, 1))
    middle, change = (now + then) / 2, FPS * (then - now)
    # The ridge keeps directions in which this motion never goes from being predicted wildly.
    ridge = len(middle) * 20.0**2 * np.eye(middle.shape[1])
    drift = np.linalg.solve(middle.T @ middle + ridge, middle.T @ change).T
    return drift, np.cov(change - middle @ drift.T, rowvar=False) / FPS


def _travel(velocities: np.ndarray) -> np.ndarray:
    moving = velocities[np.hypot(velocities[:, 0], velocities[:, 2]) > _MOVING_MM_PER_SECOND]
    bins = np.rint(np.arctan2(moving[:, 0], -moving[:, 2]) / (2 * np.pi) * TRAVEL_BINS).astype(int)
    counts = np.bincount(np.concatenate([bins, -bins]) % TRAVEL_BINS, minlength=TRAVEL_BINS) + 1.0
    return counts / counts.sum()


def _fit_views(
    states: np.ndarray, examples: Examples, reduced: np.ndarray, seed: int, progress: Progress
) -> tuple[Mixture, ...]:
    """EM for each view, on the examples as far out as the next view, so that neighbouring views agree."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    count = int(np.clip(2 * len(states) / _VIEWS // _EXAMPLES_PER_COMPONENT, 1, _COMPONENTS))
    # Starting from groups of like poses keeps a component from mixing the two readings of an ambiguous silhouette.
    groups = KMeans(count, random_state=seed).fit(states[:: 1 + len(states) // 20_000]).predict(states)

    def fit(view: int) -> Mixture:
        differences = wrapped(examples.angles - 2 * np.pi * view / _VIEWS)
        near = np.abs(differences) < 2 * np.pi / _VIEWS
        data = np.column_stack([states[near], examples.placements[near], differences[near], reduced[near]])
        centre, spread = data.mean(0), data.std(0)
        data = (data - centre) / spread
        # Each group also gets a few of everyone's examples, so that none starts empty.
        members = [np.concatenate([data[groups[near] == group], data[:8]]) for group in range(count)]
        ridge = 0.004 * np.eye(data.shape[1])
        mixture = GaussianMixture(
            count,
            reg_covar=ridge[0, 0],
            max_iter=8,
            weights_init=np.array([len(rows) for rows in members]) / sum(map(len, members)),
            means_init=[rows.mean(0) for rows in members],
            precisions_init=[np.linalg.inv(np.cov(rows, rowvar=False) + ridge) for rows in members],
        ).fit(data)
        return Mixture(
            mixture.weights_, mixture.means_ * spread + centre, mixture.covariances_ * np.outer(spread, spread)
        )

    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return tuple(progress.track(parallel_stream(fit, range(_VIEWS)), _VIEWS, "Learning each view"))
