"""The swarm at work on this frame: its particles and its score, to pause, step through and replay."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QPainter

from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY
from poseviewer.drawing.cursor_plot import CursorPlot, Curve
from poseviewer.drawing.figure import Figure
from poseviewer.drawing.overlays import draw_limbs, round_pen
from poseviewer.drawing.palette import SIDE_COLOURS, series_colour, translucent
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.shapes import draw_points
from poseviewer.drawing.view import View
from poseviewer.estimation.swarm import EXHAUSTIVE, FAST, SwarmStep, search_pose
from poseviewer.gui.canvas import Layer, VideoCanvas
from poseviewer.gui.layers import BoxLayer
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.pose3d.stepper import Stepper
from poseviewer.gui.pose3d.subject import Subject, errors_of
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import button, choice, column, form, heading, label
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress

_CATCH_UP_MS = 100
_STEPS_A_SECOND = 6
_MOST_GHOSTS = 32
_ABOUT = (
    "Each pose of the prior gets a swarm, whose particles turn, tilt and shift it until its landmarks lie on the "
    "votes. Shown are the best pose so far and the particles of the swarm that found it. Labels play no part."
)


class _Request(NamedTuple):
    subject: Subject
    prior: str
    exhaustive: bool
    seed: int


class _ParticleLayer(Layer):
    shown: tuple[SwarmStep, Camera] | None = None

    def paint(self, painter: QPainter, view: View) -> None:
        if not self.shown:
            return
        step, camera = self.shown
        draw_limbs(painter, view, BODY, camera.project(step.xyz))
        for side, points in zip(BODY.sides, view.to_screen(camera.project(step.particles)).swapaxes(0, 1), strict=True):
            painter.setPen(round_pen(translucent(SIDE_COLOURS[side], 0.75), 3))
            draw_points(painter, points)


class SearchPage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self._particles = _ParticleLayer()
        self.canvas, self.view = VideoCanvas(state, [self._particles, BoxLayer(state)]), SceneView(state.jobs)
        self.view.setAccessibleName("Swarm")
        self.plot = CursorPlot("Swarm score", "Iteration", "Score", palette())
        self.lay_out(self.canvas, self.view, self.plot)
        self.stepper = Stepper("the search")
        self.stepper.rate = _STEPS_A_SECOND
        efforts = {"Drop weak swarms early": False, "Run all to convergence": True}
        self.effort = choice(efforts, lambda _: self.refresh(), "Estimates drop weak swarms early")
        self.again = button("Search again", self._reseed, "dice-multiple-outline", tip="With other random numbers")
        self.facts = label(wrap=True)
        effort = form(("Effort", self.effort))
        about = label(_ABOUT, "muted", wrap=True)
        self.panel.setLayout(column(effort, heading("Iterations"), self.stepper, self.facts, self.again, about))
        self.steps: list[SwarmStep] = []
        self._asked: _Request | None = None
        self._seed = 0
        # Steps arrive faster than they can be drawn.
        self._more_steps = QTimer(self, singleShot=True, interval=_CATCH_UP_MS)
        self._more_steps.timeout.connect(self._count_steps)
        self.stepper.moved.connect(self._show_step)
        self.plot.picked.connect(lambda iteration: self.stepper.go_to(round(iteration) - 1))

    def catch_up(self) -> None:
        state, subject = self.state, Subject.of(self.state)
        request = None
        if subject and not state.playing:
            request = _Request(subject, state.settings.prior, self.effort.currentData(), self._seed)
        if request != self._asked or not request:
            self._asked = request
            self._clear("Searching…" if request else "Pause to search this frame." if subject else "")
            state.jobs.cancel(self)
            if request:
                self.stepper.growing = True
                work = partial(self._search, request)
                state.jobs.start(self, work, title="Searching for the pose", on_error=self._fail, on_end=self._end)
        self.again.setEnabled(request is not None)
        self._show_step()

    def _search(self, request: _Request, progress: Progress) -> None:
        """In the background."""
        subject = request.subject
        box = subject.find_box()
        found = search_pose(
            subject.body_maps(box),
            box,
            subject.camera,
            request.prior,
            height_mm=subject.height_mm,
            settings=EXHAUSTIVE if request.exhaustive else FAST,
            seed=request.seed,
            on_step=partial(self.state.jobs.post, self._add_step, request),
            progress=progress,
        )
        if found is None:
            raise InputError("There are too few votes in this box to search for a pose.")

    def _add_step(self, request: _Request, step: SwarmStep) -> None:
        if request is not self._asked:
            return
        self.steps.append(step)
        if len(self.steps) == 1:
            self._count_steps()
            if self.isVisible():
                self.stepper.replay()
        elif not self._more_steps.isActive():
            self._more_steps.start()

    def _count_steps(self) -> None:
        self.stepper.set_count(len(self.steps))

    def _end(self) -> None:
        if not self.state.jobs.is_running(self):
            self._count_steps()
            self.stepper.growing = False
            if self._asked and not self.steps:
                self._clear("The search was cancelled.")

    def _fail(self, error: Exception) -> None:
        if isinstance(error, InputError):
            self._clear(str(error))
        else:
            self.state.jobs.failed.emit(error)

    def _reseed(self) -> None:
        self._seed += 1
        self.refresh()

    def _clear(self, hint: str) -> None:
        self.steps, self._particles.shown, self.view.hint = [], None, hint
        self.stepper.pause()
        self.stepper.set_count(0)
        self.view.set_scene(Scene())
        self.plot.set_curves([])
        self.plot.set_cursor(None)
        self.facts.clear()
        self.canvas.update()

    def _show_step(self, *_: object) -> None:
        if not self.steps or not self._asked:
            return
        step = self.steps[self.stepper.index]
        if not self.plot.curves or len(self.plot.curves[0].x) != len(self.steps):
            x, best, mean = np.array([(each.iteration, each.score, each.mean_score) for each in self.steps]).T
            self.plot.set_curves(
                [
                    Curve("Best", x, best, series_colour(0)),
                    Curve("Mean of the running swarms", x, mean, series_colour(1)),
                ]
            )
        self.plot.set_cursor(step.iteration)
        ghosts = [Figure(xyz, series_colour(0), ghost=True, opacity=0.12) for xyz in step.particles[:_MOST_GHOSTS]]
        self.view.set_scene(self.scene_of(Figure(step.xyz), ghosts))
        self._particles.shown = step, self._asked.subject.camera
        self.canvas.update()
        [error] = errors_of(self.state, [step.xyz])
        score = f"Score {step.score:.3f}" + ("" if error is None else f", {error:.0f} mm from the truth")
        self.facts.setText(f"{score}\n{step.swarms:,} swarms running\n{step.evaluations:,} poses evaluated")
