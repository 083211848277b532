import csv
import json
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from poseviewer.body.known_skeletons import BODY_25, MPII
from poseviewer.body.skeleton import COCO17
from poseviewer.formats.companion import companion_of
from poseviewer.formats.label_file import LabelFile, Picture
from poseviewer.formats.matching import match_frames
from poseviewer.formats.registry import FORMATS, load_labels, load_poses, save_labels, save_poses
from poseviewer.labels.poses import Origin, Poses, Visibility
from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError

LABEL_FORMATS = [name for name, known in FORMATS.items() if known.holds != "3D" and name != "angles"]
SIZE = (1280, 720)


def saved(folder, poses, name):
    path = folder / f"out{FORMATS[name].suffix}"
    save_poses(path, poses, name, size=SIZE)
    return path


@pytest.mark.parametrize("name", LABEL_FORMATS)
def test_a_round_trip_keeps_skeleton_people_visibility_and_confidence(name, awkward, tmp_path, assert_same):
    found = load_poses(saved(tmp_path, awkward, name))
    assert_same(found, awkward)
    assert {*map(frozenset, found.skeleton.limbs)} == {*map(frozenset, awkward.skeleton.limbs)}
    assert found.skeleton.pairs == awkward.skeleton.pairs


@pytest.mark.parametrize("name", LABEL_FORMATS)
def test_plain_labels_need_no_companion(name, labels, tmp_path, assert_same):
    path = saved(tmp_path, labels, name)
    assert not companion_of(path).exists()
    assert_same(load_poses(path), labels)


@pytest.mark.parametrize("name", ["deeplabcut", "sleap"])
def test_predictions_come_back_as_predictions(name, labels, tmp_path, assert_same):
    predicted = replace(labels, origin=labels.origin * 0 + Origin.ESTIMATED, confidence=labels.xy[..., 0] * 0 + 0.625)
    path = saved(tmp_path, predicted, name)
    assert not companion_of(path).exists()
    assert_same(load_poses(path), predicted)


@pytest.mark.parametrize("name", ["deeplabcut", "sleap", "yolo"])
@pytest.mark.parametrize("origin", [Origin.ACCEPTED, Origin.TRACKED])
def test_an_origin_that_the_format_has_no_word_for_comes_back(name, origin, labels, tmp_path):
    found = load_poses(saved(tmp_path, replace(labels, origin=labels.origin * 0 + origin), name))
    assert (found.origin == origin).all()


def retyped(folder, poses, name, changes):
    path = saved(folder, poses, name)
    for file in path.glob("*.json") if path.is_dir() else [path]:
        text = file.read_text("utf-8")
        for word, typed in changes.items():
            text = text.replace(f'"{word}"', f'"{typed}"').replace(f">{word}<", f">{typed}<")
        file.write_text(text, "utf-8")
    return path


@pytest.mark.parametrize("name", ["coco", "openpose", "cvat"])
def test_origins_and_visibilities_are_read_in_any_case(name, awkward, tmp_path, assert_same):
    path = retyped(tmp_path, awkward, name, {"estimated": " Estimated ", "tracked": "TRACKED", "visible": "Visible"})
    assert_same(load_poses(path), awkward)


@pytest.mark.parametrize("name", ["coco", "openpose"])
def test_an_unknown_origin_is_named(name, awkward, tmp_path):
    with pytest.raises(InputError, match="origin is 'guessed', and must be one of"):
        load_poses(retyped(tmp_path, awkward, name, {"estimated": "guessed"}))


def test_yolo_keeps_the_first_pixel_and_counts_what_lies_beyond_the_picture(labels, tmp_path):
    labels.xy[0, :2] = (-0.3, 50), (1300, 50)
    assert "Left out 1 point beyond the picture" in save_poses(tmp_path / "a", labels, "yolo", size=SIZE)[0]
    np.testing.assert_allclose(load_poses(tmp_path / "a").xy[0, :2], [(0, 50), (np.nan, np.nan)], atol=1e-3)


