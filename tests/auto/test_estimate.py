from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from poseviewer.body.measures import errors_3d, limb_lengths
from poseviewer.body.skeleton import BODY, COCO17, ROOT, Joint, Skeleton
from poseviewer.estimation.auto import lifting
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.labels import edits, spool
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.remap import to_skeleton
from poseviewer.labels.results import store_results
from poseviewer.labels.starting import open_project
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Progress
from poseviewer.workflows import chapters
from poseviewer.workflows.correct import refit_around
from poseviewer.workflows.estimate import estimate
from poseviewer.workflows.lift import lift
from poseviewer.workflows.result import Unfinished
from poseviewer.workflows.room import camera_is_still
from poseviewer.workflows.sightings import Sightings

SOLO = SAMPLE_DATA / "solo"
VIDEO = SOLO / "video.mp4"


@pytest.fixture(scope="module")
def detections():
    truth = load_landmark_csv(SOLO / "truth.csv").between(0, 100)
    shaken = truth.xy + np.random.default_rng(0).normal(0, 3, truth.xy.shape)
    return Poses.create(BODY, truth.frame, xy=shaken, confidence=0.9, origin=Origin.ESTIMATED)


@pytest.mark.parametrize("method", ["auto", "pso", "geometric", "taylor"])
def test_every_method_honours_a_label(detections, solo, camera, method):
    xy = np.full((1, 15, 2), np.nan)
    xy[0, Joint.LEFT_HAND] = solo.xy[11, Joint.LEFT_HAND] + 15
    label, steps, stretches = Poses.create(BODY, [11], 7, xy=xy), [], []
    poses = estimate(
        VIDEO,
        detections=detections,
        labels=label,
        camera=camera,
        method=method,
        frames=range(10, 13),
        on_poses=stretches.append,
        on_search=lambda frame, person, step: steps.append(frame),
    ).poses
    assert poses.frame.tolist() == np.concatenate([part.frame for part in stretches]).tolist() == [10, 11, 12]
    assert np.array_equal(poses.xy[1, Joint.LEFT_HAND], xy[0, Joint.LEFT_HAND])
    assert np.argwhere(poses.origin == Origin.MANUAL).tolist() == [[1, Joint.LEFT_HAND]]
    assert errors_3d(poses.xyz, solo.xyz[10:13]).mean() < 200
    assert set(steps) == ({10, 11, 12} if method == "pso" else set())


def test_a_cancelled_run_keeps_what_it_has_seen(detections):
    progress, stretches = Progress(), []

    def keep(poses):
        stretches.append(poses.frame)
        progress.cancel()

    with pytest.raises(Unfinished) as stopped:
        estimate(VIDEO, detections=detections, on_poses=keep, progress=progress)
    kept = stopped.value.finish().poses
    assert len(stretches) == 2
    assert 48 < len(kept) < 100
    assert np.concatenate(stretches).tolist() == kept.frame.tolist() == list(range(len(kept)))


def test_what_cannot_be_a_person_is_dropped(detections):
    person = detections.between(0, 40)
    heap = np.random.default_rng(3).uniform((100, 100), (300, 500), (15, 2))
    ghosts = [replace(person, xy=np.tile(heap, (40, 1, 1))), replace(person[:2], person=np.ones(2, int))]
    everyone = Poses.concatenate(BODY, [*ghosts, replace(person, person=np.full(40, 2))])
    poses = estimate(VIDEO, detections=everyone, frames=range(50)).poses
    assert (poses.people, poses.frame.tolist()) == ([0], list(range(40)))
    assert np.abs(poses.xy - person.xy).mean() < 5


def test_someone_who_is_seen_badly_is_kept_if_they_travel(detections):
    still = np.tile(detections.xy[0], (30, 1, 1))
    still += np.random.default_rng(0).normal(0, 0.1 * np.ptp(still[0, :, 1]), (15, 2))
    moving = still + np.arange(30)[:, None, None] * (8, 0)
    kept = [estimate(VIDEO, detections=replace(detections[:30], xy=xy), frames=range(30)) for xy in (still, moving)]
    assert [len(result.poses) for result in kept] == [0, 30]


def test_stills_keep_the_points_that_were_seen(detections):
    few = detections[:3]
    few = replace(few, xy=few.xy + np.random.default_rng(0).normal(0, 15, few.xy.shape))
    poses = estimate(VIDEO, detections=few, frames=range(3), stills=True).poses
    np.testing.assert_allclose(poses.xy, few.xy, atol=1)
    assert np.isfinite(poses.xyz).all()


def test_other_skeletons_keep_their_landmarks(detections):
    few = detections.between(0, 10)
    coco = estimate(VIDEO, detections=to_skeleton(few, COCO17), frames=range(10))
    assert coco.poses.skeleton == COCO17
    assert np.array_equal(coco.poses.xyz[:, COCO17.index("left_wrist")], coco.body.xyz[:, Joint.LEFT_HAND])
    mouse = Poses.create(Skeleton("Mouse", ("snout", "ear", "tail")), few.frame, xy=few.xy[:, :3], confidence=0.9)
    for method in ("auto", "pso"):
        result = estimate(VIDEO, detections=mouse, frames=range(10), method=method)
        assert np.abs(result.poses.xy - mouse.xy).mean() < 5
        assert (result.body, result.ground) == (None, None)
        assert "2D only" in result.warnings[0]


