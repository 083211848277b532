"""The swarm's speed against NumPy, and the error, evaluations and time of each prior.

python -m benchmarks.swarm [speed] [priors] [--model SURF_MODEL]
"""

import argparse
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import swarm_numpy
from benchmarks.common import clips, media_of, median_seconds, print_table
from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.measures import body_height, errors_2d, errors_3d
from poseviewer.estimation.swarm import EXHAUSTIVE, FAST, Search, search_pose
from poseviewer.estimation.swarm_evidence import gather_evidence
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.media.opening import open_video
from poseviewer.priors.prior import KINDS, load_prior
from poseviewer.support.parallel import THREADS
from poseviewer.voting.model import Model, load_model
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.workflows.train import train


class Sample(NamedTuple):
    maps: VoteMaps
    box: Box
    camera: Camera
    xy: np.ndarray
    xyz: np.ndarray
    height: float


def samples(model: Model, step: int) -> Iterator[Sample]:
    for clip in clips("parkour-test-*"):
        truth, camera = load_landmark_csv(clip / "truth.csv"), load_camera(clip / "camera.json")
        height = float(np.nanmedian(body_height(truth.xy)))
        with open_video(media_of(clip)) as media:
            for row in range(0, len(truth), step):
                if box := Box.around(truth.xy[row]):
                    maps = model.observe(media[int(truth.frame[row])], box).maps
                    yield Sample(maps, box, camera, truth.xy[row], truth.xyz[row], height)


def speed(sample: Sample) -> None:
    """The same search of 1,020 example poses, updates included, with every swarm run until it converges."""
    whole, evidence = load_prior(), gather_evidence(*sample[:3])
    prior = replace(whole, directions=whole.directions[::4], shares=whole.shares[::4])
    start = time.perf_counter()
    scores, evaluations = swarm_numpy.run(Search(evidence, prior, EXHAUSTIVE, 0))
    baseline = evaluations / (time.perf_counter() - start)
    search = Search(evidence, prior, EXHAUSTIVE, 0)
    search.run()
    rate = search.evaluations / median_seconds(lambda: Search(evidence, prior, EXHAUSTIVE, 0).run(), 5)
    print_table(
        ["Swarm", "Million evaluations", "Million a second", "Times NumPy", "Mean best score"],
        [
            ["Vectorised NumPy", evaluations / 1e6, baseline / 1e6, 1.0, float(scores.mean())],
            [
                f"Ours, {THREADS} threads",
                search.evaluations / 1e6,
                rate / 1e6,
                rate / baseline,
                float(search.swarms.best_score.mean()),
            ],
        ],
    )


def priors(frames: list[Sample]) -> None:
    rows = []
    for kind in KINDS:
        for name, settings in (("to convergence", EXHAUSTIVE), ("default", FAST)):
            found, seconds = [], []
            for sample in frames:
                start = time.perf_counter()
                found.append(search_pose(*sample[:3], kind, settings=settings))
                seconds.append(time.perf_counter() - start)
            pairs = [(one, sample) for one, sample in zip(found, frames, strict=True) if one]
            flat = np.array([errors_2d(one.xy, sample.xy, sample.height) for one, sample in pairs])
            rows.append(
                [
                    f"{kind}, {name}",
                    np.nanmean([errors_3d(one.xyz, sample.xyz) for one, sample in pairs]),
                    np.nanmean([errors_3d(one.candidates[0], sample.xyz) for one, sample in pairs]),
                    100 * np.mean(flat[np.isfinite(flat)] < 0.1),
                    np.mean([one.evaluations for one, _ in pairs]) / 1e6,
                    1000 * np.median(seconds),
                ]
            )
    print(f"{len(frames)} frames")
    print_table(["Prior, search", "3D mm", "Best pose alone", "% within 0.1 h", "Million evaluations", "ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["speed", "priors"])
    parser.add_argument("--model", type=Path, help="a SURF model of the parkour-train clips; trained here without it")
    parser.add_argument("--step", type=int, default=8, help="use every so many frames")
    options = parser.parse_args()
    pairs = [(media_of(clip), clip / "truth.csv") for clip in clips("parkour-train-*")]
    frames = list(samples(load_model(options.model) if options.model else train(pairs, features="surf"), options.step))
    if "speed" in options.parts:
        speed(frames[0])
    if "priors" in options.parts:
        priors(frames)


if __name__ == "__main__":
    main()
