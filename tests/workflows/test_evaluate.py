import csv
import json
import re
from dataclasses import replace

import numpy as np
import pytest

from poseviewer.body.measures import body_height
from poseviewer.body.skeleton import BODY, COCO17, Skeleton
from poseviewer.formats.label_file import LabelFile, Picture
from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.formats.registry import save_labels, save_poses
from poseviewer.labels.poses import Poses
from poseviewer.labels.project import TRUTH, Project
from poseviewer.labels.remap import to_skeleton
from poseviewer.labels.results import store_results
from poseviewer.media.opening import open_video
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.voting import held_out, training
from poseviewer.voting.model import builtin_model
from poseviewer.workflows import evaluate as evaluating
from poseviewer.workflows.evaluate import evaluate, evaluate_results
from poseviewer.workflows.evaluation.grid_file import load_grid
from poseviewer.workflows.evaluation.pose_errors import compare
from poseviewer.workflows.evaluation.report import Table

SOLO = SAMPLE_DATA / "solo"
VIDEO = SOLO / "video.mp4"


@pytest.fixture(scope="module")
def truth():
    return load_landmark_csv(SOLO / "truth.csv").between(0, 6)


def test_errors_are_in_heights_and_millimetres(truth):
    found = replace(truth, xy=truth.xy + np.array([3, 4]), xyz=truth.xyz * 1.1 + 500)
    errors = compare(found, truth)
    assert errors.flat == pytest.approx(5 / np.median(body_height(truth.xy)))
    assert errors.plain == pytest.approx(0.1 * np.linalg.norm(truth.xyz - truth.xyz[:, 2:3], axis=-1))
    assert errors.aligned == pytest.approx(0, abs=1e-6)
    assert compare(found, truth, stills=True).flat[:, 0] == pytest.approx(5 / body_height(truth.xy))


def test_what_is_left_out_counts_as_wrong_and_what_has_no_truth_does_not(truth):
    found, reference = truth[np.arange(1, 6)], truth[np.arange(6)]
    found.xy[0, 4] = found.xyz[0, 4] = reference.xy[:, 0] = reference.xyz[:, 0] = np.nan
    errors = compare(found, reference)
    assert (errors.flat[0, 1:] == 1).all()
    assert (errors.flat[1, 4], errors.plain[1, 4]) == (1, 1000)
    assert np.isnan(errors.flat[:, 0]).all()
    assert errors.missing.sum() == 14 + 1
    evaluation = evaluate_results({"mine": found}, reference)
    assert evaluation.summaries()[0].rows[0][2] == pytest.approx(100 * (1 - 15 / 84))
    assert "nobody in 1 of" in evaluation.warnings[0]


def test_people_are_paired_by_position_not_by_number():
    truth = load_landmark_csv(SAMPLE_DATA / "crossing" / "truth.csv")
    renumbered = Poses.create(BODY, truth.frame, 7 - truth.person, xy=truth.xy)
    assert np.nanmax(compare(renumbered, truth).flat) == 0


def test_only_landmarks_that_the_result_could_have_are_scored(truth):
    coco = to_skeleton(replace(truth, xyz=np.nan * truth.xyz), COCO17)
    coco.xy[:, COCO17.index("left_eye")] = 5
    errors = compare(truth, coco)
    assert np.isnan(errors.flat[:, COCO17.index("left_eye")]).all()
    assert (errors.flat[:, COCO17.index("left_knee")] == 0).all()
    fish = Poses.create(Skeleton("Fish", ("fin",)), [0], xy=1)
    with pytest.raises(InputError, match="no landmark in common"):
        compare(fish, truth)
    with pytest.raises(InputError, match="enough points to tell the height"):
        evaluate_results({"mine": fish}, fish)


def test_methods_see_nothing_of_the_truth(truth, monkeypatch):
    calls, estimate = [], evaluating.estimate
    monkeypatch.setattr(evaluating, "estimate", lambda media, **given: calls.append(given) or estimate(media, **given))
    for true_boxes in (False, True):
        result = evaluate(
            VIDEO, truth[:2], model=builtin_model(), strategies=(), methods=["taylor"], true_boxes=true_boxes
        )
    assert [(call.get("labels"), call.get("seeds"), bool(call["boxes"])) for call in calls] == [
        (None, None, False),
        (None, None, True),
    ]
    assert 0 < np.median(result.poses["taylor"].flat) < 0.1


