import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.skeleton import Skeleton
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video
from poseviewer.support import parallel
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.tracking import stretches
from poseviewer.tracking.propagation import Propagator
from poseviewer.voting.source import Observation
from poseviewer.workflows.propagate import propagate

ARM = Skeleton.from_names("Arm", ["base", "joint", "tip", "end"], [("base", "joint"), ("joint", "tip"), ("tip", "end")])
FRAMES = 21


def arm_at(frame):
    """A chain that sways to and fro, so that a straight line between keys is far off."""
    sway = np.sin(np.pi * frame / 10)
    points = np.cumsum([45 + 2.5 * frame + 30j, *(32 * np.exp(1j * (1.3 - sway * k * 0.13)) for k in (1, 2, 3))])
    return np.column_stack([points.real, points.imag])


TRUTH = np.array([arm_at(frame) for frame in range(FRAMES)])


def picture(frame, bar=False, vanishes=FRAMES):
    noise = np.random.default_rng(0).integers(60, 140, (20, 25, 3), dtype=np.uint8)
    image = cv2.resize(noise, (200, 160), interpolation=cv2.INTER_CUBIC)
    for limb, (a, b) in enumerate(ARM.limbs if frame < vanishes else ()):
        for k, point in enumerate(np.linspace(TRUTH[frame, a], TRUTH[frame, b], 9)):
            colour = (250 - 70 * limb, 30 + 90 * (k % 3), 20 + 110 * limb)
            cv2.circle(image, (16 * point).round().astype(int).tolist(), 16 * 6, colour, -1, cv2.LINE_AA, 4)
    if bar:
        image[:, 84:94] = 200
    return image


def clip(folder, pixel_aspect=1.0, **scene):
    frames = (cv2.resize(picture(f, **scene), None, fx=1 / pixel_aspect, fy=1) for f in range(FRAMES))
    write_video(folder / "arm.mp4", frames, 25, crf=12, pixel_aspect=pixel_aspect)
    return open_video(folder / "arm.mp4")


@pytest.fixture(scope="module")
def propagator(tmp_path_factory):
    with clip(tmp_path_factory.mktemp("arm")) as video:
        yield Propagator(video)


def keys(*frames):
    return Poses.create(ARM, frames, xy=TRUTH[list(frames)])


def errors(poses):
    return np.linalg.norm(poses.xy - TRUTH[poses.frame], axis=-1)[poses.exists]


def frames_of(poses, landmark):
    return poses.frame[poses.exists[:, landmark]].tolist()


def test_between_keys_it_follows_what_a_straight_line_misses(propagator):
    tracked = propagator.propagate(keys(0, 20))
    assert tracked.frame.tolist() == list(range(1, 20))
    assert (tracked.origin == Origin.TRACKED).all()
    assert np.linalg.norm(np.linspace(TRUTH[0], TRUTH[20], FRAMES) - TRUTH, axis=-1).max() > 20
    assert errors(tracked).max() < 2.5
    assert tracked.confidence.min() > 0.6


@pytest.mark.parametrize(
    ("direction", "expected"),
    [
        ("both", [*range(4), *range(5, 16), *range(17, 21)]),
        ("between", range(5, 16)),
        ("forward", [*range(5, 16), *range(17, 21)]),
        ("backward", [*range(4), *range(5, 16)]),
    ],
)
def test_directions(propagator, direction, expected):
    tracked = propagator.propagate(keys(4, 16), direction)
    assert tracked.frame.tolist() == list(expected)
    assert errors(tracked).max() < 4


def test_one_landmark_over_some_frames(propagator):
    tracked = propagator.propagate(keys(0, 10, 20), landmarks=[2], frames=range(7, 13))
    assert frames_of(tracked, 2) == [7, 8, 9, 11, 12]
    assert tracked.exists.sum() == 5


