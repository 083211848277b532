import sys
from dataclasses import replace

import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.registry import save_poses
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import Project
from poseviewer.media.opening import open_video
from poseviewer.support import parallel
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.voting import held_out, training
from poseviewer.voting.examples import outlines, trusted_points
from poseviewer.voting.forest import finder_training
from poseviewer.voting.model import load_model
from poseviewer.workflows.train import train

KITE = Skeleton("kite", ("nose", "wing", "tail", "string", "unlabelled"), ((0, 1), (1, 2), (2, 3)))
SHAPE = np.array([[0, -35], [25, -5], [-20, 10], [5, 35], [np.nan, np.nan]])
XY = SHAPE + np.random.default_rng(0).uniform(-7, 7, (8, 5, 2)) + np.random.default_rng(1).uniform(55, 105, (8, 1, 2))


@pytest.fixture(autouse=True)
def brief(monkeypatch):
    monkeypatch.setattr(sys.modules[train.__module__], "copies_for", lambda count: 320)
    monkeypatch.setattr(training, "_FOR_FOREST", 10)
    monkeypatch.setattr(finder_training, "_COPIES", 40)
    monkeypatch.setattr(held_out, "TRIALS", 12)


@pytest.fixture(scope="module")
def kites(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kites")
    for frame, xy in enumerate(XY):
        image = np.random.default_rng(frame).integers(90, 130, (160, 200, 3), np.uint8)
        for point, colour in zip(xy, [(255, 0, 0), (0, 255, 0), (0, 0, 255), (255, 255, 255)], strict=False):
            cv2.circle(image, np.rint(point).astype(int).tolist(), 6, colour, -1)
        cv2.imwrite(str(folder / f"{frame}.png"), image)
    return folder


def labels(frames=range(6)):
    return Poses.create(KITE, list(frames), xy=XY[list(frames)])


def test_any_skeleton_is_learned_with_gaps_in_its_labels_on_any_number_of_threads(kites, tmp_path, monkeypatch):
    poses = labels()
    poses.xy[2, 3] = np.nan
    train([(kites, poses)], features="dense").save(tmp_path / "a.pvmodel")
    model = load_model(tmp_path / "a.pvmodel")
    with open_video(kites) as media:
        seen = model.observe(media[7], Box.around(XY[7]))
        assert model.trained_on == {media.fingerprint: list(range(6))}
    assert np.linalg.norm(seen.xy - XY[7], axis=1)[:4].max() < 4
    assert np.isnan(seen.xy[4]).all() and seen.confidence[4] == 0 and not seen.maps.has_evidence[4]
    monkeypatch.setattr(parallel, "THREADS", 1)
    train([(kites, poses)], features="dense").save(tmp_path / "b.pvmodel")
    assert (tmp_path / "a.pvmodel").read_bytes() == (tmp_path / "b.pvmodel").read_bytes()


def test_the_command_trains_on_a_project_with_one_label_and_ignores_its_truth(kites, tmp_path, cli):
    with Project.create(tmp_path / "kites.pvproj", KITE) as project:
        video = project.videos.add(kites)
        project.write(video, "labels", labels([3]))
        project.write(video, "truth", labels())
    result = cli("train", tmp_path / "kites.pvproj", "--features", "Dense, SIFT", "-o", tmp_path / "m.pvmodel")
    assert result.exit_code == 0, result.output
    model = load_model(tmp_path / "m.pvmodel")
    assert list(model.trained_on.values()) == [[3]] and set(model.weights) == {"sift", "dense"}
    assert sum(model.weights.values()) == pytest.approx(1)


@pytest.mark.parametrize(
    ("poses", "options", "message"),
    [
        (replace(labels(), frame=np.arange(6) + 5), [], "frame 10, but"),
        (replace(labels(), xy=XY[:6] * 9), [], "outside the picture"),
        (replace(labels(), xy=XY[:6] * 0), [], "no pose to learn from"),
        (labels(), ["--features", "orb"], "no 'orb' features"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(kites, tmp_path, cli, poses, options, message):
    save_poses(tmp_path / "labels.csv", poses)
    result = cli("train", "--clip", kites, tmp_path / "labels.csv", *options, "-o", tmp_path / "m.pvmodel")
    assert result.exit_code == 1 and message in result.output
    assert not (tmp_path / "m.pvmodel").exists()


def test_training_needs_labels_and_can_be_cancelled(kites):
    with pytest.raises(InputError, match="nothing to train on"):
        train()
    progress = Progress(lambda fraction, _: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        train([(kites, labels())], features="dense", progress=progress)


def test_only_points_that_can_be_trusted_are_learned():
    origins = [Origin.MANUAL, Origin.ACCEPTED, Origin.TRACKED, Origin.COPIED, Origin.ESTIMATED]
    poses = Poses.create(KITE, [0, 1], xy=1, origin=origins, confidence=[[0.9], [0.5]])
    poses.visibility[1, 0] = Visibility.OUTSIDE
    assert np.isfinite(trusted_points(poses, True)[..., 0]).tolist() == [[1, 1, 1, 0, 0], [0, 1, 0, 0, 0]]
    poses.origin[:] = Origin.ESTIMATED
    assert np.isnan(trusted_points(poses)).all()
    assert np.isfinite(trusted_points(poses, True)[..., 0]).sum(1).tolist() == [5, 0]


def test_half_a_pose_gets_the_box_of_the_whole():
    xy = np.array([SHAPE, 2 * SHAPE + 50, SHAPE])
    xy[1, 3] = xy[2, 1:] = np.nan
    filled = outlines(xy)
    np.testing.assert_allclose(filled[1], 2 * SHAPE + 50)
    assert np.isnan(filled[2]).all()
