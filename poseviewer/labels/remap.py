"""Poses of one skeleton as poses of another."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from poseviewer.body.mapping import choose_recipes, maps_onto_body, missing_landmarks, recipes
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.labels.poses import Origin, Poses
from poseviewer.support.errors import InputError


def to_body(poses: Poses) -> Poses:
    """The 15 landmarks of the body, from any skeleton that has a trunk."""
    if not maps_onto_body(poses.skeleton):
        raise InputError(
            f"the skeleton does not map onto the body: it has no {', '.join(missing_landmarks(poses.skeleton))}"
        )
    return to_skeleton(poses, BODY)


def to_skeleton(poses: Poses, target: Skeleton, chosen: Mapping[str, str] | None = None) -> Poses:
    """A point that is made from several is as hidden, as unsure and as automatic as the worst of them."""
    if poses.skeleton.landmarks == target.landmarks and not chosen:
        return replace(poses, skeleton=target)
    mapped = Poses.create(target, poses.frame, poses.person, time=poses.time, origin=Origin.NONE)
    placed = np.isfinite(poses.xy[..., 0]) | np.isfinite(poses.xyz[..., 0])
    for landmark, ways in enumerate(recipes(poses.skeleton, target, chosen)):
        choice = choose_recipes(ways, placed)
        # Failing a position, a mark such as "outside" is carried over.
        choice = np.where(choice < 0, choose_recipes(ways, poses.exists), choice)
        for number, way in enumerate(ways):
            rows = np.flatnonzero(choice == number)
            parts, weights = np.ix_(rows, np.fromiter(way, int)), np.array(list(way.values()))
            mapped.xy[rows, landmark] = weights @ poses.xy[parts]
            mapped.xyz[rows, landmark] = weights @ poses.xyz[parts]
            mapped.confidence[rows, landmark] = np.fmin.reduce(poses.confidence[parts], axis=1)
            mapped.visibility[rows, landmark] = poses.visibility[parts].max(1)
            mapped.origin[rows, landmark] = poses.origin[parts].max(1)
    return mapped
