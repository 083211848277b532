"""What the tracker saw and believes in one frame, and its density over the landmarks' pixels as vote maps."""

from dataclasses import dataclass

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import ROOT
from poseviewer.estimation.silhouette.evidence import POOREST_FIT, Evidence
from poseviewer.estimation.silhouette.filtering import Particles
from poseviewer.estimation.silhouette.model import SilhouetteModel
from poseviewer.estimation.silhouette.outline import box_corners
from poseviewer.estimation.silhouette.smoothing import locate, orient
from poseviewer.voting.vote_maps import VoteMaps
from poseviewer.voting.votes import GRID_CELLS, maps_over

_MOST_GAUSSIANS = 24
# What the pose's principal components leave out, in mm.
_BLUR = 15.0


@dataclass(frozen=True, eq=False)
class Belief:
    """Without `particles` the person was not seen, but a short gap still has an `xyz`, bridged from either side."""

    evidence: Evidence
    camera: Camera
    model: SilhouetteModel
    particles: Particles | None = None
    chosen: int = -1  # the particle that hindsight favours
    xyz: np.ndarray | None = None  # (15, 3), for a person of the default height
    angle: float = np.nan
    pitch: float = 0.0

    @property
    def confidence(self) -> float:
        """1 for a silhouette as likely as a typical one, down to 0 for one that is refused."""
        return float(np.clip(1 - self.evidence.fit / POOREST_FIT, 0, 1))

    def particle_corners(self) -> np.ndarray:
        """The corners (N, 4, 2) of the particles' boxes, in pixels."""
        return box_corners(self.particles.boxes, self.camera, (0.6, 1)) if self.particles else np.empty((0, 4, 2))

    def body_pose(self) -> np.ndarray | None:
        """The pose (15, 3) upright and facing the viewer, with y down and the lower spine at zero."""
        if self.xyz is None or self.particles is None:
            return None
        turn = orient(np.array([self.angle]), self.particles.boxes[[self.chosen]], self.pitch)[0]
        return (self.xyz - self.xyz[ROOT]) @ turn

    def vote_maps(self) -> VoteMaps | None:
        """The particles' likeliest Gaussians, projected. Half of the weight goes to the particle of hindsight."""
        box = None if self.xyz is None else Box.around(self.camera.project(self.xyz))
        if box is None or self.particles is None:
            return None
        weights = np.exp(self.particles.log_weights)
        weights[self.chosen] += 1
        weights = (weights[:, None] * np.exp(self.particles.log_shares)).ravel()
        likeliest = np.argsort(-weights)[:_MOST_GAUSSIANS]
        means, covariances = self._projected(self.particles, *np.divmod(likeliest, self.particles.log_shares.shape[1]))
        maps = maps_over(box, np.zeros((means.shape[1], GRID_CELLS, GRID_CELLS), np.float32))
        xs, ys = maps.to_pixels(np.arange(GRID_CELLS)[:, None]).T
        peaks = weights[likeliest, None] / np.sqrt(np.linalg.det(covariances))
        for mean, precision, peak in zip(means, np.linalg.inv(covariances)[..., None, None], peaks, strict=True):
            dx, dy = xs - mean[:, 0, None, None], ys[:, None] - mean[:, 1, None, None]
            squares = precision[:, 0, 0] * dx**2 + 2 * precision[:, 0, 1] * dx * dy + precision[:, 1, 1] * dy**2
            maps.density[:] += peak[:, None, None] * np.exp(-np.minimum(squares, 60) / 2)
        maps.density[:] /= maps.density.sum((1, 2), keepdims=True)
        return maps

    def _projected(
        self, particles: Particles, rows: np.ndarray, components: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The pixel means (G, 15, 2) and covariances (G, 15, 2, 2) of some components of some particles."""
        model, hidden, boxes = self.model, particles.means[rows, components], particles.boxes[rows]
        turns = orient(particles.angles[rows], boxes, self.pitch)
        xyz = model.landmarks(hidden) @ turns.swapaxes(1, 2) + locate(hidden, boxes)[:, None]
        xy = self.camera.project(xyz)
        slopes = np.stack([self.camera.project(xyz + step) - xy for step in np.eye(3)], -1)
        axes = model.poses.axes.T.reshape(*xyz.shape[1:], -1)
        views = model.nearest_view(particles.angles[rows])[0]
        pose = slice(0, len(model.poses.axes))
        spreads = np.array(
            [
                particles.dynamics.conditional(v).covariances[k, pose, pose]
                for v, k in zip(views, components, strict=True)
            ]
        )
        change = slopes @ turns[:, None] @ axes
        return xy, change @ spreads[:, None] @ change.swapaxes(-1, -2) + _BLUR**2 * slopes @ slopes.swapaxes(-1, -2)
