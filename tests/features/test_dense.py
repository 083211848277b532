import cv2
import numpy as np
import pytest

from poseviewer.features import dense


@pytest.fixture
def crop():
    return cv2.GaussianBlur(np.random.default_rng(0).integers(0, 256, (48, 64, 3), np.uint8), (0, 0), 1)


def test_pooled_edges_match_numpy(crop):
    padded = np.pad(crop, ((1, 1), (1, 1), (0, 0)), "edge")
    energy = np.zeros((12, 16, 8), np.float32)
    dense._pool_edges(*cv2.split(padded), energy)
    padded = padded.astype(float)
    slopes = padded[1:-1, 2:] - padded[1:-1, :-2] + 1j * (padded[2:, 1:-1] - padded[:-2, 1:-1])
    steepest = np.take_along_axis(slopes, (slopes.real**2 + slopes.imag**2).argmax(2)[..., None], 2)
    along = abs((steepest * np.exp(-1j * np.arange(6) * np.pi / 6)).real)
    edge = np.cos(np.pi / 6)
    expected = np.dstack([np.maximum(along - edge * abs(steepest), 0) / (1 - edge), abs(steepest)])
    np.testing.assert_allclose(energy[..., :7], expected.reshape(12, 4, 16, 4, 7).mean((1, 3)), atol=1e-2)


def test_edges_hardly_change_with_contrast_and_never_wrap_around():
    stripes = np.tile((np.arange(64) // 2 % 2 * 255).astype(np.uint8)[None, :, None], (48, 1, 3))
    strong, weak = (dense.channels(image).planes[dense.FINE, 6, 8].astype(int) for image in (stripes, stripes // 3))
    assert strong[0] > 150 and strong[3] == 0
    assert abs(strong[0] - weak[0]) < 8
    assert strong[7] > weak[7]


def test_descriptors_tap_the_planes_and_compare_colours(crop):
    planes = dense.channels(crop).planes
    cells = np.array([[0, 0], [7, 5], [15, 11]], np.int32)
    found = dense.describe(planes, cells).reshape(3, -1, 8).astype(int)
    plane, dx, dy = dense.APPEARANCE.T
    expected = planes[plane, (cells[:, 1:] + dy).clip(0, 11), (cells[:, :1] + dx).clip(0, 15)].astype(int)
    np.testing.assert_array_equal(found[..., :4], expected[..., :4])
    np.testing.assert_array_equal(found[:, 32:], expected[:, 32:])
    np.testing.assert_array_equal(
        found[:, 8:32, 5], np.minimum(3 * abs(expected[:, 8:32, 0] - expected[:, :1, 0]), 255)
    )


def test_own_colours_spread_to_cells_of_the_same_colour():
    crop = np.full((48, 64, 3), (20, 120, 30), np.uint8)
    crop[:, :24] = (200, 30, 30)
    planes, bins = dense.channels(crop)
    on_person = np.zeros((12, 16), np.float32)
    on_person[:10, :6] = 1
    dense.mark_own_colours(planes, bins, on_person)
    assert planes[dense.COLOUR, 11, 2, 3] == int(254 * 60.2 / 74)
    assert planes[dense.COLOUR, 5, 12, 3] == 0


@pytest.mark.parametrize("scale", [1.5, 0.45, 0.11])
def test_a_cut_out_puts_a_spot_where_the_map_says(scale):
    image = np.zeros((600, 800, 3), np.uint8)
    cv2.circle(image, (411, 290), round(5 / scale), (255, 255, 255), -1)
    to_crop = np.array([[scale, 0, 20.3 - 411 * scale], [0, scale, 14.6 - 290 * scale]])
    moments = cv2.moments(dense.cut_out(image, to_crop, (40, 32))[..., 0])
    np.testing.assert_allclose(np.array([moments["m10"], moments["m01"]]) / moments["m00"], (20.3, 14.6), atol=0.1)


@pytest.mark.parametrize("shift", [-5000, 5000])
@pytest.mark.parametrize("side", [1, 300])
def test_a_cut_out_beyond_the_picture_repeats_its_border(shift, side):
    crop = dense.cut_out(np.full((side, side, 3), 7, np.uint8), np.array([[0.1, 0, shift], [0, 0.1, shift]]), (8, 8))
    assert crop.shape == (8, 8, 3) and (crop == 7).all()
