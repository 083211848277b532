"""Whole commands on the usual input and on ones many times its size: python -m benchmarks.scale [PART...]. Linux only.

The parts are video, long, files and batch. The first row of each table is the baseline for the others.
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from benchmarks.common import DATA, print_table
from benchmarks.networks import fetch_networks
from benchmarks.stepping import repeated
from poseviewer.formats.registry import load_poses, save_poses
from poseviewer.labels.poses import Origin, Poses
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video
from poseviewer.workflows.sample import sample_video

CLIP = DATA / "unlabelled" / "bodypose3d_cam0_test.mp4"
HOUR = 108_000


def cost(*arguments):
    """Seconds, and the peak megabytes that the system cannot take back, as it can the pages of a mapped file."""
    start, peak = time.perf_counter(), 0
    command = subprocess.Popen([sys.executable, "-m", "poseviewer", *map(str, arguments)], stdout=subprocess.DEVNULL)
    while command.poll() is None:
        with suppress(IndexError, OSError):
            peak = max(peak, int(Path(f"/proc/{command.pid}/status").read_text().split("RssAnon:")[1].split()[0]))
        time.sleep(0.02)
    if command.returncode:
        raise SystemExit(f"{arguments[0]} failed")
    return time.perf_counter() - start, peak / 1000


def table(unit, cases):
    """Cases are (title, how many units, arguments)."""
    costs = [(title, count, *cost(*arguments)) for title, count, arguments in cases]
    pace = costs[0][2] / costs[0][1]
    rows = [[title, f"{n:,}", round(s, 1), round(s / n / pace, 2), round(mb)] for title, n, s, mb in costs]
    print_table(["Job", unit, "s", "Time for each, over the first row's", "Peak MB"], rows)


def there_and_back():
    with open_video(CLIP) as clip:
        frames = list(clip.frames())
    return frames + frames[::-1]


def tiled(path, size, columns=1, rows=1, count=150):
    """The clip in a grid of squares, each at another moment."""
    frames, side = there_and_back(), min(size[0] // columns, size[1] // rows)

    def picture(frame):
        whole = np.zeros((size[1], size[0], 3), np.uint8)
        for tile, (row, column) in enumerate(np.ndindex(rows, columns)):
            own = cv2.resize(frames[(frame + 31 * tile) % len(frames)], (side, side))
            whole[row * side : (row + 1) * side, column * side : (column + 1) * side] = own
        return whole

    write_video(path, map(picture, range(count)), 30, preset="superfast")
    return path


def video(folder):
    out, network = ("-o", folder / "out.csv"), ("--model", fetch_networks())
    clips = {
        "720p": (150, tiled(folder / "720p.mp4", (1280, 720))),
        "4K": (150, tiled(folder / "4k.mp4", (3840, 2160))),
        "ten people at 1080p": (1500, tiled(folder / "ten.mp4", (1920, 1080), 5, 2)),
    }
    table(
        "Poses", [(f"`estimate`, {name}", n, ("estimate", clip, *network, *out)) for name, (n, clip) in clips.items()]
    )


def long(folder):
    lap = len(there_and_back())
    clip = repeated(tiled(folder / "lap.mp4", (1920, 1080), count=lap), folder / "long.mp4", HOUR + lap)
    command = ("estimate", clip, "--model", fetch_networks(), "-o", folder / "out.csv", "--frames")
    table("Frames", [(f"`estimate`, {m} min at 1080p", 1800 * m, (*command, f"0:{1800 * m - 1}")) for m in (1, 60)])


def walks(frames):
    walk, random = load_poses(sample_video().with_name("truth.csv")), np.random.default_rng(0)
    rows = abs((np.arange(frames) + len(walk) - 1) % (2 * len(walk) - 2) - len(walk) + 1)
    xy = walk.xy[rows] + random.normal(size=walk.xy[rows].shape)
    return Poses.create(
        walk.skeleton, range(frames), xy=xy, xyz=walk.xyz[rows], confidence=0.9, origin=Origin.ESTIMATED
    )


def files(folder):
    """An hour's poses beside a minute's."""
    write_video(folder / "blank.mp4", [np.zeros((720, 1280, 3), np.uint8)] * 60, 30)
    lengths = {"a minute": HOUR // 60, "an hour": HOUR}
    for frames in lengths.values():
        repeated(folder / "blank.mp4", folder / f"{frames}.mp4", frames)
        save_poses(folder / f"{frames}.csv", poses := walks(frames))
        save_poses(folder / f"{frames}-2d.csv", replace(poses, xyz=poses.xyz * np.nan))
    commands = {
        "`import`": lambda n: ("import", folder / f"{n}.csv", "--into", folder / f"{n}.mp4"),
        "`export` as COCO": lambda n: ("export", folder / f"{n}.mp4.pvproj", "-o", folder / "out.json"),
        "`export` as TRC": lambda n: ("export", folder / f"{n}.mp4.pvproj", "-o", folder / "out.trc"),
        "`lift`": lambda n: ("lift", folder / f"{n}-2d.csv", "-o", folder / "out.csv"),
    }
    for title, command in commands.items():
        table("Poses", [(f"{title}, {name}", frames, command(frames)) for name, frames in lengths.items()])
    render = ("render", folder / f"{HOUR}.mp4.pvproj", "-o", folder / "out.mp4", "--frames")
    table("Frames", [("`render` from an hour's project", n, (*render, f"0:{n - 1}")) for n in (150, 1500)])


def batch(folder):
    frames = there_and_back()
    for number in range(200):
        (own := folder / "many" / ("few" if number < 10 else "more")).mkdir(parents=True, exist_ok=True)
        write_video(own / f"{number}.mp4", frames[number : number + 15], 30, preset="ultrafast")
    inputs = {10: folder / "many" / "few", 200: folder / "many"}
    options = ("--model", fetch_networks(), "-o")
    table("Videos", [("`batch`, 15 frames each", n, ("batch", inputs[n], *options, folder / str(n))) for n in inputs])


if __name__ == "__main__":
    parts = {part.__name__: part for part in (video, long, files, batch)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
