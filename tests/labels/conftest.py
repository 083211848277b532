import numpy as np
import pytest

from poseviewer.body.skeleton import BODY
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import Project
from poseviewer.media.writing import write_video

FRAMES = 80
# A figure 180 px tall, facing the camera.
FIGURE = np.array(
    [(0, 0), (0, 25), (0, 90), (-20, 28), (-30, 58), (-36, 88), (20, 28), (30, 58), (36, 88),
     (-12, 95), (-15, 138), (-17, 180), (12, 95), (15, 138), (17, 180)], float,
)  # fmt: skip


@pytest.fixture(scope="session")
def video_bytes(tmp_path_factory):
    """Three different videos."""
    path = tmp_path_factory.mktemp("videos") / "video.mp4"
    contents = []
    for shade in (40, 120, 200):
        write_video(path, [np.full((48, 64, 3), shade, np.uint8)] * FRAMES, 25)
        contents.append(path.read_bytes())
    return contents


@pytest.fixture
def make_video(tmp_path, video_bytes):
    def make(name="walk.mp4", which=0):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(video_bytes[which])
        return path

    return make


@pytest.fixture
def project(tmp_path, make_video):
    """With one video, whose id is 0."""
    with Project.create(tmp_path / "study.pvproj") as project:
        project.videos.add(make_video(), undoable=False)
        yield project


@pytest.fixture
def walkers():
    """Figures who walk a pixel a frame, from {person: starting x}."""

    def make(starts, frames=range(FRAMES), origin=Origin.ESTIMATED, shift=0.0):
        keys = [(frame, person) for frame in frames for person in starts]
        xy = np.array([FIGURE + np.array([starts[person] + frame + shift, 20]) for frame, person in keys])
        return Poses.create(BODY, *np.transpose(keys), xy=xy, origin=origin, confidence=0.9)

    return make
