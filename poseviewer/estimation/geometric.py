"""A 3D pose from one 2D pose, by the foreshortening of its limbs under a perspective camera."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.kinematics import CHILDREN, LIMB_TO, PARENTS
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.estimation.geometric_depths import Limbs, Sight
from poseviewer.estimation.geometric_gaps import fill_gaps, fit_examples
from poseviewer.estimation.geometric_ranking import Problem, Ranking
from poseviewer.priors.joints import PART_LIMBS, JointStatistics, PartProbabilities
from poseviewer.priors.prior import Prior, load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.parallel import parallel_map

FEWEST_LANDMARKS = 4

# How far people's limbs, and data sets' ideas of them, stray from the mean proportions.
_LENGTH_TOLERANCE = np.array([0.05, 0.12, *[0.14, 0.07, 0.12] * 2, *[0.12, 0.06, 0.06] * 2])
_MEASURED_TOLERANCE = np.full(len(BODY.limbs), 0.02)
# Errors of a landmark's place, in millimetres on the body. A few fixed levels keep the tables that they need cached.
_NOISE_LEVELS = np.array([12.0, 24.0, 40.0, 64.0])
_USUAL_NOISE, _OCCLUDED_NOISE, _GUESSED_NOISE = 18.0, 40.0, 90.0
# From this much noise on, landmarks are drawn towards the example poses that fit them, which have this error.
_DENOISED, _EXAMPLE_ERROR = 24.0, 35.0
# Radians by which any limb, and the vertical, may differ from what was learned.
_LIMB_SPREAD, _DOWN_SPREAD = 0.08, 0.2
# Cameras look a little down more often than up.
_DOWN = np.array([0, np.cos(0.1), np.sin(0.1)])
# The range of distances tried, over the one at which the long limbs just fit.
_NEAREST, _FARTHEST = 0.62, 1.2
_LONG_LIMBS = [0, 3, 6, 9, 10, 12, 13]
_HIPS, _SHOULDERS = [Joint.RIGHT_HIP, Joint.LEFT_HIP], [Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER]

_FOCAL_FACTORS = 2 ** np.linspace(-1.5, 2, 8)
_FOCAL_POSES = 8
# Of the logarithm of real lenses' focal lengths, around the one that is assumed.
_FOCAL_SPREAD = 0.35


@dataclass(frozen=True, eq=False)
class Reconstruction:
    xyz: np.ndarray  # (15, 3) the answer: the candidates' mean, weighted by probability
    camera: Camera
    noise: float  # the landmarks' error that was allowed for, in millimetres
    problem: Problem
    ranking: Ranking

    @property
    def distance(self) -> float:
        """The most probable z of the lower spine."""
        return float(self.ranking.distances[self.ranking.best_distance])

    @property
    def distance_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The distances that were tried, and the mean probability of their candidates as a share of the largest."""
        return self.ranking.distances, np.exp(self.ranking.log_evidence - self.ranking.log_evidence.max())

    def candidates(self, count: int | None = None, prune: bool = True) -> tuple[np.ndarray, np.ndarray]:
        """Poses (K, 15, 3) at `distance`, most probable first, and their probabilities (K,)."""
        return self.ranking.candidates(count, prune)


def reconstruct(
    xy: np.ndarray,
    camera: Camera,
    prior: Prior | StrPath = "examples",
    *,
    height_mm: float | None = None,
    occluded: np.ndarray | None = None,
    depths: np.ndarray | None = None,
    lengths: np.ndarray | None = None,
    distance: float | np.ndarray | None = None,
    distance_steps: int = 16,
    noise_mm: float | None = None,
    exact: bool = False,
    projection: Callable[[np.ndarray], Sight] = Sight.perspective,
) -> Reconstruction | None:
    """The pose behind the pixels `xy` (15, 2), or None if too few of them are there.

    Missing landmarks are guessed, and `occluded` (15,) ones trusted less. `depths` (14,) says which limbs point
    `NEARER` or `FARTHER`. Measured `lengths` (14,), a `distance` or several to try, and the landmarks' `noise_mm` are
    found out where they are not given. `exact` believes every pixel and length.
    """
    if np.shape(xy) != (len(BODY), 2):
        raise InputError("a reconstruction needs the 15 landmarks of the body")
    prior = load_prior(prior)
    flat = camera.normalise(np.where(np.isfinite(xy).all(-1, keepdims=True), xy, np.nan))
    seen = np.isfinite(flat).all(-1)
    if len(np.unique(flat[seen], axis=0)) < FEWEST_LANDMARKS:
        return None
    if not seen[ROOT]:
        flat[ROOT] = flat[_HIPS].mean(0)
    known = np.isfinite(flat).all(-1)
    flat = fill_gaps(flat, prior)

    tolerance = _LENGTH_TOLERANCE if lengths is None else _MEASURED_TOLERANCE
    if lengths is None:
        lengths = _fit_neck(prior.limb_lengths(height_mm), flat)
    fitting = _fitting_distance(projection(flat), lengths)
    if noise_mm is None:
        noise_mm = _judge_noise(flat, fitting) if seen[[ROOT, *_HIPS]].all() else _USUAL_NOISE
    noise = np.where(known, noise_mm, _GUESSED_NOISE)
    if occluded is not None:
        noise = np.maximum(noise, np.where(occluded, _OCCLUDED_NOISE, 0))
    limb_noise = np.hypot(noise[PARENTS], noise[CHILDREN])
    if not exact and noise_mm >= _DENOISED:
        flat = _denoised(flat, noise_mm / fitting, _EXAMPLE_ERROR / fitting, prior)
    if not exact:
        # The lower spine and the hips are three measurements of one point.
        middle = flat[[ROOT, *_HIPS]].mean(0)
        flat[_HIPS] += middle - flat[_HIPS].mean(0)
        flat[ROOT] = middle

    error = limb_noise / lengths
    # The spine's row of the joint statistics is the line of the hips.
    error[0] = 0.6 * error[[LIMB_TO[hip] for hip in _HIPS]].mean()
    spread = np.hypot(_LIMB_SPREAD, error).round(2)
    problem = Problem(
        projection(flat),
        Limbs(lengths) if exact else Limbs(lengths, tolerance, limb_noise),
        _probabilities(prior.joints, tuple(spread)),
        _DOWN,
        np.array([2 * spread[list(limbs)].max() for limbs in PART_LIMBS]),
    )
    if distance is None:
        distance = fitting * np.geomspace(_NEAREST, _FARTHEST, distance_steps)
    ranking = Ranking(problem, np.atleast_1d(distance), depths)
    return Reconstruction(ranking.mean(), camera, float(noise_mm), problem, ranking)


