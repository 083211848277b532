"""The kernels of the hourglass, forwards and backwards. Pictures are float32 (channels, batch, side, side)."""

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel

WINDOW = 5
_RIM = WINDOW // 2


@inline_kernel
def _lay_out(pictures: np.ndarray, strip: np.ndarray) -> None:
    """Copy pictures (batch, side, side) into one flat strip, with zeros between the rows and between the pictures."""
    side = pictures.shape[1]
    stride = side + _RIM
    for picture in range(len(pictures)):
        for row in range(side):
            at = np.uint64((picture * stride + row + _RIM) * stride + _RIM)
            for column in range(side):
                strip[at + np.uint64(column)] = pictures[picture, row, column]


@inline_kernel
def _row_sum(strip: np.ndarray, at: np.uint64, weights: tuple) -> np.float32:
    return (
        weights[0] * strip[at]
        + weights[1] * strip[at + np.uint64(1)]
        + weights[2] * strip[at + np.uint64(2)]
        + weights[3] * strip[at + np.uint64(3)]
        + weights[4] * strip[at + np.uint64(4)]
    )


@kernel
def add_filtered(pictures: np.ndarray, filters: np.ndarray, out: np.ndarray) -> None:
    """Add to `out` each channel's correlation with its own filter (channels, WINDOW²), with zeros beyond the edges."""
    batch, side = pictures.shape[1], pictures.shape[2]
    stride = side + _RIM
    length = (batch * stride - _RIM) * stride
    strip, sums = np.zeros(length + WINDOW * stride, np.float32), np.empty(length, np.float32)
    for channel in range(len(pictures)):
        _lay_out(pictures[channel], strip)
        sums[:] = 0
        for row in range(WINDOW):
            w, start = filters[channel, WINDOW * row :], np.uint64(row * stride)
            weights = (w[0], w[1], w[2], w[3], w[4])
            for at in range(np.uint64(length)):
                sums[at] += _row_sum(strip, start + at, weights)
        for picture in range(batch):
            for row in range(side):
                first = np.uint64((picture * stride + row) * stride)
                for column in range(side):
                    out[channel, picture, row, column] += sums[first + np.uint64(column)]


@kernel
def filter_slopes(pictures: np.ndarray, slope: np.ndarray, out: np.ndarray) -> None:
    """Fill out (channels, WINDOW²) with the gradient of the filters that gave an output with this `slope`."""
    stride = pictures.shape[2] + _RIM
    length = (pictures.shape[1] * stride - _RIM) * stride
    strip, slopes = np.zeros(length + WINDOW * stride, np.float32), np.zeros(length + WINDOW * stride, np.float32)
    centre = np.uint64(_RIM * stride + _RIM)
    for channel in range(len(pictures)):
        _lay_out(pictures[channel], strip)
        _lay_out(slope[channel], slopes)
        for row in range(WINDOW):
            start = np.uint64(row * stride)
            a = b = c = d = e = np.float32(0)
            for at in range(np.uint64(length)):
                pull, first = slopes[centre + at], start + at
                a += pull * strip[first]
                b += pull * strip[first + np.uint64(1)]
                c += pull * strip[first + np.uint64(2)]
                d += pull * strip[first + np.uint64(3)]
                e += pull * strip[first + np.uint64(4)]
            own = out[channel, WINDOW * row :]
            own[0], own[1], own[2], own[3], own[4] = a, b, c, d, e


@kernel
def normalise(values: np.ndarray, gain: np.ndarray) -> None:
    """Scale each column of values (channels + 1, N) to a mean square of 1, by gain (N,). The last row becomes ones."""
    channels = len(values) - 1
    gain[:] = 0
    for channel in range(channels):
        for n in range(len(gain)):
            gain[n] += values[channel, n] * values[channel, n]
    for n in range(len(gain)):
        gain[n] = np.float32(1) / np.sqrt(gain[n] / np.float32(channels) + np.float32(1e-3))
        values[channels, n] = 1
    for channel in range(channels):
        for n in range(len(gain)):
            values[channel, n] *= gain[n]


