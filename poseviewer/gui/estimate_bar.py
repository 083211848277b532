"""The header's model, method and Estimate button."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QToolButton, QWidget

from poseviewer.gui.batch_summary import BatchSummary
from poseviewer.gui.estimating import estimate_all, estimate_frames, lift_frames
from poseviewer.gui.sources import BUILT_IN, SourceChooser, shows_sample
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import icon
from poseviewer.gui.widgets import action, button, choice, label, row, tool_button

METHODS = {
    "auto": ("Automatic", "The best motion: every cue, fitted over time"),
    "pso": ("Particle swarm", "Searches a prior's poses for the one that collects the most votes"),
    "geometric": ("Geometric", "Rebuilds each frame's depths from limb lengths and perspective"),
    "taylor": ("Taylor", "The same under a scaled orthographic camera"),
    "silhouette": ("Silhouette", "Follows a walking person's outline; needs a still camera, but no model"),
}


class EstimateBar(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.sources = SourceChooser(state)
        self.method = choice(
            {title: name for name, (title, _) in METHODS.items()}, self._choose_method, "How 3D is found"
        )
        self.method.setMinimumContentsLength(12)
        for index, (_, explanation) in enumerate(METHODS.values()):
            self.method.setItemData(index, explanation, Qt.ItemDataRole.ToolTipRole)

        def estimating(text: str, key: str, frames: Callable[[], range | None]) -> QAction:
            return action(self, text, lambda: self._with_source(partial(estimate_frames, state, frames())), key)

        self.whole = estimating("Estimate video", "Ctrl+E", lambda: None)
        self._one = estimating("Estimate this frame", "E", lambda: range(state.frame, state.frame + 1))
        self._range = estimating("Estimate the selected frames", "Shift+E", lambda: state.frame_range)
        every_video = partial(estimate_all, state, lambda outcomes: BatchSummary(self, outcomes).show())
        self.all = action(self, "Estimate all videos", partial(self._with_source, every_video))
        self._lift = action(self, "Lift the 2D points to 3D", lambda: lift_frames(state, state.frame_range))
        self._switches = {
            field: action(self, text, partial(self._switch, field), checked=False)
            for field, text in (
                ("everyone", "Also find people who have no box or label"),
                ("stills", "The frames are unrelated pictures"),
            )
        }
        self.menu = QMenu("Esti&mate", self)
        self.menu.addActions([self.whole, self._one, self._range, self.all, self._lift])
        self.menu.addSeparator()
        self.menu.addActions(list(self._switches.values()))
        self.button = button("Estimate video", self.whole.trigger, "auto-fix", "primary", self.whole.toolTip())
        more = tool_button(QAction(icon("dots-horizontal"), "More ways to estimate", self))
        more.setMenu(self.menu)
        more.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        method = row(label("Method", "muted"), self.method)
        self.setLayout(row(self.sources, method, row(self.button, more, spacing=2), spacing=14))
        for signal in (state.settings_changed, state.video_changed, state.range_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _with_source(self, start: Callable[[], None]) -> None:
        """The built-in model is no default for real footage, so the network is offered first."""
        state, sources = self.state, self.sources

        def start_or_offer() -> None:
            by_default = state.source_name == BUILT_IN and not sources.chosen_by_user
            if by_default and state.settings.method != "silhouette" and not shows_sample(state):
                sources.offer_network(start)
            else:
                start()

        sources.when_ready(start_or_offer)

    def _choose_method(self, method: str) -> None:
        """Its earlier results are shown at once, if it has any."""
        self.state.change_settings(method=method)
        if (opened := self.state.opened) and method in opened[0].methods(opened[1]):
            opened[0].choose_method(opened[1], method)

    def _switch(self, field: str, on: bool) -> None:
        if on != getattr(self.state.settings, field):
            self.state.change_settings(**{field: on})

    def _refresh(self) -> None:
        state, playable = self.state, self.state.media is not None
        self.method.setCurrentIndex(self.method.findData(state.settings.method))
        for field, switch in self._switches.items():
            switch.setChecked(getattr(state.settings, field))
        for control in (self.button, self.whole, self._one):
            control.setEnabled(playable)
        self._range.setEnabled(playable and state.frame_range is not None)
        self.all.setEnabled(state.opened is not None)
        self._lift.setEnabled(state.opened is not None and state.settings.method != "silhouette")
