"""The literal enumeration: every one of the 16,384 candidates is built and judged whole, in vectorised NumPy."""

from itertools import product

import numpy as np

from poseviewer.estimation.geometric_ranking import Problem

ALL_SIGNS = np.array(list(product((1, -1), repeat=14)), np.int8)


def enumerate_candidates(problem: Problem, distance: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The poses (16384, 15, 3), their log probabilities, and whether each breaks a joint limit."""
    xyz, log, broken = problem.judge(np.array([distance]), ALL_SIGNS)
    return xyz, log.sum(-1), broken.any(-1)


def choose_distance(problem: Problem, distances: np.ndarray) -> tuple[float, np.ndarray]:
    """The distance whose candidates have the highest mean probability, and the best candidate there."""
    found = []
    for distance in distances:
        xyz, log, _ = enumerate_candidates(problem, distance)
        found.append((np.logaddexp.reduce(log), distance, xyz[log.argmax()].copy()))
    return max(found, key=lambda one: one[0])[1:]
