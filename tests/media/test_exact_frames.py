from concurrent.futures import ThreadPoolExecutor

import av
import numpy as np
import pytest

from poseviewer.media import packets
from poseviewer.media.opening import open_video

B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:scenecut=0"}
OPEN_GOP = {"x264-params": "bframes=3:b-adapt=0:scenecut=0:open-gop=1"}
HEVC = {"x265-params": "log-level=none:bframes=4:b-adapt=0:scenecut=0:open-gop=1:pools=none", "preset": "ultrafast"}
UNEVEN = np.cumsum(np.random.default_rng(0).choice([8, 33, 40, 170], 50))

KINDS = {
    "b-frames.mp4": {"options": B_FRAMES},
    "no b-frames.mov": {"options": {"bf": "0"}},
    "open gop.mp4": {"options": OPEN_GOP},
    "open gop.mkv": {"options": OPEN_GOP},
    "open gop.avi": {"options": OPEN_GOP},
    "open gop.ts": {"options": OPEN_GOP},
    "variable.mp4": {"options": B_FRAMES, "ticks": UNEVEN},
    "variable.mkv": {"options": OPEN_GOP, "ticks": UNEVEN},
    "variable.webm": {"codec": "libvpx-vp9", "ticks": UNEVEN, "options": {"cpu-used": "8"}},
    "negative offsets.mp4": {"options": B_FRAMES, "muxer": {"movflags": "negative_cts_offsets"}},
    "fragments.mp4": {"options": B_FRAMES, "muxer": {"movflags": "frag_keyframe+empty_moov"}},
    "live.webm": {"codec": "libvpx", "muxer": {"live": "1"}},
    "sound first.mp4": {"options": B_FRAMES, "audio_seconds": 3},
    "sound first.mkv": {"options": B_FRAMES, "audio_seconds": 3},
    "ten bits.mov": {"codec": "libx265", "options": HEVC, "pixels": "yuv420p10le"},
    "b-frames.avi": {"codec": "mpeg4", "options": {"bf": "2"}},
    "motion jpeg.avi": {"codec": "mjpeg", "pixels": "yuvj420p"},
    "b-frames.mpg": {"codec": "mpeg2video", "options": {"bf": "2"}},
    "raw.h264": {"options": B_FRAMES},
    "odd.mp4": {"size": (97, 65), "pixels": "yuv444p"},
    "odd.webm": {"codec": "libvpx-vp9", "size": (97, 65), "options": {"cpu-used": "8"}},
    "тест 動画 %d é.MP4": {},
}


def plain_decoding(path):
    with av.open(str(path)) as container:
        return [frame.to_ndarray(format="rgb24") for frame in container.decode(video=0)]


def assert_exact(path):
    """Every way of reaching a frame gives what decoding the file from its start gives."""
    expected = plain_decoding(path)
    count = len(expected)
    for cache_bytes, order in (
        (0, np.random.default_rng(1).integers(count, size=count)),
        (12 * expected[0].nbytes, [*range(count - 1, -1, -1), *range(count), *range(count - 1, -1, -10)]),
    ):
        with open_video(path, cache_bytes=cache_bytes) as video:
            assert len(video) == count
            assert [i for i in order if not np.array_equal(video[i], expected[i])] == []
    with open_video(path) as video:
        assert np.array_equal(list(video.frames(11, 40, 3)), expected[11:40:3])
        assert video.size() == expected[0].shape[1::-1]
        return video.timestamps


@pytest.mark.parametrize("name", KINDS)
def test_a_frame_is_the_same_however_it_is_reached(make_video, number_of, name):
    path = make_video(name, **KINDS[name])
    timestamps = assert_exact(path)
    expected = (UNEVEN - UNEVEN[0]) / 1000 if "ticks" in KINDS[name] else np.arange(50) / 25
    assert timestamps == pytest.approx(expected, abs=1e-6)
    with open_video(path) as video:
        assert [number_of(picture) for picture in video] == list(range(50))


@pytest.mark.parametrize("trimmed", [5, 17])
def test_an_edit_list_hides_the_frames_that_it_trims(make_video, remux, number_of, trimmed):
    path = remux(make_video(options=B_FRAMES), "trimmed.mp4", shift=-trimmed / 25)
    assert assert_exact(path) == pytest.approx(np.arange(50 - trimmed) / 25)
    with open_video(path) as video:
        assert number_of(video[0]) == trimmed


def test_a_recording_that_starts_in_mid_stream(make_video, remux, number_of):
    path = remux(make_video("whole.ts", options=OPEN_GOP), "late.ts", skip=4)
    assert_exact(path)
    with open_video(path) as video:
        assert number_of(video[0]) == 12


def test_joined_recordings_whose_clock_restarts(make_video, tmp_path):
    path = tmp_path / "joined.ts"
    path.write_bytes(2 * make_video("part.ts", frames=30, options=B_FRAMES).read_bytes())
    assert assert_exact(path) == pytest.approx(np.arange(60) / 25)


@pytest.mark.parametrize("name", ["variable.mp4", "sound first.mp4", "ten bits.mov", "negative offsets.mp4"])
def test_an_mp4_is_indexed_from_its_header_alone(make_video, monkeypatch, name):
    path = make_video(name, **{**KINDS[name], "frames": 50})
    with av.open(str(path)) as container:
        expected = [packet.pts for packet in container.demux(video=0) if packet.size]
    monkeypatch.delattr(packets, "_by_reading")
    assert packets.list_packets(path).pts.tolist() == expected


def test_threads_share_one_video(make_video, number_of):
    order = np.random.default_rng(2).integers(50, size=200).tolist()
    with open_video(make_video(options=OPEN_GOP), cache_bytes=200_000) as video, ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda index: number_of(video[index]), order)) == order


def test_a_real_clip(real_data):
    path = min((real_data / "clips").glob("parkour-test-*/video.mp4"))
    expected = plain_decoding(path)
    with open_video(path) as video:
        assert len(video) == len(expected)
        assert all(np.array_equal(video[index], expected[index]) for index in (-1, 3, 2))
