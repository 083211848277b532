"""One picture of an export: the frame with its overlays, and the 3D view beside it."""

from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter

from poseviewer.drawing.features import draw_features
from poseviewer.drawing.heatmaps import draw_heatmap
from poseviewer.drawing.images import Paint, draw_frame
from poseviewer.drawing.orbit import Orbit
from poseviewer.drawing.overlays import draw_box, draw_box_names, draw_caption, draw_ghosts, draw_poses
from poseviewer.drawing.palette import DARK, TRUTH_COLOUR, Palette, series_colour
from poseviewer.drawing.scene import Scene, draw_scene
from poseviewer.drawing.staging import bodies, figures_of
from poseviewer.drawing.view import View, frame_box
from poseviewer.drawing.votes import draw_votes
from poseviewer.labels.boxes import boxes_around
from poseviewer.voting.source import VoteSource
from poseviewer.workflows.footage import Footage
from poseviewer.workflows.inspection import Inspection, Question

OVERLAYS = {
    "poses": "Poses",
    "truth": "The truth as a ghost",
    "boxes": "Boxes and names",
    "time": "Frame number and time",
    "heatmap": "Vote heatmaps",
    "features": "Features",
    "votes": "Votes",
}
NEED_A_SOURCE = frozenset({"heatmap", "features", "votes"})
# Pictures are laid out this high and then scaled, so that lines and text keep their proportions at any size.
HEIGHT = 540
_SCENE_WIDTH = 440


@dataclass(frozen=True)
class Look:
    overlays: frozenset[str] = frozenset({"poses"})
    video: bool = True
    scene: bool = True  # where there is 3D
    viewpoint: str | Orbit = Orbit()  # noqa: RUF009 (an orbit is frozen)
    colours: Palette = DARK
    person: int | None = None  # whom the 3D view follows
    landmark: int | None = None  # whose heatmap and votes; None is all heatmaps
    strategy: str | None = None


class Composition:
    def __init__(self, footage: Footage, look: Look, source: VoteSource | None = None) -> None:
        self.footage, self.look, self.source = footage, look, source
        width, height = footage.media.size()
        self._video_width = round(HEIGHT * width * footage.media.pixel_aspect / height) * look.video
        self._shows_scene = look.scene and footage.has_3d
        self.width = self._video_width + self._shows_scene * (_SCENE_WIDTH if look.video else HEIGHT)
        self._orbit = self._first_orbit()

    def painting(self, frame: int, image: np.ndarray) -> Paint:
        def paint(painter: QPainter, area: QRectF) -> None:
            painter.fillRect(area, QColor(self.look.colours.backdrop))
            if self.look.video:
                self._draw_video(painter, QRectF(0, 0, self._video_width, area.height()), frame, image)
            if self._shows_scene:
                scene = self._scene(frame)
                orbit = scene.seen_from("camera", self._orbit) if self.look.viewpoint == "camera" else self._orbit
                beside = area.adjusted(self._video_width, 0, 0, 0)
                draw_scene(painter, beside, scene, scene.following(orbit), self.look.colours)

        return paint

    def _first_orbit(self) -> Orbit:
        """Front and side are those of the person's first frame, or the room would spin as they turn."""
        if isinstance(self.look.viewpoint, Orbit):
            return self.look.viewpoint
        poses = self.footage.poses if np.isfinite(self.footage.poses.xyz).any() else self.footage.truth
        posed = poses.frame[np.isfinite(poses.xyz).any((1, 2))]
        return self._scene(int(posed[0]) if len(posed) else 0).seen_from(self.look.viewpoint, Orbit())

    def _scene(self, frame: int) -> Scene:
        footage = self.footage
        estimates = bodies(footage.poses.at(frame))
        truth = bodies(footage.truth.at(frame)) if "truth" in self.look.overlays else {}
        scene = Scene(figures_of(estimates, truth, self.look.person), footage.ground)
        return replace(scene, camera=footage.camera) if scene.figures else scene

    def _draw_video(self, painter: QPainter, area: QRectF, frame: int, image: np.ndarray) -> None:
        footage, overlays = self.footage, self.look.overlays
        view = View.fitting(frame_box(image), area, footage.media.pixel_aspect)
        poses = footage.poses.at(frame)
        boxes = boxes_around(poses).get(frame, {})
        painter.save()
        painter.setClipRect(area)
        draw_frame(painter, view, image, area)
        if self.source and overlays & NEED_A_SOURCE:
            for box in boxes.values() if len(footage.poses) else [d.box for d in self.source.find_people(image)]:
                self._draw_evidence(painter, view, Inspection(self.source, image, box))
        if "truth" in overlays:
            draw_ghosts(painter, view, footage.truth.at(frame), TRUTH_COLOUR, 0.8)
        if "poses" in overlays:
            draw_poses(painter, view, poses)
        if "boxes" in overlays:
            for person, box in boxes.items():
                draw_box(painter, view, box, series_colour(person))
            draw_box_names(painter, view, boxes, footage.name_of)
        if "time" in overlays:
            draw_caption(painter, QPointF(8, 8), f"Frame {frame}  ·  {footage.media.timestamps[frame]:.2f} s")
        painter.restore()

    def _draw_evidence(self, painter: QPainter, view: View, inspection: Inspection) -> None:
        look = self.look
        question = Question(strategy=look.strategy)
        tally = inspection.tallies(question, [look.landmark or 0], with_votes="votes" in look.overlays)[0]
        if "heatmap" in look.overlays:
            draw_heatmap(painter, view, tally.maps, look.landmark)
        for kind, features in inspection.features.items() if "features" in look.overlays else ():
            if kind != "dense":
                draw_features(painter, view, features)
        for votes in tally.counted_votes().values():
            draw_votes(painter, view, votes)