@pytest.mark.parametrize(
    ("key", "tracks"),
    [("idx", (1.0, 2.0)), ("idx", ([1], [2])), ("track_id", ("anna", "bo")), ("track_id", (10**9, 7))],
)
def test_tracks_tell_who_is_who_however_they_are_written(key, tracks, write):
    results = [
        {"image_id": f"{frame}.jpg", "keypoints": [100 * who + 5, 6, 0.5] * 17, key: tracks[who]}
        for frame, who in ((0, 0), (0, 1), (1, 1), (1, 0), (2, 1))
    ]
    poses = load_poses(write(json.dumps(results), "tracks.json"))
    assert [poses.of_person(person).xy[:, 0, 0].tolist() for person in poses.people] == [[5, 5], [105, 105, 105]]


def test_a_companion_does_not_undo_edits_made_elsewhere(awkward, tmp_path):
    path = saved(tmp_path, awkward, "deeplabcut")
    path.write_text(path.read_text("utf-8").replace(str(awkward.xy[0, 0, 0]), "123.5"), "utf-8")
    file = load_labels(path)
    assert file.poses.xy[0, 0, 0] == 123.5
    assert "has changed" in file.notes[0]


def test_pycocotools_reads_and_scores_our_coco(labels, tmp_path):
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    labels.visibility[0, 3] = Visibility.OCCLUDED
    coco = COCO(str(saved(tmp_path, labels, "coco")))
    annotations = coco.loadAnns(coco.getAnnIds())
    points = np.reshape([a["keypoints"] for a in annotations], (3, 15, 3))
    np.testing.assert_allclose(points[..., :2], labels.xy)
    assert points[0, 2:5, 2].tolist() == [2, 1, 2]
    assert (coco.imgs[1]["width"], coco.cats[1]["skeleton"][0]) == (1280, [3, 2])
    scoring = COCOeval(coco, coco.loadRes([a | {"score": 1} for a in annotations]), "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(15, 0.05)
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[0] == pytest.approx(1)


def test_sleap_io_reads_our_sleap(awkward, tmp_path):
    import sleap_io

    save_labels(tmp_path / "a.slp", LabelFile(awkward, people={4: "Anna"}, video="clip.mp4"))
    labels = sleap_io.load_slp(tmp_path / "a.slp", open_videos=False)
    assert labels.skeleton.node_names == list(awkward.skeleton.landmarks)
    assert [frame.frame_idx for frame in labels] == [2, 3, 7]
    assert ([track.name for track in labels.tracks], labels.video.filename) == (["track_0", "Anna"], "clip.mp4")
    np.testing.assert_allclose([i.numpy() for frame in labels for i in frame], awkward.xy)
    assert [len(frame.user_instances) for frame in labels] == [2, 0, 0]


def test_names_stay_text_in_xml_and_deeplabcut(awkward, tmp_path):
    file = LabelFile(awkward, people={0: "</attribute><x>&amp;\x07", 4: "@cmd|' /C calc'!A0"})
    save_labels(tmp_path / "a.xml", file)
    root = ElementTree.parse(tmp_path / "a.xml").getroot()
    assert root.find(".//x") is None
    assert [p.get("label") for p in root.find("track/skeleton").findall("points")] == list(awkward.skeleton.landmarks)
    assert load_labels(tmp_path / "a.xml").people == {0: "</attribute><x>&amp; ", 4: file.people[4]}
    save_labels(tmp_path / "a.csv", file, "dlc")
    cells = [cell for row in csv.reader((tmp_path / "a.csv").read_text("utf-8").splitlines()) for cell in row]
    assert not [cell for cell in cells if cell.startswith(("=", "@"))]
    assert load_labels(tmp_path / "a.csv").people[4] == file.people[4]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE a [<!ENTITY e0 "ha">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(9)) + "]>",
        '<!DOCTYPE a [<!ENTITY e9 SYSTEM "neighbour.txt">]>',
    ],
)
def test_xml_with_entities_is_refused(doctype, write):
    with pytest.raises(InputError, match="document type or entities"):
        load_labels(write(f'<?xml version="1.0"?>{doctype}<annotations>&e9;</annotations>', "a.xml"))


def test_cvat_interpolation_is_not_taken_for_labels(write):
    shapes = "".join(
        f'<skeleton frame="{frame}"><points label="a" keyframe="{key}" outside="{outside}" points="1,2"/></skeleton>'
        for frame, key, outside in ((5, 1, 0), (6, 0, 0), (7, 1, 1))
    )
    poses = load_poses(write(f'<annotations><track id="9" label="s">{shapes}</track></annotations>', "a.xml"))
    assert (poses.frame.tolist(), poses.origin.ravel().tolist()) == ([5, 6], [Origin.MANUAL, Origin.TRACKED])


