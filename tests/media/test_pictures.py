from fractions import Fraction

import av
import numpy as np
import pytest

from poseviewer.media.hdr import tone_map
from poseviewer.media.opening import open_video
from poseviewer.media.pictures import HLG, PQ
from poseviewer.media.writing import write_video
from poseviewer.support.errors import InputError


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_phone_rotation_and_pixel_aspect(make_video, degrees, mirrored):
    def turn(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(4, 3)

    with open_video(make_video(frames=2)) as plain, open_video(make_video("t.mov", frames=2, configure=turn)) as turned:
        expected = np.rot90(plain[1], degrees // 90)
        assert np.array_equal(turned[1], expected[:, ::-1] if mirrored else expected)
        assert turned.size() == expected.shape[1::-1]
        assert turned.pixel_aspect == pytest.approx(3 / 4 if degrees % 180 else 4 / 3)


def hdr_signal(srgb, transfer):
    """An sRGB colour as BT.2100 encodes it, with white at 203 cd/m²."""
    linear = ((np.array(srgb) / 255 + 0.055) / 1.055) ** 2.4
    nits = 203 * np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]) @ linear
    if transfer == PQ:
        power = (nits / 10_000) ** (2610 / 16384)
        return ((3424 / 4096 + 2413 / 128 * power) / (1 + 2392 / 128 * power)) ** (2523 / 32)
    scene = nits / 1000 * (nits @ [0.2627, 0.6780, 0.0593] / 1000) ** (-0.2 / 1.2)
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), 0.17883277 * np.log(abs(12 * scene - 0.28466892)) + 0.55991073)


@pytest.mark.parametrize("transfer", [HLG, PQ])
@pytest.mark.parametrize("colour", [(194, 150, 130), (60, 130, 50), (118, 118, 118)])
def test_ten_bit_hdr_keeps_natural_colours(make_video, transfer, colour):
    def tag(stream):
        codec = stream.codec_context
        codec.color_trc, codec.color_primaries, codec.colorspace = transfer, 9, 9

    signal = np.full((64, 96, 3), (65535 * hdr_signal(colour, transfer)).round(), np.uint16)
    frame = av.VideoFrame.from_ndarray(signal, "rgb48le")
    frame = frame.reformat(format="yuv420p10le", dst_colorspace="BT2020", dst_color_range="MPEG")
    # With B-frames, x265 leaves the decoding time of a lone frame unset.
    options = {"x265-params": "log-level=none:bframes=0:lossless=1:pools=none", "preset": "ultrafast"}
    path = make_video("hdr.mov", "libx265", 1, options=options, pixels="yuv420p10le", configure=tag, pictures=frame)
    with open_video(path) as video:
        assert video[0][30, 40].tolist() == pytest.approx(colour, abs=3)


@pytest.mark.parametrize("pq", [False, True])
def test_highlights_roll_off_without_clipping(pq):
    ramp = np.linspace(0, 65535, 256).astype(np.uint16)
    grey = tone_map(np.dstack([ramp] * 3), pq, wide_gamut=True)[0, :, 1].astype(int)
    white = round(255 * hdr_signal((255, 255, 255), PQ if pq else HLG)[1])
    assert (np.diff(grey) >= 0).all()
    assert grey[0] == 0 and 225 < grey[white] < 240 and grey[-1] >= 250


@pytest.mark.parametrize("name", ["out.mp4", "out.MKV", "out.webm"])
def test_written_video_keeps_colours_times_and_aspect(tmp_path, name):
    colours = [(200, 40, 30 * number) for number in range(5)]
    times = [1.0, 1.04, 1.05, 1.2, 1.24]
    frames = (np.full((33, 51, 3), colour, np.uint8) for colour in colours)
    write_video(tmp_path / name, frames, 25, timestamps=times, pixel_aspect=1.5)
    with open_video(tmp_path / name) as video:
        assert np.array([picture[10, 10] for picture in video]) == pytest.approx(np.array(colours), abs=5)
        assert video.timestamps == pytest.approx(np.subtract(times, 1))
        assert np.multiply(video.size(), (video.pixel_aspect, 1)) == pytest.approx([78, 34])


def test_a_failed_write_leaves_nothing(tmp_path):
    with pytest.raises(InputError, match="frame 1 differs in size"):
        write_video(tmp_path / "out.mp4", [np.zeros((16, 16, 3), np.uint8), np.zeros((32, 16, 3), np.uint8)], 25)
    assert not list(tmp_path.iterdir())
