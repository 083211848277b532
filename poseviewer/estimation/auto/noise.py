"""How far each point of a track may be off, judged from the track itself. All in metres at the person."""

import numpy as np

from poseviewer.body.kinematics import dot, unit
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.estimation.auto.clock import Clock
from poseviewer.labels.poses import Origin, Poses, Visibility

LEAST, CLICK, OCCLUDED, COPIED = 0.001, 0.01, 0.025, 0.05
# A detector's error in a point of confidence c is about this over the root of -log(1 - c).
DETECTED = 0.04
_LEAST_SAMPLES = 20
_HIPS = [Joint.RIGHT_HIP, Joint.LEFT_HIP]


def white_noise(points: np.ndarray, scale: np.ndarray, clock: Clock) -> float | None:
    """The deviation of what changes from frame to frame in points (N, L, 2), or None if too few frames follow on.

    Fourth differences cancel smooth motion. Their median ignores outliers and brief jolts.
    """
    if len(points) < 5:
        return None
    steps = np.lib.stride_tricks.sliding_window_view(clock.steps, 4)
    even = (steps.max(1) < 0.11) & (steps.max(1) < 1.3 * steps.min(1))
    jolts = np.abs(np.diff(points, 4, axis=0) / scale[2:-2, None, None])[even]
    jolts = jolts[np.isfinite(jolts)]
    return float(np.median(jolts)) / (0.6745 * 70**0.5) if len(jolts) >= _LEAST_SAMPLES else None


def root_offsets(xy: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """How far the lower spine lies from between the hips, along and across the trunk (M, 2), where all are seen."""
    offset = (xy[:, ROOT] - xy[:, _HIPS].mean(1)) / scale[:, None]
    along = unit(xy[:, Joint.UPPER_SPINE] - xy[:, ROOT])
    offsets = np.stack([dot(offset, along), dot(offset, along[:, ::-1] * (1, -1))], 1)
    return offsets[np.isfinite(offsets[:, 0])]


def judge_noise(poses: Poses, scale: np.ndarray, clock: Clock) -> tuple[np.ndarray, np.ndarray]:
    """Each point's error (N, L) that changes from frame to frame, and its error that lasts."""
    detected = (poses.origin == Origin.ESTIMATED) & np.isfinite(poses.confidence)
    white = np.empty(detected.shape)
    for kind in (detected, ~detected):
        points = np.where(kind[..., None], poses.xy, np.nan)
        level = white_noise(points, scale, clock)
        if level is None:
            level = CLICK
            # Frames too far apart to compare still hold a sample of the noise: the root belongs between the hips.
            if poses.skeleton.landmarks == BODY.landmarks and len(offsets := root_offsets(points, scale)):
                level = max(CLICK, float(np.sqrt(np.mean(np.minimum(offsets[:, 1] ** 2, 0.01)) / 1.5)))
        white[kind] = max(level, LEAST)
    sure = np.clip(np.nan_to_num(poses.confidence), 0.02, 0.99)
    lasting = np.where(detected, DETECTED / np.sqrt(-np.log1p(-sure)), 0)
    lasting[~detected & (poses.visibility == Visibility.OCCLUDED)] = OCCLUDED
    lasting[poses.origin == Origin.TRACKED] = CLICK
    lasting[poses.origin == Origin.COPIED] = COPIED
    return white, lasting
