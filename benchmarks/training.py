"""Trained models on real clips: `python -m benchmarks.training PART...`

stills    train on 1,000 photographs, test on 500: accuracy, calibration, and the time for one person
person    train on one athlete, test on another: in true boxes, in rough boxes, and with none
few       train on 10 frames of a clip, test on the rest
paddlers  follow four people who cross
scaling   time and memory of training on 100, 1,000 and 10,000 frames, each in a process of its own
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.common import clips, media_of, median_seconds, print_table
from poseviewer.body.box import Box
from poseviewer.body.measures import body_height
from poseviewer.formats.registry import load_poses
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Poses
from poseviewer.media.opening import open_video
from poseviewer.tracking.following import follow
from poseviewer.voting.augmentation import roughen
from poseviewer.voting.model import Model, builtin_model
from poseviewer.workflows.train import train

HEADER = ["Test", "Within 0.1 h, %", "Within 0.05 h, %", "Mean confidence, %"]


def truth_of(clip: Path) -> Poses:
    return load_poses(clip / "truth.csv")


def trained_on(pattern: str) -> Model:
    return train([(media_of(clip), clip / "truth.csv") for clip in clips(pattern)])


def tracks_in(clip: Path, model: Model, **options) -> np.ndarray:
    """x, y and confidence (frames, people, L, 3)."""
    with open_video(media_of(clip)) as media:
        seen = [
            (s.frame, s.person, s.observation.xy, s.observation.confidence) for s in follow(media, model, **options)
        ]
        table = np.full((len(media), 1 + max((row[1] for row in seen), default=0), len(model.skeleton), 3), np.nan)
    for frame, person, xy, confidence in seen:
        table[frame, person] = np.column_stack([xy, confidence])
    return table


def scored(tracks: np.ndarray, truth: Poses, stills: bool = False) -> np.ndarray:
    """Error in heights and confidence (points, 2) of the one track that follows the true person best."""
    height = body_height(truth.xy)[:, None, None] if stills else np.nanmedian(body_height(truth.xy))
    found = tracks[truth.frame]
    errors = np.fmin(np.linalg.norm(found[..., :2] - truth.xy[:, None], axis=-1) / height, 1)
    best = errors.mean((0, 2)).argmin()
    return np.stack([errors[:, best], np.nan_to_num(found[:, best, :, 2])], -1)[np.isfinite(truth.xy[..., 0])]


def row(name: str, points: np.ndarray) -> list[object]:
    errors, confidence = points.T
    return [name, *(round(100 * float(np.mean(values)), 1) for values in (errors < 0.1, errors < 0.05, confidence))]


def print_calibration(points: np.ndarray) -> None:
    bands = [(mid, points[abs(points[:, 1] - mid) <= 0.1]) for mid in (0.2, 0.4, 0.6, 0.8, 0.95)]
    rows = [[mid, len(own), *row("", own)[1::2]] for mid, own in bands if len(own)]
    print_table(["Confidence within 0.1 of", "Points", "Right, %", "Mean confidence, %"], rows)


def stills() -> None:
    model, (clip,) = trained_on("lsp-train"), clips("lsp-test")
    truth = truth_of(clip)
    models = {"Default": model, "Its SURF alone": model.only(["surf"]), "Built-in model": builtin_model()}
    points = {k: scored(tracks_in(clip, m, boxes=boxes_around(truth)), truth, True) for k, m in models.items()}
    print_table(HEADER, [row(*item) for item in points.items()])
    for name in ("Default", "Built-in model"):
        print_calibration(points[name])
    with open_video(media_of(clip)) as media:
        image, box = media[0], Box.around(truth.xy[0])
    times = [[name, 1000 * median_seconds(partial(m.observe, image, box), 21)] for name, m in models.items()]
    print_table(["One person on one core", "ms"], times)


def person() -> None:
    model, random = trained_on("parkour-train-*"), np.random.default_rng(0)
    points: dict[str, list[np.ndarray]] = {"True boxes": [], "Sides off by 5 %": [], "No boxes": []}
    others = []
    for clip in clips("parkour-test-*"):
        truth = truth_of(clip)
        exact = boxes_around(truth)
        rough = {frame: {0: roughen(people[0], 0.05, random)} for frame, people in exact.items()}
        for found, boxes in zip(points.values(), (exact, rough, None), strict=True):
            found.append(scored(tracks := tracks_in(clip, model, boxes=boxes), truth))
        present = np.isfinite(tracks[..., 0]).any(-1)
        others += (present.sum(1) - present[:, present.sum(0).argmax()]).tolist()
    print_table(HEADER, [row(name, np.concatenate(found)) for name, found in points.items()])
    print(f"Other people a frame: {np.mean(others):.3f}\n")
    print_calibration(np.concatenate(points["True boxes"]))


def few() -> None:
    rows = []
    for clip in (*clips("parkour-test-mu05*"), *clips("balance-*")):
        truth = truth_of(clip)
        taught = np.isin(np.arange(len(truth)), np.linspace(0, len(truth) - 1, 10).round())
        model = train([(media_of(clip), truth[taught])])
        for name, options in (("true boxes", {"boxes": boxes_around(truth)}), ("no boxes", {})):
            rows.append(row(f"{clip.name}, {name}", scored(tracks_in(clip, model, **options), truth[~taught])))
    print_table(HEADER, rows)


def paddlers() -> None:
    (clip,) = clips("sport-*")
    truth = truth_of(clip)
    taught = np.isin(truth.frame, truth.frame.max() * np.arange(3) // 2)
    tracks = tracks_in(clip, train([(media_of(clip), truth[taught])]))
    rows = []
    for who in truth.people:
        own = truth[~taught].of_person(who)
        apart = np.nanmean(np.fmin(np.linalg.norm(tracks[own.frame, ..., :2] - own.xy[:, None], axis=-1), 1e4), -1)
        seen = apart.min(1) < 0.1 * np.nanmedian(body_height(own.xy))
        rows.append(
            [
                *row(f"Paddler {who}", scored(tracks, own)),
                np.count_nonzero(np.diff(apart.argmin(1)[seen])),
                np.sum(~seen),
            ]
        )
    print_table([*HEADER, "Changes of number", "Frames missed"], rows)
    print(f"Tracks: {tracks.shape[1]}\n")


def cost_of(frames: int) -> tuple[float, float, float]:
    """Seconds, processor seconds and peak gigabytes. Past 1,000 frames, the photographs are repeated."""
    (clip,) = clips("lsp-train")
    material = [(media_of(clip), truth_of(clip).between(0, frames))] * max(frames // 1000, 1)
    start, used = time.perf_counter(), time.process_time()
    train(material)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return time.perf_counter() - start, time.process_time() - used, peak / 1e9


def scaling() -> None:
    sizes = (100, 1000, 10_000)
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        costs = dict(zip(sizes, pool.map(cost_of, sizes), strict=True))
    rows = [[frames, *cost, cost[0] / costs[1000][0]] for frames, cost in costs.items()]
    print_table(["Frames", "Seconds", "Processor seconds", "Peak GB", "Time over that of 1,000"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (stills, person, few, paddlers, scaling)}
    if not sys.argv[1:] or not set(sys.argv[1:]) <= set(parts):
        raise SystemExit(__doc__)
    for name in sys.argv[1:]:
        parts[name]()
