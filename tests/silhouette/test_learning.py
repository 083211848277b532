from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.measures import errors_3d
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.estimation.silhouette.model import load_silhouette_model
from poseviewer.estimation.silhouette.tracker import track_silhouette
from poseviewer.formats.registry import save_poses
from poseviewer.labels.poses import Poses
from poseviewer.media.opening import open_video
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.errors import InputError

HANDS = [Joint.RIGHT_HAND, Joint.LEFT_HAND]


def with_hands_up(walk):
    walk = walk.copy()
    for shoulder in (Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER):
        outwards = walk[:, shoulder] - walk[:, Joint.UPPER_SPINE]
        walk[:, shoulder + 1] = walk[:, shoulder] + 1.5 * outwards * (1, 0, 1)
        walk[:, shoulder + 2] = walk[:, shoulder + 1] + np.array([0, -200, 0])
    return walk


def write_mocap(path, xyz, fps):
    frames = np.arange(len(xyz))
    save_poses(path, Poses.create(BODY, frames, xyz=xyz, time=frames / fps))
    return path


def test_a_model_from_the_users_motion_capture_knows_their_movement(stage, cli, tmp_path):
    folder, output = tmp_path / "capture", tmp_path / "hands up.pvsilhouette"
    folder.mkdir()
    write_mocap(folder / "walk.trc", with_hands_up(stage.walk(240, fps=60)), 60)
    (folder / "broken.c3d").write_bytes(b"not motion capture")
    result = cli("train-silhouette", folder, "--silhouettes", 2000, "-o", output)
    assert result.exit_code == 0, result.output
    assert "broken.c3d" in result.stderr
    assert "from 120 frames" in result.stdout

    truth = with_hands_up(stage.walk(36, 60))
    with open_video(stage.film(tmp_path / "clip.mp4", map(stage.picture, truth))) as media:
        (stretch,) = track_silhouette(media, stage.camera, model=output)
    assert errors_3d(stretch.poses.xyz, truth)[:, HANDS].mean() < 110


def test_training_refuses_too_little_motion_and_a_wrong_name_and_writes_nothing(stage, cli, tmp_path):
    short = write_mocap(tmp_path / "short.trc", stage.walk(12), 30)
    assert "more than a second" in cli("train-silhouette", short, "-o", tmp_path / "m.pvsilhouette").stderr
    assert "must end in .pvsilhouette" in cli("train-silhouette", short, "-o", tmp_path / "other.trc").stderr
    assert list(tmp_path.iterdir()) == [short]


def test_a_saved_model_opens_as_it_was(tmp_path):
    model = load_silhouette_model()
    model.save(tmp_path / "copy.pvsilhouette")
    copy = load_silhouette_model(tmp_path / "copy.pvsilhouette")
    assert (copy.summary, copy.credit) == (model.summary, model.credit)
    assert "mocap.cs.cmu.edu" in copy.credit
    np.testing.assert_allclose(copy.views[5].covariances, model.views[5].covariances, rtol=1e-6, atol=1e-6)


def test_other_files_are_refused_as_models(tmp_path):
    model = load_silhouette_model()
    replace(model, mirror=model.mirror[1:]).save(tmp_path / "odd.pvsilhouette")
    with pytest.raises(InputError, match="damaged"):
        load_silhouette_model(tmp_path / "odd.pvsilhouette")
    with pytest.raises(InputError, match="a prior file, not a silhouette model file"):
        load_silhouette_model(RESOURCES / "examples.pvprior")
