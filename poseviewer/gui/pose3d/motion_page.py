"""The stored motion: the figure on its floor with trails, and joint angles over time."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QTimer

from poseviewer.body.skeleton import BODY, ROOT, Joint, Side
from poseviewer.drawing.cursor_plot import CursorPlot, Curve
from poseviewer.drawing.joint_plots import side_of
from poseviewer.drawing.palette import SIDE_COLOURS, series_colour
from poseviewer.drawing.scene import Trail
from poseviewer.drawing.staging import bodies
from poseviewer.gui.canvas import VideoCanvas
from poseviewer.gui.frame_scene import current_scene
from poseviewer.gui.label.tracker import Tracker
from poseviewer.gui.layers import BoxLayer, PoseLayer
from poseviewer.gui.pose3d.flips import Flips
from poseviewer.gui.pose3d.ground_controls import GroundControls
from poseviewer.gui.pose3d.label_drag import LabelDrag
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import choice, column, form, heading, label, row
from poseviewer.labels.project import Project
from poseviewer.labels.store import Change
from poseviewer.support.progress import Progress
from poseviewer.workflows.angle_series import ANGLE_TITLES, Track, has_image_plane, read_track

_TRAILED = (Joint.RIGHT_HAND, Joint.LEFT_HAND, Joint.RIGHT_FOOT, Joint.LEFT_FOOT, ROOT)
_TRAIL_SECONDS = {"None": 0.0, "Half a second": 0.5, "One second": 1.0, "Three seconds": 3.0}
_MOST_TRAIL_POINTS = 200
_RELOAD_MS = 300


class _Request(NamedTuple):
    project: Project
    video: int
    person: int
    angle: str
    pixel_aspect: float | None
    truth: bool


class MotionPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        tracker = Tracker(state, self)
        self.canvas = VideoCanvas(state, [PoseLayer(state), LabelDrag(tracker), BoxLayer(state)])
        self.view = SceneView(
            state.jobs, "No 3D pose in this frame yet.\nLabel the person, or choose “Estimate video”."
        )
        self.view.setAccessibleName("3D motion")
        self.plot = CursorPlot("Joint angles", "Seconds", "Degrees", palette())
        self.lay_out(self.canvas, self.view, self.plot)
        self.flips, self.ground = Flips(tracker, self.view), GroundControls(state)
        self.angle = choice(
            {title: name for name, title in ANGLE_TITLES.items()}, self._ask, "The angle that is plotted"
        )
        self.plane = choice(
            {"In 3D": False, "In the picture": True}, self._ask, "The picture's angles suit a side view"
        )
        self.trails = choice(_TRAIL_SECONDS, self._ask, "The recent paths of the hands, feet and hips")
        self.trails.setCurrentIndex(2)
        self.reading = label(role="muted", wrap=True)
        angles = heading("Joint angles"), row(self.angle, self.plane), self.reading
        self.panel.setLayout(column(*angles, form(("Trails", self.trails)), self.flips, self.ground))

        self._asked: _Request | None = None
        self._loaded: _Request | None = None
        self._track: Track | None = None
        self._reload = QTimer(self, singleShot=True, interval=_RELOAD_MS)
        self._reload.timeout.connect(self._ask)
        self.plot.picked.connect(self._seek)
        state.preview_changed.connect(self.refresh)
        state.range_changed.connect(self._fit_time)
        state.edited.connect(self._on_edit)

    def catch_up(self) -> None:
        state, request = self.state, self._request()
        if request is None or self._loaded is None or request[:3] != self._loaded[:3]:
            self._track = self._loaded = None
            self.plot.set_curves([])
        if request and request != self._asked:
            state.jobs.start(self, partial(_load, request), partial(self._show_track, request), interrupt=False)
        self._asked = request
        self.plane.setEnabled(has_image_plane(self.angle.currentData()))

        scene = current_scene(state)
        own = state.person in state.previews or state.person in bodies(state.results)
        if figure := self.flips.mark(scene.figures[0] if own and scene.figures else None):
            scene = replace(scene, figures=[figure, *scene.figures[1:]], trails=self._trails())
        self.view.set_scene(scene)
        self.ground.show_scene(scene)
        self.plot.set_cursor(state.media.timestamps[state.frame] if state.media else None)
        now = [(curve.name, curve.y[state.frame]) for curve in self.plot.curves if curve.name]
        reading = "   ".join(f"{name} {value:.0f}°" for name, value in now if np.isfinite(value))
        self.reading.setText(reading or "No angle in this frame.")

    def _request(self) -> _Request | None:
        state, angle = self.state, self.angle.currentData()
        if not state.opened or not state.media:
            return None
        aspect = state.pixel_aspect if self.plane.currentData() and has_image_plane(angle) else None
        return _Request(*state.opened, state.person, angle, aspect, state.display.truth)

    def _ask(self, *_: object) -> None:
        self._asked = None
        self.refresh()

    def _on_edit(self, change: Change) -> None:
        if (change.layer or change.is_setting) and not self._reload.isActive():
            self._reload.start()

    def _show_track(
        self, request: _Request, loaded: tuple[Track, dict[str, np.ndarray], dict[str, np.ndarray]]
    ) -> None:
        if request != self._request() or not self.state.media:
            return
        (self._track, angles, truth), self._loaded, times = loaded, request, self.state.media.timestamps
        curves = [Curve("", times, values, _colour(side_of(name)), dashed=True) for name, values in truth.items()]
        for name, values in angles.items():
            side = side_of(name)
            title = ANGLE_TITLES[name] if side is Side.MIDDLE else side.name.capitalize()
            curves.append(Curve(title, times, values, _colour(side)))
        self.plot.set_curves([curve for curve in curves if np.isfinite(curve.y).any()])
        self._fit_time()
        self.refresh()

    def _fit_time(self) -> None:
        """The plot covers the frames that are selected on the timeline, or all."""
        if media := self.state.media:
            frames = self.state.frame_range or range(len(media))
            first, last = media.timestamps[[frames[0], frames[-1]]]
            self.plot.widget.setXRange(first, max(last, first + 1 / media.fps), padding=0.005)

    def _seek(self, seconds: float) -> None:
        if self.state.media:
            self.state.go_to(int(np.abs(self.state.media.timestamps - seconds).argmin()))

    def _trails(self) -> list[Trail]:
        state, seconds = self.state, self.trails.currentData()
        if self._track is None or not state.media or not seconds:
            return []
        first = int(np.searchsorted(state.media.timestamps, state.media.timestamps[state.frame] - seconds))
        recent = self._track.xyz[first : state.frame + 1][:: -1 - (state.frame - first) // _MOST_TRAIL_POINTS]
        return [Trail(recent[:, landmark], _colour(BODY.sides[landmark])) for landmark in _TRAILED]


def _colour(side: Side) -> str:
    return series_colour(0) if side is Side.MIDDLE else SIDE_COLOURS[side]


def _load(request: _Request, progress: Progress) -> tuple[Track, dict[str, np.ndarray], dict[str, np.ndarray]]:
    project, video, person, angle, aspect, with_truth = request
    track = read_track(project, video, person, progress=progress)
    truth = read_track(project, video, person, True, progress).angles(angle, aspect) if with_truth else {}
    return track, track.angles(angle, aspect), truth
