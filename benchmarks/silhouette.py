"""The silhouette tracker against a plain particle filter at equal time and per-frame regression, and its speed.

python -m benchmarks.silhouette [accuracy] [speed]
"""

import sys
import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmarks.common import clips, median_seconds, print_table
from benchmarks.silhouette_baselines import PlainFilter, Regression
from poseviewer.body.camera import Camera
from poseviewer.body.measures import errors_3d
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.silhouette.evidence import Evidence, pick_person, with_travel
from poseviewer.estimation.silhouette.filtering import PARTICLES, Filter
from poseviewer.estimation.silhouette.foreground import Foreground, small_frames
from poseviewer.estimation.silhouette.hindsight import follow
from poseviewer.estimation.silhouette.model import load_silhouette_model
from poseviewer.estimation.silhouette.tracker import track_silhouette
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.media.opening import open_video
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.gait import FLIP
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.meshes import turn_about
from poseviewer.synthetic.raster import draw
from poseviewer.synthetic.rig import ANKLE_HEIGHT
from poseviewer.synthetic.view import View


class Case(NamedTuple):
    evidence: list[Evidence]  # of the frames that have a truth
    camera: Camera
    truth: np.ndarray


def evidence_of(masks: list[np.ndarray], camera: Camera) -> list[Evidence]:
    model = load_silhouette_model()
    return list(with_travel(pick_person(((i, i / 30, mask) for i, mask in enumerate(masks)), camera, model), model))


def walker_clips() -> Iterator[Case]:
    for clip in clips("walker-*"):
        camera, truth = load_camera(clip / "camera.json"), load_landmark_csv(clip / "truth.csv")
        with open_video(clip / "video.mp4") as media:
            frames = range(len(media))
            masks = list(map(Foreground.of(media, frames).mask, small_frames(media, frames)))
        evidence = evidence_of(masks, camera)
        yield Case([evidence[frame] for frame in truth.frame], camera, truth.xyz)


def all_directions() -> Iterator[Case]:
    """The same walks on clothed figures, in twelve directions, from cameras 1 to 2.6 m above the floor."""
    random = np.random.default_rng(0)
    walks = [load_landmark_csv(clip / "truth.csv").xyz[:75] * FLIP for clip in clips("walker-*")]
    for index, heading in enumerate(np.radians(np.arange(0, 360, 30))):
        walk = walks[index % len(walks)]
        x, _, z = walk[-1, ROOT] - walk[0, ROOT]
        walk = (walk - walk[:, ROOT].mean(0)) @ turn_about(1, np.arctan2(x, z) - heading)
        walk[..., 1] += ANKLE_HEIGHT - np.median(walk[..., 1].min(1))
        view = View.looking((0, random.uniform(1000, 2600), 6500), (0, 950, 0), (640, 360), 600)
        figure = Figure(Look.random(random))
        covered = (draw(figure.posed(pose)[0], view.projection(), np.full((360, 640), np.inf, "f"))[1] for pose in walk)
        masks = [mask.astype(np.uint8) * 255 for mask in covered]
        yield Case(evidence_of(masks, view.camera), view.camera, view.to_camera(walk))


def filtered(tracker: Filter) -> Callable[[Case], list]:
    def run(case: Case) -> list:
        tracker.restart()
        return [belief.xyz for beliefs in follow(case.evidence, case.camera, tracker) for belief in beliefs]

    return run


def score(method: Callable[[Case], list], cases: list[Case]) -> tuple[float, float]:
    """The mean error in mm, with 1000 for a frame without a pose, and the processor time in ms a frame."""
    start = time.process_time()
    found = [pose for case in cases for pose in method(case)]
    seconds = time.process_time() - start
    truth = np.concatenate([case.truth for case in cases])
    errors = [1000 if pose is None else errors_3d(pose, true).mean() for pose, true in zip(found, truth, strict=True)]
    return float(np.mean(errors)), 1000 * seconds / len(errors)


def accuracy() -> None:
    model, walkers, others = load_silhouette_model(), list(walker_clips()), list(all_directions())
    regression = Regression(model)

    def cost(tracker: Filter) -> float:
        return min(score(filtered(tracker), walkers[:1])[1] for _ in range(3))

    def regress(mean: bool, travel: bool) -> Callable[[Case], list]:
        return lambda case: [e.outline and regression.pose(e, mean, travel) for e in case.evidence]

    ours = Filter(model)
    few, many = (cost(PlainFilter(model, count)) for count in (PARTICLES // 2, 4 * PARTICLES))
    equal = round(np.interp(cost(ours), (few, many), (PARTICLES // 2, 4 * PARTICLES)))
    methods = {
        f"Rao-Blackwellised, {PARTICLES} particles": filtered(ours),
        f"Plain filter at equal time, {equal} particles": filtered(PlainFilter(model, equal)),
        f"Plain filter, {10 * equal} particles": filtered(PlainFilter(model, 10 * equal)),
        "Regression, mean": regress(mean=True, travel=False),
        "Regression, likeliest component": regress(mean=False, travel=False),
        "Regression, mean, told the direction of travel": regress(mean=True, travel=True),
    }
    rows = []
    for name, method in methods.items():
        (far, _), (near, milliseconds) = score(method, others), score(method, walkers)
        rows.append([name, round(near), round(far), round(milliseconds, 1)])
    print_table(["Method", "Walker clips, mm", "All directions, mm", "ms a frame"], rows)


def speed() -> None:
    """From the file to the poses, with decoding and learning the background."""
    rows = []
    for clip in clips("walker-*"):
        camera = load_camera(clip / "camera.json")
        with open_video(clip / "video.mp4") as media:
            seconds = median_seconds(lambda media=media, camera=camera: list(track_silhouette(media, camera)), 3)
            rate = len(media) / seconds
            rows.append([clip.name, "{}x{}".format(*media.size()), len(media), round(rate), round(rate / media.fps, 1)])
    print_table(["Clip", "Size", "Frames", "Frames a second", "Times real time"], rows)


if __name__ == "__main__":
    for part in (accuracy, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
