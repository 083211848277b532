from fractions import Fraction

import av
import numpy as np
import pytest

BITS = 8


def numbered_picture(number, width=96, height=64):
    """The number as black and white bars above a texture that moves, so that frames depend on each other."""
    rows, columns = np.mgrid[:height, :width]
    texture = 128 + 60 * np.sin((columns + 2 * number) / 5) * np.cos(rows / 7)
    picture = np.dstack([texture, texture[::-1], 255 - texture]).astype(np.uint8)
    picture[:16] = 255 * ((number >> (columns[:16] * BITS // width)) & 1)[..., None]
    return picture


@pytest.fixture(scope="session")
def number_of():
    def read(picture):
        bars = picture[8, ((np.arange(BITS) + 0.5) * picture.shape[1] / BITS).astype(int), 1] > 127
        return int(bars @ 2 ** np.arange(BITS))

    return read


@pytest.fixture
def make_video(tmp_path):
    def make(
        name="clip.mp4", codec="libx264", frames=50, *, options=None, ticks=None, size=(96, 64), pixels="yuv420p",
        audio_seconds=0, muxer=None, configure=None, pictures=None, rate=25,
    ):  # fmt: skip
        path = tmp_path / name
        with av.open(str(path), "w", options=muxer or {}) as container:
            sound = container.add_stream("aac", 8000, layout="mono") if audio_seconds else None
            stream = container.add_stream(codec, rate, {"g": "12", **(options or {})})
            stream.width, stream.height, stream.pix_fmt = *size, pixels
            tick = stream.codec_context.time_base = Fraction(1, rate if ticks is None else 1000)
            if configure:
                configure(stream)
            for number in range(frames):
                frame = pictures or av.VideoFrame.from_ndarray(numbered_picture(number, *size), "rgb24")
                frame.pts, frame.time_base = number if ticks is None else int(ticks[number]), tick
                container.mux(stream.encode(frame))
            container.mux(stream.encode())
            if sound:
                silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000 * audio_seconds), np.float32), "fltp", "mono")
                silence.sample_rate, silence.pts = 8000, 0
                container.mux(sound.encode(silence) + sound.encode())
        return path

    return make


@pytest.fixture
def remux(tmp_path):
    """Copy packets without decoding, leaving out the first `skip` and moving the rest by `shift` seconds."""

    def copy(source, name, skip=0, shift=0):
        with av.open(str(source)) as old, av.open(str(tmp_path / name), "w") as new:
            stream = new.add_stream_from_template(old.streams.video[0])
            for packet in [p for p in old.demux(video=0) if p.size][skip:]:
                ticks = round(shift / packet.time_base)
                packet.pts, packet.dts, packet.stream = packet.pts + ticks, packet.dts + ticks, stream
                new.mux(packet)
        return tmp_path / name

    return copy