def test_images_of_different_sizes_are_stills_with_their_own_cameras(solo, tmp_path):
    for frame, shrink in enumerate((1, 2)):
        cv2.imwrite(str(tmp_path / f"{frame}.png"), np.zeros((720 // shrink, 1280 // shrink), np.uint8))
    twice = Poses.create(BODY, [0, 1], xy=[solo.xy[0], (solo.xy[0] - 0.5) / 2], confidence=0.9)
    result = estimate(tmp_path, detections=twice)
    assert result.stills
    assert result.poses.xyz[0] == pytest.approx(result.poses.xyz[1], abs=2)


def test_a_correction_in_a_project_is_refitted_in_its_own_step(detections, tmp_path):
    (tmp_path / "video.mp4").write_bytes(VIDEO.read_bytes())
    result = estimate(VIDEO, detections=detections, frames=range(50))
    project, video = open_project(tmp_path / "video.mp4")
    with project:
        store_results(project, video, "auto", result.poses, info=result.info)
        before, place = project.read(video, "auto"), result.poses.xy[25, Joint.LEFT_HAND] + 40
        with project.step("Move") as step:
            edits.place(project, video, 25, 0, {Joint.LEFT_HAND: place})
        refit_around(project, video, 0, 25, step)
        changed = before.frame[(project.read(video, "auto").xyz != before.xyz).any((1, 2))]
        assert {24, 25, 26} <= set(changed) <= set(range(10, 41))
        project.undo()
        assert np.array_equal(project.read(video, "auto").xyz, before.xyz)


def test_the_path_needs_a_still_camera(cli, tmp_path):
    with open_video(VIDEO) as media:
        assert camera_is_still(media, range(12))
        write_video(tmp_path / "pan.mp4", (media[0][:200, x : x + 320].copy() for x in range(0, 480, 40)), 30)
    done = cli("estimate", tmp_path / "pan.mp4", "--path", tmp_path / "path.csv", "-o", tmp_path / "out.csv")
    assert "the camera moves" in done.output
    assert not (tmp_path / "out.csv").exists()


def test_a_picture_of_the_input_is_not_overwritten(cli, tmp_path):
    cv2.imwrite(str(tmp_path / "0.png"), np.zeros((32, 32), np.uint8))
    assert (
        "never overwritten" in cli("estimate", tmp_path, "--path", tmp_path / "0.png", "-o", tmp_path / "a.csv").output
    )


def test_the_command_estimates_the_sample_with_the_built_in_model(solo, cli, tmp_path):
    given = "--boxes", SOLO / "boxes.csv", "--camera", SOLO / "camera.json", "--frames", "0:7"
    assert "1 person in 8 frames" in cli("estimate", VIDEO, *given, "-o", tmp_path / "out.csv").output
    poses = load_landmark_csv(tmp_path / "out.csv")
    assert np.median(np.linalg.norm(poses.xy - solo.xy[:8], axis=-1)) < 20
    assert np.isfinite(poses.xyz).all()


def test_input_that_does_not_fit_the_video_is_refused(solo, tmp_path):
    save_landmark_csv(tmp_path / "late.csv", replace(solo, frame=solo.frame + 1000))
    for options, cause in (
        ({"frames": range(5000, 5001)}, "not a run of its frames"),
        ({"detections": tmp_path / "late.csv"}, "late.csv: there is a pose in frame 1059"),
        ({"boxes": {}}, "no boxes"),
        ({"detections": solo, "boxes": SOLO / "boxes.csv"}, "one or the other"),
        ({"method": "silhouette", "stills": True}, "cannot take stills"),
    ):
        with pytest.raises(InputError, match=cause):
            estimate(VIDEO, **options)


@pytest.mark.parametrize("method", ["estimate", "lift"])
def test_a_clip_in_chapters_has_no_seams_and_one_set_of_limb_lengths(method, monkeypatch):
    truth = load_landmark_csv(SOLO / "truth.csv")
    shaken = truth.xy + np.random.default_rng(0).normal(0, 2, truth.xy.shape)
    points = Poses.create(BODY, truth.frame, xy=shaken, confidence=0.9, origin=Origin.ESTIMATED)
    run = partial(estimate, VIDEO, detections=points) if method == "estimate" else partial(lift, points)
    whole = run(camera=SOLO / "camera.json").poses
    for module, name, value in (
        (chapters, "_FRAMES", 60),
        (chapters, "_CONTEXT_SECONDS", 1.5),
        (lifting, "_TELLS_BUILD", 50),
        (spool, "_MOST_IN_MEMORY", 5000),
    ):
        monkeypatch.setattr(module, name, value)
    kept, add = [], Sightings.add
    monkeypatch.setattr(Sightings, "add", lambda own, one: (add(own, one), kept.append(len(own._seen[0]))))
    parts = run(camera=SOLO / "camera.json").poses
    assert max(kept, default=0) <= 60 + 2 * 46 < len(truth)
    assert parts.frame.tolist() == whole.frame.tolist() == truth.frame.tolist()
    apart = (parts.xyz - parts.xyz[:, ROOT, None]) - (whole.xyz - whole.xyz[:, ROOT, None])
    assert np.linalg.norm(apart, axis=-1).mean() < 15
    assert np.linalg.norm(np.diff(parts.xyz - whole.xyz, 2, axis=0), axis=-1).mean(1).max() < 2
    assert limb_lengths(parts.xyz).std(0).mean() < 1.5
