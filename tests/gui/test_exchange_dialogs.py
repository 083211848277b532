import csv
from dataclasses import replace

import cv2
import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QLabel

from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import BODY, ROOT
from poseviewer.formats.calibration import load_camera, save_camera
from poseviewer.formats.capture.recording import Recording
from poseviewer.formats.capture.trc import load_trc, save_trc
from poseviewer.formats.registry import FORMATS, load_poses, save_poses
from poseviewer.gui.dialogs import Dialog
from poseviewer.gui.exchange import menu
from poseviewer.gui.exchange.converting import start_conversion
from poseviewer.gui.exchange.pairing import PairingDialog
from poseviewer.labels.poses import Origin
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.labels.results import store_results
from poseviewer.support.errors import InputError
from poseviewer.workflows import room
from poseviewer.workflows.export import export_path
from poseviewer.workflows.sample import sample_video


@pytest.fixture
def walk():
    return load_poses(sample_video().with_name("truth.csv")).between(0, 12)


@pytest.fixture
def dialog(video_window, settle):
    def dialog():
        settle()
        return [each for each in video_window.findChildren(Dialog) if each.isVisible()][-1]

    return dialog


def test_motion_is_exported_for_the_selected_person_and_labels_for_everyone(video_window, dialog, settle, tmp_path):
    state = video_window.state
    both = load_poses(sample_video("crossing").with_name("truth.csv")).between(0, 6)
    store_results(state.project, 0, "auto", replace(both, origin=both.origin * 0 + Origin.ESTIMATED))
    state.select(person=1)
    for name in ("trc", "csv", "angles"):
        menu.ask_to_export(video_window, state)
        dialog().write(name, tmp_path / f"{name}{FORMATS[name].suffix}")
    settle()
    assert load_trc(tmp_path / "trc.trc").points.shape == (6, 15, 3)
    assert list(load_poses(tmp_path / "csv.csv").people) == [0, 1]
    with (tmp_path / "angles.csv").open() as angles:
        assert {row["person"] for row in csv.DictReader(angles)} == {"1"}


def test_the_path_through_the_room_needs_3d_and_a_still_camera(
    video_window, dialog, settle, walk, tmp_path, monkeypatch
):
    state, target = video_window.state, tmp_path / "walk_path.csv"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda parent, title, suggested, kinds: (suggested, kinds))
    menu.ask_to_export(video_window, state)
    assert not dialog().room_path.isEnabled()
    dialog().reject()

    level = {"ground": Ground(camera_height=1500).to_json()}
    store_results(state.project, 0, "auto", replace(walk, origin=walk.origin * 0 + Origin.ESTIMATED), info=level)
    menu.ask_to_export(video_window, state)
    dialog().room_path.click()
    settle()
    rows = np.loadtxt(target, delimiter=",", skiprows=1)
    assert rows[:, 2] == pytest.approx(walk.time, abs=1e-3)
    assert rows[:, 3:] == pytest.approx(walk.xyz[:, ROOT] * (1, -1, 1) + (0, 1500, 0), abs=0.1)

    monkeypatch.setattr(room, "camera_is_still", lambda media, frames: False)
    with pytest.raises(InputError, match="the camera moves"):
        export_path(state.project, tmp_path / "moving.csv", video=0)
    assert not (tmp_path / "moving.csv").exists()


def test_import_then_two_clicks_to_a_trc_file(video_window, dialog, settle, walk, tmp_path, monkeypatch):
    state = video_window.state
    menu.ask_to_export(video_window, state)
    assert not dialog().buttons["trc"].isEnabled()
    dialog().reject()

    save_poses(tmp_path / "<b>theirs.csv", replace(walk, origin=walk.origin * 0 + Origin.ESTIMATED))
    menu.import_path(video_window, state, tmp_path / "<b>theirs.csv")
    importing = dialog()
    assert importing.kinds["predictions"].isChecked()
    assert "12 frames" in importing.found.text()
    assert all(
        each.textFormat() == Qt.TextFormat.PlainText for each in importing.findChildren(QLabel) if "<b>" in each.text()
    )
    importing.confirm.click()
    settle()
    assert (len(state.results), len(state.layer(LABELS))) == (1, 0)

    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda parent, title, suggested, kinds: (suggested, kinds))
    menu.ask_to_export(video_window, state)
    dialog().buttons["trc"].click()
    settle()
    assert load_trc(tmp_path / "walk.trc").points.shape == (12, 15, 3)


def test_an_import_waits_for_the_answer_that_the_file_lacks(video_window, dialog, settle, tmp_path):
    (tmp_path / "frame_000004.txt").write_text("0 .5 .5 1 1 .25 .5 .75 .5\n")
    menu.import_path(video_window, video_window.state, tmp_path / "frame_000004.txt")
    assert not dialog().confirm.isEnabled()
    dialog().kinds["labels"].click()
    dialog().confirm.click()
    settle()
    assert video_window.state.frame == 4
    assert (video_window.state.poses.origin == Origin.MANUAL).all()


def test_truth_as_labels_then_a_training_set(video_window, dialog, settle, walk, tmp_path):
    state = video_window.state
    camera = replace(
        load_camera(sample_video().with_name("camera.json")), rotation=(1.5, 0, 0), translation=(0, 1200, 4000)
    )
    save_camera(tmp_path / "camera.json", camera)
    world = (walk.xyz - camera.translation) @ cv2.Rodrigues(np.array(camera.rotation, float))[0]
    save_trc(tmp_path / "lab.trc", Recording(list(BODY.landmarks), world, 30))
    menu.import_path(video_window, state, tmp_path / "lab.trc")
    dialog().load_calibration(tmp_path / "camera.json")
    dialog().as_labels.setChecked(True)
    dialog().confirm.click()
    settle()
    np.testing.assert_allclose(state.layer(TRUTH).xy, walk.xy[:1], atol=0.2)
    assert np.isnan(state.layer(LABELS).xyz).all()

    menu.ask_to_export(video_window, state)
    dialog().training.click()
    dialog().stride.setValue(6)
    assert dialog().counts.text().startswith("1 frame for training and 1 for validation")
    dialog().write(tmp_path / "set")
    settle()
    assert len(list((tmp_path / "set").rglob("*.jpg"))) == 2


def test_unknown_markers_are_asked_about(window, settle, walk, tmp_path, monkeypatch):
    def answer(pairing):
        for number, boxes in enumerate(pairing.boxes.values()):
            boxes[0].setCurrentText(f"m{number}")
        return 1

    monkeypatch.setattr(PairingDialog, "exec", answer)
    save_trc(tmp_path / "lab.trc", Recording([f"m{i}" for i in range(15)], walk.xyz, 30))
    start_conversion(window, window.state, tmp_path / "lab.trc", tmp_path / "lab.csv", "csv")
    settle()
    np.testing.assert_allclose(load_poses(tmp_path / "lab.csv").xyz, walk.xyz, atol=0.02)
