import numpy as np
import pytest

from poseviewer.body.skeleton import COCO17
from poseviewer.labels import edits, people
from poseviewer.labels.merging import merge_project, resolve_dispute
from poseviewer.labels.poses import Origin
from poseviewer.labels.project import LABELS, Project
from poseviewer.support.errors import InputError


@pytest.fixture
def colleague(tmp_path, make_video):
    """Their video 0 is new to us, and their video 1 is our video 0 under another name."""
    with Project.create(tmp_path / "Sam.pvproj") as project:
        project.videos.add(make_video("theirs/new.mp4", 1))
        project.videos.add(make_video("theirs/copy.mp4", 0))
        yield project


def contents(project):
    return project.store.database.query("SELECT * FROM entries WHERE sheet != 'location'")


def test_videos_match_by_content_and_people_by_position_in_one_step(project, colleague, walkers):
    project.write(0, LABELS, walkers({0: 100, 1: 400}, range(40), Origin.MANUAL))
    colleague.write(1, LABELS, walkers({0: 400, 1: 700, 2: 100}, range(45, 80), Origin.MANUAL))
    colleague.write(0, LABELS, walkers({0: 50}, range(3), Origin.MANUAL))
    people.set_height(colleague, 1, 2, 1800)
    before = contents(project)

    report = merge_project(project, colleague.path)
    assert str(report) == "Merged 1 video, 2 new people, 1,620 labelled points."
    assert project.read(0, LABELS, 50, 51).xy[:, 0, 0].tolist() == [150, 450, 750]
    assert project.person(0, 0).height_mm == 1800
    assert len(project.read(1)) == 3 and project.videos.locate(1).name == "new.mp4"

    merged = contents(project)
    merge_project(project, colleague.path)
    assert contents(project) == merged
    project.undo()
    assert contents(project) == before


def test_manual_points_that_disagree_are_both_kept(project, colleague, walkers):
    project.write(0, LABELS, walkers({0: 100}, range(2), Origin.MANUAL))
    project.write(0, LABELS, walkers({0: 100}, range(2, 3), Origin.TRACKED))
    colleague.write(1, LABELS, walkers({0: 100}, range(3), Origin.MANUAL, shift=0.5))
    edits.place(colleague, 1, 1, 0, {5: (80, 90)})
    assert merge_project(project, colleague.path).disagreements == 1
    assert project.read(0).xy[:, 5, 0].tolist() == [64, 65, 66.5]
    rival = {"xy": [80, 90], "visibility": "visible", "source": "Sam"}
    assert project.notes(0, edits.DISPUTED) == {(1, 0): {"right_hand": [rival]}}
    resolve_dispute(project, 0, 1, 0, 5, take=0)
    assert project.read(0).xy[1, 5].tolist() == [80, 90] and not project.notes(0, edits.DISPUTED)


def test_points_that_still_wait_for_a_decision_in_both_projects_are_all_kept(project, colleague, walkers):
    for each, video, source in ((project, 0, "Ann"), (colleague, 1, "Bo")):
        each.write(video, LABELS, walkers({0: 100}, range(1), Origin.MANUAL))
        rival = {"xy": [len(source), 9], "visibility": "visible", "source": source}
        each.set_note(video, 0, 0, edits.DISPUTED, {"head": [rival]})
    assert merge_project(project, colleague.path).disagreements == 1
    assert [rival["source"] for rival in project.note(0, 0, 0, edits.DISPUTED)["head"]] == ["Ann", "Bo"]


@pytest.mark.parametrize(("frames", "expected"), [(range(70, 80), [0]), (range(10), [0, 1])])
def test_lone_people_are_one_unless_they_are_seen_apart(project, colleague, walkers, frames, expected):
    project.write(0, LABELS, walkers({0: 100}, range(10), Origin.MANUAL))
    colleague.write(1, LABELS, walkers({0: 400}, frames, Origin.MANUAL))
    merge_project(project, colleague.path)
    assert project.read(0).people == expected
    assert np.array_equal(project.read(0).of_person(0).xy[:10], walkers({0: 100}, range(10)).xy)


def test_what_cannot_be_merged_changes_nothing(project, colleague):
    before = contents(project)
    edits.set_skeleton(colleague, COCO17)
    with pytest.raises(InputError, match="nose"):
        merge_project(project, colleague.path)
    with pytest.raises(InputError, match="itself"):
        merge_project(project, project.path)
    assert contents(project) == before
