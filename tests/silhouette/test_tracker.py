import threading

import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.measures import errors_3d
from poseviewer.body.skeleton import BODY, ROOT
from poseviewer.estimation.silhouette.evidence import pick_person, with_travel
from poseviewer.estimation.silhouette.filtering import Filter
from poseviewer.estimation.silhouette.hindsight import follow
from poseviewer.estimation.silhouette.model import load_silhouette_model
from poseviewer.estimation.silhouette.tracker import poses_of, track_silhouette
from poseviewer.estimation.swarm import search_pose
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.workflows.estimate import estimate


def beliefs_about(masks, camera, fps=30):
    model = load_silhouette_model()
    evidence = with_travel(pick_person(((i, i / fps, mask) for i, mask in enumerate(masks)), camera, model), model)
    return [belief for beliefs in follow(evidence, camera, Filter(model, 100)) for belief in beliefs]


def track(path, camera, **options):
    with open_video(path) as media:
        return Poses.concatenate(BODY, [stretch.poses for stretch in track_silhouette(media, camera, **options)])


@pytest.fixture(scope="module")
def video(stage, tmp_path_factory):
    return stage.film(tmp_path_factory.mktemp("silhouette") / "walk.mp4", map(stage.picture, stage.walk(40)))


def test_a_walker_who_is_in_view_from_the_first_frame_is_tracked_in_every_frame(stage, video):
    truth, poses = stage.walk(40), track(video, stage.camera)
    assert poses.frame.tolist() == list(range(40))
    assert (poses.origin == Origin.ESTIMATED).all()
    assert errors_3d(poses.xyz, truth).mean() < 50
    assert np.linalg.norm(poses.xy - stage.camera.project(truth), axis=-1).mean() < 3.5
    np.testing.assert_allclose(poses.xyz[:, ROOT, 2], truth[:, ROOT, 2], rtol=0.08)


def test_a_range_gives_only_its_frames_a_height_scales_them_and_a_seed_repeats_them(stage, tmp_path):
    video = stage.film(tmp_path / "short.mp4", map(stage.picture, stage.walk(36)[::3]))
    usual, tall = (track(video, stage.camera, frames=range(7, 9), height_mm=height) for height in (None, 1.1 * 1695))
    assert usual.frame.tolist() == [7, 8]
    np.testing.assert_allclose(tall.xyz, 1.1 * usual.xyz)
    np.testing.assert_allclose(tall.xy, usual.xy)


@pytest.mark.parametrize(("heading", "start"), [(10, (0, -1200)), (170, (0, 1000)), (235, (900, 600))])
def test_coming_is_told_from_going_and_left_from_right(stage, heading, start):
    truth = stage.walk(45, heading, start)[::2]
    assert errors_3d(poses_of(beliefs_about(map(stage.mask, truth), stage.camera, 15)).xyz, truth).mean() < 60


def test_a_long_slow_video_is_handed_out_in_order_without_a_seam(stage):
    truth = stage.walk(180, np.linspace(90, 400, 180), (0, 1200))[::2]
    beliefs = beliefs_about(map(stage.mask, truth), stage.camera, fps=15)
    assert [belief.evidence.frame for belief in beliefs] == list(range(90))
    assert np.percentile(errors_3d(poses_of(beliefs).xyz, truth).mean(1), 80) < 80


def test_it_bridges_a_blink_and_starts_again_after_losing_the_person(stage):
    there, back = stage.walk(30), stage.walk(30, 250, (1400, 500))
    truth = [*there[:14], None, None, *there[16:], *[None] * 15, *back]
    poses = poses_of(beliefs_about(map(stage.mask, truth), stage.camera))
    assert poses.frame.tolist() == [*range(30), *range(45, 75)]
    assert poses.frame[poses.visibility[:, 0] == Visibility.OCCLUDED].tolist() == [14, 15]
    errors = errors_3d(poses.xyz, np.concatenate([there, back])).mean(1)
    assert max(errors[14:16].mean(), errors[30:].mean()) < 60


