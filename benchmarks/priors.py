"""How far splines compress motion capture, and how many poses each kind of prior keeps.

python -m benchmarks.priors
"""

import numpy as np

from benchmarks.common import DATA, print_table
from poseviewer.formats.mocap import load_mocap_files
from poseviewer.priors.cmu import load_cmu
from poseviewer.priors.examples import select_examples
from poseviewer.priors.splines import supporting_poses
from poseviewer.priors.upright import upright_directions
from poseviewer.workflows.prior import whole_stretches


def main() -> None:
    motions = [motion for motion in load_mocap_files([DATA / "mocap" / "cmu"])[0] if round(motion.fps) == 120]
    sources = {
        f"{len(motions)} CMU files, 120 frames a second": [
            part for motion in motions for part in whole_stretches(motion)
        ],
        "cmu15, 30 frames a second": list(load_cmu(DATA / "cmu15").values()),
    }
    rows = []
    for name, stretches in sources.items():
        directions = [upright_directions(xyz) for xyz in stretches]
        frames, kept = sum(map(len, stretches)), sum(map(len, supporting_poses(directions)))
        rows.append([name, frames, kept, 100 * kept / frames, len(select_examples(np.concatenate(directions)))])
    print_table(["Motion", "Frames", "Supporting poses", "% kept", "Example poses at 45°"], rows)


if __name__ == "__main__":
    main()
