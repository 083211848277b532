"""The panel beside the Inspect views: whose votes, how they are cast, and how they look."""

import math
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import get_args

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from poseviewer.gui.inspect.exhibit import Mode, landmark_title
from poseviewer.gui.inspect.inspector import Inspector
from poseviewer.gui.state import EstimateSettings
from poseviewer.gui.widgets import button, choice, column, fill_choice, form, label, row
from poseviewer.voting.ism import Ism
from poseviewer.voting.strategies import STRATEGIES, Covariance
from poseviewer.workflows.inspection import KIND_TITLES, Question, trained_model

THESIS = {"features": ("surf",), "strategy": "combi", "method": "pso", "stills": True}
_THESIS_TIP = "The original method, here and for estimates: SURF only, COMBI, the swarm, frame by frame"
_STEPS = 200


class Dial(QWidget):
    """A slider over a range of numbers, with its value in words beside it."""

    def __init__(self, low: float, high: float, moved: Callable[[float], object], tip: str, log: bool = False) -> None:
        super().__init__()
        self._values = (np.geomspace if log else np.linspace)(low, high, _STEPS + 1)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setMaximum(_STEPS)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.valueChanged.connect(lambda step: moved(float(self._values[step])))
        self._text = label(role="muted")
        self._text.setFixedWidth(46)
        self._text.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(row(self.slider, self._text, spacing=2))
        self.setToolTip(tip)

    def show_value(self, value: float, text: str) -> None:
        self.slider.blockSignals(True)
        self.slider.setValue(int(np.abs(self._values - value).argmin()))
        self.slider.blockSignals(False)
        self._text.setText(text)


