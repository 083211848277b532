"""Find one red pixel of a picture on the screen, click it at several zooms, and print what is exported."""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QImage, QMouseEvent

from poseviewer.formats.landmark_csv import load_landmark_csv, save_landmark_csv
from poseviewer.gui.application import create_application
from poseviewer.gui.label.workspace import LabelWorkspace
from poseviewer.gui.state import AppState
from poseviewer.labels.starting import project_for
from poseviewer.media.opening import open_video

MARK = (101, 67)


def find_mark(canvas):
    """By its colour alone, so that nothing is taken on trust from the code that maps the mouse."""
    image = canvas.grab().toImage().convertToFormat(QImage.Format.Format_RGBA8888)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), image.width(), 4).astype(float)
    redness = (pixels[..., 0] - pixels[..., 1:3].max(-1)) * (pixels[..., 1] == 0)
    rows, columns = np.nonzero(redness > 0)
    x, y = np.average([columns, rows], axis=1, weights=redness[rows, columns]) + 0.5
    return QPointF(x, y) / image.devicePixelRatio()


def main(folder):
    picture = np.zeros((150, 200, 3), np.uint8)
    picture[MARK[::-1]] = (255, 0, 0)
    for frame in range(4):
        Image.fromarray(picture).save(folder / f"{frame}.png")
    application, state, media = create_application(), AppState(), open_video(folder)
    workspace = LabelWorkspace(state)
    workspace.resize(701, 333)
    workspace.show()
    state.set_project(*project_for(media), media)
    canvas, left = workspace.canvas, Qt.MouseButton.LeftButton
    for frame, zoom in enumerate((1, 1.37, 3, 5)):
        state.go_to(frame)
        while state.jobs.running:
            application.processEvents()
        state.select(landmark=0)
        canvas.zoom_by(zoom, find_mark(canvas) + QPointF(3, -2))
        at = find_mark(canvas)
        for kind, held in (
            (QEvent.Type.MouseButtonPress, left),
            (QEvent.Type.MouseButtonRelease, Qt.MouseButton.NoButton),
        ):
            application.sendEvent(canvas, QMouseEvent(kind, at, at, left, held, Qt.KeyboardModifier.NoModifier))
    save_landmark_csv(folder / "out.csv", state.project.shown(state.video))
    exported = load_landmark_csv(folder / "out.csv").xy[:, 0].tolist()
    print(json.dumps({"mark": MARK, "ratio": canvas.devicePixelRatioF(), "exported": exported}))
    state.close()


if __name__ == "__main__":
    frames = Path(sys.argv[1], "frames")
    frames.mkdir()
    main(frames)
