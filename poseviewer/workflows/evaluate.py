"""Measuring votes, methods and files of results against labels, which are never evidence."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.estimation.conditions import Heights
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.label_file import LabelFile, has_only_3d
from poseviewer.formats.matching import match_pictures
from poseviewer.formats.registry import load_one_video, poses_for
from poseviewer.formats.text import reading
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Poses
from poseviewer.labels.remap import to_skeleton
from poseviewer.media.opening import open_video
from poseviewer.media.source import Media
from poseviewer.priors.prior import KINDS, load_prior
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.model import Model
from poseviewer.voting.source import VoteSource
from poseviewer.voting.sources import load_source
from poseviewer.voting.strategies import STRATEGIES, Strategy, strategy_named
from poseviewer.voting.training import feature_types
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.evaluation.pose_errors import as_reference, compare, heights
from poseviewer.workflows.evaluation.report import Evaluation
from poseviewer.workflows.evaluation.vote_scores import score_votes
from poseviewer.workflows.inspection import trained_model
from poseviewer.workflows.solving import check_method

_NEAR_COPY_SECONDS = 0.2
_MAKE_TRUTH = "`poseviewer truth` brings motion capture to a video's frames"


class Method(NamedTuple):
    """One way of estimating."""

    method: str = "auto"
    prior: StrPath = "examples"
    strategy: str | None = None  # None is the source's best
    silhouette_model: StrPath | None = None  # for that method; None is the built-in one

    @property
    def title(self) -> str:
        prior = self.prior if self.prior in KINDS else Path(self.prior).name
        return ", ".join(
            [self.method, *[str(prior)] * (prior != "examples"), *[str(self.strategy).upper()] * bool(self.strategy)]
        )


def evaluate(
    media: Media | StrPath,
    truth: Poses | StrPath,
    *,
    model: VoteSource | StrPath | list[StrPath] | None = None,
    features: str | Iterable[str] = (),
    strategies: Iterable[Strategy | str] = tuple(STRATEGIES),
    methods: Iterable[Method | str] = ("auto",),
    true_boxes: bool = False,
    stills: bool = False,
    every: int = 1,
    frames: range | None = None,
    camera: Camera | StrPath | None = None,
    height_mm: Heights = None,
    fps: float | None = None,
    seed: int = 0,
    progress: Progress = SILENT,
) -> Evaluation:
    """Score the votes of each strategy, and the poses of each method, on every `every`th frame that has truth.

    The methods see nothing of the truth, except its boxes if `true_boxes` is set. Frames that the model was trained
    on are left out, with a warning, unless there are no others.
    """
    chosen = [strategy_named(strategy) for strategy in strategies]
    ways = [Method(check_method(way)) if isinstance(way, str) else way for way in methods]
    priors = [load_prior(way.prior) for way in ways]
    source = load_source(model) if model is None or isinstance(model, str | PathLike | list) else model
    if features:
        if not isinstance(source, Model):
            raise InputError("only a trained model has feature types to choose from")
        source = source.only(feature_types(features))
    with ExitStack() as opened:
        if not isinstance(media, Media) or fps:
            media = opened.enter_context(open_video(media.path if isinstance(media, Media) else media, fps))
        if camera is not None and not isinstance(camera, Camera):
            camera = load_camera(camera, size=media.size())
        reference = read_reference(truth, media)
        if frames and not len(reference := reference.between(frames.start, frames.stop)):
            raise InputError(f"there is nothing to compare with in frames {frames.start} to {frames.stop - 1}")
        if not to_skeleton(reference, source.skeleton).exists.any():
            raise InputError("none of its landmarks is one of the model's", _path_of(truth))
        unseen, warnings = withhold_trained(np.unique(reference.frame), media, source, stills)
        scored = np.isin(reference.frame, unseen[::every])

        steps = np.linspace(0, 1, len(ways) + bool(chosen) + 1).tolist()
        evaluation = Evaluation(warnings=warnings)
        if chosen:
            sizes = heights(reference, stills)[scored]
            evaluation.votes.update(
                score_votes(source, media, reference[scored], sizes, chosen, progress.part(*steps[:2]))
            )
        boxed = to_skeleton(reference[scored] if stills else reference, source.skeleton)
        for index, (way, prior) in enumerate(zip(ways, priors, strict=True), bool(chosen)):
            result = estimate(
                media,
                model=way.silhouette_model if way.method == "silhouette" else source,
                boxes=boxes_around(boxed) if true_boxes else None,
                camera=camera,
                height_mm=height_mm,
                strategy=way.strategy,
                method=way.method,
                prior=prior,
                stills=stills,
                frames=range(int(reference.frame[0]), int(reference.frame[-1]) + 1),
                seed=seed,
                progress=progress.part(*steps[index : index + 2]),
            )
            evaluation.poses[way.title] = compare(result.poses, reference, stills)[scored]
            warnings += [text for text in result.warnings if text not in warnings]
        return evaluation


def evaluate_results(
    results: Mapping[str, Poses | StrPath] | Sequence[StrPath], truth: Poses | StrPath, *, stills: bool = False
) -> Evaluation:
    """Score poses that exist already, from any tool. What they were trained on or helped by cannot be known here."""
    truth_file = _label_file(truth)
    reference = _comparable(truth_file.poses, truth)
    if not isinstance(results, Mapping):
        short = len({Path(path).name for path in results}) == len(results)
        results = {Path(path).name if short else str(path): path for path in results}
    evaluation = Evaluation()
    for name, result in results.items():
        file = _label_file(result)
        with reading(name, "a label file"):
            poses = match_pictures(file, truth_file).poses
            if has_only_3d(poses) or has_only_3d(reference):
                _check_same_rate(poses, reference)
                evaluation.warnings.append(
                    f"{name} and the reference may not share their axes, and then only the aligned error counts."
                )
            evaluation.poses[name] = compare(poses, reference, stills)
        if absent := int((~np.isin(np.unique(reference.frame), poses.frame)).sum()):
            evaluation.warnings.append(
                f"{name} has nobody in {absent} of the reference's frames, which count as wrong."
            )
    return evaluation


def _label_file(given: Poses | StrPath) -> LabelFile:
    return LabelFile(given) if isinstance(given, Poses) else load_one_video(given)


def _check_same_rate(poses: Poses, reference: Poses) -> None:
    """Frames are paired by number, and motion capture seldom counts them as a video does."""
    rates = [np.ptp(p.frame) / np.ptp(p.time) for p in (poses, reference) if len(p) and np.ptp(p.time) > 0]
    if len(rates) == 2 and abs(rates[0] / rates[1] - 1) > 0.01:
        raise InputError(f"it has {rates[0]:.4g} frames a second and the reference {rates[1]:.4g}; {_MAKE_TRUTH}")


def read_reference(truth: Poses | StrPath, media: Media) -> Poses:
    poses = _comparable(poses_for(truth, media), truth)
    if has_only_3d(poses):
        raise InputError(f"it holds only 3D; {_MAKE_TRUTH}", _path_of(truth))
    return poses


def _comparable(poses: Poses, source: Poses | StrPath) -> Poses:
    if not len(reference := as_reference(poses)):
        raise InputError("there are no points to compare with", _path_of(source))
    if not (np.isfinite(reference.xyz).any() or np.isfinite(heights(reference, stills=True)).any()):
        raise InputError("no pose has enough points to tell the height that errors are measured in", _path_of(source))
    return reference


def _path_of(given: Poses | StrPath) -> StrPath | None:
    return None if isinstance(given, Poses) else given


def withhold_trained(
    frames: np.ndarray, media: Media, source: VoteSource, stills: bool
) -> tuple[np.ndarray, list[str]]:
    """The frames that may fairly be scored, and what the user should know about the rest."""
    model = trained_model(source)
    trained = np.array(model.trained_on.get(media.fingerprint, []) if model else [], int)
    unseen, name = np.setdiff1d(frames, trained), media.path.name
    if not len(unseen):
        return frames, [f"The model was trained on every test frame of {name}, so its figures are far too good."]
    warnings = []
    if count := len(frames) - len(unseen):
        warnings.append(
            f"The model was trained on {count} of the {len(frames)} test frames of {name}. They are left out."
        )
    if len(trained) and not stills:
        known, times = np.sort(media.timestamps[trained]), media.timestamps[unseen]
        near = np.searchsorted(known, times - _NEAR_COPY_SECONDS) < np.searchsorted(known, times + _NEAR_COPY_SECONDS)
        if near.any():
            warnings.append(
                f"{near.sum()} test frames of {name} lie within {_NEAR_COPY_SECONDS} s of a training frame and are "
                "near copies of it. Expect less on other videos."
            )
    return unseen, warnings
