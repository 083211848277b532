"""Dense features: oriented edges and colour on a regular grid of cells.

A plane holds eight bytes for each cell, so that a descriptor is put together from whole 64-bit words: one word for
each cell that it taps around its own. Eight words make a line, the unit in which a forest tries features.
"""

from typing import NamedTuple

import cv2
import numpy as np

from poseviewer.support.kernels import kernel

CELL = 4  # pixels
LINE = 64  # bytes
_ORIENTATIONS = 6
_ANGLES = np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS
_COS, _SIN = np.cos(_ANGLES).astype(np.float32), np.sin(_ANGLES).astype(np.float32)
_SMOOTH = np.array([0.15, 0.7, 0.15], np.float32)


def ring(radius: float, turn: float = 0.0) -> np.ndarray:
    """Eight (column, row) steps around a cell."""
    angles = (np.arange(8) + turn) * np.pi / 4
    return np.rint(radius * np.stack([np.cos(angles), np.sin(angles)], 1)).astype(np.int32)


def taps(plane: int, *steps: np.ndarray) -> np.ndarray:
    """(T, 3) int32: plane, column step and row step."""
    return np.insert(np.concatenate(steps), 0, plane, axis=1).astype(np.int32)


CENTRE = np.zeros((1, 2), np.int32)
FINE, COARSE, COLOUR = range(3)
# The centre's taps are repeated to fill a line.
APPEARANCE = np.concatenate(
    [
        taps(COLOUR, CENTRE),
        taps(FINE, CENTRE),
        taps(COARSE, CENTRE.repeat(6, 0)),
        taps(COLOUR, ring(1), ring(2.2, 0.5), ring(4)),
        taps(FINE, ring(1), ring(2.2), ring(2.2, 0.5)),
        taps(COARSE, ring(3), ring(5.5, 0.5)),
    ]
)
_COLOUR_TAPS = 24
REACH = 3  # cells of picture that a descriptor needs around it; its outermost taps make do with the border's


class Channels(NamedTuple):
    planes: np.ndarray  # (3, rows, columns, 8) uint8: FINE, COARSE and COLOUR
    colour_bins: np.ndarray  # (2, rows, columns) int16: each cell's bin in two staggered colour histograms


def centres(cells: np.ndarray) -> np.ndarray:
    """From (column, row) to pixels."""
    return (cells * CELL + (CELL - 1) / 2).astype(np.float32)