def estimate_focal(
    xy: np.ndarray, camera: Camera, prior: Prior | StrPath = "examples", *, height_mm: float | None = None
) -> Camera:
    """The camera with the focal length under which some of the poses (N, 15, 2) are most probable.

    Only a near person shows enough perspective to tell; otherwise the result stays close to the lens that is given.
    """
    counts = np.isfinite(xy).all(-1).sum(-1)
    usable = xy[counts >= max(counts.max(initial=0) - 1, 10)]
    if not len(usable):
        return camera
    poses = usable[np.unique(np.linspace(0, len(usable) - 1, _FOCAL_POSES).astype(int))]

    def zoomed(factor: float) -> Camera:
        return replace(camera, fx=camera.fx * factor, fy=camera.fy * factor)

    def evidence(factor: float) -> float:
        found = (reconstruct(pose, zoomed(factor), prior, height_mm=height_mm) for pose in poses)
        return sum(_evidence_per_pixel(one) for one in found if one)

    # Poses of one person share their errors, so together they count as one.
    log = np.array(parallel_map(evidence, _FOCAL_FACTORS)) / len(poses)
    log -= 0.5 * (np.log(_FOCAL_FACTORS) / _FOCAL_SPREAD) ** 2
    return zoomed(float(np.exp(np.average(np.log(_FOCAL_FACTORS), weights=np.exp(log - log.max())))))


def _evidence_per_pixel(found: Reconstruction) -> float:
    """Likelihoods are per solid angle, and a pixel's solid angle depends on the lens."""
    solid_angle = np.mean(3 * np.log(found.problem.sight.rays[:, 2])) - np.log(found.camera.fx * found.camera.fy)
    return float(np.logaddexp.reduce(found.ranking.log_evidence) + (len(BODY.limbs) - 1) * solid_angle)


def _fit_neck(lengths: np.ndarray, flat: np.ndarray) -> np.ndarray:
    """The lengths, with the upper spine lowered if the picture shows that it was put right between the shoulders."""
    neck = flat[Joint.UPPER_SPINE]
    if np.linalg.norm(neck - flat[_SHOULDERS].mean(0)) > 0.01 * np.linalg.norm(neck - flat[ROOT]):
        return lengths
    collars = [LIMB_TO[shoulder] for shoulder in _SHOULDERS]
    drop, lowered = 0.2 * lengths[collars].mean(), lengths.copy()
    lowered[[LIMB_TO[Joint.UPPER_SPINE], LIMB_TO[Joint.HEAD]]] += -drop, drop
    lowered[collars] *= 0.96
    return lowered


def _fitting_distance(sight: Sight, lengths: np.ndarray) -> float:
    """The z at which all the long limbs but one, which may be wrong, are no longer than they can be."""
    ratios = np.sort((sight.apart / lengths)[_LONG_LIMBS])
    return float(sight.rays[ROOT, 2] / max(ratios[-2], 0.2 * (sight.apart / lengths).max()))


def _denoised(flat: np.ndarray, noise: float, example_error: float, prior: Prior) -> np.ndarray:
    """Landmarks that are much farther from the examples than noise explains are an unusual pose, and move little."""
    pull = fit_examples(flat, prior) - flat
    return flat + pull * noise**2 / max(noise**2 + example_error**2, 0.5 * np.mean(pull**2))


def _judge_noise(flat: np.ndarray, distance: float) -> float:
    """The lower spine belongs between the hips, so how far it is from there is a sample of the noise."""
    sample = np.linalg.norm(flat[ROOT] - flat[_HIPS].mean(0)) * distance
    return _NOISE_LEVELS[np.abs(_NOISE_LEVELS - np.hypot(_NOISE_LEVELS[0], 0.7 * sample)).argmin()]


@lru_cache(maxsize=64)
def _probabilities(joints: JointStatistics, spread: tuple[float, ...]) -> PartProbabilities:
    return joints.probabilities(np.array(spread), _DOWN_SPREAD)
