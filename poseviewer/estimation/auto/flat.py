"""A track's 2D, for any skeleton: the best path through its evidence, bridged, smoothed and marked."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from poseviewer.estimation.auto.clock import Clock
from poseviewer.estimation.auto.flat_path import choose_peaks, settle_sides
from poseviewer.estimation.auto.noise import Noise, judge_noise
from poseviewer.estimation.auto.smoothing import smooth
from poseviewer.estimation.auto.track import Track, units_per_metre
from poseviewer.estimation.conditions import Conditions
from poseviewer.labels.poses import Origin, Poses, Visibility

# A point counts as bridged if its source was less sure than this, or saw it this many metres from where it ends up.
_SURE_ENOUGH, _FAR_OFF = 0.15, 0.17


class Flat(NamedTuple):
    track: Track
    clock: Clock
    scale: np.ndarray  # (N,) pixels a metre
    noise: Noise
    chosen: np.ndarray  # (N, L, 2) the peaks on the path; NaN where there is no evidence
    smoothed: np.ndarray  # (N, L, 2)

    @classmethod
    def through(cls, track: Track, clock: Clock, scale: np.ndarray, chosen: np.ndarray) -> "Flat":
        noise = judge_noise(replace(track.poses, xy=chosen), scale, clock)
        return cls(track, clock, scale, noise, chosen, smooth(chosen, noise, scale, clock))

    def only(self, rows: np.ndarray) -> "Flat":
        track = Track(self.track.poses[rows], None if self.track.rivals is None else self.track.rivals[rows])
        noise = Noise(self.noise.white[rows], self.noise.lasting[rows])
        clock = Clock.of(self.clock.seconds[rows])
        return Flat(track, clock, self.scale[rows], noise, self.chosen[rows], self.smoothed[rows])

    def finished(self, xy: np.ndarray, conditions: Conditions) -> Poses:
        """The poses with their estimated points at `xy` (N, L, 2), marked where they were bridged and not seen."""
        poses = self.track.poses
        moved = self.track.movable & np.isfinite(xy[..., 0])
        reach = np.maximum(_FAR_OFF, 4 * self.noise.white) * self.scale[:, None]
        near = np.linalg.norm(xy - self.chosen, axis=-1) < reach
        seen = near & ~(poses.confidence < _SURE_ENOUGH) & (poses.visibility != Visibility.OCCLUDED)
        visibility = np.where(seen, Visibility.VISIBLE, Visibility.OCCLUDED)
        for camera, rows in conditions.cameras(poses.frame):
            beyond = ((xy[rows] < -0.5) | (xy[rows] > (camera.width - 0.5, camera.height - 0.5))).any(-1)
            visibility[rows] = np.where(beyond, Visibility.OUTSIDE, visibility[rows])
        return replace(
            poses,
            xy=np.where(moved[..., None], xy, poses.xy),
            xyz=np.full(poses.xyz.shape, np.nan),
            confidence=np.where(moved & ~near, 0, poses.confidence),
            visibility=np.where(moved, visibility, poses.visibility).astype(np.uint8),
            origin=np.where(moved, np.uint8(Origin.ESTIMATED), poses.origin),
        )


def flatten(track: Track, stills: bool = False) -> Flat:
    track = track if stills else track.bridged()
    clock = Clock.of(track.poses.time, stills)
    scale = units_per_metre(track.poses.xy, clock)
    track = settle_sides(track, scale, clock)
    return Flat.through(track, clock, scale, choose_peaks(track, scale, clock))
