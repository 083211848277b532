"""Labels, predictions or truth from any format into a project, as one step that can be undone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np

from poseviewer.body.ground import estimate_ground
from poseviewer.body.mapping import maps_onto_body, recipes
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.label_file import LabelFile
from poseviewer.formats.matching import check_has_pixels, check_same_size, match_frames, video_key
from poseviewer.formats.registry import load_labels
from poseviewer.formats.text import reading
from poseviewer.labels import edits
from poseviewer.labels.importing import Tally, add_labels, has_labels, identify_in_each_frame, identify_people
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import TRUTH, Project, commit_ranges
from poseviewer.labels.remap import to_body, to_skeleton
from poseviewer.labels.results import ResultWriter
from poseviewer.labels.rows import Rows
from poseviewer.media.images import list_images
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted, listed

Kind = Literal["labels", "predictions", "truth"]


@dataclass
class ImportPlan:
    """What an import would do. Making one changes nothing."""

    source: str
    kind: Kind | None  # None takes each point for what the file says it is
    file: LabelFile  # in the video's frames
    matched_by: str
    strays: list[str]  # pictures with poses that are not among the video's frames
    skeleton: Skeleton  # the project's, afterwards
    landmarks: dict[str, str]  # the project's landmark -> the file's, where the user chose
    unmatched: dict[str, int]  # the file's landmarks that have no place in it, and their points
    beyond_picture: int
    other_video: str  # the video that the file names, if it is not this one

    def describe(self) -> tuple[list[str], list[str]]:
        """What was matched, and what could not be."""
        poses = self.file.poses
        found = [
            f"{counted(len(np.unique(poses.frame)), 'frame')}, matched {self.matched_by}.",
            f"{counted(int(poses.exists.sum()), 'point')} of {counted(len(poses.people), 'person', 'people')}, "
            f"on {len(poses.skeleton)} landmarks.",
            *self.file.notes,
        ]
        problems = []
        if self.other_video:
            problems.append(f"The file names another video: {self.other_video}.")
        if self.strays:
            problems.append(f"Not in this video: {counted(len(self.strays), 'picture')} ({listed(self.strays, 6)}).")
        if self.unmatched:
            points = counted(sum(self.unmatched.values()), "labelled point")
            problems.append(f"No place in the project's skeleton: {listed(self.unmatched, 6)} ({points}).")
        if self.beyond_picture:
            problems.append(f"{counted(self.beyond_picture, 'point')} beyond the picture: is this the right video?")
        return found, problems


@dataclass
class ImportReport:
    matched: list[str]
    problems: list[str]
    labels: Tally = field(default_factory=Tally)
    predictions: int = 0
    truth: int = 0
    layer: str = ""
    new_people: int = 0

    @property
    def summary(self) -> str:
        tally = self.labels
        parts = {
            f"Imported {counted(tally.added, 'label')}.": tally.added,
            f"Imported {counted(self.predictions, 'predicted point')} as “{self.layer}”.": self.predictions,
            f"Imported {counted(self.truth, 'point')} as truth.": self.truth,
            f"Added {counted(self.new_people, 'person', 'people')}.": self.new_people,
            f"The project already had {counted(tally.unchanged, 'point')}.": tally.unchanged,
            f"Replaced {counted(tally.replaced, 'label')} of the project.": tally.replaced,
            f"Kept the project's own point in {counted(tally.disputed, 'place')} where the file's differs; "
            "the file's are in the review list.": tally.disputed,
            f"Labels outrank {counted(tally.outranked, 'tracked point')} of the file.": tally.outranked,
        }
        return " ".join(text for text, count in parts.items() if count) or "There was nothing to import."

    def __str__(self) -> str:
        return "\n".join([*self.matched, *self.problems, self.summary])


def import_labels(
    project: Project,
    video: int,
    path: StrPath,
    kind: Kind | None = None,
    *,
    offset: int = 0,
    landmarks: Mapping[str, str] | None = None,
    replace_labels: bool = False,
    progress: Progress = SILENT,
) -> ImportReport:
    """Without `kind`, the file must say whether it holds labels or predictions.

    `offset` is added to its frame numbers. `landmarks` gives the file's name for landmarks of the project.
    """
    facts = project.videos[video]
    file = load_labels(path, size=(facts.width, facts.height), images=project.videos.path(video))
    with reading(path, "a label file"):
        plan = plan_import(project, video, file, Path(path).name, kind, offset, landmarks)
        return apply_import(project, video, plan, replace_labels=replace_labels, progress=progress)


def plan_import(
    project: Project,
    video: int,
    file: LabelFile,
    source: str,
    kind: Kind | None = None,
    offset: int = 0,
    landmarks: Mapping[str, str] | None = None,
) -> ImportPlan:
    """A project that has no labels yet takes the file's skeleton if its own would lose some."""
    facts, folder = project.videos[video], project.videos.path(video)
    if not file.poses.exists.any():
        raise InputError("it holds no points")
    check_has_pixels(file.poses)
    if kind is None and not file.knows_kind:
        raise InputError("it does not say who placed its points; import it --as labels or --as predictions")
    if kind == "labels" or kind == "predictions":
        file = file.as_kind(kind)
    names = [image.name for image in list_images(folder)] if folder.is_dir() else [folder.name] * (facts.frames == 1)
    file, matched_by, strays = match_frames(file, facts.name, facts.frames, names, offset)
    poses, skeleton, chosen = file.poses, project.skeleton, dict(landmarks or {})
    for ours, theirs in chosen.items():
        if ours not in skeleton.landmarks or theirs not in poses.skeleton.landmarks:
            raise InputError(f"{ours!r} must be a landmark of the project, and {theirs!r} one of the file")
    unmatched = {} if kind == "truth" else _unmatched(poses, skeleton, chosen)
    shown = 2 * len(_unused(poses.skeleton, skeleton, chosen)) <= len(poses.skeleton) or maps_onto_body(poses.skeleton)
    if (unmatched or not shown) and kind != "truth" and not chosen and not has_labels(project):
        skeleton, unmatched = poses.skeleton, {}
    margin = 0.25 * max(facts.width, facts.height)
    x, y = np.moveaxis(poses.xy, -1, 0)
    beyond = (x < -margin) | (y < -margin) | (x > facts.width + margin) | (y > facts.height + margin)
    beyond_picture = 0 if folder.is_dir() else int((beyond & (poses.visibility == Visibility.VISIBLE)).sum())
    if not folder.is_dir():
        check_same_size(file, facts.name, (facts.width, facts.height))
    # CVAT knows a video only by the number of its task.
    named = [name for name in (file.video, *file.videos) if video_key(name) not in ("", "video") and not name.isdigit()]
    elsewhere = named[0] if named and not names and video_key(facts.name) not in map(video_key, named) else ""
    return ImportPlan(source, kind, file, matched_by, strays, skeleton, chosen, unmatched, beyond_picture, elsewhere)


