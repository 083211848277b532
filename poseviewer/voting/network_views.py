"""The turned squares of a picture that the networks look at."""

import cmath
from typing import NamedTuple

import cv2
import numpy as np


class View(NamedTuple):
    """Positions are complex numbers, x + iy, so that turning is a product."""

    centre: complex
    up: complex  # from the centre to the middle of the square's top edge
    mirrored: bool = False

    def matrix(self, side: int) -> np.ndarray:
        """(2, 3): from the pixels of a `side` x `side` picture of the view to those of the image."""
        down = -2 * self.up / side
        right = down * (1j if self.mirrored else -1j)
        first = self.centre - (right + down) * (side - 1) / 2
        return np.array([[right.real, down.real, first.real], [right.imag, down.imag, first.imag]])

    def picture(self, image: np.ndarray, side: int) -> np.ndarray:
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, self.matrix(side), (side, side), flags=flags)

    def to_image(self, shares: np.ndarray) -> np.ndarray:
        """Points (..., 2) from 0 to 1 across the view, to the image's pixels."""
        matrix = self.matrix(1)
        return (shares - 0.5) @ matrix[:, :2].T + matrix[:, 2]

    def differs(self, other: "View") -> float:
        """The largest of the shift, the turn and the change of size, each about as a share of the half side."""
        change = cmath.log(other.up / self.up)
        return max(abs(other.centre - self.centre) / abs(self.up), abs(change.real), abs(change.imag) / 2)


def view_around(hips: np.ndarray, above: np.ndarray) -> View:
    """As the landmark network was trained: the circle about the hips that holds the body, upright, and some room."""
    return View(complex(*hips), 1.25 * complex(*(above - hips)) or -1j)
