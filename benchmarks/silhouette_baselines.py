"""The two methods that the silhouette tracker is meant to beat, on the same model and the same silhouettes."""

import numpy as np

from poseviewer.estimation.silhouette.evidence import Evidence
from poseviewer.estimation.silhouette.filtering import Dynamics, Filter, facing_logs
from poseviewer.estimation.silhouette.gaussians import Conditional, log_sum_exp
from poseviewer.estimation.silhouette.model import SilhouetteModel
from poseviewer.estimation.silhouette.smoothing import orient

# The best of 0.5, 1, 3 and 10 on the benchmark's own clips.
PLAIN_DIFFUSION = 0.5


class SampledDynamics(Dynamics):
    """Draws each particle's pose from the motion model, and weights it by the static prior and the descriptor."""

    def __init__(self, model: SilhouetteModel, seconds: float | None, random: np.random.Generator) -> None:
        super().__init__(model, seconds)
        self._random, self._first = random, seconds is None
        self.predicted = size = model.state.stop
        self._noise = np.linalg.cholesky(PLAIN_DIFFUSION * (seconds or 0) * model.diffusion + np.eye(size))
        # A drawn pose is known exactly.
        self.spread, self.settled = np.eye(size), np.zeros((size, size))
        self._priors = [view.marginal(model.state) for view in model.views]
        self._factors = np.linalg.cholesky([prior.covariances for prior in self._priors])

    def update(self, states: np.ndarray, angles: np.ndarray, descriptors: np.ndarray) -> tuple[np.ndarray, ...]:
        views, differences = self._model.nearest_view(angles)
        noise = self._random.standard_normal(states.shape)
        drawn = states @ self.transition.T + noise @ self._noise.T
        logs, hidden = np.empty(len(angles)), np.empty((len(angles), 1, self._model.hidden.stop))
        for view in np.unique(views):
            rows, prior, conditional = np.flatnonzero(views == view), self._priors[view], self.conditional(view)
            if self._first:
                picks = self._random.choice(len(prior.weights), len(rows), p=prior.weights)
                drawn[rows] = prior.means[picks] + (self._factors[view, picks] @ noise[rows, :, None])[..., 0]
            whitened = conditional.readings.whiten(np.column_stack([drawn[rows], differences[rows], descriptors[rows]]))
            joint = conditional.readings.component_logs(whitened)
            logs[rows] = log_sum_exp(joint)
            hidden[rows, 0] = conditional.means(whitened)[np.arange(len(rows)), joint.argmax(1)]
        hidden[:, 0, : self.predicted] = drawn
        return logs, np.zeros((len(angles), 1)), hidden


class PlainFilter(Filter):
    """A particle filter over pose, box and angle. It keeps the tracker's resampling, travel cue and hindsight."""

    def _new_dynamics(self, seconds: float | None) -> Dynamics:
        return SampledDynamics(self.model, seconds, self._random)


class Regression:
    """The pose given one frame's descriptor, at the silhouette's own box."""

    def __init__(self, model: SilhouetteModel) -> None:
        self._model = model
        size, first = model.views[0].means.shape[1], model.seen.start + 1
        noise = 0.02 * np.eye(size - first)
        self._views = [Conditional(view, slice(0, first), slice(first, None), noise) for view in model.views]

    def pose(self, evidence: Evidence, mean: bool, travel: bool) -> np.ndarray:
        """The mixture's mean or its likeliest component; with `travel`, told which way the box is moving."""
        model, box = self._model, evidence.outline.box[None]
        descriptor = model.describe(evidence.outline.grids(box))[0]
        whitened = [view.readings.whiten(descriptor) for view in self._views]
        logs = np.concatenate(
            [view.readings.component_logs(w)[0] for view, w in zip(self._views, whitened, strict=True)]
        )
        means = np.array([view.means(w)[0] for view, w in zip(self._views, whitened, strict=True)])
        angles = (means[..., -1] + np.arange(len(means))[:, None] * 2 * np.pi / len(means)).ravel()
        logs = logs + travel * 3 * facing_logs(evidence, angles)
        weights = np.exp(logs - log_sum_exp(logs)) if mean else logs == logs.max()
        poses = model.landmarks(np.concatenate(means)) @ orient(angles, box, 0).swapaxes(1, 2)
        return np.tensordot(weights, poses, 1)
