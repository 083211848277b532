"""The empty scene, from frames that may all have the person in them, and whether the camera stood still."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise

import cv2
import numpy as np

# A colour that differs by less than this in every channel is the same colour.
_SAME_COLOUR = 22
_STRIPS, _VOTERS = 16, 15
NEIGHBOURS = np.ones((3, 3), np.uint8)
_TILES = 10
_NOISE = 1.5


def matched_exposure(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """Undo a camera's changes of exposure and white balance, which most of the picture shares."""
    ratios = (scene[::16, ::16] + 4.0) / (frame[::16, ::16] + 4.0)
    gains = np.median(ratios.reshape(-1, 3), 0)
    return frame if np.abs(gains - 1).max() < 0.01 else cv2.transform(frame, np.diag(gains))


def _median(images: np.ndarray) -> np.ndarray:
    """Of bytes, along the first axis. Finding it bit by bit is faster than sorting."""
    median = np.zeros_like(images[0])
    for bit in 2 ** np.arange(8, dtype=np.uint8)[::-1]:
        median += bit * ((images < median + bit).sum(0, np.uint8) <= len(images) // 2)
    return median


def _differs(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    return cv2.bitwise_not(cv2.inRange(cv2.absdiff(frame, scene), (0,) * 3, (_SAME_COLOUR,) * 3))


def _busy_columns(frames: Sequence[np.ndarray]) -> np.ndarray:
    """(frames, strips): where across the picture the person is, from 0 to 1, even while they keep still."""
    small = [cv2.blur(frame, (3, 3))[::3, ::3].copy() for frame in frames]
    steps = [cv2.erode(_differs(matched_exposure(a, b), b), NEIGHBOURS) for a, b in pairwise(small)]
    changes = np.array(
        [cv2.resize(step.astype(np.float32), (_STRIPS, 1), interpolation=cv2.INTER_AREA)[0] for step in steps]
    )
    # A frame's person is in both the change that leads to it and the one that follows.
    busy = np.minimum(changes[[0, *range(len(steps))]], changes[[*range(len(steps)), -1]])
    # A small movement, such as a wave, does not mean that the rest of the person has gone.
    lingering = np.zeros_like(busy)
    for order in (range(len(busy)), range(len(busy))[::-1]):
        held = busy[order[0]]
        for index in order:
            held = np.maximum(busy[index], held * (1 - min(busy[index].sum() / (held.sum() + 1e-9), 1) ** 2))
            lingering[index] += held
    # Whatever lies between two things that move may be the body that joins them.
    between = np.minimum(np.maximum.accumulate(lingering, 1), np.maximum.accumulate(lingering[:, ::-1], 1)[:, ::-1])
    between = cv2.dilate(between, np.ones((1, 3)))
    return np.minimum(3 * between / (between.max(1, keepdims=True) + 1e-30), 1)


def empty_scene(frames: Sequence[np.ndarray]) -> np.ndarray:
    """Each pixel's median over frames in which the person is elsewhere, however long they stayed in its place."""
    busy = _busy_columns(frames)
    # Frames with the person in the same place share one vote.
    alike = busy @ busy.T / np.maximum(np.maximum.outer(*[(busy**2).sum(1)] * 2), 1e-9)
    votes = (1.01 - busy) ** 2 / np.maximum((alike**2).sum(1, keepdims=True), 1)
    middle = frames[len(frames) // 2]
    level = cache(lambda index: matched_exposure(frames[index], middle))
    scene = np.empty_like(middle)
    edges = np.linspace(0, scene.shape[1], _STRIPS + 1).astype(int)
    for (left, right), shares in zip(pairwise(edges), (votes / votes.sum(0)).T, strict=True):
        chosen = np.searchsorted(np.cumsum(shares), (np.arange(_VOTERS) + 0.5) / _VOTERS)
        scene[:, left:right] = _median(np.array([level(index)[:, left:right] for index in chosen]))
    for end in (0, len(frames) - 1):
        _remove_ghosts(scene, level(end))
    return scene


def _remove_ghosts(scene: np.ndarray, frame: np.ndarray) -> None:
    """Mend the scene where it, and not the frame, shows the outline of the difference between them.

    Someone who walks straight at the camera never frees their strips, but the video may start or end without them.
    """
    scene_edges, frame_edges = (
        np.minimum(
            cv2.morphologyEx(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, NEIGHBOURS), 3 * _SAME_COLOUR
        )
        for image in (scene, frame)
    )
    changed = cv2.morphologyEx(_differs(frame, scene), cv2.MORPH_OPEN, NEIGHBOURS)
    for outline in cv2.findContours(changed, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]:
        x, y = outline[:, 0].T
        if len(outline) > 40 and scene_edges[y, x].sum() > 1.6 * frame_edges[y, x].sum():
            patch = cv2.drawContours(np.zeros_like(changed), [outline], 0, 255, cv2.FILLED)
            cv2.copyTo(frame, cv2.dilate(patch, NEIGHBOURS, iterations=4), scene)


def without_people(frame: np.ndarray, scene: np.ndarray) -> np.ndarray:
    """The frame, with the scene wherever the two plainly differ."""
    return cv2.copyTo(scene, cv2.dilate(_differs(frame, scene), NEIGHBOURS, iterations=2), frame.copy())


def camera_moves(frames: Sequence[np.ndarray]) -> np.ndarray:
    """For each frame, whether its view is not the usual one. People change a few tiles, a camera most of them."""
    greys = np.array([cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY), (5, 5), 0) for frame in frames])
    height, width = np.array(greys.shape[1:]) // _TILES

    def tiles(grey: np.ndarray) -> np.ndarray:
        """(tiles, rows, columns), each less its mean, since light may change."""
        cut = grey[: height * _TILES, : width * _TILES].reshape(_TILES, height, _TILES, width).swapaxes(1, 2)
        values = cut.reshape(-1, height, width).astype(np.float32)
        return values - values.mean((1, 2), keepdims=True)

    def power(values: np.ndarray) -> np.ndarray:
        return np.einsum("tyx,tyx->t", values, values) / values[0].size

    usual = tiles(_median(greys))
    # What noise and a shift of a pixel or so would change.
    allowed = _NOISE**2 + power(np.diff(usual, axis=1)) + power(np.diff(usual, axis=2))
    moves = []
    for seen in map(tiles, greys):
        telling = np.maximum(power(seen), power(usual)) > (2 * _NOISE) ** 2
        gains = np.sqrt((power(usual) + 1) / (power(seen) + 1)).clip(0.7, 1.4)
        changed = telling & (power(seen * gains[:, None, None] - usual) > allowed)
        moves.append(changed.sum() > max(0.7 * telling.sum(), 0.35 * _TILES**2))
    return np.array(moves)
