"""No output takes the place of an input, or of a file that is read along with one."""

import pytest

from poseviewer.formats.registry import check_target, save_poses
from poseviewer.support.errors import InputError


@pytest.fixture
def folder(awkward, tmp_path):
    for name, format_name in (("dlc.csv", "dlc"), ("openpose", "openpose"), ("yolo", "yolo")):
        save_poses(tmp_path / name, awkward, format_name, size=(640, 480))
    (tmp_path / "frames").mkdir()
    for name in ("frames/1.PNG", "frames/out.csv", "02.asf", "02_01.amc", "calib.toml"):
        (tmp_path / name).touch()
    save_poses(tmp_path / "frames/out.json", awkward)
    return tmp_path


def test_no_part_of_an_input_is_overwritten(folder):
    for source, output in (
        ("calib.toml#cam02", "calib.toml"),
        ("dlc.csv", "dlc.csv.poseviewer.csv"),
        ("dlc.csv.poseviewer.csv", "dlc.csv"),
        ("frames", "frames/1.PNG"),
        ("openpose", "openpose/video_000000000002_keypoints.json"),
        ("yolo", "yolo/all.poseviewer.csv"),
        ("yolo", "yolo/data.yaml"),
        ("yolo/data.yaml", "yolo/labels/frame_000002.txt"),
        ("02_01.amc", "02.asf"),
    ):
        with pytest.raises(InputError, match="never overwritten"):
            check_target(folder / output, "csv", [None, folder / source])


def test_an_earlier_output_in_an_input_folder_can_be_written_again(folder):
    names = [check_target(folder / "frames" / name, None, [folder / "frames"]) for name in ("out.csv", "out.json")]
    assert names == ["csv", "coco"]


def test_poses_never_take_a_project_s_place(labels, write):
    with pytest.raises(InputError, match="poseviewer import"):
        save_poses(path := write("labels", "study.pvproj"), labels, "csv")
    assert path.read_text() == "labels"
