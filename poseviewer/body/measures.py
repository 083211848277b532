"""Body height in the picture, and errors in 2D and 3D. Missing points give NaN."""

import numpy as np

from poseviewer.body.skeleton import BODY, ROOT, Joint, Skeleton

# Stature over the length of leg plus trunk.
HEIGHT_PER_LEG_AND_TRUNK = 1.118

_LEGS = [(Joint.RIGHT_HIP, Joint.RIGHT_KNEE, Joint.RIGHT_FOOT), (Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_FOOT)]


def limb_lengths(points: np.ndarray, skeleton: Skeleton = BODY) -> np.ndarray:
    """Points (..., L, 2 or 3) to lengths (..., limbs)."""
    ends = np.array(skeleton.limbs, int).reshape(-1, 2)
    return np.linalg.norm(points[..., ends[:, 0], :] - points[..., ends[:, 1], :], axis=-1)


def body_height(points: np.ndarray) -> np.ndarray:
    """The height h of body poses (..., 15, 2 or 3), from the trunk and the mean of the legs that are there."""

    def length(a: int, b: int) -> np.ndarray:
        return np.linalg.norm(points[..., a, :] - points[..., b, :], axis=-1)

    right, left = (length(hip, knee) + length(knee, foot) for hip, knee, foot in _LEGS)
    leg = (np.fmin(right, left) + np.fmax(right, left)) / 2
    return HEIGHT_PER_LEG_AND_TRUNK * (leg + length(Joint.UPPER_SPINE, Joint.LOWER_SPINE))


def person_size(xy: np.ndarray, skeleton: Skeleton) -> np.ndarray:
    """h for poses (..., L, 2) of any skeleton: the body height where it is known, else the landmarks' extent."""
    extent = np.linalg.norm(np.fmax.reduce(xy, axis=-2) - np.fmin.reduce(xy, axis=-2), axis=-1)
    if skeleton.landmarks != BODY.landmarks:
        return extent
    height = body_height(xy)
    return np.where(np.isfinite(height), height, extent)


def errors_2d(found: np.ndarray, truth: np.ndarray, height: np.ndarray | float) -> np.ndarray:
    """Distances (..., L) as a share of each pose's `height` (...)."""
    return np.linalg.norm(found - truth, axis=-1) / np.asarray(height)[..., None]


def errors_3d(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Distances (..., 15) in millimetres, with both poses relative to their lower spine."""
    difference = found - truth
    return np.linalg.norm(difference - difference[..., ROOT, None, :], axis=-1)


def aligned_errors_3d(found: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Distances (..., 15) after the best shift, turn and scale of each found pose onto the truth."""
    known = np.isfinite(found + truth).all(-1, keepdims=True)
    count = np.maximum(known.sum(-2, keepdims=True), 1)
    a, b = (np.where(known, p - np.where(known, p, 0).sum(-2, keepdims=True) / count, 0) for p in (found, truth))
    u, singular, vt = np.linalg.svd(np.swapaxes(a, -1, -2) @ b)
    signs = np.ones_like(singular)
    signs[..., 2] = np.sign(np.linalg.det(u @ vt))
    scale = (singular * signs).sum(-1) / np.maximum((a**2).sum((-1, -2)), 1e-12)
    moved = a @ (u * signs[..., None, :]) @ vt * scale[..., None, None]
    return np.where(known[..., 0], np.linalg.norm(moved - b, axis=-1), np.nan)
