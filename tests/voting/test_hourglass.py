import numpy as np
import pytest
from scipy.ndimage import correlate

from poseviewer.body.box import Box
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.voting.confidence import clues, locate, neighbourhoods
from poseviewer.voting.hourglass import layers
from poseviewer.voting.hourglass.crop import CELLS, SIDE, crop_layout, to_cells
from poseviewer.voting.hourglass.learning import NOBODY, Lesson, bells, chances, learn, loss_slope
from poseviewer.voting.hourglass.net import INPUTS, Hourglass
from poseviewer.voting.hourglass.reader import BANDWIDTH, maps_of
from poseviewer.voting.hourglass.tuning import adapted
from poseviewer.workflows.collages import Collages
from poseviewer.workflows.head_start import pretrain


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def test_filtering_and_folding_match_numpy():
    pictures, filters, out = noise(3, 2, 8, 8), noise(3, 25, seed=1), np.ones((3, 2, 8, 8), np.float32)
    layers.add_filtered(pictures, filters, out)
    plain = [correlate(own, w.reshape(1, 5, 5), mode="constant") for own, w in zip(pictures, filters, strict=True)]
    np.testing.assert_allclose(out, 1 + np.array(plain), atol=1e-4)
    coarse, back = np.empty((12, 2, 4, 4), np.float32), np.zeros_like(pictures)
    layers.fold(pictures, coarse)
    layers.add_unfolded(coarse, back)
    np.testing.assert_array_equal(coarse[6], pictures[1, :, 1::2, ::2])
    np.testing.assert_array_equal(back, pictures)


def test_every_matrix_s_gradient_predicts_the_change_of_the_output():
    net, inputs, slope, tape = (
        Hourglass.random(3, np.random.default_rng(0)),
        noise(INPUTS, 2, 8, 8),
        noise(3, 2, 8, 8),
        [],
    )
    net.forward(inputs, tape)
    for number, gradient in enumerate(net.backward(slope, tape)):
        step = 0.01 * gradient / np.linalg.norm(gradient)
        ahead, behind = (
            Hourglass([m + sign * step if k == number else m for k, m in enumerate(net.matrices)]).forward(inputs)[0]
            for sign in (1, -1)
        )
        assert ((ahead - behind) * slope).sum() / 2 == pytest.approx((gradient * step).sum(), rel=0.03)


def test_a_missing_label_teaches_nothing_and_an_empty_picture_teaches_nowhere():
    odds = noise(3, CELLS, CELLS)
    slope = loss_slope(odds, Lesson(odds, np.array([[10.0, 20], [np.nan, np.nan], [NOBODY, NOBODY]])))
    assert slope[0].argmin() == 20 * CELLS + 10
    assert not slope[1].any()
    np.testing.assert_array_equal(slope[2], chances(odds)[2])


def test_a_random_hourglass_learns_to_point_at_a_spot():
    def lesson(number):
        cells = np.random.default_rng(number).uniform(3, 28, (1, 2))
        return Lesson(0.1 * noise(INPUTS, CELLS, CELLS, seed=number) + 9 * bells(cells), cells)

    net = learn(Hourglass.random(1, np.random.default_rng(0)), lesson, 25, 4, 0.03)
    inputs, cells = lesson(999)[:2]
    assert np.divmod(net.forward(inputs[:, None])[0].argmax(), CELLS) == pytest.approx(cells[0, ::-1], abs=1)


@pytest.mark.parametrize("box", [Box(300, 100, 90, 400), Box(-20, 5, 33, 33)])
def test_maps_put_a_landmark_back_where_it_was_between_cells(box):
    xy = box[:2] + np.random.default_rng(0).random((20, 2)) * box[2:]
    to_crop = crop_layout(box)
    maps = maps_of(bells(to_cells(xy * to_crop[0, 0] + to_crop[:, 2])), box, BANDWIDTH)
    np.testing.assert_allclose(maps.peaks(), xy, atol=0.004 * box.longest_side)
    np.testing.assert_allclose(maps.density.sum((1, 2)), 1, atol=0.02)


def test_the_expected_one_of_two_like_peaks_is_taken_but_a_plain_winner_stays():
    near, far, box = bells(np.array([[8.0, 8]] * 2)), bells(np.array([[22.0, 22]] * 2)), Box(0, 0, 70, 70)
    maps = maps_of(near * np.float32([0.3, 0.01])[:, None, None] + 0.7 * far, box, BANDWIDTH)
    expected, strongest = maps_of(near, box, BANDWIDTH).peaks(), maps_of(far, box, BANDWIDTH).peaks()
    np.testing.assert_allclose(locate(maps, neighbourhoods(maps), expected), [expected[0], strongest[1]], atol=0.3)
    np.testing.assert_allclose(locate(maps, neighbourhoods(maps), expected * np.nan), strongest, atol=0.3)


def test_an_empty_map_gives_the_clues_of_the_faintest_one():
    """Else the empty places among the trials would teach that the strongest votes are often wrong."""
    found = []
    for mass in (0, 1e-9):
        maps = maps_of(np.float32(mass) * bells(np.array([[15.0, 15]])), Box(0, 0, 70, 70), BANDWIDTH)
        found.append(clues(maps, neighbourhoods(maps), maps.peaks(), np.array([0])))
    np.testing.assert_allclose(*found, atol=1e-3)


def test_a_head_start_can_be_rebuilt_and_given_other_landmarks():
    net = pretrain(figures=3, rooms=1, steps=1)
    outputs = adapted(net, BODY, COCO17).matrices[-1]
    assert net.outputs == len(BODY)
    np.testing.assert_array_equal(outputs[COCO17.index("left_wrist")], net.matrices[-1][Joint.LEFT_HAND])
    assert not outputs[COCO17.index("left_eye")].any()


def test_a_collage_s_landmarks_lie_on_its_figure():
    collages = Collages.rendered(6, 1)
    pictures = [collages.picture(number) for number in range(20)]
    covered = [
        opacity[round(y), round(x)] > 0
        for *_, xy, _, opacity in pictures
        for x, y in xy
        if 0 <= x < SIDE - 1 and 0 <= y < SIDE - 1
    ]
    assert len(covered) > 200 and np.mean(covered) > 0.97
