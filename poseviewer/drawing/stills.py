"""Any painting as a PNG or SVG file."""

from pathlib import Path

from PIL import Image
from PySide6.QtCore import QBuffer, QRectF, QSize
from PySide6.QtGui import QGuiApplication, QPainter
from PySide6.QtSvg import QSvgGenerator

from poseviewer.drawing.images import Paint, paint_smoothly, painted
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath, atomic_output

STILL_SUFFIXES = (".png", ".svg")


def save_still(path: StrPath, paint: Paint, width: int, height: int, ratio: float = 1.0) -> None:
    """`width` and `height` are in screen units, and a PNG has `ratio` pixels for each."""
    suffix = Path(path).suffix.lower()
    if suffix not in STILL_SUFFIXES:
        raise InputError(f"a picture's name must end in {' or '.join(STILL_SUFFIXES)}", path)
    with atomic_output(path) as draft:
        if suffix == ".png":
            Image.fromarray(painted(paint, round(width * ratio), round(height * ratio), ratio)).save(draft)
        else:
            draft.write_bytes(_svg(paint, width, height))


def _svg(paint: Paint, width: int, height: int) -> bytes:
    # Through a buffer, because Qt does not report a file that it could not write.
    buffer, generator, area = QBuffer(), QSvgGenerator(), QRectF(0, 0, width, height)
    generator.setOutputDevice(buffer)
    generator.setSize(QSize(width, height))
    generator.setViewBox(area)
    generator.setResolution(round(QGuiApplication.primaryScreen().logicalDotsPerInch()))
    with QPainter(generator) as painter:
        paint(paint_smoothly(painter), area)
    return bytes(buffer.data().data())
