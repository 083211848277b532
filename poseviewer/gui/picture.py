"""A widget that is one painting, which an export can repeat on any surface."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QHideEvent, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from poseviewer.drawing.images import paint_smoothly
from poseviewer.gui.jobs import Jobs, Steps
from poseviewer.gui.theme import palette


class Picture(QWidget):
    def paint(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(paint_smoothly(painter), QRectF(self.rect()))


class GradualPicture(Picture):
    """One that can take too long for a turn of the event loop. It is painted out of sight, and shown when whole."""

    def __init__(self, jobs: Jobs) -> None:
        super().__init__()
        self._jobs, self._key = jobs, object()
        self._image: QImage | None = None
        self._asked: object = None

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        """Yield wherever painting may pause. The window can change there, so take what you need at the start."""
        raise NotImplementedError

    def paint(self, painter: QPainter, area: QRectF) -> None:
        for _ in self.strokes(painter, area):
            pass

    def redraw(self) -> None:
        """In place of `update`."""
        self._asked = None
        if self.isVisible():
            self._asked = self._surface
            self._jobs.start_in_steps(self._key, self._paint_aside, self._present, interrupt=False)

    @property
    def _surface(self) -> object:
        return self.width(), self.height(), self.devicePixelRatioF(), palette()

    def _paint_aside(self) -> Steps[QImage]:
        ratio = self.devicePixelRatioF()
        image = QImage(
            max(round(self.width() * ratio), 1), max(round(self.height() * ratio), 1), QImage.Format.Format_RGB32
        )
        image.setDevicePixelRatio(ratio)
        with QPainter(image) as painter:
            painter.setFont(self.font())
            yield from self.strokes(paint_smoothly(painter), QRectF(self.rect()))
        return image

    def _present(self, image: QImage) -> None:
        self._image = image
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._asked != self._surface:
            self.redraw()
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(palette().backdrop))
            if self._image:
                painter.drawImage(0, 0, self._image)

    def hideEvent(self, event: QHideEvent) -> None:
        self._jobs.cancel(self._key)
        self._image = self._asked = None
