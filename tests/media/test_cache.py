import numpy as np
import pytest

from poseviewer.media.opening import open_video
from poseviewer.support.errors import InputError

FRAME_BYTES = 96 * 64 * 3


def wait_for_prefetch(video):
    video._prefetcher.submit(int).result(60)


def test_peeking_and_streaming_leave_the_cache_alone(make_video):
    with open_video(make_video()) as video:
        assert len(list(video.frames(10))) == 40
        assert video.peek(10) is None
        assert video.cached_bytes == 0


def test_frames_are_read_only_and_indexed_like_a_list(make_video, number_of):
    with open_video(make_video()) as video:
        assert not video[0].flags.writeable
        assert number_of(video[-1]) == number_of(video[np.int64(49)]) == 49
        with pytest.raises(IndexError, match="frames 0 to 49"):
            video[50]


def test_closing_stops_the_thread_and_further_reading(make_video):
    with open_video(make_video()) as video:
        video[0]
    assert not any(thread.is_alive() for thread in video._prefetcher._threads)
    with pytest.raises(InputError, match="closed"):
        video[1]


def test_the_true_rate_replaces_the_stored_times(make_video):
    with open_video(make_video(), fps=240) as video:
        assert (video.timestamps[24], video.fps) == pytest.approx((0.1, 240))
        video.set_fps(None)
        assert video.fps == pytest.approx(25)
        with pytest.raises(InputError, match="above zero"):
            video.set_fps(float("nan"))
