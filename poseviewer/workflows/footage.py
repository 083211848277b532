"""A video with everything that is known about it, from a project or from loose files, ready to be drawn."""

from dataclasses import dataclass, field

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.body.ground import Ground, estimate_ground
from poseviewer.body.mapping import maps_onto_body
from poseviewer.body.skeleton import BODY
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.registry import poses_for
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import TRUTH, Project, default_name
from poseviewer.labels.remap import to_body
from poseviewer.media.source import Media
from poseviewer.support.files import StrPath
from poseviewer.workflows.setting import camera_of, ground_of


@dataclass(frozen=True, eq=False)
class Footage:
    media: Media
    poses: Poses
    truth: Poses
    camera: Camera
    ground: Ground
    names: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of_project(cls, project: Project, video: int, media: Media) -> "Footage":
        poses, truth = project.shown(video), project.read(video, TRUTH)
        ground = ground_of(project, video) or _ground_under(poses, truth)
        names = {person.id: person.name for person in project.people(video)}
        return cls(media, poses, truth, camera_of(project, video), ground, names)

    @classmethod
    def of_files(
        cls, media: Media, poses: Poses | StrPath | None, truth: Poses | StrPath | None, camera: StrPath | None
    ) -> "Footage":
        shown, true = _loaded(poses, media), _loaded(truth, media)
        lens = load_camera(camera, size=media.size()) if camera else Camera.typical(*media.size(), media.pixel_aspect)
        return cls(media, shown, true, lens, _ground_under(shown, true))

    @property
    def has_3d(self) -> bool:
        return _has_body(self.poses) or _has_body(self.truth)

    def name_of(self, person: int) -> str:
        return self.names.get(person, default_name(person))


def _loaded(given: Poses | StrPath | None, media: Media) -> Poses:
    return Poses.empty(BODY) if given is None else poses_for(given, media)


def _has_body(poses: Poses) -> bool:
    return bool(np.isfinite(poses.xyz).any()) and maps_onto_body(poses.skeleton)


def _ground_under(*layers: Poses) -> Ground:
    return next((estimate_ground(to_body(poses).xyz) for poses in layers if _has_body(poses)), Ground())
