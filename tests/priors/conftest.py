import numpy as np
import pytest

from poseviewer.body.kinematics import ANGLE_NAMES, forward_kinematics
from poseviewer.priors.prior import load_prior

UPRIGHT = np.array([[0, 1, 0], [0, 0, -1], [-1, 0, 0]], float).T


@pytest.fixture(scope="session")
def march():
    """Three strides in 180 frames, with the knees between 10 and 90 degrees."""
    swing = np.sin(np.linspace(0, 6 * np.pi, 180))
    degrees = {
        "right_hip_flexion": 30 + 40 * swing,
        "left_hip_flexion": 30 - 40 * swing,
        "right_knee_flexion": 50 + 40 * swing,
        "left_knee_flexion": 50 - 40 * swing,
        "right_shoulder_flexion": -30 * swing,
        "left_shoulder_flexion": 30 * swing,
        "right_elbow_flexion": 60 + 0 * swing,
        "left_elbow_flexion": 60 + 0 * swing,
    }
    angles = np.radians([degrees.get(name, 0 * swing) for name in ANGLE_NAMES]).T
    return forward_kinematics(angles, load_prior().limb_lengths(), UPRIGHT) + np.array([0, -900, 0])
