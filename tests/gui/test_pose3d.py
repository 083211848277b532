from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog

from poseviewer.body.flexion import flexion_3d
from poseviewer.body.kinematics import LIMB_TO
from poseviewer.body.measures import errors_3d
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.drawing.orbit import Projection
from poseviewer.estimation.geometric_depths import depth_signs
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.formats.registry import save_poses
from poseviewer.gui.estimating import lift_frames
from poseviewer.gui.pose3d import motion_files
from poseviewer.labels.poses import Origin
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.priors.prior import load_prior
from poseviewer.workflows.sample import sample_video

FRAME = 40
LEFT = Qt.MouseButton.LeftButton


@pytest.fixture(scope="module")
def truth():
    return load_landmark_csv(sample_video().with_name("truth.csv"))


@pytest.fixture
def workspace(video_window, settle, truth):
    """The 3D workspace on a labelled frame of the sample, with its truth and its camera."""
    state = video_window.state
    project, video = state.opened
    project.videos.set_camera(video, load_camera(sample_video().with_name("camera.json")))
    project.write(video, TRUTH, truth)
    project.write(video, LABELS, replace(truth, xyz=truth.xyz * np.nan).at(FRAME))
    state.go_to(FRAME)
    video_window.editor.show_workspace("3D")
    settle()
    return video_window.editor.workspace("3D")


def store_truth_as_results(state, truth):
    project, video = state.opened
    project.write(video, "auto", replace(truth, origin=np.full_like(truth.origin, Origin.ESTIMATED)))
    project.choose_method(video, "auto")


def figure(page):
    return page.view.scene.figures[0].xyz


def click_limb(qtbot, view, limb):
    middle = view.scene.ground.to_world(view.scene.figures[0].xyz[list(BODY.limbs[limb])].mean(0))
    qtbot.mouseClick(view, LEFT, pos=QPoint(*Projection(view.orbit, QRectF(view.rect()))(middle)[0].astype(int)))


@pytest.mark.parametrize("stored", [False, True])
def test_the_figure_follows_a_label_while_it_is_dragged(workspace, qtbot, settle, truth, stored):
    state, page = workspace.state, workspace.show_page("Motion")
    if stored:
        store_truth_as_results(state, truth)
    settle()
    before = figure(page)
    assert errors_3d(before, truth.xyz[FRAME]).mean() < 80
    start = page.canvas.view.point(truth.xy[FRAME, Joint.HEAD]).toPoint()
    qtbot.mousePress(page.canvas, LEFT, pos=start)
    for step in (6, 12):
        qtbot.mouseMove(page.canvas, start + QPoint(step, 0))
        settle()
        label = state.layer(LABELS).xy[0, Joint.HEAD]
        assert label[0] - truth.xy[FRAME, Joint.HEAD, 0] == pytest.approx(step / page.canvas.view.scale[0], abs=0.1)
        np.testing.assert_allclose(state.camera.project(figure(page))[Joint.HEAD], label, atol=1)
    qtbot.mouseRelease(page.canvas, LEFT, pos=start + QPoint(12, 0))
    settle()
    assert not stored or abs(state.results.xyz[0] - before).max() > 50
    state.project.undo()
    settle()
    np.testing.assert_allclose(figure(page), before, atol=1e-6)


def test_a_click_flips_a_limb_and_later_reconstructions_keep_it(workspace, qtbot, settle, truth):
    state, page, limb = workspace.state, workspace.show_page("Motion"), LIMB_TO[Joint.RIGHT_HAND]
    store_truth_as_results(state, truth)
    workspace.look("camera")
    settle()
    wanted = -depth_signs(figure(page))[limb]
    click_limb(qtbot, page.view, limb)
    settle()
    assert depth_signs(state.results.xyz[0])[limb] == wanted
    assert page.view.scene.figures[0].marked_limbs == (limb,)
    assert "Right hand is" in page.flips.text.text()

    candidates = workspace.show_page("Candidates")
    state.change_settings(method="taylor")
    lift_frames(state, range(FRAME, FRAME + 1))
    settle()
    assert (depth_signs(candidates.answer.poses)[:, limb] == wanted).all()
    assert depth_signs(state.layer("taylor").xyz[0])[limb] == wanted
    state.project.undo()
    state.project.undo()
    settle()
    assert not page.flips.depths.any()
    np.testing.assert_allclose(state.layer("auto").xyz[0], truth.xyz[FRAME], atol=0.01)


def test_angles_and_trails_are_tied_to_the_timeline(workspace, qtbot, settle, truth):
    state, page = workspace.state, workspace.show_page("Motion")
    store_truth_as_results(state, truth)
    qtbot.waitUntil(lambda: any(curve.name for curve in page.plot.curves), timeout=60_000)
    right = next(curve for curve in page.plot.curves if curve.name == "Right")
    np.testing.assert_allclose(right.y, flexion_3d(truth.xyz)[:, 0], atol=0.1)
    state.select_range(range(60, 120))
    settle()
    qtbot.mouseClick(page.plot.widget.viewport(), LEFT, pos=page.plot.widget.rect().center())
    settle()
    assert 80 < state.frame < 95
    assert page.plot.cursor.value() == state.media.timestamps[state.frame]
    trail = page.view.scene.trails[0].xyz
    np.testing.assert_allclose(trail[:30], truth.xyz[state.frame :: -1, Joint.RIGHT_HAND][:30], atol=0.1)


