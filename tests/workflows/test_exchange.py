"""Converting, importing, exporting, training sets and truth."""

import json
import shutil
from dataclasses import replace

import cv2
import numpy as np
import pytest

from poseviewer.body.known_skeletons import skeleton_from_file
from poseviewer.body.skeleton import BODY, COCO17, Joint
from poseviewer.formats.calibration import load_camera
from poseviewer.formats.capture.recording import Recording
from poseviewer.formats.capture.trc import save_trc
from poseviewer.formats.label_file import LabelFile, Picture
from poseviewer.formats.registry import load_labels, load_poses, save_labels, save_poses
from poseviewer.labels import edits
from poseviewer.labels.merging import resolve_dispute
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.labels.project import LABELS, TRUTH, Project
from poseviewer.media.opening import open_video
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.support.progress import Cancelled, Progress
from poseviewer.tracking.point_votes import sightings_of
from poseviewer.workflows.importing import import_labels
from poseviewer.workflows.training_frames import DOUBTFUL, INCOMPLETE, SKIPPED
from poseviewer.workflows.training_set import export_training_set
from poseviewer.workflows.truth import make_truth

CLIP = SAMPLE_DATA / "crossing"
VIDEO = CLIP / "video.mp4"


@pytest.fixture(scope="module")
def truth():
    return load_poses(CLIP / "truth.csv")


@pytest.fixture
def labels(truth):
    some = truth.between(0, 10)
    return Poses.create(BODY, some.frame, some.person, xy=some.xy.round(2))


@pytest.fixture
def project(tmp_path):
    with Project.create(tmp_path / "study.pvproj") as project:
        project.videos.add(VIDEO)
        yield project


@pytest.fixture
def bring(project, tmp_path):
    def bring(poses, *arguments, **options):
        save_poses(tmp_path / "theirs.csv", poses)
        return import_labels(project, project.videos.ids[0], tmp_path / "theirs.csv", *arguments, **options)

    return bring


def read(project, layer=LABELS):
    return project.read(project.videos.ids[0], layer)


def test_an_import_keeps_manual_points_loses_none_and_is_one_step(project, bring, labels):
    video, own = project.videos.ids[0], labels.xy[0] + 3
    edits.place(project, video, 0, 0, {0: own[0], 1: own[1], 2: labels.xy[0, 2]})
    swapped = Poses.concatenate(BODY, [replace(labels, person=1 - labels.person)])
    report = bring(swapped)
    assert (report.labels.added, report.labels.disputed, report.labels.unchanged, report.new_people) == (297, 2, 1, 1)
    np.testing.assert_allclose(read(project).xy[0, :3], [own[0], own[1], labels.xy[0, 2]])
    np.testing.assert_allclose(read(project).xy[1:], labels.xy[1:])
    resolve_dispute(project, video, 0, 0, 0, take=0)
    np.testing.assert_allclose(read(project).xy[0, 0], labels.xy[0, 0])
    project.undo()
    assert project.undo().title == "Import theirs.csv"
    assert (read(project).exists.sum(), len(project.people(video))) == (3, 1)
    assert bring(swapped, replace_labels=True).labels.replaced == 2
    np.testing.assert_allclose(read(project).xy, labels.xy)


def test_predictions_and_truth_are_never_labels(project, bring, labels):
    report = bring(replace(labels, origin=labels.origin * 0 + Origin.ESTIMATED))
    bring(labels, "truth")
    assert (len(read(project)), len(read(project, report.layer)), len(read(project, TRUTH))) == (0, 20, 20)
    assert project.method(project.videos.ids[0]) == report.layer == "imported theirs"


def test_a_file_that_does_not_say_what_it_holds_is_asked_about(project, tmp_path):
    (tmp_path / "frame_000004.txt").write_text("0 .5 .5 1 1 .25 .5 .75 .5\n")
    with pytest.raises(InputError, match="--as labels or --as predictions"):
        import_labels(project, project.videos.ids[0], tmp_path / "frame_000004.txt")
    import_labels(project, project.videos.ids[0], tmp_path / "frame_000004.txt", "labels")
    assert (read(project).frame.tolist(), read(project).xy[0, 0].tolist()) == ([4], [320, 360])


def test_the_report_says_what_could_not_be_matched(project, bring, labels):
    bring(labels.at(0))
    skeleton = skeleton_from_file("Theirs", ["LWrist", "racket", "bonce"])
    theirs = Poses.create(skeleton, [3, 500], xy=[(5, 5), (6, 6), (7, 7)])
    report = bring(theirs, offset=1, landmarks={"head": "bonce"})
    assert "1 picture (frame 500)" in report.problems[0]
    assert "racket (1 labelled point)" in report.problems[1]
    assert read(project).at(4).xy[0, [Joint.HEAD, Joint.LEFT_HAND]].tolist() == [[7, 7], [5, 5]]


