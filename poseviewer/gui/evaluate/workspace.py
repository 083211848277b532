"""The Evaluate workspace: a chart over its table, and beside them the frame of the point that was clicked."""

from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QCheckBox, QStackedWidget

from poseviewer.body.box import Box
from poseviewer.gui.canvas import VideoCanvas
from poseviewer.gui.dialogs import ask_for_target, home_folder
from poseviewer.gui.evaluate.error_layer import ErrorLayer
from poseviewer.gui.evaluate.evaluator import Evaluator
from poseviewer.gui.evaluate.views import ChartView, TableView
from poseviewer.gui.inspect.exhibit import landmark_title
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette
from poseviewer.gui.widgets import (
    action,
    button,
    choice,
    column,
    fill_choice,
    heading,
    label,
    panel,
    plain_tip,
    row,
    tool_button,
)
from poseviewer.gui.workspace import Workspace
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.workflows.evaluation.pose_errors import PoseErrors
from poseviewer.workflows.evaluation.report import Evaluation, Table
from poseviewer.workflows.evaluation.saving import save_report

_REFERENCES = {TRUTH: "Against the truth", LABELS: "Against my labels"}
_WORST_POINTS = 30
_SUMMARY_ROWS = 6
_FIRST_CHART = {False: "error-2d-over-time", True: "alpha-curve"}


def _peaks(errors: PoseErrors, values: np.ndarray) -> list[tuple[int, int]]:
    """(row, landmark), worst first. A point is passed over if the same one is worse in the frame beside it."""
    peaks: list[tuple[int, int]] = []
    worse: set[tuple[int, int, int]] = set()
    for index in np.argsort(-values.max(1), kind="stable").tolist():
        landmark, person, frame = int(values[index].argmax()), errors.person[index], errors.frame[index]
        if values[index, landmark] < 0 or len(peaks) == _WORST_POINTS:
            break
        if not worse & {(person, landmark, frame - 1), (person, landmark, frame + 1)}:
            peaks.append((index, landmark))
        worse.add((person, landmark, frame))
    return peaks


