import numpy as np
import pytest

from poseviewer.body.skeleton import Skeleton
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Origin, Poses, Visibility

PAIR = Skeleton("pair", ("a", "b"))


def test_rows_are_sorted_and_found_by_frame():
    poses = Poses.create(PAIR, [7, 2, 2], [0, 1, 0], xy=np.arange(12).reshape(3, 2, 2))
    assert (poses.frame.tolist(), poses.person.tolist()) == ([2, 2, 7], [0, 1, 0])
    assert poses.at(2).xy[:, 0, 0].tolist() == [8, 4]
    assert boxes_around(poses)[7] == {0: (0, 1, 2, 2)}


def test_a_mark_without_a_position_exists_but_an_empty_slot_does_not():
    poses = Poses.create(PAIR, [0], visibility=[[Visibility.OUTSIDE, Visibility.VISIBLE]])
    assert poses.origin.tolist() == [[Origin.MANUAL, Origin.NONE]]


def test_time_prefers_the_true_rate_then_stored_times_then_thirty():
    timed = Poses.create(PAIR, [3], time=[9.0])
    assert [timed.seconds(6)[0], timed.seconds()[0], Poses.create(PAIR, [3]).seconds()[0]] == [0.5, 9, 0.1]


def test_a_person_cannot_be_in_a_frame_twice():
    with pytest.raises(ValueError, match="twice"):
        Poses.concatenate(PAIR, [Poses.create(PAIR, [1]), Poses.create(PAIR, [1])])
