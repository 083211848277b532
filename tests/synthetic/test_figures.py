import numpy as np
import pytest

from poseviewer.body.measures import limb_lengths
from poseviewer.body.skeleton import Joint
from poseviewer.formats.boxes_csv import load_boxes
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.boxes import boxes_around
from poseviewer.labels.poses import Visibility
from poseviewer.media.opening import open_video
from poseviewer.priors.cmu import load_cmu
from poseviewer.priors.prior import load_prior
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.synthetic import training_set
from poseviewer.synthetic.figure import Figure
from poseviewer.synthetic.gait import FLIP, Gait, travel
from poseviewer.synthetic.looks import Look
from poseviewer.synthetic.raster import draw
from poseviewer.synthetic.rig import ANKLE_HEIGHT
from poseviewer.synthetic.training_set import training_pictures
from poseviewer.synthetic.view import View

FEET = [Joint.RIGHT_FOOT, Joint.LEFT_FOOT]


@pytest.fixture(scope="module")
def walk():
    gait = Gait.load()
    return travel(gait.poses(gait.directions(np.arange(90) / 33), 1695), np.pi / 2, (0, 0))


def test_a_walker_goes_the_way_they_face_and_their_standing_foot_stays_on_its_spot(walk):
    x, _, z = (walk[-1] - walk[0])[Joint.LOWER_SPINE] / 3
    assert 1000 < x < 1500
    assert abs(z) < 40
    assert np.percentile(np.linalg.norm(np.diff(walk[:, FEET], axis=0), axis=-1).min(1), 70) < 8
    np.testing.assert_allclose(walk[:, FEET, 1].min(1), ANKLE_HEIGHT, atol=25)


def test_learning_a_gait_recovers_the_one_that_was_walked(walk):
    gait, phase = Gait.load(), np.arange(20) / 20
    learned = Gait.learn([walk * FLIP] * 3, "")
    differences = [
        np.abs(learned.directions(phase + shift) - gait.directions(phase)).max()
        for shift in np.linspace(-0.03, 0.03, 7)
    ]
    assert min(differences) < 0.06
    np.testing.assert_allclose(learned.lengths, gait.lengths)


def test_the_shipped_walk_is_no_copy_of_a_recording(real_data):
    gait = Gait.load()
    poses = gait.poses(gait.directions(np.arange(8) / 8), 1695)
    recorded = np.concatenate(list(load_cmu(real_data / "cmu15").values()))[::2]

    def shape(xyz):
        return np.linalg.norm(xyz[:, [5, 8, 11, 14, 0], None] - xyz[:, None, [2, 4, 7, 10, 13]], axis=-1)

    assert np.abs(shape(recorded)[:, None] - shape(poses)).max((2, 3)).min() > 8


def test_a_figure_covers_its_landmarks_in_any_pose():
    random, examples = np.random.default_rng(0), load_prior().poses
    view = View.looking((0, 0, 4000), (0, 0, 0), (200, 200), 300)
    for pose in examples[:: len(examples) // 5] * FLIP:
        mesh, _ = Figure(Look.random(random)).posed(pose)
        _, covered = draw(mesh, view.projection(), np.full((200, 200), np.inf, np.float32))
        x, y = view.camera.project(view.to_camera(pose)).round().astype(int).T
        assert covered[y, x].all()


def test_training_pictures_follow_their_seed_and_hold_a_whole_person(monkeypatch):
    monkeypatch.setattr(training_set, "_FIGURES_PER_ROOM", 2)
    first, again, other = (list(training_pictures(2, seed, (96, 128), company=1)) for seed in (1, 1, 2))
    for frame, ((image, poses), (same, _), (different, _)) in enumerate(zip(first, again, other, strict=True)):
        assert image.shape == (128, 96, 3)
        assert (image == same).all()
        assert (image != different).mean() > 0.5
        assert (poses.frame.tolist(), poses.people) == ([frame, frame], [0, 1])
        assert (poses.visibility[0] != Visibility.OUTSIDE).all()


@pytest.mark.parametrize(("name", "people"), [("solo", [0]), ("crossing", [0, 1])])
def test_a_samples_files_agree_with_each_other(name, people):
    folder = SAMPLE_DATA / name
    truth, camera = load_landmark_csv(folder / "truth.csv"), load_camera(folder / "camera.json")
    with open_video(folder / "video.mp4") as media:
        assert (media.size(), len(media) * len(people)) == ((camera.width, camera.height), len(truth))
        x, y = (truth.xy[0, Joint.LOWER_SPINE] * 0.8 + truth.xy[0, Joint.UPPER_SPINE] * 0.2).round().astype(int)
        red, _, blue = media[0][y, x].astype(int)
    assert red > blue + 80
    assert truth.people == people
    np.testing.assert_allclose(camera.project(truth.xyz), truth.xy, atol=0.02)
    assert limb_lengths(truth.of_person(0).xyz).std(0).max() < 0.1
    np.testing.assert_allclose(load_boxes(folder / "boxes.csv")[7][0], boxes_around(truth)[7][0], atol=0.1)


def test_whoever_is_behind_at_the_crossing_is_marked_as_occluded():
    truth = load_landmark_csv(SAMPLE_DATA / "crossing" / "truth.csv")
    behind, in_front = truth.of_person(0), truth.of_person(1)
    crossing = np.abs(behind.xy - in_front.xy)[:, Joint.HEAD, 0].argmin()
    assert (behind.visibility[crossing, :3] == Visibility.OCCLUDED).all()
    assert (behind.visibility[0, :2] == Visibility.VISIBLE).all()
    assert (in_front.visibility[:, Joint.HEAD] == Visibility.VISIBLE).all()