class EvaluateWorkspace(Workspace):
    shows_scene = False

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.evaluator = evaluator = Evaluator(state, self)
        self._chart_name, self._landmark, self._method = _FIRST_CHART[False], "", ""
        self._worst: list[tuple[int, int]] = []
        self.chart_view, self.table, self.worst = ChartView(), TableView(), TableView()
        self.chart_choice = choice({}, self.choose_chart, "The chart")
        self.chart_choice.setMinimumWidth(230)
        self.landmark_choice = choice({}, self.choose_landmark, "The landmark whose curves are shown")
        self.landmark_choice.setMinimumWidth(140)
        self.as_table = action(self, "Show the bars as a table", lambda _: self._show(), "T", "table", checked=False)
        self.save = action(self, "Save the tables…", self._ask_to_save, icon_name="table-arrow-right")
        self.hint = label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setMargin(40)
        self.numbers, self._stage = TableView(), QStackedWidget()
        for page in (self.hint, self.chart_view, self.numbers):
            self._stage.addWidget(page)
        self.warnings = label(role="warning", wrap=True)
        self.warnings.setMargin(6)
        tools = tool_button(self.as_table), tool_button(self.save, with_text=True)
        self._bar = panel(row(self.chart_choice, self.landmark_choice, None, *tools, margin=4), "header")
        self.setLayout(column(self._bar, self.warnings, self._stage, self.table, spacing=0, growing=[self._stage]))
        self._make_panel()

        self.chart_view.point_chosen.connect(self.go_to_pose)
        self.chart_view.category_chosen.connect(self._open_landmark)
        self.worst.cellClicked.connect(lambda index, _: self.go_to_pose(self._method, *self._worst[index]))
        self.table.cellClicked.connect(self._choose_method)
        evaluator.changed.connect(self._show)
        state.source_changed.connect(self._show)
        state.display_changed.connect(self._follow_theme)
        state.frame_changed.connect(lambda: self.chart_view.show_frame(state.frame))
        self._theme = palette()
        self._show()

    def _make_panel(self) -> None:
        self._error_layer = ErrorLayer(self.state)
        self.canvas = VideoCanvas(self.state, [self._error_layer])
        self.canvas.setFixedHeight(200)
        self.reference_choice = choice({}, self.evaluator.compare_with, "What counts as right")
        self.true_boxes = QCheckBox("Give it the true boxes")
        self.true_boxes.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.true_boxes.setToolTip("As the thesis does. Without them, the model must also find the people.")
        self.run_poses = button(
            "Measure poses",
            partial(self._run, votes=False),
            role="primary",
            tip="Estimate with the chosen model and method while the labels are withheld, and add it to the comparison",
        )
        self.run_votes = button("Measure votes", partial(self._run, votes=True), tip="α, β and γ of every strategy")
        self.clear = action(self, "Forget the measurements", self.evaluator.clear, icon_name="broom")
        self._worst_heading = heading("Worst points")
        runs = row(self.run_poses, self.run_votes, tool_button(self.clear))
        controls = column(
            self.reference_choice, runs, self.true_boxes, self._worst_heading, self.worst, None, margin=10
        )
        controls.setStretch(4, 1000)
        self.panel = panel(column(self.canvas, controls, spacing=0))

    def choose_chart(self, name: str) -> None:
        self._chart_name = name
        self._show()

    def choose_landmark(self, name: str) -> None:
        self._landmark = name
        self._show()

    def go_to_pose(self, method: str, index: int, landmark: int | None = None) -> None:
        """Show the frame of one row of a method's errors, and select its worst or the given landmark."""
        errors, state = self.evaluator.evaluation.poses[method], self.state
        if landmark is None:
            values = self._errors_on_show(self.evaluator.evaluation, method)[index]
            landmark = int(np.nan_to_num(values, nan=-1).argmax())
        state.pause_requested.emit()
        state.go_to(int(errors.frame[index]))
        name = errors.skeleton.landmarks[landmark]
        known = state.opened and errors.person[index] in [p.id for p in state.opened[0].people(state.opened[1])]
        state.select(
            errors.person[index] if known else None,
            state.skeleton.index(name) if name in state.skeleton.landmarks else None,
        )
        if box := Box.around(errors.truth[index]):
            self.canvas.zoom_to(box.padded(0.2 * box.longest_side))
        if method != self._method:
            self._method = method
            self._show_worst(self.evaluator.evaluation)

    def save_tables(self, folder: Path) -> None:
        evaluation = self.evaluator.evaluation
        self.state.jobs.start(
            "save the tables",
            lambda _: save_report(folder, evaluation.tables(), evaluation.warnings),
            lambda _: self.state.said.emit(f"Saved the tables in {folder}"),
        )

    def _ask_to_save(self) -> None:
        if folder := ask_for_target(self, "A new folder for the tables", home_folder(self.state) / "evaluation", ""):
            self.save_tables(folder)

    def _run(self, votes: bool) -> None:
        self._chart_name, self._method = _FIRST_CHART[votes], ""
        self.evaluator.run(votes, self.true_boxes.isChecked())

    def _open_landmark(self, name: str) -> None:
        """From a landmark's bar to its curve."""
        measure = self._chart_name.removesuffix("-by-landmark")
        curves = {"pck": "pck-curve", "alpha": "alpha-curve", "beta": "alpha-curve", "peaks": "gamma-curve"}
        self._chart_name = curves.get(measure, f"{measure}-over-time")
        self.choose_landmark(name)

    def _choose_method(self, index: int) -> None:
        if (item := self.table.item(index, 0)) and item.text() in self.evaluator.evaluation.poses:
            self._method = item.text()
            self._show_worst(self.evaluator.evaluation)

    def _follow_theme(self) -> None:
        if palette() is not self._theme:
            self._theme = palette()
            self._show()

    def _show(self) -> None:
        evaluator, evaluation = self.evaluator, self.evaluator.evaluation
        fill_choice(
            self.reference_choice, {_REFERENCES[name]: name for name in evaluator.references or {}}, evaluator.layer
        )
        self.reference_choice.setVisible(bool(evaluator.references))
        for control in (self.run_poses, self.run_votes, self.true_boxes):
            control.setEnabled(evaluator.can_run)
        self.clear.setEnabled(evaluator.has_runs)
        self.warnings.setText("\n".join(evaluation.warnings))
        self.warnings.setVisible(bool(evaluation.warnings))

        overall = evaluation.charts()
        names = list({name: 0 for chart in overall for name in chart.categories})
        self._landmark = self._landmark if self._landmark in names else ""
        charts = {chart.name: chart for chart in (evaluation.charts(self._landmark) if self._landmark else overall)}
        for widget in (self._bar, self.table):
            widget.setVisible(bool(charts))
        self._show_worst(evaluation)
        if not charts:
            self.hint.setText(self._advice())
            self._stage.setCurrentWidget(self.hint)
            return
        chart = charts.get(self._chart_name) or next(iter(charts.values()))
        fill_choice(self.chart_choice, {each.title: name for name, each in charts.items()}, chart.name)
        fill_choice(self.landmark_choice, {"All landmarks": ""} | {landmark_title(n): n for n in names}, self._landmark)
        self.landmark_choice.setVisible(not chart.categories)
        self.as_table.setEnabled(bool(chart.categories))
        of_votes = chart.series[0].name in evaluation.votes
        self.chart_view.show_chart(chart._replace(title=f"{chart.title} ({evaluator.voters})") if of_votes else chart)
        self.chart_view.show_frame(self.state.frame)
        if tabulated := bool(chart.categories) and self.as_table.isChecked():
            self.numbers.show_table(chart.as_table())
        self._stage.setCurrentWidget(self.numbers if tabulated else self.chart_view)
        self.table.show_table(evaluation.summaries()[-1 if of_votes else 0])
        self.table.fit_rows(_SUMMARY_ROWS)

    def _advice(self) -> str:
        if self.evaluator.references is None:
            return "" if self.state.opened else "Open a video to evaluate."
        if not self.evaluator.references:
            return "There is nothing to compare with yet. Label a few frames, or import labels or motion capture."
        return (
            "Measure poses runs the chosen model and method without your labels, and compares its result with them.\n"
            "Measure votes gives α, β and γ for every voting strategy."
        )

    def _errors_on_show(self, evaluation: Evaluation, method: str) -> np.ndarray:
        """(N, L) in the chart's measure, with NaN for all but the chosen landmark."""
        errors = evaluation.poses[method]
        spatial = errors.aligned if "aligned" in self._chart_name else errors.plain
        values = spatial if "3d" in self._chart_name else 100 * errors.flat
        return np.where([name == (self._landmark or name) for name in errors.skeleton.landmarks], values, np.nan)

    def _show_worst(self, evaluation: Evaluation) -> None:
        """Each pose's worst point, so that one bad frame does not fill the list."""
        self._worst = []
        rows: list[list[str | float]] = []
        if evaluation.poses:
            self._method = self._method if self._method in evaluation.poses else list(evaluation.poses)[-1]
            errors = evaluation.poses[self._method]
            values = np.nan_to_num(self._errors_on_show(evaluation, self._method), nan=-1)
            self._worst = _peaks(errors, values)
            rows = [
                [
                    landmark_title(errors.skeleton.landmarks[k]) + " (left out)" * bool(errors.missing[i, k]),
                    int(errors.frame[i]),
                    float(values[i, k]),
                ]
                for i, k in self._worst
            ]
            self._worst_heading.setToolTip(
                plain_tip(f"Of {self._method}. Click another row under the chart to change.")
            )
        self._error_layer.errors = evaluation.poses.get(self._method)
        self.canvas.update()
        for widget in (self._worst_heading, self.worst):
            widget.setVisible(bool(rows))
        self.worst.show_table(Table("", "", ["Landmark", "Frame", "mm" if "3d" in self._chart_name else "% h"], rows))

    def showEvent(self, event: QShowEvent) -> None:
        self.evaluator.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        self.evaluator.set_active(False)
