"""Rebuild the lifting network: python -m poseviewer.estimation.auto.training.rebuild CMU15_FOLDER"""

import sys

from poseviewer.estimation.auto.network import WEIGHTS, save_network
from poseviewer.estimation.auto.training.learning import STEPS, TUNING_SUBJECTS, learn_network
from poseviewer.priors.cmu import CMU_CREDIT, load_cmu
from poseviewer.support.files import StrPath
from poseviewer.support.progress import Progress


def rebuild(cmu_folder: StrPath, output: StrPath = WEIGHTS, steps: int = STEPS) -> None:
    trials = [xyz for name, xyz in load_cmu(cmu_folder).items() if int(name.split("_")[0]) not in TUNING_SUBJECTS]
    progress = Progress(lambda fraction, message: print(f"\r{message} {fraction:.0%}", end="", flush=True))
    save_network(output, learn_network(trials, steps, progress=progress), CMU_CREDIT)
    print(f"\nWrote {output}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    rebuild(sys.argv[1])
