import cv2
import numpy as np
import pytest

from poseviewer.tracking.flow import FLOW_UNITS, Crop
from poseviewer.tracking.matching import Style, match
from poseviewer.tracking.path_fit import PathFit
from poseviewer.tracking.readings import _average_flow

RANDOM = np.random.default_rng(0)


def test_the_banded_fit_is_plain_least_squares():
    frames, pairs, mix = 6, np.array([[0, 1], [2, 1], [2, 2]]), np.array([1.0, -0.4])
    stencil, weights, targets = RANDOM.normal(size=(4, 3)), RANDOM.uniform(1, 2, (4, 3)), RANDOM.normal(size=(4, 3, 2))
    pins = np.full((frames, 3, 2), np.nan)
    pins[[0, 1, 5]] = RANDOM.normal(size=(3, 3, 2))
    fit = PathFit(np.ones((frames, 3), bool))
    fit.add(pairs, tuple(mix), stencil, weights, targets)

    over_time = np.array([np.pad(row, (t, frames - 3 - t)) for t, row in enumerate(stencil)])
    design = np.kron(over_time, mix @ np.eye(3)[pairs]) * np.sqrt(weights).reshape(-1, 1)
    free, known = np.isnan(pins[..., 0]).ravel(), np.nan_to_num(pins).reshape(-1, 2)
    wanted = (targets * np.sqrt(weights)[..., None]).reshape(-1, 2) - design @ known
    known[free] = np.linalg.lstsq(design[:, free], wanted)[0]
    assert fit.solve(pins) == pytest.approx(known.reshape(pins.shape), abs=1e-2)


def test_flow_is_averaged_over_pixels_of_the_landmarks_colour():
    image = RANDOM.integers(100, 110, (3, 9, 9), dtype=np.uint8)
    there = RANDOM.integers(-60, 60, (9, 9, 2), dtype=np.int16)
    colours, out = np.array([[[104.0] * 3, [np.nan] * 3]]), np.zeros((1, 6))
    _average_flow(there, np.zeros_like(there), image, image, np.array([[4.0, 4.0]]), colours, out)
    flow = there[2:7, 2:7] / FLOW_UNITS
    mismatch = np.tensordot([1, 9, 9], (image[:, 2:7, 2:7] - 104.0) ** 2, 1)
    weights = 1 / (1 + 0.75 * (np.mgrid[-2:3, -2:3] ** 2).sum(0)) / (1 + mismatch / 16) / (1 + 4 * (flow**2).sum(-1))
    assert out[0, :2] == pytest.approx(np.average(flow, (0, 1), weights))
    assert out[0, 5] == pytest.approx(np.average(mismatch, weights=weights))


def test_matching_finds_a_limb_that_has_moved_and_turned():
    image = cv2.resize(RANDOM.integers(256, size=(12, 12, 3), dtype=np.uint8), (96, 96), interpolation=cv2.INTER_CUBIC)
    move = cv2.getRotationMatrix2D((48, 48), 40, 1) + np.array([[0, 0, 5], [0, 0, -3]])
    before, after = (
        Crop(np.ascontiguousarray(one.transpose(2, 0, 1)), np.zeros(2), np.ones(2))
        for one in (image, cv2.warpAffine(image, move, (96, 96)))
    )
    pose = np.array([[35.0, 40.0], [65.0, 55.0]])
    expected = pose @ move[:, :2].T + move[:, 2]
    guess, stubs = expected + np.array([4, -5]), np.array([[0, 1], [1, 0]])
    found = match(before, pose, after, guess, np.array([50, np.nan]), stubs, Style(4.0, 120.0, 1.0))
    assert found.xy[0] == pytest.approx(expected[0], abs=0.8)
    assert np.isnan(found.xy[1]).all()
