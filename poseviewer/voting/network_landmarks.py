"""BlazePose's landmark network: one look at one view."""

from typing import NamedTuple

import numpy as np

from poseviewer.body.skeleton import Skeleton
from poseviewer.voting.network_runner import Runner
from poseviewer.voting.network_views import View, view_around

_SIDE, HEAT_CELLS, _OUTPUTS = 256, 64, 39
_SIDES = ("left", "right")
_PARTS = ("shoulder", "elbow", "wrist", "pinky", "index", "thumb", "hip", "knee", "ankle", "heel", "foot_index")
BLAZEPOSE = Skeleton.from_names(
    "BlazePose (33)",
    [
        "nose",
        *(f"{side}_{part}" for side in _SIDES for part in ("eye_inner", "eye", "eye_outer")),
        *(f"{side}_{part}" for part in ("ear", "mouth", *_PARTS) for side in _SIDES),
    ],
)
_POINTS = len(BLAZEPOSE)
_SURE_HEAT = 0.3
_WINDOW = np.mgrid[-3:4, -3:4].reshape(2, -1)


class Glance(NamedTuple):
    """The 33 landmarks. Left and right are the person's own, also in a mirrored view."""

    view: View
    presence: float  # the chance that the view holds a person
    xy: np.ndarray  # (33, 2) pixels
    xyz: np.ndarray  # (33, 3) millimetres about the hips, along the image's axes and the line of sight
    heat: np.ndarray  # (HEAT_CELLS, HEAT_CELLS, 39) log odds over the view
    order: np.ndarray  # (33,) each landmark's channel of the heat
    peak: np.ndarray  # (33,) the heat at each point, from 0 to 1
    visible: np.ndarray  # (33,) log odds that nothing hides it
    next_view: View  # the view that fits this pose


class Landmarker:
    def __init__(self, content: bytes) -> None:
        shapes = [(5 * _OUTPUTS,), (1,), (HEAT_CELLS, HEAT_CELLS, _OUTPUTS), (3 * _OUTPUTS,)]
        self._run = Runner(content, _SIDE, shapes, darkest=0)

    def glance(self, image: np.ndarray, view: View) -> Glance:
        values, presence, heat, world = self._run(view.picture(image, _SIDE))
        values = values.reshape(_OUTPUTS, 5).astype(float)
        order = BLAZEPOSE.mirror if view.mirrored else np.arange(_POINTS)
        shares, peak = _refined(values[order, :2] / _SIDE, heat, order)
        xyz = 1000 * world.reshape(_OUTPUTS, 3)[order].astype(float)
        xyz[:, :2] = xyz[:, :2] @ view.matrix(1)[:, :2].T / (2 * abs(view.up))
        next_view = view_around(*view.to_image(values[_POINTS : _POINTS + 2, :2] / _SIDE))
        xy = view.to_image(shares)
        return Glance(view, float(presence[0]), xy, xyz, heat, order, peak, values[order, 3], next_view)


def logistic(odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(odds / 2)


def _refined(shares: np.ndarray, heat: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Move each regressed point to the centre of the heat around it, as far as there is any."""
    cells = np.rint(shares * HEAT_CELLS).astype(int)[:, ::-1, None] + _WINDOW
    rows, columns = cells.clip(0, HEAT_CELLS - 1).transpose(1, 0, 2)
    inside = ((cells >= 0) & (cells < HEAT_CELLS)).all(1)
    near = logistic(heat[rows, columns, order[:, None]]) * inside
    centre = (near[:, None] * cells).sum(-1)[:, ::-1] / (near.sum(-1, keepdims=True) + 1e-9) / HEAT_CELLS
    peak = near.max(-1)
    return shares + np.clip(peak[:, None] / _SURE_HEAT, 0, 1) * (centre - shares), peak
