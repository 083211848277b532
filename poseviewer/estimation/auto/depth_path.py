"""The best path through the depth flips: whether each bone points towards the camera or away from it.

A bone of known length has two depths that look alike, and it can pass from one to the other only by lying across the
view. Bones are decided in pairs, so that a limb's four poses can be weighed by the joints' limits and probabilities.
"""

from functools import lru_cache

import numpy as np

from poseviewer.body.kinematics import CHAIN_ANGLES, CHAINS, angles_of, dot, joint_angles, unit
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.auto.bones import BONES, TO_LANDMARKS, bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.lengths import Foreshortening, Lengths
from poseviewer.estimation.auto.proposal import Proposal
from poseviewer.estimation.auto.solvers import cheapest_paths
from poseviewer.priors.joints import JointStatistics, PartProbabilities, body_vectors

# The four limbs, then the trunk and head, the collars and the hips.
_PAIRS = np.array([*CHAINS, (0, 1), (2, 5), (8, 11)])
_SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
# The seconds that an error lasts, how fast a bone's depth changes unforeseen (m/s), and the least that it may (m).
_LASTS, _SWING, _PLAY = 0.3, 0.6, 0.03
# Against the proposal: the joints' log probability, each radian beyond their limits, and other methods' candidates.
_PRIOR_WEIGHT, _LIMIT_WEIGHT, _CANDIDATE_WEIGHT = 0.3, 3.0, 0.5
_PIECE, _MARGIN = 2000, 2.0


def with_depths(points: np.ndarray, view: Foreshortening, depths: np.ndarray) -> np.ndarray:
    """Poses (N, 15, 3) around the same root, whose bones reach these depths (N, 14)."""
    return points[:, ROOT, None] + TO_LANDMARKS @ (bones_of(points) + (depths - view.depth)[..., None] * view.sight)


def choose_depths(
    points: np.ndarray,
    proposal: Proposal,
    lengths: Lengths,
    clock: Clock,
    joints: JointStatistics,
    votes: np.ndarray,
) -> np.ndarray:
    """The depth (N, 14) of each bone of the points (N, 15, 3) along the best path.

    `votes` (N, 14), from -1 to 1, are what other methods' candidates make of each bone's direction.
    """
    view = Foreshortening.of(points)
    reach = np.sqrt(np.maximum(lengths.metres**2 - view.across**2, 0))
    proposed, spread = dot(proposal.bones, view.sight), proposal.spread[..., 1]
    # A stretchy bone says little about its own depth, so there the fit so far is believed.
    doubt = np.minimum(lengths.slack * lengths.metres / (reach + 1e-3), np.sqrt(2 * lengths.slack * lengths.metres))
    reach += (np.abs(view.depth) - reach) * doubt**2 / (doubt**2 + spread**2)
    states = reach[:, _PAIRS][:, :, None] * _SIGNS  # (N, pairs, 4, 2)
    misses = states - proposed[:, _PAIRS][:, :, None]
    costs = (np.abs(misses) / spread[:, _PAIRS][:, :, None]).sum(-1)
    chosen = np.empty_like(reach)
    for rows, kept in clock.pieces(_PIECE, _MARGIN):
        part = Foreshortening(*(column[rows] for column in view))
        own = costs[rows].copy()
        own[:, :4] += _limb_costs(points[rows], part, states[rows], -unit(proposal.up[rows]), joints)
        own *= np.minimum(clock.spans[rows] / _LASTS, 1)[:, None, None]
        own -= _CANDIDATE_WEIGHT * ((votes * np.minimum(reach / 0.1, 1))[rows][:, _PAIRS][:, :, None] * _SIGNS).sum(-1)
        time = clock[rows]
        jumps = np.abs(states[rows][1:, :, None] - states[rows][:-1, :, :, None])
        allowed = np.hypot(_PLAY, _SWING * time.steps)[:, None, None, None, None]
        steps = (np.hypot(1, jumps / allowed) - 1).sum(-1) * time.linked[:, None, None, None]
        best = np.take_along_axis(states[rows], cheapest_paths(own, steps)[..., None, None], 2)[:, :, 0]
        chosen[rows][kept][:, _PAIRS] = best[kept]
    return chosen


def _limb_costs(
    points: np.ndarray,
    view: Foreshortening,
    states: np.ndarray,
    down: np.ndarray,
    joints: JointStatistics,
) -> np.ndarray:
    """How unlikely (N, 4 limbs, 4 states) each limb's poses are on the trunk as it stands."""
    poses = np.empty((len(_SIGNS), *points.shape), np.float32)
    for state in range(len(_SIGNS)):
        depths = view.depth.copy()
        depths[:, CHAINS] = states[:, :4, state]
        poses[state] = with_depths(points, view, depths)
    vectors = body_vectors(poses, down.mean(0).astype(np.float32))
    angles = angles_of(vectors[..., :BONES, :])
    excess = joints.excess(angles)[..., CHAIN_ANGLES]
    # A straight limb has no twist to speak of, and deep flexion is not for the prior to forbid.
    excess[..., 2] *= np.sin(angles[..., CHAIN_ANGLES[:, 3]])
    costs = _LIMIT_WEIGHT * excess[..., :3].sum(-1) - _PRIOR_WEIGHT * _probabilities(joints).log(vectors)[..., 2:]
    return np.minimum(costs - costs.min(0), 3).transpose(1, 2, 0)


@lru_cache(maxsize=4)
def _probabilities(joints: JointStatistics) -> PartProbabilities:
    return joints.probabilities(np.full(BONES, 0.15), 0.3)


def within_limits(bones: np.ndarray, joints: JointStatistics) -> np.ndarray:
    """The bones (N, 14, 3), with knees and elbows that bend the wrong way brought towards straight.

    Only slight bends are touched: a deep one in an unusual plane is more likely real than a mistake.
    """
    angles = joint_angles(TO_LANDMARKS @ bones)
    _, abduction, twist, bend = CHAIN_ANGLES.T
    wrong = np.sin(np.minimum(joints.excess(angles)[:, twist], np.pi / 2))
    # The twist of a limb that points sideways cannot be told from its flexion.
    wrong *= np.clip(3 - angles[:, bend] / 0.25, 0, 1) * np.clip(4 - np.abs(angles[:, abduction]) / 0.3, 0, 1)
    along, second = unit(bones[:, CHAINS[:, 0]]), bones[:, CHAINS[:, 1]]
    limited = bones.copy()
    limited[:, CHAINS[:, 1]] -= wrong[..., None] * (second - dot(second, along)[..., None] * along)
    return limited


def users_flips(depths: np.ndarray, wanted: np.ndarray, clock: Clock) -> np.ndarray:
    """Which of the depths (N, 14) must change sign to honour `wanted` (N, 14).

    A flip holds for as long as the bone keeps pointing that way, or the user would see it flip back in the next frame.
    """
    flips = np.zeros(depths.shape, bool)
    for bone in np.flatnonzero(wanted.any(0)):
        signs, said = np.where(depths[:, bone] < 0, -1, 1), np.flatnonzero(wanted[:, bone])
        runs = np.concatenate([[0], np.cumsum((np.diff(signs) != 0) | ~clock.linked)])
        for run in np.unique(runs[said]):
            rows, own = np.flatnonzero(runs == run), said[runs[said] == run]
            nearest = own[np.searchsorted((own[1:] + own[:-1]) / 2, rows)]
            flips[rows, bone] = wanted[nearest, bone] != signs[rows]
    return flips
