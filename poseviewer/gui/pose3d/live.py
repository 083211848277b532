"""Keeps the 3D figure on the 2D labels, without storing anything."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject

from poseviewer.drawing.staging import bodies
from poseviewer.estimation.geometric import FEWEST_LANDMARKS, Reconstruction, reconstruct
from poseviewer.estimation.geometric_depths import follow_points, impose_depths
from poseviewer.gui.pose3d.subject import Subject, body_points
from poseviewer.gui.state import AppState
from poseviewer.workflows.depths import depths_at

# A label this near to the estimate, in pixels, only confirms it.
_SAME_PLACE = 0.25


class LiveFigure(QObject):
    """Previews the selected person: their stored pose made to fit their labels and flips, or a reconstruction."""

    @classmethod
    def of(cls, state: AppState) -> "LiveFigure":
        """The window's one, which starts with the first call."""
        return state.findChild(cls) or cls(state)

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.state = state
        self._shown: tuple[int, np.ndarray] | None = None
        for signal in (state.poses_changed, state.selection_changed, state.settings_changed):
            signal.connect(self.refresh)
        state.preview_changed.connect(self._restore)
        self.refresh()

    def _restore(self) -> None:
        """The end of an estimate clears all previews."""
        if self._shown and self._shown[0] not in self.state.previews:
            self._shown = None
            self.refresh()

    def refresh(self) -> None:
        state = self.state
        xy, occluded = body_points(state.poses, state.person)
        if np.isfinite(xy[:, 0]).sum() < FEWEST_LANDMARKS or not state.opened or not (subject := Subject.of(state)):
            self._show(None)
            return
        results, depths = state.results, depths_at(*state.opened, state.frame, state.person)
        if (stored := bodies(results).get(state.person)) is not None:
            moved = np.linalg.norm(xy - body_points(results, state.person)[0], axis=-1) > _SAME_PLACE
            flat = subject.camera.normalise(np.where(moved[:, None], xy, np.nan))
            xyz = impose_depths(follow_points(stored, flat) if moved.any() else stored, depths)
            self._show(None if xyz is stored else xyz)
        elif not state.playing:
            work = partial(
                reconstruct,
                xy,
                subject.camera,
                state.settings.prior,
                height_mm=subject.height_mm,
                occluded=occluded,
                depths=depths,
            )
            # A prior that cannot be read is reported when it is chosen or used, not on every frame.
            state.jobs.start(
                self, lambda _: work(), partial(self._arrive, subject), interrupt=False, on_error=lambda _: None
            )

    def _arrive(self, subject: Subject, found: Reconstruction | None) -> None:
        if subject.is_same_pose(Subject.of(self.state)) and subject.person not in bodies(self.state.results):
            self._show(found.xyz if found else None)

    def _show(self, xyz: np.ndarray | None) -> None:
        state, shown = self.state, self._shown
        self._shown = None if xyz is None else (state.person, xyz)
        if xyz is not None:
            state.preview(state.frame, state.person, xyz)
            return
        state.jobs.cancel(self)
        # Another part of the window may have a preview of its own there.
        if shown and shown[0] == state.person and state.previews.get(shown[0]) is shown[1]:
            del state.previews[shown[0]]
            state.preview_changed.emit()
