"""Stepping through 1080p and opening long videos, beside OpenCV's VideoCapture.

python -m benchmarks.stepping [--folder KEEP_THE_VIDEOS_HERE]
"""

import argparse
import tempfile
import time
import tracemalloc
from pathlib import Path

import av
import cv2
import numpy as np

from benchmarks.common import clips, media_of, print_table
from poseviewer.media.opening import open_video
from poseviewer.media.writing import write_video

FRAMES = 250
KEY_REPEAT_SECONDS = 1 / 30


class Capture:
    """The usual way with OpenCV: read on, and seek for anything but the next frame."""

    def __init__(self, path):
        self.capture, self.next = cv2.VideoCapture(str(path)), 0

    def __getitem__(self, index):
        if index != self.next:
            self.capture.set(cv2.CAP_PROP_POS_FRAMES, index)
        self.next = index + 1
        return cv2.cvtColor(self.capture.read()[1], cv2.COLOR_BGR2RGB)

    def close(self):
        self.capture.release()


def real_footage(path, size, frames, keyframe_interval):
    """The balance clip on its side, played to and fro."""
    if not path.exists():
        with open_video(media_of(clips("balance-*")[0])) as source:
            pictures = [cv2.resize(cv2.transpose(picture), size) for picture in source.frames(0, min(frames, 50))]
        pictures += pictures[-2:0:-1]
        looped = (pictures[index % len(pictures)] for index in range(frames))
        write_video(path, looped, 30, crf=23, keyframe_interval=keyframe_interval)
    return path


def repeated(source, path, frames):
    """The source's packets over and over, without encoding."""
    if not path.exists():
        with av.open(str(source)) as old, av.open(str(path), "w") as new:
            stream = new.add_stream_from_template(old.streams.video[0])
            packets = [(packet, packet.pts, packet.dts) for packet in old.demux(video=0) if packet.size]
            span = len(packets) * packets[0][0].duration
            for lap in range(frames // len(packets)):
                for original, pts, dts in packets:
                    packet = av.Packet(bytes(original))
                    packet.pts, packet.dts, packet.duration = pts + lap * span, dts + lap * span, original.duration
                    packet.time_base, packet.is_keyframe = old.streams.video[0].time_base, original.is_keyframe
                    packet.stream = stream
                    new.mux(packet)
    return path


def step_times(opener, path, order, pause):
    video, times = opener(path), []
    video[order[0]]
    for index in order[1:]:
        start = time.perf_counter()
        video[index]
        times.append(time.perf_counter() - start)
        time.sleep(max(pause - times[-1], 0))
    video.close()
    return 1000 * np.array(times)


def stepping(folder):
    for interval in (30, 250):
        path = real_footage(folder / f"1080p-{interval}.mp4", (1920, 1080), FRAMES, interval)
        for name, order in (("forwards", range(FRAMES)), ("backwards", range(FRAMES - 1, -1, -1))):
            ours = step_times(open_video, path, order, 0)
            held = step_times(open_video, path, order[:120], KEY_REPEAT_SECONDS)
            # Each of OpenCV's steps back is a seek, so a sample across the video stands for them all.
            theirs = step_times(Capture, path, order if name == "forwards" else order[::41], 0)
            ratio = theirs.mean() / ours.mean()
            yield interval, name, np.median(ours), ours.mean(), np.percentile(held, 95), theirs.mean(), ratio


def opening(folder):
    short = folder / "1080p-250.mp4"
    for name, path in (
        ("1080p, one hour, MP4", repeated(short, folder / "hour.mp4", 108_000)),
        ("1080p, one hour, MKV", repeated(short, folder / "hour.mkv", 108_000)),
        ("4K, MP4", real_footage(folder / "4k.mp4", (3840, 2160), 12, 30)),
    ):
        times = []
        for opener in (open_video, Capture):
            start = time.perf_counter()
            video = opener(path)
            video[0]
            times.append(1000 * (time.perf_counter() - start))
            video.close()
        tracemalloc.start()
        open_video(path).close()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        yield name, path.stat().st_size // 10**6, *times, peak / 10**6


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path)
    with tempfile.TemporaryDirectory() as scratch:
        folder = parser.parse_args().folder or Path(scratch)
        columns = ("Median ms", "Mean ms", "Key held: 95th percentile ms", "OpenCV mean ms", "Times as fast")
        print_table(("Frames between keyframes", "Direction", *columns), list(stepping(folder)))
        print_table(("Video", "MB", "To the first frame, ms", "OpenCV, ms", "Index, peak MB"), list(opening(folder)))


if __name__ == "__main__":
    main()
