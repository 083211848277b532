"""What the window needs from a workspace."""

from collections.abc import Iterator

from PySide6.QtWidgets import QWidget

from poseviewer.gui.state import AppState


class Workspace(QWidget):
    """The widget itself fills the middle of the window, and `panel` goes to its right, under the 3D view.

    It may be built before a project is open. Its actions (`widgets.action(self, ...)`) answer to their keys only while
    it is shown. It should do no work while hidden: check `isVisible()`, and catch up in `showEvent`.
    """

    shows_scene = True  # False where the workspace draws its own 3D, or needs the room

    def __init__(self, state: AppState) -> None:
        super().__init__()
        self.state = state
        self.panel = QWidget()

    def pages(self) -> Iterator[QWidget]:
        """Builds, one at a time, whatever waits for its first use."""
        return iter(())
