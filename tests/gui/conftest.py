import shutil
import threading

import pytest
from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QApplication

from poseviewer.gui.window import MainWindow
from poseviewer.workflows.sample import sample_video

# Generous, because a job may have to compile its kernels first.
PATIENCE_MS = 200_000


@pytest.fixture
def window(qtbot):
    """The real window, on its start page. A test fails if it leaves an error unseen or a thread running."""
    window = MainWindow()
    window.reported = []
    window.state.jobs.failed.connect(window.reported.append)
    window.show()
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow, timeout=PATIENCE_MS)
    yield window
    reported = window.reported
    window.close()
    window.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    if reported:
        raise reported[0]
    assert not [thread.name for thread in threading.enumerate() if thread.name.startswith("poseviewer-job")]


@pytest.fixture
def settle(window, qtbot):
    """Wait until the window's jobs have ended and their results are shown."""

    def idle():
        QApplication.processEvents()
        return not window.state.jobs.running

    def settle():
        qtbot.waitUntil(idle, timeout=PATIENCE_MS)
        qtbot.wait(20)
        qtbot.waitUntil(idle, timeout=PATIENCE_MS)

    return settle


@pytest.fixture
def video_path(tmp_path):
    """The sample's video as a user's own: in a folder that can be written, with no truth beside it."""
    return shutil.copyfile(sample_video(), tmp_path / "walk.mp4")


@pytest.fixture
def video_window(window, video_path, settle):
    """The window on that video, in the Label workspace."""
    window.open_paths([video_path])
    settle()
    return window
