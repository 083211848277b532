"""The default estimator beside MediaPipe: python -m benchmarks.estimation [accuracy] [speed] [lift] [--model M]

MediaPipe is installed under .peers/ on the first run. Without --model, one is trained on the other parkour athlete.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, PEERS, clips, media_of, median_seconds, print_table, true_fps
from benchmarks.networks import fetch_networks
from poseviewer.body.flexion import flexion_3d
from poseviewer.body.measures import body_height, errors_2d, errors_3d
from poseviewer.body.skeleton import BODY, ROOT
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.registry import load_poses
from poseviewer.labels.poses import Poses
from poseviewer.voting.model import builtin_model
from poseviewer.voting.source import VoteSource
from poseviewer.voting.sources import load_source
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.lift import lift
from poseviewer.workflows.train import train

PEER_PYTHON = PEERS / "mediapipe" / "bin" / "python"
PEER_SCRIPT = Path(__file__).with_name("estimation_peer.py")
# Each landmark of the body as the mean of two of MediaPipe's.
FROM_MEDIAPIPE = [(7, 8), (11, 12), (23, 24), *((i, i) for i in (12, 14, 16, 11, 13, 15, 24, 26, 28, 23, 25, 27))]
MEASURES = ["within 0.1 h, %", "3D, mm", "knee bias, °", "knee RMS, °", "knee peak, °", "at the peak, °", "jitter, mm"]


def run_mediapipe(videos: Sequence[Path]) -> list[tuple[np.ndarray, float]]:
    """Each video's (frames, 15, x y and 3D), and the seconds that it took."""
    if not PEER_PYTHON.exists():
        subprocess.run([sys.executable, "-m", "venv", PEER_PYTHON.parents[1]], check=True)
        subprocess.run([PEER_PYTHON, "-m", "pip", "install", "--quiet", "mediapipe==0.10.21"], check=True)
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([PEER_PYTHON, PEER_SCRIPT, Path(folder, "reply.npz"), *videos], check=True, capture_output=True)
        reply = dict(np.load(Path(folder, "reply.npz")))
    return [(reply[f"points{n}"][:, FROM_MEDIAPIPE].mean(2), float(reply[f"seconds{n}"])) for n in range(len(videos))]


def table_of(poses: Poses, frames: int) -> np.ndarray:
    table = np.full((frames, len(BODY), 5), np.nan)
    table[poses.frame] = np.concatenate([poses.xy, poses.xyz], -1)
    return table


def truth_of(clip: Path) -> np.ndarray:
    truth = load_poses(clip / "truth.csv")
    return table_of(truth, truth.frame[-1] + 1)


def ours(clip: Path, source: VoteSource, truth: np.ndarray) -> np.ndarray:
    """The track that follows the true person best."""
    body = estimate(media_of(clip), model=source, camera=clip / "camera.json", fps=true_fps(clip)).body
    tracks = [table_of(body.between(0, len(truth)).of_person(person), len(truth)) for person in body.people]
    size = np.nanmedian(body_height(truth[..., :2]))
    return min(tracks, key=lambda track: np.fmin(errors_2d(track[..., :2], truth[..., :2], size), 1).mean())


def measures(found: Sequence[np.ndarray], truths: Sequence[np.ndarray]) -> list[float]:
    """A missing pose counts against the share within 0.1 h, and is left out of the rest.

    The peak is the mean error of each knee's deepest flexion in each clip, whenever that comes; "at the peak" is
    the error in the frame where it truly is deepest. Jitter is the RMS of the error's change of speed from frame to
    frame, so that flattening real motion counts as much as shaking.
    """
    near, distances, knees, peaks, jolts = [], [], [], [], []
    for table, truth in zip(found, truths, strict=True):
        table = table[: len(truth)]
        flat = errors_2d(table[..., :2], truth[..., :2], np.nanmedian(body_height(truth[..., :2])))
        near.append(flat[np.isfinite(truth[..., 0])] < 0.1)
        distances.append(errors_3d(table[..., 2:], truth[..., 2:]))
        bent, truly = (flexion_3d(t[..., 2:])[:, :2] for t in (table, truth))
        knees.append(bent - truly)
        answers = np.nanmax(bent, 0), bent[np.nanargmax(truly, 0), [0, 1]]
        peaks.append(np.abs(answers - np.nanmax(truly, 0)).T)
        error = table[..., 2:] - truth[..., 2:]
        jolts.append((np.diff(error - error[:, ROOT, None], 2, axis=0) ** 2).sum(-1))
    near, distances, knees, peaks, jolts = map(np.concatenate, (near, distances, knees, peaks, jolts))
    figures = 100 * near.mean(), np.nanmean(distances), np.nanmean(knees), np.sqrt(np.nanmean(knees**2))
    return [round(float(value), 1) for value in (*figures, *np.nanmean(peaks, 0), np.sqrt(np.nanmean(jolts)))]


