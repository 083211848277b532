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
from poseviewer.tracking.stretches import KEY_ORIGINS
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
    path, poses = (None, labels) if isinstance(labels, Poses) else (labels, load_poses(labels))
    names = poses.skeleton.landmarks
    if unknown := [name for name in landmarks or () if name not in names]:
        raise InputError(f"there is no landmark {unknown[0]!r}; the skeleton has {', '.join(names)}", path)
    if absent := sorted(set(people or ()) - set(poses.people)):
        raise InputError(f"person {absent[0]} has no labels", path)
    is_key = np.isin(poses.origin, KEY_ORIGINS)
    if not (is_key & np.isfinite(poses.xy[..., 0])).any():
        raise InputError("there is no manual or accepted 2D point to track from", path)
    chosen = [names.index(name) for name in landmarks] if landmarks else None
    with nullcontext(media) if isinstance(media, Media) else open_video(media, fps) as video:
        propagator = Propagator(video, flow, _source(model))
        tracked = propagator.propagate(poses, direction, people or None, chosen, progress=progress)
        kept = is_key | (poses.visibility == Visibility.OUTSIDE)
        merged = overlay(poses, tracked, replace(poses, origin=np.where(kept, poses.origin, Origin.NONE)))
        return replace(merged, time=video.timestamps[merged.frame])


def _source(model: VoteSource | StrPath | None) -> VoteSource | None:
    if isinstance(model, str | PathLike):
        from poseviewer.voting.sources import load_source

        return load_source(model)
    return model
