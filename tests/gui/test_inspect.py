from dataclasses import dataclass, replace

import numpy as np
import pytest
from PySide6.QtCore import QRectF, Qt

from poseviewer.drawing.images import painted
from poseviewer.gui.inspect.evidence import Evidence
from poseviewer.gui.inspect.exhibit import Mode
from poseviewer.gui.opening import open_sample
from poseviewer.voting.model import builtin_model

PELVIS = 2


@dataclass
class HeatmapsOnly:
    """A source with maps and nothing else, as a network is."""

    skeleton = builtin_model().skeleton

    def observe(self, image, box, strategy=None):
        return builtin_model().observe(image, box)

    def find_people(self, image):
        return []


@pytest.fixture
def inspect(window, settle):
    open_sample(window.state, "solo", lambda: None)
    settle()
    window.editor.show_workspace("Inspect")
    window.state.select(landmark=PELVIS)
    settle()
    return window.editor.workspace("Inspect")


def picture(view):
    return painted(view.paint, view.width(), view.height()).astype(int)


def test_the_frame_shows_heat_features_and_their_story(inspect, qtbot, settle):
    inspector, canvas = inspect.inspector, inspect.frame_view
    tally, inspection = inspector.exhibit.panels[0].tally, inspector.exhibit.inspection
    assert np.linalg.norm(tally.peaks[0] - inspection.truth[PELVIS]) < 0.15 * inspection.height
    assert inspection.features["surf"].angle.any()
    for mark in ("heatmap", "features", "votes"):
        before = picture(canvas)
        inspect.marks[mark].trigger()
        assert (picture(canvas) != before).any(-1).sum() > 100
        inspect.marks[mark].trigger()

    inspector.ask(kind="surf", strategy="orig")
    settle()
    tally, features = inspector.exhibit.panels[0].tally, inspection.features["surf"]
    far = np.linalg.norm(features.xy[:, None] - tally.peaks, axis=-1).min(1).argmax()
    canvas.layers[-1].hover(canvas.view.point(features.xy[far]), canvas.view)
    settle()
    assert len(inspector.study.patches)
    assert set(inspector.study.votes[inspector.question].feature) == {inspector.study.feature}
    picture(canvas)

    qtbot.mouseClick(canvas, Qt.MouseButton.LeftButton, pos=canvas.view.point(tally.peaks[0]).toPoint())
    voters = inspector.picked.voters
    assert voters[0].share >= voters[-1].share > 0
    assert {voter.feature for voter in voters} <= set(tally.votes["surf"].feature)


def test_sliders_change_the_votes(inspect, settle):
    inspector, controls = inspect.inspector, inspect.controls
    inspector.ask(kind="surf", strategy="rp")
    tallies = []
    for dial in (None, controls.bandwidth, controls.tolerance, controls.threshold):
        if dial:
            dial.slider.setValue(150)
        settle()
        tallies.append(inspector.exhibit.panels[0].tally)
    plain, blurred, tolerant, strong = tallies
    assert blurred.maps.density[PELVIS].max() < 0.7 * plain.maps.density[PELVIS].max()
    assert len(plain.votes["surf"]) < len(tolerant.votes["surf"]) > len(strong.votes["surf"])
    controls.reset.click()
    settle()
    assert np.array_equal(inspector.exhibit.panels[0].tally.maps.density, plain.maps.density)


def test_the_thesis_preset_compares_strategies_on_one_scale(inspect, qtbot, settle):
    inspector, before = inspect.inspector, inspect.state.settings
    inspect.controls.thesis.click()
    settle()
    settings, panels = inspect.state.settings, {panel.title: panel for panel in inspector.exhibit.panels}
    assert (settings.features, settings.method, settings.stills) == (("surf",), "pso", True)
    assert list(panels) == ["ORIG", "RP", "H", "OW", "COMBI", "GMM"]
    assert panels["COMBI"].tally.measures[0].mean() > 2 * panels["ORIG"].tally.measures[0].mean()
    assert panels["GMM"].tally.votes["surf"].covariance is not None

    view, evidence = inspect.tile_view, Evidence.of(inspector)
    tiles, pixels = view.tiles(evidence, QRectF(view.rect())), picture(view)
    corner = tiles[0].caption.center().toPoint()
    assert evidence.scale.top > 0
    assert pixels.std() > 10
    qtbot.mouseDClick(view, Qt.MouseButton.LeftButton, pos=corner)
    assert (inspector.mode, inspector.question.strategy) == (Mode.FRAME, "orig")
    inspect.controls.thesis.click()
    assert inspect.state.settings == before
    inspect.controls.thesis.click()
    inspect.state.change_settings(method="geometric")
    assert inspect.state.settings == replace(before, method="geometric")


def test_landmarks_and_feature_types_side_by_side(inspect, settle):
    inspect.modes[Mode.LANDMARKS].trigger()
    settle()
    assert [panel.tally.landmark for panel in inspect.inspector.exhibit.panels] == list(range(15))
    picture(inspect.tile_view)
    inspect.modes[Mode.FEATURES].trigger()
    settle()
    *types, total = (panel.tally for panel in inspect.inspector.exhibit.panels)
    added = sum(total.shares[tally.question.kind] * tally.maps.density for tally in types)
    assert total.maps.density == pytest.approx(added, abs=1e-6)


def test_an_answer_is_never_drawn_on_another_frame(inspect, settle):
    state, inspector = inspect.state, inspect.inspector
    seen = []
    state.frame_changed.connect(lambda: seen.append(inspector.exhibit))
    state.go_to(40)
    settle()
    assert seen == [None]
    assert inspector.exhibit.subject.frame == 40


def test_any_source_shows_its_maps(inspect, settle):
    state, inspector = inspect.state, inspect.inspector
    state.use_source("Network", HeatmapsOnly())
    settle()
    assert "α" in inspector.exhibit.panels[0].figures()[0]
    assert not inspect.marks["votes"].isEnabled()
    picture(inspect.frame_view)
    inspector.set_mode(Mode.STRATEGIES)
    settle()
    assert "no votes" in inspector.hint

    state.project.set_boxes(state.video, {0: {0: None}})
    settle()
    assert "Nobody was found" in inspector.hint