def accuracy(sources: dict[str, VoteSource]) -> None:
    rows = []
    for name, pattern in (("parkour", "parkour-test-*"), ("balance", "balance-*")):
        folders = clips(pattern)
        truths = [truth_of(clip) for clip in folders]
        peer = [table for table, _ in run_mediapipe([media_of(clip) for clip in folders])]
        rows.append([name, "MediaPipe", *measures(peer, truths)])
        for title, source in sources.items():
            # The trained model knows the parkour hall alone.
            if name == "parkour" or title != "trained":
                found = [ours(clip, source, truth) for clip, truth in zip(folders, truths, strict=True)]
                rows.append([name, f"ours, {title}", *measures(found, truths)])
    print_table(["clips", "estimator", *MEASURES], rows)


def speed(sources: dict[str, VoteSource]) -> None:
    videos = {
        "parkour": media_of(clips("parkour-test-mu05*")[0]),
        "indoor": DATA / "unlabelled" / "bodypose3d_cam0_test.mp4",
    }
    rows = []
    for (name, video), (table, seconds) in zip(videos.items(), run_mediapipe(list(videos.values())), strict=True):
        rows.append([name, "MediaPipe", round(len(table) / seconds), 1])
        for title, source in sources.items():
            if name == "parkour" or title != "trained":
                options = {"model": source, "fps": true_fps(video.parent)}
                estimate(video, frames=range(5), **options)
                start = time.perf_counter()
                estimate(video, **options)
                taken = time.perf_counter() - start
                rows.append([name, f"ours, {title}", round(len(table) / taken), round(seconds / taken, 2)])
    print_table(["clip", "estimator", "frames a second", "times MediaPipe"], rows)


def lifting() -> None:
    random, rows = np.random.default_rng(0), []
    for name, pattern, noise in (("CMU", "cmu-*", 0), ("CMU, noisy", "cmu-*", 0.04), ("parkour", "parkour-test-*", 0)):
        found, truths = {False: [], True: []}, []
        for clip in clips(pattern):
            truth, camera = load_poses(clip / "truth.csv"), load_camera(clip / "camera.json")
            shake = random.uniform(-noise, noise, truth.xy.shape) * np.nanmedian(body_height(truth.xy))
            truths.append(truth_of(clip))
            for stills, tables in found.items():
                poses = lift(
                    replace(truth, xy=truth.xy + shake), camera=camera, fps=true_fps(clip), stills=stills
                ).poses
                tables.append(table_of(poses, len(truths[-1])))
        rows += [[name, "stills" if stills else "video", *measures(found[stills], truths)[1:]] for stills in found]
    print_table(["labels", "as", *MEASURES[1:]], rows)
    walk = load_poses(clips("cmu-02_06")[0] / "truth.csv")
    long = Poses.create(
        BODY, np.arange(20 * len(walk)), xy=np.tile(np.concatenate([walk.xy, walk.xy[::-1]]), (10, 1, 1))
    )
    rates = [[len(poses), round(len(poses) / median_seconds(lambda p=poses: lift(p), 3))] for poses in (walk, long)]
    print_table(["frames", "lifted a second"], rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "speed", "lift"])
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    if "lift" in options.parts:
        lifting()
    if {"accuracy", "speed"} & set(options.parts):
        material = [(media_of(clip), clip / "truth.csv") for clip in clips("parkour-train-*")]
        sources = {
            "BlazePose": load_source(fetch_networks() or sys.exit("the BlazePose networks could not be fetched")),
            "trained": load_source(options.model) if options.model else train(material),
            "built-in": builtin_model(),
        }
        for name, part in (("accuracy", accuracy), ("speed", speed)):
            if name in options.parts:
                part(sources)


if __name__ == "__main__":
    main()
