"""Which frames are fit for a training set, and which of them are kept for validation."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

import numpy as np

from poseviewer.formats.label_file import LabelFile
from poseviewer.labels.overview import DOUBTFUL_BELOW
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.tracking import checks

INCOMPLETE = "where someone is not fully labelled"
DOUBTFUL = "with a doubtful point"
SKIPPED = "by the stride"
# With fewer videos than this, one of them is too large or too odd a share for validation.
_ENOUGH_VIDEOS = 5


@dataclass
class Clip:
    """One video's poses. `others` are people known to be there, and `disputed` and `done` what a review left."""

    name: str
    file: LabelFile
    open: Callable[[], Media]
    is_video: bool
    others: Collection[tuple[int, int]] = ()
    disputed: Collection[int] = ()
    done: Collection[tuple[int, int]] = ()
    frames: list[int] = field(default_factory=list)  # those chosen

    @property
    def labels(self) -> Poses:
        """Without estimates, and without copies, which are only a guess to start from."""
        poses = self.file.poses
        kept = poses.confirmed | (poses.origin == Origin.TRACKED)
        labels = replace(
            poses,
            xy=np.where(kept[..., None], poses.xy, np.nan),
            xyz=np.full_like(poses.xyz, np.nan),
            confidence=np.where(kept, poses.confidence, np.nan),
            visibility=poses.visibility * kept,
            origin=poses.origin * kept,
        )
        return labels[kept.any(1)]


def choose_frames(clips: list[Clip], stride: int, everything: bool) -> Counter[str]:
    """Set each clip's `frames`. Returns how many labelled frames were left out, by reason."""
    labels = [clip.labels for clip in clips]
    # A landmark that nobody ever labels is not asked for.
    wanted = np.any([poses.exists.any(0) for poses in labels], axis=0)
    left_out: Counter[str] = Counter()
    for clip, poses in zip(clips, labels, strict=True):
        frames = np.unique(poses.frame[np.isfinite(poses.xy[..., 0]).any(1)])
        for reason, unfit in () if everything else ((INCOMPLETE, _incomplete), (DOUBTFUL, _doubtful)):
            fit = frames[~np.isin(frames, unfit(clip, poses, wanted))]
            left_out[reason] += len(frames) - len(fit)
            frames = fit
        clip.frames = []
        for frame in frames.tolist():
            if not clip.frames or frame - clip.frames[-1] >= stride:
                clip.frames.append(frame)
        left_out[SKIPPED] += len(frames) - len(clip.frames)
    return +left_out


def _incomplete(clip: Clip, labels: Poses, wanted: np.ndarray) -> list[int]:
    """A network learns that an unlabelled person is background. Someone seen before and after a frame is in it."""
    complete = labels[np.flatnonzero(labels.exists[:, wanted].all(1))]
    finished = {*zip(complete.frame.tolist(), complete.person.tolist(), strict=True)}
    present = {*zip(clip.file.poses.frame.tolist(), clip.file.poses.person.tolist(), strict=True), *clip.others}
    frames = np.unique(labels.frame)
    for own in map(labels.of_person, labels.people if clip.is_video else ()):
        left = (own.visibility == Visibility.OUTSIDE)[:, wanted].all(1)
        between = frames[(frames > own.frame[0]) & (frames < own.frame[-1])]
        between = between[~left[np.searchsorted(own.frame, between, "right") - 1]]
        present.update((frame, int(own.person[0])) for frame in between.tolist())
    return [frame for frame, _ in present - finished]


def _doubtful(clip: Clip, labels: Poses, wanted: np.ndarray) -> list[int]:
    """Frames with a disputed point, a tracked one that is unsure, or anything else that the review list would show."""
    unsure = labels[((labels.origin == Origin.TRACKED) & ~(labels.confidence >= DOUBTFUL_BELOW)).any(1)]
    poses = [*zip(unsure.frame.tolist(), unsure.person.tolist(), strict=True)]
    if clip.is_video:
        findings = checks.review(labels, None, clip.file.pixel_aspect, len(labels), clip.done)
        poses += [(frame, f.person) for f in findings if f.kind != "lost" for frame in f.frames]
    return [*(frame for frame, person in poses if (frame, person) not in clip.done), *clip.disputed]


def validation_frames(clips: list[Clip], share: float, split: str) -> list[set[int]]:
    """For each clip. Neighbouring frames are near copies, so whole videos are held out, or the end of each."""
    used = [clip for clip in clips if clip.frames]
    if split == "time" or (split == "auto" and len(used) < _ENOUGH_VIDEOS):
        sizes = [min(max(round(share * len(c.frames)), share > 0), len(c.frames) - 1) for c in clips]
        return [{*clip.frames[len(clip.frames) - size :]} for clip, size in zip(clips, sizes, strict=True)]
    if len(used) < 2 and share:
        raise InputError("a split by video needs two videos with usable frames; split by time")
    wanted, held, count = share * sum(len(clip.frames) for clip in used), [], 0
    for clip in reversed(used[1:]):
        if abs(count + len(clip.frames) - wanted) < abs(count - wanted):
            held.append(clip)
            count += len(clip.frames)
    held = held or [min(used, key=lambda clip: len(clip.frames))] * (share > 0)
    return [{*clip.frames} if any(clip is other for other in held) else set() for clip in clips]
