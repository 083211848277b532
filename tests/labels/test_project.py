import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.camera import Camera
from poseviewer.body.skeleton import BODY, COCO17, Skeleton
from poseviewer.labels import edits, people, starting
from poseviewer.labels.database import ProjectInUse
from poseviewer.labels.poses import Origin, Visibility
from poseviewer.labels.project import LABELS, TRUTH, Project
from poseviewer.labels.results import store_results
from poseviewer.labels.starting import open_project, projects_folder
from poseviewer.labels.videos import VideoNotFound
from poseviewer.support.errors import InputError


def test_everything_is_there_after_reopening(project, walkers):
    truth = walkers({0: 100}, origin=Origin.MANUAL)
    truth.xyz[:] = np.random.default_rng(0).normal(size=truth.xyz.shape)
    camera = Camera(64, 48, 70, 71, 32, 24, distortion=(0.1, 0, 0, 0))
    project.write(0, TRUTH, truth)
    edits.place(project, 0, 7, 0, {3: (10.123456789, 20.5)})
    people.rename_person(project, 0, 0, "Zoë")
    people.set_height(project, 0, 0, 1720)
    project.set_boxes(0, {7: {0: Box(1, 2, 3, 4)}})
    project.set_note(0, 7, 0, "depths", {"right_hand": "nearer"})
    project.videos.set_camera(0, camera)
    project.set_model("mine", model := os.urandom(1_200_000))
    project.close()

    assert sorted(path.name for path in project.path.parent.iterdir()) == ["study.pvproj", "walk.mp4"]
    with Project.open(project.path) as again:
        assert np.array_equal(again.read(0, TRUTH).xyz, truth.xyz)
        assert again.read(0).xy[0, 3].tolist() == [10.123456789, 20.5]
        assert [(p.name, p.height_mm) for p in again.people(0)] == [("Zoë", 1720)]
        assert again.boxes(0) == {7: {0: Box(1, 2, 3, 4)}}
        assert again.note(0, 7, 0, "depths") == {"right_hand": "nearer"}
        assert again.videos[0].camera == camera
        assert again.model("mine") == model
        assert len(again.shown(0)) == 1


def test_times_follow_the_true_frame_rate(project):
    edits.place(project, 0, 50, 0, {0: (1, 1)})
    assert project.read(0).time == pytest.approx([2])
    project.videos.set_fps(0, 200)
    assert project.read(0).time == pytest.approx([0.25])
    with project.videos.open(0) as media:
        assert media.fps == pytest.approx(200)


def test_labels_are_shown_over_the_current_method(project, walkers):
    for method, shift in (("pso", 1), ("auto", 2)):
        results = walkers({0: 100}, shift=shift)
        results.xyz[:] = shift
        store_results(project, 0, method, results)
    edits.place(project, 0, 0, 0, {0: (99, 19)})
    shown = project.shown(0, 0, 1)
    assert shown.xy[0, :2].tolist() == [[99, 19], [102, 45]]
    assert (shown.xyz == 2).all()
    project.choose_method(0, "pso")
    assert project.shown(0, 0, 1).xy[0, 1].tolist() == [101, 45]


def test_results_of_the_body_are_shown_in_another_skeleton(project, walkers):
    edits.set_skeleton(project, COCO17)
    results = walkers({0: 100})
    store_results(project, 0, "auto", results)
    wrist = COCO17.index("left_wrist")
    assert np.array_equal(project.shown(0).xy[:, wrist], results.xy[:, BODY.index("left_hand")])
    edits.swap_sides(project, 0, range(80), 0, edits.limb_of(COCO17, wrist))
    store_results(project, 0, "auto", results)
    assert np.array_equal(project.shown(0).xy[:, wrist], results.xy[:, BODY.index("right_hand")])
    assert np.array_equal(project.read(0, "auto").xy[:, 9:], results.xy[:, 9:])


def test_labels_follow_their_landmark_into_a_new_skeleton(project):
    edits.place(project, 0, 1, 0, {0: (1, 1), 5: (5, 5), 6: (6, 6)})
    edits.set_skeleton(project, Skeleton("Racket", ("tip", "grip", "head")), {"right_hand": "grip"})
    assert np.array_equal(project.read(0).xy[0], [[np.nan] * 2, [5, 5], [1, 1]], equal_nan=True)
    project.undo()
    assert project.skeleton == BODY
    assert project.read(0).xy[0, 6].tolist() == [6, 6]


