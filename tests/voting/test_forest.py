import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, COCO17, Skeleton
from poseviewer.voting.augmentation import Portrait, Variety, draw_evenly, vary
from poseviewer.voting.bending import bend, bones_of, warp
from poseviewer.voting.confidence import Calibration
from poseviewer.voting.forest import hough, trees
from poseviewer.voting.forest.finder import shift_to_mode


@pytest.fixture(scope="module")
def problem():
    """A target that only the difference of two features predicts."""
    descriptors = np.random.default_rng(0).integers(0, 256, (3000, 256), np.uint8)
    targets = np.zeros((3000, 16), np.int8)
    targets[:, 0] = 100 * (descriptors[:, 3] > descriptors[:, 200])
    return descriptors, targets


def walk(nodes, descriptor):
    node = nodes[0]
    while node[-1] >= 0:
        terms = node[: trees.TERMS]
        node = nodes[node[-1] + (terms.astype(np.int16) @ descriptor[terms >> 16].astype(int) > node[-2])]
    return ~node[-1]


def test_a_tree_finds_an_oblique_boundary_and_is_walked_as_numpy_walks_it(problem):
    descriptors, targets = problem
    nodes, leaf = trees.grow_tree(descriptors[:2000], targets[:2000], 20, 0, np.random.default_rng(0))
    found = trees.find_leaves(nodes, np.zeros(1, np.int32), descriptors)[:, 0]
    np.testing.assert_array_equal(found[:2000], leaf)
    np.testing.assert_array_equal(found[2000:2200], [walk(nodes, row) for row in descriptors[2000:2200]])
    assert np.bincount(leaf).min() >= 20
    means = np.bincount(leaf, targets[:2000, 0]) / np.bincount(leaf)
    assert np.mean((means[found[2000:]] > 50) == (targets[2000:, 0] > 50)) > 0.92


def test_joined_trees_number_their_leaves_throughout_and_damage_is_noticed(problem):
    grown = [trees.grow_tree(*problem, 100, 0, np.random.default_rng(seed)) for seed in range(2)]
    nodes, roots = trees.join_trees([nodes for nodes, _ in grown])
    found = trees.find_leaves(nodes, roots, problem[0])
    np.testing.assert_array_equal(found, np.column_stack([grown[0][1], grown[1][1] + grown[0][1].max() + 1]))
    trees.check_trees(nodes, roots, 256, found.max() + 1)
    for column, value in ((-1, 0), (-1, len(nodes)), (0, 256 << 16)):
        damaged = nodes.copy()
        damaged[0, column] = value
        with pytest.raises(ValueError, match="malformed"):
            trees.check_trees(damaged, roots, 256, found.max() + 1)


