"""Training a model on labelled clips and projects."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from poseviewer.body.box import Box
from poseviewer.formats.registry import load_poses
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import Project
from poseviewer.labels.remap import to_skeleton
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.codebook import Codebook
from poseviewer.voting.examples import outlines, trusted_points
from poseviewer.voting.ism import Ism, IsmOptions
from poseviewer.voting.model import Model, load_model
from poseviewer.voting.training import DEFAULT_FEATURES, LabelledFrame, feature_types, train_model
from poseviewer.workflows.head_start import head_start

MOST_EXAMPLES = 20_000  # more are thinned out evenly, since memory grows with them and accuracy no longer does


class _Clip(NamedTuple):
    media: Media
    poses: Poses
    source: StrPath | None  # the file to name in an error
    given: bool  # as a label file, not as part of a project


def train(
    clips: Iterable[tuple[Media | StrPath, Poses | StrPath]] = (),
    projects: Iterable[Project | StrPath] = (),
    *,
    features: str | Iterable[str] = DEFAULT_FEATURES,
    words: int | None = None,
    codebook: Codebook | Model | StrPath | None = None,
    soft: bool | None = None,
    upright: bool | None = None,
    extended: bool | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Model:
    """Learn from (media, labels) pairs and from the labels of projects; `Model.save` writes the result.

    Manual, accepted and confidently tracked points are used. The skeleton is that of the first labels, and the others
    are mapped onto it. `words`, `codebook`, `soft`, `upright` and `extended` are `IsmOptions`, for SURF and SIFT.
    """
    kinds = feature_types(features)
    switches: dict[str, Any] = {"soft": soft, "upright": upright, "extended": extended}
    options = IsmOptions(words, _codebook(codebook, kinds), **{k: v for k, v in switches.items() if v is not None})
    with ExitStack() as opened:
        material = [*(_open_clip(*pair, opened) for pair in clips)]
        for project in projects:
            material += _project_clips(project, opened)
        if not material:
            raise InputError("there is nothing to train on: label a few frames first")
        skeleton = material[0].poses.skeleton
        material = [clip._replace(poses=to_skeleton(clip.poses, skeleton)) for clip in material]
        labels = [trusted_points(clip.poses, or_estimates=clip.given) for clip in material]
        whole = outlines(np.concatenate(labels))
        usable = np.isfinite(whole).any((1, 2))
        rows = np.flatnonzero(usable)
        usable[:] = False
        usable[rows[np.linspace(0, len(rows) - 1, min(len(rows), MOST_EXAMPLES)).round().astype(int)]] = True
        ends = np.cumsum([len(xy) for xy in labels])[:-1]
        parts = list(zip(material, labels, np.split(whole, ends), np.split(usable, ends), strict=True))
        trained_on: dict[str, set[int]] = {}
        for clip, xy, _, used in parts:
            if (clip.given and len(rows) <= MOST_EXAMPLES and not used.any()) or not len(rows):
                raise InputError(_NOTHING_USABLE, clip.source)
            _check_fits(clip, xy, used)
            trained_on.setdefault(clip.media.fingerprint, set()).update(clip.poses.frame[used].tolist())
        examples = int(usable.sum())
        copies = copies_for(examples)
        start = head_start(skeleton, copies, seed, progress.part(0, 0.06)) if "dense" in kinds else None
        with closing(frame for part in parts for frame in _labelled_frames(*part)) as frames:
            model = train_model(
                skeleton,
                frames,
                examples,
                kinds,
                options,
                copies,
                seed=seed,
                progress=progress.part(0.06, 1),
                start=start,
            )
    return replace(model, trained_on={key: sorted(frames) for key, frames in trained_on.items() if frames})


_NOTHING_USABLE = (
    "there is no pose to learn from: one needs at least three of the skeleton's points, in pixels, that are manual, "
    "accepted or confidently tracked"
)


def copies_for(examples: int) -> int:
    """Few labels hold less to learn, so they train sooner."""
    return round(np.interp(examples, (0, 100, 1000, 10_000), (1500, 2800, 4800, 16_000)))


def _codebook(source: Codebook | Model | StrPath | None, kinds: list[str]) -> Codebook | None:
    if source is None or isinstance(source, Codebook):
        return source
    model = source if isinstance(source, Model) else load_model(source)
    for kind in kinds:
        if isinstance(ism := model.shape_models.get(kind), Ism):
            return ism.codebook
    raise InputError("the model has no codebook for the chosen features", None if isinstance(source, Model) else source)


def _open_clip(media: Media | StrPath, labels: Poses | StrPath, opened: ExitStack) -> _Clip:
    if not isinstance(media, Media):
        media = opened.enter_context(open_video(media))
    if isinstance(labels, Poses):
        return _Clip(media, labels, None, True)
    return _Clip(media, load_poses(labels, media), labels, True)


def _project_clips(project: Project | StrPath, opened: ExitStack) -> list[_Clip]:
    """Only the labels: reference truth is never evidence, and results are the model's own guesses."""
    if not isinstance(project, Project):
        project = opened.enter_context(Project.open(project, read_only=True))
    labelled = [(video, poses) for video in project.videos.ids if len(poses := project.read(video))]
    return [_Clip(opened.enter_context(project.videos.open(v)), poses, project.path, False) for v, poses in labelled]


def _check_fits(clip: _Clip, xy: np.ndarray, used: np.ndarray) -> None:
    """Labels of another video would train without complaint, and give a useless model."""
    if not used.any():
        return
    frames, name = clip.poses.frame[used], clip.media.path.name
    if frames.min() < 0 or frames.max() >= len(clip.media):
        raise InputError(f"it labels frame {frames.max()}, but {name} ends at frame {len(clip.media) - 1}", clip.source)
    some = np.flatnonzero(used)[:: -(-len(frames) // 20)]
    sizes = np.array([clip.media.size(frame) for frame in clip.poses.frame[some].tolist()])
    inside = ((xy[some] >= -1) & (xy[some] <= sizes[:, None])).all(-1)
    if inside.sum() < 0.5 * np.isfinite(xy[some, :, 0]).sum():
        raise InputError(f"most of its points lie outside the picture of {name}; is it for another size?", clip.source)


def _labelled_frames(clip: _Clip, xy: np.ndarray, whole: np.ndarray, used: np.ndarray) -> Iterator[LabelledFrame]:
    wanted = np.unique(clip.poses.frame[used])
    for frame, image in _read(clip.media, wanted):
        rows = range(*np.searchsorted(clip.poses.frame, (frame, frame + 1)))
        others = [box for row in rows if not used[row] and (box := Box.around(clip.poses.xy[row]))]
        yield LabelledFrame(image, [(xy[row], whole[row]) for row in rows if used[row]], others)


def _read(media: Media, wanted: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Stream the frames, by runs at an even step, so that no others are converted and the cache stays as it is."""
    frames = wanted.tolist()
    first = 0
    while first < len(frames):
        last = min(first + 1, len(frames) - 1)
        step = max(frames[last] - frames[first], 1)
        while last + 1 < len(frames) and frames[last + 1] - frames[last] == step:
            last += 1
        yield from zip(frames[first : last + 1], media.frames(frames[first], frames[last] + 1, step), strict=True)
        first = last + 1
