"""The network's proposal for every frame of a track."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import MIRRORED_LIMBS, dot
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.auto.bones import bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.network import UNIT, Output, builtin_network
from poseviewer.estimation.auto.windows import TAPS, encode

_BATCH = 256
GUESS_REACH, GUESS_GAIN, GUESS_SPREAD = 0.09, 1.0, np.full(14, 0.08)
_MIRROR = np.array([-1, 1, 1], np.float32)


class Proposal(NamedTuple):
    """In metres and in the camera's frame, for a person of the default height."""

    bones: np.ndarray  # (N, 14, 3)
    spread: np.ndarray  # (N, 14, 2): the error to expect across the view and in depth
    up: np.ndarray  # (N, 3), shorter where it is less sure
    axes: np.ndarray  # (N, 3, 3): rows that point right, down and away as the camera looks at the person


def propose(
    rays: np.ndarray, noise: np.ndarray, clock: Clock, up: np.ndarray | None = None, views: int = 2
) -> Proposal:
    """From rays (N, 15, 2), their noise (N, 15) in metres and the vertical (N, 3), if it is known.

    The answer is the mean over up to four `views`: as it is, mirrored and backwards, mirrored, and backwards.
    """
    up = np.zeros((len(rays), 3)) if up is None else up
    parts = [
        _propose(_windows(rays, clock, rows), noise[rows].T.astype(np.float32), up[rows].T.astype(np.float32), views)
        for rows in (slice(start, start + _BATCH) for start in range(0, len(rays), _BATCH))
    ]
    return Proposal(*(np.concatenate(column).astype(float, order="C") for column in zip(*parts, strict=True)))


def with_guess(proposal: Proposal, guess: np.ndarray, clock: Clock) -> Proposal:
    """The proposal with its depths drawn towards a source's own 3D (N, 15, 3), in millimetres, where it has any.

    A network that sees the picture knows things that no set of 2D points tells, such as which arm is in front.
    """
    depths = clock.average(bones_of(guess)[..., 2] / 1000, GUESS_REACH) * GUESS_GAIN
    away, spread = proposal.axes[:, None, 2], proposal.spread[..., 1]
    share = np.isfinite(depths) * spread**2 / (spread**2 + GUESS_SPREAD**2)
    change = share * np.nan_to_num(depths - dot(proposal.bones, away))
    return proposal._replace(bones=proposal.bones + change[..., None] * away)


def _windows(rays: np.ndarray, clock: Clock, rows: slice) -> np.ndarray:
    """The rays (2, 15, taps, B) at each tap, interpolated between frames; NaN beyond the frame's own run."""
    wanted = clock.seconds[rows] + TAPS[:, None]
    before = np.clip(np.searchsorted(clock.seconds, wanted, "right") - 1, 0, len(clock) - 1)
    after = np.minimum(before + 1, len(clock) - 1)
    share = (wanted - clock.seconds[before]) / np.maximum(clock.seconds[after] - clock.seconds[before], 1e-9)
    inside = (clock.stretch[before] == clock.stretch[after]) & (share >= 0) & (share <= 1)
    window = rays[before] + (rays[after] - rays[before]) * np.where(inside, share, np.nan)[..., None, None]
    window[0] = rays[rows]
    return np.ascontiguousarray(window.transpose(3, 2, 0, 1), np.float32)


def _propose(window: np.ndarray, noise: np.ndarray, up: np.ndarray, views: int) -> Proposal:
    backwards = np.abs(TAPS + TAPS[:, None]).argmin(1)
    answers = []
    for mirrored, reverse in ((False, False), (True, True), (True, False), (False, True))[:views]:
        flip, landmarks, limbs = (_MIRROR, BODY.mirror, MIRRORED_LIMBS) if mirrored else (np.abs(_MIRROR), ..., ...)
        seen = window[:, landmarks] * flip[:2, None, None, None]
        features, turn = encode(seen[:, :, backwards] if reverse else seen, noise[landmarks], up * flip[:, None])
        output = Output.of(builtin_network().forward(features))
        if not answers:
            axes = turn
        answers.append(
            (output.bones[:, limbs] * flip[:, None, None], output.log_spread[:, limbs], output.up * flip[:, None])
        )
    bones, log_spread, vertical = (np.mean(column, 0) for column in zip(*answers, strict=True))
    return Proposal(
        np.einsum("ijb,ikb->bkj", axes, bones) * UNIT,
        np.exp(log_spread.T) * UNIT / 10,
        np.einsum("ijb,ib->bj", axes, vertical),
        axes.transpose(2, 0, 1),
    )