def test_a_detector_s_results_are_predictions_of_the_skeleton_with_that_many_points(write):
    results = [{"image_id": f"{frame}.jpg", "keypoints": [5, 6, 0.5] * 17, "score": 2.5, "idx": 3} for frame in (8, 10)]
    poses = load_poses(write(json.dumps(results), "alphapose.json"))
    assert (poses.skeleton, poses.frame.tolist(), poses.people) == (COCO17, [8, 10], [3])
    assert (poses.origin == Origin.ESTIMATED).all()
    assert (poses.confidence == 0.5).all()


def test_openpose_people_are_followed_though_their_order_changes(tmp_path, labels):
    pose = np.insert(np.resize(labels.xy[0], (25, 2)), 2, 1.004, axis=1)
    for frame in range(6):
        people = [
            {"person_id": [-1], "pose_keypoints_2d": np.add(pose, (x + frame, 0, 0)).ravel().tolist()} for x in (0, 500)
        ]
        content = {"people": people[:: -1 if frame % 2 else 1][: 1 if frame == 3 else 2]}
        (tmp_path / f"clip_{frame:012d}_keypoints.json").write_text(json.dumps(content))
    poses = load_poses(tmp_path)
    assert (poses.skeleton, poses.people, poses.confidence.max()) == (BODY_25, [0, 1], 1)
    assert poses.of_person(1).xy[:, 0, 0] == pytest.approx(pose[0, 0] + 500 + np.arange(6))


def test_yolo_needs_a_size_and_does_not_guess_its_layout(write):
    with pytest.raises(InputError, match="--size"):
        load_labels(write("0 .5 .5 1 1 .5 .25 2\n", "a.txt"))
    with pytest.raises(InputError, match="several ways"):
        load_labels(write("0 .5 .5 1 1 .1 .2 .3 .4 .5 .6\n", "a.txt"), size=SIZE)
    write("kpt_shape: [3, 2]\n", "data.yaml")
    file = load_labels(write("0 .5 .5 1 1 .1 .2 .3 .4 .5 .6\n", "a.txt"), size=(100, 10))
    np.testing.assert_allclose(file.poses.xy[0], [(10, 2), (30, 4), (50, 6)])
    assert not file.knows_kind


def test_yolo_takes_each_picture_s_own_size_from_the_folder_that_it_is_for(tmp_path):
    for folder in ("photos", "points"):
        (tmp_path / folder).mkdir()
    for name, size in (("a", (40, 20)), ("b", (100, 300))):
        Image.new("RGB", size).save(tmp_path / "photos" / f"{name}.png")
        (tmp_path / "points" / f"{name}.txt").write_text("0 .5 .5 1 1 .5 .5 2\n")
    with open_video(tmp_path / "photos") as photos:
        assert load_poses(tmp_path / "points", photos).xy[:, 0].tolist() == [[20, 10], [50, 150]]


def test_a_file_of_several_videos_needs_a_choice(write):
    rows = "labeled-data/walk/img007.png,1,2\nlabeled-data/run/img003.png,3,4\n"
    path = write("scorer,s,s\nbodyparts,a,a\ncoords,x,y\n" + rows)
    with pytest.raises(InputError, match=r"2 videos \(walk, run\)"):
        load_poses(path)
    assert load_poses(f"{path}#run").frame.tolist() == [3]
    assert match_frames(load_labels(path), "Walk.mp4", 10)[0].poses.frame.tolist() == [7]


def test_pictures_are_matched_to_a_folder_by_name(labels):
    file = LabelFile(labels, {0: Picture("set/B.png"), 1: Picture("set/gone.png"), 2: Picture("set/a.jpg")})
    matched, _, strays = match_frames(file, "photos", 3, ["0.jpg", "a.jpg", "b.jpg"])
    assert (matched.poses.frame.tolist(), strays) == ([1, 2], ["set/gone.png"])
    np.testing.assert_array_equal(matched.poses.xy, labels.xy[[2, 0]])
    with pytest.raises(InputError, match="none of its pictures"):
        match_frames(file, "others", 3, ["x.jpg", "y.jpg", "z.jpg"])


