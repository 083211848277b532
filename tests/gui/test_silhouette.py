import numpy as np
import pytest

from poseviewer.body.skeleton import Joint
from poseviewer.drawing.images import painted
from poseviewer.estimation.silhouette.model import load_silhouette_model
from poseviewer.gui.inspect.exhibit import Mode
from poseviewer.gui.silhouette import panel
from poseviewer.gui.silhouette.view import SilhouetteView
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video
from poseviewer.workflows.sample import sample_video
from poseviewer.workflows.silhouette_model import TrainedSilhouetteModel


@pytest.fixture(scope="module")
def pictures():
    with open_video(sample_video()) as media:
        return [frame[::3, ::3].copy() for frame in media.frames(0, 72, 3)]


@pytest.fixture
def view_of(window, settle, tmp_path):
    def view_of(pictures):
        write_video(tmp_path / "clip.mp4", pictures, 10, preset="ultrafast")
        window.open_paths([tmp_path / "clip.mp4"])
        settle()
        window.editor.show_workspace("Inspect")
        window.editor.workspace("Inspect").modes[Mode.SILHOUETTE].trigger()
        view = window.findChild(SilhouetteView)
        assert view.session.hint == "Following the silhouette…"
        settle()
        return view

    return view_of


def test_the_stages_follow_the_frame_and_the_results_go_into_the_project(window, view_of, pictures, settle):
    view, state = view_of(pictures), window.state
    first = painted(view.paint, 830, 490)
    state.go_to(12)
    settle()
    assert view.session.belief.evidence.frame == 12
    assert "200 particles" in view.panel.facts.text()
    assert (painted(view.paint, 830, 490) != first).mean() > 0.1
    assert not len(state.results)

    view.panel.density.setChecked(True)
    view.panel.estimate.click()
    settle()
    project, video = state.opened
    assert project.method(video) == "silhouette"
    assert np.linalg.norm(view.session.maps.peaks() - state.results.xy[0], axis=-1)[Joint.HEAD] < 4


def test_a_moving_camera_is_named_in_place_of_the_stages(view_of, pictures):
    view = view_of([np.roll(picture, 4 * i, 1) for i, picture in enumerate(pictures[:10])])
    assert view.session.belief is None
    assert "the camera moves" in view.session.hint


def test_a_trained_model_is_saved_and_used(window, view_of, pictures, settle, tmp_path, monkeypatch):
    trained = TrainedSilhouetteModel(load_silhouette_model(), ())
    monkeypatch.setattr(panel, "train_silhouette_model", lambda paths, progress: trained)
    view, output = view_of(pictures[:12]), str(tmp_path / "mine.pvsilhouette")
    view.panel.train([str(tmp_path / "walk.c3d")], output)
    settle()
    assert window.state.settings.silhouette_model == output
    assert view.panel.models.currentText() == "mine.pvsilhouette"
    assert view.session.belief.model is not trained.model
