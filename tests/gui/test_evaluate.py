from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt

from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.gui.opening import open_sample
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.workflows.sample import sample_video

BAD_FRAME, BAD_LANDMARK = 17, 8


@pytest.fixture
def workspace(window, settle):
    """The sample, with stored results that are right except for one landmark."""
    state = window.state
    open_sample(state, "solo", lambda: None)
    settle()
    poses = state.project.read(state.video, TRUTH, 0, 30)
    poses.xy[BAD_FRAME - 1 : BAD_FRAME + 2, BAD_LANDMARK] += [[80], [90], [80]]
    poses.xy[25, BAD_LANDMARK] += 40
    state.project.write(state.video, "<b>other", poses)
    window.editor.show_workspace("Evaluate")
    settle()
    return window.editor.workspace("Evaluate")


def test_a_click_on_a_bad_point_goes_to_its_frame(workspace, qtbot, settle):
    state, view = workspace.state, workspace.chart_view
    [series] = view.chart.series
    place = view.plot.getViewBox().mapViewToScene(QPointF(BAD_FRAME, series.y[BAD_FRAME]))
    qtbot.mouseClick(view.plot.viewport(), Qt.MouseButton.LeftButton, pos=view.plot.mapFromScene(place))
    settle()
    assert (state.frame, state.landmark) == (BAD_FRAME, BAD_LANDMARK)

    state.go_to(0)
    workspace.worst.cellClicked.emit(0, 0)
    settle()
    assert state.frame == BAD_FRAME
    assert "&lt;b&gt;other" in view.plot.getPlotItem().legend.items[0][1].text


def test_a_bad_stretch_is_listed_once_and_frames_are_whole_numbers(workspace):
    assert [workspace.worst.item(row, 1).text() for row in range(2)] == [str(BAD_FRAME), "25"]
    levels = workspace.chart_view.plot.getAxis("bottom").tickValues(16, 18, 700)
    assert {tick for _, ticks in levels for tick in ticks} == {16, 17, 18}


def test_labels_are_withheld(workspace, qtbot, settle, tmp_path):
    state, evaluator = workspace.state, workspace.evaluator
    labels = state.project.read(state.video, TRUTH, 3, 5)
    state.project.write(state.video, LABELS, replace(labels, xyz=np.nan * labels.xyz))
    qtbot.waitUntil(lambda: LABELS in evaluator.references, timeout=60_000)
    assert not evaluator.evaluation.poses

    evaluator.compare_with(LABELS)
    state.change_settings(method="taylor")
    settle()
    workspace.true_boxes.setChecked(True)
    for button in (workspace.run_poses, workspace.run_votes):
        button.click()
        settle()
    [errors] = evaluator.evaluation.poses.values()
    assert errors.frame.tolist() == [3, 4]
    assert errors.flat.min() > 0
    assert workspace.chart_view.chart.name == "alpha-curve"
    for index in range(workspace.chart_choice.count()):
        workspace.choose_chart(name := workspace.chart_choice.itemData(index))
        assert workspace.chart_view.chart.name == name

    workspace.save_tables(tmp_path / "tables")
    settle()
    assert "COMBI" in (tmp_path / "tables" / "beta-by-landmark.csv").read_text("utf-8")


def test_without_labels_it_says_what_to_do(video_window, settle):
    video_window.editor.show_workspace("Evaluate")
    settle()
    workspace = video_window.editor.workspace("Evaluate")
    assert "Label a few frames" in workspace.hint.text()
    assert not workspace.run_poses.isEnabled()


@pytest.mark.parametrize(("suffix", "start"), [("png", b"\x89PNG"), ("svg", b"<?xml")])
def test_the_command_draws_charts(qapp, cli, tmp_path, suffix, start):
    truth = load_landmark_csv(sample_video().with_name("truth.csv"))[:5]
    save_landmark_csv(tmp_path / "truth.csv", truth)
    save_landmark_csv(tmp_path / "found.csv", replace(truth, xy=truth.xy + 9, xyz=np.nan * truth.xyz))
    cli(
        "evaluate", tmp_path / "found.csv", "--truth", tmp_path / "truth.csv", "--plots", suffix, "-o", tmp_path / "out"
    )
    assert (tmp_path / "out" / f"pck-curve.{suffix}").read_bytes().startswith(start)
