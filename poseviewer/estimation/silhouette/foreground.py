"""What is in front of the scene, by OpenCV's mixture-of-Gaussians background subtraction."""

from collections.abc import Generator, Sequence

import cv2
import numpy as np

from poseviewer.estimation.silhouette.background import (
    NEIGHBOURS,
    camera_moves,
    empty_scene,
    matched_exposure,
    without_people,
)
from poseviewer.media.source import Media
from poseviewer.support.errors import InputError
from poseviewer.support.progress import SILENT, Progress

_LONGEST_SIDE = 640
_SCENE_SAMPLES = 48
_SCENE_SECONDS = 10
_FRAMES_BETWEEN_UPDATES = 15
_SHADOW = 127  # how OpenCV marks one


def small_frames(media: Media, frames: range) -> Generator[np.ndarray, None, None]:
    width, height = media.size()
    scale = min(_LONGEST_SIDE / max(width, height), 1)
    size = max(round(width * scale), 16), max(round(height * scale), 16)
    for number, image in zip(frames, media.frames(frames.start, frames.stop, frames.step), strict=False):
        if image.shape[:2] != (height, width):
            raise InputError(f"silhouettes need one still camera, but frame {number} has another size", media.path)
        # Halving is OpenCV's fast case, and leaves too little for a plain interpolation to alias.
        while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
            image = cv2.resize(image, (image.shape[1] // 2, image.shape[0] // 2), interpolation=cv2.INTER_AREA)
        yield cv2.resize(image, size)


def widened(media: Media, frames: range, seconds: float) -> range:
    times = media.timestamps[[frames[0], frames[-1]]] + np.array([-seconds, seconds])
    start, stop = np.searchsorted(media.timestamps, times).tolist()
    return range(start, min(stop + 1, len(media)))


class Foreground:
    """Learns the scene from frames spread over the video, so the person may be in view from the first one."""

    def __init__(self, samples: Sequence[np.ndarray]) -> None:
        self.scene = empty_scene(samples)
        self._subtractor = subtractor = cv2.createBackgroundSubtractorMOG2(varThreshold=25, detectShadows=True)
        subtractor.setNMixtures(3)
        # Compressed video is still for long stretches, and then jumps by several levels.
        subtractor.setVarInit(20)
        subtractor.setVarMin(16)
        subtractor.setShadowThreshold(0.55)
        subtractor.apply(self.scene, learningRate=1)
        for count, sample in enumerate(samples[::8], 2):
            subtractor.apply(without_people(matched_exposure(sample, self.scene), self.scene), learningRate=1 / count)
        self._seen = 0

    @classmethod
    def of(cls, media: Media, frames: range, progress: Progress = SILENT) -> "Foreground":
        """For these frames of a video, which is refused if its camera moves during them."""
        around = widened(media, frames, _SCENE_SECONDS)
        for stretch in dict.fromkeys([around, frames]):
            spread = stretch[:: -(-len(stretch) // _SCENE_SAMPLES)]
            samples = list(progress.track(small_frames(media, spread), len(spread), "Learning the background"))
            moves = camera_moves(samples[::3] if len(samples) > 24 else samples)
            # One odd frame is a flash, or someone who passes the lens.
            if moves.sum() <= len(moves) // 12:
                return cls(samples)
        raise InputError(
            "the camera moves, and the silhouette method needs a still one; use another method", media.path
        )

    def mask(self, frame: np.ndarray) -> np.ndarray:
        """255 where something is in front of the scene. Shadows are not."""
        frame = matched_exposure(frame, self.scene)
        mask = cv2.threshold(self._subtractor.apply(frame, learningRate=0), _SHADOW, 255, cv2.THRESH_BINARY)[1]
        mask = cv2.morphologyEx(cv2.medianBlur(mask, 3), cv2.MORPH_CLOSE, NEIGHBOURS)
        self._seen += 1
        if self._seen % _FRAMES_BETWEEN_UPDATES == 0:
            # The scene follows slow changes of light, but never takes in a person who stands still.
            empty = cv2.copyTo(self.scene, cv2.dilate(mask, NEIGHBOURS, iterations=4), frame.copy())
            self._subtractor.apply(empty, learningRate=0.1)
            self.scene = cv2.addWeighted(self.scene, 0.8, empty, 0.2, 0)
        return mask
