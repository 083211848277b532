"""Propagation: its error and speed beside chained DIS flow, a correction's delay, and the review list's speed.

python -m benchmarks.propagation [--model PATH] [--flow dis|tvl1] [accuracy] [speed]
"""

import argparse
import time

import cv2
import numpy as np

from benchmarks.common import clips, media_of, median_seconds, print_table, true_fps
from poseviewer.body.measures import body_height
from poseviewer.formats.landmark_csv import load_landmark_csv
from poseviewer.labels.poses import Origin, Poses
from poseviewer.media.opening import open_video
from poseviewer.tracking.checks import next_to_label, review
from poseviewer.tracking.propagation import Propagator

KINDS = (("parkour-test-*", 12), ("balance-*", 30), ("sport-*", 12))


class Clip:
    """A clip's truth as `xy` (frames, people, landmarks, 2), up to its last labelled frame."""

    def __init__(self, folder):
        truth = load_landmark_csv(folder / "truth.csv")
        self.folder, self.skeleton = folder, truth.skeleton
        self.shape = (truth.frame.max() + 1, truth.person.max() + 1)
        self.xy = self.dense(truth)
        self.known = np.isfinite(self.xy[..., 0])
        self.height = np.nanmedian(body_height(self.xy), axis=0)[:, None]

    def open(self):
        return open_video(media_of(self.folder), true_fps(self.folder))

    def dense(self, poses, column="xy"):
        poses = poses.between(0, self.shape[0])
        values = getattr(poses, column)
        table = np.full(self.shape + values.shape[1:], np.nan)
        table[poses.frame, poses.person] = values
        return table

    def every(self, gap):
        """Which points are keys if each person is labelled on every `gap`th of their frames and on their last."""
        keyed = np.zeros_like(self.known)
        for person in range(self.shape[1]):
            frames = np.flatnonzero(self.known[:, person].any(-1))
            keyed[[*frames[::gap], frames[-1]], person] = True
        return keyed & self.known

    def labels(self, keyed):
        frame, person = np.nonzero(keyed.any(-1))
        return Poses.create(self.skeleton, frame, person, xy=np.where(keyed[..., None], self.xy, np.nan)[frame, person])

    def interpolated(self, keyed):
        xy, frames = np.full_like(self.xy, np.nan), np.arange(len(self.xy))
        for person, landmark in np.argwhere(keyed.any(0)):
            at = keyed[:, person, landmark]
            for axis in range(2):
                xy[:, person, landmark, axis] = np.interp(frames, frames[at], self.xy[at, person, landmark, axis])
        return xy

    def errors(self, xy):
        """As shares of the height. A point that is missing counts as a whole height."""
        return np.nan_to_num(np.linalg.norm(xy - self.xy, axis=-1) / self.height, nan=1).clip(max=1)


def chained_dis(clip, keyed):
    """The usual script: OpenCV's medium DIS on whole frames, chained forwards from each key."""
    dis, xy, before = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM), np.nan_to_num(clip.xy), None
    cv2.setNumThreads(-1)  # the baseline gets all cores, as it would in a script of its own
    with clip.open() as video:
        for frame, image in enumerate(video.frames(0, len(xy))):
            grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
            if frame:
                x, y = np.moveaxis(xy[frame - 1].round().astype(int).clip(0, np.array(grey.shape[::-1]) - 1), -1, 0)
                xy[frame] = np.where(
                    keyed[frame, ..., None], xy[frame], xy[frame - 1] + dis.calc(before, grey, None)[y, x]
                )
            before = grey
    cv2.setNumThreads(1)
    return xy


def ours(clip, keyed, **options):
    with clip.open() as video:
        return clip.dense(Propagator(video, **options).propagate(clip.labels(keyed), "between"))


def accuracy(options):
    methods = (Clip.interpolated, chained_dis, lambda clip, keyed: ours(clip, keyed, **options))
    for pattern, gap in KINDS:
        cases = [(clip, clip.every(gap)) for clip in map(Clip, clips(pattern))]
        errors = (
            [clip.errors(method(clip, keyed))[clip.known & ~keyed] for clip, keyed in cases] for method in methods
        )
        yield pattern, gap, *(100 * np.concatenate(found).mean() for found in errors)


def speed(options):
    for pattern, gap in (("parkour-test-mu11*", 12), ("balance-*", 30)):
        clip = Clip(clips(pattern)[0])
        keyed, rates = clip.every(gap), []
        with clip.open() as video:
            Propagator(video, **options).propagate(clip.labels(clip.every(3)), frames=range(3))
            for work in (lambda: chained_dis(clip, keyed), lambda: propagator.propagate(clip.labels(keyed), "between")):  # noqa: B023
                propagator, start = Propagator(video, **options), time.perf_counter()
                work()
                rates.append(len(clip.xy) / (time.perf_counter() - start))
            delays = []
            for frame in range(gap // 2, len(keyed) - 1, gap):
                keyed[frame, 0, 5], start = True, time.perf_counter()
                propagator.correct(clip.labels(keyed), 0, frame)
                delays.append(1000 * (time.perf_counter() - start))
            yield "{} x {}".format(*video.size()), gap, rates[1], rates[0], float(np.median(delays)), max(delays)


def checks():
    clip, frames, random = Clip(clips("balance-*")[0]), 100_000, np.random.default_rng(0)
    xy = np.resize(np.concatenate([clip.xy[:, 0], clip.xy[::-1, 0]]), (frames, 15, 2))
    confidence = 1 - random.beta(0.3, 6, (frames, 15))
    poses = Poses.create(clip.skeleton, range(frames), xy=xy, confidence=confidence, origin=Origin.TRACKED)
    work = (lambda: review(poses), lambda: next_to_label(poses, frames))
    return [(frames, *(1000 * median_seconds(one, 3) for one in work))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["accuracy", "speed"])
    parser.add_argument("--model")
    parser.add_argument("--flow", default="dis")
    arguments = parser.parse_args()
    options = {"flow": arguments.flow}
    if arguments.model:
        from poseviewer.voting.sources import load_source

        options["source"] = load_source(arguments.model)
    if "accuracy" in arguments.parts:
        print_table(("Clips", "Key every", "Linear, % h", "Chained DIS", "poseviewer"), list(accuracy(options)))
    if "speed" in arguments.parts:
        header = ("Video", "Key every", "Frames a second", "Chained DIS", "Correction, median ms", "Slowest")
        print_table(header, list(speed(options)))
        print_table(("Frames", "Review list, ms", "Next to label, ms"), checks())


if __name__ == "__main__":
    main()