def test_labels_of_another_size_or_video_are_noticed(project, labels, tmp_path):
    video = project.videos.ids[0]
    save_labels(tmp_path / "a.json", LabelFile(labels, size=(640, 360)))
    with pytest.raises(InputError, match="made for pictures of 640x360"):
        import_labels(project, video, tmp_path / "a.json")
    save_labels(tmp_path / "a.json", LabelFile(labels, video="trial 2.mov"))
    assert import_labels(project, video, tmp_path / "a.json").problems == ["The file names another video: trial 2.mov."]


def test_a_project_without_labels_takes_the_file_s_skeleton(project, bring):
    bring(Poses.create(COCO17, [0], xy=np.arange(34).reshape(17, 2)))
    assert (project.skeleton, read(project).exists.sum()) == (COCO17, 17)


def test_a_cancelled_import_leaves_nothing(project, bring, truth):
    progress = Progress(lambda fraction, _: fraction > 0.4 and progress.cancel())
    with pytest.raises(Cancelled):
        bring(truth, progress=progress)
    assert (len(read(project)), project.people(project.videos.ids[0])) == (0, [])


def test_from_a_file_through_a_project_to_a_file(cli, tmp_path, truth):
    video = shutil.copy(VIDEO, tmp_path / "walk.mp4")
    assert "Imported 3,600 labels" in cli("import", CLIP / "truth.csv", "--into", video).output
    assert cli("export", next(tmp_path.glob("*.pvproj")), "-o", tmp_path / "a.json", "--person", 1).exit_code == 0
    file = load_labels(tmp_path / "a.json")
    np.testing.assert_allclose(file.poses.xy, truth.of_person(1).xy, atol=1e-3)
    assert file.pictures[3][:2] == ("walk_frame_000003.png", (1280, 720))


def test_convert_never_overwrites_and_gets_through_a_folder(cli, tmp_path, truth):
    (tmp_path / "in" / "day").mkdir(parents=True)
    for name in ("day/a.trc", "day/a.bvh"):
        save_poses(tmp_path / "in" / name, truth.of_person(0).between(0, 10))
    (tmp_path / "in" / "bad.c3d").write_text("no")
    result = cli("convert", tmp_path / "in", "-o", tmp_path / "out")
    assert (result.exit_code, "bad.c3d: this is not a C3D file" in result.output) == (1, True)
    assert sorted(path.name for path in (tmp_path / "out").rglob("*.*")) == ["a_bvh.csv", "a_trc.csv"]
    converted = tmp_path / "out" / "day" / "a_trc.csv"
    assert converted.read_text().splitlines()[1].startswith("0,0,head,,,")
    assert "never overwritten" in cli("convert", converted, "-o", converted).output


def test_convert_refuses_media_that_the_labels_cannot_be_for(cli, labels, truth, tmp_path):
    save_labels(tmp_path / "small.json", LabelFile(labels, size=(640, 360)))
    save_poses(tmp_path / "walk.trc", truth.between(0, 10))
    for name, cause in (("small.json", "made for pictures of 640x360"), ("walk.trc", "only 3D")):
        assert cause in cli("convert", tmp_path / name, "--media", VIDEO, "-o", tmp_path / "out.csv").stderr
    assert not (tmp_path / "out.csv").exists()


def test_lifted_poses_keep_the_names_of_their_pictures_and_people(cli, labels, tmp_path):
    pictures = {0: Picture("beach.jpg", (1280, 720)), 1: Picture("park.jpg", (1280, 720))}
    save_labels(tmp_path / "flat.json", LabelFile(labels.between(0, 2).of_person(0), pictures, {0: "Anna"}))
    assert cli("lift", tmp_path / "flat.json", "--method", "taylor", "-o", tmp_path / "deep.json").exit_code == 0
    lifted = load_labels(tmp_path / "deep.json")
    assert (lifted.pictures, lifted.people) == (pictures, {0: "Anna"})
    assert np.isfinite(lifted.poses.xyz).all()


