"""Seeded mutation of every format. FUZZ_ROUNDS=2000 makes it a long run."""

import os
import random
import re

import pytest

from poseviewer.formats.boxes_csv import load_boxes
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.registry import FORMATS, load_labels, save_labels, save_poses
from poseviewer.support.errors import InputError

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 40))
WORDS = [
    b"",
    b"-1",
    b"0",
    b"1e999",
    b"1e300",
    b"99999999999999999999",
    b"NaN",
    b"null",
    b"[]",
    b"{}",
    b'"',
    b"true",
    b"x",
]
BONES = "".join(
    f"begin\nname {side}{bone}\ndirection {x} {y} 0\nlength 7\naxis 0 0 20 XYZ\ndof rx\nend\n"
    for side, sign in (("l", 1), ("r", -1))
    for bone, x, y in (("hipjoint", sign / 4, 0), ("femur", 0, -1), ("tibia", 0, -1), ("foot", 0, 0))
)
LEGS = "".join(f"root {s}hipjoint\n{s}hipjoint {s}femur\n{s}femur {s}tibia\n{s}tibia {s}foot\n" for s in "lr")
ROOT = ":units\nlength 0.45\n:root\norder TX TY TZ\naxis XYZ\norientation 0 0 0\n"
MATRIX = "500, 0, 320, 0, 500, 240, 0, 0, 1"
SAMPLES = {
    "boxes.csv": "frame,person,x,y,width,height\n0,0,1.5,2,30,40\n1,0,2.5,3,30,40\n",
    "camera.json": '{"width": 640, "height": 480, "fx": 500, "fy": 500, "cx": 320, "cy": 240, "D": [0, 0, 0, 0]}',
    "camera.toml": f"[a]\nsize = [640, 480]\nmatrix = [{MATRIX}]\nrotation = [0, 1, 0]\ntranslation = [0, 0, 3]\n",
    "camera.yml": f"%YAML:1.0\n---\nimage_width: 640\ncamera_matrix: !!opencv-matrix\n  rows: 3\n  data: [{MATRIX}]\n",
    "camera.xml": f"<opencv_storage><K><data>{MATRIX.replace(',', '')}</data></K><D>0 0 0 0</D></opencv_storage>",
    "sleap.csv": "track,frame_idx,instance.score,a.x,a.y,a.score\nt,0,0.5,1,2,0.5\n,1,,3,4,\n",
    "mpii.json": f'[{{"image": "a.jpg", "joints": {[[1, 2]] * 16}, "joints_vis": {[1] * 16}}}]',
    "labelme.json": '{"imageWidth": 9, "shapes": [{"label": "a", "shape_type": "point", "points": [[1, 2]]}]}',
    "results.json": '[{"image_id": 3, "keypoints": [1, 2, 0.5, 3, 4, 0.5], "score": 1, "idx": 1}]',
    "walk.asf": f"{ROOT}:bonedata\n{BONES}:hierarchy\n{LEGS}",
    "walk.amc": ":DEGREES\n" + "".join(f"{frame}\nroot 0 15 {frame}\nlfemur 10\nrtibia 20\n" for frame in (1, 2, 3)),
}


def mutated(content, dice):
    for _ in range(dice.choice((1, 1, 2, 5))):
        at, words = dice.randrange(len(content) + 1), list(re.finditer(rb"[\w.-]+", content))
        word = dice.choice(words) if words else None
        match dice.randrange(7):
            case 0:
                content = content[:at]
            case 1:
                content = content[:at] + dice.randbytes(1) + content[at + 1 :]
            case 2:
                content = content[:at] + content[at + dice.randrange(1, 60) :]
            case 3:
                lines = content.splitlines(True) or [b""]
                lines.insert(dice.randrange(len(lines)), dice.choice(lines))
                content = b"".join(lines)
            case _ if word:
                content = content[: word.start()] + dice.choice([*WORDS, dice.choice(words)[0]]) + content[word.end() :]
    return content


def fuzz(target, read, rounds=ROUNDS):
    """Any error but an InputError of one line fails the test."""
    original, dice, refusals = target.read_bytes(), random.Random(target.name), []
    read()
    for _ in range(rounds):
        target.write_bytes(mutated(original, dice))
        try:
            read()
        except InputError as error:
            refusals.append(error)
    assert refusals
    assert all(error.path and "\n" not in str(error) for error in refusals)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAMPLES)
def test_formats_that_we_only_read(name, write):
    paths = {sample: write(text, sample) for sample, text in SAMPLES.items()}
    load = load_boxes if name.startswith("boxes") else load_camera if name.startswith("camera") else load_labels
    fuzz(paths[name], lambda: load(paths[name.replace(".asf", ".amc")]))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [name for name in FORMATS if name != "angles"])
def test_formats_that_we_write(name, awkward, walk, tmp_path):
    """Whatever is still read can also be written."""
    path = tmp_path / f"sample{FORMATS[name].suffix}"
    save_poses(path, walk.between(0, 8) if FORMATS[name].holds == "3D" else awkward, name, size=(640, 480))
    by_size = sorted(path.rglob("*.*"), key=lambda file: file.stat().st_size)
    targets = list({file.suffix: file for file in by_size if file.suffix != ".csv"}.values())
    # A native reader that fails is started anew each time, which is slow.
    rounds = {"sleap": ROUNDS // 40, "c3d": ROUNDS // 10}.get(name, ROUNDS)
    for target in targets or [path]:
        original = target.read_bytes()
        fuzz(target, lambda: save_labels(tmp_path / "again.csv", load_labels(path)), rounds)
        target.write_bytes(original)
