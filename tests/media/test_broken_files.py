import wave

import av
import numpy as np
import pytest

from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError


def cut(path, share):
    data = path.read_bytes()
    path.write_bytes(data[: int(share * len(data))])
    return path


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("clip.mp4", {"muxer": {"movflags": "faststart"}}),
        ("clip.mkv", {}),
        ("clip.webm", {"codec": "libvpx"}),
        ("clip.avi", {"codec": "mpeg4"}),
    ],
)
def test_a_cut_off_video_is_named_and_can_be_salvaged(make_video, number_of, name, settings):
    path = cut(make_video(name, options={"bf": "0"}, **settings), 0.7)
    with pytest.raises(InputError, match=rf"{name}: the file is cut off after \d+ frames"):
        open_video(path)
    with open_video(path, salvage=True) as video:
        assert 10 < len(video) < 50
        assert [number_of(picture) for picture in video] == list(range(len(video)))


def test_a_video_that_lost_its_index(make_video):
    with pytest.raises(InputError, match=r"clip\.mp4: the file is cut off, and the index"):
        open_video(cut(make_video(), 0.5))


def test_losing_only_the_seek_table_loses_no_frame(make_video, number_of):
    with open_video(cut(make_video("clip.mkv"), 0.997)) as video:
        assert (len(video), number_of(video[49]), number_of(video[20])) == (50, 49, 20)


def test_a_damaged_frame_is_named_and_the_rest_keep_their_numbers(make_video, number_of):
    path = make_video(options={"bf": "0", "x264-params": "scenecut=0"})
    with av.open(str(path)) as container:
        packet = list(container.demux(video=0))[20]
    with path.open("r+b") as file:
        file.seek(packet.pos)
        file.write(b"\xff" * packet.size)
    with open_video(path) as video:
        assert [number_of(video[index]) for index in (18, 19, 24, 49)] == [18, 19, 24, 49]
        with pytest.raises(InputError, match=r"clip\.mp4: frame 20 \(at 0.8 s\) is damaged"):
            video[20]
        with pytest.raises(InputError, match="frame 20"):
            list(video)
    with open_video(path, salvage=True) as video:
        assert len(list(video)) == 50


@pytest.mark.parametrize("name", ["clip.mp4", "clip.mkv", "clip.avi"])
def test_random_damage_gives_frames_or_a_message(make_video, name):
    path = make_video(name, frames=30)
    whole, random, outcomes = np.frombuffer(path.read_bytes(), np.uint8), np.random.default_rng(0), set()
    for _ in range(25):
        damaged = whole.copy()
        damaged[random.integers(len(whole), size=6)] = random.integers(256, size=6)
        path.write_bytes(damaged[: random.choice([len(whole), random.integers(len(whole))], p=[0.8, 0.2])].tobytes())
        try:
            with open_video(path) as video:
                outcomes |= {video[index].shape[2] for index in range(len(video))[::-7]}
        except InputError as error:
            outcomes.add(error.path)
    assert outcomes == {3, path}


@pytest.mark.parametrize(
    ("content", "cause"),
    [(b"", "empty"), (b"frame,x,y\n" * 99, "not a video"), (b"ffconcat version 1.0\nfile clip.mp4\n", "not a video")],
)
def test_files_that_are_no_video(make_video, tmp_path, content, cause):
    make_video(frames=2)
    (tmp_path / "other.mp4").write_bytes(content)
    with pytest.raises(InputError, match=rf"other\.mp4: .*{cause}"):
        open_video(tmp_path / "other.mp4")


def test_sound_a_missing_file_and_an_empty_folder(tmp_path):
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / "sound.wav")
    with pytest.raises(FileNotFoundError, match=r"gone\.mp4"):
        open_video(tmp_path / "gone.mp4")
    with pytest.raises(InputError, match="holds no images"):
        open_video(tmp_path)
