import numpy as np
import pytest

from poseviewer.body.skeleton import BODY
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.poses import Poses
from poseviewer.support.bundled import SAMPLE_DATA


@pytest.fixture(scope="session")
def solo():
    """Two seconds of the rendered sample's truth."""
    return load_landmark_csv(SAMPLE_DATA / "solo" / "truth.csv").between(0, 60)


@pytest.fixture(scope="session")
def camera():
    return load_camera(SAMPLE_DATA / "solo" / "camera.json")


@pytest.fixture
def flat():
    """Body poses of one person from 2D alone, at 30 frames a second."""

    def create(xy, frames=None, **columns):
        frames = np.arange(len(xy)) if frames is None else np.asarray(frames)
        return Poses.create(BODY, frames, xy=xy, **{"time": frames / 30, **columns})

    return create
