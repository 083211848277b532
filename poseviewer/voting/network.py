"""MediaPipe's BlazePose networks as a source of people and vote maps, for a start without any labels."""

from collections.abc import Sequence

import numpy as np

from poseviewer.body.box import Box
from poseviewer.body.mapping import recipes
from poseviewer.body.skeleton import BODY, ROOT, Joint
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.voting.network_detector import Detector, tiles_over
from poseviewer.voting.network_files import read_networks
from poseviewer.voting.network_heat import draw_heat
from poseviewer.voting.network_landmarks import BLAZEPOSE, Glance, Landmarker, logistic
from poseviewer.voting.network_views import View
from poseviewer.voting.source import Detection, Observation, same_person
from poseviewer.voting.strategies import Strategy
from poseviewer.voting.votes import GRID_CELLS, maps_over

_RECIPES = [ways[0] for ways in recipes(BLAZEPOSE)]
_TO_BODY = np.array([[recipe.get(source, 0.0) for source in range(len(BLAZEPOSE))] for recipe in _RECIPES])
# The network puts hips and shoulders lower than motion capture does, by these shares of the trunk.
_RAISED = np.zeros((len(BODY), 1))
_RAISED[[Joint.LOWER_SPINE, Joint.RIGHT_HIP, Joint.LEFT_HIP]] = 0.13
_RAISED[Joint.UPPER_SPINE] = 0.07
_RAISED[[Joint.RIGHT_SHOULDER, Joint.LEFT_SHOULDER]] = 0.04

_ZOOM = 0.95  # a closer view than MediaPipe's own is more exact
_FITS = 0.22  # the `View.differs` up to which a second look would not be better
_MOST_LOOKS = 3
_GOOD_FIT = 0.8  # certainty times (0.5 + the overlap with the given box)
_MOST_LEAN = 0.8  # radians from the trunk at which the network still reads a view well
_NOBODY, _SOMEBODY = 0.1, 0.4  # presence below which there is no evidence; certainty from which a person is found
_MOST_PEOPLE = 40

# The log odds that a point is right: a constant, and slopes for its heat, the mean heat and its visibility.
# Fitted to rendered figures. benchmarks/calibration.py checks them, and fits new ones.
_CALIBRATION = np.array([5.63, 3.58, 4.89, 0.25])


class Network:
    """A `VoteSource`. It follows a person in one pass a frame if `observe` is told the pose to expect."""

    skeleton = BODY
    settles_itself = True

    def __init__(self, path: StrPath) -> None:
        detector, landmarker = read_networks(path)
        try:
            self._detector, self._landmarker = Detector(detector), Landmarker(landmarker)
        except ValueError as error:
            raise InputError(f"these are not the BlazePose networks: {error}", path) from error

    def observe(
        self, image: np.ndarray, box: Box, strategy: Strategy | None = None, pose: np.ndarray | None = None
    ) -> Observation:
        """Strategies belong to shape models, and change nothing here."""
        if not (np.isfinite(box).all() and min(box.width, box.height) >= 0 and box.longest_side > 0):
            raise InputError("a box needs a finite place and a size above zero")
        view = None if pose is None else _view_of(pose)
        if pose is None or view is None:
            return _observation(self._search(image, box), box)
        glance = self._settled(image, self._landmarker.glance(image, view))
        if glance.presence >= _NOBODY and _crossed(glance, pose):
            glance = self._second_opinion(image, glance, pose)
        return _observation(glance, box)

    def find_people(self, image: np.ndarray) -> list[Detection]:
        """The detector needs a face of some size, so wide pictures are also cut into squares, and empty ones finer."""
        height, width = image.shape[:2]
        long, short = max(width, height), min(width, height)
        tiles = tiles_over(width, height, long) + (tiles_over(width, height, short) if long > 1.4 * short else [])
        return self._people_in(image, tiles) or self._people_in(image, tiles_over(width, height, 0.6 * short))

    def tighten(self, image: np.ndarray, drawn: Box) -> Box:
        """The tight box of the person whom a drawn box encloses."""
        seen = self.observe(image, drawn)
        return (Box.around(seen.xy) if seen.certainty >= _SOMEBODY else None) or drawn

    def doubt(self, certainties: Sequence[float] | np.ndarray) -> str | None:
        """A sentence for the user if the network is out of its depth, judged by each `Observation.certainty`."""
        if len(certainties) and np.median(certainties) >= _SOMEBODY:
            return None
        trouble = "is unsure of these people" if len(certainties) else "found nobody here"
        return f"The network {trouble}. Draw a person's box, or label about 10 frames and train on them."

    def _people_in(self, image: np.ndarray, tiles: list[View]) -> list[Detection]:
        glances: list[Glance] = []
        for _, view in self._detector.propose(image, tiles)[:_MOST_PEOPLE]:
            if all(_closer(view).differs(_closer(glance.next_view)) > _FITS for glance in glances):
                glance = self._settled(image, self._landmarker.glance(image, _closer(view)))
                if _confidence(glance).mean() >= _SOMEBODY:
                    glances.append(glance)
        people: list[Detection] = []
        poses: list[np.ndarray] = []
        for glance in sorted(glances, key=lambda glance: -_confidence(glance).mean()):
            xy = _body(glance.xy)
            box = Box.around(xy)
            if box and box.longest_side > 0 and not any(same_person(xy, other) for other in poses):
                seen = _observation(glance, box)
                poses.append(xy)
                people.append(Detection(box, seen.certainty, seen))
        return people

    def _search(self, image: np.ndarray, box: Box) -> Glance:
        """A box does not say which way is up, nor how tall a crouching person is, so the detector is asked first."""
        upright = View(complex(*box.centre), -0.72j * box.longest_side)
        proposed = (view for _, view in self._detector.propose(image, [upright._replace(up=1.5 * upright.up)]))
        inside = [_closer(view) for view in proposed if abs(view.centre - upright.centre) < 0.5 * box.longest_side]

        def merit(glance: Glance) -> float:
            found = Box.around(_body(glance.xy))
            margin = 0.1 * box.longest_side
            return float(_confidence(glance).mean()) * (
                0.5 + found.padded(margin).overlap(box.padded(margin)) if found else 0
            )

        glances = [self._settled(image, self._landmarker.glance(image, view)) for view in inside[:2]]
        if max(map(merit, glances), default=0) < _GOOD_FIT:
            turned = [self._landmarker.glance(image, upright._replace(up=upright.up * 1j**turns)) for turns in range(4)]
            glances.append(self._settled(image, max(turned, key=merit)))
        return max(glances, key=merit)

    def _second_opinion(self, image: np.ndarray, glance: Glance, pose: np.ndarray) -> Glance:
        """Without a clear face the network may take front for back, so a swap of sides must hold in other views too."""
        view = glance.view
        lean = np.clip(np.angle(view.up / -1j), -_MOST_LEAN, _MOST_LEAN)
        straightened = view._replace(up=complex(view.up * np.exp(-1j * lean)))
        for other in (straightened, straightened._replace(mirrored=not view.mirrored)):
            again = self._landmarker.glance(image, other)
            if not _crossed(again, pose) and _confidence(again).mean() >= _SOMEBODY:
                return again
        return glance

    def _settled(self, image: np.ndarray, glance: Glance) -> Glance:
        """Look again for as long as the view did not fit the pose that was found in it, mirrored in turn."""
        for _ in range(_MOST_LOOKS - 1):
            view = _closer(glance.next_view)._replace(mirrored=not glance.view.mirrored)
            if glance.presence < _NOBODY / 10 or glance.view.differs(view) < _FITS:
                break
            again = self._landmarker.glance(image, view)
            if _confidence(again).mean() < _confidence(glance).mean() - 0.1:
                break
            glance = again
        return glance


