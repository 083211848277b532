"""Rendered pictures with exact landmarks, to train on: every figure, room, camera and pose is drawn at random."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from numpy.random import Generator

from poseviewer.body.skeleton import ROOT
from poseviewer.labels.poses import Poses
from poseviewer.support.parallel import parallel_stream
from poseviewer.synthetic.clutter import as_filmed
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.poses import Poser
from poseviewer.synthetic.rig import ANKLE_HEIGHT
from poseviewer.synthetic.room import Plan, Room
from poseviewer.synthetic.shot import Shot
from poseviewer.synthetic.view import View

_PICTURES_PER_ROOM = 24
_FIGURES_PER_ROOM = 8


def _on_the_floor(random: Generator, joints: np.ndarray) -> np.ndarray:
    return joints + np.array([random.uniform(-900, 900), ANKLE_HEIGHT - joints[:, 1].min(), random.uniform(-900, 900)])


def _random_view(random: Generator, joints: np.ndarray, room: Room, size: tuple[int, int]) -> View:
    """A camera inside the room that holds the whole person, who fills about half to three quarters of the picture."""
    middle = (joints.min(0) + joints.max(0)) / 2
    turn, reach = random.uniform(0, 2 * np.pi), room.size / 2 - 1100
    eye = np.clip(middle + random.uniform(2800, 6500) * np.array([np.sin(turn), 0, np.cos(turn)]), -reach, reach)
    eye[1] = random.triangular(400, 1400, 2700)
    distance = np.linalg.norm(eye - middle)
    extent = max(2 * np.linalg.norm(joints - middle, axis=1).max(), 1300)
    focal = random.uniform(0.5, 0.72) * min(size) * distance / extent
    return View.looking(eye, middle + random.normal(0, 70, 3), size, focal, random.normal(0, 0.03))


def _room_of_pictures(
    poser: Poser, size: tuple[int, int], company: float, seed: int, frames: range
) -> list[tuple[np.ndarray, Poses]]:
    random = np.random.default_rng([seed, frames.start])
    room = Room(Plan.random(random), random)
    figures = [Figure(Look.random(random)) for _ in range(_FIGURES_PER_ROOM)]
    pictures = []
    for frame in frames:
        cast = [figures[(frame + other) % len(figures)] for other in range(1 + (random.random() < company))]
        joints = np.array([_on_the_floor(random, poser.pose(random, figure.look.height)) for figure in cast])
        view = _random_view(random, joints[0], room, size)
        # A second person stands behind the first, and to one side.
        aside = random.choice([-1, 1]) * random.uniform(200, 1100)
        place = joints[0, ROOT] + random.uniform(700, 1400) * view.rotation[2] + aside * view.rotation[0]
        joints[1:] += (place - joints[1:, ROOT, None]) * (1, 0, 1)
        image, poses = Shot(room, view).render(cast, joints, frame)
        pictures.append((as_filmed(image, random), poses))
    return pictures


def training_pictures(
    count: int, seed: int = 0, size: tuple[int, int] = (256, 256), company: float = 0.15
) -> Iterator[tuple[np.ndarray, Poses]]:
    """Yield RGB pictures of `size` (width, height) and their poses, whose frame is the picture's number.

    Person 0 is whole and near the middle. A share `company` of the pictures has person 1 behind, who may be cut off.
    """
    render = partial(_room_of_pictures, Poser(), size, company, seed)
    rooms = (range(start, min(start + _PICTURES_PER_ROOM, count)) for start in range(0, count, _PICTURES_PER_ROOM))
    for pictures in parallel_stream(render, rooms):
        yield from pictures
