"""The rendered sample clips, which come with their truth, boxes and camera."""

from pathlib import Path

from poseviewer.body.ground import estimate_ground
from poseviewer.formats.boxes_csv import load_boxes
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.project import TRUTH, Project
from poseviewer.support.bundled import SAMPLE_DATA

SAMPLES = {"solo": "One person", "crossing": "Two people crossing"}


def sample_video(name: str = "solo") -> Path:
    return SAMPLE_DATA / name / "video.mp4"


def add_sample_facts(project: Project, video: int) -> None:
    """Give a sample's project its truth, boxes and camera, unless it has them from an earlier visit."""
    if TRUTH in project.layers(video):
        return
    folder = project.videos.path(video).parent
    truth = load_landmark_csv(folder / "truth.csv")
    with project.step("Add the sample's truth"):
        project.videos.set_camera(video, load_camera(folder / "camera.json"))
        project.set_boxes(video, load_boxes(folder / "boxes.csv"))
        project.prepare_layer(video, TRUTH, truth.skeleton, {"ground": estimate_ground(truth.xyz).to_json()})
        project.write(video, TRUTH, truth)
