"""Whether confidences mean what they say, and the constants that the rendered figures give for them.

python -m benchmarks.calibration [tracking] [network]
"""

import argparse
from unittest.mock import patch

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.common import clips, print_table
from benchmarks.networks import fetch_networks
from benchmarks.propagation import Clip
from poseviewer.body.box import Box
from poseviewer.body.measures import body_height
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.synthetic.training_set import training_pictures
from poseviewer.tracking import confidence, propagation
from poseviewer.voting import network


def tracked_points(folders):
    """For each point: its signs of error, its confidence, and whether it is right."""
    rows = []
    for clip in map(Clip, folders):

        def note(stretch, solution, person, clip=clip):
            truth = clip.xy[stretch.start : stretch.start + len(stretch), person]
            errors = np.linalg.norm(solution.paths - truth, axis=-1) / clip.height[person]
            signs, used = confidence.signs_of_error(stretch, solution), stretch.wanted & np.isfinite(errors)
            rows.append((signs[used], confidence.chance_of(signs[used]), errors[used] < 0.05))
            return np.full(used.shape, np.nan)

        with clip.open() as video:
            propagator = propagation.Propagator(video)
            for person in range(clip.shape[1]):
                with patch.object(propagation, "confidences", lambda *solved, person=person: note(*solved, person)):
                    for gap, direction in ((6, "between"), (12, "between"), (25, "between"), (25, "forward")):
                        propagator.propagate(
                            clip.labels(clip.every(gap)), direction, [person], frames=range(len(clip.xy))
                        )
    return rows


def detected_points(pictures):
    source = network.Network(fetch_networks())
    for image, truth in pictures:
        if np.isfinite(body_height(truth)):
            with patch.object(network, "_observation", wraps=network._observation) as spy:
                seen = source.observe(image, Box.around(truth), pose=truth)
            errors = np.linalg.norm(seen.xy - truth, axis=-1) / body_height(truth)
            used = np.isfinite(errors)
            yield network._clues(spy.call_args[0][0])[used, 1:], seen.confidence[used], errors[used] < 0.1


def real_pictures(pattern, step):
    for clip in map(Clip, clips(pattern)):
        with clip.open() as video:
            yield from zip(video.frames(0, len(clip.xy), step), clip.xy[::step, 0], strict=True)


def report(title, sets, regularisation):
    rows = []
    for name, points in sets.items():
        signs, chance, right = map(np.concatenate, zip(*points, strict=True))
        rows.append((name, len(right), 100 * chance.mean(), 100 * right.mean(), roc_auc_score(right, chance)))
        if name == "Rendered":
            fit = LogisticRegression(C=regularisation).fit(signs, right)
            print("Constants from the rendered figures:", fit.intercept_.round(2), fit.coef_[0].round(2))
    print_table((title, "Points", "Mean confidence, %", "Right, %", "Area under ROC"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["tracking", "network"])
    parts = parser.parse_args().parts
    if "tracking" in parts:
        folders = {"Rendered": [SAMPLE_DATA / "solo", SAMPLE_DATA / "crossing"], "Parkour": clips("parkour-test-?v*")}
        report("Tracking", {name: tracked_points(some) for name, some in folders.items()}, 0.1)
    if "network" in parts:
        pictures = {
            "Rendered": ((image, poses.xy[0]) for image, poses in training_pictures(150, seed=5)),
            "Parkour": real_pictures("parkour-test-*", 4),
            "Sports photos": real_pictures("lsp-test", 4),
        }
        report("Network", {name: detected_points(some) for name, some in pictures.items()}, 10)


if __name__ == "__main__":
    main()
