"""Rebuild the built-in model from rendered figures: `python -m poseviewer.workflows.builtin_model`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY
from poseviewer.labels.poses import Poses
from poseviewer.synthetic.training_set import training_pictures
from poseviewer.voting.forest.cascade_training import CascadeSize
from poseviewer.voting.model import BUILTIN_PATH, Model
from poseviewer.voting.training import LabelledFrame, train_model

PICTURES = 1800
PICTURE_SIZE = (320, 256)
# Larger leaves than a user's model has, to keep the download small.
SIZE = CascadeSize(copies=6000, patches=360_000, steps=(3500, 5000), trees=10, min_leaf=32)


def train_on_figures(pictures: Iterable[tuple[np.ndarray, Poses]], count: int, size: CascadeSize = SIZE) -> Model:
    """Learn the first person of each picture. Whoever stands behind teaches the model to tell two people apart."""
    frames = (
        LabelledFrame(image, [(poses.xy[0], poses.xy[0])], [box for xy in poses.xy[1:] if (box := Box.around(xy))])
        for image, poses in pictures
    )
    return replace(train_model(BODY, frames, count, size=size, for_keypoints=600), rendered=True)


if __name__ == "__main__":
    train_on_figures(training_pictures(PICTURES, size=PICTURE_SIZE), PICTURES).save(BUILTIN_PATH)
