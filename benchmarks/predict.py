"""Raw synthetic heads of 1 mm through `predict`, from the command to their pages.

The bundle has the default's five folds at 1 mm. Its weights are random, which changes no time.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import torch
from safetensors.torch import save

from benchmarks.preprocessing import write_heads
from benchmarks.timing import Row, through_both
from neurokan import __version__
from neurokan.config.folders import CARD
from neurokan.config.settings import Model
from neurokan.models import MPFKANSC
from neurokan.predict.bundle import stored
from neurokan.predict.card import Card
from neurokan.space.template import CROP, cropped_template
from neurokan.tables import read_tsv
from neurokan.training.fold import weights_of


def write_random_bundle(folder: Path) -> None:
    grid = {"shape": CROP.shape, "affine": CROP.affine.tolist(), "voxel_mm": None, "scaling": "percentile"}
    mean = save({"mean": torch.from_numpy(cropped_template().data).half()})
    card = {
        "neurokan": __version__,
        "task": "cn-ad",
        "classes": ["CN", "AD"],
        "class_of": {"CN": "CN", "AD": "AD"},
        "cohort": {},
        "network": "mpf-kansc",
        "model": Model().model_dump(),
        "preprocessing": {"engine": "builtin", "extractor": "deepbet", "correct_bias": True, **grid},
        "folds": [stored(folder / f"fold-{n}.safetensors", weights_of(MPFKANSC())) for n in range(1, 6)],
        "controls": stored(folder / "controls.safetensors", mean),
        "validation": {"auc": {"value": 0.5, "low": 0, "high": 1}},
        "synthetic": True,
        **{"temperature": None, "subjects": {}, "caveat": "", "usual_slices": None, "trained_on": []},
    }
    (folder / CARD).write_text(Card.model_validate(card).model_dump_json())


def rows(scratch: Path) -> Iterator[Row]:
    write_random_bundle(model := scratch / "model")
    for count in (1, 4):
        folder = scratch / str(count)
        settings = {"images": str(write_heads(folder / "heads", count)), "predict": {"model": str(model)}}
        own, bare = through_both("run", folder, settings)
        if any(read_tsv(folder / "neurokan/predictions.tsv")["reason"]):
            sys.exit("A head was refused, so the time means nothing.")
        yield Row("predict", f"{count} of 1 mm", own.seconds, bare.seconds)
