"""Label a few frames, and let optical flow do the rest."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike

import numpy as np

from poseviewer.formats.registry import load_poses
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.tracking.propagation import Propagator, overlay
from poseviewer.voting.source import VoteSource


def propagate(
    media: Media | StrPath,
    labels: Poses | StrPath,
    *,
    direction: str = "both",
    flow: str = "dis",
    landmarks: Sequence[str] | None = None,
    people: Sequence[int] | None = None,
    model: VoteSource | StrPath | None = None,
    fps: float | None = None,
    progress: Progress = SILENT,
) -> Poses:
    """The labels with tracked points added. Manual and accepted points and outside marks come back unchanged.

    `model`, a trained model or the network, adds its detections as evidence. `fps` applies where `media` is a path.
    """
    with nullcontext(media) if isinstance(media, Media) else open_video(media, fps) as video:
        path, poses = (None, labels) if isinstance(labels, Poses) else (labels, load_poses(labels, video))
        _check(poses, path, landmarks or (), people or ())
        chosen = [poses.skeleton.index(name) for name in landmarks] if landmarks else None
        propagator = Propagator(video, flow, _source(model))
        tracked = propagator.propagate(poses, direction, people or None, chosen, progress=progress)
        kept = poses.confirmed | (poses.visibility == Visibility.OUTSIDE)
        merged = overlay(poses, tracked, replace(poses, origin=np.where(kept, poses.origin, Origin.NONE)))
        return replace(merged, time=video.timestamps[merged.frame])


def _check(poses: Poses, path: StrPath | None, landmarks: Sequence[str], people: Sequence[int]) -> None:
    names = poses.skeleton.landmarks
    if unknown := [name for name in landmarks if name not in names]:
        raise InputError(f"there is no landmark {unknown[0]!r}; the skeleton has {', '.join(names)}", path)
    if absent := sorted(set(people) - set(poses.people)):
        raise InputError(f"person {absent[0]} has no labels", path)
    if not (poses.confirmed & np.isfinite(poses.xy[..., 0])).any():
        raise InputError("there is no manual or accepted 2D point to track from", path)


def _source(model: VoteSource | StrPath | None) -> VoteSource | None:
    if not isinstance(model, str | PathLike):
        return model
    from poseviewer.voting.sources import load_source

    return load_source(model)
