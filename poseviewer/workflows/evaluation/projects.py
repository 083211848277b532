"""Evaluating a project's video."""

from dataclasses import replace

import numpy as np

from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.remap import to_skeleton
from poseviewer.workflows.evaluation.pose_errors import PoseErrors, as_reference, compare


def reference_of(project: Project, video: int, layer: str) -> Poses:
    """The truth, or those labels that a person decided on."""
    poses = project.read(video, layer)
    if layer == LABELS:
        decided = np.isin(poses.origin, (Origin.MANUAL, Origin.ACCEPTED))[..., None]
        poses = replace(poses, xy=np.where(decided, poses.xy, np.nan), xyz=np.full_like(poses.xyz, np.nan))
    return as_reference(poses)


def stored_errors(project: Project, video: int, reference: Poses, stills: bool) -> dict[str, PoseErrors]:
    """The errors of the stored results, each over the frames that it spans.

    An estimate in the window uses the labels as evidence, so a video that has labels gets none.
    """
    if len(project.rows(video, LABELS).frame):
        return {}
    errors = {}
    for method in project.methods(video):
        poses = project.read(video, method)
        if len(poses) and to_skeleton(poses[:1], reference.skeleton).exists.any():
            scored = (reference.frame >= poses.frame[0]) & (reference.frame <= poses.frame[-1])
            if scored.any():
                errors[f"{method} (stored)"] = compare(poses, reference, stills)[scored]
    return errors