def test_poses_that_do_not_fit_are_refused(project, walkers):
    with pytest.raises(InputError, match="frames 0 to 79"):
        project.write(0, LABELS, walkers({0: 0}, range(70, 90)))
    other = Skeleton("Other", ("beak", *BODY.landmarks[1:]))
    with pytest.raises(InputError, match="beak"):
        project.write(0, LABELS, replace(walkers({0: 0}), skeleton=other))
    assert project.next_undo is None


def test_changes_name_their_video_layer_and_frames(project):
    changes = []
    project.subscribe(changes.append)
    edits.set_visibility(project, 0, range(4, 9), 0, [2], Visibility.OUTSIDE)
    assert [(c.video, c.layer, c.start, c.stop) for c in changes if c.layer] == [(0, LABELS, 4, 9)]


def test_edits_and_reads_go_on_during_a_bulk_write(project, walkers):
    paused, resume = threading.Event(), threading.Event()

    def pause_once(change):
        if change.layer == "auto" and not paused.is_set():
            paused.set()
            resume.wait(60)

    project.subscribe(pause_once)
    worker = threading.Thread(target=store_results, args=(project, 0, "auto", walkers({0: 100})))
    worker.start()
    assert paused.wait(60)
    edits.place(project, 0, 70, 0, {0: (170, 21)})
    assert 0 < len(project.read(0, "auto")) < 80
    resume.set()
    worker.join()
    assert [project.undo().title, len(project.read(0, "auto"))] == ["Place a point", 80]
    assert [project.undo().title, len(project.read(0, "auto"))] == ["Estimate", 0]


def test_other_threads_see_a_new_skeleton_only_with_its_labels(project):
    edits.place(project, 0, 1, 0, {0: (1, 1)})
    with ThreadPoolExecutor(1) as reader:
        with project.store.edit("Change the skeleton"):
            edits.set_skeleton(project, COCO17, {"head": "nose"})
            assert reader.submit(project.read, 0).result(60).skeleton == BODY
        assert reader.submit(project.read, 0).result(60).xy.shape == (1, 17, 2)


class TestStarting:
    def test_looking_leaves_nothing_and_a_click_starts_the_project(self, make_video):
        path = make_video("a b/läuft #1%.mp4")
        open_project(path)[0].close()
        assert list(path.parent.iterdir()) == [path]
        project, video = open_project(path)
        with project:
            edits.place(project, video, 3, 0, {0: (1, 2)})
        assert project.path == path.with_name(path.name + ".pvproj")
        project, video = open_project(path.rename(path.with_name("renamed.mp4")))
        with project:
            assert project.read(video).frame.tolist() == [3]
            assert project.videos.locate(video).name == "renamed.mp4"
            assert project.undo() and not project.undo()

    @pytest.mark.parametrize("why", ["read-only", "sample"])
    def test_a_folder_that_is_not_ours_to_write_in(self, make_video, monkeypatch, why):
        path = make_video("card/clip.mp4")
        if why == "sample":
            monkeypatch.setattr(starting, "SAMPLE_DATA", path.parent)
        else:  # permissions do not bind root, who may be running the tests
            monkeypatch.setattr(os, "access", lambda *_: False)
        for frame in (1, 2):
            project, video = open_project(path)
            with project:
                edits.place(project, video, frame, 0, {0: (1, 2)})
                assert len(project.read(video)) == frame
        assert project.path.parent == projects_folder()
        assert list(path.parent.iterdir()) == [path]

    def test_a_read_only_project_never_replaces_the_copy_that_was_worked_in(self, make_video, monkeypatch):
        path = make_video("card/clip.mp4")
        with open_project(path)[0] as original:
            edits.place(original, 0, 1, 0, {0: (1, 2)})
        monkeypatch.setattr(os, "access", lambda *_: False)
        with open_project(path)[0] as copy:
            other = copy.videos.add(make_video("other.mp4", 1))
            edits.place(copy, other, 7, 0, {0: (1, 2)})
            copy.videos.remove(0)
        with open_project(path)[0] as again:
            assert again.read(other).frame.tolist() == [7]

    def test_two_drafts_never_overwrite_each_other(self, make_video):
        (first, _), (second, _) = open_project(make_video()), open_project(make_video())
        with first, second:
            edits.place(first, 0, 1, 0, {0: (1, 2)})
            with pytest.raises(ProjectInUse):
                edits.place(second, 0, 2, 0, {0: (1, 2)})
            assert first.read(0).frame.tolist() == [1]


