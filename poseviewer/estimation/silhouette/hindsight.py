"""Run the filter over a stream of frames, and settle each one once enough of what follows it is known."""

from collections.abc import Iterable, Iterator
from itertools import groupby

import numpy as np

from poseviewer.body.camera import Camera
from poseviewer.estimation.silhouette.belief import Belief
from poseviewer.estimation.silhouette.evidence import Evidence
from poseviewer.estimation.silhouette.filtering import Filter, Particles
from poseviewer.estimation.silhouette.model import SilhouetteModel
from poseviewer.estimation.silhouette.smoothing import best_path

# About two strides.
_HINDSIGHT_SECONDS = 2.5
_MOST_FRAMES_OF_HINDSIGHT = 150
# Something that looks like a person for less than this is an accident.
_SHORTEST_TRACK_SECONDS, _SHORTEST_TRACK_FRAMES = 0.25, 30

Step = tuple[Evidence, Particles | None]


def follow(stream: Iterable[Evidence], camera: Camera, tracker: Filter) -> Iterator[list[Belief]]:
    """Yield a belief for every frame, some seconds' worth at a time."""
    steps: list[Step] = []
    done = 0
    for evidence in stream:
        steps.append((evidence, tracker.step(evidence) if evidence.outline else None))
        waited = evidence.time - steps[done][0].time
        if waited > 2 * _HINDSIGHT_SECONDS or len(steps) - done > 2 * _MOST_FRAMES_OF_HINDSIGHT:
            stop = (done + len(steps)) // 2
            yield _settle(steps, camera, tracker.model)[done:stop]
            # The frames just handed out stay, so that smoothing runs across the join.
            steps, done = steps[done:], stop - done
    if steps[done:]:
        yield _settle(steps, camera, tracker.model)[done:]


def _settle(steps: list[Step], camera: Camera, model: SilhouetteModel) -> list[Belief]:
    beliefs = {evidence.frame: Belief(evidence, camera, model) for evidence, _ in steps}
    found = [(evidence, particles) for evidence, particles in steps if particles]
    for _, group in groupby(found, lambda step: step[0].track):
        seen, history = zip(*group, strict=True)
        interval = (seen[-1].time - seen[0].time) / max(seen[-1].frame - seen[0].frame, 1)
        if len(seen) * interval < _SHORTEST_TRACK_SECONDS and len(seen) < _SHORTEST_TRACK_FRAMES:
            continue
        path = best_path(history, np.array([evidence.time for evidence in seen]), model)
        frames = [evidence.frame for evidence in seen]
        for evidence, particles, xyz, angle, chosen in zip(seen, history, *path[:3], strict=True):
            beliefs[evidence.frame] = Belief(evidence, camera, model, particles, chosen, xyz, angle, path.pitch)
        for gap in set(range(frames[0], frames[-1])) - set(frames):
            before, share = divmod(np.interp(gap, frames, range(len(frames))), 1)
            bridged = (1 - share) * path.xyz[int(before)] + share * path.xyz[int(before) + 1]
            beliefs[gap] = Belief(beliefs[gap].evidence, camera, model, xyz=bridged)
    return list(beliefs.values())
