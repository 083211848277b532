"""Rendered pictures with exact landmarks, to train on: every figure, room, camera and pose is drawn at random."""

from collections.abc import Iterator
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from poseviewer.body.kinematics import CHAINS, MIRRORED_LIMBS, unit
from poseviewer.body.skeleton import ROOT
from poseviewer.labels.poses import Poses
from poseviewer.priors.prior import load_prior
from poseviewer.support.parallel import parallel_stream
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.gait import FLIP, Gait
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.meshes import turn_about
from poseviewer.synthetic.rig import ANKLE_HEIGHT
from poseviewer.synthetic.room import Plan, Room
from poseviewer.synthetic.shot import Shot
from poseviewer.synthetic.view import View

_PICTURES_PER_ROOM = 24
_FIGURES_PER_ROOM = 8


def _random_pose(random: Generator, gait: Gait, examples: np.ndarray, height: float) -> np.ndarray:
    """Landmarks (15, 3) on the floor near the room's middle: walking, standing, or any of the example poses."""
    example = examples[random.integers(len(examples))]
    directions = example.copy()
    if random.random() < 0.55:
        vigour = random.choice([0, random.random(), 1, 1, 1.15])
        directions = gait.directions(random.random(1), random.normal(0, 1, len(gait.styles)), vigour)[0]
        for arm in CHAINS[:2][random.random(2) < 0.3]:
            directions[arm] = example[arm]
    if random.random() < 0.5:
        directions = directions[MIRRORED_LIMBS] * (-1, 1, 1)
    proportions = random.normal(1, 0.05, len(directions))
    directions = unit(directions + random.normal(0, 0.035, directions.shape))
    joints = gait.poses(directions * (proportions + proportions[MIRRORED_LIMBS])[:, None] / 2, height)
    joints = joints @ turn_about(1, random.uniform(0, 2 * np.pi))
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


def _as_filmed(random: Generator, image: np.ndarray) -> np.ndarray:
    """A lens's blur and a sensor's noise."""
    blurred = cv2.GaussianBlur(image, (5, 5), random.uniform(0.45, 0.85))
    noise = (random.random(image.shape, np.float32) - 0.5) * np.float32(random.uniform(0, 10))
    return cv2.add(blurred, noise, dtype=cv2.CV_8U)


def _room_of_pictures(
    gait: Gait, examples: np.ndarray, size: tuple[int, int], company: float, seed: int, frames: range
) -> list[tuple[np.ndarray, Poses]]:
    random = np.random.default_rng([seed, frames.start])
    room = Room(Plan.random(random), random)
    figures = [Figure(Look.random(random)) for _ in range(_FIGURES_PER_ROOM)]
    pictures = []
    for frame in frames:
        cast = [figures[(frame + other) % len(figures)] for other in range(1 + (random.random() < company))]
        joints = np.array([_random_pose(random, gait, examples, figure.look.height) for figure in cast])
        view = _random_view(random, joints[0], room, size)
        # A second person stands behind the first, and to one side.
        aside = random.choice([-1, 1]) * random.uniform(200, 1100)
        place = joints[0, ROOT] + random.uniform(700, 1400) * view.rotation[2] + aside * view.rotation[0]
        joints[1:] += (place - joints[1:, ROOT, None]) * (1, 0, 1)
        image, poses = Shot(room, view).render(cast, joints, frame)
        pictures.append((_as_filmed(random, image), poses))
    return pictures


def training_pictures(
    count: int, seed: int = 0, size: tuple[int, int] = (256, 256), company: float = 0.15
) -> Iterator[tuple[np.ndarray, Poses]]:
    """Yield RGB pictures of `size` (width, height) and their poses, whose frame is the picture's number.

    Person 0 is whole and near the middle. A share `company` of the pictures has person 1 behind, who may be cut off.
    """
    examples = load_prior("examples").directions * FLIP
    render = partial(_room_of_pictures, Gait.load(), examples, size, company, seed)
    rooms = (range(start, min(start + _PICTURES_PER_ROOM, count)) for start in range(0, count, _PICTURES_PER_ROOM))
    for pictures in parallel_stream(render, rooms):
        yield from pictures