def test_trained_frames_are_left_out_with_a_warning(truth):
    with open_video(VIDEO) as media:
        model = replace(builtin_model(), trained_on={media.fingerprint: [0, 1, 2, 3]})
    options = {"model": model, "features": "surf", "strategies": ["orig", "combi"], "methods": ()}
    result = evaluate(VIDEO, truth, **options)
    assert len(result.votes["COMBI"].beta) == 2
    assert "trained on 4 of the 6 test frames" in result.warnings[0]
    assert "near copies" in result.warnings[1]
    assert np.nanmean(result.votes["COMBI"].alpha) > 2 * np.nanmean(result.votes["ORIG"].alpha)
    charts = {chart.name: chart for chart in result.charts("left_knee")}
    assert charts["alpha-curve"].series[1].y[10] == pytest.approx(charts["alpha-by-landmark"].series[1].y[13])
    assert "every test frame" in evaluate(VIDEO, truth[:1], **options).warnings[0]


def test_files_are_paired_by_their_pictures_and_not_by_their_places(truth, tmp_path):
    pictures = {frame: Picture(f"photos/{name}.jpg") for frame, name in enumerate("abcdef")}
    whole = LabelFile(truth, pictures)
    save_labels(tmp_path / "truth.json", whole)
    save_labels(tmp_path / "some.json", whole.renumbered({3: 0, 5: 1}))
    annotations = json.loads((tmp_path / "truth.json").read_text())["annotations"]
    (tmp_path / "by id.json").write_text(json.dumps([annotations[5], annotations[3]]))
    for name in ("some.json", "by id.json"):
        errors = evaluate_results([tmp_path / name], tmp_path / "truth.json").poses[name]
        assert errors.flat.mean(1) == pytest.approx([1, 1, 1, 0, 1, 0], abs=1e-4)
    save_labels(tmp_path / "others.json", LabelFile(truth[:1], {0: Picture("z.jpg")}))
    with pytest.raises(InputError, match=r"others\.json: none of its pictures"):
        evaluate_results([tmp_path / "others.json"], tmp_path / "truth.json")


def test_motion_capture_is_not_taken_for_a_video_s_frames(truth):
    capture = replace(truth, xy=np.nan * truth.xy)
    assert "only the aligned error" in evaluate_results({"mine": truth}, capture).warnings[0]
    with pytest.raises(InputError, match="30 frames a second and the reference 120"):
        evaluate_results({"mine": truth}, replace(capture, time=truth.frame / 120))
    with pytest.raises(InputError, match="only 3D"):
        evaluate(VIDEO, capture, model=builtin_model())


def test_the_command_takes_a_folder_of_results_and_a_project(cli, truth, tmp_path):
    save_poses(tmp_path / "theirs", truth, "openpose")
    save_poses(tmp_path / "truth.csv", truth)
    result = cli("evaluate", tmp_path / "theirs", "--truth", tmp_path / "truth.csv")
    assert re.search(r"\| theirs +\| +6 \| +100.0 \|", result.output), result.output

    with Project.create(tmp_path / "study.pvproj") as project:
        video = project.videos.add(VIDEO)
        assert "neither truth nor labels" in cli("evaluate", project.path).stderr
        project.write(video, TRUTH, truth[:1])
        store_results(project, video, "auto", truth)
        result = cli("evaluate", project.path, "--method", "none", "--strategy", "combi", "--features", "surf")
    assert re.search(r"\| auto \(stored\) +\| +1 \| +100.0 \|", result.output), result.output
    assert re.search(r"\| COMBI +\| +1 \|", result.output)


def test_a_project_is_evaluated_with_its_own_model(cli, truth, tmp_path):
    with Project.create(tmp_path / "study.pvproj") as project:
        video = project.videos.add(VIDEO)
        project.write(video, TRUTH, truth[:2])
        seen = {project.videos[video].fingerprint: [int(truth.frame[0])]}
        replace(builtin_model().only(["surf"]), trained_on=seen).save(tmp_path / "own.pvmodel")
        project.set_model("own", (tmp_path / "own.pvmodel").read_bytes())
        result = cli("evaluate", project.path, "--method", "none", "--strategy", "combi")
    assert "trained on 1 of the 2 test frames" in result.stderr


