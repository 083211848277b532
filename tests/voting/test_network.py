import zipfile

import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates
from scipy.special import expit

from benchmarks.networks import fetch_networks
from poseviewer.body.box import Box
from poseviewer.body.measures import body_height, errors_3d
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.media.opening import open_video
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.voting.combined import Combined
from poseviewer.voting.model import BUILTIN_PATH, Model
from poseviewer.voting.network import Network
from poseviewer.voting.network_files import download_path, read_networks
from poseviewer.voting.network_heat import add_heat
from poseviewer.voting.network_views import View
from poseviewer.voting.source import Observation
from poseviewer.voting.sources import load_source
from poseviewer.voting.votes import maps_over


@pytest.fixture(scope="module")
def folder():
    return fetch_networks() or pytest.skip("the mediapipe wheel, which holds the networks, cannot be downloaded")


@pytest.fixture(scope="module")
def network(folder):
    return Network(folder)


def sample(name, frame):
    with open_video(SAMPLE_DATA / name / "video.mp4") as video:
        return next(video.frames(frame)), load_landmark_csv(SAMPLE_DATA / name / "truth.csv").at(frame)


@pytest.fixture(scope="module")
def waving():
    return sample("solo", 135)


def errors(xy, truth):
    return np.linalg.norm(xy - truth, axis=-1) / body_height(truth)


def write_bundle(path, detector, landmarker):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as bundle:
        bundle.writestr("pose_detector.tflite", detector)
        bundle.writestr("pose_landmarks_detector.tflite", landmarker)
    return path


def test_heat_is_turned_as_an_affine_warp_would():
    heat = np.random.default_rng(0).normal(-6, 5, (12, 16, 3)).astype(np.float32)
    starts, steps = np.array([[-3.3, 1.2], [4.1, -5.6]]), np.array([[0.8, -0.5], [0.5, 0.8]])
    channels, weights, density = np.array([2, 0]), np.array([0.7, 0.3]), np.zeros((2, 20, 24), np.float32)
    add_heat(heat, channels, starts, steps, weights, np.array([1, 1]), density)
    places = (starts[..., None, None] + np.tensordot(steps, np.indices((20, 24))[::-1], 1))[:, ::-1]
    warped = [
        map_coordinates(expit(heat[..., channel]), at, order=1, mode="grid-constant")
        for channel, at in zip(channels, places, strict=True)
    ]
    assert density[1] == pytest.approx(np.tensordot(weights, warped, 1), abs=2e-4)
    assert not density[0].any()


def test_landmarks_maps_and_3d_of_a_figure(network, waving):
    image, truth = waving
    seen = network.observe(image, Box.around(truth.xy[0]))
    assert errors(seen.xy, truth.xy[0]).max() < 0.1
    assert errors(seen.maps.peaks(), seen.xy).max() < 0.025
    assert seen.maps.density.sum((1, 2)) == pytest.approx(seen.confidence, abs=1e-3)
    assert seen.certainty > 0.8
    assert errors_3d(seen.xyz, truth.xyz[0]).mean() < 150


@pytest.mark.parametrize("turns", [1, 2])
def test_someone_lying_or_upside_down(network, waving, turns):
    image, truth = waving
    turn = cv2.getRotationMatrix2D(truth.xy[0, 2].tolist(), 90 * turns, 0.9)
    image, xy = cv2.warpAffine(image, turn, image.shape[1::-1]), truth.xy[0] @ turn[:, :2].T + turn[:, 2]
    for pose in (xy + 10, None):
        seen = network.observe(image, Box.around(xy), pose=pose)
        assert errors(seen.xy, xy).mean() < 0.05
        trunk, in_picture = (points[1, :2] - points[2, :2] for points in (seen.xyz, xy))
        assert trunk @ in_picture > 0.9 * np.linalg.norm(trunk) * np.linalg.norm(in_picture)


