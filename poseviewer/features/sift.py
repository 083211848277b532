"""OpenCV's SIFT behind the same interface as SURF."""

from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features.keypoints import Features, inside, to_grey

# The descriptor is four cells wide, each three sigmas, and OpenCV's size is two sigmas.
_RADIUS_PER_SIZE = 3.0
_LAYERS = 3  # in an octave; OpenCV divides the threshold by it


@dataclass(frozen=True)
class Sift:
    threshold: float = 0.02  # the least contrast, for grey values up to 1
    upright: bool = False

    @property
    def least_response(self) -> float:
        return self.threshold / _LAYERS

    def detect(self, image: np.ndarray, region: Box | None = None) -> Features:
        grey = to_grey(image)
        sift = cv2.SIFT.create(nOctaveLayers=_LAYERS, contrastThreshold=self.threshold, enable_precise_upscale=True)
        if self.upright:
            # A point with several orientations is found once for each.
            points = list({(point.pt, point.size): point for point in sift.detect(grey)}.values())
            for point in points:
                point.angle = 0
            found, descriptors = sift.compute(grey, points) if points else ((), None)
        else:
            found, descriptors = sift.detectAndCompute(grey, None)
        table = np.array([(*p.pt, p.size, p.angle, p.response) for p in found], np.float32).reshape(-1, 5)
        unit = np.zeros((0, 128), np.float32) if descriptors is None else descriptors.astype(np.float32)
        unit /= np.maximum(np.linalg.norm(unit, axis=1, keepdims=True), 1e-12)
        features = Features(table[:, :2], table[:, 2] * _RADIUS_PER_SIZE, np.radians(table[:, 3]), table[:, 4], unit)
        return (features if region is None else features[inside(features.xy, region)]).strongest_first()
