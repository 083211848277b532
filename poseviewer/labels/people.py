"""Adding, naming, swapping, merging, splitting and deleting people. Truth is a reference and is left alone."""

from collections.abc import Mapping

import numpy as np

from poseviewer.labels.poses import Origin
from poseviewer.labels.project import IDENTITY_PINS, LABELS, TRUTH, Project, default_name
from poseviewer.labels.rows import NO_POINT, confirmed, exists
from poseviewer.labels.store import END
from poseviewer.support.errors import InputError

HEIGHTS_MM = (300, 3000)
_ALL = range(END)


def next_person(project: Project, video: int) -> int:
    """The number that a new person gets. Those of deleted people are never used again."""
    return 1 + max(project.store.settings(video, "people"), default=-1)


def add_person(project: Project, video: int, name: str | None = None) -> int:
    with project.store.edit("Add a person"):
        person = next_person(project, video)
        project.store.set(video, "people", {"name": name or default_name(person)}, person)
    return person


def rename_person(project: Project, video: int, person: int, name: str) -> None:
    if not name.strip():
        raise InputError("a person needs a name")
    _update(project, video, person, "Rename a person", name=" ".join(name.split()))


def check_height(height_mm: float | None) -> None:
    if height_mm is not None and not HEIGHTS_MM[0] <= height_mm <= HEIGHTS_MM[1]:
        raise InputError(f"a height is in millimetres, from {HEIGHTS_MM[0]} to {HEIGHTS_MM[1]}, not {height_mm}")


def set_height(project: Project, video: int, person: int, height_mm: float | None) -> None:
    check_height(height_mm)
    _update(project, video, person, "Set the height", height_mm=height_mm)


def swap_people(project: Project, video: int, frames: range, first: int, second: int) -> None:
    with project.store.edit("Swap two people"):
        _move(project, video, frames, {first: second, second: first})
        _pin(project, video, frames, [first, second])


def split_person(project: Project, video: int, frames: range, person: int) -> int:
    """Give these frames to a new person, who is returned."""
    with project.store.edit("Split a person"):
        new = add_person(project, video)
        _move(project, video, frames, {person: new})
        _pin(project, video, frames, [new])
    return new


def merge_people(project: Project, video: int, person: int, into: int) -> None:
    """Where both have a point, a decision wins over an automatic point, and otherwise that of `into` stays."""
    if person == into:
        raise InputError("a person cannot be merged into themselves")
    with project.store.edit("Merge two people"):
        labels = project.rows(video)
        theirs = labels.of_person(person)
        theirs = theirs.with_people(np.full(len(theirs), into))
        ours = labels.on(theirs)
        if (clash := (confirmed(ours.points) & confirmed(theirs.points)).any(1)).any():
            names = " and ".join(project.person(video, who).name for who in (person, into))
            raise InputError(
                f"{names} are both labelled in frame {ours.frame[clash][0]}; delete one of the poses first"
            )
        better = confirmed(theirs.points) | (ours.points["origin"] == Origin.NONE)
        # Deleting a duplicate pose before merging must not hide the pose that was kept.
        alone = ~np.isin(ours.keys, project.shown_rows(video).keys)
        np.copyto(ours.points, theirs.points, where=better & (exists(theirs.points) | alone[:, None]))
        _move(project, video, _ALL, {person: into})
        project.put_rows(video, LABELS, ours)
        if project.person(video, into).height_mm is None:
            set_height(project, video, into, project.person(video, person).height_mm)
        project.store.set(video, "people", {"merged_into": into}, person)


def delete_person(project: Project, video: int, person: int) -> None:
    """Where they were is remembered, so that estimating does not bring them back."""
    with project.store.edit(f"Delete {project.person(video, person).name}"):
        _pin(project, video, _ALL, [person])
        for sheet in _sheets(project, video):
            if sheet != f"poses/{IDENTITY_PINS}":
                entries = project.store.get(video, sheet)
                project.store.put(video, sheet, ((frame, who, None) for frame, who, _ in entries if who == person))
        project.store.set(video, "people", {"deleted": True}, person)


def _update(project: Project, video: int, person: int, title: str, **fields: object) -> None:
    with project.store.edit(title):
        project.ensure_people(video, [person])
        stored = project.store.settings(video, "people")[person] | fields
        project.store.set(video, "people", {key: value for key, value in stored.items() if value is not None}, person)


def _sheets(project: Project, video: int) -> list[str]:
    kinds = ("poses/", "notes/", "boxes")
    return [sheet for sheet in project.store.sheets(video) if sheet.startswith(kinds) and sheet != f"poses/{TRUTH}"]


def _move(project: Project, video: int, frames: range, heirs: Mapping[int, int]) -> None:
    """Hand all entries over. One that an heir keeps for themselves stays."""
    for sheet in _sheets(project, video):
        old = {(frame, who): value for frame, who, value in project.store.get(video, sheet, frames.start, frames.stop)}
        moving = {key: value for key, value in old.items() if key[1] in heirs}
        new = dict.fromkeys(moving)
        for (frame, who), value in moving.items():
            if (frame, heirs[who]) in moving or (frame, heirs[who]) not in old:
                new[frame, heirs[who]] = value
        project.store.put(video, sheet, ((*key, value) for key, value in new.items()))
    project.ensure_people(video, heirs.values())


def _pin(project: Project, video: int, frames: range, people: list[int]) -> None:
    pins = project.shown_rows(video, frames.start, frames.stop)
    for method in project.methods(video):
        pins = pins.over(project.shown_rows(video, frames.start, frames.stop, method))
    pins = pins[np.isin(pins.person, people)]
    pins.points[~exists(pins.points)] = NO_POINT
    pins.points["xyz"] = np.nan
    project.put_rows(video, IDENTITY_PINS, pins)
