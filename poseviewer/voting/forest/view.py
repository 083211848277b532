"""One person's box as the forests see it: a grid of patches, described anew for each stage."""

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.features import dense
from poseviewer.features.dense import APPEARANCE, CELL, CENTRE, LINE, PLACE_BYTES, REACH, ring, taps
from poseviewer.support.kernels import kernel
from poseviewer.voting.forest.perceptron import FULL, Perceptron

# The box's diagonal in the crop. It changes less than the longest side does when a person crouches.
DIAGONAL = 120
MARGIN = 3  # cells of patches around the box
_MOST_CONTEXT = 24  # landmarks whose maps a later stage reads


def crop_scale(box: Box) -> float:
    return DIAGONAL / float(np.hypot(box.width, box.height))


def crop_layout(box: Box) -> tuple[np.ndarray, tuple[int, int]]:
    """The affine map from the picture to the box's crop, and the crop's size."""
    scale = crop_scale(box)
    width, height = (CELL * (round(side * scale / CELL) + 2 * (MARGIN + REACH)) for side in (box.width, box.height))
    x, y = (np.array([width, height]) - 1) / 2 - scale * box.centre
    return np.array([[scale, 0, x], [0, scale, y]]), (width, height)


def context_pattern(landmarks: int) -> np.ndarray:
    """The taps of a later stage: appearance, the earlier maps around the patch, and two lines for the earlier pose."""
    groups = _context_groups(landmarks)
    fine, coarse = range(3, 3 + groups), range(3 + groups, 3 + 2 * groups)
    return np.concatenate(
        [
            APPEARANCE,
            taps(0, CENTRE.repeat(8 * _pose_lines(landmarks), 0)),
            np.resize(_interleave([taps(plane, CENTRE) for plane in (*fine, *coarse)]), (8, 3)),
            _interleave([taps(plane, ring(2)) for plane in fine]),
            _interleave([taps(plane, ring(5, 0.5)) for plane in coarse]),
        ]
    )


def _interleave(parts: list[np.ndarray]) -> np.ndarray:
    """Taps of one cell side by side, so that a line holds a landmark's map beside its twin's."""
    return np.stack(parts, 1).reshape(-1, 3)