def _closer(view: View) -> View:
    """The view that is used in place of the one that the networks ask for."""
    return view._replace(up=_ZOOM * view.up)


def _view_of(pose: np.ndarray) -> View | None:
    """The view that the network would ask for, from the landmarks of the body; None without a trunk."""
    trunk = complex(*(pose[Joint.UPPER_SPINE] - pose[ROOT])) / (1 + _RAISED[Joint.UPPER_SPINE, 0] - _RAISED[ROOT, 0])
    hips = complex(*pose[ROOT]) - _RAISED[ROOT, 0] * trunk
    if not abs(trunk) > 0:
        return None
    reach = abs(pose @ (1, 1j) - hips)
    radius = 1.32 * max(np.nanmax(reach), 1.9 * abs(trunk))
    return _closer(View(hips, radius * trunk / abs(trunk)))


def _crossed(glance: Glance, pose: np.ndarray) -> bool:
    """Whether the glance is clearly nearer to the pose with left and right swapped."""
    xy = _body(glance.xy)
    straight, crossed = (np.nansum(np.linalg.norm(xy - other, axis=-1)) for other in (pose, pose[BODY.mirror]))
    return bool(crossed < 0.8 * straight)


def _body(points: np.ndarray) -> np.ndarray:
    body = _TO_BODY @ points
    return body + _RAISED * (body[Joint.UPPER_SPINE] - body[ROOT])


def _clues(glance: Glance) -> np.ndarray:
    """(15, 4): what `_CALIBRATION` weighs."""
    heat = _TO_BODY @ np.log(glance.peak + 0.02)
    visible = _TO_BODY @ glance.visible.clip(-4, 6)
    return np.stack([np.ones_like(heat), heat, np.full_like(heat, heat.mean()), visible], axis=-1)


def _confidence(glance: Glance) -> np.ndarray:
    return glance.presence * logistic(_clues(glance) @ _CALIBRATION)


def _observation(glance: Glance, box: Box) -> Observation:
    maps = maps_over(box, np.zeros((len(BODY), GRID_CELLS, GRID_CELLS), np.float32))
    if not glance.presence >= _NOBODY:
        return Observation(maps, np.full((len(BODY), 2), np.nan), np.zeros(len(BODY)))
    xy, xyz, confidence = _body(glance.xy), _body(glance.xyz), _confidence(glance)
    draw_heat(maps, glance, _TO_BODY, xy, confidence)
    return Observation(maps, xy, confidence, xyz - xyz[ROOT])
