import copy
import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from poseviewer.body.skeleton import BODY
from poseviewer.labels import edits, people, store
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.results import ResultWriter, store_results
from poseviewer.support.progress import Cancelled


def points_of(project):
    poses = project.read(0)
    return {
        (int(poses.frame[row]), int(poses.person[row]), landmark): (
            *poses.xy[row, landmark],
            poses.origin[row, landmark],
        )
        for row, landmark in np.argwhere(poses.exists).tolist()
    }


def random_edit(rng, project, model):
    """Make one edit to the project, and return the model after it: {(frame, person, landmark): (x, y, origin)}."""
    model = copy.copy(model)
    frame, person, landmark = rng.randrange(6), rng.randrange(2), rng.choice([0, 4, 7])
    frames = range(frame, frame + rng.randint(1, 3))
    chosen = [key for key in model if key[0] in frames and key[1:] == (person, landmark) and model[key]]
    kind = rng.choice(["place", "place", "drag", "delete", "accept", "sides", "people", "track"])
    if kind in ("place", "drag"):
        with project.step(kind):
            for _ in range(1 if kind == "place" else 3):
                edits.place(project, 0, frame, person, {landmark: (xy := (rng.random(), rng.random()))})
        model[frame, person, landmark] = (*xy, Origin.MANUAL)
    elif kind == "delete":
        edits.delete(project, 0, frames, person, [landmark])
        model |= dict.fromkeys(chosen)
    elif kind == "accept":
        edits.accept(project, 0, frames, person, [landmark])
        origin = Origin.MANUAL if len(frames) == 1 else Origin.ACCEPTED
        model |= {key: (*model[key][:2], origin) for key in chosen if model[key][2] == Origin.TRACKED}
    elif kind == "sides":
        edits.swap_sides(project, 0, frames, person)
        model = {(f, p, BODY.mirror[k] if f in frames and p == person else k): v for (f, p, k), v in model.items()}
    elif kind == "people":
        people.swap_people(project, 0, frames, 0, 1)
        model = {(f, 1 - p if f in frames else p, k): v for (f, p, k), v in model.items()}
    else:  # the head, far from every pinned pose
        xy = np.full((len(frames), 15, 2), np.nan)
        xy[:, 0] = spot = (1000 * rng.randrange(1, 10**6), 0)
        store_results(
            project, 0, LABELS, Poses.create(BODY, frames, person, xy=xy, origin=Origin.TRACKED), landmarks=[0]
        )
        for key in ((f, person, 0) for f in frames):
            if key not in model or (model[key] and model[key][2] == Origin.TRACKED):
                model[key] = (*spot, Origin.TRACKED)
    return model


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_undo_and_reopening_match_a_plain_model(project, seed):
    rng = random.Random(seed)
    states, now = [{}], 0
    for _ in range(150):
        roll = rng.random()
        if roll < 0.2:
            assert (project.undo() is not None) == (now > 0)
            now = max(now - 1, 0)
        elif roll < 0.32:
            assert (project.redo() is not None) == (now < len(states) - 1)
            now = min(now + 1, len(states) - 1)
        elif roll < 0.38:
            project.close()
            project = Project.open(project.path)
        else:
            last = project.next_undo
            state = random_edit(rng, project, states[now])
            if project.next_undo == last:
                assert state == states[now]
            else:
                states, now = [*states[: now + 1], state], now + 1
        assert points_of(project) == {key: value for key, value in states[now].items() if value}
    while project.undo():
        pass
    assert (points_of(project), project.people(0)) == ({}, [])
    project.close()


def test_undo_says_where_to_look(project, make_video):
    other = project.videos.add(make_video("run.mp4", 1))
    edits.place(project, other, 42, 3, {0: (1, 1)})
    step = project.undo()
    assert (step.video, step.frame, step.person) == (other, 42, 3)


def test_removing_a_video_can_be_undone(project):
    edits.place(project, 0, 1, 0, {0: (1, 1)})
    project.videos.remove(0)
    assert not len(project.videos)
    project.undo()
    assert len(project.read(0)) == 1 and project.videos.locate(0).exists()


def test_an_edit_in_the_path_of_a_running_propagation_is_undone_in_order(project, walkers):
    tracked = walkers({0: 100}, origin=Origin.TRACKED)
    writer = ResultWriter(project, 0, LABELS)
    states = [points_of(project)]
    for write in (
        lambda: writer.store(tracked.between(0, 40)),
        lambda: edits.place(project, 0, 60, 0, {0: (1, 1)}),
        lambda: writer.store(tracked.between(40, 80)),
    ):
        write()
        states.append(points_of(project))
    while states:
        assert points_of(project) == states.pop()
        project.undo()


def test_undoing_a_running_step_stops_it(project, walkers):
    writer = ResultWriter(project, 0, "auto")
    writer.store(walkers({0: 100}, range(10)))
    project.undo()
    with pytest.raises(Cancelled):
        writer.store(walkers({0: 100}, range(10, 20)))
    assert not len(project.shown(0))


def test_old_results_leave_the_history_and_edits_never_do(project, walkers, monkeypatch):
    monkeypatch.setattr(store, "MAX_AUTOMATIC_HISTORY", 200)
    for run in range(10):
        with project.step("Correct"):
            edits.place(project, 0, run, 0, {0: (100 + run, 20)})
            store_results(project, 0, LABELS, walkers({0: 100}, origin=Origin.TRACKED, shift=run))
    assert project.store.database.query("SELECT count(*) FROM history")[0][0] < 300
    for left in range(9, -1, -1):
        assert project.undo().frame == left
        assert (project.read(0).origin == Origin.MANUAL).sum() == left


@pytest.mark.skipif(not hasattr(os, "fork"), reason="starting 100 interpreters would take minutes")
def test_100_kills_at_random_moments_lose_no_finished_edit(project):
    project.close()
    subprocess.run([sys.executable, Path(__file__).with_name("kill_while_editing.py"), project.path], check=True)
    with Project.open(project.path) as survivor:
        assert survivor.store.database.query("PRAGMA integrity_check") == [("ok",)]
        assert survivor.undo()
