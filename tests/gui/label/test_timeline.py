from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from poseviewer.drawing.palette import DOUBTFUL_COLOUR
from poseviewer.gui.timeline.axis import Axis
from poseviewer.gui.timeline.lanes import MARK_COLOURS
from poseviewer.labels import edits
from poseviewer.labels.overview import Lane, Mark
from poseviewer.labels.poses import Origin
from poseviewer.labels.project import LABELS
from poseviewer.labels.results import store_results


def colours_at(lanes, row, frame):
    image = lanes.grab().toImage()
    x, ratio = lanes.axis.x(frame + 0.5), image.devicePixelRatio()
    top = row.top - lanes.offset
    return {image.pixelColor(int(x * ratio), int(y * ratio)).name() for y in range(top, top + row.height)}


def test_lanes_show_each_kind_of_frame_and_open_into_landmarks(user, truth):
    for layer, origin, start in (("auto", Origin.ESTIMATED, 10), (LABELS, Origin.TRACKED, 20)):
        poses = truth.between(start, start + 10)
        confidence = np.ones_like(poses.confidence)
        confidence[5, 1] = 0.1
        store_results(
            user.project, 0, layer, replace(poses, origin=np.full_like(poses.origin, origin), confidence=confidence)
        )
    edits.place(user.project, 0, 5, 0, {0: (1, 1)})
    user.settle()
    lanes = user.window.editor.timeline.lanes
    known = {colour: mark.name for mark, colour in MARK_COLOURS.items()} | {DOUBTFUL_COLOUR: "DOUBT"}

    def kinds(row, frame):
        return {known[colour] for colour in colours_at(lanes, lanes.rows()[row], frame) if colour in known}

    expected = {3: set(), 5: {"MANUAL"}, 12: {"ESTIMATED"}, 22: {"TRACKED"}, 25: {"TRACKED", "DOUBT"}}
    assert {frame: kinds(0, frame) for frame in expected} == expected
    user.mouse(lanes, [QPointF(10, lanes.rows()[0].top + 10)])
    assert len(lanes.rows()) == 16
    assert [kinds(1, 5), kinds(2, 5), kinds(1, 25), kinds(2, 25)] == [
        {"MANUAL"},
        set(),
        {"TRACKED"},
        {"TRACKED", "DOUBT"},
    ]
    user.on_timeline(25, y=lanes.rows()[2].top + 5)
    assert (user.state.frame, user.state.landmark) == (25, 1)


def test_scrubbing_selecting_zooming_and_jumping(user):
    for frame in (12, 40):
        edits.place(user.project, 0, frame, 0, {0: (1, 1)})
    user.on_timeline(3, 30, 20)
    assert (user.state.frame, user.state.frame_range) == (20, None)
    user.on_timeline(30, 10, held=Qt.KeyboardModifier.ShiftModifier)
    assert user.state.frame_range == range(10, 31)
    user.on_timeline(30.5, 35)
    assert user.state.frame_range == range(10, 36)
    user.keys("Esc", "Alt+Left", "[", "Ctrl+=", "Ctrl+=", "Alt+Right", "]")
    assert user.state.frame_range == range(12, 41)
    axis = user.window.editor.timeline.lanes.axis
    assert axis.span < user.state.frame_count / 2 and axis.first <= 40 < axis.first + axis.span
    user.on_timeline(38, y=30)
    assert user.state.frame == 38


@pytest.mark.parametrize("frame", [0, 1, 54_321, 99_999])
def test_one_manual_frame_among_100_000_is_seen(frame):
    marks = np.full((100_000, 1), Mark.TRACKED, np.uint8)
    marks[frame] = Mark.MANUAL
    lane = Lane(np.arange(100_000), marks, np.zeros_like(marks, bool))
    binned, _ = lane.binned(0, *Axis(100_000, 0, 100_000, 0, 700).columns(350))
    assert np.flatnonzero(binned == Mark.MANUAL).tolist() == [frame * 350 // 100_000]
