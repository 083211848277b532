"""What a person does to points. Each function is one transaction and, unless a step was entered, one step."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import numpy as np
from numpy.typing import ArrayLike

from poseviewer.body.mapping import recipes
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import IDENTITY_PINS, LABELS, SIDE_PINS, Project
from poseviewer.labels.results import DONE
from poseviewer.labels.rows import DELETED_POINT, NO_POINT, Rows, confirmed, exists, placed
from poseviewer.labels.store import NONE
from poseviewer.support.errors import InputError

# Landmarks by index. None stands for all of them.
Landmarks = Sequence[int] | None
# The note that holds a colleague's points where they disagree with ours: landmark -> [{xy, visibility, source}].
DISPUTED = "disputed"


def place(
    project: Project,
    video: int,
    frame: int,
    person: int,
    positions: Mapping[int, ArrayLike],
    *,
    visibility: Visibility | None = None,
    title: str = "Place a point",
) -> None:
    """Put landmarks at pixels. Without `visibility`, a point that the user marked as occluded stays so."""
    with _editing(project, video, range(frame, frame + 1), person, title) as (labels, _):
        for landmark, xy in positions.items():
            if not np.isfinite(xy).all():
                raise InputError("a point needs a position")
            old = labels[0, landmark]
            hidden = old["visibility"] == Visibility.OCCLUDED and old["origin"] in (Origin.MANUAL, Origin.COPIED)
            labels[0, landmark] = (xy, 1, hidden if visibility is None else visibility, Origin.MANUAL, np.nan)


def paste(project: Project, video: int, frame: int, person: int, points: np.ndarray, title: str = "Paste") -> int:
    """Copy a pose's points (L,) in as a starting guess, around those already confirmed. Returns how many."""
    with _editing(project, video, range(frame, frame + 1), person, title) as (labels, _):
        chosen = exists(points) & ~confirmed(labels[0])
        labels[0, chosen] = points[chosen]
        labels["origin"][0, chosen] = Origin.COPIED
        labels["xyz"][0, chosen] = np.nan
    return int(chosen.sum())


def move_pose(project: Project, video: int, frame: int, person: int, points: np.ndarray, shift: ArrayLike) -> None:
    """Put a pose's points (L,) at a distance from where they were. Those not yet confirmed become starting guesses."""
    with _editing(project, video, range(frame, frame + 1), person, "Move a pose") as (labels, _):
        chosen = placed(points)
        labels[0, chosen] = points[chosen]
        labels["xy"][0, chosen] += shift
        labels["origin"][0, chosen & ~confirmed(points)] = Origin.COPIED
        labels["xyz"][0, chosen] = np.nan


def set_visibility(
    project: Project, video: int, frames: range, person: int, landmarks: Landmarks, visibility: Visibility
) -> None:
    """An outside mark has no position and needs none. The other two apply to points that have one."""
    with _editing(project, video, frames, person, f"Mark as {visibility.name.lower()}") as (labels, shown):
        chosen = _mask(labels, landmarks)
        if visibility == Visibility.OUTSIDE:
            labels[chosen] = (np.nan, 1, visibility, Origin.MANUAL, np.nan)
            return
        labels[chosen & (labels["visibility"] == Visibility.OUTSIDE)] = NO_POINT
        chosen &= placed(shown)
        _confirm(labels, shown, chosen, Origin.MANUAL if len(frames) == 1 else Origin.ACCEPTED)
        labels["visibility"][chosen] = visibility


def accept(project: Project, video: int, frames: range, person: int, landmarks: Landmarks = None) -> int:
    """Make the points that are shown labels: manual in a single frame, accepted in bulk. Returns how many."""
    single = len(frames) == 1
    with _editing(project, video, frames, person, "Confirm" if single else "Accept") as (labels, shown):
        chosen = _mask(labels, landmarks) & exists(shown) & ~confirmed(labels)
        _confirm(labels, shown, chosen, Origin.MANUAL if single else Origin.ACCEPTED)
    return int(chosen.sum())


