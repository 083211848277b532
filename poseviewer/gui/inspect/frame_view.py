"""The chosen landmark's evidence over the whole frame."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter

from poseviewer.drawing.heatmaps import BAR_HEIGHT, draw_colour_bar
from poseviewer.drawing.overlays import draw_box, draw_caption, draw_poses
from poseviewer.drawing.palette import series_colour
from poseviewer.drawing.view import View
from poseviewer.gui.canvas import Layer, VideoCanvas
from poseviewer.gui.inspect.evidence import Evidence
from poseviewer.gui.inspect.inspector import Inspector
from poseviewer.gui.layers import BoxLayer, PoseLayer

_POSE_OPACITY = 0.8
_BAR_WIDTH = 170


class _Under(Layer):
    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector

    def paint(self, painter: QPainter, view: View) -> None:
        if not (evidence := Evidence.of(self.inspector)):
            return
        state, subject = self.inspector.state, evidence.exhibit.subject
        held = subject.frame != state.frame
        evidence.paint_under(painter, view, evidence.exhibit.panels[0])
        if held or subject.box is None:
            draw_box(painter, view, evidence.inspection.box, series_colour(state.person), dashed=subject.box is None)
        if held and self.inspector.marks.pose:
            draw_poses(painter, view, subject.poses, (state.person, state.landmark), _POSE_OPACITY)


class _Over(Layer):
    def __init__(self, inspector: Inspector) -> None:
        self.inspector = inspector

    def paint(self, painter: QPainter, view: View) -> None:
        if evidence := Evidence.of(self.inspector):
            evidence.paint_over(painter, view, evidence.exhibit.panels[0])

    def press(self, event: QMouseEvent, view: View) -> bool:
        evidence = Evidence.of(self.inspector)
        if not evidence or event.button() != Qt.MouseButton.LeftButton or self.inspector.state.display.box_tool:
            return False
        panel = evidence.exhibit.panels[0]
        peak = evidence.peak_at(event.position(), view, panel)
        self.inspector.pick(panel, peak)
        return peak is not None

    def hover(self, position: QPointF | None, view: View) -> None:
        evidence, feature = Evidence.of(self.inspector), None
        if evidence and position and self.inspector.marks.features and not self.inspector.state.display.box_tool:
            feature = evidence.feature_at(position, view, evidence.exhibit.panels[0])
        self.inspector.hover(feature)


class FrameView(VideoCanvas):
    def __init__(self, inspector: Inspector) -> None:
        super().__init__(inspector.state)
        self.inspector = inspector
        self._under, self._over = _Under(inspector), _Over(inspector)
        self._pose, self._box = PoseLayer(self.state, _POSE_OPACITY), BoxLayer(self.state, always=True)
        self.setAccessibleName("Votes on the frame")
        inspector.changed.connect(self._stack_layers)
        self._stack_layers()

    @property
    def image(self) -> np.ndarray | None:
        evidence = Evidence.of(self.inspector) if self.state.display.overlays else None
        return evidence.exhibit.subject.image if evidence else self.state.image

    def _stack_layers(self) -> None:
        """A held exhibit brings its own frame, on which the current pose and box do not belong."""
        evidence = Evidence.of(self.inspector)
        current = [self._pose, self._box] if self.inspector.marks.pose else [self._box]
        held = evidence and evidence.exhibit.subject.frame != self.state.frame
        self.layers = [self._under, *([] if held else current), self._over]
        self.update()

    def paint(self, painter: QPainter, area: QRectF) -> None:
        super().paint(painter, area)
        if self.state.image is None or not self.state.display.overlays:
            return
        corner = area.bottomLeft() + QPointF(10, -12 - painter.fontMetrics().height())
        if not (evidence := Evidence.of(self.inspector)):
            draw_caption(painter, corner, self.inspector.hint)
            return
        panel, view = evidence.exhibit.panels[0], self._view_in(area)
        has_evidence = panel.tally.maps.has_evidence[panel.tally.landmark]
        draw_caption(
            painter, corner, "   ·   ".join([panel.title, *(panel.figures() if has_evidence else ["no votes"])])
        )
        if self.inspector.marks.heatmap and has_evidence:
            self._paint_colour_bar(painter, area, evidence)
        if view:
            evidence.paint_card(painter, area, view.point(evidence.inspection.box.centre), panel)

    def _paint_colour_bar(self, painter: QPainter, area: QRectF, evidence: Evidence) -> None:
        line = painter.fontMetrics().height()
        tag = QRectF(0, 0, _BAR_WIDTH + 16, BAR_HEIGHT + line + 8)
        tag.moveBottomRight(area.bottomRight() - QPointF(10, 8))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(10, 12, 16, 170))
        painter.drawRoundedRect(tag, 4, 4)
        painter.setPen(QColor("#ffffff"))
        painter.drawText(tag.adjusted(8, 4, 0, 0), "Density ÷ an even spread")
        draw_colour_bar(painter, tag.adjusted(8, line + 6, -8, 0), evidence.scale, "#ffffff")
