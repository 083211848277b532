"""Evaluating a project's video."""

from dataclasses import replace
from typing import Any

import numpy as np

from poseviewer.labels.poses import Poses
from poseviewer.labels.project import LABELS, TRUTH, Project
from poseviewer.labels.remap import to_skeleton
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.workflows.evaluation.pose_errors import PoseErrors, as_reference, compare
from poseviewer.workflows.evaluation.report import Evaluation
from poseviewer.workflows.export import find_video


def evaluate_project(
    project: Project | StrPath, truth: Poses | StrPath | None = None, *, video: int | str | None = None, **options: Any
) -> Evaluation:
    """As `evaluate`, with the project's own model, frame rate, camera and heights, and its stored results beside.

    Without `truth`, the reference is the video's truth, or else the labels that a person placed or accepted.
    """
    from poseviewer.workflows.evaluate import evaluate, read_reference
    from poseviewer.workflows.project_training import stored_model

    if not isinstance(project, Project):
        with Project.open(project, read_only=True) as opened:
            return evaluate_project(opened, truth, video=video, **options)
    facts = project.videos[find_video(project, video)]
    if truth is None:
        truth = reference_of(project, facts.id, TRUTH if TRUTH in project.layers(facts.id) else LABELS)
        if not len(truth):
            raise InputError(f"{facts.name} has neither truth nor labels to compare with", project.path)
    # A method numbers its people anew, so only a lone person's height is known to be theirs.
    people = project.people(facts.id)
    options["height_mm"] = options.get("height_mm") or (people[0].height_mm if len(people) == 1 else None)
    options["camera"] = options.get("camera") or facts.camera
    options["model"] = options.get("model") or stored_model(project)
    with project.videos.open(facts.id) as media:
        reference = read_reference(truth, media)
        result = evaluate(media, reference, **options)
    if frames := options.get("frames"):
        reference = reference.between(frames.start, frames.stop)
    return replace(
        result, poses=result.poses | stored_errors(project, facts.id, reference, options.get("stills", False))
    )


def reference_of(project: Project, video: int, layer: str) -> Poses:
    """The truth, or those labels that a person decided on."""
    poses = project.read(video, layer)
    if layer == LABELS:
        decided = poses.confirmed[..., None]
        poses = replace(poses, xy=np.where(decided, poses.xy, np.nan), xyz=np.full_like(poses.xyz, np.nan))
    return as_reference(poses)


def stored_errors(project: Project, video: int, reference: Poses, stills: bool) -> dict[str, PoseErrors]:
    """The errors of the stored results, each over the frames that it spans.

    An estimate in the window uses the labels as evidence, so a video that has labels gets none.
    """
    if project.store.get(video, f"poses/{LABELS}", limit=1):
        return {}
    errors = {}
    for method in project.methods(video):
        poses = project.read(video, method)
        if len(poses) and to_skeleton(poses[:1], reference.skeleton).exists.any():
            scored = (reference.frame >= poses.frame[0]) & (reference.frame <= poses.frame[-1])
            if scored.any():
                errors[f"{method} (stored)"] = compare(poses, reference, stills)[scored]
    return errors
