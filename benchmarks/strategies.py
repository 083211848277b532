"""SURF voting on the parkour clips: python -m benchmarks.strategies [strategies] [height] [gmm] [gmm-speed]

Trains on one athlete and tests on every third frame of the other, in the true boxes. `--model FILE` keeps the model
between runs, and trains it only if the file is not there.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np

from benchmarks.common import clips, media_of, median_seconds, print_table
from poseviewer.body.box import Box
from poseviewer.body.measures import errors_2d
from poseviewer.formats.registry import load_poses
from poseviewer.media.opening import open_video
from poseviewer.support.parallel import parallel_map
from poseviewer.voting.ism import Ism
from poseviewer.voting.mixtures import climb_to_peaks
from poseviewer.voting.model import Model, load_model
from poseviewer.voting.strategies import GMM, ORIG, STRATEGIES, Covariance, Strategy
from poseviewer.voting.votes import Matches
from poseviewer.workflows.evaluate import evaluate
from poseviewer.workflows.evaluation.pose_errors import heights, mean, within
from poseviewer.workflows.evaluation.report import VOTE_MEASURES
from poseviewer.workflows.evaluation.vote_scores import VoteScores
from poseviewer.workflows.train import train

EVERY = 3
FORMS = [replace(GMM, covariance=form) for form in get_args(Covariance)]


class Person(NamedTuple):
    matches: Matches
    upper_half: Matches
    xy: np.ndarray
    height: float


def people(ism: Ism, every: int = EVERY) -> list[Person]:
    found = []
    for clip in clips("parkour-test-*"):
        truth = load_poses(clip / "truth.csv")
        with open_video(media_of(clip)) as media:
            for frame, xy, height in list(zip(truth.frame.tolist(), truth.xy, heights(truth, False), strict=True))[
                ::every
            ]:
                box = Box.around(xy)
                whole, half = (ism.match(media[frame], own) for own in (box, box._replace(height=box.height / 2)))
                found.append(Person(whole, half, xy, height))
    return found


def strategies(model: Model) -> None:
    parts = [
        evaluate(media_of(clip), clip / "truth.csv", model=model, methods=(), every=EVERY).votes
        for clip in clips("parkour-test-*")
    ]
    scores = [VoteScores.joined([part[strategy.title] for part in parts]) for strategy in STRATEGIES.values()]
    rows = [[measure.heading, *(f"{mean(measure.values(s)):.1f}" for s in scores)] for measure in VOTE_MEASURES]
    rows.append(["Landmarks without votes, %", *(f"{100 * s.silent:.1f}" for s in scores)])
    print_table(["", *(strategy.title for strategy in STRATEGIES.values())], rows)


def height(model: Model) -> None:
    ism = model.shape_models["surf"]
    found = people(ism)
    true = np.array([person.height for person in found])
    y = ism.observations.poses[..., 1]
    per_box = np.median(ism.observations.heights / (np.nanmax(y, 1) - np.nanmin(y, 1)))

    def average(matches: Matches) -> float:
        votes, weights = ism.height_voter.votes(matches)
        return np.average(votes, weights=weights) if len(votes) else np.nan

    ways: dict[str, Callable[[Matches], float]] = {
        "The box's height, scaled as in training": lambda matches: per_box * matches.box.height,
        "The mean of the votes": average,
        "Mean shift on the votes": ism.person_height,
    }
    rows = [
        [name, *(f"{100 * mean(abs([way(person[part]) for person in found] / true - 1)):.1f}" for part in (0, 1))]
        for name, way in ways.items()
    ]
    print_table(["Mean error of the height, %", "Whole person", "Upper half of the box"], rows)


def gmm(model: Model) -> None:
    ism = model.shape_models["surf"]
    found = people(ism)

    def climbed(matches: Matches) -> np.ndarray:
        blur, seeds = GMM.bandwidth * matches.box.longest_side, ism.vote_maps(matches, GMM).peaks()
        return climb_to_peaks(ism.cast(matches, GMM), len(seeds), blur, seeds)

    def peaks(strategy: Strategy) -> Callable[[Matches], np.ndarray]:
        return lambda matches: ism.vote_maps(matches, strategy).peaks()

    ways = {"Discrete (ORIG)": peaks(ORIG)} | {f"GMM, {form.covariance}": peaks(form) for form in FORMS}
    rows = []
    for name, way in (ways | {"GMM, full, hill climbing": climbed}).items():
        errors = np.array(parallel_map(lambda p, way=way: errors_2d(way(p.matches), p.xy, p.height), found))
        rows.append([name, f"{100 * mean(errors):.1f}", f"{100 * mean(within(errors, 0.1)):.1f}"])
    print_table(["", "Mean error, % h", "Within 0.1 h, %"], rows)


def gmm_speed(model: Model) -> None:
    ism = model.shape_models["surf"]
    found = [person.matches for person in people(ism, every=60)]

    def milliseconds(step: Callable[[Matches, Strategy], object], strategy: Strategy) -> float:
        return 1000 * median_seconds(lambda: [step(matches, strategy) and None for matches in found], 3) / len(found)

    rows, discrete = [], None
    for strategy in (ORIG, *FORMS):
        votes = round(np.mean([len(ism.cast(matches, strategy)) for matches in found]))
        times = milliseconds(ism.cast, strategy), milliseconds(ism.vote_maps, strategy)
        discrete = discrete or times
        cells = [f"{own:.2f} ({slow / own:.1f}×)" for own, slow in zip(times, discrete, strict=True)]
        rows.append([f"GMM, {strategy.covariance}" if strategy.mixture else "Discrete (ORIG)", f"{votes:,}", *cells])
    print_table(["One person", "Votes", "Casting them, ms", "Casting into maps, ms"], rows)


def main() -> None:
    parts = {"strategies": strategies, "height": height, "gmm": gmm, "gmm-speed": gmm_speed}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    if options.model and options.model.exists():
        model = load_model(options.model)
    else:
        start = time.perf_counter()
        model = train([(media_of(clip), clip / "truth.csv") for clip in clips("parkour-train-*")], features="surf")
        print(f"Trained on {model.examples} frames in {time.perf_counter() - start:.0f} s.")
        if options.model:
            model.save(options.model)
    ism = model.shape_models["surf"]
    print(f"{len(ism.codebook)} words, {len(ism.observations.radius):,} observations.\n")
    for name in options.parts or parts:
        parts[name](model)


if __name__ == "__main__":
    main()
