"""Vote maps as the swarm reads them: one table of scores for each landmark, seen straight on."""

from dataclasses import dataclass

import cv2
import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.kinematics import unit
from poseviewer.voting.vote_maps import VoteMaps

TABLE_SIZE = 96
# The table's side over the box's longest side.
_REACH = 1.5
# Half the side of the summing window, over the box's longest side. It does not grow with the projected pose, which
# would reward large poses, so each window's sum is read from the integral image once and for all.
_WINDOW = 0.05
# A landmark's score is log(1 + share / this): one that misses its votes costs a pose much, but not everything.
_STRAY_SHARE = 0.02


@dataclass(frozen=True, eq=False)
class Evidence:
    """The person through an ideal camera that is aimed at their box.

    That takes the lens, the shape of the pixels and the box's place in the picture out of the search.
    """

    table: np.ndarray  # (15, TABLE_SIZE, TABLE_SIZE) float32, zero along its border
    to_camera: np.ndarray  # (3, 3) from the aimed camera's frame to the real one's
    focal: float  # the aimed camera's focal length, in cells
    box: np.ndarray  # (2,) float32 width and height in cells, around the table's centre
    boxed: np.ndarray  # (15,) which landmarks have votes, and so span the box


def gather_evidence(maps: VoteMaps, box: Box, camera: Camera) -> Evidence:
    def rays(xy: np.ndarray) -> np.ndarray:
        return np.insert(camera.normalise(xy), 2, 1, axis=-1)

    forward = unit(rays(box.centre))
    right = unit(np.cross((0, 1, 0), forward))
    to_camera = np.stack([right, np.cross(forward, right), forward], -1)
    sides = rays(box.centre + np.array([(-1, 0), (1, 0), (0, -1), (0, 1)]) * (box.width / 2, box.height / 2))
    aimed = sides @ to_camera
    extent = np.ptp(aimed[:, :2] / aimed[:, 2:], axis=0)
    focal = TABLE_SIZE / (_REACH * extent.max())

    # The lens changes slowly, so a coarse grid of exact points is enough to interpolate the rest from.
    knots = (np.linspace(0, TABLE_SIZE - 1, 9) - (TABLE_SIZE - 1) / 2) / focal
    grid = np.stack([*np.meshgrid(knots, knots), np.ones((9, 9))], -1)
    cells = np.nan_to_num(maps.to_cells(camera.project(grid @ to_camera.T)), nan=-1e4).astype(np.float32)
    spread = np.maximum(1 - np.abs(np.linspace(0, 8, TABLE_SIZE)[:, None] - np.arange(9)), 0).astype(np.float32)
    columns, rows = (spread @ cells[..., axis] @ spread.T for axis in (0, 1))

    radius = _WINDOW * box.longest_side / np.array(maps.cell)
    table = np.zeros((len(maps.density), TABLE_SIZE, TABLE_SIZE), np.float32)
    has_evidence = maps.has_evidence
    for landmark in np.flatnonzero(has_evidence):
        shares = cv2.remap(window_shares(maps.density[landmark], radius), columns, rows, cv2.INTER_LINEAR)
        table[landmark, 1:-1, 1:-1] = cv2.log(1 + shares[1:-1, 1:-1] / _STRAY_SHARE)  # type: ignore[arg-type]
    table /= max(has_evidence.sum(), 1)
    return Evidence(table, to_camera, focal, (extent * focal).astype(np.float32), has_evidence)


def window_shares(density: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """The share of a map's votes within `radius` (columns, rows) of each cell, by four reads of its integral image."""
    across, down = (round(min(r, size)) for r, size in zip(radius, density.shape[::-1], strict=True))
    padded = cv2.copyMakeBorder(density, down, down, across, across, cv2.BORDER_CONSTANT)
    total = cv2.integral(padded, sdepth=cv2.CV_64F)
    width, height = 2 * across + 1, 2 * down + 1
    sums = total[height:, width:] - total[:-height, width:] - total[height:, :-width] + total[:-height, :-width]
    return (sums / total[-1, -1]).astype(np.float32)
