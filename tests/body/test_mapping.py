import numpy as np
import pytest

from poseviewer.body.known_skeletons import KNOWN, MPII, skeleton_from_file
from poseviewer.body.mapping import map_points, missing_landmarks
from poseviewer.body.naming import plain_name
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.remap import to_body
from poseviewer.support.errors import InputError

PLACES = {
    "nose": (0, 12), "eye": (3, 8), "ear": (8, 10), "head": (0, 0), "headtop": (0, 0), "tophead": (0, 0),
    "neck": (0, 25), "upperneck": (0, 20), "thorax": (0, 28), "shoulder": (20, 28), "elbow": (25, 55),
    "wrist": (27, 80), "hip": (10, 80), "knee": (11, 120), "ankle": (12, 160),
}  # fmt: skip


def figure(skeleton):
    parts = (plain_name(name).rpartition("_") for name in skeleton.landmarks)
    return np.array(
        [
            np.multiply(PLACES.get(part, (99, 99)), ({"left": 1, "right": -1}.get(side, 0), 1))
            for side, _, part in parts
        ],
        float,
    )


@pytest.mark.parametrize("skeleton", KNOWN[1:], ids=lambda skeleton: skeleton.name)
def test_common_skeletons_give_the_whole_body(skeleton):
    arm, leg = np.array([(20, 28), (25, 55), (27, 80)]), np.array([(10, 80), (11, 120), (12, 160)])
    body = [(0, 11), (0, 26), (0, 80), *arm * (-1, 1), *arm, *leg * (-1, 1), *leg]
    np.testing.assert_allclose(map_points(figure(skeleton), skeleton), body, atol=2)
    assert not missing_landmarks(skeleton)


@pytest.mark.parametrize("name", ["LBigToe", "Left Big Toe", "big_toe_l", "L.big-toe", "leftbigtoe", "LEFT_BIG_TOE"])
def test_spellings(name):
    assert plain_name(name) == "left_bigtoe"


def test_a_file_s_own_order_gets_the_limbs_of_the_known_skeleton():
    skeleton = skeleton_from_file("File", [name.title() for name in reversed(MPII.landmarks)])
    assert (len(skeleton.limbs), len(skeleton.pairs)) == (len(MPII.limbs), 6)


def test_a_point_made_of_two_is_as_doubtful_as_the_worse():
    poses = Poses.create(COCO17, [0], xy=figure(COCO17), confidence=0.9)
    hip, wrist = COCO17.index("left_hip"), COCO17.index("left_wrist")
    poses.confidence[0, hip], poses.visibility[0, hip], poses.origin[0, hip] = 0.3, Visibility.OCCLUDED, Origin.TRACKED
    poses.xy[0, wrist], poses.visibility[0, wrist] = np.nan, Visibility.OUTSIDE
    poses.xy[0, 3:5], poses.origin[0, 3:5] = np.nan, Origin.NONE
    body = to_body(poses)
    root = 0, Joint.LOWER_SPINE
    assert (body.confidence[root], body.visibility[root], body.origin[root]) == (
        0.3,
        Visibility.OCCLUDED,
        Origin.TRACKED,
    )
    assert (body.skeleton, body.visibility[0, Joint.LEFT_HAND]) == (BODY, Visibility.OUTSIDE)
    assert tuple(body.xy[0, Joint.HEAD]) == PLACES["nose"]


def test_a_skeleton_without_a_trunk_is_refused_with_what_it_lacks():
    with pytest.raises(InputError, match="no head, upper_spine, lower_spine"):
        to_body(Poses.empty(skeleton_from_file("Mouse", ["snout", "tail"])))
