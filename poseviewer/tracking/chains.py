"""Follow landmarks from their keys frame by frame, in two ways that fail differently.

One chain goes wherever the dense flow says: exact for slow motion, but it slips off thin, fast or hidden limbs. The
other predicts from flow and momentum and then matches each landmark's looks in the frame before.
"""

from dataclasses import dataclass

import numpy as np

from poseviewer.support.progress import Progress
from poseviewer.tracking.flow import Crop, Flow
from poseviewer.tracking.matching import Style, match
from poseviewer.tracking.readings import colours_at, read_flow
from poseviewer.tracking.stretches import Stretch

# Distances are standard deviations, as shares of the person's height.
_STYLE = Style(width=4.0, cap=120.0, noise=0.8)
_MOMENTUM_DOUBT = 0.012  # flow that is less sure than this gives way to the last move
_LEAST_SEARCH, _MOST_SEARCH = 0.008, 0.07
_MATCH_FLOOR, _PER_DIFFERENCE = 0.004, 5e-4
_SURE_FLOW = 0.003  # flow that is surer than this is more exact than a match
_HIDDEN_KEY = 0.03  # what lies on an occluded key is not the landmark
_LOST = 0.25


@dataclass(frozen=True, eq=False)
class Moves:
    """Measured moves (T - 1, N, 2) of the probes from each frame to the next, NaN where there is none."""

    moves: np.ndarray
    variance: np.ndarray  # (T - 1, N), in squared shares of the person's height

    @classmethod
    def unknown(cls, stretch: Stretch) -> "Moves":
        shape = (len(stretch) - 1, len(stretch.probes))
        return cls(np.full((*shape, 2), np.nan), np.full(shape, np.nan))


@dataclass(frozen=True, eq=False)
class Chains:
    way: int  # 1 forwards, -1 backwards
    by_flow: Moves
    by_looks: Moves
    path: np.ndarray  # (T, L, 2) where matching led; NaN once it is lost
    drift: np.ndarray  # (T, L) the variance that it has gathered since its key
    key: np.ndarray  # (T, L) the frame of that key in the stretch, or -1 if it is occluded
    colours: np.ndarray  # (T, N, 3) of each probe at its key
    crops: dict[int, Crop]  # of the keys' frames


def run_chains(stretch: Stretch, flow: Flow, way: int, progress: Progress) -> Chains:
    count, landmarks = stretch.pins.shape[:2]
    allowed, joined = (stretch.forward, stretch.backward)[::way]
    chains = Chains(
        way, Moves.unknown(stretch), Moves.unknown(stretch), np.full_like(stretch.pins, np.nan),
        np.full((count, landmarks), np.nan), np.full((count, landmarks), -1),
        np.full((count, len(stretch.probes), 3), np.nan), {},
    )  # fmt: skip
    probe_pins = stretch.at_probes(stretch.pins)
    pinned, hidden = np.isfinite(probe_pins[..., 0]), stretch.occluded[:, stretch.probes].max(-1)
    floating = np.full((len(stretch.probes), 2), np.nan)
    pose, momentum = np.full((2, landmarks, 2), np.nan)
    colours = np.full((len(stretch.probes), 2, 3), np.nan)
    drift, key = np.zeros(landmarks), np.full(landmarks, -1)
    for t in progress.track(range(count)[::way][:-1], count - 1):
        fresh = pinned[t, :landmarks]
        if fresh.any():
            floating[pinned[t]], pose[fresh] = probe_pins[t, pinned[t]], stretch.pins[t, fresh]
            drift[fresh], key[fresh] = _HIDDEN_KEY**2 * hidden[t, :landmarks][fresh], t
            key[fresh & stretch.occluded[t]] = -1
        pose[~allowed[t + way]] = np.nan
        alive = np.isfinite(pose[:, 0])
        if not alive.any():
            continue
        floating[~alive[stretch.probes].all(-1)] = np.nan
        step = flow.step(stretch.start + t, way, pose, stretch.size)
        if fresh.any():
            chains.crops[t] = step.source
            colours[pinned[t], 0] = colours_at(step.source, probe_pins[t, pinned[t]])
            colours[pinned[t] & hidden[t]] = np.nan

        at = min(t, t + way)
        points, looks = np.concatenate([pose, floating]), np.concatenate([colours[:landmarks], colours])
        moves, variance, mismatch = read_flow(step, points, looks, stretch.size, stretch.pace[at])
        floating += moves[landmarks:]
        chains.by_flow.moves[at], chains.by_flow.variance[at] = way * moves[landmarks:], variance[landmarks:]

        moves, variance = moves[:landmarks], variance[:landmarks]
        trust = (variance / (variance + _MOMENTUM_DOUBT**2))[:, None]
        guess = pose + moves + trust * np.nan_to_num(momentum * stretch.pace[at] - moves)
        doubt = (_LEAST_SEARCH**2 + np.minimum(variance, _MOST_SEARCH**2)) * stretch.size**2
        found = match(step.source, pose, step.target, guess, doubt, stretch.stubs, _STYLE)
        moves += (variance / (variance + _SURE_FLOW**2))[:, None] * (found.xy - pose - moves)
        variance = _MATCH_FLOOR**2 + found.variance / stretch.size**2 + (_PER_DIFFERENCE * found.difference) ** 2
        variance += mismatch[:landmarks]
        pose, momentum, drift = pose + moves, moves / stretch.pace[at], drift + variance

        gone = ((pose < -0.5) | (pose > flow.corner(stretch.start + t + way) + 0.5)).any(-1)
        lost = (gone | (drift > _LOST**2)) & ~joined[t + way] & ~pinned[t + way, :landmarks]
        pose[lost] = moves[lost] = np.nan
        chains.by_looks.moves[at, :landmarks], chains.by_looks.variance[at, :landmarks] = way * moves, variance
        chains.path[t + way], chains.drift[t + way], chains.key[t + way] = pose, drift, key
        chains.colours[t + way] = colours[:, 0]
    return chains
