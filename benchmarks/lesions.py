"""Cohorts of phantoms with one planted lesion each, and a network trained on each."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from neurokan.config.settings import Training
from neurokan.models import MPFKANSC
from neurokan.phantom.head import registered_brain
from neurokan.space.template import CROP
from neurokan.space.volume import Array
from neurokan.training.loop import fit
from neurokan.training.scans import Scans
from neurokan.training.stack import Stack
from neurokan.training.volumes import network_input

GRID = CROP.rescaled((64, 77, 64))  # 2.5 mm
TESTED, ATROPHY = 24, (0.7, 1)
# Training scans and epochs. The two lesions of about 2 ml are harder to learn.
USUAL, SMALL = (24, 20), dict.fromkeys(["Amygdala_R", "Heschl_L"], (112, 12))
SINGLE = ["Hippocampus_L", "Amygdala_R", "Putamen_R", "Caudate_L"]
SINGLE += ["Precuneus_L", "Temporal_Mid_R", "Heschl_L", "Angular_R"]
COHORTS: dict[str, tuple[str, ...]] = {name: (name,) for name in SINGLE}
COHORTS |= {"none": (), "ventricles": ("Ventricle_L", "Ventricle_R"), "symmetric": ("Insula_L", "Insula_R")}


@cache
def _brain(number: int, regions: tuple[str, ...]) -> Array:
    brain = registered_brain([7, number], regions, np.random.default_rng(number).uniform(*ATROPHY), GRID)
    return network_input(brain, None).data.astype(np.float16)


def trained_on(cohort: str, folder: Path) -> tuple[MPFKANSC, Scans, Scans]:
    """One branch, with its training scans and its held-out ones. `folder` keeps them for the next time."""
    scans, weights = folder / f"{cohort}.npy", folder / f"{cohort}.pt"
    trained, epochs = SMALL.get(cohort, USUAL)
    numbers = range(trained + TESTED)
    if not scans.exists():
        np.save(scans, [_brain(number, COHORTS[cohort] * (number % 2)) for number in numbers])
    stack = Stack(np.load(scans), list(map(str, numbers)), GRID)
    train, test, nobody = (
        Scans(stack, {str(number): number % 2 for number in part}, torch.device("cpu"))
        for part in (numbers[:trained], numbers[trained:], range(0))
    )
    torch.manual_seed(0)
    model = MPFKANSC(planes=["axial"])
    if not weights.exists():
        fit(model, train, nobody, Training(epochs=epochs))
        torch.save(model.state_dict(), weights)
    model.load_state_dict(torch.load(weights))
    return model.eval(), train, test