def test_patches_are_drawn_mostly_near_landmarks():
    patches = np.repeat(np.float32([[0, 0], [60, 0]]), 1000, 0)
    chosen, offsets = hough.choose_patches(patches, patches[:1], 300, np.random.default_rng(0))
    landmark, elsewhere = np.bincount(chosen // 1000)
    assert landmark > 3 * elsewhere
    np.testing.assert_array_equal(offsets[:, 0], -patches[chosen])


def test_leaves_hold_the_offsets_that_they_saw():
    patches = np.random.default_rng(0).uniform(0, 0.2, (40, 2)).astype(np.float32)
    offsets, targets = np.empty((40, 3, 2), np.int8), np.zeros((40, 16), np.int8)
    hough.pack_offsets(patches, np.array([[6, -3], [np.nan, np.nan], [500, 0]], np.float32), offsets)
    hough.fill_targets(offsets, targets)
    near = np.exp(-0.5 * 45 / hough.NEAR**2)
    np.testing.assert_array_equal(offsets[0], [[6, -3], [hough.MISSING] * 2, [hough.FAR, 0]])
    assert targets[0, 0] == int(100 * near) and targets[0, 1] > 0 > targets[0, 2] and not targets[0, 3:].any()

    descriptors = np.zeros((40, 64), np.uint8)
    forest = hough.HoughForest.of_one_tree(descriptors, offsets, patches + 5, np.random.default_rng(0))
    assert forest.labelled.tolist() == [[True, False, True]]
    assert forest.offset[0, ::2].tolist() == [[6, -3], [hough.FAR, 0]]
    assert forest.place.tolist() == [[5, 5, 0]]


def test_mean_shift_finds_the_nearer_mode_in_place_and_size():
    random = np.random.default_rng(0)
    centres = np.repeat([[1, 100, 100, np.log(100), 0.3], [1, 100, 100, np.log(400), 0.6]], 200, 0)
    votes = (centres + random.normal(0, (0, 3, 3, 0.05, 0), centres.shape)).astype(np.float32)
    mode, share = np.array([0, 110, 95, np.log(120), 0], np.float32), np.empty(400, np.float32)
    shift_to_mode(votes, mode, share)
    np.testing.assert_allclose(mode[1:], [100, 100, np.log(100), 0.3], rtol=0.01)
    assert share[:200].min() > 0.3 and not share[200:].any()
    assert mode[0] == pytest.approx(share.sum(), rel=1e-4)


def test_bending_turns_a_limb_with_all_that_hangs_on_it():
    chain = Skeleton("arm", ("a", "b", "c"), ((0, 1), (2, 1), (0, 2)))
    assert bones_of(chain).tolist() == [[0, 1], [0, 2]]
    assert len(bones_of(COCO17)) == 15
    bent = bend(
        np.array([[0.0, 0], [1, 0], [2, 0]]), np.array([[0, 1], [1, 2]]), np.array([np.pi / 2, 0]), np.array([1.0, 2])
    )
    np.testing.assert_allclose(bent, [[0, 0], [0, 1], [0, 3]], atol=1e-9)


STAR = 100 + 60 * np.array([[np.cos(a), np.sin(a)] for a in np.linspace(0, 2 * np.pi, 15, endpoint=False)])


@pytest.mark.parametrize(
    "skeleton", [Skeleton("chain", tuple("abc"), ((0, 1), (1, 2)), ((0, 2),)), Skeleton("dots", tuple("abc"))]
)
def test_varied_copies_keep_their_landmarks_on_the_picture(skeleton):
    xy, image = STAR[::5], np.zeros((200, 200, 3), np.uint8)
    for point in xy:
        cv2.circle(image, np.rint(point).astype(int).tolist(), 5, (255, 255, 255), -1)
    variety = Variety.of(skeleton, xy[None])
    assert len(variety.mirror) == 3 * bool(skeleton.pairs)
    for seed in range(10):
        copy, _ = vary(Portrait(image, xy, xy), variety, np.random.default_rng(seed))
        x, y = np.rint(copy.xy).astype(int).T
        assert copy.image[y, x].mean(1).min() > np.median(copy.image) + 60


def test_poses_are_not_mirrored_when_only_one_side_is_labelled():
    poses = STAR[None].copy()
    poses[:, BODY.index("left_hand")] = np.nan
    assert not len(Variety.of(BODY, poses).mirror)


def test_a_rare_pose_is_drawn_more_often_than_its_share():
    common, rare = (Portrait(np.empty(0), xy, xy) for xy in (STAR, STAR[::-1]))
    drawn = draw_evenly([common] * 99 + [rare], 1000)
    assert 100 < sum(portrait is rare for portrait in drawn) < 500
    assert drawn[0].box == Box.around(STAR)


def test_calibration_gives_chances_that_come_true():
    random = np.random.default_rng(0)
    clues = random.normal(-1, 0.7, (2000, 3, 5))
    chance = 1 / (1 + np.exp(-(clues @ [1.5, 0.5, 0.4, 0.6, 0.1] + [3, 4, 5])))
    right = (random.random(chance.shape) < chance).astype(float)
    right[::3, 1] = np.nan
    assert abs(Calibration.fit(clues, right)(clues) - chance).mean() < 0.02


@pytest.mark.parametrize("missing", range(len(BODY)))
def test_a_missing_landmark_spoils_neither_the_bent_pose_nor_its_picture(missing):
    random, bones = np.random.default_rng(missing), bones_of(BODY)
    xy, image = random.uniform(5, 27, (15, 2)), np.full((32, 32, 3), 200, np.uint8)
    image[:4], image[:, :4] = 0, 0
    xy[missing] = np.nan
    np.testing.assert_allclose(bend(xy, bones, np.zeros(len(bones)), np.ones(len(bones))), xy)
    assert (warp(image, np.eye(2, 3), xy, xy, bones, (32, 32))[8:, 8:] == 200).all()
