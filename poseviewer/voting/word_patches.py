"""A few small pictures of every word, so that users can see what it stands for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from poseviewer.features.keypoints import Features

SIDE = 24
PER_WORD = 6
_WORDS_PER_ROW = 16
_NO_PATCHES = np.zeros((0, SIDE, SIDE, 3), np.uint8)


def to_jpeg(image: np.ndarray, quality: int = 85) -> np.ndarray:
    return cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]


def from_jpeg(data: np.ndarray) -> np.ndarray | None:
    return cv2.imdecode(data, cv2.IMREAD_COLOR_RGB)


def cut_patch(image: np.ndarray, xy: np.ndarray, radius: float, angle: float, side: int = SIDE) -> np.ndarray:
    """The square that a feature's descriptor saw, turned so that its orientation points right."""
    step = radius / side  # sampled twice as finely as it is shown
    turn = step * np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    to_image = np.column_stack([turn, xy - turn.sum(1) * (side - 0.5)])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(image, to_image, (2 * side, 2 * side), None, flags, cv2.BORDER_REPLICATE)
    return cv2.resize(fine, (side, side), interpolation=cv2.INTER_AREA)


@dataclass(frozen=True, eq=False)
class WordPatches:
    """All patches as one JPEG, which is decoded only if someone looks."""

    jpeg: np.ndarray  # uint8
    counts: np.ndarray  # (W,) uint8

    @classmethod
    def collect(cls, words: int, pictures: Sequence[tuple[np.ndarray, Features, np.ndarray]]) -> "WordPatches":
        """From JPEG pictures, each with its features and their words. A picture gives a word one patch at most."""
        counts = np.zeros(words, np.uint8)
        slots = np.zeros((-(-words // _WORDS_PER_ROW) * _WORDS_PER_ROW, PER_WORD, SIDE, SIDE, 3), np.uint8)
        for jpeg, features, word_of in pictures:
            image = from_jpeg(jpeg)
            assert image is not None
            word, row = np.unique(word_of, return_index=True)
            for w, r in zip(word[counts[word] < PER_WORD], row[counts[word] < PER_WORD], strict=True):
                slots[w, counts[w]] = cut_patch(image, features.xy[r], features.radius[r], features.angle[r])
                counts[w] += 1
        rows = slots.reshape(-1, _WORDS_PER_ROW * PER_WORD, SIDE, SIDE, 3).swapaxes(1, 2)
        return cls(to_jpeg(rows.reshape(len(rows) * SIDE, -1, 3), 75), counts)

    def __getitem__(self, word: int) -> np.ndarray:
        return self._slots[word, : self.counts[word]] if len(self._slots) > word else _NO_PATCHES

    @cached_property
    def _slots(self) -> np.ndarray:
        sheet = from_jpeg(self.jpeg)
        if sheet is None:
            return _NO_PATCHES
        rows = sheet.reshape(-1, SIDE, _WORDS_PER_ROW * PER_WORD, SIDE, 3).swapaxes(1, 2)
        return rows.reshape(-1, PER_WORD, SIDE, SIDE, 3)
