"""What a video's file cannot say about it: the true frame rate and the camera."""

from pathlib import Path

from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QInputDialog, QWidget

from poseviewer.body.camera import Camera
from poseviewer.gui.dialogs import Dialog, ask_for_file
from poseviewer.gui.project.editing import edit
from poseviewer.gui.state import AppState
from poseviewer.gui.widgets import button, heading, label, row
from poseviewer.labels.project import Project
from poseviewer.support.errors import InputError, describe


class VideoDialog(Dialog):
    def __init__(self, parent: QWidget, state: AppState) -> None:
        super().__init__(parent, state, "Camera and frame rate")
        assert state.opened
        project, video = state.opened
        self.video = project.videos[video]
        self.camera = self.video.camera

        times = project.videos.stored_times(video)
        stored = (len(times) - 1) / times[-1] if times[-1] > 0 else 30.0
        rate_text = f"The file says {stored:.5g} fps. Slow motion is often stored at its playback rate."
        if project.videos.path(video).is_dir():
            rate_text = f"Images have no rate, so {stored:.5g} fps is assumed."
        self.own_rate = QCheckBox("It was filmed at")
        self.own_rate.setChecked(self.video.fps is not None)
        self.rate = QDoubleSpinBox(decimals=3, minimum=0.01, maximum=100_000, suffix=" fps")
        self.rate.setValue(self.video.fps or stored)
        self.rate.valueChanged.connect(lambda: self.own_rate.setChecked(True))
        self._camera_text, self._problem = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.load_button = button("Load a calibration…", self._ask_for_camera)
        self._forget = button("Assume a phone's lens", lambda: self._show_camera(None))
        self.to_all = QCheckBox(f"Use these for every video of {self.video.width} × {self.video.height}")
        self.to_all.setEnabled(len(project.videos) > 1)
        self.confirm, footer = self.footer("Apply", self._apply)
        self.fill(
            label(self.video.name, "strong", wrap=True),
            heading("Frame rate"),
            label(rate_text, "muted", wrap=True),
            row(self.own_rate, self.rate, None),
            heading("Camera"),
            self._camera_text,
            row(self.load_button, self._forget, None),
            self._problem,
            self.to_all,
            footer,
        )
        self._show_camera(self.camera)

    def _show_camera(self, camera: Camera | None) -> None:
        self.camera = camera
        self._forget.setEnabled(camera is not None)
        self._problem.hide()
        if camera:
            lens = ", with lens distortion" * camera.distorts
            self._camera_text.setText(
                f"Focal length {camera.fx:.0f} × {camera.fy:.0f} px, centre ({camera.cx:.0f}, {camera.cy:.0f}){lens}."
            )
        else:
            self._camera_text.setText("No calibration, so a phone's lens is assumed. One makes depth more accurate.")

    def _ask_for_camera(self) -> None:
        from poseviewer.formats.calibration import CALIBRATION_SUFFIXES

        if path := ask_for_file(self, self.state, "Calibration", CALIBRATION_SUFFIXES):
            self.load_calibration(path)

    def load_calibration(self, path: Path) -> None:
        from poseviewer.formats.calibration import fit_to_size, load_cameras

        try:
            size = self.video.width, self.video.height
            cameras = load_cameras(path, size)
            name = next(iter(cameras))
            if len(cameras) > 1:
                name, chosen = QInputDialog.getItem(self, "Camera", "Which filmed this video?", [*cameras], 0, False)
                if not chosen:
                    return
            self._show_camera(fit_to_size(cameras[name], size))
        except (InputError, OSError) as error:
            self._problem.setText(describe(error))
            self._problem.show()

    def _apply(self) -> None:
        self.rate.interpretText()
        fps, size = self.rate.value() if self.own_rate.isChecked() else None, (self.video.width, self.video.height)

        def change(project: Project, _: int) -> None:
            for video in project.videos if self.to_all.isChecked() else [self.video]:
                if (video.width, video.height) == size:
                    project.videos.set_fps(video.id, fps)
                    project.videos.set_camera(video.id, self.camera)

        edit(self, self.state, "Set the camera and frame rate", change)
        self.accept()
