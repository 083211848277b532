"""Find landmarks by their looks.

A landmark's template is the stub of each of its limbs, so it holds little background, and each stub turns with its
limb. Differences are capped, so a bar or another limb across part of the template does not drag the match along.
"""

from typing import NamedTuple

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel
from poseviewer.tracking.flow import Crop
from poseviewer.tracking.readings import CHROMA_WEIGHT, nearest

# In working pixels. Shifts run from -_SEARCH to _SEARCH - 1, and templates reach _TEMPLATE from their landmark.
_SEARCH, _TEMPLATE = 8, 12
_SHIFTS = 2 * _SEARCH
_PATCH = 2 * (_SEARCH + _TEMPLATE)
_STUB_LENGTH = 8.0
_SHORT_LIMB = 60.0  # squared length below which a limb's direction says little


class Style(NamedTuple):
    """Half a stub's width in working pixels, the largest colour difference, and the difference that counts as noise."""

    width: float
    cap: float
    noise: float


class Match(NamedTuple):
    xy: np.ndarray  # (L, 2); NaN where either pose lacks the landmark
    variance: np.ndarray  # (L,) in pixels squared
    difference: np.ndarray  # (L,) the mean difference in colour that is left


def match(
    known: Crop, pose: np.ndarray, searched: Crop, guess: np.ndarray, doubt: np.ndarray, stubs: np.ndarray, style: Style
) -> Match:
    """Look for the landmarks of `pose` (L, 2) near `guess`, whose variance is `doubt` (L,); NaN leaves one out.

    `stubs` (S, 2) pairs a landmark with the far end of each of its limbs.
    """
    found = np.full((len(pose), 4), np.nan)
    zoom = searched.scale[1]
    local = known.local(pose), searched.local(guess)
    _match(known.colours, searched.colours, *local, doubt * zoom**2, stubs, known.scale[1] / zoom, *style, found)
    return Match(found[:, :2] / searched.scale + searched.origin, found[:, 2] / zoom**2, found[:, 3])


@kernel
def _match(
    known: np.ndarray,
    searched: np.ndarray,
    pose: np.ndarray,
    guess: np.ndarray,
    doubt: np.ndarray,
    stubs: np.ndarray,
    zoom: float,
    width: float,
    cap: float,
    noise: float,
    out: np.ndarray,
) -> None:
    """Images are (3, rows, columns). `out` (L, 4) gets the expected x, y, variance and difference."""
    patch = np.empty((3, _PATCH * _PATCH), np.float32)
    sums = np.empty(_SHIFTS * _PATCH, np.float32)
    for i in range(len(pose)):
        if np.isnan(pose[i, 0] + guess[i, 0] + doubt[i]):
            continue
        x, y = np.floor(guess[i, 0] + 0.5), np.floor(guess[i, 1] + 0.5)
        for row in range(_PATCH):
            at_row = nearest(y + row - _PATCH // 2, searched.shape[1])
            for column in range(_PATCH):
                at_column = nearest(x + column - _PATCH // 2, searched.shape[2])
                for channel in range(3):
                    patch[channel, row * _PATCH + column] = searched[channel, at_row, at_column]
        sums[:] = 0
        total = 0.0
        for stub in range(len(stubs) + 1):
            # The last round is for a landmark without any limb, whose template is a disc.
            end = stubs[stub, 1] if stub < len(stubs) else i
            wanted = stubs[stub, 0] == i if stub < len(stubs) else total == 0
            if wanted and not np.isnan(pose[end, 0] + guess[end, 0]):
                now = complex(guess[end, 0] - guess[i, 0], guess[end, 1] - guess[i, 1])
                then = complex(pose[end, 0] - pose[i, 0], pose[end, 1] - pose[i, 1])
                turn = then * now.conjugate() + _SHORT_LIMB
                turn *= zoom / (abs(turn) + 1e-9)
                reach = width if end != i else 1.5 * width
                total += _add_stub(known, complex(pose[i, 0], pose[i, 1]), turn, now, reach, cap, patch, sums)
        _expected_shift(sums, total, noise, x - guess[i, 0], y - guess[i, 1], doubt[i], out[i])
        out[i, 0] += guess[i, 0]
        out[i, 1] += guess[i, 1]


@inline_kernel
def _bilinear(plane: np.ndarray, x: float, y: float) -> float:
    x, y = min(max(x, 0.0), plane.shape[1] - 1.001), min(max(y, 0.0), plane.shape[0] - 1.001)
    column, row = int(x), int(y)
    upper = plane[row, column] * (column + 1 - x) + plane[row, column + 1] * (x - column)
    lower = plane[row + 1, column] * (column + 1 - x) + plane[row + 1, column + 1] * (x - column)
    return upper * (row + 1 - y) + lower * (y - row)


@kernel
def _add_stub(
    known: np.ndarray,
    centre: complex,
    turn: complex,
    limb: complex,
    width: float,
    cap: float,
    patch: np.ndarray,
    sums: np.ndarray,
) -> float:
    """Add the weighted differences of one stub, at every shift, to `sums`, whose rows are as long as the patch's."""
    along = limb / (abs(limb) + 1e-9)
    length, total = min(_STUB_LENGTH, abs(limb) / 2), 0.0
    for dy in range(-_TEMPLATE, _TEMPLATE + 1, 2):
        for dx in range(-_TEMPLATE, _TEMPLATE + 1, 2):
            foot = min(max(dx * along.real + dy * along.imag, 0.0), length)
            weight = np.float32(1 - ((dx - foot * along.real) ** 2 + (dy - foot * along.imag) ** 2) / width**2)
            if weight <= 0:
                continue
            total += weight  # type: ignore[assignment]
            at = centre + turn * complex(dx, dy)
            row, column = nearest(at.imag, known.shape[1]), nearest(at.real, known.shape[2])
            luma = np.float32(_bilinear(known[0], at.real, at.imag))
            red, blue = np.float32(known[1, row, column]), np.float32(known[2, row, column])
            start = (dy + _TEMPLATE) * _PATCH + dx + _TEMPLATE
            lumas, reds, blues = patch[0, start:], patch[1, start:], patch[2, start:]
            # One long run vectorises; what it adds between the rows of shifts is never read.
            for k in range((_SHIFTS - 1) * _PATCH + _SHIFTS):
                chroma = np.float32(CHROMA_WEIGHT) * (abs(reds[k] - red) + abs(blues[k] - blue))
                sums[k] += weight * min(abs(lumas[k] - luma) + chroma, np.float32(cap))
    return total


@kernel
def _expected_shift(
    sums: np.ndarray, total: float, noise: float, x: float, y: float, doubt: float, out: np.ndarray
) -> None:
    """The mean shift, its variance and the mean difference, under a normal prior. The middle shift is (x, y)."""
    best = np.inf
    mass = mean_x = mean_y = squares = differences = 0.0
    for summing in range(2):
        for row in range(_SHIFTS):
            for column in range(_SHIFTS):
                dx, dy, difference = x + column - _SEARCH, y + row - _SEARCH, sums[row * _PATCH + column] / total
                cost = difference / noise + (dx * dx + dy * dy) / (2 * doubt)
                if not summing:
                    best = min(best, cost)
                elif cost < best + 10:
                    chance = np.exp(best - cost)
                    mass += chance
                    mean_x += chance * dx
                    mean_y += chance * dy
                    squares += chance * (dx * dx + dy * dy)
                    differences += chance * difference
    out[0], out[1], out[3] = mean_x / mass, mean_y / mass, differences / mass
    out[2] = max(squares / mass - out[0] ** 2 - out[1] ** 2, 0.0)