def test_footage_in_place_of_labels_is_named_as_such(write):
    with pytest.raises(InputError, match="a video or an image"):
        load_labels(path := write(b"\xff\xd8", "walk.MOV"))
    with pytest.raises(InputError, match="no OpenPose, LabelMe or YOLO labels"):
        load_labels(path.parent)


def test_what_cannot_be_written_leaves_nothing_behind(labels, tmp_path):
    flat = replace(labels, xyz=labels.xyz * np.nan)
    deep = Poses.create(labels.skeleton, labels.frame, xyz=labels.xyz)
    cases = [("a.trc", flat, None), ("a.json", deep, None), ("a.doc", labels, None), ("folder", labels, "yolo")]
    for name, poses, format_name in cases:
        with pytest.raises(InputError, match=name):
            save_poses(tmp_path / name, poses, format_name)
    assert not list(tmp_path.iterdir())


# By file: frames, poses, landmarks, and points with a position.
REAL_FILES = {
    "coco/datumaro_person_keypoints_val.json": (1, 2, 3, 6),
    "coco/mmpose_009473_mpii_test.json": (1, 2, 17, 29),
    "coco/mmpose_test_aic.json": (3, 9, 14, 101),
    "coco/mmpose_test_coco.json": (4, 12, 17, 181),  # two more annotations have no points
    "coco/mmpose_test_jhmdb_sub1.json": (3, 3, 15, 45),
    "cvat/dagshub_annotations.xml": (1, 1, 7, 7),
    "cvat/dagshub_pose_grouping.xml": (1, 2, 5, 10),
    "cvat/datumaro_images.xml": (2, 2, 4, 6),
    "cvat/datumaro_video.xml": (3, 3, 4, 10),
    "deeplabcut/CollectedData_LM.csv": (3, 7, 5, 17),
    "deeplabcut/analysis_multianimal_el_filtered.csv": (5700, 11400, 7, 79800),
    "deeplabcut/analysis_openfield.csv": (2330, 2330, 4, 9320),
    **{f"deeplabcut/dlc_testdata{v}.csv": (3, 3, 3, (4 * 6 - 8) // 2) for v in ("", "_v2")},
    **{f"deeplabcut/madlc_testdata{v}.csv": (3, 5, 3, (4 * 12 - 22) // 2) for v in ("", "_v2")},
    **{f"deeplabcut/maudlc_testdata{v}.csv": (3, 7, 5, 17) for v in ("", "_v2")},
    "labelme/xanylabeling_human-pose.json": (1, 1, 17, 16),
    "mpii/datumaro_mpii_annotations.json": (3, 3, len(MPII), 48),
    "mpii/mmpose_test_mpii.json": (5, 5, len(MPII), 76),
    "openpose/body25_sequence": (10, 10, 25, 240),
    "openpose/coco18_random_keypoints.json": (1, 2, 18, 26),
    "openpose/pose2sim_multiperson_cam01.0001.json": (1, 2, 25, 43),
    "sleap/clip.2node.slp": (1500, 3000, 2, 6000),
    "sleap/dance.mp4.labels.slp": (450, 450, 17, 7564),  # three corrections replace their predictions
    "sleap/minimal_instance.000_centered_pair_low_quality.analysis.csv": (1, 1, 2, 2),
    "sleap/minimal_instance.slp": (1, 2, 2, 4),
    "yolo-pose/dagshub_pose_2dim.txt": (1, 2, 4, 8),
    "yolo-pose/dagshub_pose_3dim.txt": (1, 2, 4, 4),
    "yolo-pose/xanylabeling_human-pose.txt": (1, 1, 17, 16),
}


@pytest.mark.parametrize(("name", "counts"), REAL_FILES.items(), ids=REAL_FILES)
def test_other_programs_files(name, counts, real_data):
    poses = load_labels(real_data / "labels" / name, size=(500, 750)).poses
    assert (len({*poses.frame}), len(poses), len(poses.skeleton), np.isfinite(poses.xy[..., 0]).sum()) == counts


def test_two_programs_files_of_one_picture_agree(real_data):
    names = "labelme/xanylabeling_human-pose.json", "yolo-pose/xanylabeling_human-pose.txt"
    labelme, yolo = (load_labels(real_data / "labels" / name, size=(500, 750)).poses for name in names)
    np.testing.assert_allclose(yolo.xy, labelme.xy, atol=0.01)
