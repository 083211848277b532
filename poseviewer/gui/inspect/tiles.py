"""Panels side by side: all landmarks, all strategies or all feature types."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QMouseEvent, QPainter

from poseviewer.drawing.heatmaps import BAR_HEIGHT, draw_colour_bar
from poseviewer.drawing.images import draw_frame
from poseviewer.drawing.overlays import draw_hint, draw_poses, round_pen
from poseviewer.drawing.shapes import saved
from poseviewer.drawing.view import View
from poseviewer.gui.inspect.evidence import Evidence
from poseviewer.gui.inspect.exhibit import Mode, Panel, landmark_title
from poseviewer.gui.inspect.inspector import Inspector
from poseviewer.gui.picture import GradualPicture
from poseviewer.gui.theme import palette

_GAP = 6
_FOOTER = 44
_BAR_WIDTH = 150
_MARGIN = 0.12  # of the box's longest side
_LEAST_TILE_WIDTH = 96
_DIMMED = (np.arange(256) * 0.62).astype(np.uint8)
_WRAP = Qt.TextFlag.TextWordWrap


class Tile(NamedTuple):
    panel: Panel
    picture: QRectF
    caption: QRectF
    view: View


def _figures(evidence: Evidence, panel: Panel) -> list[str]:
    if evidence.exhibit.mode is not Mode.LANDMARKS:
        return panel.figures(overall=True)
    return panel.figures()[-1:] if panel.tally.maps.has_evidence[panel.tally.landmark] else ["no votes"]


class TileView(GradualPicture):
    """A click chooses a tile, or asks who voted for a peak. A double click opens the tile in the Frame view."""

    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector.state.jobs)
        self.inspector = inspector
        self._mouse = QPointF()
        self.setMouseTracking(True)
        self.setMinimumSize(200, 150)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Votes side by side")
        inspector.changed.connect(self.redraw)
        inspector.state.display_changed.connect(self.redraw)

    def tiles(self, evidence: Evidence, area: QRectF) -> list[Tile]:
        """In the number of columns that shows the person largest."""
        box, aspect, panels = evidence.inspection.box, self.inspector.state.pixel_aspect, evidence.exhibit.panels
        region = box.padded(_MARGIN * box.longest_side)
        room = area.adjusted(_GAP, _GAP, 0, -_FOOTER)
        most = min(max(int(room.width() // _LEAST_TILE_WIDTH), 1), len(panels))
        lines = 1 + max(len(_figures(evidence, panel)) for panel in panels)
        cells = {columns: self._cell(panels, lines, room, columns) for columns in range(1, most + 1)}

        def magnification(columns: int) -> float:
            width, height, text = cells[columns]
            return round(min((width - _GAP) / (region.width * aspect), (height - _GAP - text) / region.height), 3)

        columns = max(cells, key=magnification)
        width, height, text = cells[columns]
        # Rows are no taller than the person needs, and the grid is centred in what is left.
        needed = _GAP + text + 1.1 * (width - _GAP) * region.height / (region.width * aspect)
        top = room.y() + max(height - needed, 0) * room.height() / height / 2
        height = min(height, needed)
        tiles = []
        for index, panel in enumerate(panels):
            x, y = room.x() + index % columns * width, top + index // columns * height
            picture = QRectF(x, y, width - _GAP, max(height - _GAP - text, 1))
            caption = QRectF(x, picture.bottom() + 3, picture.width(), text)
            tiles.append(Tile(panel, picture, caption, View.fitting(region, picture, aspect)))
        return tiles

    def _cell(self, panels: list[Panel], lines: int, room: QRectF, columns: int) -> tuple[float, float, float]:
        """A tile's width and height, and how much of that its caption takes."""
        width, metrics = room.width() / columns, QFontMetricsF(self._small_font)
        explained = [
            metrics.boundingRect(QRectF(0, 0, width - _GAP, 999), _WRAP, p.explanation).height() + 3
            for p in panels
            if p.explanation
        ]
        return (
            width,
            room.height() / -(-len(panels) // columns),
            4 + lines * metrics.height() + max(explained, default=0),
        )

    def strokes(self, painter: QPainter, area: QRectF) -> Iterator[None]:
        colours = palette()
        painter.fillRect(area, QColor(colours.backdrop))
        if not (evidence := Evidence.of(self.inspector)):
            draw_hint(painter, area, self.inspector.hint, colours.muted)
            return
        tiles = self.tiles(evidence, area)
        for tile in tiles:
            yield
            self._paint_picture(painter, evidence, tile)
            self._paint_caption(painter, tile, _figures(evidence, tile.panel))
        self._paint_footer(painter, area, evidence)
        under_mouse = next((tile for tile in tiles if tile.picture.contains(self._mouse)), tiles[0])
        picked = next((tile for tile in tiles if evidence.picked and evidence.picked.panel is tile.panel), None)
        subject = under_mouse if evidence.study or not picked else picked
        evidence.paint_card(painter, area, subject.picture.center(), subject.panel)

    def _paint_picture(self, painter: QPainter, evidence: Evidence, tile: Tile) -> None:
        inspector, subject = self.inspector, evidence.exhibit.subject
        with saved(painter):
            painter.setClipRect(tile.picture)
            painter.fillRect(tile.picture, QColor("#101216"))
            draw_frame(painter, tile.view, subject.image, tile.picture, _DIMMED)
            if inspector.state.display.overlays:
                evidence.paint_under(painter, tile.view, tile.panel)
                if evidence.marks.pose:
                    draw_poses(painter, tile.view, subject.poses, opacity=0.6)
                evidence.paint_over(painter, tile.view, tile.panel)
        tally = tile.panel.tally
        if (tally.question, tally.landmark) == (inspector.question, inspector.landmark):
            painter.setPen(round_pen(palette().accent, 2))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(tile.picture)

    def _paint_caption(self, painter: QPainter, tile: Tile, figures: list[str]) -> None:
        font, bold = self._small_font, self._small_font
        bold.setBold(True)
        painter.save()
        rest, line = QRectF(tile.caption), QFontMetricsF(font).height()
        for index, text in enumerate([tile.panel.title, *figures]):
            painter.setFont(font if index else bold)
            painter.setPen(QColor(palette().text))
            painter.drawText(
                rest, painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, int(rest.width()))
            )
            rest.setTop(rest.top() + line)
        painter.setFont(font)
        painter.setPen(QColor(palette().muted))
        painter.drawText(rest.adjusted(0, 3, 0, 3 * line), _WRAP, tile.panel.explanation)
        painter.restore()

    def _paint_footer(self, painter: QPainter, area: QRectF, evidence: Evidence) -> None:
        footer = QRectF(area.left() + _GAP, area.bottom() - _FOOTER, area.width() - 2 * _GAP, _FOOTER)
        name = evidence.inspection.source.skeleton.landmarks[evidence.exhibit.panels[0].tally.landmark]
        text = f"{landmark_title(name)}, on one colour scale: density ÷ an even spread. "
        if evidence.exhibit.mode is Mode.LANDMARKS:
            text = "Each map against its own peak. "
        if evidence.inspection.truth is None:
            text += "Label this frame to see α and β."
        else:
            text += "α is the vote mass inside the green circle (0.1 h), β the mean distance from its centre in % of h."
        painter.save()
        painter.setFont(self._small_font)
        painter.setPen(QColor(palette().muted))
        painter.drawText(footer.adjusted(0, 0, -_BAR_WIDTH - 16, 0), _WRAP | Qt.AlignmentFlag.AlignVCenter, text)
        if evidence.marks.heatmap:
            bar = QRectF(footer.right() - _BAR_WIDTH, footer.top() + 9, _BAR_WIDTH, BAR_HEIGHT)
            draw_colour_bar(painter, bar, evidence.scale, palette().muted)
        painter.restore()

    @property
    def _small_font(self) -> QFont:
        font = QFont(self.font())
        font.setPixelSize(11)
        return font

    def _tile_at(self, position: QPointF) -> tuple[Evidence, Tile] | None:
        evidence = Evidence.of(self.inspector)
        tiles = self.tiles(evidence, QRectF(self.rect())) if evidence else []
        tile = next((tile for tile in tiles if tile.picture.united(tile.caption).contains(position)), None)
        return (evidence, tile) if evidence and tile else None

    def _choose(self, panel: Panel) -> None:
        self.inspector.ask(kind=panel.tally.question.kind, strategy=panel.tally.question.strategy)
        self.inspector.choose_landmark(panel.tally.landmark)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._mouse, found = event.position(), self._tile_at(event.position())
        self.inspector.hover(found and found[0].feature_at(self._mouse, found[1].view, found[1].panel))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (found := self._tile_at(event.position())):
            evidence, tile = found
            peak = evidence.peak_at(event.position(), tile.view, tile.panel)
            self.inspector.pick(tile.panel, peak)
            if peak is None:
                self._choose(tile.panel)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if found := self._tile_at(event.position()):
            self._choose(found[1].panel)
            self.inspector.set_mode(Mode.FRAME)

    def leaveEvent(self, event: QEvent) -> None:
        self.inspector.hover(None)
