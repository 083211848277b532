"""How much a label file may hold. Each limit is far above real use, and is checked before memory is taken."""

from poseviewer.support.errors import InputError

MAX_INDEX = 2**31 - 1
MAX_LANDMARKS = 1000
MAX_POINTS = 50_000_000
# Pixels or millimetres.
MAX_COORDINATE = 1e9


def check_points(poses: int, landmarks: int) -> None:
    if landmarks > MAX_LANDMARKS:
        raise InputError(f"it has {landmarks:,} landmarks, more than the limit of {MAX_LANDMARKS:,}")
    if poses * landmarks > MAX_POINTS:
        raise InputError(f"it has {poses * landmarks:,} points, more than the limit of {MAX_POINTS:,}")
