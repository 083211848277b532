"""The network's proposal for every frame of a track."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import MIRRORED_LIMBS, dot
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.auto.bones import bones_of
from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.network import UNIT, Output, builtin_network
from poseviewer.estimation.auto.windows import TAPS, encode
from poseviewer.support.parallel import parallel_map

_BATCH = 128
# Whether the clip is mirrored, and how fast it is played.
_VIEWS = ((False, 1.0), (True, -1.0), (True, 1.4), (False, -0.7))
# A source's own depths are averaged over these seconds either way, and count as having this error in metres.
_GUESS_REACH, _GUESS_SPREAD = 0.09, 0.1
_MIRROR = np.array([-1, 1, 1], np.float32)


class Proposal(NamedTuple):
    """In metres and in the camera's frame, for a person of the default height."""

    bones: np.ndarray  # (N, 14, 3)
    spread: np.ndarray  # (N, 14, 2): the error to expect across the view and in depth
    up: np.ndarray  # (N, 3), shorter where it is less sure
    axes: np.ndarray  # (N, 3, 3): rows that point right, down and away as the camera looks at the person


def propose(rays: np.ndarray, noise: np.ndarray, clock: Clock, up: np.ndarray | None, views: int) -> Proposal:
    """From rays (N, 15, 2), their noise (N, 15) in metres and the vertical (N, 3), if it is known.

    The answer is the mean over some of the `_VIEWS`, whose errors partly cancel.
    """
    vertical = np.zeros((3, len(rays)), np.float32) if up is None else up.T.astype(np.float32)
    flat, sizes = np.ascontiguousarray(rays.T, np.float32), noise.T.astype(np.float32)
    chosen = _VIEWS[: views if clock.linked.any() else min(views, 2)]

    def batch(rows: slice) -> Proposal:
        answers = [
            _answer(_windows(flat, clock, rows, pace), sizes[:, rows], vertical[:, rows], m) for m, pace in chosen
        ]
        axes = answers[0][1]
        bones, log_spread, ups = (np.mean(column, 0) for column in zip(*(out for out, _ in answers), strict=True))
        return Proposal(
            np.einsum("ijb,ikb->bkj", axes, bones) * UNIT,
            np.exp(log_spread.T) * UNIT / 10,
            np.einsum("ijb,ib->bj", axes, ups),
            axes.transpose(2, 0, 1),
        )

    parts = parallel_map(batch, [rows for rows, _ in clock.pieces(_BATCH, 0)])
    return Proposal(*(np.concatenate(column).astype(float, order="C") for column in zip(*parts, strict=True)))


def with_guess(proposal: Proposal, guess: np.ndarray, clock: Clock) -> Proposal:
    """The proposal with its depths drawn towards a source's own 3D (N, 15, 3), in millimetres, where it has any.

    A network that sees the picture knows things that no set of 2D points tells, such as which arm is in front.
    """
    if not np.isfinite(guess).any():
        return proposal
    depths = clock.average(bones_of(guess)[..., 2] / 1000, _GUESS_REACH)
    away, spread = proposal.axes[:, None, 2], proposal.spread[..., 1]
    share = np.isfinite(depths) * spread**2 / (spread**2 + _GUESS_SPREAD**2)
    change = share * np.nan_to_num(depths - dot(proposal.bones, away))
    return proposal._replace(bones=proposal.bones + change[..., None] * away)


def _windows(rays: np.ndarray, clock: Clock, rows: slice, pace: float) -> np.ndarray:
    """Rays (2, 15, N) at each tap (2, 15, taps, B), interpolated between frames; NaN beyond the frame's own run."""
    wanted = clock.seconds[rows] + pace * TAPS[:, None]
    before = np.clip(np.searchsorted(clock.seconds, wanted, "right") - 1, 0, len(clock) - 1)
    after = np.minimum(before + 1, len(clock) - 1)
    share = (wanted - clock.seconds[before]) / np.maximum(clock.seconds[after] - clock.seconds[before], 1e-9)
    inside = (clock.stretch[before] == clock.stretch[after]) & (share >= 0) & (share <= 1)
    early, late = rays.take(before, 2), rays.take(after, 2)
    window = early + (late - early) * np.where(inside, share, np.nan).astype(np.float32)
    window[:, :, 0] = rays[:, :, rows]
    return window


def _answer(window: np.ndarray, noise: np.ndarray, up: np.ndarray, mirrored: bool) -> tuple[Output, np.ndarray]:
    """The network's output, and the rotations into its frame."""
    if mirrored:
        seen = window[:, BODY.mirror] * _MIRROR[:2, None, None, None]
        (bones, log_spread, vertical), turn = _answer(seen, noise[BODY.mirror], up * _MIRROR[:, None], False)
        bones = bones[:, MIRRORED_LIMBS] * _MIRROR[:, None, None]
        return Output(bones, log_spread[:, MIRRORED_LIMBS], vertical * _MIRROR[:, None]), turn
    features, turn = encode(window, noise, up)
    return Output.of(builtin_network().forward(features)), turn
