"""Rebuild the built-in locomotion model: python -m poseviewer.estimation.silhouette.rebuild CMU15_FOLDER"""

import csv
import re
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from poseviewer.estimation.silhouette.learning import learn_silhouette_model
from poseviewer.estimation.silhouette.model import BUILT_IN
from poseviewer.priors.cmu import CMU_CREDIT, load_cmu
from poseviewer.priors.prior import load_prior
from poseviewer.support.files import StrPath

_LOCOMOTION = re.compile(r"\b(walk|run)\b", re.IGNORECASE)
_ANTICS = re.compile(r"jump|dive|duck|over", re.IGNORECASE)


def rebuild(cmu_folder: StrPath, output: StrPath = BUILT_IN) -> None:
    with (Path(cmu_folder) / "index.csv").open(encoding="utf-8", newline="") as file:
        descriptions = {row["trial"]: row["description"] for row in csv.DictReader(file)}
    wanted = {trial for trial, text in descriptions.items() if _LOCOMOTION.search(text) and not _ANTICS.search(text)}
    motions = {trial: xyz for trial, xyz in load_cmu(cmu_folder).items() if trial.split(".")[0] in wanted}
    frames: Counter[str] = Counter()
    for trial, xyz in motions.items():
        frames[trial.split("_")[0]] += len(xyz)
    # A few subjects were recorded far more than the rest, and should not set everyone's style.
    shares = [frames[trial.split("_")[0]] ** -0.5 for trial in motions]
    model = learn_silhouette_model(list(motions.values()), load_prior().limb_lengths(), shares=shares)
    replace(model, credit=CMU_CREDIT).save(output)
    print(model.summary)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    rebuild(sys.argv[1])
