"""The silhouette tracker's stages for the current frame."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QHideEvent, QPainter, QShowEvent

from poseviewer.drawing.overlays import draw_hint
from poseviewer.drawing.silhouette import SilhouetteSheet
from poseviewer.gui.picture import GradualPicture
from poseviewer.gui.silhouette.panel import SilhouettePanel
from poseviewer.gui.silhouette.session import Session
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import palette


class SilhouetteView(GradualPicture):
    """It works only while it is shown. `panel` goes beside it."""

    def __init__(self, state: AppState) -> None:
        super().__init__(state.jobs)
        self.state, self.session = state, Session(state, self)
        self.panel = SilhouettePanel(self.session)
        self.setMinimumSize(320, 220)
        self.setAccessibleName("Silhouette stages")
        self.session.changed.connect(self.redraw)

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        belief, image = self.session.belief, self.state.image
        if belief and image is not None:
            sheet = SilhouetteSheet(belief, image, self.state.pixel_aspect, palette(), self.session.maps)
            yield from sheet.strokes(painter, area)
        else:
            painter.fillRect(area, QColor(palette().backdrop))
            draw_hint(painter, area, self.session.hint, palette().muted)

    def showEvent(self, event: QShowEvent) -> None:
        self.session.set_active(True)

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.session.set_active(False)