class Controls(QWidget):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__()
        self.inspector, self.state, ask = inspector, inspector.state, inspector.ask
        self._before_thesis: EstimateSettings | None = None
        self.thesis = button("Thesis", self._toggle_thesis, "school-outline")
        self.thesis.setCheckable(True)
        self.reset = button("Reset", self._reset, "restore", tip="Set the sliders back to what estimates use")
        self.landmark = choice({}, inspector.choose_landmark, "The landmark whose votes are shown (W, S)")
        self.kind = choice({}, lambda kind: ask(kind=kind), "The feature type whose votes are shown")
        strategies = {"Each type's best": None} | {each.title: each.name for each in STRATEGIES.values()}
        self.strategy = choice(strategies, lambda name: ask(strategy=name), "How features vote")
        shapes = {shape.capitalize(): shape for shape in get_args(Covariance)}
        self.covariance = choice(shapes, lambda shape: ask(covariance=shape), "The shapes of GMM's Gaussians")
        self.explanation, self.facts = label(role="muted", wrap=True), label(role="muted", wrap=True)
        self.threshold = Dial(1, 40, lambda v: ask(threshold=v), "Keypoints weaker than this do not vote", log=True)
        self.bandwidth = Dial(0.25, 4, lambda v: ask(bandwidth=v), "The blur of each vote, in % of the box", log=True)
        self.tolerance = Dial(
            0.01, 0.41, lambda v: ask(tolerance=v), "How far RP lets a feature stray, in % of the box"
        )
        self.opacity = Dial(0, 1, lambda v: inspector.change_heat(opacity=v), "The heatmap's opacity")
        self.cut_off = Dial(0, 0.9, lambda v: inspector.change_heat(cut_off=v), "Lower densities are left clear")

        self._form = form(("Landmark", self.landmark), ("Features", self.kind), ("Strategy", self.strategy), spacing=5)
        self._form.addRow(self.explanation)
        dials = {"Threshold": self.threshold, "Bandwidth": self.bandwidth, "RP radius": self.tolerance}
        for title, widget in (
            dials | {"Gaussians": self.covariance, "Opacity": self.opacity, "Cut-off": self.cut_off}
        ).items():
            self._form.addRow(title, widget)
        self.setLayout(column(row(self.thesis, None, self.reset), self._form, self.facts, None, margin=10))
        inspector.asked.connect(self._show_question)
        inspector.changed.connect(self._show_facts)
        self.state.settings_changed.connect(self._follow_settings)
        self.state.project_changed.connect(self._leave_thesis)
        self._show_question()

    @property
    def _is_thesis(self) -> bool:
        return asdict(self.state.settings).items() >= THESIS.items()

    def _toggle_thesis(self) -> None:
        if self._is_thesis:
            self._before_thesis = self._before_thesis or EstimateSettings()
            self._leave_thesis()
            return
        before = self.state.settings
        self._reset()
        self.state.change_settings(**THESIS)
        self._before_thesis = before
        self.inspector.set_mode(Mode.STRATEGIES)

    def _follow_settings(self) -> None:
        if not self._is_thesis:
            self._leave_thesis()

    def _leave_thesis(self) -> None:
        """Whole, once any part of it is changed. The other parts would go on weakening estimates unseen."""
        before, self._before_thesis = self._before_thesis, None
        if before:
            left = [name for name, value in THESIS.items() if getattr(self.state.settings, name) == value]
            self.state.change_settings(**{name: getattr(before, name) for name in left})

    def _reset(self) -> None:
        self.inspector.ask(**asdict(self._plain_question))

    @property
    def _plain_question(self) -> Question:
        return replace(Question(), kind=self.inspector.question.kind, strategy=self.inspector.question.strategy)

    def _show_question(self) -> None:
        inspector, source = self.inspector, self.state.source
        question, kinds, mode = inspector.question, inspector.kinds, inspector.mode
        names = source.skeleton.landmarks if source else ()
        fill_choice(
            self.landmark, {landmark_title(name): index for index, name in enumerate(names)}, inspector.landmark
        )
        fill_choice(self.kind, {"Sum of all": None} | {KIND_TITLES[kind]: kind for kind in kinds}, question.kind)
        self.strategy.setCurrentIndex(max(self.strategy.findData(question.strategy), 0))
        self.covariance.setCurrentIndex(self.covariance.findData(question.covariance))
        self.thesis.setChecked(self._is_thesis)
        self.thesis.setEnabled("surf" in kinds or self._is_thesis)
        self.thesis.setToolTip(_THESIS_TIP if "surf" in kinds else "This needs a model that was trained with SURF")
        self.reset.setEnabled(question != self._plain_question)

        shown = [question.kind] if question.kind and mode is not Mode.FEATURES else kinds
        model = trained_model(source)
        isms = [own for kind in shown if model and isinstance(own := model.shape_models[kind], Ism)]
        if model:
            leading = question.strategy_for(max(shown, key=model.weights.__getitem__))
            self.explanation.setText(f"{leading.title}: {leading.explanation}")
            self.bandwidth.show_value(question.bandwidth, f"{leading.bandwidth:.1%}")
        else:
            self.explanation.setText("A network gives heatmaps without features or votes." if source else "")
        if isms:
            least = question.threshold * isms[0].codebook.detector.least_response
            self.threshold.show_value(question.threshold, f"{least:.0f}" if least > 10 else f"{least:.3f}")
        self.tolerance.show_value(question.tolerance, f"{question.tolerance:.1%}")
        self.opacity.show_value(inspector.heat.opacity, f"{inspector.heat.opacity:.0%}")
        self.cut_off.show_value(inspector.heat.cut_off, f"{inspector.heat.cut_off**2:.0%}")

        used = list(STRATEGIES.values()) if mode is Mode.STRATEGIES else [question.strategy_for(k) for k in shown]
        relevant = {
            self.kind: len(kinds) > 1,
            self.strategy: bool(kinds),
            self.threshold: bool(isms),
            self.bandwidth: bool(kinds),
            self.tolerance: bool(kinds) and any(each.same_place for each in used),
            self.covariance: bool(isms) and any(each.mixture for each in used),
            self.opacity: inspector.marks.heatmap,
            self.cut_off: inspector.marks.heatmap,
        }
        for widget, visible in relevant.items():
            self._form.setRowVisible(widget, visible)

    def _show_facts(self) -> None:
        exhibit = self.inspector.exhibit
        if exhibit is None or self.state.playing:
            return
        lines = []
        if (inspection := exhibit.inspection) and math.isfinite(exhibit.voted_height):
            labelled = "" if inspection.truth is None else f" (labels: {inspection.height:.0f} px)"
            lines.append(f"Height h by voting: {exhibit.voted_height:.0f} px{labelled}.")
        if inspection and inspection.shape_models:
            lines.append("Hover over a feature for its word and votes. Click a peak (+) to see who voted for it.")
        self.facts.setText("\n".join(lines))
