"""How far each point of a track may be off, judged from the track itself. All in metres at the person."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.kinematics import dot, unit
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.estimation.auto.clock import Clock
from poseviewer.labels.poses import Origin, Poses, Visibility

_LEAST, _CLICK, _OCCLUDED, _COPIED = 0.001, 0.01, 0.025, 0.05
# A detector's error in a point of confidence c is about this over the root of -log(1 - c).
_DETECTED = 0.04
_LEAST_SAMPLES = 20
_HIPS = [Joint.RIGHT_HIP, Joint.LEFT_HIP]


class Noise(NamedTuple):
    white: np.ndarray  # (N, L): the error that changes from frame to frame
    lasting: np.ndarray  # (N, L): the error that neighbouring frames share

    @property
    def per_frame(self) -> np.ndarray:
        """What one frame is worth. Frames that repeat an error are no new evidence, so it counts for more."""
        return np.hypot(self.white, 1.4 * self.lasting)

    @property
    def outlier(self) -> np.ndarray:
        """A miss beyond this is more likely a mistake than noise. Detectors make many more of those than people."""
        return np.maximum(np.hypot(7 * self.white, 2.5 * self.lasting), 0.04)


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
    # The median size of a normal variable, and the root of the sum of the squared binomial weights.
    return float(np.median(jolts)) / (0.6745 * 70**0.5) if len(jolts) >= _LEAST_SAMPLES else None


def _root_offsets(xy: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """How far the lower spine lies from between the hips, along and across the trunk (M, 2), where all are seen."""
    offset = (xy[:, ROOT] - xy[:, _HIPS].mean(1)) / scale[:, None]
    along = unit(xy[:, Joint.UPPER_SPINE] - xy[:, ROOT])
    offsets = np.stack([dot(offset, along), dot(offset, along[:, ::-1] * (1, -1))], 1)
    return offsets[np.isfinite(offsets[:, 0])]


def root_slack(xy: np.ndarray, scale: np.ndarray, noise: Noise) -> float:
    """How far the lower spine may be from between the hips. Some people label it higher up on purpose."""
    offsets = _root_offsets(xy, scale)
    return max(0.003, float(abs(np.median(offsets[:, 0])) - np.median(noise.per_frame)) if len(offsets) else 0)


def judge_noise(poses: Poses, scale: np.ndarray, clock: Clock) -> Noise:
    """Detections and labels are judged apart. `scale` (N,) is pixels a metre."""
    detected = (poses.origin == Origin.ESTIMATED) & np.isfinite(poses.confidence)
    white = np.empty(detected.shape)
    for kind in (detected, ~detected):
        points = np.where(kind[..., None], poses.xy, np.nan)
        level = white_noise(points, scale, clock)
        if level is None:
            level = _CLICK
            # Frames too far apart to compare still hold a sample of the noise: the root belongs between the hips.
            if poses.skeleton.landmarks == BODY.landmarks and len(offsets := _root_offsets(points, scale)):
                level = max(_CLICK, float(np.sqrt(np.mean(np.minimum(offsets[:, 1] ** 2, 0.01)) / 1.5)))
        white[kind] = max(level, _LEAST)
    sure = np.clip(np.nan_to_num(poses.confidence), 0.02, 0.99)
    lasting = np.where(detected, _DETECTED / np.sqrt(-np.log1p(-sure)), 0)
    lasting[~detected & (poses.visibility == Visibility.OCCLUDED)] = _OCCLUDED
    lasting[poses.origin == Origin.TRACKED] = _CLICK
    lasting[poses.origin == Origin.COPIED] = _COPIED
    return Noise(white, lasting)
