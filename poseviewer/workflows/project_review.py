"""The review list of a project's video: what the checks find, and where colleagues disagree."""

from dataclasses import dataclass

import numpy as np

from poseviewer.body.measures import person_size
from poseviewer.labels.edits import DISPUTED
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import Project
from poseviewer.labels.results import DONE
from poseviewer.labels.rows import DELETED
from poseviewer.support.progress import SILENT, Progress
from poseviewer.tracking.checks import Finding, Suggestion, next_to_label, review

# For a disagreement about whether a point is in the picture at all, as a share of the person's height.
_UNMEASURED_ERROR = 0.5
_FRAMES_PER_READ = 2048


@dataclass(frozen=True)
class ReviewItem:
    finding: Finding
    done: bool = False


def review_video(project: Project, video: int, progress: Progress = SILENT) -> list[ReviewItem]:
    """Worst first, and those marked done last."""
    poses, facts = _shown(project, video, progress), project.videos[video]
    done = project.notes(video, DONE)

    def is_done(finding: Finding) -> bool:
        names = {poses.skeleton.landmarks[index] for index in finding.landmarks}
        return names <= set(done.get((finding.frame, finding.person), ()))

    items = [ReviewItem(f, is_done(f)) for f in review(poses, facts.fps, facts.pixel_aspect)] if len(poses) else []
    items += map(ReviewItem, _disputes(project, video, poses))
    return sorted(items, key=lambda item: (item.done, -item.finding.expected_error))


def suggest_next(project: Project, video: int, progress: Progress = SILENT) -> Suggestion | None:
    """The frame that is most worth labelling."""
    return next_to_label(
        _shown(project, video, progress), project.videos[video].frames, set(project.notes(video, DONE))
    )


def _shown(project: Project, video: int, progress: Progress) -> Poses:
    parts = []
    for start in range(0, project.videos[video].frames, _FRAMES_PER_READ):
        progress.check()
        rows = project.shown_rows(video, start, start + _FRAMES_PER_READ)
        # To the checks, a deleted point is one that is known not to be there, and not one that is missing.
        rows.points[rows.points["origin"] == DELETED] = (np.nan, 1, Visibility.OUTSIDE, Origin.MANUAL, np.nan)
        parts.append(rows.to_poses(project.skeleton, project.videos.times(video, rows.frame)))
    return Poses.concatenate(project.skeleton, parts)


def _disputes(project: Project, video: int, poses: Poses) -> list[Finding]:
    findings = []
    for (frame, person), note in project.notes(video, DISPUTED).items():
        ours = poses.at(frame).of_person(person).xy
        ours = ours[0] if len(ours) else np.full((len(poses.skeleton), 2), np.nan)
        for name, rivals in note.items():
            landmark = poses.skeleton.index(name)
            theirs = np.array([rival["xy"] or (np.nan, np.nan) for rival in rivals])
            error = np.linalg.norm(theirs - ours[landmark], axis=1).max() / max(person_size(ours, poses.skeleton), 1)
            text = f"you and {', '.join(rival['source'] for rival in rivals)} disagree on the {name.replace('_', ' ')}"
            expected = float(error) if np.isfinite(error) else _UNMEASURED_ERROR
            findings.append(Finding(frame, person, (landmark,), DISPUTED, text, expected, range(frame, frame + 1)))
    return findings
