"""Reading and writing beside peers, on a small and a large file, and the accuracy of joints from markers.

python -m benchmarks.formats [tables] [documents] [motion] [commands] [markers]

The peers (pandas, pycocotools, sleap-io, pybvh, c3d) come with the `test` extra.
"""

import contextlib
import io
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.common import DATA, median_seconds, print_table
from poseviewer.body.skeleton import BODY
from poseviewer.formats.mocap import load_mocap, load_recording
from poseviewer.formats.registry import load_poses, save_poses
from poseviewer.labels.poses import Origin, Poses
from poseviewer.workflows.sample import sample_video

Work = Callable[[], object]
Case = tuple[str, Work, str, Work]


def estimates(frames: int) -> Poses:
    """The sample's walker, over and over, with noise."""
    walk, random = load_poses(sample_video().with_name("truth.csv")), np.random.default_rng(0)
    rows = np.arange(frames) % len(walk)
    xy, xyz = (points[rows] + random.normal(size=points[rows].shape) for points in (walk.xy, walk.xyz))
    confidence, frame = random.uniform(size=xy.shape[:2]), np.arange(frames)
    return Poses.create(BODY, frame, xy=xy, xyz=xyz, time=frame / 30, confidence=confidence, origin=Origin.ESTIMATED)


def tables(folder: Path) -> Iterator[Case]:
    import pandas

    ours, wide = folder / "ours.csv", folder / "dlc.csv"
    for frames in (200, 70_000):
        poses = estimates(frames)
        save_poses(ours, poses)
        save_poses(wide, poses, "deeplabcut")
        size = f"{15 * frames:,} rows"
        yield f"Read our CSV, {size}", lambda: load_poses(ours), "pandas", lambda: pandas.read_csv(ours)
        yield (
            f"Read DeepLabCut, {frames:,} frames",
            lambda: load_poses(wide),
            "pandas",
            lambda: pandas.read_csv(wide, header=[0, 1, 2], index_col=0),
        )
        # pandas would take seconds over the whole of the large one.
        part = poses[:10_000]
        table = pandas.read_csv(ours, nrows=15 * len(part))
        yield (
            f"Write our CSV, {15 * len(part):,} rows",
            lambda part=part: save_poses(folder / "a.csv", part),
            "pandas",
            lambda table=table: table.to_csv(folder / "b.csv", index=False),
        )


def documents(folder: Path) -> Iterator[Case]:
    import sleap_io
    from pycocotools.coco import COCO

    coco, slp = folder / "a.json", folder / "a.slp"

    def with_pycocotools() -> object:
        with contextlib.redirect_stdout(io.StringIO()):
            return np.array([annotation["keypoints"] for annotation in COCO(str(coco)).anns.values()])

    for frames in (200, 5000):
        poses = estimates(frames)
        poses.xyz[:] = np.nan
        save_poses(coco, poses, size=(1280, 720))
        save_poses(slp, poses)
        yield f"Read COCO, {frames:,} poses", lambda: load_poses(coco), "pycocotools", with_pycocotools
        yield (
            f"Read SLEAP, {frames:,} poses",
            lambda: load_poses(slp),
            "sleap-io",
            lambda: sleap_io.load_slp(slp, open_videos=False).numpy(),
        )


def motion(folder: Path) -> Iterator[Case]:
    import c3d
    import pybvh

    def with_c3d(path: Path) -> object:
        with path.open("rb") as file:
            return np.array([points for _, points, _ in c3d.Reader(file).read_frames()])

    for name in ("bvh/Swagger.bvh", "cmu/bvh/motionbuilder/14_08.bvh", "c3d/vicon/JA1Gait35.c3d", "cmu/c3d/135_02.c3d"):
        path = DATA / "mocap" / name
        title = f"Read {path.suffix[1:].upper()} as points, {len(load_recording(path).points):,} frames"
        if path.suffix == ".bvh":
            peer = "pybvh", lambda path=path: pybvh.read_bvh_file(path).node_positions()
        else:
            peer = "c3d", lambda path=path: with_c3d(path)
        yield title, lambda path=path: load_recording(path), *peer


def commands(folder: Path) -> Iterator[Case]:
    """Whole processes, so start-up counts."""

    def python(*arguments: object) -> Work:
        return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)

    source, target = folder / "in.csv", folder / "out.csv"
    script = "import pandas, sys; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"
    for frames in (200, 10_000):
        save_poses(source, estimates(frames))
        ours = python("-m", "poseviewer", "convert", source, "-o", target)
        yield f"`convert` CSV to CSV, {15 * frames:,} rows", ours, "pandas", python("-c", script, source, target)


def markers() -> None:
    """CMU's own skeleton fit of the same trial is the reference."""
    rig, skin = (load_mocap(DATA / "mocap/cmu" / name) for name in ("asf-amc/02_05.amc", "c3d/02_05.c3d"))
    apart = np.linalg.norm((skin.poses.xyz @ skin.rotation)[..., [1, 2, 0]] - rig.poses.xyz @ rig.rotation, axis=-1)
    parts = list(dict.fromkeys(name.removeprefix("left_").removeprefix("right_") for name in BODY.landmarks))
    means = [apart[:, [name.endswith(part) for name in BODY.landmarks]].mean() for part in parts]
    print_table(["mm from CMU's fit", *parts, "all"], [["markers", *map(round, means), round(apart.mean())]])


def main() -> None:
    warnings.simplefilter("ignore")
    groups = {group.__name__: group for group in (tables, documents, motion, commands)}
    chosen = sys.argv[1:] or [*groups, "markers"]
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for title, ours, peer, theirs in (
            case for name in chosen if name in groups for case in groups[name](Path(folder))
        ):
            own, other = median_seconds(ours, 3), median_seconds(theirs, 3)
            rows.append([title, f"{1000 * own:.1f}", peer, f"{1000 * other:.1f}", f"{other / own:.1f}"])
    if rows:
        print_table(["Job", "Ours, ms", "Peer", "Peer, ms", "Times as fast"], rows)
    if "markers" in chosen:
        markers()


if __name__ == "__main__":
    main()
