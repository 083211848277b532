from dataclasses import replace

import cv2
import numpy as np
import pytest

from poseviewer.estimation.silhouette.background import camera_moves, empty_scene
from poseviewer.estimation.silhouette.descriptor import Subspace, signed_distances
from poseviewer.estimation.silhouette.foreground import Foreground
from poseviewer.estimation.silhouette.outline import find_outlines
from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError
from poseviewer.synthetic.meshes import turn_about


def overlap(a, b):
    return ((a > 0) & (b > 0)).sum() / ((a > 0) | (b > 0)).sum()


def wrong_share(scene, stage):
    return (np.abs(scene.astype(int) - stage.wall).max(-1) > 20).mean()


def test_the_scene_is_found_though_the_person_is_in_every_frame_and_mostly_in_one_place(stage):
    walk = stage.walk(48)[::6]
    assert wrong_share(empty_scene([stage.picture(xyz) for xyz in [*[walk[0]] * 30, *walk]]), stage) < 2e-4


def test_the_scene_is_found_behind_someone_who_appears_and_walks_straight_at_the_camera(stage):
    poses = [None, None, *stage.walk(60, 0, (0, -2000))[::2]]
    assert wrong_share(empty_scene([stage.picture(xyz) for xyz in poses]), stage) < 2e-4


def test_shadows_and_a_change_of_exposure_are_not_foreground(stage):
    walk = stage.walk(60)
    picture = stage.picture(walk[30]).astype(float)
    picture[205:230, 100:330] *= 0.7
    mask = Foreground([stage.picture(xyz) for xyz in walk[::3]]).mask((0.8 * picture).astype(np.uint8))
    assert overlap(mask, stage.mask(walk[30])) > 0.9


def test_someone_who_stands_still_does_not_fade_into_the_scene(stage):
    walk = stage.walk(60)
    foreground, standing = Foreground([stage.picture(xyz) for xyz in walk[::3]]), stage.picture(walk[30])
    masks = [foreground.mask(standing) for _ in range(120)]
    assert overlap(masks[-1], stage.mask(walk[30])) > 0.9


@pytest.mark.parametrize(
    ("shift", "moves"),
    [
        (lambda i: (0, 0), False),
        (lambda i: (0.3 * (i % 2), 0), False),
        (lambda i: (1.5 * i, 0), True),
        (lambda i: (3 * np.sin(i), 3 * np.cos(2 * i)), True),
        (lambda i: (5 * (i > 10), 4 * (i > 10)), True),
    ],
    ids=["still", "trembling", "panning", "hand-held", "knocked"],
)
def test_a_moving_camera_is_told_from_a_moving_person(stage, shift, moves):
    frames = [
        cv2.warpAffine(
            stage.picture(xyz), np.column_stack([np.eye(2), shift(i)]), (400, 240), borderMode=cv2.BORDER_REFLECT
        )
        for i, xyz in enumerate(stage.walk(64)[::4])
    ]
    assert (camera_moves(frames).mean() > 0.2) == moves


def test_real_footage_from_a_panning_camera_is_refused_by_name(real_data):
    clip = real_data / "clips" / "sport-paddlers"
    with open_video(clip / "frames" if (clip / "frames").is_dir() else clip / "video.mp4") as media:  # noqa: SIM117
        with pytest.raises(InputError, match="the camera moves"):
            Foreground.of(media, range(len(media)))


def test_signed_distances_are_those_to_the_nearest_pixel_of_the_other_kind(stage):
    mask = stage.mask(stage.walk(9)[8])[50:200:3, 80:170:3].copy()
    pixels = np.argwhere(mask >= 0)
    gaps = np.linalg.norm(pixels[:, None] - pixels, axis=-1)
    nearest = np.where(mask.ravel()[:, None] != mask.ravel(), gaps, np.inf).min(1) - 0.5
    np.testing.assert_allclose(signed_distances(mask).ravel(), np.where(mask.ravel(), -nearest, nearest), rtol=0.1)


def test_principal_components_agree_with_a_singular_value_decomposition():
    samples = np.random.default_rng(0).normal(3, (5, 1, 3, 0.2), (200, 4))
    subspace, centred = Subspace.fit(samples, 2), samples - samples.mean(0)
    axes = np.linalg.svd(centred)[2][:2]
    reduced = subspace.reduce(samples)
    np.testing.assert_allclose(subspace.restore(reduced) - samples.mean(0), centred @ axes.T @ axes, atol=1e-4)
    np.testing.assert_allclose(
        subspace.left_over(samples, reduced), ((centred - centred @ axes.T @ axes) ** 2).sum(1), atol=1e-3
    )


def test_the_descriptor_does_not_depend_on_the_pixels_shape_or_the_place_in_the_picture(stage):
    xyz = stage.walk(40, 90, (-1500, 1000))[36]
    turned = xyz @ turn_about(1, 0.3).T
    masks = [(stage.mask(xyz), stage.camera), (stage.mask(turned), stage.camera)]
    masks.append((cv2.resize(masks[0][0], (300, 240)), replace(stage.camera, width=300, fx=315, cx=149.5)))
    masks.append((stage.mask(stage.walk(40, 90, (-1500, 1000))[28]), stage.camera))
    usual, aside, narrow, other_pose = (
        outline.grids(outline.box[None]) for outline in (next(find_outlines(*pair)) for pair in masks)
    )
    assert max(np.abs(aside - usual).mean(), np.abs(narrow - usual).mean()) < 0.4 * np.abs(other_pose - usual).mean()


def test_a_head_that_broke_off_still_belongs_to_its_body(stage):
    xyz = stage.walk(9)[8]
    whole = stage.mask(xyz)
    broken, neck = whole.copy(), int(stage.camera.project(xyz)[1, 1])
    broken[neck - 7 : neck - 2] = 0
    (expected,), (found,) = (find_outlines(mask, stage.camera) for mask in (whole, broken))
    np.testing.assert_allclose(found.box, expected.box, atol=0.01)
