"""Rebuild the built-in model from rendered figures: `python -m poseviewer.workflows.builtin_model`."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY
from poseviewer.labels.poses import Poses
from poseviewer.synthetic.training_set import training_pictures
from poseviewer.voting.hourglass.net import Hourglass
from poseviewer.voting.hourglass.tuning import HeadStart
from poseviewer.voting.model import BUILTIN_PATH, Model
from poseviewer.voting.training import LabelledFrame, train_model
from poseviewer.workflows.head_start import pretrain

PICTURES = 1800
PICTURE_SIZE = (320, 256)


def train_on_figures(pictures: Iterable[tuple[np.ndarray, Poses]], count: int, net: Hourglass) -> Model:
    """A model around a finished hourglass. Its other parts learn the first person of each picture."""
    frames = (
        LabelledFrame(image, [(poses.xy[0], poses.xy[0])], [box for xy in poses.xy[1:] if (box := Box.around(xy))])
        for image, poses in pictures
    )
    return replace(train_model(BODY, frames, count, for_keypoints=600, start=HeadStart(net)), rendered=True)


if __name__ == "__main__":
    train_on_figures(training_pictures(PICTURES, size=PICTURE_SIZE), PICTURES, pretrain()).save(BUILTIN_PATH)
