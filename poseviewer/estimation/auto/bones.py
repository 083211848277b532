"""The body as 14 bones, each the step from a parent landmark to its child."""

import numpy as np

from poseviewer.body.kinematics import CHILDREN, ON_PATH, PARENTS
from poseviewer.body.skeleton import BODY

BONES, LANDMARKS = len(BODY.limbs), len(BODY)
# The product with bones gives landmarks relative to the root.
TO_LANDMARKS = ON_PATH.astype(np.float32)
# Round figures in metres that only set the scale of the network's input. A person's own lengths are fitted.
NOMINAL_LENGTHS = np.array([0.52, 0.19, *[0.18, 0.30, 0.22] * 2, *[0.10, 0.41, 0.42] * 2], np.float32)


def bones_of(points: np.ndarray) -> np.ndarray:
    """Landmarks (..., 15, D) to bones (..., 14, D)."""
    return points[..., CHILDREN, :] - points[..., PARENTS, :]
