"""Controls that play, pause, step and replay a sequence other than the video."""

import time
from functools import partial

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QSlider, QWidget

from poseviewer.gui.theme import icon
from poseviewer.gui.widgets import action, column, label, row, tool_button

_TICK_MS = 15


class Stepper(QWidget):
    """Its keys work while it is shown."""

    moved = Signal(int)

    def __init__(self, subject: str, loop: bool = False) -> None:
        super().__init__()
        self.rate = 1.0  # steps a second
        self.growing = False  # more steps will come, so playing waits at the end
        self._loop = loop
        self._position = self._clock = 0.0
        self._timer = QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(self._advance)
        self.slider = QSlider(Qt.Orientation.Horizontal)
        self.slider.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.slider.valueChanged.connect(self._on_move)
        self.slider.actionTriggered.connect(self.pause)
        self.replay_action = action(self, f"Replay {subject}", self.replay, "R", "replay")
        self.back = action(self, f"One step back in {subject}", partial(self.step, -1), ",", "chevron-left")
        self.toggle = action(self, f"Play or pause {subject}", self._toggle, "P", "play")
        self.forward = action(self, f"One step on in {subject}", partial(self.step, 1), ".", "chevron-right")
        self._count = label(role="muted")
        buttons = map(tool_button, (self.replay_action, self.back, self.toggle, self.forward))
        self.setLayout(column(row(*buttons, None, self._count, spacing=2), self.slider, spacing=2))
        self.set_count(0)

    @property
    def index(self) -> int:
        return self.slider.value()

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def set_count(self, count: int) -> None:
        self.setEnabled(count > 0)
        self.slider.setRange(0, max(count - 1, 0))
        self._on_move()

    def play(self) -> None:
        self._position, self._clock = self.index, time.monotonic()
        self._timer.start()
        self.toggle.setIcon(icon("pause"))

    def pause(self) -> None:
        self._timer.stop()
        self.toggle.setIcon(icon("play"))

    def replay(self) -> None:
        self.slider.setValue(0)
        self.play()

    def step(self, steps: int) -> None:
        self.go_to(self.index + steps)

    def go_to(self, index: int) -> None:
        self.pause()
        self.slider.setValue(index)

    def hideEvent(self, event: QHideEvent) -> None:
        self.pause()

    def _toggle(self) -> None:
        at_end = self.index == self.slider.maximum() and not self.growing
        (self.pause if self.playing else self.replay if at_end else self.play)()

    def _advance(self) -> None:
        now, count = time.monotonic(), self.slider.maximum() + 1
        self._position, self._clock = self._position + (now - self._clock) * self.rate, now
        self._position = self._position % count if self._loop else min(self._position, count)
        self.slider.setValue(int(self._position))
        if self._position >= count and not self.growing:
            self.pause()

    def _on_move(self) -> None:
        self._count.setText(f"{self.index + 1:,} of {self.slider.maximum() + 1:,}" if self.isEnabled() else "")
        self.moved.emit(self.index)
