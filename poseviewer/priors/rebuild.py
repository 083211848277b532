"""Rebuild the built-in priors: python -m poseviewer.priors.rebuild CMU15_FOLDER"""

import math
import sys
from pathlib import Path

from poseviewer.priors.cmu import CMU_CREDIT, load_cmu
from poseviewer.priors.learning import PriorLearner
from poseviewer.priors.prior import KINDS, SUFFIX, save_prior
from poseviewer.support.bundled import RESOURCES
from poseviewer.support.files import StrPath

# The built-in priors hold means of poses, never the recordings.
_FEWEST_MEMBERS = 3
# An hour of motion gives only 900 poses at the default spacing, too few to fit a picture closely.
_SPACING = math.radians(30)


def rebuild(cmu_folder: StrPath, output_folder: Path = RESOURCES) -> None:
    motions = list(load_cmu(cmu_folder).values())
    learner = PriorLearner(motions, spacing=_SPACING, fewest_members=_FEWEST_MEMBERS, credit=CMU_CREDIT)
    for kind in KINDS:
        prior = learner.learn(kind)
        save_prior(output_folder / f"{kind}{SUFFIX}", prior)
        print(f"{kind}: {prior.summary}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    rebuild(sys.argv[1])
