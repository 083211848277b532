"""Kill a process 100 times while it edits the project that is named, and check the project after each.

It is a script because forking the test run, with its threads and its size, would be slow and unsafe.
"""

import gc
import os
import random
import signal
import sys
import time

import numpy as np

from poseviewer.body.skeleton import BODY
from poseviewer.labels import edits
from poseviewer.labels.poses import Origin, Poses
from poseviewer.labels.project import Project
from poseviewer.labels.results import store_results

FRAMES = 80


def edit(path, finished, reporter):
    """Edit n puts the whole pose of frame n % FRAMES at x = n, and is reported once it has returned."""
    os.write(reporter, finished.to_bytes(8, signed=True))
    with Project.open(path) as doomed:
        for n in range(finished + 1, finished + 8):
            edits.place(doomed, 0, n % FRAMES, 0, dict.fromkeys(range(len(BODY)), (n, 0)))
            os.write(reporter, n.to_bytes(8))
            if n % 10 == 0:
                results = Poses.create(BODY, np.arange(FRAMES), xy=n % 3, origin=Origin.ESTIMATED)
                store_results(doomed, 0, "auto", results, identified=True)


def kill_often(path):
    # A first round without a kill loads whatever is loaded on first use, so that no child has to.
    edit(path, -1, os.open(os.devnull, os.O_WRONLY))
    gc.disable()
    rng, finished = random.Random(0), 6
    for _ in range(100):
        reports, reporter = os.pipe()
        if (child := os.fork()) == 0:
            try:
                edit(path, finished, reporter)
            finally:
                os._exit(0)
        os.close(reporter)
        with os.fdopen(reports, "rb") as pipe:
            heard = pipe.read(8 * rng.randint(1, 8))
            time.sleep(rng.uniform(0, 0.004))
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
            finished = int.from_bytes((heard + pipe.read())[-8:], signed=True)
        with Project.open(path) as survivor:
            x = survivor.read(0).xy[..., 0]
            assert (x == x[:, :1]).all(), "half an edit was stored"
            assert set(range(max(finished - FRAMES + 2, 0), finished + 1)) <= set(x[:, 0])
    assert finished > 250


if __name__ == "__main__":
    kill_often(sys.argv[1])
