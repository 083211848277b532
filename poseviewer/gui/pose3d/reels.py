"""Priors and motion capture as sequences of scenes that can be played."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from poseviewer.body.ground import Ground
from poseviewer.body.kinematics import assemble
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.palette import series_colour
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.staging import bodies, figures_of
from poseviewer.formats.mocap import Motion
from poseviewer.priors.graph import neighbour_lists
from poseviewer.priors.prior import Prior
from poseviewer.priors.splines import along_spline

_STEPS_BETWEEN = 10
_WALK = 30
_MOST_NEIGHBOURS = 8


@dataclass(frozen=True)
class Reel:
    count: int
    rate: float  # steps a second
    show: Callable[[int], tuple[Scene, str]]  # a step's scene and caption


def reel_count(prior: Prior) -> int:
    """How many reels there are to choose from: one of all examples, one a spline, or a walk from each pose."""
    return {"examples": 1, "splines": len(prior.splines), "graph": len(prior)}[prior.kind]


def prior_reel(prior: Prior, number: int) -> Reel:
    commonest = np.argsort(-prior.shares, kind="stable")
    if prior.kind == "examples":
        return Reel(len(prior), 3, lambda step: _example(prior, commonest[step]))
    if prior.kind == "splines":
        return _path_reel(prior, prior.splines[number], None)
    neighbours, starts = neighbour_lists(prior.edges, len(prior))
    around, random, path = np.split(neighbours, starts[1:-1]), np.random.default_rng(number), [commonest[number]]
    for _ in range(_WALK):
        path.append(random.choice(around[path[-1]]))
    return _path_reel(prior, np.array(path), around)


def motion_reel(motion: Motion) -> Reel:
    ground = Ground().under(motion.poses.xyz)

    def show(frame: int) -> tuple[Scene, str]:
        figures = figures_of(bodies(motion.poses.at(frame)), {}, 0)
        return Scene(figures, ground), f"Frame {frame}, {frame / motion.fps:.2f} s{'' if figures else ': no pose'}"

    return Reel(motion.frames, motion.fps, show)


def _example(prior: Prior, pose: int) -> tuple[Scene, str]:
    return _standing(prior.poses[pose]), f"Pose {pose} stands for {prior.shares[pose]:.2%} of the motion."


def _path_reel(prior: Prior, path: np.ndarray, around: list[np.ndarray] | None) -> Reel:
    return Reel(1 + _STEPS_BETWEEN * (len(path) - 1), 2 * _STEPS_BETWEEN, partial(_on_path, prior, path, around))


def _on_path(prior: Prior, path: np.ndarray, around: list[np.ndarray] | None, step: int) -> tuple[Scene, str]:
    """Ghosts are the supporting poses on either side or, in a graph, the nearest pose's neighbours."""
    place = step / max(_STEPS_BETWEEN * (len(path) - 1), 1)
    xyz = assemble(along_spline(prior.directions[path], place), prior.limb_lengths())
    if around is None:
        ends = path[step // _STEPS_BETWEEN :][:2]
        return _standing(xyz, prior.poses[ends]), f"λ = {place:.3f}, along {len(path)} supporting poses."
    pose = path[round(step / _STEPS_BETWEEN)]
    caption = f"A random walk, near pose {pose}. Edges there: {np.sum(around[pose] != pose)}."
    return _standing(xyz, prior.poses[around[pose][:_MOST_NEIGHBOURS]]), caption


def _standing(xyz: np.ndarray, ghosts: np.ndarray | tuple[()] = ()) -> Scene:
    return Scene([Figure(xyz), *(Figure(ghost, series_colour(0), True, 0.35) for ghost in ghosts)], Ground().under(xyz))
