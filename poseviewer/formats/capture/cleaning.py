"""Units, the vertical, gaps and glitches, all judged from the body itself."""

import numpy as np

from poseviewer.body.kinematics import unit
from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.formats.capture.subjects import typical

LONGEST_BRIDGE_SECONDS = 0.1

# Millimetres, centimetres, inches, CMU's 1/0.45 inch, and metres.
_RIG_UNITS = (1.0, 10.0, 25.4, 25.4 / 0.45, 1000.0)
_MARKER_UNITS = (1.0, 10.0, 1000.0)
_ADULT_LEG_MM = 837.0
_LEGS = [9, 10, 12, 13]
# Far above a kick or a throw.
_MOST_ACCELERATION = 400_000.0


def marker_unit(markers: np.ndarray, stated: float | None) -> float:
    """Millimetres in a unit of one person's markers (frames, markers, 3). The stated unit holds if it is possible."""
    some = markers[:: len(markers) // 500 + 1]
    extent = typical(np.linalg.norm(np.fmax.reduce(some, 1) - np.fmin.reduce(some, 1), axis=-1))
    if not extent > 0 or (stated and 400 < extent * stated < 3500):
        return stated or 1.0
    return min(_MARKER_UNITS, key=lambda unit: abs(np.log(extent * unit / 1500)))


def rig_unit(xyz: np.ndarray, stated: float | None) -> float:
    """The usual unit that gives the poses (frames, 15, 3) an adult's legs, or else the factor that does."""
    leg = 2 * typical(limb_lengths(xyz[:: len(xyz) // 500 + 1])[:, _LEGS].mean(1))
    if not leg > 0 or (stated and 300 < leg * stated < 1300):
        return stated or 1.0
    return next((unit for unit in _RIG_UNITS if 600 < leg * unit < 1150), _ADULT_LEG_MM / leg)


def find_up(xyz: np.ndarray, usual_axis: int) -> np.ndarray:
    """The axis that points up. How people stand is not enough, since some lie; but all rest on a floor near zero."""
    xyz = xyz[:: len(xyz) // 2000 + 1]
    axes = np.concatenate([np.eye(3), -np.eye(3)])
    rising = unit(xyz[:, Joint.UPPER_SPINE] - xyz[:, ROOT]), unit(xyz[:, ROOT] - xyz[:, [11, 14]].mean(1))
    standing = np.concatenate(rising)
    standing = standing[np.isfinite(standing).all(1)]
    lowest = np.fmin.reduce(xyz @ axes.T, 1)
    lowest = lowest[np.isfinite(lowest).all(1)]
    on_floor = ((lowest > -50) & (lowest < 200)).sum(0) / max(len(lowest), 1)
    score = axes @ standing.sum(0) / max(len(standing), 1) + 0.7 * on_floor + 0.25 * (axes[:, usual_axis] > 0)
    return axes[score.argmax()]


def turn_y_down(up: np.ndarray) -> np.ndarray:
    """The rotation that takes `up` to -y, and leaves x alone if it is level."""
    x = np.array([0.0, 0, 1] if up[0] else [1.0, 0, 0])
    return np.stack([x, -up, np.cross(x, -up)]) + 0.0


def bridge_gaps(points: np.ndarray, fps: float) -> np.ndarray:
    """Fill the short gaps of paths (frames, points, 3) by straight lines."""
    points, frames = points.copy(), np.arange(len(points))
    hidden = np.isnan(points[..., 0])
    for column in np.flatnonzero(hidden.any(0) & ~hidden.all(0)):
        seen, gaps = frames[~hidden[:, column]], frames[hidden[:, column]]
        gaps = gaps[(gaps > seen[0]) & (gaps < seen[-1])]
        after = np.searchsorted(seen, gaps)
        gaps = gaps[seen[after] - seen[after - 1] - 1 <= LONGEST_BRIDGE_SECONDS * fps]
        for axis in range(3):
            points[gaps, column, axis] = np.interp(gaps, seen, points[seen, column, axis])
    return points


def implausible_frames(xyz: np.ndarray, fps: float) -> np.ndarray:
    """Frames of poses (frames, 15, 3) in which a limb has the wrong length, or a landmark leaps there and back.

    The second also finds the T-pose that converters put before the first frame.
    """
    lengths = limb_lengths(xyz)
    usual = np.array([typical(limb[:: len(limb) // 2000 + 1]) for limb in lengths.T])
    # The trunk shortens as it curls, and the shoulders slide on it.
    stretched = (np.abs(lengths - usual) > 0.3 * usual + 40).any(1)
    if len(xyz) < 6:
        return stretched
    # How far each landmark is from where the two frames before it point, and from where the two after it do.
    surprise = np.linalg.norm(np.diff(xyz, 2, axis=0), axis=-1)
    unknown = np.full((2, xyz.shape[1]), np.nan)
    from_before, from_after = np.concatenate([unknown, surprise]), np.concatenate([surprise, unknown])
    least = np.minimum(from_before, from_after)
    least[0], least[-1] = surprise[0], surprise[-1]
    return stretched | (least > 80 + _MOST_ACCELERATION / fps**2).any(1)
