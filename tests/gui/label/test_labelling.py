import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from poseviewer.body.skeleton import BODY, Joint
from poseviewer.labels import edits
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import LABELS
from poseviewer.labels.results import DONE, store_results

KEY = Qt.KeyboardModifier


def as_estimates(poses):
    return replace(poses, origin=np.full_like(poses.origin, Origin.ESTIMATED), xy=poses.xy.copy())


def test_clicking_through_a_pose_with_marks_on_the_way(user, truth):
    pose = truth.xy[0]
    assert not user.project.on_disk
    for landmark, xy in enumerate(pose):
        assert user.state.landmark == landmark
        user.keys("O") if landmark == Joint.LEFT_HAND else user.click(xy)
        if landmark == Joint.RIGHT_ELBOW:
            user.keys("Q")
    user.click((5, 5))  # a stray click on a finished pose moves nothing
    user.keys("W", "Q")

    labels = user.labels
    assert user.project.on_disk and (labels.origin == Origin.MANUAL).all()
    assert np.delete(labels.xy[0], Joint.LEFT_HAND, 0) == pytest.approx(np.delete(pose, Joint.LEFT_HAND, 0))
    marks = {j: labels.visibility[0, j] for j in np.flatnonzero(labels.visibility[0])}
    assert marks == {
        Joint.LEFT_HAND: Visibility.OUTSIDE,
        **dict.fromkeys((Joint.RIGHT_ELBOW, Joint.LEFT_KNEE), Visibility.OCCLUDED),
    }
    user.keys("Right")
    assert user.state.landmark == 0

    diagram = user.label.card.diagram
    user.mouse(diagram, [QPointF(*diagram.positions()[Joint.RIGHT_KNEE])])
    assert user.state.landmark == Joint.RIGHT_KNEE


def test_a_click_on_another_point_places_and_a_drag_moves_it(user):
    user.click((100, 100))
    user.click((100.5, 100))
    assert user.labels.xy[0, :2] == pytest.approx(np.array([(100, 100), (100.5, 100)]))
    user.drag((99, 100), (59, 120))
    assert user.labels.xy[0, :2] == pytest.approx(np.array([(60, 120), (100.5, 100)]))
    user.drag((60, 120), (-40, 120))
    assert user.labels.xy[0, 0] == pytest.approx([-0.5, 120])


def test_a_click_moves_an_estimated_point_only_once_that_has_been_asked_for(user, truth):
    store_results(user.project, 0, "auto", as_estimates(truth.between(0, 2)))
    user.click((5, 5))
    user.click(truth.xy[0, Joint.LEFT_KNEE])
    user.click((5, 5))
    assert user.state.landmark == Joint.LEFT_KNEE and not len(user.labels)
    user.keys("S")
    close_by = truth.xy[0, Joint.LEFT_FOOT] + 3
    user.click(close_by)
    assert user.labels.xy[0, Joint.LEFT_FOOT] == pytest.approx(close_by)
    user.keys("Right")
    user.click((5, 5))
    assert user.labels.exists.sum() == 1


def test_two_people_are_clicked_through_where_they_overlap(user, truth):
    user.keys("Ctrl+N", "Ctrl+N")
    for shift in (0, 2):
        user.keys("V")
        for xy in truth.xy[0] + shift:
            user.click(xy)
    assert user.labels.xy == pytest.approx(np.array([truth.xy[0], truth.xy[0] + 2]))


def test_a_drag_or_a_run_of_nudges_is_one_step_and_undo_goes_to_its_frame(user, truth):
    user.project.write(0, LABELS, truth.at(7))
    user.go_to(7)
    head = truth.xy[7, 0]
    user.drag(head, head + np.array([30, 10]))
    user.keys("Ctrl+Right", "Ctrl+Right", "Ctrl+Shift+Up", "End")
    assert user.labels.xy[0, 0] == pytest.approx(head + np.array([32, 5]))
    user.keys("Ctrl+Z")
    assert user.state.frame == 7
    assert user.labels.xy[0, 0] == pytest.approx(head + np.array([30, 10]))
    user.keys("Ctrl+Z")
    assert user.labels.xy[0, 0] == pytest.approx(head)
    user.keys("Ctrl+Shift+Z")
    assert user.labels.xy[0, 0] == pytest.approx(head + np.array([30, 10]))


def test_starting_from_a_neighbour_copying_moving_and_deleting(user, truth):
    pose = truth.xy[0]
    user.project.write(0, LABELS, truth.at(0))
    user.keys("Ctrl+C", "Right", "C")
    user.drag(pose[0], pose[0] + 12, KEY.ShiftModifier)
    assert user.labels.xy[1] == pytest.approx(pose + 12) and (user.labels.origin[1] == Origin.COPIED).all()
    user.keys("Return", "Shift+X")
    assert user.labels.xy[1] == pytest.approx(pose[BODY.mirror] + 12) and (user.labels.origin == Origin.MANUAL).all()
    user.keys("Shift+Right", "Ctrl+V", "Del")
    assert user.labels.frame.tolist() == [0, 1, 11]
    assert user.labels.exists[2].tolist() == [False] + [True] * 14
    user.keys("Shift+Del")
    assert user.labels.frame.tolist() == [0, 1]


def test_estimates_are_accepted_over_the_selected_frames(user, truth):
    store_results(user.project, 0, "auto", as_estimates(truth.between(0, 20)))
    user.on_timeline(5, 9, held=KEY.ShiftModifier)
    user.keys("Return")
    assert user.labels.frame.tolist() == [5, 6, 7, 8, 9] and (user.labels.origin == Origin.ACCEPTED).all()


