"""A model's or the network's detections as evidence for propagation.

A detector does not drift, but it has its own idea of where a hip is and may mix up left and right. So it is compared
with the user's keys: what it gets wrong there is taken off in between, and counts against it.
"""

from typing import NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.mapping import map_points
from poseviewer.media.cache import ByteCache
from poseviewer.support.parallel import parallel_stream
from poseviewer.support.progress import Progress
from poseviewer.tracking.flow import Flow
from poseviewer.tracking.solving import Positions
from poseviewer.tracking.stretches import Stretch
from poseviewer.voting.source import VoteSource

_CACHE_BYTES = 32 * 2**20
_SAME_PLACE = 0.6  # the overlap of boxes from which an earlier detection is used again

# Standard deviations, as shares of the person's height.
_FLOOR, _PER_DOUBT, _PER_OFFSET, _PER_OFFSET_CHANGE = 0.009, 0.035, 0.15, 0.2
_UNCOMPARED = 0.05
_HABIT = 0.08  # an offset much beyond this is a blunder at the key, and no habit of the detector


class _Seen(NamedTuple):
    boxes: tuple[Box, ...]
    points: np.ndarray  # (boxes, the source's landmarks, 3): x, y and confidence

    @property
    def nbytes(self) -> int:
        return self.points.nbytes + 256 * len(self.boxes)


class Detections:
    def __init__(self, source: VoteSource, flow: Flow) -> None:
        self._source, self._flow = source, flow
        self._cache: ByteCache[_Seen] = ByteCache(_CACHE_BYTES)

    def along(self, stretch: Stretch, progress: Progress, paths: np.ndarray) -> Positions:
        """What is seen around the rough `paths` (T, L, 2), in the user's own terms."""
        found = map_points(self._observe(stretch, progress, paths), self._source.skeleton, stretch.skeleton)
        xy, confidence = found[..., :2] * self._flow.stretch, found[..., 2]
        mirror = stretch.skeleton.mirror
        straight, crossed = (np.nansum(np.linalg.norm(one - paths, axis=-1), axis=1) for one in (xy, xy[:, mirror]))
        swap = crossed < 0.8 * straight
        xy[swap], confidence[swap] = xy[swap][:, mirror], confidence[swap][:, mirror]

        frames = np.arange(len(stretch))
        variance = _FLOOR**2 + _PER_DOUBT**2 * (1 - confidence) / (confidence + 0.02)
        offsets = (stretch.pins - xy) @ (1, 1j) / stretch.size
        for landmark, offset in enumerate(offsets.T):
            keys = np.flatnonzero(np.isfinite(offset))
            if not len(keys):
                variance[:, landmark] += _UNCOMPARED**2
                continue
            habit = np.interp(frames, keys, offset[keys] / (1 + abs(offset[keys] / _HABIT) ** 4))
            sides = offset[keys].take([np.searchsorted(keys, frames) - 1, np.searchsorted(keys, frames)], mode="clip")
            xy[:, landmark] += stretch.size * np.column_stack([habit.real, habit.imag])
            variance[:, landmark] += (_PER_OFFSET * np.interp(frames, keys, abs(offset[keys]))) ** 2
            variance[:, landmark] += (_PER_OFFSET_CHANGE * abs(sides[1] - sides[0])) ** 2
        return Positions(xy, variance)

    def _observe(self, stretch: Stretch, progress: Progress, paths: np.ndarray) -> np.ndarray:
        poses = map_points(paths / self._flow.stretch, stretch.skeleton, self._source.skeleton)
        found = np.full((*poses.shape[:2], 3), np.nan)
        unseen = []
        for t, pose in enumerate(poses):
            # A few points do not outline a person.
            box = Box.around(pose) if np.isfinite(pose[:, 0]).mean() > 0.6 else None
            if box and box.longest_side > 0:
                earlier = self._recall(stretch.start + t, box)
                if earlier is None:
                    unseen.append((t, box))
                else:
                    found[t] = earlier

        def look(item: tuple[int, Box, np.ndarray]) -> np.ndarray:
            t, box, image = item
            seen = self._source.observe(image, box, pose=poses[t])
            return np.column_stack([seen.xy, seen.confidence])

        pictures = ((t, box, self._flow.frames[stretch.start + t]) for t, box in unseen)
        for (t, box), points in zip(unseen, parallel_stream(look, pictures), strict=True):
            progress.check()
            found[t] = points
            boxes, before = self._cache.get(stretch.start + t) or ((), ())
            self._cache.put(stretch.start + t, _Seen((*boxes, box), np.array([*before, points])))
        return found

    def _recall(self, frame: int, box: Box) -> np.ndarray | None:
        seen, margin = self._cache.get(frame), 0.15 * box.longest_side
        if seen is None:
            return None
        overlaps = [box.padded(margin).overlap(other.padded(margin)) for other in seen.boxes]
        return seen.points[np.argmax(overlaps)] if max(overlaps) > _SAME_PLACE else None
