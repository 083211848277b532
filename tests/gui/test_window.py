import shutil

import numpy as np
import pytest
from PySide6.QtCore import QMimeData, QPoint, QPointF, QSize, Qt, QUrl
from PySide6.QtGui import QAction, QDropEvent, QScreen

import poseviewer
from poseviewer.gui.canvas import VideoCanvas
from poseviewer.gui.preferences import recent_paths
from poseviewer.gui.status import log_path
from poseviewer.gui.window import MainWindow

LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def canvas_of(window):
    return next(canvas for canvas in window.findChildren(VideoCanvas) if canvas.isVisible())


def drag(qtbot, widget, start, end, button=LEFT):
    qtbot.mousePress(widget, button, NONE, start)
    qtbot.mouseMove(widget, end)
    qtbot.mouseRelease(widget, button, NONE, end)


def test_keys_step_through_the_video_and_show_that_very_frame(video_window, video_path, qtbot, settle):
    state, canvas = video_window.state, canvas_of(video_window)
    presses = [
        (Qt.Key.Key_Right, NONE, 1),
        (Qt.Key.Key_Right, Qt.KeyboardModifier.ShiftModifier, 11),
        (Qt.Key.Key_End, NONE, state.frame_count - 1),
        (Qt.Key.Key_Left, NONE, state.frame_count - 2),
        (Qt.Key.Key_Home, NONE, 0),
    ]
    with poseviewer.open_video(video_path) as video:
        for key, modifier, frame in presses:
            qtbot.keyClick(canvas, key, modifier)
            settle()
            assert state.frame == frame
            np.testing.assert_array_equal(state.image, video[frame])


def test_a_slow_frame_never_replaces_a_later_request(video_window, settle):
    state = video_window.state
    state.go_to(170)
    state.go_to(0)
    settle()
    assert state.frame == 0


def test_space_plays_within_the_selected_range(video_window, qtbot):
    state, seen = video_window.state, []
    state.select_range(range(5, 9))
    state.frame_changed.connect(lambda: seen.append(state.frame))
    qtbot.keyClick(canvas_of(video_window), Qt.Key.Key_Space)
    qtbot.waitUntil(lambda: len(seen) > 6, timeout=60_000)
    qtbot.keyClick(canvas_of(video_window), Qt.Key.Key_Space)
    assert set(seen) <= {5, 6, 7, 8}
    assert not state.playing


def test_zooming_keeps_the_pixel_under_the_cursor_and_dragging_pans(video_window, qtbot):
    canvas, at = canvas_of(video_window), QPointF(300, 200)
    pixel = canvas.view.to_pixel(at)
    canvas.zoom_by(4, at)
    np.testing.assert_allclose(canvas.view.to_pixel(at), pixel)
    drag(qtbot, canvas, at.toPoint(), QPoint(340, 190), Qt.MouseButton.MiddleButton)
    np.testing.assert_allclose(canvas.view.to_pixel(QPointF(340, 190)), pixel)


def test_a_drawn_box_is_stored_and_undo_returns_to_its_frame(video_window, qtbot, settle):
    state, canvas = video_window.state, canvas_of(video_window)
    state.go_to(20)
    settle()
    qtbot.keyClick(canvas, Qt.Key.Key_B)
    drag(qtbot, canvas, QPoint(300, 150), QPoint(400, 350))
    low, high = (canvas.view.to_pixel(QPointF(*corner)) for corner in ((300, 150), (400, 350)))
    assert state.drawn_boxes[0] == pytest.approx((*low, *(high - low)))
    state.go_to(90)
    settle()
    qtbot.keyClick(canvas, Qt.Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    settle()
    assert (state.frame, state.drawn_boxes) == (20, {})


def test_a_dropped_video_opens_and_is_remembered(window, video_path, settle):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(video_path)])
    window.dropEvent(QDropEvent(QPointF(), Qt.DropAction.CopyAction, data, LEFT, NONE))
    settle()
    assert window.windowTitle().startswith("walk.mp4")
    assert recent_paths() == [video_path]
    assert list(video_path.parent.iterdir()) == [video_path]


def test_a_broken_file_gets_a_message_and_the_open_video_stays(video_window, video_path, tmp_path, settle):
    broken = tmp_path / "half cut.mp4"
    broken.write_bytes(video_path.read_bytes()[:5000])
    video_window.open_paths([broken])
    settle()
    assert video_window.errors.isVisible()
    assert "half cut.mp4" in video_window.errors.text()
    assert video_window.state.media.path == video_path
    video_window.reported.clear()


def test_a_project_can_be_closed_and_opened_again_at_once(video_window, video_path, settle):
    state = video_window.state
    state.project.videos.set_fps(state.video, 120)
    state.set_project(None)
    video_window.open_paths([video_path])
    settle()
    assert state.media.timestamps[12] == pytest.approx(0.1)


def test_a_missing_video_says_so_in_place_of_the_picture(video_window, video_path, tmp_path, settle):
    state = video_window.state
    state.project.videos.set_fps(state.video, 50)
    project_path = state.project.path
    state.set_project(None)
    settle()
    shutil.move(video_path, tmp_path / "elsewhere.mp4")
    video_window.open_paths([project_path])
    settle()
    assert "missing" in state.problem
    assert state.image is None


def test_an_unexpected_error_names_the_log(window):
    window.errors.report(KeyError("<b>oops"))
    assert str(log_path()) in window.errors.text()
    assert window.errors.textFormat() == Qt.TextFormat.PlainText


def test_no_two_actions_that_are_active_together_share_a_key(video_window, settle):
    for name in video_window.editor.tabs:
        video_window.editor.show_workspace(name)
        settle()
        active = [a for a in video_window.findChildren(QAction) if a.shortcuts() and a.parent().isVisible()]
        keys = [key.toString() for each in active for key in each.shortcuts()]
        assert sorted(keys) == sorted(set(keys))


def test_f1_lists_the_keys_of_every_workspace(video_window):
    tree = video_window.show_keys().tree
    groups = [tree.topLevelItem(i) for i in range(tree.topLevelItemCount())]
    listed = {group.child(i).text(1) for group in groups for i in range(group.childCount())}
    assert {"Space", "Ctrl+J", "Ctrl+Z", "Ctrl+4", "H", "W", "Q"} <= listed


@pytest.mark.parametrize("screen", [(1366, 720), (1280, 672)])
def test_the_first_window_fits_a_small_screen_with_its_title_bar(screen, request, monkeypatch):
    monkeypatch.setattr(QScreen, "availableSize", lambda _: QSize(*screen))
    window, settle = map(request.getfixturevalue, ("video_window", "settle"))
    for tab in window.editor.tabs.values():
        tab.trigger()
        settle()
        assert window.width() <= screen[0]
        assert window.height() <= screen[1] - 32


def test_the_window_remembers_its_size(window):
    window.resize(700, 560)
    window.close()
    again = MainWindow()
    assert again.size().toTuple() == (700, 560)
    again.close()
    again.deleteLater()


def test_a_video_that_a_job_removes_can_be_read_until_the_window_hears_of_it(video_window, settle):
    state = video_window.state
    project, video = state.opened
    project.videos.remove(video)
    assert state.opened == (project, video)
    assert (state.camera.width, len(state.poses)) == (1280, 0)
    video_window.grab()
    settle()
    assert state.opened is None
