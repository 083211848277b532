"""The Rao-Blackwellised particle filter. Boxes and view angles are sampled, and the pose is solved for.

The temporal prior is a Gaussian around the linear prediction, times the static mixture. Multiplying by that
Gaussian is the same as having read the prediction off a noisy instrument. So one conditioning of the view's joint
mixture, on the prediction and the descriptor, gives both the particle's density over poses and its weight.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from poseviewer.estimation.silhouette.evidence import Evidence
from poseviewer.estimation.silhouette.gaussians import Conditional, log_sum_exp
from poseviewer.estimation.silhouette.model import TRAVEL_BINS, SilhouetteModel

PARTICLES = 200
# Frames repeat each other's errors (the build, the clothes), so a second counts as only this many readings.
READINGS_PER_SECOND = 10.0
FACING_READINGS_PER_SECOND = 12.0
TURN_PER_ROOT_SECOND = 0.4
BOX_NOISE = 0.006
DIFFUSION = 3.0
DESCRIPTOR_NOISE = 0.02
_FRESH_SHARE = 0.05
# The log probability that the person is not where, or as, any particle expects.
_LOG_FRESH = -9.0


class Dynamics:
    """The motion model over one time step, and each view's conditional under it.

    The prediction's covariance settles within a few frames, so its settled value serves all particles.
    """

    def __init__(self, model: SilhouetteModel, seconds: float | None) -> None:
        """With `seconds` of None there is no past, and only the static prior."""
        from scipy.linalg import expm

        self._model, self._conditionals = model, dict[int, Conditional]()
        self.predicted = 0 if seconds is None else model.state.stop
        self.transition = expm(model.drift * (seconds or 0))
        self.spread = self.settled = np.zeros((0, 0))
        if seconds is not None:
            self.settled = brownian = DIFFUSION * seconds * model.diffusion + np.eye(self.predicted)
            for _ in range(4):
                self.spread = self.transition @ self.settled @ self.transition.T + brownian
                oblique = self._condition(len(model.views) // 6).covariances
                self.settled = oblique[:, model.state, model.state].mean(0)

    def _condition(self, view: int) -> Conditional:
        from scipy.linalg import block_diag

        joint = self._model.views[view]
        dimensions = np.arange(joint.means.shape[1])
        seen = dimensions[self._model.seen]
        noise = block_diag(self.spread, DESCRIPTOR_NOISE * np.diag(seen > seen[0]))
        return Conditional(joint, self._model.hidden, np.concatenate([dimensions[: self.predicted], seen]), noise)

    def conditional(self, view: int) -> Conditional:
        if view not in self._conditionals:
            self._conditionals[view] = self._condition(view)
        return self._conditionals[view]

    def update(self, states: np.ndarray, angles: np.ndarray, descriptors: np.ndarray) -> tuple[np.ndarray, ...]:
        """For each particle: the descriptor's log likelihood, and its pose mixture's log weights and means."""
        views, differences = self._model.nearest_view(angles)
        readings = np.column_stack([(states @ self.transition.T)[:, : self.predicted], differences, descriptors])
        shape = (len(angles), len(self._model.views[0].weights))
        before, after, means = np.empty(shape), np.empty(shape), np.empty((*shape, self._model.hidden.stop), np.float32)
        for view in np.unique(views):
            rows, conditional = np.flatnonzero(views == view), self.conditional(view)
            whitened = conditional.readings.whiten(readings[rows])
            before[rows] = conditional.readings.component_logs(whitened[..., : self.predicted + 1])
            after[rows] = conditional.readings.component_logs(whitened)
            means[rows] = conditional.means(whitened)
        total = log_sum_exp(after)
        return total - log_sum_exp(before), after - total[:, None], means


@dataclass(frozen=True, eq=False)
class Particles:
    boxes: np.ndarray  # (N, 3)
    angles: np.ndarray  # (N,)
    log_weights: np.ndarray  # (N,), of weights that add up to 1
    log_shares: np.ndarray  # (N, K): each particle's mixture over state and placement
    means: np.ndarray  # (N, K, hidden)
    drawn: np.ndarray  # (N, hidden): the mean of the component that the next prediction starts from
    parents: np.ndarray  # (N,) in the frame before
    fresh: np.ndarray  # (N,): started here, from the static prior alone
    dynamics: Dynamics


def systematic_draws(weights: np.ndarray, count: int, random: Generator) -> np.ndarray:
    edges = np.cumsum(weights)
    return np.searchsorted(edges, (np.arange(count) + random.random()) / count * edges[-1])


def scatter_boxes(boxes: np.ndarray, random: Generator) -> np.ndarray:
    noise = random.normal(0, BOX_NOISE, boxes.shape)
    noise[:, :2] *= np.exp(boxes[:, 2:])
    return boxes + noise


def move_boxes(boxes: np.ndarray, evidence: Evidence, seconds: float, random: Generator) -> np.ndarray:
    """Most boxes go nearly to the silhouette's own. Some keep their course, in case a part of it is missing."""
    assert evidence.outline
    expected = boxes + seconds * evidence.box_rate
    return scatter_boxes(expected + random.random((len(boxes), 1)) ** 0.3 * (evidence.outline.box - expected), random)