def test_users_names_stay_text_in_tables():
    table = Table("t", "Title", ["Name", "Error"], [["=1+1|<b>", -1.234], ["a, b", np.nan]])
    assert list(csv.reader(table.to_csv().splitlines()))[1:] == [["'=1+1|<b>", "-1.23"], ["a, b", ""]]
    assert r"=1+1\|\<b\>" in table.to_markdown()


def test_a_grid_gives_tables(cli, truth, tmp_path, monkeypatch):
    # The grid gives true boxes, so a person finder would be trained and never used.
    monkeypatch.setattr(training, "train_finder", lambda *_: builtin_model().finder)
    monkeypatch.setattr(held_out, "TRIALS", 4)
    whole = load_landmark_csv(SOLO / "truth.csv")
    save_landmark_csv(tmp_path / "train.csv", whole[:24:6])
    save_landmark_csv(tmp_path / "test.csv", whole[[0, 3, 9]])
    (tmp_path / "grid.toml").write_text(f"""
        Features = "SURF"
        strategies = ["orig", "COMBI"]
        true-boxes = true
        stills = true
        test = {{media = '{VIDEO}', labels = "test.csv"}}
        [[experiment]]
        name = "walk"
        train = [{{media = '{VIDEO}', labels = "train.csv"}}]
        codebooks = [150]
        methods = "taylor"
        [[experiment]]
    """)
    result = cli("evaluate", tmp_path / "grid.toml", "-o", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert "trained on 1 of the 3 test frames" in result.stderr
    header, *rows = csv.reader((tmp_path / "out" / "alpha.csv").read_text("utf-8-sig").splitlines())
    assert header == ["No.", "Experiment", "Codebook", "ORIG", "COMBI"]
    assert [row[:3] for row in rows] == [["01", "walk", "150 words"], ["02", "Experiment 2", "own"], ["", "Mean", ""]]
    trained, built_in, both = (float(row[4]) for row in rows)
    assert both == pytest.approx((trained + built_in) / 2, abs=0.01)
    page = (tmp_path / "out" / "tables.md").read_text("utf-8")
    assert page.startswith("> walk: The model was trained")
    assert "### 3D error, mm" in page


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stratgies = 'rp'", "did you mean 'strategies'"),
        ("strategies = ['best']", "no strategy 'best'"),
        ("methods = 'magic'", "no method 'magic'"),
        ("every = 0", "whole number from 1"),
        ("fps = nan", "'fps' must be a number"),
        ("stills = 'yes'", "true or false"),
        ("codebooks = 500", "needs 'train' clips"),
        ("train = 'nowhere-*'", "no folder matches"),
        ("train = '.'", "needs exactly one video"),
        ("train = {media = 'gone.mp4', labels = 'gone.csv'}", "does not exist"),
        ("strategies = []", "nothing to measure"),
        ("experiment = 3", "needs a heading"),
        ('model = "C:\\my\\model"', "line 2.*single quotes"),
    ],
)
def test_a_faulty_grid_names_its_fault(tmp_path, text, cause):
    (tmp_path / "grid.toml").write_text(f"test = '{SOLO}'\n{text}")
    with pytest.raises(InputError, match=f"grid.toml: .*{cause}"):
        load_grid(tmp_path / "grid.toml")


def test_clip_folders_are_found_by_pattern(tmp_path):
    (tmp_path / "grid.toml").write_text(f"\ufefftest = '{SAMPLE_DATA}/*o*'\r\n", "utf-8")
    [experiment] = load_grid(tmp_path / "grid.toml")
    assert [clip.media.parent.name for clip in experiment.test] == ["crossing", "solo"]
    assert experiment.test[1].camera == SOLO / "camera.json"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([VIDEO], "Give --truth"),
        ([SOLO / "truth.csv", "--truth", SOLO / "truth.csv", "--method", "pso"], "--method needs MEDIA"),
        (["grid.toml", "--stills"], "--stills goes into the TOML file"),
        ([VIDEO, "--truth", SOLO / "truth.csv", "-o", SOLO], "must be new or empty"),
        ([SAMPLE_DATA / "crossing" / "video.mp4", "--truth", SOLO / "truth.csv"], "ends at 119"),
    ],
)
def test_the_command_refuses_what_cannot_work(cli, arguments, cause):
    result = cli("evaluate", *arguments)
    assert result.exit_code
    assert cause in result.output
