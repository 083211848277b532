"""Bring outside poses into a project: who is who, and what may be written where."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from poseviewer.labels.disputes import differing, dispute
from poseviewer.labels.matching import count_matches, each_once, match_rows, most_shared_points
from poseviewer.labels.people import add_person
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.rows import Rows, confirmed, decided, exists

# Formats round, so points this close are the same point.
_SAME_PLACE_PX = 0.05
# Fewer shared points than this cannot show that two poses are of different people.
_POINTS_THAT_TELL = 3


@dataclass
class Tally:
    """What became of the points that were offered as labels."""

    added: int = 0
    unchanged: int = 0
    replaced: int = 0  # a person's decision, at the user's wish
    disputed: int = 0  # the project's point stays, and the other waits in the review list
    outranked: int = 0  # automatic points where a person has decided


def identify_people(
    project: Project, video: int, theirs: list[int], pieces: Iterable[Rows], names: Mapping[int, str]
) -> dict[int, int]:
    """The project's person for each of theirs: by place, by name, by number if nothing speaks against it, or new."""
    known = {person.id: person for person in project.people(video)}
    guesses = [(p, mine) for p in theirs for mine in known if names.get(p) == known[mine].name]
    guesses += [(p, p) for p in theirs if p in known and (p not in names or not known[p].is_named)]
    matches: Counter[tuple[int, int]] = Counter()
    for rows in pieces if known else ():
        if len(ours := project.shown_rows(video, int(rows.frame[0]), int(rows.frame[-1]) + 1)):
            matches += count_matches(rows, ours)
            guesses = [
                (p, mine)
                for p, mine in guesses
                if most_shared_points(rows.of_person(p), ours.of_person(mine)) < _POINTS_THAT_TELL
            ]
    candidates = [*(pair for pair, _ in matches.most_common()), *guesses]
    people = dict(each_once(candidates))
    for person in theirs:
        if person not in people:
            people[person] = add_person(project, video, names.get(person))
    return people


def identify_in_each_frame(project: Project, video: int, rows: Rows) -> np.ndarray:
    """The project's person for each row of unrelated pictures: by place, or else the lowest free number."""
    ours = project.shown_rows(video, int(rows.frame[0]), int(rows.frame[-1]) + 1)
    people = np.full(len(rows), -1)
    matched, mine = match_rows(rows, ours).T
    people[matched] = ours.person[mine]
    taken = {*zip(ours.frame.tolist(), ours.person.tolist(), strict=True)}
    gone = {person for person, facts in project.store.settings(video, "people").items() if "name" not in facts}
    for row in np.flatnonzero(people < 0).tolist():
        person = 0
        while (int(rows.frame[row]), person) in taken or person in gone:
            person += 1
        people[row] = person
        taken.add((int(rows.frame[row]), person))
    return people


def add_labels(project: Project, video: int, rows: Rows, source: str, tally: Tally, replace: bool = False) -> None:
    """Inside `store.edit`. What a person placed, accepted or deleted stays, unless they ask to `replace` it."""
    merged = project.rows(video, LABELS, int(rows.frame[0]), int(rows.frame[-1]) + 1).on(rows)
    ours, theirs = merged.points, rows.points
    differ = differing(ours, theirs, _SAME_PLACE_PX)
    offered, held = exists(theirs), decided(ours)
    rivals = held & confirmed(theirs) & differ
    tally.unchanged += int((offered & held & ~differ).sum())
    tally.outranked += int((offered & held & differ & ~confirmed(theirs)).sum())
    tally.added += int((offered & ~held).sum())
    if replace:
        tally.replaced += int(rivals.sum())
    else:
        tally.disputed += int(rivals.sum())
        dispute(project, video, rows, rivals, source)
    np.copyto(ours, theirs, where=(offered & ~held) | (rivals & replace))
    project.put_rows(video, LABELS, merged)


def has_labels(project: Project) -> bool:
    return any(project.store.get(video, f"poses/{LABELS}", limit=1) for video in project.videos.ids)
