"""Render the sample clips: python sample_data/render.py [CMU15_FOLDER]

Given the motion capture, it first learns the walking model again.
"""

import csv
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from poseviewer.body.kinematics import LIMB_TO, unit
from poseviewer.body.skeleton import BODY, Joint
from poseviewer.formats.boxes_csv import save_boxes
from poseviewer.formats.calibration import save_camera
from poseviewer.formats.landmark_csv import save_landmark_csv
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Poses
from poseviewer.media.writing import write_video
from poseviewer.priors.cmu import CMU_CREDIT, load_cmu
from poseviewer.support.parallel import parallel_stream
from poseviewer.synthetic import furniture
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.gait import Gait, travel
from poseviewer.synthetic.lighting import Light
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.room import Plan, Room
from poseviewer.synthetic.shot import Shot
from poseviewer.synthetic.textures import courses, mottled
from poseviewer.synthetic.view import View

FPS = 30
SIZE = (1280, 720)

IN_ORANGE = Look(
    height=1740, girth=1.0, curves=0.1, skin=(218, 166, 130), hair=(52, 38, 30), hair_style="short",
    shirt=(226, 108, 62), accent=(250, 238, 216), pattern="print", sleeves=0.36,
    trousers=(58, 82, 122), trouser_length=0.97, shoes=(240, 238, 232), seed=1,
)  # fmt: skip
IN_STRIPES = Look(
    height=1660, girth=0.94, curves=0.9, skin=(168, 114, 82), hair=(36, 28, 26), hair_style="bun",
    shirt=(244, 240, 230), accent=(34, 110, 128), pattern="stripes", sleeves=0.72,
    trousers=(52, 52, 60), trouser_length=0.9, shoes=(200, 64, 60), looseness=0.5, seed=2,
)  # fmt: skip

Cast = list[tuple[Look, np.ndarray]]


def studio() -> Room:
    random = np.random.default_rng(4)
    plaster, sage = (mottled(random, rgb, 0.004, 96) for rgb in ((244, 240, 231), (196, 214, 204)))
    plan = Plan(
        size=8000,
        floor=courses(random, (200, 164, 122), (16, 2), (150, 116, 84), 768),
        walls=[plaster, sage, plaster, sage],
        palette=np.array([(74, 112, 128), (226, 176, 72), (196, 104, 84), (62, 78, 104), (120, 152, 118)]),
        furniture=[
            (furniture.bookcase, 0, -3100), (furniture.floor_lamp, 0, -2150), (furniture.sofa, 0, -850),
            (furniture.pictures, 0, -880), (furniture.plant, 0, 600), (furniture.window, 0, 2150),
            (furniture.ball, 0, 2500), (furniture.crates, 0, 3550), (furniture.sideboard, 3, -2500),
            (furniture.desk, 3, -900),
        ],
        rug=(-850, -2500, 2900, 1700),
        light=Light(unit(np.array([-0.55, 0.8, 0.62])), np.array([0.66, 0.6, 0.5]), np.array([0.62, 0.64, 0.69])),
    )  # fmt: skip
    return Room(plan, random, fine=True)


def ease(time: np.ndarray, start: float, stop: float) -> np.ndarray:
    """From 0 to 1, smoothly, between two times."""
    share = np.clip((time - start) / (stop - start), 0, 1)
    return share * share * (3 - 2 * share)


def solo(gait: Gait) -> tuple[View, Cast]:
    """He walks across the room, turns to the camera, stops and waves."""
    time = np.arange(6 * FPS) / FPS
    directions = gait.directions(0.18 + time / 1.15, (0.2, 0, 0, 0), 0.95 * (1 - ease(time, 2.5, 3.7)))
    swing = 0.15 + 0.42 * np.sin(2 * np.pi * 1.7 * time)
    wave = {
        Joint.RIGHT_ELBOW: np.array([-0.9, -0.15, 0.35]),
        Joint.RIGHT_HAND: np.column_stack([-np.sin(swing), np.cos(swing), np.full(len(time), 0.25)]),
    }
    raised = (ease(time, 3.2, 4.0) - ease(time, 5.2, 5.95))[:, None]
    for joint, target in wave.items():
        limb = directions[:, LIMB_TO[joint]]
        # The hand rises in an arc in front of the body.
        limb[:] = unit(
            limb + raised * (target - limb) + raised * (1 - raised) * (-0.6, 0, 2 * (joint == Joint.RIGHT_HAND))
        )
    heading = np.radians(62 - 52 * ease(time, 1.7, 3.3))
    joints = travel(gait.poses(directions, IN_ORANGE.height), heading, (-1700, -1750))
    return View.looking((100, 1400, 5200), (-120, 880, -1000), SIZE, 1560), [(IN_ORANGE, joints)]


def crossing(gait: Gait) -> tuple[View, Cast]:
    """She passes in front of him."""
    time = np.arange(4 * FPS) / FPS
    cast = []
    for look, phase, style, heading, start in (
        (IN_ORANGE, 0.7 + time / 1.25, (0, 0.4, 0, 0), 80 - 3 * time, (-2250, -1650)),
        (IN_STRIPES, 0.2 + time / 1.2, (0, -0.4, 0.5, 0), -92 + 5 * time, (2150, -500)),
    ):
        poses = gait.poses(gait.directions(phase, style, 0.9), look.height)
        cast.append((look, travel(poses, np.radians(heading), start)))
    return View.looking((-500, 1500, 5400), (130, 960, -1000), SIZE, 1400), cast


def save_clip(folder: Path, room: Room, view: View, cast: Cast) -> None:
    shot, figures = Shot(room, view, samples=2), [Figure(look) for look, _ in cast]
    motion = np.stack([joints for _, joints in cast], 1)
    truths = []

    def frames() -> Iterator[np.ndarray]:
        for image, poses in parallel_stream(lambda i: shot.render(figures, motion[i], i), range(len(motion))):
            truths.append(poses)
            yield image

    folder.mkdir(exist_ok=True)
    write_video(folder / "video.mp4", frames(), FPS, crf=17, preset="medium", keyframe_interval=30)
    truth = Poses.concatenate(BODY, truths)
    save_landmark_csv(folder / "truth.csv", replace(truth, time=truth.seconds(FPS)))
    save_boxes(folder / "boxes.csv", boxes_around(truth))
    save_camera(folder / "camera.json", view.camera)


def learn_gait(cmu_folder: Path) -> None:
    with (cmu_folder / "index.csv").open(encoding="utf-8", newline="") as file:
        walks = {row["trial"] for row in csv.DictReader(file) if row["description"] == "walk"}
    Gait.learn([xyz for trial, xyz in load_cmu(cmu_folder).items() if trial in walks], CMU_CREDIT).save()


if __name__ == "__main__":
    if len(sys.argv) > 1:
        learn_gait(Path(sys.argv[1]))
    room = studio()
    for clip in (solo, crossing):
        save_clip(Path(__file__).parent / clip.__name__, room, *clip(Gait.load()))
