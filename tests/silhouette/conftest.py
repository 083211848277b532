import cv2
import numpy as np
import pytest

from poseviewer.body.skeleton import BODY
from poseviewer.media.writing import write_video
from poseviewer.synthetic.gait import Gait, travel
from poseviewer.synthetic.view import View


class Stage:
    """A stick figure before a textured wall: nothing like the silhouettes that the model was trained on."""

    view = View.looking((0, 1100, 5500), (0, 950, 0), (400, 240), 420)
    camera = view.camera
    wall = cv2.resize(np.random.default_rng(0).uniform(110, 240, (24, 40, 3)).astype(np.uint8), (400, 240))

    def walk(self, frames, heading=70, start=(-1500, -500), fps=30):
        """Poses in the camera's frame. A heading of 0 walks towards it."""
        gait = Gait.load()
        poses = gait.poses(gait.directions(np.arange(frames) / fps / 1.15, (0.8, -0.5, 0.5, 0)), 1695)
        return self.view.to_camera(travel(poses, np.radians(heading), start))

    def mask(self, xyz, camera=camera):
        mask = np.zeros((self.camera.height, self.camera.width), np.uint8)
        if xyz is not None:
            xy, zoom = (16 * camera.project(xyz)).astype(int).tolist(), camera.fy / xyz[2, 2]
            for a, b in BODY.limbs:
                cv2.line(mask, xy[a], xy[b], 255, round(zoom * (220 if (a, b) == (2, 1) else 95)), shift=4)
            cv2.circle(mask, xy[0], round(16 * zoom * 100), 255, -1, shift=4)
        return mask

    def picture(self, xyz):
        return np.where(self.mask(xyz)[..., None] > 0, np.uint8([70, 20, 30]), self.wall)

    def film(self, path, pictures):
        write_video(path, pictures, 30, preset="ultrafast")
        return path


@pytest.fixture(scope="session")
def stage():
    return Stage()