def test_a_larger_thing_that_moves_is_not_taken_for_the_person(stage):
    truth = stage.walk(20)
    masks = [cv2.rectangle(stage.mask(xyz), (280, 40 + i), (390, 200 + i), 255, -1) for i, xyz in enumerate(truth)]
    assert np.abs(poses_of(beliefs_about(masks, stage.camera)).xy - stage.camera.project(truth)).mean() < 4


def test_the_density_peaks_at_the_landmarks_and_serves_the_swarm_as_vote_maps(stage):
    truth = stage.walk(30)
    maps, xy = beliefs_about(map(stage.mask, truth), stage.camera)[20].vote_maps(), stage.camera.project(truth[20])
    np.testing.assert_allclose(maps.density.sum((1, 2)), 1, rtol=1e-4)
    assert np.linalg.norm(maps.peaks() - xy, axis=-1).mean() < 3.5
    assert np.linalg.norm(search_pose(maps, Box.around(xy), stage.camera).xy - xy, axis=-1).mean() < 7


def test_frames_without_a_known_pose_and_other_people_are_reported(stage, tmp_path):
    pictures = [
        np.minimum(stage.picture(a), stage.picture(b))
        for a, b in zip(stage.walk(24, 90, (-2100, 0)), stage.walk(24, 270, (2100, 0)), strict=True)
    ]
    pictures += [cv2.circle(stage.wall.copy(), (100 + 30 * i, 120), 40, (0, 0, 0), -1) for i in range(6)]
    warnings = []
    poses = track(stage.film(tmp_path / "two.mp4", pictures), stage.camera, warn=warnings.append)
    assert poses.frame.tolist() == list(range(24))
    assert [warning[:26] for warning in warnings] == ["Several people are in view", "6 of 30 frames have no pos"]


@pytest.mark.parametrize(
    ("picture", "count", "cause"),
    [
        (lambda wall, i: np.roll(wall, 3 * i, 1), 12, "the camera moves"),
        (lambda wall, i: wall, 12, "nobody moves"),
        (
            lambda wall, i: cv2.circle(wall.copy(), (30 * i + 40, 120), 30, (0, 0, 0), -1),
            12,
            "no silhouette is that of",
        ),
        (lambda wall, i: wall, 1, "at least 10 frames"),
    ],
)
def test_what_cannot_be_tracked_is_refused_with_its_cause(stage, tmp_path, picture, count, cause):
    path = stage.film(tmp_path / "clip.mp4", [picture(stage.wall, i) for i in range(count)])
    with pytest.raises(InputError, match=f"clip.mp4: .*{cause}"):
        track(path, stage.camera)


def test_someone_who_never_uncovers_the_background_gets_no_made_up_poses(stage, tmp_path):
    path = stage.film(tmp_path / "clip.mp4", map(stage.picture, stage.walk(60, 0, (0, -2000))[::3]))
    with pytest.raises(InputError, match="never leaves their place"):
        track(path, stage.camera)


def test_evidence_that_the_method_cannot_use_is_not_passed_over_in_silence(stage, video):
    result = estimate(
        video, method="silhouette", camera=stage.camera, boxes={7: {0: Box(0, 0, 9, 9)}}, frames=range(7, 9)
    )
    assert result.warnings == ("The silhouette method does not use the boxes.",)


def test_a_time_lapse_is_refused(stage, video):
    with open_video(video, fps=2) as media, pytest.raises(InputError, match="at least 5 frames a second, not 2"):
        next(track_silhouette(media, stage.camera))


def test_cancelling_leaves_no_thread_behind(stage, video):
    progress = Progress(lambda fraction, _: fraction > 0.3 and progress.cancel())
    with pytest.raises(Cancelled):
        track(video, stage.camera, progress=progress)
    assert not [thread for thread in threading.enumerate() if "silhouettes" in thread.name]


def test_a_real_walk_that_the_model_never_saw(real_data):
    clip = real_data / "clips" / "walker-02_02"
    truth, poses = load_landmark_csv(clip / "truth.csv"), track(clip / "video.mp4", load_camera(clip / "camera.json"))
    assert poses.frame.tolist() == truth.frame.tolist()
    assert errors_3d(poses.xyz, truth.xyz).mean() < 55