def _unused(source: Skeleton, target: Skeleton, chosen: Mapping[str, str]) -> list[int]:
    """The landmarks of `source` that are not, as they are, one of `target`."""
    kept = {next(iter(ways[0])) for ways in recipes(source, target, chosen) if ways and len(ways[0]) == 1}
    return [landmark for landmark in range(len(source)) if landmark not in kept]


def _unmatched(poses: Poses, skeleton: Skeleton, chosen: Mapping[str, str]) -> dict[str, int]:
    labelled = poses.confirmed.sum(0)
    unused = _unused(poses.skeleton, skeleton, chosen)
    return {poses.skeleton.landmarks[index]: int(labelled[index]) for index in unused if labelled[index]}


def apply_import(
    project: Project,
    video: int,
    plan: ImportPlan,
    *,
    replace_labels: bool = False,
    progress: Progress = SILENT,
) -> ImportReport:
    """As one `whole_step`. Predictions become a layer of results, which are neither protected nor trained on."""
    file, report = plan.file, ImportReport(*plan.describe())
    with project.whole_step(f"Import {plan.source}"):
        project.store.trim_history()
        if plan.kind == "truth":
            store_truth(project, video, file, progress=progress)
            report.truth = int(file.poses.exists.sum())
            return report
        if plan.skeleton != project.skeleton:
            with project.store.edit(""):
                if has_labels(project):
                    raise InputError("the project has been labelled meanwhile; import the file again")
                edits.set_skeleton(project, plan.skeleton)
            report.matched.append(f"The project had no labels, and took the file's skeleton, {plan.skeleton.name}.")
        before, done = len(project.people(video)), 0
        writer = ResultWriter(project, video, f"imported {Path(plan.source).stem}", identified=True)
        for poses in _with_project_people(project, video, plan, progress):
            predicted = poses.origin == Origin.ESTIMATED
            labels = to_skeleton(_only(poses, poses.exists & ~predicted), plan.skeleton, plan.landmarks)
            rows = Rows.from_poses(labels[np.flatnonzero(labels.exists.any(1))])
            for start, stop in commit_ranges(rows.frame):
                with project.store.edit(""):
                    if video not in project.videos or project.skeleton != plan.skeleton:
                        raise InputError("the project's video or skeleton has changed meanwhile; import the file again")
                    add_labels(project, video, rows.between(start, stop), plan.source, report.labels, replace_labels)
            if predicted.any():
                report.layer, report.predictions = writer.layer, report.predictions + int(predicted.sum())
                results = _only(poses, predicted)
                writer.store(to_skeleton(results, plan.skeleton, plan.landmarks) if plan.landmarks else results)
            done += len(poses)
            progress.update(done / len(file.poses), "Importing")
        report.new_people = len(project.people(video)) - before
        progress.check()
    return report


def store_truth(
    project: Project,
    video: int,
    file: LabelFile,
    info: Mapping[str, object] | None = None,
    progress: Progress = SILENT,
) -> None:
    """In place of any earlier truth, since two references must not be mixed."""
    poses, facts = file.poses, dict(info or {})
    if np.isfinite(poses.xyz[..., 0]).any() and maps_onto_body(poses.skeleton):
        facts["ground"] = (file.ground or estimate_ground(to_body(poses).xyz)).to_json()
    with project.whole_step("Import the truth"):
        if TRUTH in project.layers(video):
            project.remove_layer(video, TRUTH)
        project.prepare_layer(video, TRUTH, poses.skeleton, facts)
        project.write(video, TRUTH, poses, progress=progress)


def _with_project_people(project: Project, video: int, plan: ImportPlan, progress: Progress) -> Iterator[Poses]:
    """The file's poses, a piece at a time."""

    def rows_of(piece: Poses) -> Rows:
        progress.check()
        return Rows.from_poses(to_skeleton(piece, plan.skeleton, plan.landmarks))

    file, people = plan.file, {}
    if file.is_tracked:
        people = identify_people(project, video, file.poses.people, map(rows_of, file.poses.pieces()), file.people)
    for piece in file.poses.pieces():
        if file.is_tracked:
            person = np.array([people[number] for number in piece.person.tolist()])
        else:
            person = identify_in_each_frame(project, video, rows_of(piece))
        yield replace(piece, person=person).in_order()


def _only(poses: Poses, points: np.ndarray) -> Poses:
    rows = np.flatnonzero(points.any(1))
    kept, hidden = poses[rows], ~points[rows]
    kept.xy[hidden], kept.xyz[hidden], kept.origin[hidden] = np.nan, np.nan, Origin.NONE
    return kept
