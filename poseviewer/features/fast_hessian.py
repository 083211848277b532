"""SURF's detector: blobs as maxima, over position and scale, of a Hessian made of box filters (Bay et al.).

Every filter is the 9x9 pattern stretched to its size. Each octave doubles both the sizes and the sampling step.
"""

from functools import cache

import numpy as np

from poseviewer.body.box import Box
from poseviewer.support.kernels import inline_kernel, kernel
from poseviewer.support.parallel import parallel_map

# The lobes of Dxx, Dyy and Dxy in the 9x9 filter, as left, top, right, bottom and weight.
_LOBES = np.array([
    (0, 2, 3, 7, 1), (3, 2, 6, 7, -2), (6, 2, 9, 7, 1),
    (2, 0, 7, 3, 1), (2, 3, 7, 6, -2), (2, 6, 7, 9, 1),
    (1, 1, 4, 4, 1), (5, 1, 8, 4, -1), (1, 5, 4, 8, -1), (5, 5, 8, 8, 1),
])  # fmt: skip
_DXY_WEIGHT = 0.9  # makes up for using boxes in place of Gaussians
_BAND_ROWS = 48  # so many rows of every layer stay in the processor's cache


def find_blobs(integral: np.ndarray, threshold: float, octaves: int, layers: int, region: Box) -> np.ndarray:
    """Blobs (N, 4) as x, y, filter size and response, in and just around the region.

    `integral` (H + 1, W + 1) is int32. It may have wrapped round: a box's sum is still right.
    """
    bands = []
    for octave in range(octaves):
        step = 2**octave
        reach = (9 + 6 * (layers + 1)) // 2 + 3
        left, top = (max(int(edge // step) - reach, 0) for edge in (region.x, region.y))
        right, bottom = (
            max(int(e // step) + reach + 2, 0) for e in (region.x + region.width, region.y + region.height)
        )
        part = integral[top * step : bottom * step + 1, left * step : right * step + 1]
        rows, columns = ((side - 1) // step for side in part.shape)
        if min(rows, columns) > 0:
            table = _split_columns(part, step)
            bands += [(table, left, top, row, rows, columns) for row in range(0, rows, _BAND_ROWS)]

    def search(band: tuple[np.ndarray, int, int, int, int, int]) -> np.ndarray:
        table, left, top, first, rows, columns = band
        step = table.shape[1]
        # The band is framed by one row above and below, for the comparison with neighbours. Infinity marks where
        # a filter does not fit, so nothing beside it is a maximum.
        responses = np.full((layers + 2, min(_BAND_ROWS, rows - first) + 2, columns), np.inf, np.float32)
        for layer, plane in enumerate(responses):
            size = 9 + 6 * layer
            _fill_determinants(plane, table.ravel(), *_filter(size, *table.shape[1:]), size // 2, first - 1, rows)
        blobs = _find_maxima(responses, np.float32(threshold))
        blobs[:, :2] = (blobs[:, :2] + np.array([left, top + first - 1])) * step + (step - 1) / 2
        blobs[:, 2] = (9 + 6 * blobs[:, 2]) * step
        return blobs

    return np.concatenate([np.empty((0, 4)), *parallel_map(search, bands)]).astype(np.float32)


def _split_columns(integral: np.ndarray, step: int) -> np.ndarray:
    """Column c goes to [c % step, c // step] of its row, so that samples `step` apart lie side by side in memory."""
    table = np.empty((len(integral), step, -(-integral.shape[1] // step)), np.int32)
    for phase in range(step):
        columns = integral[:, phase::step]
        table[:, phase, : columns.shape[1]] = columns
    return table


@cache
def _lobes(size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The corners' x and y (10, 4) in a filter of this size, and weights (10,) that take each lobe's mean."""
    left, top, right, bottom = np.rint(_LOBES[:, :4] * size / 9).astype(np.int64).T
    weights = _LOBES[:, 4] / ((right - left) * (bottom - top))
    weights[6:] *= _DXY_WEIGHT
    return np.stack([left, right, left, right], 1), np.stack([top, top, bottom, bottom], 1), weights.astype(np.float32)


def _filter(size: int, step: int, width: int) -> tuple[np.ndarray, np.ndarray, int]:
    """The corners as offsets in a flat split table, their lobes' weights, and the offset of one row of samples."""
    x, y, weights = _lobes(size * step)
    return (y * step + x % step) * width + x // step, weights, step * step * width


@inline_kernel
def _box_sum(table: np.ndarray, a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> np.float32:
    return np.float32(np.int32(table[a] - table[b] - table[c] + table[d]))


@kernel
def _fill_determinants(
    plane: np.ndarray,
    table: np.ndarray,
    corners: np.ndarray,
    weights: np.ndarray,
    stride: int,
    margin: int,
    first: int,
    rows: int,
) -> None:
    """Fill plane (band rows, columns), which starts at row `first` of `rows`, wherever the filter fits.

    Unsigned indices spare numba its test for negative ones, which lets the loops vectorise.
    """
    count = plane.shape[1] - 2 * margin
    if count <= 0:
        return
    derivatives = np.empty((3, count), np.float32)
    for row in range(max(first, margin), min(first + len(plane), rows - margin)):
        derivatives.fill(0)
        start = (row - margin) * stride
        for lobe in range(len(weights)):
            a, b = np.uint64(start + corners[lobe, 0]), np.uint64(start + corners[lobe, 1])
            c, d = np.uint64(start + corners[lobe, 2]), np.uint64(start + corners[lobe, 3])
            derivative, weight = derivatives[min(lobe // 3, 2)], weights[lobe]
            for x in range(count):
                i = np.uint64(x)
                derivative[i] += weight * _box_sum(table, a + i, b + i, c + i, d + i)
        out = plane[row - first, margin:]
        for x in range(count):
            out[x] = derivatives[0, x] * derivatives[1, x] - derivatives[2, x] * derivatives[2, x]


@kernel
def _find_maxima(responses: np.ndarray, threshold: np.float32) -> np.ndarray:
    """Points of responses (layers, rows, columns) above their 26 neighbours: (N, 4) column, row, layer and value."""
    layers, rows, columns = responses.shape
    blobs = np.empty(((layers // 2) * (rows // 2) * (columns // 2), 4))  # no two maxima are neighbours
    likely = np.zeros(columns, np.uint8)
    count = 0
    for layer in range(1, layers - 1):
        for row in range(1, rows - 1):
            above, here, below = responses[layer, row - 1], responses[layer, row], responses[layer, row + 1]
            for x in range(columns - 2):
                value = here[x + 1]
                across = (value > here[x]) & (value > here[x + 2])
                likely[x] = across & (value > threshold) & (value > above[x + 1]) & (value > below[x + 1])
            for x in range(columns - 2):
                if likely[x] and _is_highest(responses, layer, row, x + 1):
                    dx, dy, ds = _summit(responses, layer, row, x + 1)
                    if abs(dx) <= 1 and abs(dy) <= 1 and abs(ds) <= 1:
                        blob = blobs[count]
                        blob[0], blob[1], blob[2], blob[3] = x + 1 + dx, row + dy, layer + ds, here[x + 1]
                        count += 1
    return blobs[:count]


@inline_kernel
def _is_highest(responses: np.ndarray, layer: int, row: int, column: int) -> bool:
    rivals = 0
    for s in range(layer - 1, layer + 2):
        for y in range(row - 1, row + 2):
            for x in range(column - 1, column + 2):
                rivals += responses[s, y, x] >= responses[layer, row, column]
    return rivals == 1


@kernel
def _summit(r: np.ndarray, s: int, y: int, x: int) -> tuple[float, float, float]:
    """The step in x, y and layer to the top of the quadric through r[s, y, x] and its neighbours."""
    twice = 2.0 * r[s, y, x]
    gx, xx = (r[s, y, x + 1] - r[s, y, x - 1]) / 2, r[s, y, x + 1] + r[s, y, x - 1] - twice
    gy, yy = (r[s, y + 1, x] - r[s, y - 1, x]) / 2, r[s, y + 1, x] + r[s, y - 1, x] - twice
    gs, ss = (r[s + 1, y, x] - r[s - 1, y, x]) / 2, r[s + 1, y, x] + r[s - 1, y, x] - twice
    xy = (r[s, y + 1, x + 1] - r[s, y + 1, x - 1] - r[s, y - 1, x + 1] + r[s, y - 1, x - 1]) / 4
    xs = (r[s + 1, y, x + 1] - r[s + 1, y, x - 1] - r[s - 1, y, x + 1] + r[s - 1, y, x - 1]) / 4
    ys = (r[s + 1, y + 1, x] - r[s + 1, y - 1, x] - r[s - 1, y + 1, x] + r[s - 1, y - 1, x]) / 4
    # The cofactors of the symmetric matrix of second derivatives.
    a, b, c = yy * ss - ys * ys, xs * ys - xy * ss, xy * ys - xs * yy
    d, e, f = xx * ss - xs * xs, xy * xs - xx * ys, xx * yy - xy * xy
    scale = -1 / (xx * a + xy * b + xs * c)
    return scale * (a * gx + b * gy + c * gs), scale * (b * gx + d * gy + e * gs), scale * (c * gx + e * gy + f * gs)