def test_landmarks_labelled_on_different_frames(propagator, monkeypatch):
    monkeypatch.setattr(stretches, "_LONGEST_GROUP", 5)
    labelled = (np.arange(FRAMES)[:, None] + 2 * np.arange(4)) % 8 == 0
    tracked = propagator.propagate(Poses.create(ARM, range(FRAMES), xy=np.where(labelled[..., None], TRUTH, np.nan)))
    assert np.array_equal(tracked.exists, ~labelled)
    assert errors(tracked).max() < 4


def test_a_lone_landmark(propagator):
    dot = Skeleton("Dot", ("dot",))
    tracked = propagator.propagate(Poses.create(dot, [0, 10], xy=TRUTH[[0, 10], 1:2]), "between")
    assert np.linalg.norm(tracked.xy[:, 0] - TRUTH[1:10, 1], axis=-1).max() < 3


def test_outside_marks_stop_a_track_and_other_marks_are_left_alone(propagator):
    labels = keys(0, 6, 12, 20)
    labels.visibility[1:3, 3] = Visibility.OUTSIDE
    labels.xy[1, 1:], labels.visibility[1, 1], labels.origin[1, 2] = np.nan, Visibility.OCCLUDED, Origin.NONE
    tracked = propagator.propagate(labels)
    assert frames_of(tracked, 3) == [*range(1, 6), *range(13, 20)]
    assert 6 not in frames_of(tracked, 1)
    assert 6 in frames_of(tracked, 2)
    assert errors(tracked).max() < 4


def test_a_point_survives_passing_behind_a_bar(tmp_path):
    with clip(tmp_path, bar=True) as video:
        assert (abs(TRUTH[..., 0] - 89) < 5).sum() > 8
        assert errors(Propagator(video).propagate(keys(0, 20))).mean() < 2.5


def test_one_sided_tracking_stops_where_it_is_lost(tmp_path):
    with clip(tmp_path, vanishes=8) as video:
        assert 7 <= Propagator(video).propagate(keys(0)).frame.max() <= 9


def test_a_gap_past_the_reach_is_tracked_from_each_end(propagator, monkeypatch):
    monkeypatch.setattr(stretches, "MAX_REACH", 4)
    assert propagator.propagate(keys(0, 20), "between").frame.tolist() == [1, 2, 3, 4, 16, 17, 18, 19]


def test_non_square_pixels(tmp_path):
    squeezed = (TRUTH + 0.5) / (2, 1) - 0.5
    with clip(tmp_path, pixel_aspect=2.0) as video:
        tracked = Propagator(video).propagate(Poses.create(ARM, [0, 10], xy=squeezed[[0, 10]]), "between")
    assert abs(tracked.xy - squeezed[1:10]).max() < 2.5


def test_a_correction_solves_only_its_neighbours_from_stored_flow(propagator):
    propagator.propagate(keys(0, 5, 15, 20))
    labels, computed = keys(0, 5, 10, 15, 20), propagator.flow.computed
    labels.origin[2, :3], labels.xy[2, 3] = Origin.TRACKED, TRUTH[10, 3] + (3, 0)
    correction = propagator.correct(labels, person=0, frame=10)
    assert propagator.flow.computed == computed
    assert correction.spans == {3: range(6, 15)}
    assert frames_of(correction.poses, 3) == [6, 7, 8, 9, 11, 12, 13, 14]
    assert correction.poses.exists.sum() == 8
    assert 1 < correction.poses.at(9).xy[0, 3, 0] - TRUTH[9, 3, 0] < 4


def test_neither_threads_nor_a_small_cache_change_much(propagator, monkeypatch):
    expected = Propagator(propagator.media).propagate(keys(0, 3), "between")
    monkeypatch.setattr(parallel, "THREADS", 1)
    assert np.array_equal(Propagator(propagator.media).propagate(keys(0, 3), "between").xy, expected.xy)
    small = Propagator(propagator.media, cache_bytes=2**19)
    assert small.propagate(keys(0, 3), "between").xy == pytest.approx(expected.xy, abs=1)
    assert small.flow.cache.nbytes <= 2**19


def test_tv_l1(propagator):
    assert errors(Propagator(propagator.media, "tvl1").propagate(keys(4, 6), "between")).max() < 2


