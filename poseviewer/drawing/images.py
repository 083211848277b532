"""Frames on a painter, and paintings as arrays."""

from collections.abc import Callable

import cv2
import numpy as np
from PySide6.QtCore import QRectF
from PySide6.QtGui import QImage, QPainter

from poseviewer.drawing.view import View, frame_box

# From here on single pixels are shown as squares, for exact clicks.
_BLOCKY_ZOOM = 6
_MARGIN = 32  # pixels around the visible part, which halving may reach

Paint = Callable[[QPainter, QRectF], None]


def to_qimage(pixels: np.ndarray) -> QImage:
    """A copy of RGB or RGBA bytes (rows, columns, 3 or 4)."""
    pixels = np.ascontiguousarray(pixels)
    layout = QImage.Format.Format_RGBA8888 if pixels.shape[2] == 4 else QImage.Format.Format_RGB888
    return QImage(pixels.data, pixels.shape[1], pixels.shape[0], pixels.strides[0], layout).copy()


def draw_frame(painter: QPainter, view: View, image: np.ndarray, area: QRectF, tones: np.ndarray | None = None) -> None:
    """Draw the part of `image` that falls in `area`. `tones` (256,) uint8 maps each channel's values.

    Only the visible part is resampled, straight to device pixels, so the cost hardly depends on the frame's size.
    """
    ratio = painter.device().devicePixelRatioF()
    visible = view.rect(frame_box(image)).intersected(area)
    target = QRectF(visible.topLeft() * ratio, visible.size() * ratio).toRect()
    if target.isEmpty():
        return
    scale = np.multiply(view.scale, ratio)
    shift = np.multiply(view.offset, ratio) - (target.x() + 0.5, target.y() + 0.5)
    if scale.max() < 0.5:
        first = np.maximum(-shift / scale - _MARGIN, 0).astype(int) // _MARGIN * _MARGIN
        last = ((target.size().toTuple() - shift) / scale + _MARGIN).astype(int)
        image, shift = image[first[1] : last[1], first[0] : last[0]], shift + first * scale
    # Halving first keeps fine detail from shimmering in a much smaller view.
    while scale.max() < 0.5 and min(image.shape[:2]) >= 2:
        # Much smaller still, the middle four of every sixteen pixels do, at a quarter of the cost.
        step = 4 if scale.max() < 0.25 and min(image.shape[:2]) >= 4 else 2
        rows, columns = image.shape[0] // step, image.shape[1] // step
        image = cv2.resize(image[: step * rows, : step * columns], (columns, rows))
        scale, shift = step * scale, shift + scale * (step - 1) / 2
    matrix = np.array([[scale[0], 0, shift[0]], [0, scale[1], shift[1]]])
    sampling = cv2.INTER_NEAREST if view.scale[1] >= _BLOCKY_ZOOM else cv2.INTER_LINEAR
    size = (target.width(), target.height())
    shown = cv2.warpAffine(image, matrix, size, flags=sampling, borderMode=cv2.BORDER_REPLICATE)
    picture = to_qimage(shown if tones is None else cv2.LUT(shown, tones))
    picture.setDevicePixelRatio(ratio)
    painter.drawImage(target.topLeft().toPointF() / ratio, picture)


def paint_smoothly(painter: QPainter) -> QPainter:
    painter.setRenderHints(QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform)
    return painter


def painted(paint: Paint, width: int, height: int, ratio: float = 1.0) -> np.ndarray:
    """What `paint` draws, as RGB (height, width, 3). Lines and text are `ratio` times their usual size."""
    pixels = np.zeros((height, width, 4), np.uint8)
    image = QImage(pixels.data, width, height, QImage.Format.Format_RGBX8888)
    image.setDevicePixelRatio(ratio)
    with QPainter(image) as painter:
        paint(paint_smoothly(painter), QRectF(0, 0, width / ratio, height / ratio))
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
