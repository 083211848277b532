"""What dense flow says about single points, and how far to trust it."""

import numpy as np

from poseviewer.support.kernels import inline_kernel, kernel
from poseviewer.tracking.flow import FLOW_UNITS, Crop, Step

CHROMA_WEIGHT = 3.0  # a difference in Cr or Cb counts this many times one in brightness
_RADIUS = 2
# A pixel's say is halved at this distance in colour from the landmark, and at this disagreement in working pixels.
_COLOUR_SCALE, _ROUND_TRIP_SCALE = 4.0, 0.5
_UNKNOWN_COLOUR = 30.0

# The standard deviation of a step, as a share of the person's height: its floor, and what each sign of trouble adds.
_FLOOR = 0.00075
_PER_ROUND_TRIP, _PER_SPREAD = 2.0, 3.2
_PER_CHANGE, _PER_MISMATCH = 1e-4, 2.5e-4


def read_flow(
    step: Step, points: np.ndarray, colours: np.ndarray, size: float, pace: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The moves (N, 2) of the points, their variances (N,), and the part of that which is due to a wrong colour.

    `colours` (N, 2, 3) is how each point looked in up to two keyframes, or NaN. Pixels of another colour belong to
    the background or to whatever hides the point. `pace` is the step's duration in 25ths of a second.
    """
    found = np.full((len(points), 6), np.nan)
    source = step.source
    _average_flow(step.there, step.back, source.colours, step.target.colours, source.local(points), colours, found)
    round_trip, spread, change, mismatch = found[:, 2:].T
    hidden = pace * _PER_MISMATCH**2 * mismatch
    geometry = (_PER_ROUND_TRIP**2 * round_trip + _PER_SPREAD**2 * spread) / (size * source.scale[1]) ** 2
    return found[:, :2] / source.scale, pace * _FLOOR**2 + geometry + _PER_CHANGE**2 * change + hidden, hidden


def colours_at(crop: Crop, points: np.ndarray) -> np.ndarray:
    """The mean colour (N, 3) of the 3 x 3 pixels around each point."""
    _, rows, columns = crop.colours.shape
    x, y = np.rint(crop.local(points)).astype(int).T[..., None] + np.mgrid[-1:2, -1:2].reshape(2, 1, 9)
    return crop.colours[:, y.clip(0, rows - 1), x.clip(0, columns - 1)].mean(-1).T


@inline_kernel
def nearest(position: float, length: int) -> int:
    return int(min(max(position + 0.5, 0.0), length - 1.0))


@inline_kernel
def _colour_distance(image: np.ndarray, y: int, x: int, luma: float, red: float, blue: float) -> float:
    return (image[0, y, x] - luma) ** 2 + CHROMA_WEIGHT**2 * (
        (image[1, y, x] - red) ** 2 + (image[2, y, x] - blue) ** 2
    )


@kernel
def _average_flow(
    there: np.ndarray,
    back: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    points: np.ndarray,
    colours: np.ndarray,
    out: np.ndarray,
) -> None:
    """Weighted means around each point (N, 2) that is not NaN, into `out` (N, 6).

    They are: the flow's x and y, its squared miss after going there and back, its variance, the squared change of
    colour along it, and the squared distance to the nearer of the point's `colours` (N, 2, 3).
    """
    rows, columns = there.shape[:2]
    for i in range(len(points)):
        if np.isnan(points[i, 0]):
            continue
        total = mean_u = mean_v = round_trips = squares = changes = mismatches = 0.0
        for dy in range(-_RADIUS, _RADIUS + 1):
            for dx in range(-_RADIUS, _RADIUS + 1):
                x, y = nearest(points[i, 0] + dx, columns), nearest(points[i, 1] + dy, rows)
                u, v = there[y, x, 0] / FLOW_UNITS, there[y, x, 1] / FLOW_UNITS
                to_x, to_y = nearest(x + u, columns), nearest(y + v, rows)
                round_trip = (u + back[to_y, to_x, 0] / FLOW_UNITS) ** 2 + (v + back[to_y, to_x, 1] / FLOW_UNITS) ** 2
                mismatch = np.inf
                for key in range(2):
                    distance = _colour_distance(
                        source, y, x, colours[i, key, 0], colours[i, key, 1], colours[i, key, 2]
                    )
                    if distance < mismatch:
                        mismatch = distance
                if mismatch == np.inf:
                    mismatch = _UNKNOWN_COLOUR**2
                weight = 1 / (1 + 3 * (dx * dx + dy * dy) / _RADIUS**2)
                weight /= (1 + mismatch / _COLOUR_SCALE**2) * (1 + round_trip / _ROUND_TRIP_SCALE**2)
                total += weight
                mean_u += weight * u
                mean_v += weight * v
                round_trips += weight * round_trip
                squares += weight * (u * u + v * v)
                changes += weight * _colour_distance(
                    target, to_y, to_x, 1.0 * source[0, y, x], 1.0 * source[1, y, x], 1.0 * source[2, y, x]
                )
                mismatches += weight * mismatch
        out[i, 0], out[i, 1], out[i, 2] = mean_u / total, mean_v / total, round_trips / total
        out[i, 3] = max(squares / total - out[i, 0] ** 2 - out[i, 1] ** 2, 0.0)
        out[i, 4], out[i, 5] = changes / total, mismatches / total
