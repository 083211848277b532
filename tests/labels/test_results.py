"""Tracking and estimating never undo a person's decision."""

import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.labels import edits, people
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import LABELS
from poseviewer.labels.results import ResultWriter, store_results
from poseviewer.support.errors import InputError

TWO = {0: 100, 1: 400}


@pytest.fixture(params=["tracking", "estimating"])
def run(request, project, walkers):
    """Run once, and return the function that runs again. An estimate numbers its tracks anew each time."""
    tracking = request.param == "tracking"

    def run(shift=0.0, starts=TWO):
        if shift and not tracking:
            starts = {9 - track: x for track, x in starts.items()}
        poses = walkers(starts, origin=Origin.TRACKED if tracking else Origin.ESTIMATED, shift=shift)
        writer = ResultWriter(project, 0, LABELS if tracking else "auto")
        for start in range(0, 80, 20):
            writer.store(poses.between(start, start + 20), frames=range(start, start + 20))

    run.tracking = tracking
    run()
    return run


def test_points_that_a_person_decided_stay(project, run):
    edits.place(project, 0, 5, 0, {0: (104, 22)})
    edits.accept(project, 0, range(10, 13), 0, [1])
    edits.delete(project, 0, range(20, 21), 0, [2])
    edits.delete(project, 0, range(21, 22), 0)
    edits.set_visibility(project, 0, range(30, 31), 0, [3], Visibility.OUTSIDE)
    edits.set_visibility(project, 0, range(31, 32), 0, [3], Visibility.OCCLUDED)
    edits.mark_done(project, 0, range(40, 41), 0, [4])
    before = project.shown(0)
    run(shift=2)
    after = project.shown(0)

    assert np.array_equal(after.origin, before.origin) and np.array_equal(after.visibility, before.visibility)
    kept = {(int(after.frame[r]), k) for r, k in np.argwhere(~(after.xy[..., 0] == before.xy[..., 0] + 2)).tolist()}
    assert kept == {(5, 0), (10, 1), (11, 1), (12, 1), (20, 2), (30, 3), (31, 3), (40, 4)}
    assert project.shown(0, 21, 22).people == [1]
    assert [person.id for person in project.people(0)] == [0, 1]


def test_reset_lets_a_deleted_point_come_back(project, run):
    edits.delete(project, 0, range(20, 21), 0)
    edits.reset(project, 0, range(20, 21), 0)
    run(shift=2)
    assert project.shown(0, 20, 21).exists.all()
    assert project.shown(0, 20, 21).people == [0, 1]


@pytest.mark.parametrize(
    "decide",
    [
        lambda project: people.swap_people(project, 0, range(10, 70), 0, 1),
        lambda project: people.swap_people(project, 0, range(80), 0, 1),
        lambda project: people.swap_people(project, 0, range(30), 0, 1),
        lambda project: edits.swap_sides(project, 0, range(30, 50), 1),
        lambda project: edits.swap_sides(project, 0, range(30, 50), 0, edits.limb_of(BODY, Joint.LEFT_KNEE)),
        lambda project: people.split_person(project, 0, range(45, 80), 1),
        lambda project: people.delete_person(project, 0, 0),
    ],
    ids=["people", "people throughout", "people at first", "body", "leg", "split", "delete"],
)
def test_swaps_and_changes_of_people_survive(project, run, decide):
    original = project.shown(0)
    decide(project)
    before, names = project.shown(0), project.people(0)
    assert not (np.array_equal(before.xy, original.xy) and np.array_equal(before.person, original.person))
    run(shift=2)
    after = project.shown(0)
    assert np.array_equal(after.person, before.person)
    assert np.array_equal(after.xy, before.xy + np.array([2, 0]))
    assert project.people(0) == names


def test_results_that_already_agree_with_a_swap_are_not_swapped_back(project, walkers):
    right = walkers({0: 100})
    wrong = walkers({0: 100})
    wrong.xy[30:40] = wrong.xy[30:40, BODY.mirror]
    store_results(project, 0, "auto", wrong)
    edits.swap_sides(project, 0, range(30, 40), 0)
    store_results(project, 0, "auto", right)
    assert np.array_equal(project.shown(0).xy, right.xy)


