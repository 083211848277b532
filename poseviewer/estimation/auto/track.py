"""One person's evidence over time, in a form small enough to keep for minutes of video."""

from dataclasses import dataclass, replace

import numpy as np

from poseviewer.estimation.auto.clock import LONGEST_GAP, Clock
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.kernels import kernel
from poseviewer.voting.vote_maps import VoteMaps

RIVALS = 3
# A peak this many cells from the chosen place is that place, not a rival.
_SAME_PEAK = 2.5
_MOST_BRIDGED_FRAMES = 500
# The diagonal of a person's landmarks, in metres.
_EXTENT = 1.55
# How long a detector's mistake lasts, in seconds, and so how far a correction carries.
_MISTAKE_LASTS = 0.12


@dataclass(frozen=True, eq=False)
class Track:
    """Points that are not `ESTIMATED` are someone's labels, and come out as they went in."""

    poses: Poses
    rivals: np.ndarray | None = None  # (N, L, RIVALS, 3): other peaks' x, y and height over the chosen place's

    @property
    def person(self) -> int:
        return int(self.poses.person[0])

    @property
    def movable(self) -> np.ndarray:
        return np.isin(self.poses.origin, (Origin.ESTIMATED, Origin.NONE))

    def on_frames(self, frames: np.ndarray, seconds: np.ndarray, person: int) -> "Track":
        """The same evidence among more frames, the others being empty."""
        old = self.poses
        rows = np.searchsorted(frames, old.frame)
        poses = Poses.create(old.skeleton, frames, person, time=seconds)
        for column in ("time", "xy", "xyz", "confidence", "visibility", "origin"):
            getattr(poses, column)[rows] = getattr(old, column)
        if self.rivals is None:
            return Track(poses)
        rivals = np.full((len(frames), *self.rivals.shape[1:]), np.nan, np.float32)
        rivals[rows] = self.rivals
        return Track(poses, rivals)

    def bridged(self) -> "Track":
        """With an empty row for every frame of a short gap."""
        frame, time = self.poses.frame, self.poses.time
        missing = np.diff(frame) - 1
        gaps = np.flatnonzero((missing > 0) & (missing <= _MOST_BRIDGED_FRAMES) & (np.diff(time) <= LONGEST_GAP))
        if not len(gaps):
            return self
        frames = np.sort(np.concatenate([frame, *(np.arange(frame[gap] + 1, frame[gap + 1]) for gap in gaps)]))
        return self.on_frames(frames, np.interp(frames, frame, time), self.person)

    def with_labels(self, labels: Poses, stills: bool = False) -> "Track":
        """Confirmed labels replace what was detected, and draw the frames around them along.

        Tracked points replace detections that are less sure. `labels` are of the same person and skeleton, with times.
        """
        if not len(labels):
            return self
        frames, first = np.unique(np.concatenate([self.poses.frame, labels.frame]), return_index=True)
        track = self.on_frames(frames, np.concatenate([self.poses.time, labels.time])[first], labels.person[0])
        poses, given = track.poses, Track(labels).on_frames(frames, track.poses.time, labels.person[0]).poses
        surer = (given.origin == Origin.TRACKED) & ~(given.confidence < poses.confidence)
        surer &= np.isfinite(given.xy[..., 0]) & track.movable
        poses.xy[surer], poses.origin[surer] = given.xy[surer], Origin.ESTIMATED
        poses.confidence[surer] = np.nan_to_num(given.confidence[surer], nan=0.9)

        confirmed = given.confirmed
        if not stills:
            _carry_corrections(poses, np.where(confirmed[..., None], given.xy - poses.xy, np.nan), track.movable)
        for column in ("xy", "confidence", "visibility", "origin"):
            getattr(poses, column)[confirmed] = getattr(given, column)[confirmed]
        if track.rivals is not None:
            track.rivals[confirmed] = np.nan
        return track


