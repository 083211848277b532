"""Random use of the whole window. POSEVIEWER_MONKEY="3000,7" sets the number of actions and the seed."""

import os
import random

import numpy as np
import pytest
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QAbstractButton, QApplication, QComboBox, QDialog, QSlider, QWidget

import poseviewer
from poseviewer.gui.picture import Picture
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.media.writing import write_video
from poseviewer.support.errors import InputError
from poseviewer.workflows.sample import sample_video

ACTIONS, SEED = map(int, os.environ.get("POSEVIEWER_MONKEY", "250,0").split(","))
LEFT, NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
# Each of these would end the test, or restyle the application under the other tests.
AVOIDED = ("Quit", "Close the project", "Light theme")


@pytest.fixture
def project_path(tmp_path):
    """Two short videos, each with truth and two labelled frames."""
    with poseviewer.Project.create(tmp_path / "study.pvproj") as project:
        for name, start in (("crossing", 56), ("solo", 120)):
            with poseviewer.open_video(sample_video(name)) as sample:
                write_video(tmp_path / f"{name}.mp4", (f[::2, ::2] for f in sample.frames(start, start + 16)), 30)
            true = poseviewer.load_poses(sample_video(name).with_name("truth.csv")).between(start, start + 16)
            truth = Poses.create(true.skeleton, true.frame - start, true.person, xy=true.xy / 2, xyz=true.xyz)
            video = project.videos.add(tmp_path / f"{name}.mp4")
            project.write(video, TRUTH, truth)
            project.write(video, LABELS, truth[truth.frame % 12 == 0])
        return project.path


def manual_points(project):
    labels = {video: project.read(video) for video in project.videos.ids}
    return {
        (video, poses.frame[row], poses.person[row], landmark): poses.xy[row, landmark].tobytes()
        for video, poses in labels.items()
        for row, landmark in np.argwhere(poses.origin == Origin.MANUAL)
    }


class Monkey:
    def __init__(self, window, qtbot, dice):
        self.window, self.qtbot, self.dice = window, qtbot, dice

    def usable(self, kind):
        return [
            w for w in self.window.findChildren(kind) if w.isVisible() and w.isEnabled() and w.window() is self.window
        ]

    def pick(self, things):
        return self.dice.sample(things, min(len(things), 1))

    def spot(self, widget):
        return QPoint(self.dice.randrange(widget.width()), self.dice.randrange(widget.height()))

    def trigger(self):
        actions = [a for a in self.window.findChildren(QAction) if a.isEnabled() and a.text() not in ("", *AVOIDED)]
        for action in self.pick([a for a in actions if isinstance(a.parent(), QWidget) and a.parent().isVisible()]):
            action.trigger()

    def press(self):
        for button in self.pick([b for b in self.usable(QAbstractButton) if not getattr(b, "menu", lambda: None)()]):
            button.click()

    def choose(self):
        for box in self.pick([box for box in self.usable(QComboBox) if box.count()]):
            box.setCurrentIndex(self.dice.randrange(box.count()))
            box.activated.emit(box.currentIndex())

    def slide(self):
        for slider in self.pick(self.usable(QSlider)):
            slider.setValue(self.dice.randint(slider.minimum(), slider.maximum()))

    def click(self):
        for view in self.pick(self.usable(Picture)):
            self.qtbot.mouseClick(view, LEFT, NONE, self.spot(view))

    def drag(self):
        for view in self.pick(self.usable(Picture)):
            self.qtbot.mousePress(view, LEFT, NONE, self.spot(view))
            self.qtbot.mouseMove(view, self.spot(view))
            if self.dice.random() < 0.2:
                self.seek()
            self.qtbot.mouseRelease(view, LEFT, NONE, self.spot(view))

    def seek(self):
        self.window.state.go_to(self.dice.randrange(16))

    def switch(self):
        state = self.window.state
        for video in self.pick(state.project.videos.ids):
            state.show_video(video)

    def cancel(self):
        self.window.job_status.cancel_action.trigger()

    def act(self):
        weights = {
            "trigger": 30,
            "press": 20,
            "choose": 8,
            "slide": 3,
            "click": 15,
            "drag": 8,
            "seek": 10,
            "switch": 2,
            "cancel": 4,
        }
        getattr(self, self.dice.choices(list(weights), list(weights.values()))[0])()


def dismiss_dialogs():
    for widget in QApplication.topLevelWidgets():
        if isinstance(widget, QDialog) and widget.isVisible():
            widget.reject()
    if popup := QApplication.activePopupWidget():
        popup.close()


@pytest.mark.timeout(280 + ACTIONS)
def test_random_use_raises_nothing_and_loses_no_label(window, project_path, qtbot, settle):
    state = window.state
    settle()  # so that the workspaces are built before there is a project, as they usually are
    window.open_paths([project_path])
    settle()
    window.editor.estimate_bar.sources.chosen_by_user = True
    first_step, labelled = state.project.next_undo, manual_points(state.project)
    bouncer = QTimer(window, interval=20)
    bouncer.timeout.connect(dismiss_dialogs)
    bouncer.start()
    monkey = Monkey(window, qtbot, random.Random(SEED))
    for _ in range(ACTIONS):
        # Undo may not eat into the labels that the test began with.
        window.history.undo.setEnabled(state.project.next_undo != first_step and not state.jobs.running)
        monkey.act()
        if not len(state.project.videos):
            state.project.undo()
        qtbot.wait(2)
    state.pause_requested.emit()
    state.jobs.cancel_all()
    settle()
    window.reported[:] = [error for error in window.reported if not isinstance(error, InputError)]

    edited = manual_points(state.project)
    state.set_project(None)
    settle()
    with poseviewer.Project.open(project_path) as project:
        assert manual_points(project) == edited
        while project.next_undo != first_step:
            assert project.undo()
        assert manual_points(project) == labelled
