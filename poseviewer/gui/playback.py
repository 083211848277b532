"""Playing the video in true time, and the bar of controls under it."""

import time
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QInputDialog, QWidget

from poseviewer.gui.state import AppState
from poseviewer.gui.theme import icon
from poseviewer.gui.widgets import action, choice, label, row, tool_button

_TICK_MS = 8
_SPEEDS = (0.1, 0.25, 0.5, 1.0, 2.0)


class Player(QObject):
    """Loops over the selected range, or the whole video. It skips frames rather than fall behind."""

    toggled = Signal(bool)

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.state = state
        self.speed = 1.0
        self._timer = QTimer(self, interval=_TICK_MS, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._advance)
        self._clock = self._position = 0.0
        self._asked = -1
        state.video_changed.connect(self.pause)
        state.pause_requested.connect(self.pause)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def play(self) -> None:
        if self.state.frame_count > 1:
            self._asked = -1
            self._timer.start()
            self.state.playing = True
            self.toggled.emit(True)

    def pause(self) -> None:
        self._timer.stop()
        self.state.playing = False
        self.toggled.emit(False)

    def toggle(self) -> None:
        (self.pause if self.playing else self.play)()

    def _advance(self) -> None:
        state, now = self.state, time.monotonic()
        if not state.media:
            return
        times, frames = state.media.timestamps, state.frame_range or range(state.frame_count)
        moved_by_user = state.wanted_frame != self._asked
        self._position = (
            times[state.wanted_frame] if moved_by_user else self._position + (now - self._clock) * self.speed
        )
        self._clock = now
        if not times[frames[0]] <= self._position < times[frames[-1]] + 1 / state.media.fps:
            self._position = times[frames[0]]
        self._asked = min(int(np.searchsorted(times, self._position, "right")) - 1, frames[-1])
        if self._asked != state.wanted_frame:
            state.go_to(self._asked)


class Transport(QWidget):
    """Its `tools` row takes the window's view buttons."""

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.player = Player(state)
        self.setObjectName("transport")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._play = action(self, "Play or pause", self.player.toggle, "Space", "play")
        buttons = [
            action(self, "First frame", partial(self._jump, 0), "Home", "skip-backward"),
            action(self, "Previous frame", partial(self._step, -1), "Left", "chevron-left"),
            self._play,
            action(self, "Next frame", partial(self._step, 1), "Right", "chevron-right"),
            action(self, "Last frame", lambda: self._jump(state.frame_count - 1), "End", "skip-forward"),
        ]
        action(self, "Ten frames back", partial(self._step, -10), "Shift+Left")
        action(self, "Ten frames on", partial(self._step, 10), "Shift+Right")
        action(self, "Go to frame…", self._ask_for_frame, "Ctrl+J")
        self._position = label(role="muted")
        self._position.setMinimumWidth(120)
        speed = choice({f"{each:g}×": each for each in _SPEEDS}, partial(setattr, self.player, "speed"), "Speed")
        speed.setCurrentIndex(_SPEEDS.index(1.0))
        speed.setMinimumContentsLength(3)
        self.tools = row(spacing=2)
        self.setLayout(
            row(row(*map(tool_button, buttons), spacing=0), speed, self._position, None, self.tools, margin=4)
        )
        self.player.toggled.connect(lambda playing: self._play.setIcon(icon("pause" if playing else "play")))
        state.frame_changed.connect(self._show_position)
        state.video_changed.connect(self._show_position)

    def _step(self, frames: int) -> None:
        self._jump(self.state.wanted_frame + frames)

    def _jump(self, frame: int) -> None:
        if self.player.playing:
            self.player.pause()
        self.state.go_to(frame)

    def _ask_for_frame(self) -> None:
        last = self.state.frame_count - 1
        if last >= 0:
            frame, chosen = QInputDialog.getInt(self, "Go to frame", f"Frame (0 to {last})", self.state.frame, 0, last)
            if chosen:
                self._jump(frame)

    def _show_position(self) -> None:
        media, frame = self.state.media, self.state.frame
        self._position.setText(f"{frame} / {len(media) - 1}    {media.timestamps[frame]:.2f} s" if media else "")
