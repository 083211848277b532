"""Large projects against empty ones, in the real window: `python -m benchmarks.projects [frames|videos|busy]`.

The material is made on the first run, which takes a minute, and is kept in the system's temporary folder.
"""

import shutil
import statistics
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import print_table
from poseviewer.body.skeleton import BODY
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels import edits
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import LABELS, Project
from poseviewer.labels.results import store_results
from poseviewer.media.writing import write_video
from poseviewer.workflows.sample import sample_video

FRAMES, VIDEOS, FRAMES_EACH = 100_000, 200, 500
STEPS = 200
FOLDER = Path(tempfile.gettempdir(), "poseviewer-benchmark-projects")


def walking(count, origin=Origin.MANUAL):
    """The sample's motion, to and fro, scaled to the small frames."""
    xy = load_landmark_csv(sample_video().with_name("truth.csv")).xy / 20
    xy = np.resize(np.concatenate([xy, xy[::-1]]), (count, len(BODY), 2))
    return Poses.create(BODY, np.arange(count), xy=xy, origin=origin, confidence=1)


def make_material():
    def video(name, count, shade):
        write_video(FOLDER / name, [np.full((48, 64, 3), shade, np.uint8)] * count, 30, preset="ultrafast")
        return FOLDER / name

    if (FOLDER / "complete").exists():
        return
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    long = video("long.mp4", FRAMES, 90)
    for name, count in (("empty", 0), ("few", STEPS + 1), ("frames", FRAMES)):
        with Project.create(FOLDER / f"{name}.pvproj") as project:
            project.write(project.videos.add(long), LABELS, walking(count))
    short, poses = video("short.mp4", FRAMES_EACH, 90).read_bytes(), walking(FRAMES_EACH)
    for name, count in (("one", 1), ("videos", VIDEOS)):
        with Project.create(FOLDER / f"{name}.pvproj") as project:
            for index in range(count):
                # An MP4 may end in padding, which makes each copy a video of its own.
                (path := FOLDER / f"{index}.mp4").write_bytes(short + (8 + index).to_bytes(4) + b"free" + bytes(index))
                project.write(project.videos.add(path), LABELS, poses)
    (FOLDER / "complete").touch()


def in_the_window(names):
    from PySide6.QtCore import QEventLoop, Qt
    from PySide6.QtTest import QTest

    from poseviewer.gui.application import create_application
    from poseviewer.gui.window import MainWindow

    application, window = create_application(), MainWindow()
    state = window.state
    window.show()
    window.activateWindow()

    def until(condition):
        application.processEvents()
        while not condition():
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def timed(act, condition):
        start = time.perf_counter()
        act()
        until(condition)
        application.processEvents()  # paints
        return 1000 * (time.perf_counter() - start)

    def measure(name):
        opening = timed(partial(window.open_paths, [FOLDER / f"{name}.pvproj"]), lambda: state.image is not None)
        model = window.editor.timeline.model
        timeline = opening + timed(int, lambda: not state.jobs.is_running(model))
        right = partial(QTest.keyClick, window, Qt.Key.Key_Right)
        steps = [timed(right, lambda: state.frame == state.wanted_frame) for _ in range(STEPS)]
        canvas = window.editor.workspace("Label").canvas
        click = partial(QTest.mouseClick, canvas, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.ControlModifier)
        clicks = [timed(partial(click, canvas.view.point((5, 5 + i)).toPoint()), lambda: True) for i in range(15)]
        for _ in clicks:
            state.project.undo()
        state.set_project(None)
        until(lambda: not state.jobs.running)
        return [name, opening, timeline, *np.percentile(steps, (50, 95)).tolist(), statistics.median(clicks)]

    measure("one")  # builds the window's parts and loads the libraries
    rows = [measure(name) for name in names]
    rows += [[f"{names[-1]} / {row[0]}", *np.divide(rows[-1][1:], row[1:]).tolist()] for row in rows[:-1]]
    print_table(
        ["project", "first picture, ms", "whole timeline, ms", "step, ms", "95th percentile", "click, ms"], rows
    )
    window.close()


def busy():
    """What an edit and a read wait while another thread stores results as fast as it can."""
    with tempfile.TemporaryDirectory() as folder, Project.create(Path(folder, "busy.pvproj")) as project:
        video, results = project.videos.add(FOLDER / "long.mp4"), walking(FRAMES, Origin.ESTIMATED)
        results.xyz[:] = 1

        def use_while(condition):
            times = []
            while condition(frame := len(times)):
                start = time.perf_counter()
                edits.place(project, video, frame, 0, {0: results.xy[frame, 0] + 0.01 * time.thread_time()})
                middle = time.perf_counter()
                project.shown(video, frame, frame + 1)
                times.append((middle - start, time.perf_counter() - middle))
                time.sleep(0.01)
            return (1000 * np.percentile(times, (50, 99), axis=0).T).ravel().tolist()

        idle = use_while(lambda count: count < 100)
        worker = threading.Thread(
            target=store_results, args=(project, video, "auto", results), kwargs={"identified": True}
        )
        start = time.perf_counter()
        worker.start()
        loaded = use_while(lambda _: worker.is_alive())
        print(f"Stored {FRAMES / (time.perf_counter() - start):,.0f} poses a second meanwhile.\n")
    header = ["", "edit median, ms", "edit 99th percentile", "read median", "read 99th percentile"]
    print_table(header, [["idle", *idle], ["storing results", *loaded]])


PARTS = {
    "frames": partial(in_the_window, ("empty", "few", "frames")),
    "videos": partial(in_the_window, ("one", "videos")),
    "busy": busy,
}

if __name__ == "__main__":
    make_material()
    for part in sys.argv[1:] or ["frames"]:
        PARTS[part]()
