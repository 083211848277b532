"""CMU motion capture as the 15 landmarks: a folder with one .npz per subject and one array per trial.

The data is from mocap.cs.cmu.edu, and was created with funding from NSF EIA-0196217.
"""

from pathlib import Path

import numpy as np

from poseviewer.support.errors import InputError
from poseviewer.support.files import StrPath

CMU_CREDIT = "Learned from data from mocap.cs.cmu.edu, created with funding from NSF EIA-0196217."
# Everything that is measured on CMU data is measured on these, so nothing may be learned from them.
HELD_OUT_SUBJECTS = (2, 5)

# No limb changes its speed by this much from one frame to the next; a mislabelled marker does.
_GLITCH_MM = 250
_SHORTEST_STRETCH = 15


def load_cmu(folder: StrPath) -> dict[str, np.ndarray]:
    """Unbroken stretches of motion (frames, 15, 3) at 30 fps, in millimetres with y down and the floor near y = 0.

    Keys are trials such as "13_04". A trial with glitches is cut around them, into "13_04", "13_04.1" and so on.
    """
    stretches = {}
    for file in sorted(Path(folder).glob("*.npz")):
        with np.load(file, allow_pickle=False) as trials:
            for trial in trials.files:
                if int(trial.split("_")[0]) in HELD_OUT_SUBJECTS:
                    continue
                # Half a turn about x takes y from up to down and keeps left and right.
                xyz = trials[trial] * np.array([1.0, -1.0, -1.0])
                for number, stretch in enumerate(split_at(xyz, ~_glitches(xyz), _SHORTEST_STRETCH)):
                    stretches[f"{trial}.{number}" if number else trial] = stretch
    if not stretches:
        raise InputError("there are no CMU trials (.npz files) in this folder", folder)
    return stretches


def split_at(xyz: np.ndarray, keep: np.ndarray, shortest: int = 1) -> list[np.ndarray]:
    """The runs of consecutive frames that `keep` marks."""
    edges = np.flatnonzero(np.diff(keep, prepend=False, append=False)).reshape(-1, 2)
    return [xyz[start:stop] for start, stop in edges if stop - start >= shortest]


def _glitches(xyz: np.ndarray) -> np.ndarray:
    jolt = np.zeros(len(xyz))
    jolt[1:-1] = np.linalg.norm(np.diff(xyz, 2, axis=0), axis=-1).max(-1)
    return np.convolve(jolt > _GLITCH_MM, np.ones(5))[2:-2] > 0