@kernel
def unnormalise(slope: np.ndarray, normal: np.ndarray, gain: np.ndarray) -> None:
    """Take slope (channels, N) back through `normalise`, which gave `normal` and `gain`."""
    along = np.zeros(len(gain), np.float32)
    share = np.float32(1 / len(slope))
    for channel in range(len(slope)):
        for n in range(len(gain)):
            along[n] += slope[channel, n] * normal[channel, n]
    for channel in range(len(slope)):
        for n in range(len(gain)):
            slope[channel, n] = (slope[channel, n] - share * along[n] * normal[channel, n]) * gain[n]


@kernel
def activate(values: np.ndarray) -> None:
    """Square the positive values (N,), and zero the rest."""
    for n in range(len(values)):
        values[n] = max(values[n], np.float32(0)) * values[n]


@kernel
def deactivate(slope: np.ndarray, active: np.ndarray) -> None:
    """Take slope (N,) back through `activate`, which gave `active`."""
    for n in range(len(slope)):
        slope[n] *= np.float32(2) * np.sqrt(active[n])


@kernel
def fold(fine: np.ndarray, coarse: np.ndarray) -> None:
    """Fill coarse (4 * channels, batch, side / 2, side / 2) with the four corners of each square of `fine`."""
    for channel in range(len(fine)):
        for picture in range(fine.shape[1]):
            for row in range(fine.shape[2]):
                corner, line = 4 * channel + 2 * (row & 1), fine[channel, picture, row]
                for column in range(coarse.shape[3]):
                    coarse[corner, picture, row >> 1, column] = line[np.uint64(2 * column)]
                    coarse[corner + 1, picture, row >> 1, column] = line[np.uint64(2 * column + 1)]


@kernel
def add_unfolded(coarse: np.ndarray, fine: np.ndarray) -> None:
    """The reverse of `fold`, added to `fine`."""
    for channel in range(len(fine)):
        for picture in range(fine.shape[1]):
            for row in range(fine.shape[2]):
                corner, line = 4 * channel + 2 * (row & 1), fine[channel, picture, row]
                for column in range(coarse.shape[3]):
                    line[np.uint64(2 * column)] += coarse[corner, picture, row >> 1, column]
                    line[np.uint64(2 * column + 1)] += coarse[corner + 1, picture, row >> 1, column]


# Each block is one kernel. Two threads that hand the GIL over at every small step are no faster than one.


@kernel
def block(
    filters: np.ndarray,
    widen: np.ndarray,
    narrow: np.ndarray,
    state: np.ndarray,
    normal: np.ndarray,
    gain: np.ndarray,
    active: np.ndarray,
    out: np.ndarray,
) -> None:
    """From state (C, batch, side, side) fill `out`, and normal (C + 1, ...) of zeros, gain (N,) and active (2 C, N)."""
    flat = normal.reshape(len(normal), -1)
    add_filtered(state, filters, normal)
    normalise(flat, gain)
    np.dot(widen, flat, active)
    activate(active.reshape(-1))
    np.dot(narrow, active, out.reshape(len(out), -1))
    before, after = state.reshape(-1), out.reshape(-1)
    for n in range(len(after)):
        after[n] += before[n]


@kernel
def block_back(
    reversed_filters: np.ndarray,
    widen: np.ndarray,
    narrow: np.ndarray,
    state: np.ndarray,
    normal: np.ndarray,
    gain: np.ndarray,
    active: np.ndarray,
    slope: np.ndarray,
    at_narrow: np.ndarray,
    at_widen: np.ndarray,
    at_filters: np.ndarray,
) -> None:
    """Take `slope` back through a `block`, and fill in the gradients of its three matrices."""
    flat, flat_slope = normal.reshape(len(normal), -1), slope.reshape(len(slope), -1)
    np.dot(flat_slope, active.T, at_narrow)
    at_active = np.dot(narrow.T, flat_slope)
    deactivate(at_active.reshape(-1), active.reshape(-1))
    np.dot(at_active, flat.T, at_widen)
    at_normal = np.dot(widen.T, at_active)[: len(state)]
    unnormalise(at_normal, flat, gain)
    filter_slopes(state, at_normal.reshape(state.shape), at_filters)
    add_filtered(at_normal.reshape(state.shape), reversed_filters, slope)
