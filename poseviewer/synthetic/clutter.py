"""Busy backgrounds, things in the way and a camera's faults: what real footage has and a clean rendering lacks."""

import cv2
import numpy as np
from numpy.random import Generator

from poseviewer.synthetic.room import Plan, Room
from poseviewer.synthetic.shot import Shot
from poseviewer.synthetic.textures import grain
from poseviewer.synthetic.view import View
from poseviewer.voting.litter import litter

_SIDE = 256


def backdrops(count: int, random: Generator) -> list[np.ndarray]:
    """Views of one room, most of them littered with shapes, some beyond recognition."""
    room, pictures = Room(Plan.random(random), random), []
    for _ in range(count):
        eye, turn = random.uniform((-1500, 400, -1500), (1500, 2400, 1500)), random.uniform(0, 2 * np.pi)
        at = eye + np.array([np.sin(turn), random.normal(-0.15, 0.12), np.cos(turn)])
        image = Shot(room, View.looking(eye, at, (_SIDE, _SIDE), random.uniform(130, 480))).empty()
        grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
        image = cv2.addWeighted(image, vivid := random.random(), grey, 1 - vivid, 0)
        litter(image, int(random.choice([0, 15, 60, 200, 700])), random.uniform(4, 14), random)
        strength = random.exponential(0.045, 3)
        mottle = sum(
            share * grain(random, (_SIDE, _SIDE), (n, n)) for share, n in zip(strength, (6, 30, 110), strict=True)
        )
        pictures.append(cv2.convertScaleAbs(image * np.maximum(1 + mottle, 0)))
    return pictures


def paste(layer: np.ndarray, image: np.ndarray) -> np.ndarray:
    """The RGB image with a layer of the same size over it, which is like a `Cutout`'s image."""
    through = cv2.cvtColor(cv2.bitwise_not(cv2.extractChannel(layer, 3)), cv2.COLOR_GRAY2RGB)
    return cv2.add(cv2.multiply(image, through, scale=1 / 255), cv2.cvtColor(layer, cv2.COLOR_RGBA2RGB))


def as_filmed(image: np.ndarray, random: Generator) -> np.ndarray:
    """A lens's blur, now and then that of motion or a camera's sharpening, and a sensor's noise."""
    spreads = np.full(2, random.uniform(0.3, 0.8))
    spreads[random.integers(2)] += random.exponential(0.7) * (random.random() < 0.15)
    soft = cv2.GaussianBlur(image, (5, 5), spreads[0], sigmaY=spreads[1])
    if random.random() < 0.25:
        soft = cv2.addWeighted(image, 1.6, soft, -0.6, 0)
    noise = np.frombuffer(random.bytes(image.size), np.uint8).reshape(image.shape)
    return cv2.addWeighted(soft, 1, noise, share := random.uniform(0, 0.04), -127.5 * share)