@pytest.mark.parametrize("what", ["people", "sides"])
def test_tracking_one_point_into_the_same_mistake_again_keeps_the_swap(project, walkers, what):
    tracked = walkers(TWO, origin=Origin.TRACKED)
    store_results(project, 0, LABELS, tracked)
    if what == "people":
        people.swap_people(project, 0, range(30, 40), 0, 1)
    else:
        edits.swap_sides(project, 0, range(30, 40), 0)
    before, again = project.read(0), tracked.of_person(0)
    again.origin[:, np.arange(15) != Joint.LEFT_HAND] = Origin.NONE
    store_results(project, 0, LABELS, again, frames=range(80), people=[0], landmarks=[Joint.LEFT_HAND])
    assert np.array_equal(project.read(0).xy, before.xy)


@pytest.mark.parametrize("skeleton", [BODY, COCO17], ids=lambda skeleton: skeleton.name)
def test_notes_about_a_limb_follow_it_through_a_swap(project, skeleton):
    edits.set_skeleton(project, skeleton)
    project.set_note(0, 3, 0, "depths", {"left_hand": "nearer", "left_foot": "farther"})
    edits.swap_sides(project, 0, range(5), 0, edits.limb_of(skeleton, skeleton.index("left_elbow")))
    assert project.note(0, 3, 0, "depths") == {"right_hand": "nearer", "left_foot": "farther"}


def test_merged_tracks_stay_one_person(project, walkers):
    broken = walkers({0: 100})
    broken.person[50:] = 1
    store_results(project, 0, "auto", broken)
    people.merge_people(project, 0, 1, into=0)
    store_results(project, 0, "auto", broken)
    assert (project.shown(0).people, len(project.shown(0)), len(project.people(0))) == ([0], 80, 1)


def test_people_who_are_both_labelled_in_a_frame_are_not_merged(project):
    for person in (0, 1):
        edits.place(project, 0, 9, person, {0: (person, 1)})
    with pytest.raises(InputError, match="frame 9"):
        people.merge_people(project, 0, 1, into=0)
    assert project.read(0).people == [0, 1]


def test_a_first_estimate_finds_people_by_their_labels_and_boxes(project, walkers):
    edits.place(project, 0, 10, 1, {0: (110, 20), 1: (110, 45)})
    project.set_boxes(0, {20: {0: Box(380, 15, 80, 190)}})
    store_results(project, 0, "auto", walkers({0: 100, 1: 400, 2: 700}))
    assert project.read(0, "auto", 0, 1).xy[:, 0, 0].tolist() == [400, 100, 700]


def test_a_later_stretch_continues_the_same_people(project, walkers):
    store_results(project, 0, "auto", walkers(TWO, range(40)))
    store_results(project, 0, "auto", walkers({0: 400, 1: 100}, range(40, 80)))
    assert np.array_equal(project.shown(0).xy, walkers(TWO).xy)


def test_a_deleted_person_returns_once_the_user_draws_their_box(project, walkers):
    store_results(project, 0, "auto", walkers({0: 100}))
    people.delete_person(project, 0, 0)
    project.set_boxes(0, {0: {people.add_person(project, 0): Box(64, 20, 72, 180)}})
    store_results(project, 0, "auto", walkers({0: 100}))
    assert (project.shown(0).people, len(project.shown(0))) == ([1], 80)


def test_a_shorter_track_removes_only_its_own_old_points(project, walkers):
    store_results(project, 0, LABELS, walkers(TWO, origin=Origin.TRACKED))
    shorter = walkers({0: 100}, range(10), Origin.TRACKED)
    store_results(project, 0, LABELS, shorter, frames=range(50), people=[0], landmarks=[5])
    labels = project.read(0)
    gone = [(labels.frame[row], labels.person[row], landmark) for row, landmark in np.argwhere(~labels.exists)]
    assert gone == [(frame, 0, 5) for frame in range(10, 50)]
