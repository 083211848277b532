"""Bring a colleague's work into a project, without losing anything of either."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from poseviewer.labels import edits
from poseviewer.labels.disputes import add_rivals, differing, dispute
from poseviewer.labels.matching import count_matches, each_once, most_shared_points, pose_sizes
from poseviewer.labels.people import add_person, set_height
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import IDENTITY_PINS, LABELS, SIDE_PINS, TRUTH, Project
from poseviewer.labels.rows import Rows, confirmed, decided, placed
from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath
from poseviewer.support.progress import SILENT, Progress
from poseviewer.support.wording import counted

# Two clicks this close, as a share of the person's size, mean the same place.
_AGREEMENT = 0.01
# People who were labelled in different frames are compared across a gap of at most this.
_REACH_FRAMES = 15


@dataclass
class MergeReport:
    new_videos: list[str] = field(default_factory=list)
    new_people: int = 0
    points: int = 0
    disagreements: int = 0

    def __str__(self) -> str:
        counts = {
            counted(len(self.new_videos), "video"): len(self.new_videos),
            counted(self.new_people, "new person", "new people"): self.new_people,
            counted(self.points, "labelled point"): self.points,
        }
        parts = [text for text, count in counts.items() if count]
        merged = f"Merged {', '.join(parts)}." if parts else "The other project has no new labels."
        disputed = f" Points that disagree, now in the review list: {self.disagreements:,}."
        return merged + disputed * bool(self.disagreements)


def merge_project(project: Project, path: StrPath, progress: Progress = SILENT) -> MergeReport:
    """All or nothing, as one step. The other file is only read."""
    report = MergeReport()
    with Project.open(path, read_only=True) as other, project.store.edit(f"Merge {other.path.name}"):
        if other.path.samefile(project.path):
            raise InputError("this is the open project itself", path)
        if unknown := [name for name in other.skeleton.landmarks if name not in project.skeleton.landmarks]:
            raise InputError(f"its skeleton has landmarks that this project's lacks: {', '.join(unknown)}", path)
        for theirs in progress.track(other.videos, len(other.videos), "Merging"):
            video = project.videos.with_fingerprint(theirs.fingerprint)
            if video is None:
                facts, times = other.store.setting(theirs.id, "video"), other.videos.stored_times(theirs.id)
                video = project.videos.register(facts, times, other.videos.path(theirs.id))
                report.new_videos.append(theirs.name)
            _VideoMerge(project, video, other, theirs.id, report).run()
    return report


def resolve_dispute(project: Project, video: int, frame: int, person: int, landmark: int, take: int | None) -> None:
    """Keep our point, or take one of the colleagues' (by its place in the note). The others are dropped."""
    with project.store.edit("Keep this point" if take is None else "Take the colleague's point"):
        note = project.note(video, frame, person, edits.DISPUTED) or {}
        rivals = note.pop(project.skeleton.landmarks[landmark], None)
        if rivals and take is not None:
            visibility = Visibility[rivals[take]["visibility"].upper()]
            if rivals[take]["xy"] is None:
                edits.set_visibility(project, video, range(frame, frame + 1), person, [landmark], Visibility.OUTSIDE)
            else:
                edits.place(project, video, frame, person, {landmark: rivals[take]["xy"]}, visibility=visibility)
        project.set_note(video, frame, person, edits.DISPUTED, note or None)


