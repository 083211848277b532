import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.features import fast_hessian, surf
from poseviewer.features.keypoints import inside
from poseviewer.features.sift import Sift
from poseviewer.features.surf import Surf

DETECTORS = [Surf(), Surf(extended=False), Sift()]


@pytest.fixture(scope="module")
def texture():
    noise = np.random.default_rng(0).normal(size=(200, 260)).astype(np.float32)
    layers = sum(sigma * cv2.GaussianBlur(noise, (0, 0), sigma) for sigma in (2, 4, 8))
    return cv2.normalize(layers, None, 0, 255, cv2.NORM_MINMAX).astype(np.uint8)


@pytest.mark.parametrize(("step", "size"), [(1, 9), (1, 21), (2, 15), (4, 9)])
def test_determinants_are_those_of_box_means(texture, step, size):
    table = fast_hessian._split_columns(cv2.integral(texture), step)
    rows, columns = np.array(texture.shape) // step
    plane = np.full((rows, columns), np.inf, np.float32)
    lobes = fast_hessian._filter(size, *table.shape[1:])
    fast_hessian._fill_determinants(plane, table.ravel(), *lobes, size // 2, 0, rows)

    window = texture[(20 - size // 2) * step :, (30 - size // 2) * step :]
    edges = np.rint(fast_hessian._LOBES[:, :4] * size * step / 9).astype(int)
    means = np.array([window[top:bottom, left:right].mean() for left, top, right, bottom in edges])
    dxx, dyy, dxy = (part.sum() for part in np.split(means * fast_hessian._LOBES[:, 4], [3, 6]))
    assert plane[20, 30] == pytest.approx(dxx * dyy - (0.9 * dxy) ** 2, rel=1e-3, abs=0.02)
    assert np.isfinite(plane).sum() == (rows - size + 1) * (columns - size + 1)


def test_a_maximum_is_placed_between_samples():
    layer, row, column = np.ogrid[:5, :9, :9]
    x, y, s = column - 4.3, row - 3.8, layer - 2.2
    bowl = (100 - x**2 - 2 * y**2 - 3 * s**2 + 0.5 * x * y).astype(np.float32)
    assert fast_hessian._find_maxima(bowl, np.float32(50))[:, :3] == pytest.approx(np.array([[4.3, 3.8, 2.2]]), 1e-4)
    assert not len(fast_hessian._find_maxima(bowl, np.float32(101)))


def test_a_blob_is_found_at_its_centre_and_grows_with_it():
    y, x = np.ogrid[:160, :160]
    radii = []
    for sigma in (4, 8):
        blob = 255 * np.exp(-((x - 80.4) ** 2 + (y - 70.7) ** 2) / (2 * sigma**2))
        found = Surf().detect(blob.astype(np.uint8))
        assert found.xy[0] == pytest.approx((80.4, 70.7), abs=0.3)
        radii.append(found.radius[0])
    assert radii[1] / radii[0] == pytest.approx(2, rel=0.15)


@pytest.mark.parametrize("degrees", [0, 40, 135, -100])
def test_orientation_and_descriptor_of_a_ramp(degrees):
    y, x = np.ogrid[-40:41, -40:41]
    turn = np.radians(degrees)
    integral = cv2.integral(np.rint(128 + 2 * (x * np.cos(turn) + y * np.sin(turn))).astype(np.uint8))
    xy, scale, angle = np.full((1, 2), 40, "f"), np.full(1, 2, "f"), np.zeros(1, "f")
    surf._orient(integral, xy, scale, surf._ORIENTATION_WEIGHTS, angle)
    assert angle[0] == pytest.approx(turn, abs=0.02)

    descriptor = np.zeros((1, 64), "f")
    surf._describe(integral, xy, scale, angle, surf._DESCRIPTOR_WEIGHTS, descriptor)
    expected = np.outer(surf._DESCRIPTOR_WEIGHTS.reshape(4, 5, 4, 5).sum((1, 3)), (1, 1, 0, 0)).ravel()
    assert descriptor[0] == pytest.approx(expected / np.linalg.norm(expected), abs=0.02)


@pytest.mark.parametrize("detector", DETECTORS, ids=repr)
@pytest.mark.parametrize(("degrees", "scale"), [(35, 1), (0, 1.4), (-110, 0.8)])
def test_features_match_under_rotation_and_scale(texture, detector, degrees, scale):
    warp = cv2.getRotationMatrix2D((130, 100), degrees, scale)
    before, after = detector.detect(texture), detector.detect(cv2.warpAffine(texture, warp, (260, 200)))
    pairs = cv2.BFMatcher().knnMatch(before.descriptors, after.descriptors, k=2)
    a, b = np.array([(m.queryIdx, m.trainIdx) for m, n in pairs if m.distance < 0.7 * n.distance]).T
    right = np.linalg.norm(before.xy[a] @ warp[:, :2].T + warp[:, 2] - after.xy[b], axis=1) < 3
    assert right.sum() >= 20
    assert right.mean() > 0.85
    assert np.median(after.radius[b] / before.radius[a]) == pytest.approx(scale, rel=0.1)
    # OpenCV turns anticlockwise on screen, and our angles run clockwise.
    assert np.angle(np.exp(1j * (before.angle[a] - after.angle[b])).mean(), deg=True) == pytest.approx(degrees, abs=4)


@pytest.mark.parametrize("detector", [*DETECTORS, Surf(upright=True), Sift(upright=True)], ids=repr)
def test_a_region_holds_the_same_features_as_the_whole(texture, detector):
    region = Box(101.5, 83, 90, 70)
    whole, part = detector.detect(texture), detector.detect(np.dstack([texture] * 3), region)
    expected = whole[inside(whole.xy, region)]
    assert len(part) == len(expected) > 10
    assert part.xy == pytest.approx(expected.xy, abs=1e-3)
    assert part.descriptors == pytest.approx(expected.descriptors, abs=1e-3)
    assert np.linalg.norm(part.descriptors, axis=1) == pytest.approx(1, abs=1e-4)
    assert (np.diff(part.response) <= 0).all()
    assert part.angle.any() != detector.upright


@pytest.mark.parametrize("detector", [*DETECTORS, Sift(upright=True)], ids=repr)
def test_nothing_to_find(texture, detector):
    width = detector.detect(texture).descriptors.shape[1]
    for image, region in (
        (np.zeros((50, 50), np.uint8), None),
        (texture[:3, :2], None),
        (texture, Box(-90, 900, 9, 9)),
    ):
        assert detector.detect(image, region).descriptors.shape == (0, width)


def test_an_integral_image_that_wraps_round_gives_the_same_blobs(texture):
    integral = cv2.integral(texture)
    wrapped = (integral.astype(np.int64) + 2**31 - 10**6).astype(np.int32)
    blobs = [fast_hessian.find_blobs(each, 200, 4, 3, Box(0, 0, 260, 200)) for each in (integral, wrapped)]
    assert np.array_equal(*blobs)