def test_arrows_show_the_move_to_the_next_frame(propagator):
    starts, moves = propagator.arrows(5, Box(30, 10, 120, 120))
    nearest = np.linalg.norm(starts - TRUTH[5, 1], axis=-1).argmin()
    assert moves[nearest] == pytest.approx(TRUTH[6, 1] - TRUTH[5, 1], abs=1)
    assert np.median(abs(moves)) < 0.2
    assert len(propagator.arrows(FRAMES - 1)[0]) == 0


def test_a_detector_carries_points_that_flow_cannot_see_without_its_own_bias(tmp_path):
    class Biased:
        skeleton = ARM

        def observe(self, image, box, strategy=None, pose=None):
            return Observation(None, TRUTH[image[0, 0, 0]] + 3, np.ones(4))

    for frame in range(11):
        cv2.imwrite(str(tmp_path / f"{frame}.png"), np.full((160, 200, 3), frame, np.uint8))
    with open_video(tmp_path) as blank:
        alone, helped = (errors(Propagator(blank, source=s).propagate(keys(0, 10))).mean() for s in (None, Biased()))
    assert helped < alone / 2


def test_cancelling(propagator):
    progress = Progress(lambda fraction, _: fraction > 0.2 and progress.cancel())
    with pytest.raises(Cancelled):
        propagator.propagate(keys(0, 20), progress=progress)


def test_labels_that_cannot_be_used(propagator):
    with pytest.raises(InputError, match="frames 0 to 20, but frame 21 is labelled"):
        propagate(propagator.media, Poses.create(ARM, [21], xy=TRUTH[0]))
    with pytest.raises(InputError, match="no manual or accepted"):
        propagate(propagator.media, Poses.create(ARM, [0], xy=TRUTH[0], origin=Origin.ESTIMATED))
    with pytest.raises(InputError, match="no landmark 'nose'"):
        propagate(propagator.media, keys(0), landmarks=["nose"])


def test_the_command_never_overwrites_its_labels(cli, propagator, tmp_path):
    save_landmark_csv(tmp_path / "keys.csv", keys(0, 3))
    result = cli("propagate", propagator.media.path, "--labels", tmp_path / "keys.csv", "-o", tmp_path / "keys.csv")
    assert result.exit_code and "never overwritten" in result.output


def test_keys_far_outside_the_picture_or_all_in_one_spot(propagator):
    for xy in (TRUTH[[0, 3]] + 1e5, TRUTH[[0, 3]] * 40, np.zeros((2, 4, 2))):
        assert np.isfinite(propagator.propagate(Poses.create(ARM, [0, 3], xy=xy), "between").xy).sum() == 16


def test_the_command_follows_two_people_through_a_crossing(cli, tmp_path):
    truth = load_landmark_csv(SAMPLE_DATA / "crossing" / "truth.csv").between(57, 68)
    labelled = np.isin(truth.frame, (57, 67))
    labels = Poses.create(
        truth.skeleton, truth.frame, truth.person, xy=truth.xy + 200 * ~labelled[:, None, None],
        origin=np.where(labelled, Origin.MANUAL, Origin.ESTIMATED)[:, None], visibility=truth.visibility,
    )  # fmt: skip
    save_landmark_csv(tmp_path / "keys.csv", labels)
    arguments = ("--labels", tmp_path / "keys.csv", "--direction", "between", "-o", tmp_path / "out.csv")
    assert cli("propagate", SAMPLE_DATA / "crossing" / "video.mp4", *arguments).exit_code == 0
    found = load_landmark_csv(tmp_path / "out.csv")
    assert (found.origin == np.where(labelled, Origin.MANUAL, Origin.TRACKED)[:, None]).all()
    assert found.xy[labelled] == pytest.approx(truth.xy[labelled], abs=0.01)
    height = np.ptp(truth.xy[..., 1], axis=1).mean()
    assert np.linalg.norm(found.xy - truth.xy, axis=-1).mean() < 0.03 * height
