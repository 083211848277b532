"""Keeps the open video's overview up to date, reading only the frames that change."""

from PySide6.QtCore import QObject, Signal

from poseviewer.gui.state import AppState
from poseviewer.labels.overview import Overview
from poseviewer.labels.store import NONE, Change


class OverviewModel(QObject):
    changed = Signal()

    def __init__(self, state: AppState, parent: QObject) -> None:
        super().__init__(parent)
        self.state = state
        self.overview = Overview()
        self._stale: tuple[int, int] | None = None
        self._source: object = None
        state.video_changed.connect(self._follow_source)
        state.edited.connect(self._on_edit)
        self._follow_source()

    def _follow_source(self) -> None:
        """Start again if the video, its method or the skeleton is another."""
        opened = self.state.opened
        source = opened and (*opened, opened[0].method(opened[1]), self.state.skeleton.landmarks)
        if source != self._source:
            self._source, self.overview = source, Overview()
            self.state.jobs.cancel(self)
            self._stale = (0, opened[0].videos[opened[1]].frames) if opened else None
            self._read_stale()
        self.changed.emit()

    def _on_edit(self, change: Change) -> None:
        if change.video not in (self.state.video, NONE):
            return
        if change.is_setting:
            self._follow_source()
        elif change.layer:
            start, stop = self._stale or (change.start, change.stop)
            self._stale = min(start, change.start), max(stop, change.stop)
            self._read_stale()

    def _read_stale(self) -> None:
        if self._stale and (opened := self.state.opened) and not self.state.jobs.is_running(self):
            (start, stop), self._stale, overview = self._stale, None, self.overview
            self.state.jobs.start(
                self,
                lambda progress: overview.updated(*opened, start, stop, progress),
                self._adopt,
                on_end=lambda: self.state.jobs.post(self._read_stale),
            )

    def _adopt(self, overview: Overview) -> None:
        self.overview = overview
        self.changed.emit()
