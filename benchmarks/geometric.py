"""Geometric reconstruction: its time against a literal enumeration, and its error by camera, noise and gaps.

python -m benchmarks.geometric [speed] [cameras] [noise] [gaps] [focal]
"""

import sys
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from benchmarks.common import clips, median_seconds, print_table
from benchmarks.geometric_literal import choose_distance
from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground, estimate_ground
from poseviewer.body.measures import body_height, errors_3d
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.geometric import estimate_focal, reconstruct
from poseviewer.estimation.taylor import reconstruct_taylor
from poseviewer.formats.landmark_csv import load_landmark_csv

CAMERA = Camera(1280, 720, 1000, 1000, 639.5, 359.5)
_STEP = 5


def recorded() -> list[np.ndarray]:
    """The poses of the two CMU subjects that no prior has seen, as each clip's camera saw them."""
    return [load_landmark_csv(clip / "truth.csv").xyz[::_STEP] for clip in clips("cmu-*")]


def restaged(distance: float, pitch: float) -> list[np.ndarray]:
    """The same poses in the middle of a camera that looks down by `pitch` degrees."""
    upright = [estimate_ground(xyz).to_world(xyz) for xyz in recorded()]
    return [
        Ground.from_angles(pitch, 0).to_camera(xyz - xyz[:, [ROOT]]) + np.array([0, 0, distance]) for xyz in upright
    ]


def errors(method: Callable, xy: np.ndarray, truth: np.ndarray, camera: Camera = CAMERA) -> list[float]:
    """Of the answer, and of the single most probable candidate."""
    found = [method(pose, camera) for pose in xy]
    poses = [one.xyz for one in found], [one.candidates(1)[0][0] for one in found]
    return [float(errors_3d(np.array(xyz), truth).mean()) for xyz in poses]


def speed() -> None:
    xy = CAMERA.project(np.concatenate(recorded())[::40])
    fast = median_seconds(lambda: [reconstruct(pose, CAMERA).candidates(50) for pose in xy], 5) / len(xy)
    gaps = np.where(np.isin(np.arange(15), (0, 5, 10))[:, None], np.nan, xy)
    with_gaps = median_seconds(lambda: [reconstruct(pose, CAMERA).candidates(50) for pose in gaps], 5) / len(xy)
    found = reconstruct(xy[0], CAMERA)
    start = time.perf_counter()
    distance, best = choose_distance(found.problem, found.ranking.distances)
    literal = time.perf_counter() - start
    assert distance == found.distance and np.allclose(best, found.candidates(1)[0][0])
    cases = {"Literal enumeration": literal, "Ours": fast, "Ours, three landmarks missing": with_gaps}
    print_table(
        ["16 distances, one core", "ms", "Times faster"], [[n, 1000 * s, literal / s] for n, s in cases.items()]
    )


def cameras() -> None:
    rows = []
    for distance, pitch in ((2500, 40), (4000, 20), (8000, 0)):
        truth = np.concatenate(restaged(distance, pitch))
        both = [e for method in (reconstruct, reconstruct_taylor) for e in errors(method, CAMERA.project(truth), truth)]
        rows.append([f"{distance / 1000} m, {pitch}° down", *both])
    print_table(["Camera", "Perspective, mm", "best candidate", "Taylor, mm", "best candidate"], rows)


def noise() -> None:
    truth, random = np.concatenate(recorded()), np.random.default_rng(0)
    xy = CAMERA.project(truth)
    height = np.concatenate([np.full(len(xyz), np.median(body_height(CAMERA.project(xyz)))) for xyz in recorded()])
    shift = random.uniform(-1, 1, xy.shape) * height[:, None, None] / 100
    rows = [[level, *errors(reconstruct, xy + level * shift, truth)] for level in range(0, 11, 2)]
    print_table(["Noise, % of height", "mm", "best candidate"], rows)


def gaps() -> None:
    truth, random = np.concatenate(recorded()), np.random.default_rng(0)
    order = random.random((len(truth), 15, 1)).argsort(1)
    rows = [[n, errors(reconstruct, np.where(order < n, np.nan, CAMERA.project(truth)), truth)[0]] for n in (1, 3, 6)]
    print_table(["Landmarks missing", "mm, over all 15"], rows)


def focal() -> None:
    staged, rows = restaged(2500, 40), []
    for factor in (0.4, 1, 2):
        guess = replace(CAMERA, fx=1000 * factor, fy=1000 * factor)
        found = [estimate_focal(CAMERA.project(xyz), guess) for xyz in staged]
        before, after = (
            np.mean(
                [errors(reconstruct, CAMERA.project(x[::2]), x[::2], c)[0] for x, c in zip(staged, lenses, strict=True)]
            )
            for lenses in ([guess] * len(staged), found)
        )
        rows.append([factor, np.median([camera.fx for camera in found]) / 1000, before, after])
    print_table(["Assumed over true focal length", "Estimated over true", "mm as assumed", "mm as estimated"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, cameras, noise, gaps, focal)}
    for name in sys.argv[1:] or parts:
        parts[name]()
