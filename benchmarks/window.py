"""The window's start, stepping and memory, beside a bare Qt program. Needs a display; memory needs Linux.

python -m benchmarks.window [memory] [start] [stepping]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QApplication, QLabel

from benchmarks.common import median_seconds, print_table
from benchmarks.stepping import repeated
from poseviewer.drawing.images import to_qimage
from poseviewer.gui.application import create_application
from poseviewer.gui.estimating import estimate_frames
from poseviewer.gui.window import MainWindow
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video
from poseviewer.workflows.sample import sample_video

SHOW = "window.show(); application.processEvents(); import os; os._exit(0)"
OUR_WINDOW = (
    f"from poseviewer.gui.application import *; application = create_application(); window = MainWindow(); {SHOW}"
)
BARE_WINDOW = f"from PySide6.QtWidgets import *; application = QApplication(); window = QMainWindow(); {SHOW}"


def start(folder):
    def seconds(*arguments):
        return median_seconds(lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True), 3)

    pairs = {
        "--help (a click program that does nothing)": (["-m", "poseviewer", "--help"], ["-c", "import click"]),
        "The window appears (an empty Qt window)": (["-c", OUR_WINDOW], ["-c", BARE_WINDOW]),
    }
    times = {name: [seconds(*command) for command in pair] for name, pair in pairs.items()}
    print_table(["Start (baseline)", "s", "Baseline, s", "Ratio"], [[n, a, b, a / b] for n, (a, b) in times.items()])


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def wait_until(condition):
    while not condition():
        wait(50)


def opened(path=None):
    create_application()
    window = MainWindow()
    window.show()
    if path:
        # As while someone chooses a file.
        wait_until(lambda: not window.state.jobs.running)
        window.open_paths([path])
        wait_until(lambda: window.state.image is not None and not window.state.jobs.running)
    return window


def footage(folder, size, frames):
    """The sample, enlarged and repeated."""
    short = folder / f"{size[1]}p.mp4"
    with open_video(sample_video()) as sample:
        write_video(short, (cv2.resize(frame, size) for frame in sample.frames(60, 120)), 30, preset="superfast")
    return repeated(short, folder / f"{size[1]}p-{frames}.mp4", frames)


def stepping(folder):
    """From the request to the painted window, at the pace of a held arrow key."""

    def median_step(frames, show):
        times = []
        for frame in frames:
            started = time.perf_counter()
            show(frame)
            QApplication.processEvents()
            times.append(time.perf_counter() - started)
            wait(max(round(33 - 1000 * times[-1]), 0))
        return 1000 * statistics.median(times)

    def ours(frame):
        window.state.go_to(frame)
        while window.state.frame != frame:
            QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)

    def bare(frame):
        if capture.get(cv2.CAP_PROP_POS_FRAMES) != frame:
            capture.set(cv2.CAP_PROP_POS_FRAMES, frame)
        picture = to_qimage(cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2RGB))
        label.setPixmap(QPixmap.fromImage(picture.scaledToWidth(830, Qt.TransformationMode.SmoothTransformation)))

    rows = []
    for size in ((1920, 1080), (3840, 2160)):
        path = footage(folder, size, 300)
        window, capture, label = opened(path), cv2.VideoCapture(str(path)), QLabel()
        label.show()
        for name, frames in (("forwards", range(1, 70)), ("backwards", range(280, 210, -1))):
            step, baseline = median_step(frames, ours), median_step(frames[:12], bare)
            rows.append([f"{size[1]}p {name}", step, baseline, baseline / step])
        window.close()
        label.close()
    print_table(["Step", "Median, ms", "OpenCV into a Qt label, ms", "Times as fast"], rows)


def memory(folder):
    """An hour of 1080p, played and estimated at once. The baseline is the window before either begins."""

    def megabytes():
        return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 2**20

    window = opened(footage(folder, (1920, 1080), 108_000))
    rows = [[0, 0, megabytes(), 1.0]]
    estimate_frames(window.state)
    window.editor.transport.player.play()
    for seconds in range(15, 61, 15):
        wait(15_000)
        rows.append([seconds, len(window.state.project.read(0, "auto")), megabytes(), megabytes() / rows[0][2]])
    window.close()
    print_table(["Seconds", "Poses estimated", "MB", "Ratio"], rows)


def use_home(folder):
    os.environ.update({f"XDG_{kind}_HOME": folder for kind in ("CONFIG", "DATA", "CACHE", "STATE")})


def main():
    # Memory comes first, while the process is new.
    parts = {part.__name__: part for part in (memory, start, stepping)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            use_home(folder)
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
