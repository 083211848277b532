"""Clicks until 95 % of a clip's points are within 0.05 h: a simulated user beside linear interpolation.

python -m benchmarks.clicks [--model PATH]

The user labels each person's first and last frame, and then places every landmark that the app suggests next, needed
or not. Linear interpolation gets, for each clip, the fewest evenly spaced keyframes that are enough.
"""

import argparse
from dataclasses import replace

import numpy as np

from benchmarks.common import clips, print_table
from benchmarks.propagation import KINDS, Clip
from poseviewer.labels.poses import Origin
from poseviewer.tracking.checks import next_to_label
from poseviewer.tracking.propagation import Propagator, overlay


def good_enough(clip, xy):
    return np.mean(clip.errors(xy)[clip.known] <= 0.05) >= 0.95


def linear_clicks(clip):
    for count in range(2, len(clip.xy) + 1):
        keyed = np.zeros_like(clip.known)
        for person in range(clip.shape[1]):
            frames = np.flatnonzero(clip.known[:, person].any(-1))
            keyed[frames[np.linspace(0, len(frames) - 1, count).round().astype(int)], person] = True
        if good_enough(clip, clip.interpolated(keyed & clip.known)):
            break
    return int((keyed & clip.known).sum())


def suggested_clicks(clip, propagator):
    keyed, done = clip.every(len(clip.xy)), set()
    poses = overlay(propagator.propagate(clip.labels(keyed), "between"), clip.labels(keyed))
    while not good_enough(clip, clip.dense(poses)):
        suggestion = next_to_label(poses, len(clip.xy), done)
        if suggestion is None:
            raise SystemExit(f"nothing more is suggested for {clip.folder.name}, but it is not yet good enough")
        frame, person = suggestion.frame, suggestion.person
        landmarks = [landmark for landmark in suggestion.landmarks if clip.known[frame, person, landmark]]
        if not landmarks:
            done.add((frame, person))
            continue
        keyed[frame, person, landmarks] = True
        correction = propagator.correct(clip.labels(keyed), person, frame, landmarks, direction="between")
        stale = np.zeros_like(poses.exists)
        for landmark, span in correction.spans.items():
            stale[:, landmark] = (poses.person == person) & np.isin(poses.frame, span)
        poses = replace(poses, origin=np.where(stale, Origin.NONE, poses.origin))
        poses = overlay(poses, correction.poses, clip.labels(keyed))
    return int(keyed.sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model")
    source = None
    if model := parser.parse_args().model:
        from poseviewer.voting.sources import load_source

        source = load_source(model)
    rows = []
    for clip in (Clip(folder) for pattern, _ in KINDS for folder in clips(pattern)):
        with clip.open() as video:
            rows.append(
                (clip.folder.name, suggested_clicks(clip, Propagator(video, source=source)), linear_clicks(clip))
            )
    rows.append(("All", sum(row[1] for row in rows), sum(row[2] for row in rows)))
    print_table(("Clip", "poseviewer", "Linear", "Share"), [(*row, row[1] / row[2]) for row in rows])


if __name__ == "__main__":
    main()
