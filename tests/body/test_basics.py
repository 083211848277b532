import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.measures import aligned_errors_3d, body_height, errors_3d, person_size
from poseviewer.body.skeleton import BODY, COCO17, Joint, Side, Skeleton
from poseviewer.support.errors import InputError


@pytest.mark.parametrize("skeleton", [BODY, COCO17])
def test_mirroring_swaps_left_and_right(skeleton):
    for index, name in enumerate(skeleton.landmarks):
        twin = name.replace("left", "right") if "left" in name else name.replace("right", "left")
        assert skeleton.landmarks[skeleton.mirror[index]] == twin
        assert (skeleton.sides[index] == Side.LEFT) == name.startswith("left")
    assert Skeleton.from_json(skeleton.to_json()) == skeleton


@pytest.mark.parametrize(
    ("landmarks", "limbs", "cause"),
    [([], [], "at least one"), (["a", "a"], [], "different names"), (["a"], [("a", "b")], "no landmark 'b'")],
)
def test_a_bad_skeleton_is_refused(landmarks, limbs, cause):
    with pytest.raises(InputError, match=cause):
        Skeleton.from_names("mine", landmarks, limbs)


@pytest.mark.parametrize(
    ("distortion", "fisheye"), [((), False), ((-0.27, 0.08, 0.001, -0.002, 0.01), False), ((0.1, 0.02, 0, 0), True)]
)
def test_rays_undo_the_projection(distortion, fisheye):
    camera = Camera(640, 480, 500, 520, 321, 238, distortion, fisheye)
    xyz = np.array([[600, -450, 1000.0], [0, 0, 2000], [np.nan] * 3])
    np.testing.assert_allclose(camera.normalise(camera.project(xyz)), xyz[:, :2] / xyz[:, 2:], atol=1e-6)
    np.testing.assert_allclose(camera.project(xyz)[1], (321, 238))
    assert np.isnan(camera.project(np.array([0, 0, -5.0]))).all()
    assert Camera.from_json(camera.to_json()) == camera


def test_wide_pixels_shorten_the_horizontal_focal_length():
    camera = Camera.typical(720, 576, pixel_aspect=12 / 11)
    assert camera.fy / camera.fx == pytest.approx(12 / 11)
    assert camera.assumed


def test_boxes_ignore_missing_points():
    assert Box.around(np.array([[1, 2], [np.nan, np.nan], [5, 10]])) == (1, 2, 4, 8)
    assert Box.around(np.full((3, 2), np.nan)) is None
    assert Box(0, 0, 2, 2).overlap(Box(1, 0, 2, 2)) == pytest.approx(1 / 3)


def test_height_comes_from_the_trunk_and_whichever_legs_are_there():
    xy = np.full((15, 2), np.nan)
    chain = [Joint.UPPER_SPINE, Joint.LOWER_SPINE, Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_FOOT]
    xy[chain] = [(0, 0), (0, 30), (5, 30), (5, 65), (5, 100)]
    assert body_height(xy) == pytest.approx(111.8)
    xy[Joint.LEFT_KNEE] = np.nan
    assert person_size(xy, BODY) == pytest.approx(np.hypot(5, 100))


def test_3d_errors_ignore_position_and_aligned_ones_also_turn_and_scale():
    truth = np.random.default_rng(0).normal(0, 300, (15, 3))
    truth[0] = np.nan
    np.testing.assert_allclose(errors_3d(truth + 500, truth)[1:], 0, atol=1e-9)
    moved = 1.3 * truth @ Rotation.from_rotvec([0.3, 1, 0]).as_matrix() + 70
    np.testing.assert_allclose(aligned_errors_3d(moved, truth), [np.nan] + [0] * 14, atol=1e-6)
    assert np.nanmean(aligned_errors_3d(truth * (-1, 1, 1), truth)) > 100
