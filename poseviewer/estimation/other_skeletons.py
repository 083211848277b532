"""The body's 3D, handed back to the skeleton that it was made from."""

from dataclasses import replace

import numpy as np

from poseviewer.body.mapping import choose_recipes, recipes
from poseviewer.body.skeleton import BODY
from poseviewer.estimation.conditions import Conditions
from poseviewer.labels.poses import Poses


def with_body(poses: Poses, body: Poses, conditions: Conditions) -> Poses:
    """The same rows with 3D for the landmarks that the body was made from.

    Those that only share in one of the body's, as ears do in the head, lie on their own rays at its depth.
    The rest, such as eyes and toes, have no 3D.
    """
    if poses.skeleton.landmarks == BODY.landmarks:
        return body
    xyz, placed = np.full(poses.xyz.shape, np.nan), np.isfinite(poses.xy[..., 0])
    rays = np.insert(conditions.rays(poses.frame, poses.xy), 2, 1, axis=-1)
    ways_to = recipes(poses.skeleton)
    for landmark, ways in enumerate(ways_to):
        choice = choose_recipes(ways, placed)
        for number, way in enumerate(ways):
            rows = np.flatnonzero(choice == number)
            parts = np.ix_(rows, np.fromiter(way, int))
            xyz[parts] = rays[parts] * body.xyz[rows, landmark, None, 2:]
    for landmark, ways in enumerate(ways_to):
        if ways and len(ways[0]) == 1:
            xyz[:, next(iter(ways[0]))] = body.xyz[:, landmark]
    return replace(poses, xyz=xyz)
