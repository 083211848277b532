import shutil

import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QLineEdit

from poseviewer.body.skeleton import COCO17, Joint
from poseviewer.gui.project.skeleton_dialog import JOINED, NAME, SkeletonDialog
from poseviewer.gui.project.video_dialog import VideoDialog
from poseviewer.labels import edits
from poseviewer.labels.project import LABELS, Project
from poseviewer.workflows.sample import sample_video


@pytest.fixture
def panel(user):
    return user.window.editor.project_panel


def press_ok(user, dialog):
    dialog.confirm.click()
    user.settle()


def test_people_are_added_named_swapped_split_merged_and_deleted(user, panel, truth):
    people = panel.people

    def who():
        return user.labels.person.tolist()

    def choose(menu):
        people.menu.aboutToShow.emit()
        menu.actions()[-1].trigger()
        user.settle()

    user.project.write(0, LABELS, truth.between(0, 4))
    user.keys("Ctrl+N", "F2")
    QTest.keyClicks(people.list.findChild(QLineEdit), "Sam <b>& co\r")
    people.height_box.selectAll()
    QTest.keyClicks(people.height_box, "1810\r")
    user.settle()
    assert [(p.name, p.height_mm) for p in user.project.people(0)] == [("Person 1", None), ("Sam <b>& co", 1810)]

    user.keys("Right")
    choose(people.swap_menu)
    assert who() == [0, 1, 1, 1]
    user.keys("Right")
    people.split.trigger()
    assert who() == [0, 1, 2, 2] and user.state.person == 2
    choose(people.merge_menu)
    assert who() == [0, 1, 1, 1] and user.state.person == 1
    people.delete.trigger()
    user.settle()
    assert who() == [0] and user.state.person == 0 and people.list.count() == 1


def test_a_lost_video_blocks_nothing_and_is_relinked(user, panel, tmp_path, monkeypatch):
    (tmp_path / "old").mkdir()
    user.project.videos.add(shutil.copyfile(sample_video("crossing"), tmp_path / "old/two.mp4"))
    user.settle()
    (tmp_path / "old").rename(tmp_path / "new")
    user.keys("PgDown")
    assert "missing" in user.state.problem and panel.videos.relink_button.text() == "Relink 1 video…"
    user.keys("PgUp")
    assert user.state.image is not None
    user.keys("PgDown")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "new"))
    user.mouse(panel.videos.relink_button, [QPointF(5, 5)])
    user.settle()
    assert user.state.media.path == tmp_path / "new/two.mp4" and not panel.videos.relink_button.isVisible()


def test_the_true_frame_rate_and_the_camera(user, panel, monkeypatch):
    panel.videos.show_settings()
    dialog = panel.findChild(VideoDialog)
    dialog.rate.selectAll()
    QTest.keyClicks(dialog.rate, "240")
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(sample_video().with_name("camera.json")), ""))
    dialog.load_button.click()
    press_ok(user, dialog)
    assert user.state.media.timestamps[24] == pytest.approx(0.1)
    assert not user.state.camera.assumed


def test_a_preset_keeps_the_labels_that_fit_and_can_be_extended(user, panel, truth):
    user.project.write(0, LABELS, truth.at(0))
    panel.skeleton_button.click()
    dialog = panel.findChild(SkeletonDialog)
    QTest.keyClick(dialog.presets, Qt.Key.Key_C)
    assert "upper_spine" in dialog.verdict.text()
    dialog.add_landmark()
    QTest.keyClicks(dialog.table.findChild(QLineEdit), "racket\r")
    user.settle()
    dialog.table.item(17, JOINED).setText("elbow")
    assert "no landmark 'elbow'" in dialog.verdict.text()
    dialog.table.item(17, JOINED).setText("right_wrist")
    dialog.table.item(COCO17.index("right_wrist"), NAME).setText("grip")
    press_ok(user, dialog)

    skeleton = user.state.skeleton
    grip = skeleton.index("grip")
    assert (grip, skeleton.index("racket")) in skeleton.limbs and skeleton.mirror[grip] == skeleton.index("left_wrist")
    assert user.labels.xy[0, grip] == pytest.approx(truth.xy[0, Joint.RIGHT_HAND])
    user.state.select(landmark=17)
    user.click((20, 30))
    assert user.labels.xy[0, 17] == pytest.approx([20, 30])


def test_merging_puts_disagreements_in_the_review_list(user, panel, truth, tmp_path, video_path, monkeypatch, qtbot):
    user.project.write(0, LABELS, truth.at(0))
    with Project.create(tmp_path / "Sam.pvproj") as theirs:
        theirs.write(theirs.videos.add(video_path), LABELS, truth.between(0, 2))
        edits.place(theirs, 0, 0, 0, {0: truth.xy[0, 0] + 20})
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: (str(theirs.path), ""))
    user.mouse(panel.merge_button, [QPointF(5, 5)])
    review = user.label.review.list
    qtbot.waitUntil(
        lambda: bool(review.findItems("Sam disagree on the head", Qt.MatchFlag.MatchContains)), timeout=200_000
    )
    assert len(user.labels) == 2
    user.keys("Ctrl+Z")
    assert len(user.labels) == 1 and not user.project.notes(0, edits.DISPUTED)


def test_a_height_is_read_as_it_is_typed(user, panel):
    user.keys("Ctrl+N")
    box = panel.people.height_box
    for typed, millimetres in {"175": 1750, "1,62 m": 1620, "1840": 1840, "tall": 1840, "1.9": 1900, " ": None}.items():
        QTest.mouseClick(box.lineEdit(), Qt.MouseButton.LeftButton)
        user.settle()
        QTest.keyClicks(box, f"{typed}\r")
        user.settle()
        assert user.project.person(0, 0).height_mm == millimetres, typed