def facing_logs(evidence: Evidence, angles: np.ndarray) -> np.ndarray:
    return evidence.facing[np.rint(angles / (2 * np.pi) * TRAVEL_BINS).astype(int) % TRAVEL_BINS]


class Filter:
    def __init__(self, model: SilhouetteModel, particles: int = PARTICLES, seed: int = 0) -> None:
        self.model, self._count, self._random = model, particles, np.random.default_rng(seed)
        self._static = self._new_dynamics(None)
        self._dynamics: dict[int, Dynamics] = {}
        self._last: tuple[Evidence, Particles] | None = None

    def step(self, evidence: Evidence) -> Particles:
        """The particles after a frame that has an outline. A new track starts from nothing."""
        assert evidence.outline
        random, last = self._random, self._last if self._last and self._last[0].track == evidence.track else None
        seconds = max(evidence.time - last[0].time, 1e-4) if last else 1 / 30
        dynamics = self._dynamics_over(seconds)
        count = round(_FRESH_SHARE * self._count) if last else self._count
        angles = systematic_draws(np.exp(evidence.facing / 3), count, random) + random.uniform(-0.5, 0.5, count)
        angles *= 2 * np.pi / TRAVEL_BINS
        boxes = scatter_boxes(np.tile(evidence.outline.box, (count, 1)), random)
        priors = np.full(count, _LOG_FRESH - np.log(count))
        parents = np.full(count, last[1].log_weights.argmax() if last else -1)
        states = np.zeros((count, self.model.state.stop))
        groups = [(self._static, slice(0, count))]
        if last:
            old = last[1]
            kept, log_weights = self._resample(old, self._count - count)
            turns = random.normal(0, TURN_PER_ROOT_SECOND * np.sqrt(seconds), len(kept))
            # Someone who keeps their heading is seen from another side as they pass.
            angles = np.concatenate([angles, old.angles[kept] + turns + seconds * evidence.box_rate[0]])
            boxes = np.concatenate([boxes, move_boxes(old.boxes[kept], evidence, seconds, random)])
            priors, parents = np.concatenate([priors, log_weights]), np.concatenate([parents, kept])
            states = np.concatenate([states, old.drawn[kept, self.model.state]])
            groups.append((dynamics, slice(count, None)))

        descriptors, rest = self.model.describe(evidence.outline.grids(boxes))
        updates = [law.update(states[rows], angles[rows], descriptors[rows]) for law, rows in groups]
        likelihoods, log_shares, means = map(np.concatenate, zip(*updates, strict=True))
        logs = priors + min(seconds * READINGS_PER_SECOND, 1) * (likelihoods + rest)
        logs += min(seconds * FACING_READINGS_PER_SECOND, 1) * facing_logs(evidence, angles)
        rows = np.arange(len(logs))
        drawn = means[rows, (log_shares + random.gumbel(size=log_shares.shape)).argmax(1)]
        new = Particles(
            boxes, angles, logs - log_sum_exp(logs), log_shares, means, drawn, parents, rows < count, dynamics
        )
        self._last = evidence, new
        return new

    def restart(self) -> None:
        self._last = None

    def _new_dynamics(self, seconds: float | None) -> Dynamics:
        return Dynamics(self.model, seconds)

    def _dynamics_over(self, seconds: float) -> Dynamics:
        # Steps within a tenth of each other share their matrices.
        key = round(10 * np.log(30 * seconds))
        if key not in self._dynamics:
            self._dynamics[key] = self._new_dynamics(np.exp(key / 10) / 30)
        return self._dynamics[key]

    def _resample(self, old: Particles, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Parents and their log weights. Each reading of the silhouette keeps particles until it is ruled out.

        The rival readings are the other leg in front and the other way of facing. Evidence between them comes slowly,
        and plain resampling would lose one by chance first.
        """
        best = old.log_weights.argmax()
        states = old.drawn[:, self.model.state]
        swapped = states @ (states[best] - self.model.mirror @ states[best]) < 0
        readings = 2 * (np.cos(old.angles) * np.cos(old.angles[best]) < 0) + swapped
        weights = np.exp(np.maximum(old.log_weights, -200))
        totals = np.bincount(readings, weights)[readings]
        chances = weights / totals * np.maximum(totals**0.25, 0.1)
        kept = systematic_draws(chances, count, self._random)
        logs = np.log(weights[kept] / chances[kept])
        return kept, logs - log_sum_exp(logs)