def _context_groups(landmarks: int) -> int:
    return -(-min(landmarks, _MOST_CONTEXT) // 8)


def _pose_lines(landmarks: int) -> int:
    return -(-4 * min(landmarks, _MOST_CONTEXT) // LINE)


class View:
    """The crop of `crop_layout`, and what the stages so far have said about it.

    A `guessed` box comes from an earlier estimate. Its sides say nothing about where the hands and feet are, and
    believing them would keep a limb that was missed once from ever being found again.
    """

    def __init__(self, crop: np.ndarray, box: Box, pattern: np.ndarray, guessed: bool = False) -> None:
        self._guessed = guessed
        self._planes, self._colour_bins = dense.channels(crop)
        self._pattern = pattern
        self.shape: tuple[int, int] = self._planes.shape[1:3]
        rows, columns = self.shape
        self._half = np.array([box.width, box.height], np.float32) * (crop_scale(box) / 2 / CELL)
        self._centre = np.array([columns - 1, rows - 1], np.float32) / 2
        self._peaks: np.ndarray | None = None
        cells = np.empty((rows - 2 * REACH, columns - 2 * REACH, 2), np.int32)
        cells[..., 0] = np.arange(REACH, columns - REACH)
        cells[..., 1] = np.arange(REACH, rows - REACH)[:, None]
        self.cells = cells.reshape(-1, 2)
        across, down = (
            (np.arange(n) - (n - 1) / 2) / (half + 1) for n, half in zip(self.shape[::-1], self._half, strict=True)
        )
        middle = np.outer(np.exp(-(down**4)), np.exp(-2 * across**2)).astype(np.float32)
        dense.mark_own_colours(self._planes, self._colour_bins, middle)

    @staticmethod
    def pixels(cells: np.ndarray) -> np.ndarray:
        """The cells' centres in the crop."""
        return cells * np.float32(CELL) + np.float32((CELL - 1) / 2)

    @property
    def guesses(self) -> np.ndarray:
        """The peaks (G, 2) of the last stage's maps, in the crop; none before the first stage."""
        return np.empty((0, 2), np.float32) if self._peaks is None else self.pixels(self._peaks[:, :2])

    def places(self, cells: np.ndarray) -> np.ndarray:
        """Crop pixels from the box's centre."""
        return (cells - self._centre) * CELL

    def describe(self, cells: np.ndarray, spare: int = 0) -> np.ndarray:
        """Descriptors of the cells (N, 2), with `spare` bytes after each for the caller to fill."""
        descriptors = dense.describe(self._planes, cells, APPEARANCE if self._peaks is None else self._pattern, spare)
        _describe_place(cells, self._centre, self._half, descriptors)
        if self._guessed:
            descriptors[:, _SIDE_BYTES] = _NO_SIDES
            descriptors[:, _PLACE_START + 16 : LINE : 4] = 40
        if self._peaks is not None:
            _describe_pose(cells, self._peaks, descriptors)
        return descriptors

    def consult(self, reader: Perceptron, landmarks: int, gains: np.ndarray | None = None) -> None:
        """Let a stage make its maps, and keep them for the next to read. Every other patch is enough for that."""
        cells = self.cells[self.cells.sum(1) % 2 == 0]
        near = reader.read(self.describe(cells), gains)[0][:, 0 : 3 * landmarks : 3]
        counts = np.zeros((*self.shape, landmarks), np.float32)
        counts[cells[:, 1], cells[:, 0]] = np.maximum(near, 0) ** 2 * np.float32(0.12 / FULL**2)
        if landmarks > _MOST_CONTEXT:
            counts = counts.take(np.linspace(0, landmarks - 1, _MOST_CONTEXT).astype(int), 2)
        fine = cv2.GaussianBlur(counts, (5, 5), 0.9).reshape(counts.shape)
        coarse = cv2.GaussianBlur(fine, (7, 7), 1.8).reshape(counts.shape)
        appearance = self._planes[:3]
        self._planes = np.zeros((3 + 2 * _context_groups(landmarks), *self.shape, 8), np.uint8)
        self._planes[:3] = appearance
        self._peaks = np.zeros((counts.shape[2], 3), np.float32)
        on_person = np.empty(self.shape, np.float32)
        _read_maps(fine, coarse, self._planes[3:], self._peaks, on_person)
        dense.mark_own_colours(self._planes, self._colour_bins, on_person)


@kernel
def _read_maps(
    fine: np.ndarray, coarse: np.ndarray, planes: np.ndarray, peaks: np.ndarray, on_person: np.ndarray
) -> None:
    """From maps (R, C, L) fill planes (2 x groups, R, C, 8), peaks (L, 3) and on_person (R, C)."""
    groups = len(planes) // 2
    for row in range(fine.shape[0]):
        for column in range(fine.shape[1]):
            total = np.float32(0)
            for landmark in range(fine.shape[2]):
                sharp, wide = fine[row, column, landmark], coarse[row, column, landmark]
                group, byte = landmark >> 3, landmark & 7
                planes[group, row, column, byte] = min(np.int32(np.float32(1500) * np.sqrt(sharp)), 255)
                planes[groups + group, row, column, byte] = min(np.int32(np.float32(2200) * np.sqrt(wide)), 255)
                total += sharp
                if sharp + wide > peaks[landmark, 2]:
                    peaks[landmark, 0], peaks[landmark, 1], peaks[landmark, 2] = column, row, sharp + wide
            on_person[row, column] = min(np.float32(70) * total, np.float32(1)) ** 2


@kernel
def _describe_place(cells: np.ndarray, centre: np.ndarray, half: np.ndarray, descriptors: np.ndarray) -> None:
    """Write into descriptors (N, D) where the cells (N, 2) lie in a box with that centre and half size, in cells."""
    for n in range(len(cells)):
        own = descriptors[n, _PLACE_START:LINE]
        own[:] = 0
        for axis in range(2):
            along = cells[n, axis] - centre[axis]
            own[axis] = np.int32(128 + 6 * along)
            own[2 + axis] = np.int32(min(max(128 + 80 * along / (half[axis] + 1), 0), 255))
            own[4 + axis] = np.int32(12 * abs(along))
            own[6 + axis] = np.int32(min(20 * abs(abs(along) - half[axis]), 255))
            own[8 + axis] = np.int32(14 * half[axis])
            own[10 + axis] = np.int32(128 + 6 * (abs(along) - half[axis]))


_PLACE_START = PLACE_BYTES.start
_SIDE_BYTES = _PLACE_START + np.array([2, 3, 6, 7, 10, 11])
_NO_SIDES = (128, 128, 60, 110, 120, 100)  # about their means
_POSE_START = 8 * len(APPEARANCE)


@kernel
def _describe_pose(cells: np.ndarray, peaks: np.ndarray, descriptors: np.ndarray) -> None:
    """Write into descriptors (N, D) the way from the cells (N, 2) to the peaks (L, 3), and the peaks' heights."""
    for n in range(len(cells)):
        own = descriptors[n, _POSE_START:]
        for landmark in range(len(peaks)):
            dx, dy = peaks[landmark, 0] - np.float32(cells[n, 0]), peaks[landmark, 1] - np.float32(cells[n, 1])
            own[4 * landmark] = min(max(np.int32(128 + 8 * dx), 0), 255)
            own[4 * landmark + 1] = min(max(np.int32(128 + 8 * dy), 0), 255)
            own[4 * landmark + 2] = min(np.int32(16 * np.sqrt(dx * dx + dy * dy)), 255)
            own[4 * landmark + 3] = min(np.int32(1200 * np.sqrt(peaks[landmark, 2])), 255)
