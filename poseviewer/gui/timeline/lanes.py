"""The ruler and a lane for each person, which opens into their landmarks."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPixmap, QPolygonF, QResizeEvent, QWheelEvent

from poseviewer.drawing.images import paint_smoothly
from poseviewer.drawing.overlays import draw_hint
from poseviewer.drawing.palette import DOUBTFUL_COLOUR, ORIGIN_COLOURS, SIDE_COLOURS, series_colour, translucent
from poseviewer.gui.picture import Picture
from poseviewer.gui.state import AppState
from poseviewer.gui.theme import icon, palette
from poseviewer.gui.timeline.axis import Axis
from poseviewer.gui.timeline.model import OverviewModel
from poseviewer.labels.overview import Mark
from poseviewer.labels.poses import Origin

GUTTER, RULER = 128, 20
_PERSON_HEIGHT, _LANDMARK_HEIGHT = 22, 16
_CHEVRON, _MARGIN, _GRIP = 22, 8, 4
MARK_COLOURS = {Mark[origin.name]: colour for origin, colour in ORIGIN_COLOURS.items() if origin != Origin.NONE}
MARK_COLOURS[Mark.DELETED] = "#6b7280"
# Height tells the kinds apart as well as colour: the more a person had to do with a point, the taller its mark.
_HEIGHTS = {Mark.DELETED: 0.12, Mark.ESTIMATED: 0.3, Mark.TRACKED: 0.45, Mark.COPIED: 0.6, Mark.ACCEPTED: 0.6}
_LEFT_MIDDLE = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter


class LaneRow(NamedTuple):
    person: int
    landmark: int | None
    top: int
    height: int


class Lanes(Picture):
    """A drag scrubs; with Shift or the right button it selects frames. The wheel zooms, or over the names scrolls."""

    moved = Signal()  # the axis, or the list of rows

    def __init__(self, state: AppState, model: OverviewModel) -> None:
        super().__init__()
        self.state, self.model = state, model
        self.axis = Axis()
        self.expanded: set[int] = set()
        self.offset = 0  # how far the rows are scrolled
        self._backdrop: QPixmap | None = None
        self._anchor: int | None = None
        self._scrubbing = False
        self.setMinimumHeight(RULER + _PERSON_HEIGHT)
        self.setMouseTracking(True)
        for signal in (model.changed, state.selection_changed, state.display_changed):
            signal.connect(self.redraw)
        state.range_changed.connect(self.update)
        state.frame_changed.connect(self._follow_frame)
        state.video_changed.connect(self._reset)
        self._reset()

    def rows(self) -> list[LaneRow]:
        opened, rows, top = self.state.opened, [], RULER
        for person in opened[0].people(opened[1]) if opened else ():
            for landmark in (None, *(range(len(self.state.skeleton)) if person.id in self.expanded else ())):
                rows.append(LaneRow(person.id, landmark, top, _PERSON_HEIGHT if landmark is None else _LANDMARK_HEIGHT))
                top += rows[-1].height
        return rows

    def set_axis(self, axis: Axis) -> None:
        if axis != self.axis:
            self.axis = axis
            self.redraw()

    def scroll_to(self, offset: int) -> None:
        self.offset = offset
        self.redraw()

    @property
    def hidden_height(self) -> int:
        return max(RULER + sum(row.height for row in self.rows()) - self.height(), 0)

    def redraw(self) -> None:
        self._backdrop = None
        self.offset = min(max(self.offset, 0), self.hidden_height)
        self.moved.emit()
        self.update()

    def _reset(self) -> None:
        opened = self.state.opened
        frames = opened[0].videos[opened[1]].frames if opened else 1
        self.expanded.clear()
        self.axis = replace(self.axis, frames=frames, first=0, span=frames)
        self.redraw()

    def _follow_frame(self) -> None:
        if not self._scrubbing:
            self.set_axis(self.axis.including(self.state.frame))
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.axis = replace(self.axis, left=GUTTER, width=max(self.width() - GUTTER - _MARGIN, 1))
        self.redraw()

    # Painting

    def paint(self, painter: QPainter, area: QRectF) -> None:
        """The lanes are kept as a picture, so that stepping costs the same however much is labelled."""
        ratio = self.devicePixelRatioF()
        if self._backdrop is None or self._backdrop.devicePixelRatio() != ratio:
            self._backdrop = QPixmap(self.size() * ratio)
            self._backdrop.setDevicePixelRatio(ratio)
            with QPainter(self._backdrop) as backdrop:
                self._paint_backdrop(backdrop, area)
        painter.drawPixmap(0, 0, self._backdrop)
        if not self.state.opened:
            return
        axis, accent = self.axis, palette().accent
        painter.setClipRect(area.adjusted(GUTTER - 5, 0, 0, 0))
        if frames := self.state.frame_range:
            left, right = max(axis.x(frames.start), GUTTER), axis.x(frames.stop)
            if right > left:
                painter.fillRect(QRectF(left, 0, right - left, area.height()), translucent(accent, 0.2))
                painter.fillRect(QRectF(left, RULER - 3, right - left, 3), QColor(accent))
        x = axis.x(self.state.frame + 0.5)
        painter.fillRect(QRectF(x - 0.75, 0, 1.5, area.height()), QColor(palette().text))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(palette().text))
        painter.drawPolygon(QPolygonF([QPointF(x - 5, 0), QPointF(x + 5, 0), QPointF(x, 7)]))

    def _paint_backdrop(self, painter: QPainter, area: QRectF) -> None:
        colours, axis = palette(), self.axis
        painter.fillRect(area, QColor(colours.panel))
        lanes = area.adjusted(GUTTER, RULER, -_MARGIN, 0)
        painter.fillRect(lanes, QColor(colours.backdrop))
        font = self.font()
        font.setPixelSize(11)
        painter.setFont(font)
        for tick in axis.ticks() if self.state.opened else ():
            if GUTTER <= (x := round(axis.x(tick + 0.5))) < lanes.right() - 7 * len(str(tick)):
                painter.fillRect(QRectF(x, 5, 1, area.height()), QColor(colours.border))
                painter.setPen(QColor(colours.muted))
                painter.drawText(QRectF(x + 4, 0, 60, RULER), _LEFT_MIDDLE, str(tick))
        rows = self.rows()
        if not rows:
            draw_hint(
                painter, lanes.adjusted(0, -20, 0, 20), "People appear here once you label or estimate.", colours.muted
            )
        painter.setClipRect(area.adjusted(0, RULER, 0, 0))
        for row in rows:
            rect = QRectF(0, row.top - self.offset, area.width() - _MARGIN, row.height)
            if rect.intersects(area):
                self._paint_name(painter, row, rect)
                self._paint_marks(painter, row, rect.adjusted(GUTTER, 2, 0, -4))

    def _paint_name(self, painter: QPainter, row: LaneRow, rect: QRectF) -> None:
        state, colours = self.state, palette()
        assert state.opened
        selected = row.person == state.person and row.landmark in (None, state.landmark)
        if selected:
            painter.fillRect(rect, translucent(colours.text, 0.06))
        if row.landmark is None:
            name, colour = state.opened[0].person(state.opened[1], row.person).name, series_colour(row.person)
            chevron = icon("chevron-down" if row.person in self.expanded else "chevron-right")
            chevron.paint(painter, QRectF(4, rect.top() + 3, 16, 16).toRect())
        else:
            name = state.skeleton.landmarks[row.landmark].replace("_", " ")
            side = state.skeleton.sides[row.landmark]
            colour = SIDE_COLOURS[side] if side else colours.muted
        painter.save()
        paint_smoothly(painter).setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(colour))
        radius = 4 if row.landmark is None else 2.5
        painter.drawEllipse(QPointF(_CHEVRON + 4, rect.center().y()), radius, radius)
        painter.setPen(QColor(colours.text if selected else colours.muted))
        room = QRectF(_CHEVRON + 14, rect.top(), GUTTER - _CHEVRON - 18, rect.height())
        painter.drawText(
            room, _LEFT_MIDDLE, painter.fontMetrics().elidedText(name, Qt.TextElideMode.ElideRight, int(room.width()))
        )
        painter.restore()

    def _paint_marks(self, painter: QPainter, row: LaneRow, rect: QRectF) -> None:
        if not (lane := self.model.overview.lanes.get(row.person)) or (row.landmark or 0) >= lane.marks.shape[1]:
            return
        # Two units a column, so that a single frame of a long video can be seen.
        number = max(int(rect.width() / 2), 1)
        marks, doubts = (lane.whole if row.landmark is None else lane).binned(
            row.landmark or 0, *self.axis.columns(number)
        )
        scale = rect.width() / number

        def fill(columns: np.ndarray, colour: str, top: float, height: float) -> None:
            for start, stop in np.flatnonzero(np.diff(columns, prepend=False, append=False)).reshape(-1, 2).tolist():
                painter.fillRect(
                    QRectF(rect.left() + start * scale, top, (stop - start) * scale, height), QColor(colour)
                )

        for mark, colour in MARK_COLOURS.items():
            height = round(_HEIGHTS.get(mark, 1) * rect.height())
            fill(marks == mark, colour, rect.bottom() - height, height)
        fill(doubts, DOUBTFUL_COLOUR, rect.bottom() + 1, 3)

    # The mouse

    def _row_at(self, y: float) -> LaneRow | None:
        return next((row for row in self.rows() if y >= RULER and 0 <= y + self.offset - row.top < row.height), None)

    def _opposite_end(self, position: QPointF) -> int | None:
        """On the ruler, an end of the selection can be dragged. This is the end that then stays."""
        if (frames := self.state.frame_range) and position.y() < RULER:
            for edge, other in ((frames.stop, frames.start), (frames.start, frames.stop - 1)):
                if abs(position.x() - self.axis.x(edge)) <= _GRIP:
                    return other
        return None

    def mousePressEvent(self, event: QMouseEvent) -> None:
        state, position = self.state, event.position()
        if row := self._row_at(position.y()):
            state.select(row.person, row.landmark)
        if position.x() < GUTTER:
            if row and row.landmark is None and position.x() < _CHEVRON:
                self.toggle(row.person)
            return
        self._anchor = self._opposite_end(position)
        if event.button() == Qt.MouseButton.RightButton or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._anchor = self.axis.frame(position.x())
            state.select_range(None)
        self._scrubbing = True
        state.pause_requested.emit()
        state.go_to(self.axis.frame(position.x()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not self._scrubbing:
            on_end = self._opposite_end(event.position()) is not None
            self.setCursor(Qt.CursorShape.SizeHorCursor if on_end else Qt.CursorShape.ArrowCursor)
            return
        frame = self.axis.frame(event.position().x())
        if self._anchor is not None:
            self.state.select_range(range(min(frame, self._anchor), max(frame, self._anchor) + 1))
        self.state.go_to(frame)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._scrubbing, self._anchor = False, None
        self._follow_frame()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if _CHEVRON <= event.position().x() < GUTTER and (row := self._row_at(event.position().y())):
            self.toggle(row.person)
        else:
            self.mousePressEvent(event)

    def wheelEvent(self, event: QWheelEvent) -> None:
        axis, across, along = self.axis, event.angleDelta().x() / 120, event.angleDelta().y() / 120
        if event.position().x() < GUTTER:
            self.scroll_to(self.offset - round(2 * _LANDMARK_HEIGHT * along))
        elif abs(across) > abs(along) or event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.set_axis(axis.showing(axis.first - (across or along) * axis.span / 10, axis.span))
        else:
            self.set_axis(axis.zoomed(1.3**along, event.position().x()))

    def toggle(self, person: int) -> None:
        self.expanded ^= {person}
        self.redraw()
