"""The gaps of a 2 ms timer on the UI thread, in every workspace and during every kind of job. Needs a display.

python -m benchmarks.stalls [--cold] [SCENE...]

The video plays throughout. The baseline is a bare Qt label that plays the same clip. `--cold` starts with no kernel
compiled.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QLabel

import poseviewer
from benchmarks.common import PEERS, clips, media_of, print_table
from benchmarks.window import footage, opened, use_home, wait, wait_until
from poseviewer.drawing.images import to_qimage
from poseviewer.gui.application import create_application
from poseviewer.labels.project import LABELS, TRUTH
from poseviewer.workflows.sample import sample_video

LIMIT_MS = 50
LOOK_MS = 500
LONGEST_JOB_SECONDS = 8


class Gaps:
    def __init__(self):
        self.ticks = []
        self.timer = QTimer(interval=2)
        self.timer.timeout.connect(lambda: self.ticks.append(time.perf_counter()))
        self.timer.start()

    def figures(self):
        self.timer.stop()
        gaps = 1000 * np.diff(self.ticks)
        return [self.ticks[-1] - self.ticks[0], np.percentile(gaps, 99), gaps.max(), int((gaps > LIMIT_MS).sum())]


def finish(window, seconds=LONGEST_JOB_SECONDS):
    """Play until the jobs that the status bar lists have ended, and cancel those that take longer."""
    jobs, end = window.state.jobs, time.monotonic() + seconds
    window.editor.transport.player.play()
    wait(LOOK_MS)
    wait_until(lambda: not any(job.title for job in jobs.running) or time.monotonic() > end)
    jobs.cancel_all()
    wait_until(lambda: not any(job.title for job in jobs.running))


def visit_every_page(window):
    editor = window.editor
    for name, tab in editor.tabs.items():
        tab.trigger()
        wait_until(lambda name=name: editor.current == name)
        workspace = editor.workspace(name)
        for page in [*getattr(workspace, "modes", getattr(workspace, "tabs", {})).values()] or [tab]:
            page.trigger()
            for act in (editor.transport.player.play, editor.transport.player.pause):
                wait(LOOK_MS // 5)
                act()
                wait(LOOK_MS)
    editor.tabs["Label"].trigger()


def truth_of(video):
    return poseviewer.load_poses(Path(video).with_name("truth.csv"))


def labelled(folder, every=10, video=None):
    """The window on a copy of a clip, with its truth and a label every so many frames."""
    video = video or sample_video()
    window, truth = opened(shutil.copyfile(video, folder / "clip.mp4")), truth_of(video)
    window.state.project.write(0, TRUTH, truth)
    window.state.project.write(0, LABELS, truth[truth.frame % every == 0])
    window.editor.estimate_bar.sources.chosen_by_user = True
    wait(LOOK_MS)
    return window


# Each yields its window once the setting is ready, and what follows is measured.


def sample(folder):
    """From the start page: the sample opens, plays in Inspect and is estimated."""
    window = opened()
    wait_until(lambda: not window.state.jobs.running)
    yield window
    window.open_sample()
    wait_until(lambda: window.state.opened and window.state.project.layer_info(0, "auto"))


def start(folder):
    """On the start page, while the workspaces are built."""
    yield (window := opened())
    wait_until(lambda: not window.state.jobs.running)


def tour(folder):
    """Every page of every workspace, for the first time."""
    window = labelled(folder)
    window.state.project.write(0, "auto", truth_of(sample_video()))
    yield window
    visit_every_page(window)


def crowd(folder):
    """The same with ten people."""
    window, one = labelled(folder), truth_of(sample_video())
    for person in range(10):
        shifted = replace(one, person=one.person + person, xy=one.xy + 30 * person, xyz=one.xyz + 200 * person)
        for layer in (TRUTH, "auto"):
            window.state.project.write(0, layer, shifted)
    wait(LOOK_MS)
    yield window
    visit_every_page(window)


def ultra_hd(folder):
    """The same on 4K, while it is estimated."""
    window = opened(footage(folder, (3840, 2160), 600))
    window.editor.estimate_bar.sources.chosen_by_user = True
    yield window
    window.editor.estimate_bar.whole.trigger()
    visit_every_page(window)


def network(folder):
    """Estimating 1080p with the network."""
    yield (window := opened(shutil.copyfile(media_of(clips("balance-*")[0]), folder / "clip.mp4")))
    window.editor.estimate_bar.sources.use("Network", [str(PEERS / "blazepose")])
    window.editor.estimate_bar.whole.trigger()
    finish(window)


def train(folder):
    """Training on the labels, and estimating the rest."""
    yield (window := labelled(folder))
    window.editor.workspace("Label").train.trigger()
    finish(window, 3 * LONGEST_JOB_SECONDS)


def propagate(folder):
    """Propagating two people."""
    yield (window := labelled(folder, video=sample_video("crossing")))
    window.editor.workspace("Label").tracker.propagate("both", everyone=True)
    finish(window)


def files(folder):
    """Importing 20,000 poses, and exporting them as COCO, TRC and a video."""
    from poseviewer.gui.exchange.menu import import_path

    one, frames = truth_of(sample_video()), np.arange(20_000)
    rows = frames % len(one)
    poseviewer.save_poses(
        folder / "long.csv", poseviewer.Poses.create(one.skeleton, frames, xy=one.xy[rows], xyz=one.xyz[rows])
    )
    yield (window := opened(footage(folder, (1280, 720), len(frames) + 60)))
    dialog = QApplication.activeModalWidget
    import_path(window, window.state, folder / "long.csv")
    wait_until(lambda: dialog() and dialog().plan)
    dialog().kinds["predictions"].click()
    wait_until(dialog().confirm.isEnabled)
    dialog().confirm.click()
    finish(window)
    for name, path in (("coco", "out.json"), ("trc", "out.trc")):
        window.editor.export_button.click()
        wait_until(dialog)
        wait(LOOK_MS)
        dialog().write(name, folder / path)
        finish(window)
    window.export_video()
    wait(LOOK_MS)
    dialog().export(folder / "out.mp4")
    finish(window, 3)


def batch(folder):
    """Estimating all of 22 videos."""
    window = opened()
    window.open_paths([shutil.copyfile(media_of(clip), folder / f"{clip.name}.mp4") for clip in clips("parkour-*")])
    wait_until(lambda: window.state.source and not window.state.jobs.running)
    window.editor.estimate_bar.sources.chosen_by_user = True
    yield window
    window.editor.estimate_bar.all.trigger()
    finish(window)


def evaluate(folder):
    """Measuring poses and votes."""
    yield (window := labelled(folder))
    window.editor.tabs["Evaluate"].trigger()
    wait_until(lambda: window.editor.current == "Evaluate")
    workspace = window.editor.workspace("Evaluate")
    for run in (workspace.run_poses, workspace.run_votes):
        wait_until(run.isEnabled)
        run.click()
        finish(window)


def bare(folder):
    """Baseline: a Qt label that plays the sample."""
    create_application()
    yield (label := QLabel())
    label.show()
    with poseviewer.open_video(sample_video()) as video:
        for frame in video.frames(0, 90):
            picture = to_qimage(frame).scaledToWidth(830, Qt.TransformationMode.SmoothTransformation)
            label.setPixmap(QPixmap.fromImage(picture))
            wait(25)


SCENES = {
    each.__name__: each
    for each in (bare, start, sample, tour, crowd, network, train, propagate, files, batch, evaluate)
}
SCENES["4k"] = ultra_hd


def measure(name, meter=Gaps):
    with tempfile.TemporaryDirectory() as folder:
        use_home(folder)
        scene = SCENES[name](Path(folder))
        window, gaps = next(scene), meter()
        try:
            next(scene, None)
            return gaps.figures()
        finally:
            window.close()


def main(arguments):
    """Each scene has a process of its own, so that it pays for its own imports and kernels."""
    if arguments[:1] == ["--one"]:
        print(*measure(arguments[1]))
        return
    rows = []
    for name in [each for each in arguments if each in SCENES] or SCENES:
        with tempfile.TemporaryDirectory() as kernels:
            environment = os.environ | ({"NUMBA_CACHE_DIR": kernels} if "--cold" in arguments else {})
            command = [sys.executable, "-m", "benchmarks.stalls", "--one", name]
            figures = subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE).stdout.split()
        rows.append([SCENES[name].__doc__, *(round(float(figure)) for figure in figures)])
    print_table(["While", "s", "Gap, 99th percentile, ms", "Longest, ms", f"Gaps over {LIMIT_MS} ms"], rows)


if __name__ == "__main__":
    main(sys.argv[1:])
