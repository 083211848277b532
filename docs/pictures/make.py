"""Remake the manual's pictures from the real window, on the sample clips.

xvfb-run -s "-screen 0 1600x900x24" python docs/pictures/make.py [FOLDER]

It is for Linux, where the XDG variables keep it away from your own settings and projects.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from poseviewer.body.skeleton import Joint
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.gui.application import create_application
from poseviewer.gui.opening import open_sample
from poseviewer.gui.window import FIRST_SIZE, MainWindow
from poseviewer.labels.project import LABELS
from poseviewer.workflows.sample import sample_video

WAVING, STRIDING = 135, 64
KEYFRAMES = (30, 45, 60)
# Longer than any pause that the window makes before it starts work by itself.
QUIET_MS = 600


class Tour:
    def __init__(self, folder: Path) -> None:
        self.folder, self.window = folder, MainWindow()
        self.state = self.window.state
        self.errors: list[Exception] = []
        self.state.jobs.failed.connect(self.errors.append)
        self.window.resize(FIRST_SIZE)
        self.window.show()
        self.window.activateWindow()

    def settle(self) -> None:
        # QTest.qWait would keep the GIL from the jobs.
        loop, busy = QEventLoop(), True
        while busy:
            QTimer.singleShot(QUIET_MS, loop.quit)
            loop.exec()
            busy = bool(self.state.jobs.running)
        if self.errors:
            raise self.errors[0]

    def press(self, *keys: str) -> None:
        for key in keys:
            QTest.keySequence(self.window, QKeySequence(key))
            self.settle()

    def look_at(self, frame: int, landmark: int) -> None:
        self.state.go_to(frame)
        self.state.select(landmark=landmark)
        self.settle()

    def save(self, name: str, widget: QWidget | None = None) -> None:
        self.window.statusBar().clearMessage()
        self.settle()
        (widget or self.window).grab().save(str(self.folder / name), quality=85 if name.endswith(".jpg") else 0)

    def show_estimates(self) -> None:
        open_sample(self.state, "solo", lambda: None)
        self.settle()
        self.press("Ctrl+E", "Ctrl+2", "Shift+H")
        self.look_at(WAVING, Joint.RIGHT_HAND)
        self.save("window.png")

        self.look_at(STRIDING, Joint.LEFT_KNEE)
        self.press("Shift+H", "Ctrl+3")
        self.save("motion.jpg")
        self.press("Ctrl+4")
        self.save("evaluate.jpg")

        self.press("Ctrl+2")
        inspect = self.window.editor.workspace("Inspect")
        inspect.controls.thesis.click()
        self.look_at(WAVING, Joint.RIGHT_KNEE)
        self.save("strategies.jpg", inspect)

        self.window.editor.export_button.click()
        dialog = QApplication.activeModalWidget()
        self.save("export.png", dialog)
        dialog.close()

    def show_labelling(self, home: Path) -> None:
        """On a copy, which has no truth beside it, as a user's own video has none."""
        video = sample_video("crossing")
        self.window.open_paths([shutil.copyfile(video, home / "crossing.mp4")])
        self.window.light_theme.setChecked(True)
        self.window.activateWindow()
        self.settle()
        truth = load_landmark_csv(video.with_name("truth.csv"))
        for frame in KEYFRAMES:
            self.state.project.write(self.state.video, LABELS, truth.at(frame))
        self.press("Ctrl+1", "Ctrl+P")
        self.state.select(person=1)
        self.look_at(KEYFRAMES[-1] - 6, Joint.LEFT_FOOT)
        canvas = self.window.editor.workspace("Label").canvas
        foot = canvas.view.point(self.state.poses.xy[1, Joint.LEFT_FOOT]).toPoint()
        QTest.mousePress(canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier, foot)
        self.save("label.jpg")


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as home:
        for name in ("CONFIG", "DATA", "CACHE", "STATE"):
            os.environ[f"XDG_{name}_HOME"] = str(Path(home, name))
        create_application()
        tour = Tour(folder)
        try:
            tour.show_estimates()
            tour.show_labelling(Path(home))
        finally:
            tour.window.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
