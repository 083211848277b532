"""Random shapes on a picture, which stand for the things that are behind and in front of people."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

_FINE = 16  # steps to a pixel, in which shapes are placed


def _paint_colour(random: Generator) -> list[float]:
    """Mostly drab, and often like skin or wood, so that colour alone finds no limb."""
    kind = random.random()
    if kind < 0.2:
        return (random.uniform(70, 245) * np.array([1, 0.78, 0.62]) ** random.uniform(0.6, 1.7)).tolist()
    hue, saturation = random.random(), random.uniform(*((0, 0.12) if kind < 0.7 else (0.1, 0.9)))
    return [255 * share for share in colorsys.hsv_to_rgb(hue, saturation, random.uniform(0.03, 1))]


def litter(image: np.ndarray, count: int, smallest: float, random: Generator) -> None:
    """Paint slabs, blobs and bars in place, many of them small and a few large."""
    palette = [_paint_colour(random) for _ in range(min(count, 24))]
    for _ in range(count):
        centre, kind = random.random(2) * image.shape[1::-1], random.random()
        size = min(smallest / random.random() ** 0.6, 0.6 * len(image)) * np.exp(random.normal(0, 0.45, 2))
        angle = random.uniform(0, 180) if random.random() < 0.3 else random.choice([0, 90]) + random.normal(0, 4)
        if kind < 0.3:
            size = np.array([random.uniform(0.5, 4), random.uniform(15, 200)])
        rgb = (np.array(palette[random.integers(len(palette))]) * random.uniform(0.75, 1.15)).tolist()
        if kind < 0.72:
            corners = cv2.boxPoints((centre.tolist(), size.tolist(), angle))
            cv2.fillConvexPoly(image, np.rint(corners * _FINE).astype(np.int32), rgb, cv2.LINE_AA, 4)
        else:
            cv2.ellipse(image, (centre.tolist(), size.tolist(), angle), rgb, -1, cv2.LINE_AA)
