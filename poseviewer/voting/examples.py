"""Which labels are fit to learn from, and the boxes of poses that lack some."""

import numpy as np

from poseviewer.labels.poses import Origin, Poses, Visibility

CONFIDENT = 0.8
_FEWEST_POINTS = 3
_SMALLEST_EXTENT = 8  # pixels
_MOST_TEMPLATES = 300


def trusted_points(poses: Poses, or_estimates: bool = False) -> np.ndarray:
    """Positions (N, L, 2) that are manual, accepted, or tracked with confidence; NaN for the rest.

    With `or_estimates`, poses that hold no such point at all give their confident estimates instead.
    """
    placed = np.isfinite(poses.xy).all(-1) & (poses.visibility != Visibility.OUTSIDE)
    confident = poses.confidence >= CONFIDENT
    trusted = poses.confirmed | (poses.origin == Origin.TRACKED) & confident
    if or_estimates and not (trusted & placed).any():
        trusted = (poses.origin == Origin.ESTIMATED) & confident
    return np.where((trusted & placed)[..., None], poses.xy, np.nan)


def outlines(xy: np.ndarray) -> np.ndarray:
    """Poses (N, L, 2) with their gaps filled from the most similar of the fullest poses, moved and scaled to fit.

    The guesses are never learned as landmarks. They give half a pose the box of the whole person, which is the box
    that the model will be asked about. A pose with too little in it to tell comes back as NaN.
    """
    present = np.isfinite(xy[..., 0])
    counts = present.sum(1)
    extent = (np.fmax.reduce(xy, 1) - np.fmin.reduce(xy, 1)).max(1)
    usable = (counts >= min(_FEWEST_POINTS, counts.max(initial=0))) & (extent >= _SMALLEST_EXTENT)
    filled = np.where(usable[:, None, None], xy, np.nan)
    if not usable.any():
        return filled
    fullest = xy[usable & (counts == counts[usable].max())]
    templates = fullest[:: -(-len(fullest) // _MOST_TEMPLATES)]
    for row in np.flatnonzero(usable & (counts < counts[usable].max())):
        own = present[row]
        fitting = templates[np.isfinite(templates[:, own, 0]).all(1)]
        if len(fitting):
            centre = xy[row, own].mean(0)
            target, shapes = xy[row, own] - centre, fitting - fitting[:, own].mean(1, keepdims=True)
            shapes *= np.sqrt((target**2).sum() / np.maximum((shapes[:, own] ** 2).sum((1, 2)), 1))[:, None, None]
            filled[row, ~own] = shapes[((shapes[:, own] - target) ** 2).sum((1, 2)).argmin(), ~own] + centre
    return filled
