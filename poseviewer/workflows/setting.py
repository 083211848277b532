"""The camera and the ground that apply to a project's video: the user's own, else those of its results."""

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground
from poseviewer.labels.project import TRUTH, Project


def camera_of(project: Project, video: int, method: str | None = None) -> Camera:
    facts = project.videos[video]
    if facts.camera:
        return facts.camera
    stored = project.layer_info(video, method or project.method(video) or TRUTH).get("camera")
    return Camera.from_json(stored) if stored else Camera.typical(facts.width, facts.height, facts.pixel_aspect)


def ground_of(project: Project, video: int, method: str | None = None) -> Ground | None:
    layers = (method or project.method(video) or TRUTH, TRUTH)
    stored = (project.layer_info(video, layer).get("ground") for layer in layers)
    return project.videos[video].ground or next((Ground.from_json(ground) for ground in stored if ground), None)
