import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.measures import body_height
from poseviewer.formats.registry import load_poses
from poseviewer.media.opening import open_video
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.voting.model import BUILTIN_PATH, best_strategy, builtin_model, load_model
from poseviewer.voting.strategies import STRATEGIES


@pytest.fixture(scope="module")
def frames():
    truth = load_poses(SAMPLE_DATA / "solo" / "truth.csv")
    with open_video(SAMPLE_DATA / "solo" / "video.mp4") as media:
        return list(zip(media.frames(step=12), truth.xy[::12], strict=True))


def right(found, xy):
    return np.linalg.norm(found - xy, axis=1) < 0.1 * body_height(xy)


def test_the_built_in_model_places_the_sample_and_knows_how_well(frames):
    seen = [builtin_model().observe(image, Box.around(xy)) for image, xy in frames]
    accuracy = np.mean([right(look.xy, xy) for look, (_, xy) in zip(seen, frames, strict=True)])
    certainties = [look.certainty for look in seen]
    assert accuracy > 0.9
    assert abs(np.mean(certainties) - accuracy) < 0.15
    assert builtin_model().doubt(certainties) is None
    assert BUILTIN_PATH.stat().st_size < 12e6


def test_an_empty_box_gives_low_confidence_and_a_next_step(frames):
    seen = builtin_model().observe(frames[0][0][:, -300:], Box(80, 200, 100, 330))
    assert seen.certainty < 0.25
    assert "Label about 10 frames" in builtin_model().doubt([seen.certainty])
    assert "found nobody" in builtin_model().doubt([])


def test_people_are_found_and_an_empty_frame_gives_nobody(frames):
    image, xy = frames[0]
    (found,) = builtin_model().find_people(image)
    assert found.box.overlap(Box.around(xy)) > 0.5
    for empty in (image[:, -400:], np.zeros_like(image), image[:3, :5]):
        assert builtin_model().find_people(empty) == []


def test_a_generously_drawn_box_becomes_tight(frames):
    image, xy = frames[2]
    true = Box.around(xy)
    assert builtin_model().tighten(image, true.padded(0.15 * true.height)).overlap(true) > 0.6


def test_strategies_apply_to_dense_features(frames):
    image, xy = frames[3]
    box, dense = Box.around(xy), builtin_model().shape_models["dense"]
    matches = dense.match(image, box)
    alpha = {}
    for name, strategy in STRATEGIES.items():
        votes = dense.cast(matches, strategy)
        near = np.linalg.norm(votes.xy - xy[votes.landmark], axis=1) < 0.1 * body_height(xy)
        alpha[name] = votes.weight[near].sum() / votes.weight.sum()
        assert (votes.covariance is not None) == strategy.mixture
    assert alpha["orig"] < min(alpha["rp"], alpha["h"], alpha["ow"]) and alpha["combi"] > alpha["ow"]
    best = best_strategy("dense")
    quick, plain = dense.vote_maps(matches, best), dense.cast(matches, best).to_maps(box, 15, best.bandwidth)
    np.testing.assert_allclose(quick.peaks(), plain.peaks(), atol=0.01 * box.height)
    np.testing.assert_allclose(quick.density, dense.reader.maps(image, box).density, atol=1e-3)
    assert any(len(dense.patches(word)) for word in matches.word[::50])


def test_one_feature_type_can_be_used_alone(frames):
    image, xy = frames[3]
    surf = builtin_model().only(["surf"])
    seen = surf.observe(image, Box.around(xy), STRATEGIES["rp"])
    np.testing.assert_array_equal(seen.xy, seen.maps.peaks())
    assert surf.find_people(image)[0].box.overlap(Box.around(xy)) > 0.4
    assert surf.weights == {"surf": 1}
    with pytest.raises(InputError, match="no sift features"):
        surf.only(["sift"])


@pytest.mark.parametrize("box", [Box(-9000, 50, 40, 90), Box(10, 10, 0, 200), Box(5, 5, 1, 1), Box(0, 0, 1e6, 1e6)])
def test_odd_boxes_are_answered(frames, box):
    assert builtin_model().observe(frames[0][0], box).certainty < 0.5


@pytest.mark.parametrize("box", [Box(1, 1, 0, 0), Box(np.nan, 0, 5, 5), Box(0, 0, -5, 50)])
def test_impossible_boxes_are_refused(frames, box):
    with pytest.raises(InputError, match="box"):
        builtin_model().observe(frames[0][0], box)


def test_a_model_whose_trees_point_astray_is_refused(tmp_path):
    with read_archive(BUILTIN_PATH, "model", 1) as tree:
        tree["finder"]["nodes"][0, -1] = 2**30
    save_archive(tmp_path / "bad.pvmodel", "model", 1, tree)
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "bad.pvmodel")
