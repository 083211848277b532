"""version1.sql is the dump of a project as the first release wrote it. It must never be changed, and always open."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import TRUTH, Person, Project
from poseviewer.labels.results import store_results


@pytest.fixture
def old(tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.pvproj")) as connection:
        connection.executescript(Path(__file__).with_name("version1.sql").read_text("utf-8"))
    with Project.open(tmp_path / "old.pvproj") as project:
        yield project


def test_version_1_still_means_the_same(old):
    video, shown = old.videos[0], old.shown(0)
    assert (video.name, video.frames, video.camera.fx, video.ground.camera_height) == ("walk.mp4", 3, 70, 1400)
    assert old.videos.path(0).name == "walk.mp4" and old.skeleton.landmarks == ("nose", "left_paw", "right_paw")
    assert old.people(0) == [Person(0, "Zoë", 1720)]
    assert shown.time == pytest.approx([0.04]) and shown.xy[0, 0].tolist() == [10.25, 20.5]
    assert shown.origin[0].tolist() == [Origin.MANUAL, Origin.ESTIMATED, Origin.NONE]
    assert shown.visibility[0, 0] == Visibility.OCCLUDED and shown.xyz[0, 1].tolist() == [7, 8, 9]
    assert old.read(0, TRUTH).skeleton == BODY and old.layer_info(0, "auto") == {"seed": 0}
    assert old.boxes(0) == {1: {0: Box(1, 2, 3, 4)}} and old.model("tiny") == b"model"


def test_its_decisions_and_history_still_work(old):
    assert old.redo().title == "Set the frame rate" and old.videos[0].fps == 50
    again = Poses.create(old.skeleton, [1], xy=[(10, 20), (5, 30), (15, 30)], origin=Origin.ESTIMATED)
    store_results(old, 0, "auto", again)
    assert old.shown(0).xy[0, 1].tolist() == [15, 30] and not old.shown(0).exists[0, 2]
    while old.undo():
        pass
    assert not len(old.shown(0)) and not old.people(0)
