"""What every trained model starts from: an hourglass that has studied rendered figures."""

from functools import partial

import numpy as np

from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.support.progress import SILENT, Progress
from poseviewer.voting.dense_model import DenseModel
from poseviewer.voting.hourglass.learning import learn
from poseviewer.voting.hourglass.net import Hourglass
from poseviewer.voting.hourglass.tuning import HeadStart, adapted
from poseviewer.voting.model import builtin_model
from poseviewer.workflows.collages import Collages

_BATCH, _RATE = 32, 6e-3
_COPIES_A_FIGURE = 16


def pretrain(figures: int = 42_000, rooms: int = 100, steps: int = 14_000, progress: Progress = SILENT) -> Hourglass:
    """An hourglass for the 15 landmarks of the body."""
    collages = Collages.rendered(figures, rooms, progress=progress.part(0, 0.1))
    progress.update(0.1, "Learning from them")
    start = Hourglass.random(2 * len(BODY) + 1, np.random.default_rng(0))
    *inner, last = learn(start, collages.lesson, steps, _BATCH, _RATE, progress.part(0.1, 1)).matrices
    return Hourglass([*inner, last[: len(BODY)]])


def head_start(skeleton: Skeleton, copies: int, seed: int, progress: Progress = SILENT) -> HeadStart:
    """The built-in model's hourglass. Only a human skeleton has anything to rehearse."""
    dense = builtin_model().shape_models["dense"]
    assert isinstance(dense, DenseModel)
    net = adapted(dense.reader.net, BODY, skeleton)
    if not maps_onto_body(skeleton):
        return HeadStart(net)
    collages = Collages.rendered(1 + copies // _COPIES_A_FIGURE, 2, seed + 1, progress)
    return HeadStart(net, partial(collages.lesson_for, skeleton))