def delete(project: Project, video: int, frames: range, person: int, landmarks: Landmarks = None) -> None:
    """Remove the points that are shown, and keep tracking and estimating from bringing them back."""
    with _editing(project, video, frames, person, "Delete") as (labels, shown):
        chosen = _mask(labels, landmarks)
        labels[chosen & (exists(shown) & chosen).any(1, keepdims=True)] = DELETED_POINT


def reset(project: Project, video: int, frames: range, person: int, landmarks: Landmarks = None) -> None:
    """Clear tracked and copied points, and lift deletions, swaps and done marks, to leave the next run free."""
    with _editing(project, video, frames, person, "Reset") as (labels, _):
        labels[_mask(labels, landmarks) & ~confirmed(labels)] = NO_POINT
        _note_done(project, video, frames, person, landmarks, False)
        for layer in (IDENTITY_PINS, SIDE_PINS):
            pins = project.rows(video, layer, frames.start, frames.stop).of_person(person)
            pins.points[_mask(pins.points, landmarks)] = NO_POINT
            project.put_rows(video, layer, pins)


def mark_done(
    project: Project, video: int, frames: range, person: int, landmarks: Landmarks = None, done: bool = True
) -> None:
    """Record that these points were reviewed. They stay as they are shown now, whatever is run later."""
    with _editing(project, video, frames, person, "Mark as done" if done else "Mark as not done") as (labels, shown):
        if done:
            np.copyto(labels, shown, where=_mask(labels, landmarks) & exists(shown))
            labels["xyz"][~confirmed(labels)] = np.nan
        else:
            labels[_mask(labels, landmarks) & (labels["origin"] == Origin.ESTIMATED)] = NO_POINT
        _note_done(project, video, frames, person, landmarks, done)


def swap_sides(project: Project, video: int, frames: range, person: int, landmarks: Landmarks = None) -> None:
    """Exchange left and right for these landmarks and their twins, in the labels and in every method's results."""
    skeleton = project.skeleton
    pairs = [pair for pair in skeleton.pairs if landmarks is None or set(pair) & set(landmarks)]
    indices = {index for pair in pairs for index in pair}
    # Notes may name the body's landmarks, whatever the labels' skeleton.
    twin = {
        own.landmarks[a]: own.landmarks[b]
        for own in (BODY, skeleton)
        for a, b in enumerate(_swapped_order(own, skeleton, indices).tolist())
    }
    with project.store.edit("Swap left and right"):
        for layer in (LABELS, *project.methods(video), IDENTITY_PINS):
            own = project.skeleton_of(video, layer)
            order = _swapped_order(own, skeleton, indices)
            rows = project.rows(video, layer, frames.start, frames.stop).of_person(person)
            project.put_rows(video, layer, Rows(rows.frame, rows.person, rows.points[:, order]))
        shown = project.shown_rows(video, frames.start, frames.stop).of_person(person)
        pins = project.rows(video, SIDE_PINS, frames.start, frames.stop).on(shown)
        swapped = sorted(indices)
        pins.points[:, swapped] = shown.points[:, swapped]
        pins.points["xyz"] = np.nan
        project.put_rows(video, SIDE_PINS, pins)
        # Notes that list landmarks, or are keyed by them, follow their points.
        for key in (
            sheet.removeprefix("notes/") for sheet in project.store.sheets(video) if sheet.startswith("notes/")
        ):
            for (frame, who), note in project.notes(video, key, frames.start, frames.stop).items():
                if who == person and (key == DONE or isinstance(note, dict)):
                    project.set_note(video, frame, person, key, _renamed_note(note, {n: twin.get(n, n) for n in note}))


def limb_of(skeleton: Skeleton, landmark: int) -> list[int]:
    """The landmark and those joined to it on its own side: an arm or a leg. Empty for one in the middle."""
    side = skeleton.sides[landmark]
    links = [set(limb) for limb in skeleton.limbs if all(skeleton.sides[end] == side for end in limb)]
    # COCO joins each shoulder to its hip, which would make one limb of an arm and a leg.
    links = [
        link for link in links if not all(any(p in skeleton.landmarks[e] for p in ("shoulder", "hip")) for e in link)
    ]
    limb = {landmark} if side else set()
    while more := {end for link in links if link & limb for end in link} - limb:
        limb |= more
    return sorted(limb)