def test_a_swap_is_found_put_right_and_other_findings_are_marked_done(user, truth, qtbot):
    poses, legs = as_estimates(truth.between(0, 40)), np.arange(9, 15)
    apart = np.linalg.norm(poses.xy[:, Joint.LEFT_FOOT] - poses.xy[:, Joint.RIGHT_FOOT], axis=1)
    first = 5 + int(np.convolve(apart[5:30], np.ones(3), "valid").argmax())
    poses.xy[first : first + 3, legs] = poses.xy[first : first + 3, BODY.mirror[legs]]
    poses.xy[36, Joint.RIGHT_HAND] += 150
    store_results(user.project, 0, "auto", poses)
    review = user.label.review
    qtbot.waitUntil(lambda: len(review.items) >= 2, timeout=200_000)

    for _ in review.items:
        user.keys("R")
        if "swapped" in review.list.currentItem().text() and user.state.frame_range:
            break
    assert user.state.frame_range == range(first, first + 3)
    user.keys("X")
    knees_and_feet = [10, 11, 13, 14]
    assert user.project.shown(0).xy[:, knees_and_feet] == pytest.approx(truth.xy[:40, knees_and_feet])

    qtbot.waitUntil(lambda: review.items[0].finding.frame == 36, timeout=200_000)
    user.mouse(review.list.viewport(), [review.list.visualItemRect(review.list.item(0)).center().toPointF()])
    user.settle()
    assert user.state.frame == 36
    user.keys("D")
    assert "right_hand" in user.project.note(0, 36, 0, DONE)


def test_propagating_and_a_correction_that_tracks_only_its_own_stretches(user, truth):
    for frame in (0, 8, 16):
        user.project.write(0, LABELS, truth.at(frame))
    user.keys("Shift+P")
    tracked = user.labels
    assert tracked.frame.tolist() == list(range(17))
    assert np.median(np.linalg.norm(tracked.xy - truth.xy[:17], axis=-1)) < 4

    user.go_to(4)
    user.state.select(landmark=Joint.HEAD)
    user.drag(tracked.xy[4, 0], tracked.xy[4, 0] + np.array([0, -15]))
    changed = np.argwhere((user.labels.xy != tracked.xy).any(-1))
    assert changed.tolist() == [[frame, 0] for frame in range(1, 8)]
    user.keys("Ctrl+Z")
    assert np.array_equal(user.labels.xy, tracked.xy)

    user.keys("N")
    assert user.state.frame not in (0, 4, 8, 16)
    user.keys("Ctrl+Z")
    assert user.labels.frame.tolist() == [0, 8, 16]


def test_a_label_beyond_the_end_of_a_track_continues_it(user, truth):
    user.project.write(0, LABELS, truth.at(0))
    user.on_timeline(0, 3, held=KEY.ShiftModifier)
    user.keys(".", "Esc")
    assert user.labels.frame.tolist() == [0, 1, 2, 3]
    user.project.write(0, LABELS, truth.at(10))
    user.go_to(7)
    user.click(truth.xy[7, 0])
    user.settle()
    assert user.labels.exists[:, 0].tolist() == [True] * 11 and user.labels.exists[:, 1].sum() == 5


def test_training_on_the_labels_and_estimating_the_rest_is_one_action(user, truth):
    for frame in (0, 3, 6):
        user.project.write(0, LABELS, truth.at(frame))
    user.on_timeline(0, 6, held=KEY.ShiftModifier)
    user.keys("Ctrl+T")
    shown = user.project.shown(0)
    assert user.project.models() == [user.state.source_name] and len(user.project.people(0)) == 1
    assert (shown.origin[:, 0] == Origin.MANUAL).tolist() == [True, False, False, True, False, False, True]
    assert np.median(np.linalg.norm(shown.xy - truth.xy[:7], axis=-1)[[1, 2, 4, 5]]) < 12


@pytest.mark.parametrize("aid", ["G", "A", "tones"])
def test_aids_change_the_picture_and_not_the_labels(user, truth, aid):
    user.project.write(0, LABELS, truth.between(10, 15))
    user.go_to(12)
    before, step = user.canvas.grab().toImage(), user.project.next_undo
    user.label.tones.brightness.setValue(40) if aid == "tones" else user.keys(aid)
    user.canvas.grab()
    user.settle()
    assert user.canvas.grab().toImage() != before and user.project.next_undo == step


def test_a_colleagues_point_can_be_taken(user, truth):
    user.project.write(0, LABELS, truth.at(0))
    user.project.set_note(
        0, 0, 0, edits.DISPUTED, {"head": [{"xy": [50, 60], "visibility": "visible", "source": "Sam"}]}
    )
    user.settle()
    take = user.label.review.take
    assert take.isVisible() and take.text() == "Take Sam's"
    user.mouse(take, [QPointF(5, 5)])
    assert user.labels.xy[0, 0].tolist() == [50, 60] and not take.isVisible()


@pytest.mark.parametrize("scale", ["1", "1.75"])
def test_a_click_is_exported_at_the_pixel_that_was_clicked(tmp_path, scale):
    """The screen's scale is fixed when Qt starts, so each takes a process."""
    environment = os.environ | {"QT_SCALE_FACTOR": scale, "QT_QPA_PLATFORM": "offscreen"}
    script = Path(__file__).with_name("click_the_mark.py")
    output = subprocess.run(
        [sys.executable, script, tmp_path], env=environment, capture_output=True, text=True, check=False
    )
    assert output.returncode == 0, output.stderr
    result = json.loads(output.stdout)
    assert result["ratio"] == float(scale) and len(result["exported"]) == 4
    assert np.array(result["exported"]) == pytest.approx(np.tile(result["mark"], (4, 1)), abs=0.2)
