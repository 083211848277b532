"""The lanes with their legend, scroll bars and keys."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QLabel, QScrollBar, QWidget

from poseviewer.drawing.palette import DOUBTFUL_COLOUR
from poseviewer.gui.state import AppState
from poseviewer.gui.timeline.lanes import MARK_COLOURS, Lanes
from poseviewer.gui.timeline.model import OverviewModel
from poseviewer.gui.widgets import action, column, label, row, tool_button
from poseviewer.labels.overview import Mark

_ZOOM_STEP = 2.0


def _legend() -> QLabel:
    shown = (Mark.MANUAL, Mark.ACCEPTED, Mark.COPIED, Mark.TRACKED, Mark.ESTIMATED)
    colours = {mark.name.lower(): MARK_COLOURS[mark] for mark in shown} | {"doubtful": DOUBTFUL_COLOUR}
    legend = label(role="muted")
    legend.setTextFormat(Qt.TextFormat.RichText)
    items = (f"<span style='color:{colour}'>■</span> {name}" for name, colour in colours.items())
    legend.setText(f"<span style='font-size:11px'>{' &nbsp;'.join(items)}</span>")
    return legend


class TimelinePanel(QWidget):
    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.model = OverviewModel(state, self)
        self.lanes = Lanes(state, self.model)
        self._across, self._down = QScrollBar(Qt.Orientation.Horizontal), QScrollBar(Qt.Orientation.Vertical)
        self._range_text = label(role="muted")
        self._range_text.setMinimumWidth(1)
        self._clear = action(
            self, "Clear the selected frames", partial(state.select_range, None), "Esc", "selection-remove"
        )
        controls = [
            action(self, "Select from this frame", partial(self._set_end, 0), "[", "contain-start"),
            action(self, "Select up to this frame", partial(self._set_end, -1), "]", "contain-end"),
            self._clear,
            action(self, "Previous labelled frame", partial(self._go_to_labelled, -1), "Alt+Left", "page-first"),
            action(self, "Next labelled frame", partial(self._go_to_labelled, 1), "Alt+Right", "page-last"),
            action(
                self, "Zoom the timeline out", partial(self._zoom, 1 / _ZOOM_STEP), "Ctrl+-", "magnify-minus-outline"
            ),
            action(
                self,
                "Zoom the timeline in",
                partial(self._zoom, _ZOOM_STEP),
                ["Ctrl++", "Ctrl+="],
                "magnify-plus-outline",
            ),
        ]
        action(self, "Select all frames", lambda: state.select_range(range(state.frame_count)), "Ctrl+A")
        header = row(_legend(), None, self._range_text, row(*map(tool_button, controls), spacing=0))
        header.setContentsMargins(8, 0, 4, 0)
        layout = column(header, row(self.lanes, self._down, spacing=0), self._across, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._across.valueChanged.connect(
            lambda first: self.lanes.set_axis(self.lanes.axis.showing(first, self.lanes.axis.span))
        )
        self._down.valueChanged.connect(self.lanes.scroll_to)
        self.lanes.moved.connect(self._match_scroll_bars)
        state.range_changed.connect(self._show_range)
        self._show_range()

    def _match_scroll_bars(self) -> None:
        lanes, axis = self.lanes, self.lanes.axis
        for bar, most, page, value in (
            (self._across, round(axis.frames - axis.span), round(axis.span), round(axis.first)),
            (self._down, lanes.hidden_height, lanes.height(), lanes.offset),
        ):
            with QSignalBlocker(bar):
                bar.setRange(0, most)
                bar.setPageStep(page)
                bar.setSingleStep(max(page // 10, 1))
                bar.setValue(value)
            bar.setVisible(most > 0)

    def _show_range(self) -> None:
        frames = self.state.frame_range
        self._range_text.setText(f"Frames {frames[0]}–{frames[-1]}" if frames else "Shift+drag selects")
        self._clear.setEnabled(bool(frames))

    def _set_end(self, end: int) -> None:
        frame, everything = self.state.frame, range(self.state.frame_count)
        frames = self.state.frame_range or everything
        if end == 0:
            self.state.select_range(range(frame, frames.stop) or everything[frame:])
        else:
            self.state.select_range(range(frames.start, frame + 1) or everything[: frame + 1])

    def _go_to_labelled(self, direction: int) -> None:
        frame = self.model.overview.next_labelled(self.state.wanted_frame, direction)
        if frame is None:
            self.state.said.emit(f"No {'later' if direction > 0 else 'earlier'} frame has a manual point")
        else:
            self.state.pause_requested.emit()
            self.state.go_to(frame)

    def _zoom(self, factor: float) -> None:
        axis = self.lanes.axis.including(self.state.frame)
        self.lanes.set_axis(axis.zoomed(factor, axis.x(self.state.frame + 0.5)))