def test_the_vertical_and_the_floor_can_be_corrected(workspace, settle):
    page = workspace.show_page("Motion")
    height = page.view.scene.ground.to_world(figure(page))[:, 1].mean()
    page.ground.pitch.setValue(15)
    settle()
    assert page.view.scene.ground.pitch == pytest.approx(15)
    assert page.view.scene.ground.to_world(figure(page))[:, 1].mean() == pytest.approx(height, abs=50)
    page.ground.camera_height.setValue(3)
    settle()
    assert page.view.scene.ground.camera_height == 3000
    page.ground.stand.click()
    settle()
    assert 0 < page.view.scene.ground.to_world(figure(page))[:, 1].min() < 120
    page.ground.reset.click()
    settle()
    assert not workspace.state.project.videos[workspace.state.video].ground


def test_candidates_can_be_paged_and_another_distance_tried(workspace, settle, truth):
    page = workspace.show_page("Candidates")
    settle()
    answer, curve = page.answer, page.plot.curves[0]
    assert curve.x[curve.y.argmax()] == page.plot.cursor.value()
    assert 1000 * page.plot.cursor.value() == pytest.approx(truth.xyz[FRAME, 2, 2], rel=0.1)
    for _ in range(3):
        QTest.keyClick(page.canvas, Qt.Key.Key_Down)
    np.testing.assert_array_equal(figure(page), answer.found.candidates()[0][2])
    page.plot.picked.emit(curve.x[5])
    settle()
    assert figure(page)[2, 2] == pytest.approx(1000 * curve.x[5])
    workspace.state.go_to(FRAME + 30)
    settle()
    assert page.answer is None or page.answer.request.subject.frame == FRAME + 30


def test_the_search_can_be_stepped_and_replayed_and_methods_compared(workspace, qtbot, settle, truth):
    state, page = workspace.state, workspace.show_page("Swarm")
    qtbot.waitUntil(lambda: state.source is not None, timeout=200_000)
    settle()
    page.stepper.go_to(0)
    page.stepper.forward.trigger()
    assert (page.stepper.playing, page.plot.cursor.value()) == (False, 2)
    np.testing.assert_array_equal(figure(page), page.steps[1].xyz)
    assert len(page.view.scene.figures) > len(page.steps[1].particles)
    page.stepper.rate = 1000
    page.stepper.replay_action.trigger()
    qtbot.waitUntil(lambda: not page.stepper.playing, timeout=60_000)
    np.testing.assert_array_equal(figure(page), page.steps[-1].xyz)

    compare = workspace.show_page("Compare")
    workspace.viewpoints["top"].trigger()
    settle()
    tiles = [tile for tile in compare.views if tile.isVisible()]
    assert len({tile.scene.figures[0].xyz.tobytes() for tile in tiles}) == 6
    assert all(errors_3d(tile.scene.figures[0].xyz, truth.xyz[FRAME]).mean() < 250 for tile in tiles)
    assert all(tile.orbit.pitch == 90 and "mm" in tile.figures for tile in tiles)


def test_motion_capture_is_played_and_becomes_a_prior(workspace, settle, truth, tmp_path, monkeypatch):
    state, page = workspace.state, workspace.show_page("Priors")
    for kind in ("splines", "graph", "examples"):
        state.change_settings(prior=kind)
        settle()
        first = figure(page)
        page.stepper.step(5)
        assert page.prior is load_prior(kind)
        assert abs(figure(page) - first).max() > 10
    assert not page.sheet.grab().isNull()

    folder = tmp_path / "capture"
    folder.mkdir()
    save_poses(folder / "walk.trc", truth)
    (folder / "broken.bvh").write_text("nothing")
    workspace.play_motion(folder / "walk.trc")
    settle()
    assert page.stepper.playing
    page.stepper.go_to(FRAME)
    np.testing.assert_allclose(flexion_3d(figure(page)), flexion_3d(truth.xyz[FRAME]), atol=1)

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(folder))
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "mine"), ""))
    page.from_folder.click()
    settle()
    assert state.settings.prior == str(tmp_path / "mine.pvprior")
    assert page.prior.frames == len(truth)
    assert "broken.bvh" in page.report.toPlainText()
    assert workspace.prior_choice.prior.currentText() == "mine.pvprior"


def test_an_unknown_marker_set_is_mapped_once_for_all_its_files(workspace, settle, truth, tmp_path, monkeypatch):
    codes = {name: f"Q{index}Q" for index, name in enumerate(BODY.landmarks)}
    header = "PathFileType\t4\nDataRate\tUnits\n30\tmm\nFrame#\tTime\t" + "\t\t\t".join(codes.values())
    header += "\n\t\t" + "\t".join(f"{axis}{n}" for n in range(1, 16) for axis in "XYZ") + "\n"
    rows = ("\t".join(map(str, [n + 1, n / 30, *(xyz * (1, -1, -1)).ravel()])) for n, xyz in enumerate(truth.xyz[:20]))
    text, paths, asked = header + "\n".join(rows), [tmp_path / "a.trc", tmp_path / "b.trc"], []
    for path in paths:
        path.write_text(text)

    def answer(_, error):
        asked.append(error.markers)
        return {name: [code] for name, code in codes.items()}

    monkeypatch.setattr(motion_files, "ask_for_markers", answer)
    page = workspace.show_page("Priors")
    page.build(paths, tmp_path / "lab.pvprior")
    settle()
    assert asked == [list(codes.values())]
    assert page.prior.frames == 40
