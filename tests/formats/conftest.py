from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.support.bundled import SAMPLE_DATA


@pytest.fixture(scope="session")
def walk():
    """Two seconds of the rendered walker, in 2D and 3D."""
    return load_landmark_csv(SAMPLE_DATA / "solo" / "truth.csv").between(0, 60)


@pytest.fixture
def labels(walk):
    """Three frames of plain labels."""
    poses = walk.between(0, 3)
    return replace(poses, visibility=np.zeros_like(poses.visibility), xy=poses.xy.round(2), xyz=poses.xyz.round())


@pytest.fixture
def awkward():
    """A skeleton whose names need care, people with a gap in their numbers, and every kind of point."""
    names = ["=SUM(A1)", 'say "hi", <b>&', "Ähre|ear", "port", "starboard", "never used"]
    skeleton = Skeleton.from_names("Boat", names, [names[:2], names[1:3], (names[0], "port")], [("port", "starboard")])
    xy = np.random.default_rng(0).uniform(10, 400, (4, 6, 2)).round(3)
    xy[:, 5] = xy[1, 2] = xy[2, 0] = np.nan
    visibility = np.zeros((4, 6))
    visibility[0, 1], visibility[1, 2] = Visibility.OCCLUDED, Visibility.OUTSIDE
    origin, confidence = np.full((4, 6), Origin.MANUAL), np.full((4, 6), np.nan)
    origin[3], confidence[3, :5] = Origin.ESTIMATED, (0.1, 0.25, 0.5, 0.875, 1)
    origin[2, 1], confidence[2, 1] = Origin.TRACKED, 0.75
    frames, people = [2, 2, 3, 7], [0, 4, 4, 4]
    return Poses.create(skeleton, frames, people, xy=xy, visibility=visibility, origin=origin, confidence=confidence)


@pytest.fixture
def assert_same():
    def assert_same(found, wanted, columns="frame person xy confidence visibility origin"):
        assert found.skeleton.landmarks == wanted.skeleton.landmarks
        for name in columns.split():
            np.testing.assert_allclose(getattr(found, name), getattr(wanted, name), atol=1e-3, err_msg=name)

    return assert_same


@pytest.fixture
def write(tmp_path):
    def write(text, name="file.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write
