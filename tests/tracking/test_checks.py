import numpy as np
import pytest

from poseviewer.body.skeleton import BODY, Joint, Skeleton
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.formats.registry import load_poses
from poseviewer.labels.overview import Overview
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import Project
from poseviewer.labels.results import store_results
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.tracking.checks import next_to_label, review
from poseviewer.workflows.sample import sample_video

STANDING = np.array(
    [(0, 0), (0, 40), (0, 130), (-30, 45), (-40, 90), (-45, 135), (30, 45), (40, 90), (45, 135),
     (-18, 130), (-22, 200), (-25, 270), (18, 130), (22, 200), (25, 270)], float,
)  # fmt: skip
KNEES = [Joint.LEFT_KNEE, Joint.RIGHT_KNEE]


@pytest.fixture
def poses():
    frames = np.arange(100)
    return Poses.create(BODY, frames, xy=STANDING + frames[:, None, None], origin=Origin.TRACKED, confidence=0.99)


def summary(poses, **options):
    return [(finding.frame, finding.text) for finding in review(poses, **options)]


def test_true_motion_raises_no_alarm(poses):
    assert review(poses) == []
    for name in ("solo", "crossing"):
        truth = load_landmark_csv(SAMPLE_DATA / name / "truth.csv")
        assert review(truth) == review(truth[truth.frame % 15 == 0]) == []


def test_real_motion_raises_few(real_data):
    tables = [load_landmark_csv(path) for path in (real_data / "clips").glob("parkour-test*/truth.csv")]
    assert sum(len(review(table, fps=25)) for table in tables) <= 3


@pytest.mark.parametrize("frames", [range(40, 41), range(40, 52)])
def test_swapped_knees(poses, frames):
    poses.xy[np.ix_(frames, KNEES)] = poses.xy[np.ix_(frames, KNEES[::-1])]
    (finding,) = review(poses)
    assert (finding.text, finding.frames) == ("left and right knee may be swapped", frames)
    assert finding.landmarks == tuple(KNEES)


def test_a_key_labelled_back_to_front_that_tracking_glides_into(poses):
    poses.origin[::20] = Origin.MANUAL
    share = np.interp(poses.frame, [20, 40, 60], [0, 1, 0])[:, None, None]
    poses.xy[:] += share * (poses.xy[:, BODY.mirror] - poses.xy)
    assert summary(poses) == [(40, "left and right may be swapped on the whole body")]


def test_a_forearm_that_grows(poses):
    poses.xy[30:33, Joint.LEFT_HAND] += STANDING[Joint.LEFT_HAND] - STANDING[Joint.LEFT_ELBOW]
    assert summary(poses) == [(30, "left forearm suddenly twice as long")]


def test_jumps_of_a_point_and_of_a_person(poses):
    poses.xy[10, Joint.RIGHT_FOOT] += (-50, -20)
    poses.xy[70:] += 400
    assert summary(poses) == [
        (70, "the whole pose leaps: this may be another person"),
        (10, "right foot jumps away and back"),
    ]


def test_doubts_are_sorted_by_expected_error_and_can_be_marked_done(poses):
    poses.confidence[10:15, Joint.HEAD] = [0.5, 0.4, 0.3, 0.4, 0.5]
    poses.confidence[60, KNEES], poses.origin[60] = (0.2, 0.1), Origin.ESTIMATED
    poses.confidence[80], poses.origin[80] = 0, Origin.MANUAL
    assert summary(poses) == [(60, "estimate unsure of right knee and left knee"), (12, "tracking unsure of head")]
    assert summary(poses, done={(60, 0)}) == summary(poses)[1:]
    assert summary(poses, limit=1) == summary(poses)[:1]


def test_a_lost_track(poses):
    poses.xy[50:, Joint.HEAD], poses.origin[50:, Joint.HEAD] = np.nan, Origin.NONE
    assert summary(poses) == [(49, "tracking lost head after this frame")]
    suggestion = next_to_label(poses, 100)
    assert (suggestion.landmarks, suggestion.text) == ((Joint.HEAD,), "no position for head")
    assert 50 <= suggestion.frame < 60
    assert next_to_label(poses, 100, done={(suggestion.frame, 0)}) is None
    poses.origin[50, Joint.HEAD], poses.visibility[50, Joint.HEAD] = Origin.MANUAL, Visibility.OUTSIDE
    assert next_to_label(poses, 100) is None


def test_the_middle_of_a_doubtful_stretch_comes_before_a_lone_worse_frame(poses):
    poses.confidence[10, Joint.HEAD] = 0.2
    poses.confidence[50:59, Joint.LEFT_HAND] = 0.4
    poses.confidence[50:59, Joint.LEFT_ELBOW] = 0.45
    assert next_to_label(poses, 100)[:3] == (54, 0, (Joint.LEFT_HAND, Joint.LEFT_ELBOW))


@pytest.mark.parametrize("frames", [[], [3], [3, 4, 5]])
def test_next_to_nothing(frames):
    poses = Poses.create(Skeleton("Dot", ("dot",)), frames, xy=5.0)
    assert review(poses) == []
    assert next_to_label(poses, 6).frame not in frames


def test_a_landmark_that_was_never_seen_makes_no_frame_doubtful(tmp_path):
    walk = load_poses(sample_video().with_name("truth.csv"))[:30]
    poses = Poses.create(walk.skeleton, walk.frame, xy=walk.xy, confidence=0.9, origin=Origin.ESTIMATED)
    poses.confidence[:, 0], poses.confidence[12, 5] = 0, 0
    assert [(found.frames, found.landmarks) for found in review(poses)] == [(range(12, 13), (5,))]
    with Project.create(tmp_path / "walk.pvproj") as project:
        video = project.videos.add(sample_video())
        store_results(project, video, "auto", poses)
        lane = Overview().updated(project, video, 0, 30).lanes[0]
    assert np.flatnonzero(lane.whole.doubts).tolist() == [12]
    assert lane.doubts[:, 0].all()
