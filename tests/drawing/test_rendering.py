import os
import shutil
import subprocess
import sys
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import QPointF, QRectF

import poseviewer
from poseviewer.body.ground import estimate_ground
from poseviewer.body.skeleton import ROOT, Joint
from poseviewer.drawing.images import draw_frame, painted
from poseviewer.drawing.orbit import Orbit, Projection
from poseviewer.drawing.overlays import draw_names
from poseviewer.drawing.scene import Scene
from poseviewer.drawing.staging import figures_of
from poseviewer.drawing.view import View, frame_box
from poseviewer.workflows.sample import sample_video

VIDEO = sample_video()
TRUTH = VIDEO.with_name("truth.csv")
LEFT_BLUE = (0x56, 0xB4, 0xE9)

pytestmark = pytest.mark.usefixtures("qapp")


@pytest.fixture(scope="module")
def truth():
    return poseviewer.load_poses(TRUTH)


@pytest.mark.parametrize(("size", "ratio"), [(40, 1), (100, 2), (700, 1), (1600, 2)])
def test_a_frame_is_drawn_where_the_view_says(size, ratio):
    image = np.zeros((size, size, 3), np.uint8)
    spot, reach = np.array([size // 4, size // 2]), size // 40
    image[spot[1] - reach : spot[1] + reach + 1, spot[0] - reach : spot[0] + reach + 1] = 255
    view = View.fitting(frame_box(image), QRectF(0, 0, 300, 300))
    shown = painted(lambda painter, area: draw_frame(painter, view, image, area), 300 * ratio, 300 * ratio, ratio)
    rows, columns = np.indices(shown.shape[:2]) + 0.5
    centre = [np.average(places, weights=shown[..., 0]) / ratio for places in (columns, rows)]
    np.testing.assert_allclose(centre, view.to_screen(spot), atol=0.3)


def test_from_the_front_the_figure_is_upright_with_its_right_on_our_left(truth):
    ground, pose = estimate_ground(truth.xyz), truth.xyz[20]
    scene = Scene(figures_of({0: pose}, {}, 0), ground)
    screen = Projection(scene.seen_from("front", Orbit()), QRectF(0, 0, 400, 400))(ground.to_world(pose))[0]
    assert screen[Joint.RIGHT_HIP, 0] < screen[Joint.LEFT_HIP, 0]
    assert 0 < screen[Joint.HEAD, 1] < screen[ROOT, 1] < screen[Joint.LEFT_FOOT, 1] < 400


def test_a_ghost_shares_its_estimates_root_but_not_a_strangers(truth):
    pose = truth.xyz[0]
    _, own, stranger = figures_of({0: 1.1 * pose}, {0: pose, 1: pose + np.array([2000, 0, 0])}, 0)
    np.testing.assert_allclose(own.xyz[ROOT], 1.1 * pose[ROOT])
    assert stranger.xyz[ROOT, 0] == pytest.approx(pose[ROOT, 0] + 2000)


def test_a_video_has_the_poses_on_it_and_the_figure_beside_it(cli, tmp_path, truth):
    result = cli("render", VIDEO, "--poses", TRUTH, "--frames", "130:135", "-o", tmp_path / "out.mp4")
    assert result.exit_code == 0, result.output
    with poseviewer.open_video(tmp_path / "out.mp4") as video:
        assert (len(video), video.fps) == (6, pytest.approx(30))
        picture = video[5].astype(int)
    x, y = np.round(truth.xy[135, Joint.LEFT_KNEE]).astype(int)
    assert np.abs(picture[y, x] - LEFT_BLUE).max() < 30
    assert (np.abs(picture[:, 1280:] - LEFT_BLUE).max(-1) < 30).sum() > 500


@pytest.mark.parametrize("options", [["--show", "3d"], ["--plot", "knee"], ["--overlays", "boxes,time"]])
def test_figures_are_drawn_as_png_and_svg(cli, tmp_path, options):
    for name in ("out.png", "out.svg"):
        assert cli("render", VIDEO, "--poses", TRUTH, *options, "-o", tmp_path / name).exit_code == 0
    picture = np.asarray(Image.open(tmp_path / "out.png"))
    assert picture.shape[0] == 720
    assert len(np.unique(picture.reshape(-1, 3), axis=0)) > 50
    assert len(list(ElementTree.parse(tmp_path / "out.svg").iter())) > 20


def test_heatmaps_change_the_picture(tmp_path):
    for name, overlays in (("plain", []), ("heat", ["heatmap", "features", "votes"])):
        poseviewer.render(VIDEO, tmp_path / f"{name}.png", poses=TRUTH, overlays=overlays, landmark="head")
    plain, heat = (np.asarray(Image.open(tmp_path / f"{name}.png")) for name in ("plain", "heat"))
    assert (plain != heat).any(-1).sum() > 2000


def test_rendering_needs_no_display(tmp_path):
    bare = {name: value for name, value in os.environ.items() if "DISPLAY" not in name and "QT_" not in name}
    command = [sys.executable, "-m", "poseviewer", "render", VIDEO, "--poses", TRUTH, "-o", tmp_path / "out.png"]
    subprocess.run(command, env=bare, check=True)
    assert Image.open(tmp_path / "out.png").height == 720


@pytest.mark.parametrize(
    ("options", "name", "cause"),
    [
        (["--overlays", "sparkles"], "out.png", "no overlay 'sparkles'"),
        (["--show", "3d"], "out.png", "no 3D poses"),
        (["--frames", "900:901"], "out.mp4", "only frames 0 to"),
        ([], "out.gif", "must end in"),
        ([], "walk.mp4", "never overwritten"),
    ],
)
def test_bad_requests_get_one_line_and_write_nothing(cli, tmp_path, options, name, cause):
    video = shutil.copyfile(VIDEO, tmp_path / "walk.mp4")
    result = cli("render", video, *options, "-o", tmp_path / name)
    assert result.exit_code == 1
    assert cause in result.output
    assert list(tmp_path.iterdir()) == [video]


def test_a_picture_of_an_input_folder_is_not_overwritten(cli, tmp_path):
    Image.new("RGB", (32, 32)).save(tmp_path / "0.png")
    assert "never overwritten" in cli("render", tmp_path, "-o", tmp_path / "0.png").output


def test_the_names_of_people_who_cross_do_not_cover_each_other():
    corners, tags = [(50, 150), (55, 146), (48, 150), (52, 128), (300, 140)], []
    names = [(QPointF(*corner), f"Person {person}", person) for person, corner in enumerate(corners)]
    painted(lambda painter, _: tags.extend(draw_names(painter, names)), 400, 200)
    assert not any(first.intersects(second) for first, second in combinations(tags, 2))
    assert {(50, 150), (300, 140)} <= {tag.topLeft().toTuple() for tag in tags}