def cut_out(image: np.ndarray, to_crop: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The crop (width, height) that the affine map (2, 3) makes of an image, without the aliasing of a plain warp."""
    to_image = cv2.invertAffineTransform(to_crop.astype(float))
    # OpenCV halves many times faster than it shrinks by any other factor.
    halvings = max(int(np.log2(1.2 * np.hypot(*to_image[:, 0]))), 0)
    shrink = 1 << halvings
    if shrink > 1:
        corners = np.array([[0, 0, 1], [size[0], 0, 1], [0, size[1], 1], [*size, 1]]) @ to_image.T
        limit = np.array(image.shape[1::-1])
        low = np.clip(corners.min(0) - shrink, 0, limit - shrink).astype(int)
        count = np.maximum((np.minimum(corners.max(0) + 2 * shrink, limit) - low) // shrink, 1).astype(int)
        if low.min() >= 0:
            image = image[low[1] : low[1] + count[1] * shrink, low[0] : low[0] + count[0] * shrink]
            for _ in range(halvings):
                image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            to_image[:, 2] -= low + (shrink - 1) / 2
            to_image = to_image / shrink
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, to_image, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def channels(crop: np.ndarray) -> Channels:
    """The planes of an RGB crop whose sides are multiples of `CELL`."""
    rows, columns = crop.shape[0] // CELL, crop.shape[1] // CELL
    colour = cv2.cvtColor(cv2.resize(crop, (columns, rows), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2YCrCb)
    energy = np.zeros((rows, columns, 8), np.float32)
    red, green, blue = cv2.split(cv2.copyMakeBorder(crop, 1, 1, 1, 1, cv2.BORDER_REPLICATE))
    _pool_edges(red, green, blue, energy)
    energy[..., 7] = colour[..., 0]
    fine, coarse = cv2.sepFilter2D(energy, -1, _SMOOTH, _SMOOTH), cv2.GaussianBlur(energy, (5, 5), 1.2)
    result = Channels(np.zeros((3, rows, columns, 8), np.uint8), np.empty((2, rows, columns), np.int16))
    _pack(fine, coarse, colour, *result)
    return result


@kernel
def _pool_edges(red: np.ndarray, green: np.ndarray, blue: np.ndarray, energy: np.ndarray) -> None:
    """Add to energy (rows, columns, 8) each cell's gradient by orientation, then its whole magnitude.

    The colours (CELL * rows + 2, CELL * columns + 2) have a border. A pixel's gradient is that of its steepest colour.
    """
    width = red.shape[1] - 2
    gx, gy, size = np.empty(width, np.float32), np.empty(width, np.float32), np.empty(width, np.float32)
    sums = np.empty((_ORIENTATIONS + 1, width), np.float32)
    for row in range(energy.shape[0]):
        sums[:] = 0
        for y in range(row * CELL, (row + 1) * CELL):
            size[:] = -1
            for colour in (red, green, blue):
                above, level, below = colour[y], colour[y + 1], colour[y + 2]
                for x in range(width):
                    dx = np.float32(level[x + 2]) - np.float32(level[x])
                    dy = np.float32(below[x + 1]) - np.float32(above[x + 1])
                    length = np.sqrt(dx * dx + dy * dy)
                    steeper = length > size[x]
                    gx[x] = dx if steeper else gx[x]
                    gy[x] = dy if steeper else gy[x]
                    size[x] = max(length, size[x])
            for k in range(_ORIENTATIONS):
                # A bump that falls to zero at the next orientation, without an arc tangent.
                for x in range(width):
                    along = abs(gx[x] * _COS[k] + gy[x] * _SIN[k])
                    sums[k, x] += max(along - _COS[1] * size[x], np.float32(0)) / (np.float32(1) - _COS[1])
            for x in range(width):
                sums[_ORIENTATIONS, x] += size[x]
        for column in range(energy.shape[1]):
            for k in range(_ORIENTATIONS + 1):
                for x in range(CELL):
                    energy[row, column, k] += sums[k, column * CELL + x] / np.float32(CELL * CELL)


@kernel
def _pack(fine: np.ndarray, coarse: np.ndarray, colour: np.ndarray, planes: np.ndarray, bins: np.ndarray) -> None:
    """Fill `Channels` from energies (rows, columns, 8) and YCrCb (rows, columns, 3). Edges become relative."""
    for row in range(fine.shape[0]):
        for column in range(fine.shape[1]):
            scale = np.float32(1) / (coarse[row, column, 6] + fine[row, column, 6] + np.float32(10))
            wide = np.float32(1) / (coarse[row, column, 6] + np.float32(5))
            for k in range(_ORIENTATIONS):
                planes[FINE, row, column, k] = np.int32(np.float32(235) * np.sqrt(fine[row, column, k] * scale))
                planes[COARSE, row, column, k] = np.int32(np.float32(235) * np.sqrt(coarse[row, column, k] * wide))
            planes[FINE, row, column, 6] = np.int32(255 * fine[row, column, 6] * scale)
            planes[FINE, row, column, 7] = np.int32(13 * np.sqrt(fine[row, column, 6]))
            planes[COARSE, row, column, 6] = np.int32(13 * np.sqrt(coarse[row, column, 6]))
            planes[COARSE, row, column, 7] = np.int32(coarse[row, column, 7])
            light = np.int32(colour[row, column, 0])
            # Hue and saturation change little from sun to shade when they are taken relative to the light.
            gain = 330 / (light + 40)
            red = min(max(int(128 + gain * (np.int32(colour[row, column, 1]) - 128)), 0), 255)
            blue = min(max(int(128 + gain * (np.int32(colour[row, column, 2]) - 128)), 0), 255)
            planes[COLOUR, row, column, 0] = light
            planes[COLOUR, row, column, 1] = red
            planes[COLOUR, row, column, 2] = blue
            for half in range(2):
                shift = 12 * half
                bins[half, row, column] = (((light + 2 * shift) // 48) * 12 + (red + shift) // 24) * 12
                bins[half, row, column] += (blue + shift) // 24


@kernel
def mark_own_colours(planes: np.ndarray, bins: np.ndarray, on_person: np.ndarray) -> None:
    """Store in `Channels` how much each cell's colour belongs to the person, who covers on_person (rows, columns).

    This is learned anew from each picture, so it holds for clothes that no training frame showed.
    """
    counts = np.zeros((2, 6 * 12 * 12, 2), np.float32)
    for row in range(on_person.shape[0]):
        for column in range(on_person.shape[1]):
            for half in range(2):
                counts[half, bins[half, row, column], 0] += on_person[row, column]
                counts[half, bins[half, row, column], 1] += 1
    for row in range(on_person.shape[0]):
        for column in range(on_person.shape[1]):
            share = 0.0
            for half in range(2):
                count = counts[half, bins[half, row, column]]
                share += (count[0] + 0.2) / (count[1] + 2)
            planes[COLOUR, row, column, 3] = np.int32(127 * share)


def describe(planes: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """Descriptors (N, 8 * taps) uint8 of the cells (N, 2)."""
    words = np.empty((len(cells), len(APPEARANCE)), np.uint64)
    _gather(planes.view(np.uint64).reshape(planes.shape[:3]), cells, APPEARANCE, words)
    descriptors = words.view(np.uint8)
    _compare_colours(descriptors)
    return descriptors


@kernel
def _gather(planes: np.ndarray, cells: np.ndarray, pattern: np.ndarray, words: np.ndarray) -> None:
    """Fill words (N, T) from planes (P, rows, columns) at cells (N, 2) plus the pattern's steps, kept on the grid."""
    last_row, last_column = planes.shape[1] - 1, planes.shape[2] - 1
    for n in range(len(cells)):
        x, y = cells[n, 0], cells[n, 1]
        for tap in range(len(pattern)):
            row = np.uint32(min(max(y + pattern[tap, 2], 0), last_row))
            column = np.uint32(min(max(x + pattern[tap, 1], 0), last_column))
            words[n, tap] = planes[np.uint32(pattern[tap, 0]), row, column]


@kernel
def _compare_colours(descriptors: np.ndarray) -> None:
    """Fill the spare half of each colour tap of descriptors (N, D) with its differences from the centre's colour."""
    for n in range(len(descriptors)):
        own = descriptors[n]
        light, red, blue = np.int32(own[0]), np.int32(own[1]), np.int32(own[2])
        for tap in range(_COLOUR_TAPS):
            at = LINE + 8 * tap
            lighter = np.int32(own[at]) - light
            tint = abs(np.int32(own[at + 1]) - red) + abs(np.int32(own[at + 2]) - blue)
            own[at + 4] = 128 + (lighter >> 1)
            own[at + 5] = min(3 * abs(lighter), 255)
            own[at + 6] = min(4 * tint, 255)
            own[at + 7] = min(3 * (abs(lighter) + tint), 255)