def test_a_mirrored_view_keeps_the_persons_own_sides(network, waving):
    image, truth = waving
    view = View(complex(*truth.xy[0, 2]), -0.85j * body_height(truth.xy[0]))
    plain, mirrored = (network._landmarker.glance(image, view._replace(mirrored=m)) for m in (False, True))
    assert np.median(np.linalg.norm(plain.xy - mirrored.xy, axis=-1)) < 0.03 * abs(view.up)
    assert np.median(np.linalg.norm(plain.xyz - mirrored.xyz, axis=-1)) < 80


def test_it_finds_both_people_and_nobody_in_an_empty_picture(network):
    image, truth = sample("crossing", 20)
    found = sorted(network.find_people(image), key=lambda person: person.box.x)
    assert len(found) == 2
    assert all(
        person.box.overlap(box) > 0.6 for person, box in zip(found, sorted(map(Box.around, truth.xy)), strict=True)
    )
    blank = np.full((90, 160, 3), 128, np.uint8)
    assert network.find_people(blank) == []
    assert network.observe(blank, Box(40, 10, 30, 70)).certainty == 0


def test_the_default_is_the_downloaded_bundle_and_else_the_built_in_model(folder, monkeypatch, tmp_path):
    monkeypatch.setattr("poseviewer.voting.network_files.user_cache_path", lambda *_, **__: tmp_path)
    assert isinstance(load_source(), Model)
    bundle = write_bundle(download_path(), *read_networks(folder))
    assert isinstance(load_source(), Network)
    assert read_networks(tmp_path) == read_networks(folder / "pose_detection.tflite")
    bundle.write_bytes(bundle.read_bytes()[:5000])
    with pytest.raises(InputError, match=r"damaged.*poseviewer download"):
        load_source()


def test_files_that_are_not_the_networks(folder, tmp_path):
    detector, landmarker = read_networks(folder)
    with pytest.raises(InputError, match=r"holds no pose_detector\.tflite"):
        load_source(tmp_path)
    with pytest.raises(FileNotFoundError):
        load_source(tmp_path / "gone.task")
    for pair, cause in (
        ((landmarker, detector), "another network"),
        ((b"text", b""), "not a LiteRT"),
        ((detector[:9999], b""), "cut off"),
    ):
        with pytest.raises(InputError, match=rf"odd\.task: .*{cause}"):
            load_source(write_bundle(tmp_path / "odd.task", *pair))
    with pytest.raises(InputError, match="only one"):
        load_source([BUILTIN_PATH, BUILTIN_PATH])


class Fixed:
    """A trained model that always gives the same answer."""

    def __init__(self, skeleton, xy, confidence):
        self.skeleton, self.xy, self.confidence = skeleton, xy, np.broadcast_to(confidence, len(xy))

    def observe(self, image, box, strategy=None):
        return Observation(maps_over(box, np.ones((len(self.xy), 64, 64), np.float32)), self.xy, self.confidence)


def test_combined_sources_blend_where_they_agree_and_else_take_the_surer(network, waving):
    image, truth = waving
    box = Box.around(truth.xy[0])
    alone = network.observe(image, box)
    xy = alone.xy + 4
    xy[Joint.HEAD] += 200
    seen = Combined(network, Fixed(BODY, xy[BODY.mirror], 0.7)).observe(image, box)
    assert seen.xy[Joint.HEAD] == pytest.approx(alone.xy[Joint.HEAD], abs=0.1)
    assert ((seen.xy - alone.xy)[1:] > 0).all() and ((seen.xy - alone.xy)[1:] < 4).all()
    assert seen.confidence[1:].mean() > alone.confidence[1:].mean()


def test_combined_with_a_model_of_another_skeleton(network, waving):
    image, truth = waving
    seen = Combined(network, Fixed(COCO17, np.zeros((17, 2)), 0.1)).observe(image, Box.around(truth.xy[0]))
    assert seen.xy[COCO17.index("nose")].tolist() == [0, 0]
    assert seen.xy[COCO17.index("left_wrist")] == pytest.approx(truth.xy[0, Joint.LEFT_HAND], abs=25)