class _VideoMerge:
    def __init__(self, project: Project, video: int, other: Project, their_video: int, report: MergeReport) -> None:
        self.project, self.video, self.other, self.their_video, self.report = project, video, other, their_video, report
        self.people: dict[int, int] = {}

    def run(self) -> None:
        project, video, other = self.project, self.video, self.other
        for sheet in ("fps", "camera", "ground"):
            if project.store.setting(video, sheet) is None:
                project.store.set(video, sheet, other.store.setting(self.their_video, sheet))
        self._match_people()
        for sheet in other.store.sheets(self.their_video):
            if sheet == "boxes" or (sheet.startswith("notes/") and sheet != f"notes/{edits.DISPUTED}"):
                ours = {(frame, person) for frame, person, _ in project.store.get(video, sheet)}
                theirs = [(f, self.people.get(p), value) for f, p, value in other.store.get(self.their_video, sheet)]
                project.store.put(
                    video, sheet, ((f, p, v) for f, p, v in theirs if p is not None and (f, p) not in ours)
                )
        for layer in (*other.layers(self.their_video)[1:], IDENTITY_PINS, SIDE_PINS):
            self._fill_gaps(layer)
        self._merge_labels()
        for (frame, person), rivals in other.notes(self.their_video, edits.DISPUTED).items():
            if person in self.people:
                self.report.disagreements += add_rivals(project, video, frame, self.people[person], rivals)

    def _their_rows(self, layer: str) -> Rows:
        rows = self.other.rows(self.their_video, layer)
        source, target = self.other.skeleton_of(self.their_video, layer), self.project.skeleton_of(self.video, layer)
        rows = rows.renamed(source.landmarks, target.landmarks)
        if layer == TRUTH:
            return rows
        return rows.with_people(np.array([self.people.get(person, -1) for person in rows.person.tolist()], np.int64))

    def _match_people(self) -> None:
        project, video, other = self.project, self.video, self.other
        ours, theirs = project.shown_rows(video), other.shown_rows(self.their_video)
        theirs = theirs.renamed(other.skeleton.landmarks, project.skeleton.landmarks)
        ours, theirs = (rows[np.flatnonzero(placed(rows.points).any(1))] for rows in (ours, theirs))
        our_people, their_people = project.people(video), other.people(self.their_video)

        def never_together(mine: int, person: int) -> bool:
            return not most_shared_points(ours.of_person(mine), theirs.of_person(person))

        # In order of trust: the same place in the same frame, in nearby frames, the same name, the only person.
        candidates = [pair for pair, _ in count_matches(theirs, ours).most_common()]
        candidates += [pair for pair, _ in _count_nearby_matches(theirs, ours).most_common()]
        alone = len(our_people) == len(their_people) == 1
        candidates += [
            (person.id, mine.id)
            for person in their_people
            for mine in our_people
            if (person.is_named and person.name == mine.name) or (alone and never_together(mine.id, person.id))
        ]
        self.people = dict(each_once(candidates))
        for each in their_people:
            if each.id not in self.people:
                self.people[each.id] = add_person(project, video, each.name if each.is_named else None)
                self.report.new_people += 1
            if each.height_mm and project.person(video, self.people[each.id]).height_mm is None:
                set_height(project, video, self.people[each.id], each.height_mm)

    def _fill_gaps(self, layer: str) -> None:
        project, video, sheet = self.project, self.video, f"layer/{layer}"
        if project.store.setting(video, sheet) is None:
            project.store.set(video, sheet, self.other.store.setting(self.their_video, sheet))
        theirs = self._their_rows(layer)
        project.put_rows(video, layer, theirs[~np.isin(theirs.keys, project.rows(video, layer).keys)])

    def _merge_labels(self) -> None:
        project, video = self.project, self.video
        rows = self._their_rows(LABELS)
        merged = project.rows(video).on(rows)
        ours, theirs = merged.points, rows.points
        differ = differing(ours, theirs, _AGREEMENT * pose_sizes(ours["xy"])[:, None])
        rivals = decided(ours) & confirmed(theirs) & differ
        self.report.disagreements += dispute(project, video, rows, rivals, self.other.path.stem)
        taken = (decided(theirs) & ~decided(ours)) | (ours["origin"] == Origin.NONE)
        self.report.points += int((taken & confirmed(theirs)).sum())
        np.copyto(ours, theirs, where=taken)
        project.put_rows(video, LABELS, merged)


def _count_nearby_matches(theirs: Rows, ours: Rows) -> Counter[tuple[int, int]]:
    """As `count_matches`, with each of their frames that we lack moved to the nearest that we have."""
    frames = np.unique(ours.frame)
    if not len(frames):
        return Counter()
    theirs = theirs[~np.isin(theirs.frame, frames)]
    nearest = frames[np.searchsorted((frames[1:] + frames[:-1]) / 2, theirs.frame)]
    return count_matches(
        Rows(nearest, theirs.person, theirs.points)[abs(nearest - theirs.frame) <= _REACH_FRAMES], ours
    )
