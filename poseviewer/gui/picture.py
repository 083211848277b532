"""A widget that is one painting, which an export can repeat on any surface."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from poseviewer.drawing.images import paint_smoothly


class Picture(QWidget):
    def paint(self, painter: QPainter, area: QRectF) -> None:
        raise NotImplementedError

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            self.paint(paint_smoothly(painter), QRectF(self.rect()))