def test_a_training_set_holds_only_complete_frames_that_are_not_in_doubt(labels, tmp_path):
    labels.xy[0, 3], labels.origin[0, 3] = np.nan, Origin.NONE
    labels.origin[2] = Origin.ESTIMATED
    labels.origin[4, 5], labels.confidence[4, 5] = Origin.TRACKED, 0.2
    labels.origin[12, 5], labels.confidence[12, 5] = Origin.TRACKED, 0.99
    labels = labels[(labels.frame != 3) | (labels.person != 1)]
    twin = tmp_path / "other" / "VIDEO.mp4"
    twin.parent.mkdir()
    clips = [(VIDEO, labels), (shutil.copy(VIDEO, twin), labels)]
    result = export_training_set(tmp_path / "set", clips=clips, stride=2, validation=0.3)
    assert (result.train, result.validation, result.left_out) == (4, 2, {INCOMPLETE: 6, DOUBTFUL: 2, SKIPPED: 6})
    held_out = json.loads((tmp_path / "set" / "val.json").read_text())
    assert sorted(image["file_name"] for image in held_out["images"]) == [
        "VIDEO-2_frame_000008.jpg",
        "video_frame_000008.jpg",
    ]
    assert not any("score" in a for a in json.loads((tmp_path / "set" / "train.json").read_text())["annotations"])
    with open_video(VIDEO) as media:
        image = cv2.imread(str(tmp_path / "set/images/val/video_frame_000008.jpg"))[..., ::-1].astype(int)
        assert np.argmin([np.abs(image - media[frame]).mean() for frame in (7, 8, 9)]) == 1
    by_video = export_training_set(tmp_path / "all", clips=clips, split="video", stride=5, everything=True)
    assert (by_video.train, by_video.validation) == (2, 2)
    with pytest.raises(InputError, match="new or empty"):
        export_training_set(tmp_path / "set", clips=clips)


@pytest.mark.parametrize(
    ("name", "labels_at", "images_at"),
    [
        ("yolo", "labels/train", "images/train"),
        ("deeplabcut", "labeled-data/video/CollectedData_poseviewer.csv", "labeled-data/video"),
        ("cvat", "train.xml", "images/train"),
        ("sleap", "train.slp", "images/train"),
        ("csv", "train.csv", "images/train"),
    ],
)
def test_a_training_set_s_labels_belong_to_its_images(name, labels_at, images_at, project, labels, tmp_path, cli):
    project.write(project.videos.ids[0], LABELS, labels)
    result = cli("dataset", project.path, "-o", tmp_path / "set", "--format", name, "--stride", 9, "--validation", 0)
    assert "2 frames for training" in result.output
    with open_video(tmp_path / "set" / images_at) as images:
        found = load_poses(tmp_path / "set" / labels_at, images)
    assert found.frame.tolist() == [0, 0, 1, 1]
    np.testing.assert_allclose(found.xy, labels.xy[[0, 1, -2, -1]], atol=1e-3)


def test_truth_is_the_recording_seen_through_the_camera(truth, tmp_path):
    camera = replace(load_camera(CLIP / "camera.json"), rotation=(1.5, 0.1, -0.1), translation=(100, 1200, 4000))
    person = truth.of_person(0)
    world = (person.xyz - camera.translation) @ cv2.Rodrigues(np.array(camera.rotation))[0]
    save_trc(tmp_path / "a.trc", Recording(list(BODY.landmarks), world, 30))
    found = make_truth(VIDEO, tmp_path / "a.trc", camera, offset=1.0).poses
    assert found.frame.tolist() == list(range(90))
    np.testing.assert_allclose(found.xyz, person.xyz[30:], atol=0.1)
    np.testing.assert_allclose(found.xy, person.xy[30:], atol=0.2)
    narrow = make_truth(VIDEO, tmp_path / "a.trc", replace(camera, cy=camera.cy + 300)).poses
    assert (narrow.visibility[:, Joint.LEFT_FOOT] == Visibility.OUTSIDE).all()
    for lens, offset, cause in (
        (replace(camera, rotation=None), 0, "no extrinsics"),
        (camera, 60, "falls in the video"),
    ):
        with pytest.raises(InputError, match=cause):
            make_truth(VIDEO, tmp_path / "a.trc", lens, offset)


def test_truth_for_real_footage(real_data, cli, tmp_path):
    clip = real_data / "clips" / "balance-cam2"
    arguments = [
        "truth",
        clip / "video.mp4",
        real_data / "mocap/trc/pose2sim_Balancing_for_IK.trc",
        "-o",
        tmp_path / "a.csv",
    ]
    arguments += ["--camera", f"{real_data}/labels/calibration/pose2sim_Calib_qualisys.toml#cam02"]
    assert "axes seem to differ" in cli(*arguments).output
    assert cli(*arguments, "--axes", "zxy").exit_code == 0
    assert np.abs(load_poses(tmp_path / "a.csv").xy - load_poses(clip / "truth.csv").xy).mean() < 0.1


def test_detections_vote_where_they_are_and_by_how_sure(labels):
    labels.confidence[0, :2] = 0.9, 0.2
    labels.xy[0, 5] = np.nan
    maps = next(sightings_of(labels)).observation.maps
    np.testing.assert_allclose(maps.peaks(), labels.xy[0], atol=0.1 * maps.cell[0])
    assert maps.density[0].max() > 3 * maps.density[1].max()
