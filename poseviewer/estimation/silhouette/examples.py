"""Training examples: motion capture, seen as silhouettes from all around."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import MIRRORED_LIMBS, assemble, limb_directions, mirrored, unit
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.estimation.silhouette.descriptor import (
    CROP,
    GRID_SHAPE,
    SIZE_IN_CROP,
    measure_box,
    sample_grid,
    signed_distances,
)
from poseviewer.synthetic.meshes import turn_about
from poseviewer.synthetic.silhouettes import body_capsules, draw_capsules, spoil

FPS = 30.0
# How far a box may miss the silhouette's own, as a share of its size.
BOX_JITTER = 0.015


class Frames(NamedTuple):
    """Motion with its heading taken out, one row a frame."""

    directions: np.ndarray  # (N, 14, 3) of the limbs
    velocities: np.ndarray  # (N, 3) of the lower spine, in mm a second
    clip: np.ndarray  # (N,)


class Examples(NamedTuple):
    poses: np.ndarray  # (N, 45)
    rates: np.ndarray  # (N, 45), a second
    placements: np.ndarray  # (N, 4)
    angles: np.ndarray  # (N,)
    grids: np.ndarray  # (N, grid points)

    def with_mirror_images(self) -> "Examples":
        grids = self.grids.reshape(-1, *GRID_SHAPE)[..., ::-1].reshape(self.grids.shape)
        mirror = (
            mirror_flat(self.poses),
            mirror_flat(self.rates),
            self.placements * (-1, 1, 1, 1),
            -self.angles,
            grids,
        )
        return Examples(*(np.concatenate(pair) for pair in zip(self, mirror, strict=True)))


def mirror_flat(poses: np.ndarray) -> np.ndarray:
    return mirrored(poses.reshape(len(poses), -1, 3)).reshape(poses.shape)


def without_heading(motions: Sequence[np.ndarray]) -> Frames:
    """Motions (frames, 15, 3) at `FPS`. The heading is smoothed, so the twist within a stride stays in the pose."""
    from scipy.ndimage import gaussian_filter1d

    parts = []
    for clip, xyz in enumerate(motions):
        if len(xyz) < 2:
            continue
        left = (xyz[:, [Joint.LEFT_HIP, Joint.LEFT_SHOULDER]] - xyz[:, [Joint.RIGHT_HIP, Joint.RIGHT_SHOULDER]]).sum(1)
        left = gaussian_filter1d(left, 0.15 * FPS, axis=0)
        turn = turn_about(1, -np.arctan2(left[:, 2], left[:, 0]))
        velocities = FPS * np.gradient(xyz[:, ROOT], axis=0)
        parts.append((limb_directions(xyz) @ turn, (velocities[:, None] @ turn)[:, 0], np.full(len(xyz), clip)))
    return Frames(*map(np.concatenate, zip(*parts, strict=True)))


def render_examples(frames: Frames, rows: np.ndarray, lengths: np.ndarray, random: Generator) -> Examples:
    """One example for each of the rows, which must have a frame of their clip before and after."""
    count = len(rows)
    # Each example is someone else, with a posture, a reach and a pace of their own.
    posture = random.normal(0, 0.03, (count, 14, 3))
    posture += posture[:, MIRRORED_LIMBS] * (-1, 1, 1) * random.uniform(0, 2, (count, 1, 1))
    before, directions, after = (unit(frames.directions[rows + step] + posture) for step in (-1, 0, 1))
    pace = FPS / 2 * np.exp(random.normal(0, 0.12, (count, 1, 1)))
    poses, rates = assemble(directions, lengths), assemble(after - before, lengths) * pace
    proportions = random.normal(1, 0.07, (count, 14))
    bodies = assemble(directions, lengths * (proportions + proportions[:, MIRRORED_LIMBS]) / 2)

    angles = random.uniform(-np.pi, np.pi, count)
    elevations = np.radians(random.triangular(-10, 0, 30, count))
    distances = 1 / random.uniform(1 / 12_000, 1 / 1700, count)
    turns = turn_about(2, random.normal(0, 0.025, count)) @ turn_about(0, elevations) @ turn_about(1, -angles)
    capsules = body_capsules(bodies, random)
    points = capsules[..., :3] @ turns.swapaxes(1, 2)[:, None]
    nearness = distances[:, None, None, None] / (distances[:, None, None, None] + points[..., 2:])
    centres, radii = points[..., :2] * nearness, capsules[..., 3:] * nearness
    low, high = (centres - radii).min((1, 2)), (centres + radii).max((1, 2))
    zooms = SIZE_IN_CROP / (high - low).max(1)
    roots = (CROP - 1) / 2 - (low + high) / 2 * zooms[:, None]
    drawn = np.concatenate([centres, radii], -1) * zooms[:, None, None, None]
    drawn[..., :2] += roots[:, None, None]

    boxes, grids = np.empty((count, 3)), []
    for index, jitter in enumerate(random.normal(0, BOX_JITTER, (count, 3))):
        mask = np.zeros((CROP, CROP), np.uint8)
        draw_capsules(np.ascontiguousarray(drawn[index]), mask)
        mask = spoil(mask, random)
        boxes[index] = measure_box(mask) + SIZE_IN_CROP * jitter
        grids.append(sample_grid(signed_distances(mask), boxes[index, None])[0])
    placements = np.column_stack([(roots - boxes[:, :2]) / boxes[:, 2:], np.log(boxes[:, 2] / zooms), elevations])
    return Examples(poses.reshape(count, -1), rates.reshape(count, -1), placements, angles, np.array(grids))
