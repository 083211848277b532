"""The learned joint density of pose and silhouette, and its file.

Poses have y down, the lower spine at zero, and a person of the default height who faces the camera. A view angle
of 0 faces the camera, and a quarter turn faces to the picture's right.
"""

from dataclasses import asdict, dataclass
from functools import cache, cached_property

import numpy as np

from poseviewer.body.skeleton import BODY
from poseviewer.estimation.silhouette.descriptor import GRID, Subspace
from poseviewer.estimation.silhouette.gaussians import Mixture
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.files import StrPath

SUFFIX = ".pvsilhouette"
BUILT_IN = RESOURCES / f"locomotion{SUFFIX}"
_KIND, _VERSION = "silhouette model", 1

# Where a person is in their box: the lower spine's x and y as shares of its size, the logarithm of that size in mm,
# and the angle at which the camera looks down on them.
PLACEMENT = 4
TRAVEL_BINS = 72


@dataclass(frozen=True, eq=False)
class SilhouetteModel:
    """One mixture for each of some evenly spaced view angles, over these dimensions in this order:

    the state (the pose's principal components, then the rates of the first few), the placement, the angle's
    difference from the view's own, and the descriptor's principal components.
    """

    poses: Subspace
    descriptors: Subspace
    views: tuple[Mixture, ...]
    drift: np.ndarray  # (state, state): the state's expected rate of change is drift @ state
    diffusion: np.ndarray  # (state, state): the covariance that Brownian motion adds in a second
    mirror: np.ndarray  # (state, state): the same movement with left and right exchanged
    travel: np.ndarray  # (TRAVEL_BINS,): how often people move at each angle from the way they face
    left_over: float  # a typical descriptor's squared distance from its subspace
    typical_fit: float  # a typical descriptor's log likelihood
    frames: int = 0
    credit: str = ""

    @property
    def state(self) -> slice:
        return slice(0, len(self.drift))

    @property
    def hidden(self) -> slice:
        """The state and the placement."""
        return slice(0, len(self.drift) + PLACEMENT)

    @property
    def seen(self) -> slice:
        """The angle's difference and the descriptor."""
        return slice(self.hidden.stop, None)

    @property
    def summary(self) -> str:
        components = sum(len(view.weights) for view in self.views)
        return f"{components} Gaussians over {len(self.views)} view angles, from {self.frames:,} frames of motion"

    @cached_property
    def appearance(self) -> Mixture:
        """The density of the descriptor alone, over all poses and angles."""
        parts = [view.marginal(slice(self.seen.start + 1, None)) for view in self.views]
        weights, means, covariances = (
            np.concatenate(arrays) for arrays in zip(*(_arrays(p) for p in parts), strict=True)
        )
        return Mixture(weights / len(parts), means, covariances)

    def describe(self, grids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sampled distances (N, points) as descriptors, and the log likelihood (N,) of what those leave out."""
        reduced = self.descriptors.reduce(grids)
        # Heavy tails, with far fewer degrees of freedom than there are points: neighbouring distances move together.
        return reduced, -20 * np.log1p(self.descriptors.left_over(grids, reduced) / self.left_over)

    def fit(self, grids: np.ndarray) -> np.ndarray:
        """How much like a person each silhouette is: its log likelihood, less that of a typical one."""
        reduced, rest = self.describe(grids)
        return self.appearance.log_density(reduced) + rest - self.typical_fit

    def nearest_view(self, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each angle's view, and its difference from that view's angle."""
        spacing = 2 * np.pi / len(self.views)
        steps = np.rint(angles / spacing)
        return steps.astype(int) % len(self.views), angles - steps * spacing

    def landmarks(self, states: np.ndarray) -> np.ndarray:
        """States (..., state or more) to poses (..., 15, 3)."""
        return self.poses.restore(states[..., : len(self.poses.axes)]).reshape(*states.shape[:-1], len(BODY), 3)

    def save(self, path: StrPath) -> None:
        weights, means, covariances = (np.array(arrays) for arrays in zip(*map(_arrays, self.views), strict=True))
        # Lower Cholesky factors take half the room, and stay positive definite when they are rounded.
        factors = np.linalg.cholesky(covariances)[..., *np.tril_indices(means.shape[-1])]
        views = {"weights": weights, "means": means.astype(np.float32), "factors": factors.astype(np.float16)}
        save_archive(path, _KIND, _VERSION, asdict(self) | {"views": views})


def _arrays(mixture: Mixture) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return mixture.weights, mixture.means, mixture.covariances


def load_silhouette_model(source: SilhouetteModel | StrPath | None = None) -> SilhouetteModel:
    """A model from its file; without one, the built-in model of walking and running."""
    if source is None:
        return _built_in()
    if isinstance(source, SilhouetteModel):
        return source
    with read_archive(source, _KIND, _VERSION) as tree:
        weights, means, packed = (tree["views"][key].astype(float) for key in ("weights", "means", "factors"))
        factors = np.zeros((*means.shape, means.shape[-1]))
        factors[..., *np.tril_indices(means.shape[-1])] = packed
        views = tuple(Mixture(*view) for view in zip(weights, means, factors @ factors.swapaxes(-1, -2), strict=True))
        tree.update({name: Subspace(**tree[name]) for name in ("poses", "descriptors")}, views=views)
        model = SilhouetteModel(**tree)
        _check(model)
        return model


@cache
def _built_in() -> SilhouetteModel:
    return load_silhouette_model(BUILT_IN)


def _check(model: SilhouetteModel) -> None:
    square = (model.state.stop,) * 2
    shapes = [array.shape for array in (model.drift, model.diffusion, model.mirror, model.travel)]
    if shapes != [square, square, square, (TRAVEL_BINS,)] or model.poses.axes.shape[1] != 3 * len(BODY):
        raise ValueError("its arrays do not fit together")
    blank = np.ones((1, GRID.shape[1]), np.float32)
    if not all(np.isfinite(a).all() for a in (model.drift, model.diffusion, model.poses.axes, model.fit(blank))):
        raise ValueError("it holds numbers that are not finite")
