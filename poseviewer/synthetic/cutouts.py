"""Figures on nothing, to be pasted over any background."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import unit
from poseviewer.body.skeleton import ROOT
from poseviewer.support.parallel import parallel_stream
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.lighting import Light
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.poses import Poser
from poseviewer.synthetic.rig import ANKLE_HEIGHT
from poseviewer.synthetic.shot import figure_layer
from poseviewer.synthetic.view import View

_POSES_PER_FIGURE = 12


class Cutout(NamedTuple):
    image: np.ndarray  # uint8: RGB that is already multiplied by the opacity, then the opacity; the rim is clear
    xy: np.ndarray  # (15, 2)
    depth: np.ndarray  # (15,) metres behind the lower spine


def cutouts(count: int, diagonal: float, seed: int = 0) -> Iterator[Cutout]:
    """Figures whose landmarks' box has that diagonal in pixels."""
    draw = partial(_one_figure, Poser(), diagonal, seed)
    runs = (range(start, min(start + _POSES_PER_FIGURE, count)) for start in range(0, count, _POSES_PER_FIGURE))
    for some in parallel_stream(draw, runs):
        yield from some


def _one_figure(poser: Poser, diagonal: float, seed: int, numbers: range) -> list[Cutout]:
    random = np.random.default_rng((seed, numbers.start, 1))
    figure = Figure(Look.random(random))
    return [_cut_out(figure, poser.pose(random, figure.look.height), diagonal, random) for _ in numbers]


def _cut_out(figure: Figure, joints: np.ndarray, diagonal: float, random: Generator) -> Cutout:
    joints[:, 1] += ANKLE_HEIGHT - joints[:, 1].min() + 300 * (random.random() < 0.2)
    middle = (joints.min(0) + joints.max(0)) / 2
    pitch = random.uniform(-0.5, 1.0) if random.random() < 0.15 else random.normal(0.1, 0.17)
    eye = middle + 2300 * 4 ** random.random() * np.array([0, np.sin(pitch), np.cos(pitch)])
    size = (round(2.2 * diagonal),) * 2
    rough = View.looking(eye, middle, size, 1)
    view = View.looking(
        eye, middle, size, diagonal / np.hypot(*np.ptp(rough.camera.project(rough.to_camera(joints)), 0))
    )
    turn, warmth = random.uniform(0, 2 * np.pi), 1 + random.normal(0, 0.05) * np.array([1, 0, -1])
    direction = unit(np.array([np.sin(turn), random.uniform(0.1, 2), np.cos(turn)]))
    light = Light(direction, random.uniform(0.1, 1) * warmth, random.uniform(0.2, 0.8) / warmth)
    region, colours, opacity = figure_layer(*figure.posed(joints), view, light, np.full(size, np.inf, np.float32))
    image = cv2.convertScaleAbs(np.concatenate([np.sqrt(colours * opacity), opacity], -1), alpha=255)
    xyz = view.to_camera(joints)
    xy = view.camera.project(xyz) - (region[1].start - 2, region[0].start - 2)
    return Cutout(cv2.copyMakeBorder(image, 2, 2, 2, 2, cv2.BORDER_CONSTANT), xy, (xyz[:, 2] - xyz[ROOT, 2]) / 1000)