class TestMovedVideos:
    def test_a_project_moves_with_its_videos(self, tmp_path, make_video):
        path = make_video("old/clips/a.mp4")
        with Project.create(tmp_path / "old/study.pvproj") as project:
            project.videos.add(path)
        (tmp_path / "old").rename(tmp_path / "new")
        with Project.open(tmp_path / "new/study.pvproj") as project:
            assert project.videos.locate(0) == tmp_path / "new/clips/a.mp4"

    def test_one_step_finds_all_whatever_they_are_called(self, project, tmp_path, make_video):
        for which in (1, 2):
            project.videos.add(make_video(f"clips/{which}.mp4", which))
        moved = (tmp_path / "clips").rename(tmp_path / "archive")
        (moved / "2.mp4").rename(moved / "Other name.MP4")
        with pytest.raises(VideoNotFound, match="missing"):
            project.videos.open(1)
        project.videos.open(0).close()
        assert sorted(project.videos.relink(moved)) == [1, 2]
        assert project.videos.locate(2).name == "Other name.MP4"

    def test_another_video_of_the_same_name_is_not_taken_for_it(self, project, make_video):
        path = make_video(which=1)
        with pytest.raises(VideoNotFound, match="not the one"):
            project.videos.open(0)
        project.videos.add(path)
        project.videos.replace(0, path)
        assert project.videos.ids == [0] and project.videos.locate(0) == path


class TestTrouble:
    def test_a_second_window_is_refused_but_may_read(self, project):
        edits.place(project, 0, 1, 0, {0: (1, 2)})
        for _ in range(2):
            with pytest.raises(ProjectInUse, match="another window"):
                Project.open(project.path)
        with Project.open(project.path, read_only=True) as reader:
            assert len(reader.read(0)) == 1
            with pytest.raises(InputError, match="read-only"):
                edits.place(reader, 0, 2, 0, {0: (1, 2)})
        edits.place(project, 0, 3, 0, {0: (1, 2)})
        assert project.read(0).frame.tolist() == [1, 3]

    def test_a_full_disk_loses_nothing_and_work_can_go_on(self, project, tmp_path):
        def limit(pages):
            with project.store.database.transaction() as connection:
                connection.execute(f"PRAGMA max_page_count = {pages}")

        edits.place(project, 0, 1, 0, {0: (1, 2)})
        limit(1)
        with pytest.raises(InputError, match="disk is full"), project.store.edit("Both"):
            person = people.add_person(project, 0)
            edits.set_visibility(project, 0, range(80), person, None, Visibility.OUTSIDE)
        assert (len(project.read(0)), len(project.people(0)), project.next_undo.title) == (1, 1, "Place a point")
        project.save_copy(tmp_path / "copy.pvproj")
        with Project.open(tmp_path / "copy.pvproj") as copy:
            assert len(copy.read(0)) == 1
        limit(10**6)
        edits.set_visibility(project, 0, range(80), 0, None, Visibility.OUTSIDE)
        assert len(project.read(0)) == 80

    @pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
    def test_a_write_that_the_system_refuses_loses_nothing(self, project):
        import resource

        limits, placed = resource.getrlimit(resource.RLIMIT_FSIZE), 0
        resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{project.path}-wal").stat().st_size + 300_000, limits[1]))
        try:
            with pytest.raises(InputError, match="disk is full"):
                for _ in range(1000):
                    edits.place(project, 0, placed % 80, placed // 80, {0: (1, 2)})
                    placed += 1
            assert len(project.read(0)) == placed > 0
            project.close()
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        with Project.open(project.path) as again:
            assert len(again.read(0)) == placed

    def test_a_newer_version_is_refused_and_left_untouched(self, project):
        project.close()
        with closing(sqlite3.connect(project.path)) as connection:
            connection.execute("PRAGMA user_version = 2")
        before = project.path.read_bytes()
        with pytest.raises(InputError, match="newer poseviewer"):
            Project.open(project.path)
        assert project.path.read_bytes() == before

    @pytest.mark.parametrize(
        "spoil",
        [
            lambda _: b"",
            lambda _: b"frame,x,y\n" * 99,
            lambda data: data[:20_000],
            lambda d: d[:8192].ljust(len(d), b"x"),
        ],
        ids=["empty", "text", "cut off", "overwritten"],
    )
    def test_a_damaged_file_is_named_and_left_untouched(self, project, walkers, spoil):
        project.write(0, LABELS, walkers({0: 0}))
        project.close()
        project.path.write_bytes(damaged := spoil(project.path.read_bytes()))
        with pytest.raises(InputError, match=r"study\.pvproj.*damaged"):
            Project.open(project.path)
        assert project.path.read_bytes() == damaged

    def test_an_existing_file_is_never_replaced(self, project):
        with pytest.raises(InputError, match="already"):
            Project.create(project.path)
