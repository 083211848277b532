"""Vote maps over a frame, and their colour bar."""

from dataclasses import dataclass

import cv2
import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from poseviewer.body.box import Box
from poseviewer.drawing.images import to_qimage
from poseviewer.drawing.view import View
from poseviewer.voting.vote_maps import VoteMaps

BAR_HEIGHT = 30
_COLOURS = cv2.applyColorMap(np.arange(256, dtype=np.uint8), cv2.COLORMAP_PLASMA).reshape(256, 3)[:, ::-1]
_FINE = 256  # maps are interpolated to about this many cells before they are coloured
_FADE = 0.3  # of the scale, over which colours come in from the cut-off


@dataclass(frozen=True)
class HeatScale:
    """Colours follow the square root of the density, so that a flat map still shows beside a sharp one."""

    top: float | None = None  # the `concentration` of the last colour; None is each map's own highest
    cut_off: float = 0.1  # the share of the scale that stays clear
    opacity: float = 0.8

    def colours(self) -> np.ndarray:
        """(256, 4) RGBA."""
        alpha = np.clip((np.linspace(0, 1, 256) - self.cut_off) / (_FADE * (1 - self.cut_off) + 1e-6), 0, 1)
        return np.column_stack([_COLOURS, 255 * self.opacity * alpha]).astype(np.uint8)


def concentration(maps: VoteMaps, landmark: int) -> np.ndarray:
    """The landmark's density as a multiple of what the same votes would give if they were spread over the whole map."""
    density = maps.density[landmark]
    return density * np.float32(density.size / max(float(density.sum()), 1))


def draw_heatmap(
    painter: QPainter, view: View, maps: VoteMaps, landmark: int | None = None, scale: HeatScale | None = None
) -> None:
    """One landmark's map, or with None the highest of all, each relative to its own peak."""
    scale = scale or HeatScale()
    if landmark is None:
        values = (maps.density / np.maximum(maps.density.max((1, 2), keepdims=True), 1e-30)).max(0)
    else:
        values = concentration(maps, landmark)
        values /= max(scale.top or float(values.max()), 1e-30)
    rows, columns = values.shape
    factor = max(_FINE // max(rows, columns), 1)
    fine = cv2.resize(np.sqrt(values), None, None, factor, factor, cv2.INTER_CUBIC)
    colours = scale.colours().take(cv2.convertScaleAbs(np.maximum(fine, 0), alpha=255), 0)
    left, top = maps.to_pixels(np.array([-0.5, -0.5]))
    painter.drawImage(view.rect(Box(left, top, columns * maps.cell[0], rows * maps.cell[1])), to_qimage(colours))


def draw_colour_bar(painter: QPainter, area: QRectF, scale: HeatScale, text_colour: str) -> None:
    """The bar and its numbers, in an area `BAR_HEIGHT` high."""
    bar = QRectF(area.x(), area.y() + 2, area.width(), 8)
    painter.fillRect(bar, QColor("#2a2d34"))
    painter.drawImage(bar, to_qimage(HeatScale(cut_off=scale.cut_off, opacity=1).colours()[None]))
    painter.setPen(QColor(text_colour))
    numbers = QRectF(QPointF(area.left(), bar.bottom() + 2), area.bottomRight())
    flag = Qt.AlignmentFlag
    for share, side in ((0, flag.AlignLeft), (0.25, flag.AlignHCenter), (1, flag.AlignRight)):
        text = f"{share * scale.top:.0f}×" if scale.top else f"{share:.0%}"
        painter.drawText(numbers, side | flag.AlignTop, text if share else "0")
