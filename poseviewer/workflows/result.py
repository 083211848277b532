"""What estimating and lifting return."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.body.skeleton import DEFAULT_HEIGHT_MM, ROOT
from poseviewer.labels.poses import Poses
from poseviewer.support.progress import Cancelled

METHODS = ("auto", "pso", "geometric", "taylor", "silhouette")


@dataclass(frozen=True, eq=False)
class Estimate:
    """`poses` are in the skeleton of the evidence; `body` is the same as the 15 landmarks, if it maps onto them."""

    poses: Poses
    body: Poses | None
    method: str
    camera: Camera  # of the first frame, where a folder's images differ in size
    ground: Ground | None  # None without 3D
    height_given: bool
    vertical_given: bool
    identified: bool = True  # whether people are numbered as in the boxes or labels that were given
    warnings: tuple[str, ...] = ()
    stills: bool = False

    @property
    def given(self) -> dict[str, bool]:
        """What the user gave; the rest was assumed or estimated."""
        return {"height": self.height_given, "focal length": not self.camera.assumed, "vertical": self.vertical_given}

    @property
    def assumptions(self) -> str:
        """One sentence on what the millimetres rest on."""
        height = "given" if self.height_given else f"assumed ({DEFAULT_HEIGHT_MM:.0f} mm)"
        focal = f"assumed ({self.camera.fy:.0f} px)" if self.camera.assumed else "given"
        vertical = "given" if self.vertical_given else "unknown"
        if self.ground and not self.vertical_given:
            vertical = f"estimated (camera pitch {self.ground.pitch:z.0f}°, roll {self.ground.roll:z.0f}°)"
        return f"Height {height}, focal length {focal}, vertical {vertical}."

    @property
    def info(self) -> dict[str, Any]:
        """What a project keeps beside the poses."""
        return {
            "camera": self.camera.to_json(),
            "ground": self.ground.to_json() if self.ground else None,
            "stills": self.stills,
            "assumed": [name for name, given in self.given.items() if not given],
        }

    def path(self) -> np.ndarray:
        """Where each row's lower spine is in the room (N, 3), as in `Ground.to_world`. It needs a still camera."""
        if self.body is None or self.ground is None:
            return np.full((len(self.poses), 3), np.nan)
        return self.ground.to_world(self.body.xyz[:, ROOT])


class Unfinished(Cancelled):
    """A cancelled run. `finish` makes a result of the frames that it had seen."""

    def __init__(self, finish: Callable[[], Estimate]) -> None:
        super().__init__()
        self.finish = finish
