"""Where missing or noisy landmarks probably are: where the example poses that fit the picture have them."""

import numpy as np

from poseviewer.body.kinematics import CHILDREN, PARENTS
from poseviewer.priors.prior import Prior

_TURN, _TILT = (a.ravel() for a in np.meshgrid(np.linspace(0, 2 * np.pi, 16, endpoint=False), np.radians([-5, 25])))
# (views, 2, 3) orthographic projections from all around, level and from above.
_VIEWS = np.array(
    [
        [np.cos(_TURN), 0 * _TURN, np.sin(_TURN)],
        [np.sin(_TILT) * np.sin(_TURN), np.cos(_TILT), -np.sin(_TILT) * np.cos(_TURN)],
    ],
    np.float32,
).transpose(2, 0, 1)
_MOST_POSES = 5000
_BEST = 24
_MISFIT_MM = 60


def fill_gaps(flat: np.ndarray, prior: Prior) -> np.ndarray:
    """The pose (15, 2), in square units, with a place for each landmark that is NaN."""
    seen = np.isfinite(flat).all(-1)
    if seen.all():
        return flat
    guess = fit_examples(flat, prior)
    # A guessed landmark moves with its seen neighbours.
    neighbours = np.zeros((len(flat), len(flat)))
    neighbours[PARENTS, CHILDREN] = neighbours[CHILDREN, PARENTS] = 1
    shift = neighbours[:, seen] @ (flat - guess)[seen] / np.maximum(neighbours[:, seen].sum(1, keepdims=True), 1)
    return np.where(seen[:, None], flat, guess + shift)


def fit_examples(flat: np.ndarray, prior: Prior) -> np.ndarray:
    """The weighted mean (15, 2) of the prior's poses, each seen from the side from which it fits the pose best."""
    seen = np.isfinite(flat).all(-1)
    step = 1 + len(prior) // _MOST_POSES
    poses, shares = prior.poses[::step], prior.shares[::step]
    middle = flat[seen].mean(0)
    target = flat[seen] - middle
    size = np.linalg.norm(target)

    known = poses[:, seen]
    centres = np.full(seen.sum(), 1 / seen.sum(), np.float32) @ known
    known = (known - centres[:, None]).transpose(0, 2, 1)
    agreement = (known @ (target / size).astype(np.float32)).reshape(-1, 6) @ _VIEWS.transpose(2, 1, 0).reshape(6, -1)
    spread = (known @ known.transpose(0, 2, 1)).reshape(-1, 9) @ (_VIEWS.transpose(0, 2, 1) @ _VIEWS).reshape(-1, 9).T
    agreement, spread = np.maximum(agreement, 1e-3), np.maximum(spread, 1)
    # What is left after the best scale, in square millimetres of a body of typical size.
    misfit = (1 - agreement**2 / spread) * np.median(spread[:: len(poses) // 50 + 1])
    fit = np.log(shares, dtype=np.float32)[:, None] - misfit / (2 * _MISFIT_MM**2)

    view = fit.argmax(1)
    pose = np.argsort(-fit[np.arange(len(fit)), view], kind="stable")[:_BEST]
    best = pose, view[pose]
    weights = np.exp(fit[best] - fit[best].max())
    projected = (poses[pose] - centres[pose, None]) @ _VIEWS[view[pose]].transpose(0, 2, 1)
    return middle + size * np.tensordot(weights / weights.sum() * agreement[best] / spread[best], projected, 1)
