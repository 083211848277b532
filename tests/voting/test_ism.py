"""The Implicit Shape Model from frames to landmarks."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from poseviewer.body.box import Box
from poseviewer.body.measures import body_height
from poseviewer.body.skeleton import BODY, Skeleton
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.media.opening import open_video
from poseviewer.support.archive import read_archive, save_archive
from poseviewer.support.bundled import SAMPLE_DATA
from poseviewer.support.errors import InputError
from poseviewer.voting.codebook import Crop
from poseviewer.voting.ism import Ism, IsmOptions, IsmTrainer
from poseviewer.voting.shape_model import Example
from poseviewer.voting.strategies import COMBI, ORIG, STRATEGIES
from poseviewer.voting.vote_measures import alpha_beta


def examples_of(clip, step, stop=None):
    truth = load_landmark_csv(clip / "truth.csv")
    with open_video(clip / "video.mp4") as media:
        frames = zip(media.frames(0, stop, step), truth.xy[::step], strict=False)
        return [Example(image, xy, Box.around(xy)) for image, xy in frames]


def trained(examples, kind="surf", skeleton=BODY, **options):
    trainer = IsmTrainer(skeleton, kind, IsmOptions(**options))
    return trainer.fit([trainer.prepare(example) for example in examples])


def hits(ism, example, strategy=COMBI):
    peaks = ism.vote_maps(ism.match(example.image, example.box), strategy).peaks()
    return np.linalg.norm(peaks - example.xy, axis=1) < 0.1 * example.box.longest_side


@pytest.fixture(scope="module")
def walk():
    return examples_of(SAMPLE_DATA / "solo", 2, 44)


@pytest.fixture(scope="module")
def ism(walk):
    return trained(walk[::2])


@pytest.mark.parametrize("name", STRATEGIES)
def test_every_strategy_finds_landmarks_in_other_frames(ism, walk, name):
    assert np.mean([hits(ism, example, STRATEGIES[name]) for example in walk[1::6]]) > 0.6


@pytest.mark.parametrize(
    ("kind", "options"),
    [("sift", {}), ("surf", {"words": 200, "soft": False, "upright": False, "extended": False})],
    ids=["sift", "every option"],
)
def test_other_settings_work_too(walk, kind, options):
    ism = trained(walk[:10:2], kind, **options)
    assert len(ism.codebook) == options.get("words", len(ism.codebook))
    assert hits(ism, walk[3]).mean() > 0.6


def test_soft_matching_shares_out_one_unit(ism, walk):
    soft, hard = (model.match(walk[1].image, walk[1].box) for model in (ism, replace(ism, soft=False)))
    distances = np.linalg.norm(hard.features.descriptors[:20, None] - ism.codebook.words, axis=-1)
    assert np.array_equal(soft.word[:60].reshape(20, 3), distances.argsort(1)[:, :3])
    assert np.array_equal(hard.word, soft.word[::3])
    assert np.bincount(soft.feature, soft.probability) == pytest.approx(1)


def test_a_generic_codebook_missing_landmarks_and_another_skeleton(ism, walk):
    skeleton = Skeleton.from_names("Three", ["top", "middle", "never"])
    examples = [example._replace(xy=example.xy[[0, 2, 5]] * [[1], [1], [np.nan]]) for example in walk[:10]]
    examples[0].xy[0] = np.nan
    other = trained(examples[::2], skeleton=skeleton, codebook=ism.codebook, upright=False)
    assert other.codebook is ism.codebook
    assert hits(other, examples[3]).tolist() == [True, True, False]
    assert other.vote_maps(other.match(walk[3].image, walk[3].box), ORIG).has_evidence.tolist() == [True, True, False]


def test_a_saved_model_votes_the_same(ism, walk, tmp_path):
    save_archive(tmp_path / "ism", "model", 1, ism.to_tree())
    with read_archive(tmp_path / "ism", "model", 1) as tree:
        loaded = Ism.from_tree(tree)
    before, after = (model.vote_maps(model.match(walk[1].image, walk[1].box), COMBI) for model in (ism, loaded))
    assert np.array_equal(before.density, after.density)
    common = np.diff(ism.observations.start).argmax()
    assert loaded.patches(common).shape == (6, 24, 24, 3)
    assert loaded.patches(common).std() > 5


def test_height_is_voted_for_at_any_size(ism, walk):
    image, xy, box = walk[5]
    for scale in (1, 0.6):
        matches = ism.match(cv2.resize(image, None, fx=scale, fy=scale), Box(*np.multiply(box, scale)))
        assert ism.person_height(matches) == pytest.approx(scale * body_height(xy), rel=0.1)


@pytest.mark.parametrize("side", [100, 256, 800])
def test_a_crop_maps_back_to_the_frame(side):
    y, x = np.mgrid[:1200, :1200]
    crop = Crop.of(np.dstack([x, y]).astype(np.float32), Box(200.3, 210.8, side / 2, side))
    assert crop.image[100, 70] == pytest.approx(crop.scale * np.array([70, 100]) + crop.shift, abs=0.05)


def test_a_blank_picture(ism, walk):
    blank = walk[0]._replace(image=np.zeros_like(walk[0].image))
    matches = ism.match(blank.image, blank.box)
    assert not any(ism.vote_maps(matches, strategy).has_evidence.any() for strategy in STRATEGIES.values())
    assert np.isnan(ism.person_height(matches))
    with pytest.raises(InputError, match="no SURF features"):
        trained([blank])


def test_options_that_cannot_work_are_refused(ism):
    with pytest.raises(InputError, match="holds SURF words"):
        IsmTrainer(BODY, "sift", IsmOptions(codebook=ism.codebook))
    with pytest.raises(InputError, match="from 1 to 5000 words"):
        IsmTrainer(BODY, "surf", IsmOptions(words=10**6))


def test_the_strategies_rank_as_in_the_thesis_on_real_footage(real_data):
    clips = real_data / "clips"
    ism = trained([e for name in ("kv01", "sv03") for e in examples_of(clips / f"parkour-train-{name}_PKLP", 4)])
    alphas = {name: [] for name in ("combi", "rp", "h", "ow", "orig")}
    for image, xy, box in examples_of(clips / "parkour-test-sv01_PKFC", 12):
        matches = ism.match(image, box)
        for name, found in alphas.items():
            found.append(alpha_beta(ism.cast(matches, STRATEGIES[name]), xy, body_height(xy))[0])
    assert (np.diff([np.nanmean(found) for found in alphas.values()]) < 0).all()
