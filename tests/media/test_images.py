import shutil

import cv2
import numpy as np
import pytest
from PIL import ExifTags, Image

from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError


def test_a_folder_is_in_natural_order_and_sizes_may_differ(tmp_path):
    names = ("кадр 1.png", "КАДР 2.JPG", "кадр 10.bmp")
    for number, name in enumerate(names):
        Image.new("L", (20 + number, 10), 100 * number).save(tmp_path / name)
    for other in ("._кадр 1.png", "notes.txt"):
        (tmp_path / other).write_text("no image")
    with open_video(tmp_path) as folder:
        assert folder.frame_names == names
        assert [picture[0, 0].tolist() for picture in folder] == [[0] * 3, [100] * 3, [200] * 3]
        assert [folder.size(index) for index in range(3)] == [(20, 10), (21, 10), (22, 10)]
        assert folder.timestamps == pytest.approx([0, 1 / 30, 2 / 30])


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif"])
@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, -1), (8, 1)])
def test_exif_rotation(tmp_path, suffix, orientation, turns):
    stored = np.zeros((16, 32, 3), np.uint8)
    stored[:8, :8] = 255
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(stored).save(tmp_path / f"photo{suffix}", exif=exif)
    with open_video(tmp_path / f"photo{suffix}") as photo:
        assert np.array_equal(photo[0] > 127, np.rot90(stored, turns) > 127)
        assert photo.size() == photo[0].shape[1::-1]


@pytest.mark.parametrize("suffix", [".png", ".tif"])
@pytest.mark.parametrize("channels", [1, 3])
def test_sixteen_bits_are_scaled_not_clipped(tmp_path, suffix, channels):
    cv2.imwrite(str(tmp_path / f"deep{suffix}"), np.full((4, 6, channels), 100 * 257, np.uint16))
    with open_video(tmp_path / f"deep{suffix}") as image:
        assert image[0].dtype == np.uint8
        assert np.array_equal(image[0], np.full((4, 6, 3), 100))


def test_transparent_parts_are_white(tmp_path):
    Image.new("RGBA", (4, 4), (9, 9, 9, 0)).save(tmp_path / "clear.png")
    with open_video(tmp_path / "clear.png") as image:
        assert (image[0] == 255).all()


def test_a_cut_off_image_is_named_and_the_others_still_open(tmp_path):
    noise = Image.fromarray(np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8))
    for name in ("1.jpg", "2.jpg", "3.jpg"):
        noise.save(tmp_path / name)
    (tmp_path / "2.jpg").write_bytes((tmp_path / "2.jpg").read_bytes()[:1500])
    with open_video(tmp_path) as folder:
        assert np.array_equal(folder[0], folder[2])
        with pytest.raises(InputError, match=r"2\.jpg: the image is damaged or cut off"):
            folder[1]


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("size", [(17_000, 2), (10_000, 10_000), (16_000, 16_000)])
def test_a_picture_past_the_limit_is_refused_from_its_header(tmp_path, size):
    (tmp_path / "huge.pgm").write_bytes(b"P5 %d %d 255 " % size)
    with pytest.raises(InputError, match=r"huge\.pgm.*limit"):
        open_video(tmp_path / "huge.pgm")


def test_fingerprints_follow_content_not_names(tmp_path, make_video):
    def fingerprint(path):
        with open_video(path) as media:
            return media.fingerprint

    clip = make_video()
    assert fingerprint(clip) == fingerprint(shutil.copy(clip, tmp_path / "renamed.mov"))
    assert fingerprint(clip) != fingerprint(make_video("other.mp4", frames=49))
    for folder, shades in (("a", (1, 2)), ("b", (1, 2)), ("c", (1, 3))):
        (tmp_path / folder).mkdir()
        for shade in shades:
            Image.new("L", (4, 4), shade).save(tmp_path / folder / f"{folder}{shade}.bmp")
    assert fingerprint(tmp_path / "a") == fingerprint(tmp_path / "b") != fingerprint(tmp_path / "c")
