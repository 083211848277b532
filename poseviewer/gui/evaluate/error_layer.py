"""A measured pose over its frame, with a line from each point to where it should be."""

import numpy as np
from PySide6.QtGui import QColor, QPainter

from poseviewer.drawing.features import draw_region
from poseviewer.drawing.overlays import draw_limbs
from poseviewer.drawing.palette import DOUBTFUL_COLOUR, TRUTH_COLOUR
from poseviewer.drawing.view import View
from poseviewer.drawing.votes import draw_rays
from poseviewer.gui.canvas import Layer
from poseviewer.gui.state import AppState
from poseviewer.workflows.evaluation.pose_errors import PoseErrors

_RING = 6  # screen units


class ErrorLayer(Layer):
    def __init__(self, state: AppState) -> None:
        self.state = state
        self.errors: PoseErrors | None = None

    def paint(self, painter: QPainter, view: View) -> None:
        if not (errors := self.errors):
            return
        chosen = np.array(errors.skeleton.landmarks) == self.state.skeleton.landmarks[self.state.landmark]
        for row in np.flatnonzero(errors.frame == self.state.frame):
            found, truth = errors.found[row], errors.truth[row]
            draw_limbs(painter, view, errors.skeleton, truth, TRUTH_COLOUR, 1.5)
            draw_limbs(painter, view, errors.skeleton, found)
            both = np.isfinite(found + truth).all(1)
            draw_rays(painter, view, found[both], truth[both], QColor(DOUBTFUL_COLOUR))
            for xy in found[chosen & both]:
                draw_region(painter, view, xy, _RING / view.scale[1], "#ffffff")
