import csv
from pathlib import Path

import pytest

import poseviewer
from poseviewer.media.writing import write_video
from poseviewer.workflows.batch import DONE, FAILED, SKIPPED, _named, batch
from poseviewer.workflows.sample import sample_video


@pytest.fixture
def videos(tmp_path):
    """Two short videos of one name, and a broken one whose name a spreadsheet would run."""
    with poseviewer.open_video(sample_video()) as sample:
        for day, start in (("monday", 100), ("tuesday", 130)):
            (tmp_path / "in" / day).mkdir(parents=True)
            frames = (frame[::2, ::2] for frame in sample.frames(start, start + 6))
            write_video(tmp_path / "in" / day / "walk.mp4", frames, 25)
    (tmp_path / "in" / "=1+1.mp4").write_bytes(b"not a video")
    return tmp_path / "in"


def statuses(outcomes):
    return {outcome.video: outcome.status for outcome in outcomes}


def test_a_bad_file_stops_no_other_and_the_summary_tells(cli, videos, tmp_path):
    result = cli("batch", videos, "-o", tmp_path / "out")
    assert result.exit_code == 1
    with (tmp_path / "out" / "summary.csv").open(newline="") as file:
        rows = {row["video"]: row for row in csv.DictReader(file)}
    assert rows["'=1+1"]["status"] == FAILED
    assert "=1+1.mp4" in rows["'=1+1"]["note"]
    for name in ("monday-walk", "tuesday-walk"):
        assert [rows[name][key] for key in ("status", "model", "fps", "people")] == [DONE, "built-in", "25", "1"]
        assert len(poseviewer.load_poses(tmp_path / "out" / f"{name}.csv")) == 6


def test_a_second_run_does_only_what_is_missing_or_has_changed(videos, tmp_path):
    inputs, out = sorted(videos.glob("*day")), tmp_path / "out"
    batch(inputs, out)
    (out / "monday-walk.csv").unlink()
    assert statuses(batch(inputs, out)) == {"monday-walk": DONE, "tuesday-walk": SKIPPED}
    assert set(statuses(batch(inputs, out, height_mm=1900)).values()) == {DONE}


def test_a_file_of_the_users_is_not_replaced(videos, tmp_path):
    (videos / "monday" / "walk.csv").write_text("my labels")
    (outcome,) = batch([videos / "monday"], videos / "monday")
    assert outcome.status == FAILED
    assert (videos / "monday" / "walk.csv").read_text() == "my labels"


def test_the_options_of_estimate_apply_to_each_video(cli, videos, tmp_path):
    options = "--strategy", "orig", "--frames", "2:3", "--ground", 5, 0, 1200
    video, out = videos / "monday" / "walk.mp4", tmp_path / "out"
    cli("estimate", video, *options, "--path", tmp_path / "path.csv", "-o", tmp_path / "walk.csv")
    assert cli("batch", video, *options, "--path", "-o", out).exit_code == 0
    assert (out / "walk.csv").read_text() == (tmp_path / "walk.csv").read_text()
    assert (out / "walk.path.csv").read_text() == (tmp_path / "path.csv").read_text()
    # An earlier run in another format gives no right to this file.
    (out / "walk.json").write_text("my labels")
    assert cli("batch", video, "--format", "coco", "-o", out).exit_code == 1


def test_names_are_as_short_as_tells_them_apart():
    videos = [
        Path("/", *name.split()) for name in ("a run.mp4", "a RUN.mov", "a jump.mp4", "b jump.mp4", "b summary.mp4")
    ]
    assert list(_named(videos)) == ["run.mp4", "RUN.mov", "a-jump", "b-jump", "summary.mp4"]
