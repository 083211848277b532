"""A person's box as the hourglass sees it: a square of cells, each with its edges, colour, shading and place."""

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features import dense
from poseviewer.features.dense import CELL, COARSE, COLOUR, FINE
from poseviewer.support.kernels import kernel
from poseviewer.voting.hourglass.net import INPUTS

SIDE = 128  # pixels of the crop
CELLS = SIDE // CELL
# The box's diagonal in the crop. It changes less than the longest side does when a person crouches.
DIAGONAL = 100
_FROM_CENTRE = np.arange(CELLS, dtype=np.float32) - (CELLS - 1) / 2
# The cells' centres (CELLS², 2), row by row.
IN_CROP = dense.centres(np.indices((CELLS, CELLS))[::-1].reshape(2, -1).T)


def crop_scale(box: Box) -> float:
    return DIAGONAL / float(np.hypot(box.width, box.height))


def crop_layout(box: Box) -> np.ndarray:
    """The affine map (2, 3) from the picture to the box's crop."""
    scale = crop_scale(box)
    x, y = (SIDE - 1) / 2 - scale * box.centre
    return np.array([[scale, 0, x], [0, scale, y]])


def crop_of(image: np.ndarray, box: Box) -> np.ndarray:
    return dense.cut_out(image, crop_layout(box), (SIDE, SIDE))


def cell_centres(box: Box) -> np.ndarray:
    """`IN_CROP` in the picture's pixels."""
    return box.centre + (IN_CROP - (SIDE - 1) / 2) / crop_scale(box)


def to_cells(pixels: np.ndarray) -> np.ndarray:
    return (pixels - (CELL - 1) / 2) / CELL


def read_crop(crop: np.ndarray, box: Box, guessed: bool) -> np.ndarray:
    """The hourglass's input (INPUTS, CELLS, CELLS).

    A `guessed` box comes from an earlier estimate. Its sides say nothing about where the hands and feet are, and
    believing them would keep a limb that was missed once from ever being found again.
    """
    planes, colour_bins = dense.channels(crop)
    half_width, half_height = (np.float32(side * crop_scale(box) / 2 / CELL) for side in (box.width, box.height))
    across, down = _FROM_CENTRE / (half_width + 1), _FROM_CENTRE / (half_height + 1)
    dense.mark_own_colours(planes, colour_bins, np.outer(np.exp(-(down**4)), np.exp(-2 * across**2)))
    inputs = np.empty((INPUTS, CELLS, CELLS), np.float32)
    _fill_cells(planes, cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), inputs)
    inputs[-5], inputs[-4], inputs[-3] = _FROM_CENTRE / 12, _FROM_CENTRE[:, None] / 12, 1
    inputs[-2] = 0 if guessed else np.tanh((half_width - abs(_FROM_CENTRE)) / 2)
    inputs[-1] = 0 if guessed else np.tanh((half_height - abs(_FROM_CENTRE)) / 2)[:, None]
    return inputs


@kernel
def _fill_cells(planes: np.ndarray, grey: np.ndarray, inputs: np.ndarray) -> None:
    """Fill inputs (28 or more, rows, columns) with 8 edge and 4 colour features, and each pixel's shade in its cell."""
    for row in range(inputs.shape[1]):
        for column in range(inputs.shape[2]):
            for k in range(8):
                inputs[k, row, column] = np.float32(planes[FINE, row, column, k]) / 40 - (1.3 + (k >= 6))
            colour = planes[COLOUR, row, column]
            inputs[8, row, column] = np.float32(colour[0]) / 55 - 2
            inputs[9, row, column] = (np.float32(colour[1]) - 128) / 25
            inputs[10, row, column] = (np.float32(colour[2]) - 128) / 25
            inputs[11, row, column] = np.float32(colour[3]) / 40 - 1
            gain = np.float32(1.3) / ((np.float32(planes[COARSE, row, column, 6]) / 13) ** 2 + 10)
            for down in range(CELL):
                for across in range(CELL):
                    shade = np.float32(grey[CELL * row + down, CELL * column + across])
                    inputs[12 + CELL * down + across, row, column] = gain * (shade - np.float32(colour[0]))
