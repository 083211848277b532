"""Our SURF beside OpenCV's C++ SURF: python -m benchmarks.surf [agreement] [matching] [speed]

The last wheels that hold OpenCV's SURF need Python 3.7, which micromamba installs under .peers/ on the first run.
"""

import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.spatial import KDTree

from benchmarks.common import CLIPS, DATA, PEERS, media_of, median_seconds, print_table
from poseviewer.features.keypoints import Features, to_grey
from poseviewer.features.sift import Sift
from poseviewer.features.surf import SAMPLES, SCALE_PER_FILTER_SIZE, Surf
from poseviewer.media.opening import open_video

PEER_PYTHON = PEERS / "surf" / "bin" / "python"
FRAMES = {
    "parkour": media_of(CLIPS / "parkour-test-kv01_PKFC"),
    "balance": media_of(CLIPS / "balance-cam2"),
    "sports2d": DATA / "unlabelled" / "sports2d_demo.mp4",
}
# Degrees and scale.
WARPS = [(15, 1.0), (45, 1.0), (90, 1.0), (0, 0.5), (0, 0.7), (0, 1.5), (30, 0.7)]


def install_peer() -> None:
    if not PEER_PYTHON.exists():
        create = ["micromamba", "create", "-y", "-p", PEER_PYTHON.parents[1], "-c", "conda-forge", "python=3.7", "pip"]
        subprocess.run(create, check=True)
        subprocess.run([PEER_PYTHON, "-m", "pip", "install", "opencv-contrib-python-headless==3.4.2.17"], check=True)


def run_peer(jobs: Sequence[tuple[np.ndarray, Surf]], repeats: int = 1) -> list[tuple[Features, float]]:
    """OpenCV's features, and its median time, for each grey image and settings."""
    table = [(i, int(surf.threshold), surf.upright, surf.extended, repeats) for i, (_, surf) in enumerate(jobs)]
    with tempfile.TemporaryDirectory() as folder:
        request, reply = Path(folder, "request.npz"), Path(folder, "reply.npz")
        np.savez(request, jobs=table, **{f"image{i}": image for i, (image, _) in enumerate(jobs)})
        subprocess.run([PEER_PYTHON, Path(__file__).with_name("surf_peer.py"), request, reply], check=True)
        result = dict(np.load(reply))
    if repeats > 1:
        print(f"OpenCV uses {result['threads']} threads.\n")
    found = []
    for job in range(len(jobs)):
        x, y, size, angle, response = result[f"points{job}"].T
        radius = size * SCALE_PER_FILTER_SIZE * SAMPLES / 2
        features = Features(np.stack([x, y], 1), radius, np.radians(angle), response, result[f"descriptors{job}"])
        found.append((features, float(result[f"seconds{job}"])))
    return found


def twins(a: Features, b: Features) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `a` and `b` that lie within a pixel of each other and within 10 % in size."""
    points_a, points_b = (np.column_stack([f.xy, np.log(f.radius) / np.log(1.1)]) for f in (a, b))
    distance, nearest = KDTree(points_b).query(points_a, p=np.inf)
    return np.flatnonzero(distance <= 1), nearest[distance <= 1]


def agreement(frames: dict[str, np.ndarray]) -> None:
    rows = []
    for (name, image), (peer, _) in zip(frames.items(), run_peer([(f, Surf()) for f in frames.values()]), strict=True):
        ours = Surf().detect(image)
        mine, theirs = twins(ours, peer)
        turn = np.abs(np.angle(np.exp(1j * (ours.angle[mine] - peer.angle[theirs])), deg=True))
        shares = len(twins(peer, ours)[0]) / len(peer), len(mine) / len(ours), np.mean(turn < 10)
        rows.append([name, len(peer), len(ours), *(f"{100 * share:.1f}" for share in shares)])
    print_table(["Frame", "OpenCV's", "Ours", "Of theirs found, %", "Of ours theirs, %", "Angle within 10°, %"], rows)


def count_matches(before: Features, after: Features, warp: np.ndarray) -> np.ndarray:
    """How many matches pass the ratio test, and how many of those land within 3 px of the right place."""
    pairs = cv2.BFMatcher().knnMatch(before.descriptors, after.descriptors, k=2)
    a, b = np.array([(m.queryIdx, m.trainIdx) for m, n in pairs if m.distance < 0.8 * n.distance]).T
    error = np.linalg.norm(before.xy[a] @ warp[:, :2].T + warp[:, 2] - after.xy[b], axis=1)
    return np.array([len(a), np.sum(error < 3)])


def matching(frames: dict[str, np.ndarray]) -> None:
    detectors = ("OpenCV's SURF", "Our SURF", "SIFT")
    counts = np.zeros((len(WARPS), len(detectors), 2))
    for frame in frames.values():
        image = cv2.resize(frame, None, None, *[min(720 / max(frame.shape), 1)] * 2, cv2.INTER_AREA)
        height, width = image.shape
        warps = [cv2.getRotationMatrix2D((width / 2, height / 2), *warp) for warp in WARPS]
        images = [image, *(cv2.warpAffine(image, warp, (width, height), flags=cv2.INTER_CUBIC) for warp in warps)]
        peer = [features for features, _ in run_peer([(picture, Surf()) for picture in images])]
        own = [[detector.detect(picture) for picture in images] for detector in (Surf(), Sift())]
        for column, (before, *afters) in enumerate([peer, *own]):
            counts[:, column] += [count_matches(before, *pair) for pair in zip(afters, warps, strict=True)]
    rows = [
        [f"{degrees}°", f"{scale}", *(f"{right:.0f} ({100 * right / tried:.0f} %)" for tried, right in row)]
        for (degrees, scale), row in zip(WARPS, counts, strict=True)
    ]
    print("Right matches, and their share of all matches:\n")
    print_table(["Turn", "Scale", *detectors], rows)


def speed(frames: dict[str, np.ndarray]) -> None:
    settings = {"128": Surf(), "64": Surf(extended=False), "128, upright": Surf(upright=True)}
    jobs = [(frames[frame], name) for frame in ("parkour", "balance") for name in settings]
    peers = run_peer([(image, settings[name]) for image, name in jobs], repeats=3)
    rows = []
    for (image, name), (peer, theirs) in zip(jobs, peers, strict=True):
        ours = median_seconds(lambda image=image, name=name: settings[name].detect(image))
        counts = f"{len(peer)} / {len(settings[name].detect(image))}"
        rows.append(["{1}×{0}".format(*image.shape), name, counts, 1000 * theirs, 1000 * ours, f"{theirs / ours:.1f}×"])
    print_table(["Frame", "Descriptor", "Keypoints, OpenCV / ours", "OpenCV, ms", "Ours, ms", "Ratio"], rows)


def main() -> None:
    install_peer()
    frames = {}
    for name, path in FRAMES.items():
        with open_video(path) as media:
            frames[name] = to_grey(media[10])
    for part in (agreement, matching, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part(frames)


if __name__ == "__main__":
    main()
