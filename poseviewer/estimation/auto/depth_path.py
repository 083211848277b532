"""The best path through the depth flips: whether each bone points towards the camera or away from it.

A bone of known length has two depths that look alike, and it can pass from one to the other only by lying across the
view. Bones are decided in pairs, so that a limb's four poses can be weighed by the joints' limits and probabilities.
"""

import numpy as np

from poseviewer.body.kinematics import CHAINS, dot, joint_angles, unit
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.auto.bones import TO_LANDMARKS, bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.lengths import Foreshortening, Lengths
from poseviewer.estimation.auto.proposal import Proposal
from poseviewer.estimation.auto.solvers import cheapest_paths
from poseviewer.priors.joints import PART_ANGLES, JointStatistics, PartProbabilities, body_vectors

# The four limbs, then the trunk and head, the collars and the hips.
_PAIRS = np.array([*CHAINS, (0, 1), (2, 5), (8, 11)])
_SIGNS = np.array([(1, 1), (1, -1), (-1, 1), (-1, -1)])
# The seconds that an error lasts, how fast a bone's depth changes unforeseen (m/s), and the least that it may (m).
LASTS, SWING, PLAY = 0.3, 0.6, 0.03
PRIOR_WEIGHT, LIMIT_WEIGHT, CANDIDATE_WEIGHT = 0.3, 3.0, 0.5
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
    probabilities: PartProbabilities,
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
        own[:, :4] += _limb_costs(points[rows], part, states[rows], -unit(proposal.up[rows]), joints, probabilities)
        own *= np.minimum(clock.spans[rows] / LASTS, 1)[:, None, None]
        own -= CANDIDATE_WEIGHT * ((votes * np.minimum(reach / 0.1, 1))[rows][:, _PAIRS][:, :, None] * _SIGNS).sum(-1)
        time = clock[rows]
        jumps = np.abs(states[rows][1:, :, None] - states[rows][:-1, :, :, None])
        allowed = np.hypot(PLAY, SWING * time.steps)[:, None, None, None, None]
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
    probabilities: PartProbabilities,
) -> np.ndarray:
    """How unlikely (N, 4 limbs, 4 states) each limb's poses are on the trunk as it stands."""
    poses = np.empty((len(_SIGNS), *points.shape), np.float32)
    for state in range(len(_SIGNS)):
        depths = view.depth.copy()
        depths[:, CHAINS] = states[:, :4, state]
        poses[state] = with_depths(points, view, depths)
    vectors = np.stack([body_vectors(pose, down.mean(0).astype(np.float32)) for pose in poses])
    excess = joints.excess(joint_angles(poses))[..., np.array(PART_ANGLES[2:])]
    # A straight limb has no twist to speak of, and deep flexion is not for the prior to forbid.
    excess[..., 2] *= np.sin(joint_angles(poses)[..., np.array(PART_ANGLES[2:])[:, 3]])
    costs = LIMIT_WEIGHT * excess[..., :3].sum(-1) - PRIOR_WEIGHT * probabilities.log(vectors)[..., 2:]
    return np.minimum(costs - costs.min(0), 3).transpose(1, 2, 0)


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
