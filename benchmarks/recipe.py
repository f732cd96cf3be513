"""Which recipe learns on few scans and on many? Each is trained on phantoms and scored on 200 others.

To fit a CPU, the volumes are a box of 64×32×32 voxels of 2.5 mm around both hippocampi, and the
network has one branch. The classes' atrophy overlaps, so that no model can do better than an AUC of 0.875.
"""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any

import nibabel as nib
import numpy as np
import torch
from sklearn.metrics import roc_auc_score

from neurokan.config.settings import Training
from neurokan.models import MPFKANSC
from neurokan.phantom.head import registered_brain
from neurokan.space.volume import Array, Grid
from neurokan.training.loop import fit, predict
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack
from neurokan.training.volumes import network_input
from planning.allocator import ALLOCATOR

BOX = Grid((64, 32, 32), nib.affines.from_matvec(2.5 * np.eye(3), [-79, -60, -45]))
REGIONS, TESTED = ("Hippocampus_L", "Hippocampus_R"), 200
SPREAD, GAP = 0.3, 0.15  # of the share of tissue lost
RECIPES: dict[str, dict[str, Any]] = {
    "AdamW 0.001 (default)": {},
    "AdamW 0.0003": {"learning_rate": 3e-4},
    "SGD (the paper's)": {"optimiser": "sgd", "learning_rate": 5e-3, "weight_decay": 1e-3, "batch_size": 3},
}
# The cohort's size, the epochs, and the seeds. Four fifths of a cohort are in a fold's training part.
COHORTS = ((800, 6, 1), (50, 40, 2))


@cache
def phantoms(count: int, seed: int) -> Array:
    """Every second one is a patient."""
    lost = np.random.default_rng(seed).uniform(0, SPREAD, count) + np.arange(count) % 2 * GAP
    brains = (registered_brain([seed, n], REGIONS, lost[n], BOX) for n in range(count))
    return np.array([network_input(brain, None).data for brain in brains], np.float16)


def auc_of(recipe: str, subjects: int, epochs: int, seed: int) -> float:
    torch.set_num_threads(1)
    settings, count = Training(epochs=epochs, seed=seed, **RECIPES[recipe]), TESTED + subjects * 4 // 5
    volumes = phantoms(count, seed)
    stack = Stack(volumes, list(map(str, range(count))), BOX)
    parts = np.split(np.arange(count), [TESTED, TESTED + round(settings.validation_share * (count - TESTED))])
    test, validation, train = (
        Scans(stack, {str(n): n % 2 for n in part}, torch.device("cpu")) for part in parts
    )
    torch.manual_seed(seed)
    fit(model := MPFKANSC(planes=["axial"]), train, validation, settings)
    return float(roc_auc_score(test.targets, predict(model, test, 8).diff()))


def main() -> None:
    os.environ.update(ALLOCATOR, OMP_NUM_THREADS="1")
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn")) as pool:
        jobs = {
            f"{subjects:4} scans, {epochs:2} epochs, {recipe:24}": [
                pool.submit(auc_of, recipe, subjects, epochs, seed) for seed in range(seeds)
            ]
            for subjects, epochs, seeds in COHORTS
            for recipe in RECIPES
        }
        print("AUC for each seed, on synthetic scans")
        for name, runs in jobs.items():
            print(name, *(f"{run.result():.2f}" for run in runs), flush=True)


if __name__ == "__main__":
    main()
