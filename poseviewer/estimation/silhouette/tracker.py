"""Track one person before a still camera from their silhouette, streaming the poses as they become final."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import NamedTuple

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY, DEFAULT_HEIGHT_MM
from poseviewer.estimation.silhouette.belief import Belief
from poseviewer.estimation.silhouette.evidence import Evidence, pick_person, with_travel
from poseviewer.estimation.silhouette.filtering import Filter
from poseviewer.estimation.silhouette.foreground import Foreground, small_frames, widened
from poseviewer.estimation.silhouette.hindsight import follow
from poseviewer.estimation.silhouette.model import SilhouetteModel, load_silhouette_model
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress

_FRAMES_AHEAD = 6
_CONTEXT_SECONDS = 1.5
_FEWEST_FRAMES = 10
_LOWEST_FPS = 5


class Stretch(NamedTuple):
    poses: Poses
    frames: range
    beliefs: list[Belief]  # one for each frame


def track_silhouette(
    media: Media,
    camera: Camera,
    *,
    model: SilhouetteModel | StrPath | None = None,
    height_mm: float | None = None,
    frames: range | None = None,
    seed: int = 0,
    warn: Callable[[str], None] | None = None,
    progress: Progress = SILENT,
) -> Iterator[Stretch]:
    """Yield consecutive stretches of `frames`. Where no pose that the model knows fits, a frame gets none."""
    model = load_silhouette_model(model)
    wanted = range(len(media)) if frames is None else frames
    missed = unknown = crowded = 0
    for beliefs in silhouette_beliefs(media, camera, model, wanted, seed, progress):
        covered = range(beliefs[0].evidence.frame, beliefs[-1].evidence.frame + 1)
        missed += sum(belief.xyz is None for belief in beliefs)
        unknown += sum(belief.xyz is None and belief.evidence.fit > -np.inf for belief in beliefs)
        crowded += sum(belief.evidence.crowded for belief in beliefs)
        yield Stretch(poses_of(beliefs, height_mm), covered, beliefs)
    if missed == len(wanted):
        if unknown:
            cause = "no silhouette is that of a whole person in a pose that the model knows"
            raise InputError(f"{cause}; someone who never leaves their place in the picture has none", media.path)
        raise InputError("nobody moves in front of the background, so there is no silhouette", media.path)
    if warn and crowded >= _FEWEST_FRAMES:
        warn("Several people are in view. The silhouette method follows one, and may change over where they meet.")
    if warn and unknown:
        warn(
            f"{unknown} of {len(wanted)} frames have no pose: their silhouette is cut off, "
            "or is not a movement that the silhouette model knows."
        )


def silhouette_beliefs(
    media: Media, camera: Camera, model: SilhouetteModel, frames: range, seed: int = 0, progress: Progress = SILENT
) -> Iterator[list[Belief]]:
    """The beliefs about `frames`, some at a time. The filter also sees a little before and after them."""
    if len(media) < _FEWEST_FRAMES:
        raise InputError(f"the silhouette method needs a video of at least {_FEWEST_FRAMES} frames", media.path)
    if media.fps < _LOWEST_FPS:
        raise InputError(
            f"the silhouette method needs at least {_LOWEST_FPS} frames a second, not {media.fps:.3g}", media.path
        )
    if not frames or frames[0] < 0 or frames[-1] >= len(media):
        raise InputError(f"it has only frames 0 to {len(media) - 1}", media.path)
    foreground = Foreground.of(media, frames, progress.part(0, 0.15))
    context = widened(media, frames, _CONTEXT_SECONDS)
    pictures = small_frames(media, context)
    masks = zip(context, media.timestamps[context].tolist(), map(foreground.mask, pictures), strict=True)
    with closing(pictures), closing(_worked_ahead(pick_person(masks, camera, model))) as found:
        stream = progress.part(0.15, 1).track(with_travel(found, model), len(context), "Following the silhouette")
        for beliefs in follow(stream, camera, Filter(model, seed=seed)):
            if kept := [belief for belief in beliefs if belief.evidence.frame in frames]:
                yield kept


def _worked_ahead(stream: Iterator[Evidence]) -> Generator[Evidence, None, None]:
    """Decoding and background subtraction take about as long as the filter, so they get a thread of their own."""
    with ThreadPoolExecutor(1, "poseviewer-silhouettes") as worker:
        pending = worker.submit(lambda: list(islice(stream, _FRAMES_AHEAD)))
        while batch := pending.result():
            pending = worker.submit(lambda: list(islice(stream, _FRAMES_AHEAD)))
            yield from batch


def poses_of(beliefs: list[Belief], height_mm: float | None = None) -> Poses:
    found = [belief for belief in beliefs if belief.xyz is not None]
    if not found:
        return Poses.empty(BODY)
    camera = found[0].camera
    xyz = np.array([belief.xyz for belief in found]) * (height_mm or DEFAULT_HEIGHT_MM) / DEFAULT_HEIGHT_MM
    xy = camera.project(xyz)
    inside = ((xy > -0.5) & (xy < (camera.width - 0.5, camera.height - 0.5))).all(-1)
    seen = [[Visibility.VISIBLE if belief.particles else Visibility.OCCLUDED] for belief in found]
    return Poses.create(
        BODY,
        [belief.evidence.frame for belief in found],
        xy=xy,
        xyz=xyz,
        time=[belief.evidence.time for belief in found],
        confidence=[[belief.confidence] for belief in found],
        visibility=np.where(inside, seen, Visibility.OUTSIDE),
        origin=Origin.ESTIMATED,
    )
