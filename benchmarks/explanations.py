"""Which method finds a planted lesion, and loses it with the model's weights? All scans are synthetic.

Name a folder to keep the cohorts and their networks in; a second run then only explains.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import torch

from benchmarks.lesions import COHORTS, GRID, trained_on
from neurokan.evaluation.metrics import auc
from neurokan.explain.maps import held_out_maps
from neurokan.explain.methods import METHODS
from neurokan.explain.regions import FUSED, Explanation, explain
from neurokan.models import MPFKANSC
from neurokan.space.atlas import aal3
from neurokan.training.loop import predict
from neurokan.training.scans import Scans


def explained(model: MPFKANSC, train: Scans, test: Scans) -> tuple[float, Explanation]:
    estimate = auc(test.targets.numpy() > 0, predict(model, test, 4).diff()[:, 0].numpy())
    reference = torch.cat([volumes[targets == 0, 0] for volumes, targets in train.batches(8)]).mean(0)
    maps = held_out_maps(model, test, GRID, reference) | {"persons": np.array(test.subjects)}
    return estimate.value, explain([maps], GRID, aal3(), estimate.low > 0.5, flipped=False)


def at_random(train: Scans, seed: int) -> MPFKANSC:
    """With batch statistics of real scans, so that its features are of a usual size."""
    torch.manual_seed(seed)
    model = MPFKANSC(planes=["axial"])
    torch.optim.swa_utils.update_bn([next(train.batches(4))], model)
    return model.eval()


def rank_of(found: Explanation, method: str, names: tuple[str, ...]) -> str:
    ranks = found.regions[method, FUSED].set_index("region")["rank"]
    return " ".join(str(ranks.get(name, "-")) for name in names)


def main(folder: Path, cohorts: list[str]) -> None:
    rows = []
    for cohort in cohorts:
        (model, train, test), planted = trained_on(cohort, folder), COHORTS[cohort]
        mirror = tuple(name[:-1] + "LR"[name.endswith("L")] for name in planted if len(planted) == 1)
        value, trained = explained(model, train, test)
        _, random = explained(at_random(train, [*COHORTS].index(cohort)), train, test)
        for method in METHODS:
            regions, sides = trained.regions[method, FUSED], trained.laterality[method, FUSED]
            row = {"method": method, "cohort": cohort, "AUC": round(value, 2)}
            row |= {"rank": rank_of(trained, method, planted), "mirror": rank_of(trained, method, mirror)}
            row |= {"random": rank_of(random, method, planted), "claimed": regions["claimed"].sum()}
            row |= {"claimed at random": random.regions[method, FUSED]["claimed"].sum()}
            found = np.where(sides["side"] == "left", sides["left"], sides["right"])[sides["side"] != ""]
            rows.append(row | {"top": regions["region"].iloc[0], "one-sided": " ".join(found[:3])})
    print(pd.DataFrame(rows).set_index(["method", "cohort"]).loc[[*METHODS]].to_string())


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path([*sys.argv[1:], scratch][0]), sys.argv[2:] or [*COHORTS])