def set_skeleton(project: Project, skeleton: Skeleton, renamed: Mapping[str, str] | None = None) -> None:
    """Labels keep to their landmark's name, or follow it through `renamed` (old to new). Others are removed."""
    old = project.skeleton.landmarks
    new_name = {name: name for name in old if name not in (renamed or {}).values()} | dict(renamed or {})
    new_name = {before: after for before, after in new_name.items() if after in skeleton.landmarks}
    old_name = {after: before for before, after in new_name.items()}
    sources = [old_name.get(name) for name in skeleton.landmarks]
    with project.store.edit("Change the skeleton"):
        layers = (LABELS, IDENTITY_PINS, SIDE_PINS)
        stored = {(video, layer): project.rows(video, layer) for video in project.videos.ids for layer in layers}
        project.store.set(NONE, "skeleton", skeleton.to_json())
        for (video, layer), rows in stored.items():
            project.put_rows(video, layer, rows.renamed(old, sources))
        for video in project.videos.ids:
            for key in (DONE, DISPUTED):
                for (frame, person), note in project.notes(video, key).items():
                    project.set_note(video, frame, person, key, _renamed_note(note, new_name))


def _note_done(project: Project, video: int, frames: range, person: int, landmarks: Landmarks, done: bool) -> None:
    names = project.skeleton.landmarks
    chosen = set(names) if landmarks is None else {names[index] for index in landmarks}
    notes = project.notes(video, DONE, frames.start, frames.stop)
    for frame in frames if done else [frame for frame, who in notes if who == person]:
        before = set(notes.get((frame, person), ()))
        project.set_note(video, frame, person, DONE, sorted(before | chosen if done else before - chosen) or None)


def _renamed_note(note: list[str] | dict[str, object], new_name: Mapping[str, str]) -> object:
    if isinstance(note, dict):
        return {new_name[name]: value for name, value in note.items() if name in new_name} or None
    return sorted(new_name[name] for name in note if name in new_name) or None


def _swapped_order(own: Skeleton, labelled: Skeleton, swapped: set[int]) -> np.ndarray:
    """The order that swaps those pairs of a layer's own skeleton that stand for swapped landmarks of the labels."""
    if own.landmarks == labelled.landmarks:
        chosen = [index in swapped for index in range(len(own))]
        return np.where(chosen, labelled.mirror, np.arange(len(own)))
    chosen = [any(set(way) <= swapped for way in ways) for ways in recipes(labelled, own)]
    return np.where(np.logical_or(chosen, np.take(chosen, own.mirror)), own.mirror, np.arange(len(own)))


def _mask(points: np.ndarray, landmarks: Landmarks) -> np.ndarray:
    mask = np.zeros(points.shape, bool)
    mask[:, slice(None) if landmarks is None else list(landmarks)] = True
    return mask


def _confirm(labels: np.ndarray, shown: np.ndarray, chosen: np.ndarray, origin: Origin) -> None:
    fresh = chosen & ~confirmed(labels)
    labels[fresh] = shown[fresh]
    labels["origin"][fresh] = origin
    labels["xyz"][fresh] = np.nan
    if origin == Origin.MANUAL:
        labels["confidence"][fresh] = 1


@contextmanager
def _editing(
    project: Project, video: int, frames: range, person: int, title: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the person's labels (frames, L), to be changed in place, and the points that are shown."""
    if frames.start < 0 or frames.stop > project.videos[video].frames:
        raise InputError(f"the video has frames 0 to {project.videos[video].frames - 1}")
    with project.store.edit(title):
        wanted = Rows.blank(np.arange(frames.start, frames.stop), person, 0)
        labels = project.rows(video, LABELS, frames.start, frames.stop).on(wanted)
        yield labels.points, project.shown_rows(video, frames.start, frames.stop).on(wanted).points
        project.put_rows(video, LABELS, labels)
