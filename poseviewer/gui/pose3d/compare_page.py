"""Methods and priors side by side on this frame, with the labels withheld."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QCheckBox, QGridLayout

from poseviewer.drawing.figure import Figure
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.staging import bodies
from poseviewer.gui.estimate_bar import METHODS
from poseviewer.gui.pose3d.page import Page
from poseviewer.gui.pose3d.prior_choice import prior_title
from poseviewer.gui.pose3d.subject import Subject, errors_of
from poseviewer.gui.scene_view import SceneView
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import column, heading, label, without_mnemonics
from poseviewer.priors.prior import KINDS
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress

_ABOUT = (
    "Every method sees this one frame, the same box and the same votes, without labels or depth flips. Errors are "
    "against the truth, where there is one. Drag any view to turn them all."
)
_FRAME_METHODS = ("auto", "geometric", "taylor")


class Entry(NamedTuple):
    method: str
    prior: str | None = None  # None is the one that the window has chosen


class _Outcome(NamedTuple):
    xyz: np.ndarray | None
    problem: str = ""


class _Tile(SceneView):
    title = figures = ""

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        title, figures = self.title, self.figures
        yield from super().strokes(painter, area)
        inner, line = area.adjusted(8, 5, -8, -5), painter.fontMetrics()
        painter.setPen(QColor(palette().border))
        painter.drawPolyline([area.bottomLeft(), area.bottomRight(), area.topRight()])
        painter.setPen(QColor(palette().text))
        painter.drawText(inner, line.elidedText(title, Qt.TextElideMode.ElideMiddle, int(inner.width())))
        painter.setPen(QColor(palette().muted))
        painter.drawText(inner.adjusted(0, line.height(), 0, 0), figures)


class ComparePage(Page):
    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        # The last is for a prior from a file, and is offered while one is chosen.
        entries = [*(Entry("pso", kind) for kind in KINDS), *map(Entry, _FRAME_METHODS), Entry("pso")]
        self.tiles = {entry: _Tile(state.jobs) for entry in entries}
        self.checks = {entry: QCheckBox() for entry in entries}
        self.views += self.tiles.values()
        self._grid = QGridLayout()
        self._grid.setSpacing(0)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._empty = label("Tick the methods to compare.", "muted")
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setLayout(column(self._grid, self._empty))
        self.panel.setLayout(column(heading("Compare"), *self.checks.values(), label(_ABOUT, "muted", wrap=True)))
        self.outcomes: dict[Entry, _Outcome] = {}
        self._asked: tuple[Subject, str] | None = None
        self._shown: list[Entry] = []
        for entry, check in self.checks.items():
            self.tiles[entry].setParent(self)
            self.tiles[entry].hide()
            check.setChecked(True)
            check.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            check.toggled.connect(self.refresh)

    def catch_up(self) -> None:
        state, subject, prior = self.state, Subject.of(self.state), self.state.settings.prior
        offered = [entry for entry in self.tiles if entry != Entry("pso") or prior not in KINDS]
        shown = [entry for entry in offered if self.checks[entry].isChecked()]
        asked = (subject, prior) if subject and not state.playing else None
        if asked != self._asked:
            self.outcomes = {}
            state.jobs.cancel(self)
        if asked and (asked, shown) != (self._asked, self._shown):
            lacking = [entry for entry in shown if entry not in self.outcomes]
            state.jobs.start(
                self, partial(self._compare, asked, lacking), title="Comparing methods", on_end=self.refresh
            )
        if shown != self._shown:
            self._arrange(shown)
        self._asked, self._shown = asked, shown
        waiting = "Working…" if state.jobs.is_running(self) else "Pause to compare." if state.playing else ""
        for entry, tile in self.tiles.items():
            tile.title = METHODS[entry.method][0] + (
                f": {prior_title(entry.prior or prior)}" if entry.method == "pso" else ""
            )
            tile.setAccessibleName(tile.title)
            self.checks[entry].setText(without_mnemonics(tile.title))
            self.checks[entry].setVisible(entry in offered)
            self._fill(tile, self.outcomes.get(entry, _Outcome(None, waiting)))

    def _arrange(self, shown: list[Entry]) -> None:
        columns = len(shown) if len(shown) <= 3 else math.ceil(len(shown) / 2)
        for entry, tile in self.tiles.items():
            self._grid.removeWidget(tile)
            if entry in shown:
                self._grid.addWidget(tile, *divmod(shown.index(entry), columns))
            tile.setVisible(entry in shown)
        self._empty.setVisible(not shown)

    def _fill(self, tile: _Tile, outcome: _Outcome) -> None:
        tile.hint, tile.figures = outcome.problem, ""
        if outcome.xyz is None:
            tile.set_scene(Scene())
            return
        [error] = errors_of(self.state, [outcome.xyz])
        tile.figures = "" if error is None else f"{error:.0f} mm from the truth"
        tile.set_scene(replace(self.scene_of(Figure(outcome.xyz)), camera=None))

    def _compare(self, asked: tuple[Subject, str], entries: list[Entry], progress: Progress) -> None:
        """In the background."""
        from poseviewer.workflows.estimate import estimate

        subject, prior = asked
        box = None
        for entry in progress.track(entries, len(entries)):
            try:
                box = box or subject.find_box()
                body = estimate(
                    subject.media,
                    model=subject.voter,
                    boxes={subject.frame: {0: box}},
                    camera=subject.camera,
                    height_mm=subject.height_mm,
                    strategy=subject.strategy,
                    method=entry.method,
                    prior=entry.prior or prior,
                    stills=True,
                    frames=range(subject.frame, subject.frame + 1),
                ).body
                xyz = bodies(body).get(0) if body else None
                outcome = _Outcome(xyz, "Too few landmarks were found.")
            except InputError as error:
                outcome = _Outcome(None, str(error))
            self.state.jobs.post(self._arrive, asked, entry, outcome)

    def _arrive(self, asked: tuple[Subject, str], entry: Entry, outcome: _Outcome) -> None:
        if asked == self._asked:
            self.outcomes[entry] = outcome
            self.refresh()
