"""Compiling kernels before their first use. Numba keeps them on disk, so this is needed once for each install."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor, as_completed

from poseviewer.body.skeleton import BODY
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Poses
from poseviewer.media.opening import open_video
from poseviewer.support.parallel import THREADS
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.model import builtin_model
from poseviewer.voting.strategies import STRATEGIES
from poseviewer.voting.training import LabelledFrame, train_model
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.head_start import head_start
from poseviewer.workflows.inspection import Inspection, Question
from poseviewer.workflows.lift import lift
from poseviewer.workflows.propagate import propagate
from poseviewer.workflows.sample import sample_video

_FRAMES, _COPIES = 6, 32


def warm_up(progress: Progress = SILENT) -> None:
    """Run each feature on a few frames of the sample, in several processes: each compiles one kernel at a time."""
    features = (_train, _search, _inspect, _estimate, _propagate)
    with ProcessPoolExecutor(min(THREADS, len(features)), multiprocessing.get_context("spawn")) as pool:
        for finished in progress.track(as_completed([pool.submit(feature) for feature in features]), len(features)):
            finished.result()


def _poses() -> Poses:
    return load_landmark_csv(sample_video().with_name("truth.csv")).between(0, _FRAMES)


def _search() -> None:
    lift(_poses().at(0), method="pso")
    lift(_poses())


def _inspect() -> None:
    poses = _poses()
    with open_video(sample_video()) as video:
        inspection = Inspection(builtin_model(), video[0], boxes_around(poses)[0][0], poses.xy[0])
        for kind in inspection.shape_models:
            for strategy in STRATEGIES:
                inspection.tallies(Question(kind, strategy), [0])


def _estimate() -> None:
    estimate(sample_video(), model=builtin_model(), frames=range(_FRAMES))


def _train() -> None:
    xy = _poses().xy[0]
    with open_video(sample_video()) as video:
        frames = [LabelledFrame(video[0], [(xy, xy)])]
    train_model(BODY, frames, 1, copies=_COPIES, start=head_start(BODY, _COPIES, 0))


def _propagate() -> None:
    poses = _poses()
    propagate(sample_video(), poses[poses.frame % (_FRAMES - 1) == 0], direction="between")
