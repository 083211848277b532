"""Named points over time, as a motion-capture file holds them."""

from dataclasses import dataclass

import numpy as np

from poseviewer.support.errors import InputError

MAX_CAPTURE_BYTES = 2**30
MAX_JOINTS = 1000
MAX_RATE = 100_000

_MILLIMETRES = {"mm": 1.0, "cm": 10.0, "dm": 100.0, "m": 1000.0, "in": 25.4, "ft": 304.8}


@dataclass(frozen=True, eq=False)
class Recording:
    """In the file's own axes and units."""

    names: list[str]
    points: np.ndarray  # (frames, names, 3), NaN in gaps
    fps: float
    unit_mm: float | None = None  # what the file says that its unit is
    usual_up: int = 1  # the axis that is up in most files of this format
    is_rig: bool = False  # the points are where bones begin, not markers on the skin
    time: np.ndarray | None = None  # seconds, where the file has a clock
    states_rate: bool = True

    def __post_init__(self) -> None:
        if not len(self.points):
            raise InputError("it holds no frames")
        if not 0.01 <= self.fps <= MAX_RATE:
            raise InputError(f"its frame rate of {self.fps:g} is impossible")


def unit_in_mm(unit: str) -> float | None:
    return _MILLIMETRES.get(unit.strip().lower())
