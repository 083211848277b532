from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

import poseviewer
from poseviewer.body.ground import Ground
from poseviewer.body.measures import errors_3d
from poseviewer.gui.batch_summary import BatchSummary
from poseviewer.gui.opening import open_sample
from poseviewer.gui.picture_export import save_view, visible_views
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.media.writing import write_video
from poseviewer.workflows.sample import sample_video

PATIENCE_MS = 200_000


@pytest.fixture
def sample_window(window, settle):
    """The sample with its truth and boxes, neither estimated nor playing."""
    open_sample(window.state, "solo", lambda: None)
    settle()
    return window


def estimate_range(window, qtbot, settle, frames):
    window.state.select_range(frames)
    qtbot.keyClick(window, Qt.Key.Key_E, Qt.KeyboardModifier.ShiftModifier)
    settle()


def test_the_sample_opens_with_heatmaps_and_a_moving_figure(window, qtbot, settle):
    state = window.state
    qtbot.mouseClick(window.start_page.sample_buttons["solo"], Qt.MouseButton.LeftButton)
    qtbot.waitUntil(lambda: state.playing, timeout=PATIENCE_MS)
    state.pause_requested.emit()
    settle()
    view, poses = window.editor.scene_view, []
    for frame in (10, 40):
        state.go_to(frame)
        settle()
        poses.append(view.scene.figures[0].xyz)
        assert [figure.ghost for figure in view.scene.figures] == [False, True]
    assert window.editor.current == "Inspect"
    assert errors_3d(*poses).max() > 100
    found, truth = (state.project.read(state.video, layer) for layer in ("auto", TRUTH))
    assert errors_3d(found.xyz, truth.xyz).mean() < 160


def test_the_swarms_best_pose_shows_while_it_searches(sample_window, qtbot, settle):
    state, previews = sample_window.state, []
    state.change_settings(method="pso")
    state.preview_changed.connect(lambda: previews.extend(state.previews.values()))
    qtbot.keyClick(sample_window, Qt.Key.Key_E)
    settle()
    assert previews
    assert state.project.read(state.video, "pso").frame.tolist() == [0]


def test_a_range_is_one_step_and_follows_the_users_floor(sample_window, qtbot, settle):
    state, floor = sample_window.state, Ground.from_angles(5, 0, 1300)
    state.project.videos.set_ground(state.video, floor)
    estimate_range(sample_window, qtbot, settle, range(0, 8))
    assert state.project.read(state.video, "auto").frame.tolist() == list(range(8))
    assert sample_window.editor.scene_view.scene.ground == floor
    sample_window.history.undo.trigger()
    settle()
    assert not len(state.project.shown(state.video))


def test_a_cancelled_estimate_keeps_what_it_finished(sample_window, settle):
    state = sample_window.state

    def cancel_at_first_poses(change):
        if change.layer == "auto":
            for job in state.jobs.running:
                job.cancel()

    state.project.subscribe(cancel_at_first_poses)
    sample_window.editor.estimate_bar.whole.trigger()
    settle()
    kept = state.project.read(state.video, "auto").frame.tolist()
    assert 0 < len(kept) < state.frame_count
    assert kept == list(range(len(kept)))


def test_lifting_gives_labels_3d_and_leaves_them_as_they_are(sample_window, settle):
    state, project = sample_window.state, sample_window.state.project
    truth = project.read(state.video, TRUTH, 0, 20)
    project.write(state.video, LABELS, poseviewer.Poses.create(truth.skeleton, truth.frame, xy=truth.xy))
    next(each for each in sample_window.editor.estimate_bar.actions() if "Lift" in each.text()).trigger()
    settle()
    shown = project.shown(state.video)
    np.testing.assert_allclose(shown.xy, truth.xy, atol=0.01)
    assert errors_3d(shown.xyz, truth.xyz).mean() < 70


def test_a_users_video_is_offered_the_network_before_anything_is_fetched(window, tmp_path, qtbot, settle):
    with poseviewer.open_video(sample_video()) as sample:
        for name, start in (("a.mp4", 100), ("b.mp4", 130)):
            write_video(tmp_path / name, (frame[::2, ::2] for frame in sample.frames(start, start + 5)), 30)
    window.open_paths([tmp_path / "a.mp4", tmp_path / "b.mp4"])
    settle()
    window.editor.estimate_bar.all.trigger()
    question = window.editor.findChild(QMessageBox)
    assert "Download" in question.text()
    assert not window.state.jobs.is_running("download")
    qtbot.mouseClick(next(b for b in question.buttons() if "built-in" in b.text()), Qt.MouseButton.LeftButton)
    settle()
    table = window.findChild(BatchSummary).table
    rows = [[table.topLevelItem(row).text(column) for column in (0, 1, 5)] for row in range(2)]
    assert rows == [["a.mp4", "done", "1"], ["b.mp4", "done", "1"]]


def test_every_view_is_saved_as_png_and_svg_and_the_video_with_overlays(sample_window, tmp_path, qtbot, settle):
    state = sample_window.state
    estimate_range(sample_window, qtbot, settle, range(0, 4))
    for workspace in sample_window.editor.tabs:
        sample_window.editor.show_workspace(workspace)
        settle()
        assert visible_views(sample_window)
        for view in visible_views(sample_window):
            for name in ("view.png", "view.svg"):
                save_view(state, view, tmp_path / name)
            picture = Image.open(tmp_path / "view.png")
            assert picture.size == (2 * view.width(), 2 * view.height())
            assert np.asarray(picture).std() > 1
            assert ElementTree.parse(tmp_path / "view.svg").getroot().tag.endswith("svg")
    sample_window.export_video().export(tmp_path / "out.mp4")
    settle()
    with poseviewer.open_video(tmp_path / "out.mp4") as video:
        assert len(video) == 4
        assert video.size()[0] > 1280
