"""The geometric reconstruction of this frame: its ranked candidates, and probability against distance."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QHeaderView, QTreeWidget, QTreeWidgetItem

from poseviewer.body.mapping import map_points, maps_onto_body
from poseviewer.body.skeleton import BODY, DEFAULT_HEIGHT_MM
from poseviewer.drawing.cursor_plot import CursorPlot, Curve
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.overlays import draw_limbs
from poseviewer.drawing.palette import series_colour
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.view import View
from poseviewer.estimation.geometric import FEWEST_LANDMARKS, Reconstruction, estimate_focal, reconstruct
from poseviewer.estimation.taylor import reconstruct_taylor, taylor_scale
from poseviewer.gui.canvas import Layer, VideoCanvas
from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.layers import BoxLayer, PoseLayer
from poseviewer.gui.pose3d.flips import Flips
from poseviewer.gui.pose3d.label_drag import LabelDrag
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.pose3d.subject import NO_BODY, Subject, body_points, errors_of
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import action, button, choice, column, form, heading, label, row, tool_button
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress
from poseviewer.workflows.angle_series import read_track

_LISTED = 100
_CURVE_POINTS = 46


@dataclass(frozen=True)
class _Request:
    subject: Subject
    prior: str
    taylor: bool
    points: bytes | None  # the labels' pixels; None to take the peaks of the votes
    occluded: tuple[bool, ...]
    depths: tuple[int, ...]
    distance: float | None


class _Answer(NamedTuple):
    request: _Request
    xy: np.ndarray
    found: Reconstruction
    curve: tuple[np.ndarray, np.ndarray]
    poses: np.ndarray  # the mean, then the candidates that are listed
    probabilities: np.ndarray
    remaining: int


class _PeakLayer(Layer):
    xy: np.ndarray | None = None

    def paint(self, painter: QPainter, view: View) -> None:
        if self.xy is not None:
            draw_limbs(painter, view, BODY, self.xy)


class GeometryPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        tracker = Tracker(state, self)
        self._peaks, self._labels = _PeakLayer(), [PoseLayer(state), LabelDrag(tracker)]
        self._boxes = BoxLayer(state)
        self.canvas, self.view = VideoCanvas(state), SceneView(state.jobs)
        self.view.setAccessibleName("Reconstruction")
        self.plot = CursorPlot("Probability against distance", "Distance (m)", "Probability", palette())
        self.plot.widget.setToolTip("Click to see the candidates at another distance")
        self.lay_out(self.canvas, self.view, self.plot)
        self.flips = Flips(tracker, self.view)
        self.projection = choice({"Perspective": False, "Scaled orthographic (Taylor)": True}, self._start_over)
        self.points = choice({"The pose that is shown": False, "The peaks of the votes": True}, self._start_over)
        self.list = QTreeWidget()
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.list.setHeaderLabels(["Pose", "Probability", "Error"])
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.setMinimumHeight(130)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.currentItemChanged.connect(self._show_pose)
        self.pagers = [
            action(self, "Previous candidate", partial(self.turn_page, -1), "Up", "chevron-up"),
            action(self, "Next candidate", partial(self.turn_page, 1), "Down", "chevron-down"),
        ]
        self.facts = label(role="muted", wrap=True)
        self.best = button("Best distance", self._start_over, tip="Go back to the most probable distance")
        self.lens = button(
            "Estimate the lens", self._estimate_lens, tip="Find the focal length from this person's poses"
        )
        inputs = form(("Camera", self.projection), ("2D points", self.points))
        title = row(heading("Candidates"), None, *map(tool_button, self.pagers), spacing=0)
        self.panel.setLayout(column(inputs, title, self.list, self.facts, row(self.best, self.lens), self.flips))
        self.answer: _Answer | None = None
        self._asked: _Request | None = None
        self._distance: float | None = None
        self.plot.picked.connect(self._pick_distance)

    def catch_up(self) -> None:
        state, subject = self.state, Subject.of(self.state)
        if not subject or not subject.is_same_pose(self._asked.subject if self._asked else None):
            self._asked = self._distance = None
            self._clear("")
        if not subject or state.playing:
            self._clear("Pause to see this frame's candidates." if subject else "")
            return
        xy, occluded = body_points(state.poses, state.person)
        from_votes = self.points.currentData() or not len(state.poses.of_person(state.person))
        self.canvas.layers = [self._peaks, self._boxes] if from_votes else [*self._labels, self._boxes]
        request = _Request(
            subject,
            state.settings.prior,
            self.projection.currentData(),
            None if from_votes else xy.tobytes(),
            tuple((occluded & (not from_votes)).tolist()),
            tuple(self.flips.depths.tolist()),
            self._distance,
        )
        if request != self._asked:
            self._asked = request
            state.jobs.start(self, partial(_answer, request), self._arrive, interrupt=False, on_error=self._fail)
        self._show_pose()

    def turn_page(self, step: int) -> None:
        if item := self.list.topLevelItem(self.list.currentIndex().row() + step):
            self.list.setCurrentItem(item)

    def _start_over(self, *_: object) -> None:
        self._distance = None
        self.refresh()

    def _pick_distance(self, metres: float) -> None:
        if self.answer:
            self._distance = float(np.clip(1000 * metres, *self.answer.curve[0][[0, -1]]))
            self.refresh()

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self._clear(str(error) if maps_onto_body(self.state.skeleton) else NO_BODY)
        else:
            self.state.jobs.failed.emit(error)

    def _clear(self, hint: str) -> None:
        self.answer = self._peaks.xy = None
        self.view.hint = hint
        self.view.set_scene(Scene())
        self.list.clear()
        self.plot.set_curves([])
        self.plot.set_cursor(None)
        self.facts.clear()
        self.flips.mark(None)
        for control in (self.best, self.lens):
            control.setEnabled(False)
        for pager in self.pagers:
            pager.setEnabled(False)

    def _arrive(self, answer: _Answer) -> None:
        request, found = answer.request, answer.found
        if not request.subject.is_same_pose(Subject.of(self.state)):
            return
        self.answer, self._peaks.xy = answer, answer.xy
        self.canvas.update()
        self.list.clear()
        errors = errors_of(self.state, [*answer.poses])
        self.list.setColumnHidden(2, errors[0] is None)
        for rank, error in enumerate(errors):
            chance = f"{answer.probabilities[rank - 1]:.1%}" if rank else ""
            self.list.addTopLevelItem(
                QTreeWidgetItem([f"No. {rank}" if rank else "Their mean", chance, f"{error or 0:.0f} mm"])
            )
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self.plot.set_curves([Curve("", answer.curve[0] / 1000, answer.curve[1], series_colour(0), filled=True)])
        self.plot.set_cursor(found.distance / 1000)
        self.facts.setText(_facts(answer))
        self.best.setEnabled(request.distance is not None)
        self.lens.setEnabled(found.camera.assumed and not request.taylor and request.points is not None)

    def _show_pose(self, *_: object) -> None:
        rank = self.list.currentIndex().row()
        if (
            self.answer
            and 0 <= rank < len(self.answer.poses)
            and (figure := self.flips.mark(Figure(self.answer.poses[rank])))
        ):
            self.view.set_scene(self.scene_of(figure))
            self.pagers[0].setEnabled(rank > 0)
            self.pagers[1].setEnabled(rank + 1 < len(self.answer.poses))

    def _estimate_lens(self) -> None:
        state = self.state
        if not (self.answer and state.opened):
            return
        (project, video), request = state.opened, self.answer.request
        subject = request.subject

        def work(progress: Progress) -> None:
            xy = read_track(project, video, subject.person, progress=progress).xy.astype(float)
            camera = estimate_focal(xy, subject.camera, request.prior, height_mm=subject.height_mm)
            progress.check()
            project.videos.set_camera(video, camera)
            state.jobs.post(state.said.emit, f"The focal length is about {camera.fy:.0f} px. Estimate again to use it.")

        state.jobs.start((self, "lens"), work, title="Estimating the lens")


def _answer(request: _Request, _: Progress) -> _Answer:
    subject = request.subject
    if request.points is None:
        xy = map_points(subject.observe(subject.find_box()).xy, subject.voter.skeleton)
    else:
        xy = np.frombuffer(request.points).reshape(-1, 2)
    method = partial(
        reconstruct_taylor if request.taylor else reconstruct,
        xy,
        subject.camera,
        request.prior,
        height_mm=subject.height_mm,
        occluded=np.array(request.occluded),
        depths=np.array(request.depths),
    )
    # Estimates try fewer distances, which is enough for a pose but not for a curve.
    automatic = method(distance_steps=_CURVE_POINTS)
    found = automatic if request.distance is None else method(distance=request.distance)
    if not automatic or not found:
        raise InputError(f"A reconstruction needs at least {FEWEST_LANDMARKS} of the body's landmarks.")
    poses, probabilities = found.candidates()
    listed = np.concatenate([found.xyz[None], poses[:_LISTED]])
    return _Answer(request, xy, found, automatic.distance_curve, listed, probabilities[:_LISTED], len(poses))


def _facts(answer: _Answer) -> str:
    found, height = answer.found, answer.request.subject.height_mm
    place = f"{found.distance / 1000:.2f} m from the camera"
    if answer.request.taylor:
        place = f"Scale {taylor_scale(found):.3f} px a mm"
    return (
        f"{answer.remaining:,} of 16,384 remain after pruning. {place}, "
        f"for {'a' if height else 'an assumed'} height of {height or DEFAULT_HEIGHT_MM:,.0f} mm "
        f"and {'an assumed' if found.camera.assumed else 'a'} focal length of {found.camera.fy:,.0f} px."
    )