def _carry_corrections(poses: Poses, corrections: np.ndarray, movable: np.ndarray) -> None:
    """Shift each detected point by the corrections (N, L, 2) on either side of it, the less the farther they are."""
    for landmark in np.flatnonzero(np.isfinite(corrections[..., 0]).any(0)):
        rows = np.flatnonzero(np.isfinite(corrections[:, landmark, 0]))
        after = np.searchsorted(poses.time[rows], poses.time)
        nearest = rows[np.clip([after - 1, after], 0, len(rows) - 1)]
        weights = np.exp(-0.5 * ((poses.time[nearest] - poses.time) / _MISTAKE_LASTS) ** 2)
        weights[0] *= nearest[0] != nearest[1]
        # A neighbour that lies nearer the label than the corrected point did has made less of the mistake.
        shifts, xy = corrections[nearest, landmark], poses.xy[:, landmark]
        still_off = ((xy[nearest] + shifts - xy) * shifts).sum(-1) / np.maximum((shifts**2).sum(-1), 1e-9)
        shares = weights * np.clip(np.nan_to_num(still_off), 0, 1) / np.maximum(weights.sum(0), 1)
        xy += movable[:, landmark, None] * (shares[..., None] * shifts).sum(0)


def unseen(poses: Poses) -> Poses:
    """Without the points that an earlier run only bridged, which are not evidence."""
    guessed = (poses.origin == Origin.ESTIMATED) & (poses.visibility != Visibility.VISIBLE) & (poses.confidence == 0)
    return replace(
        poses,
        xy=np.where(guessed[..., None], np.nan, poses.xy),
        origin=np.where(guessed, np.uint8(Origin.NONE), poses.origin),
    )


def units_per_metre(xy: np.ndarray, clock: Clock) -> np.ndarray:
    """Roughly how large (N,) a metre at the person is among the points (N, L, 2), judged by their extent."""
    extent = np.linalg.norm(np.fmax.reduce(xy, 1) - np.fmin.reduce(xy, 1), axis=-1)
    known = extent > 0
    if not known.any():
        return np.full(len(xy), 200.0)
    # High powers favour the moments at which the person is stretched out and wholly seen.
    typical = np.median(extent[known])
    steady = (
        typical
        * np.maximum(clock.average(np.where(known, np.minimum(extent / typical, 10), np.nan) ** 4, 1.0), 1e-8) ** 0.25
    )
    return np.nan_to_num(steady, nan=typical) / _EXTENT


def rival_peaks(maps: VoteMaps, xy: np.ndarray) -> np.ndarray:
    """The strongest peaks (L, RIVALS, 3) of the maps away from the chosen places (L, 2); NaN where there are fewer."""
    peaks = np.zeros((len(xy), RIVALS, 3), np.float32)
    _rival_peaks(np.ascontiguousarray(maps.density, np.float32), np.ascontiguousarray(maps.to_cells(xy), float), peaks)
    peaks[..., :2] = maps.to_pixels(peaks[..., :2])
    peaks[~(peaks[..., 2] > 0)] = np.nan
    return peaks


@kernel
def _rival_peaks(density: np.ndarray, chosen: np.ndarray, peaks: np.ndarray) -> None:
    """Fill peaks (L, RIVALS, 3) with the column, row and height of local maxima of density (L, rows, columns).

    Heights are over the top of the map. Maxima near chosen (L, 2) are left out.
    """
    for landmark in range(len(density)):
        plane, top = density[landmark], np.float32(0)
        for row in range(plane.shape[0]):
            for column in range(plane.shape[1]):
                top = max(top, plane[row, column])
        for row in range(1, plane.shape[0] - 1):
            for column in range(1, plane.shape[1] - 1):
                value = plane[row, column]
                if (
                    value <= 0.05 * top
                    or np.hypot(column - chosen[landmark, 0], row - chosen[landmark, 1]) < _SAME_PEAK
                ):
                    continue
                left, right = plane[row, column - 1], plane[row, column + 1]
                above, below = plane[row - 1, column], plane[row + 1, column]
                if value <= max(left, above) or value < max(right, below):
                    continue
                weakest = 0
                for slot in range(peaks.shape[1]):
                    if peaks[landmark, slot, 2] < peaks[landmark, weakest, 2]:
                        weakest = slot
                if value / top > peaks[landmark, weakest, 2]:
                    peaks[landmark, weakest, 0] = column + (right - left) / (2 * (2 * value - left - right))
                    peaks[landmark, weakest, 1] = row + (below - above) / (2 * (2 * value - above - below))
                    peaks[landmark, weakest, 2] = value / top
