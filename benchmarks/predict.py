"""One raw scan through `neurokan predict`, from the command to its page.

The bundle has the default's five folds at 1 mm. Its weights are random, which changes no time.
Name a scan, or a synthetic head of 1 mm is used.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import torch
from safetensors.torch import save

from neurokan import __version__
from neurokan.config.folders import CARD
from neurokan.config.settings import Model
from neurokan.models import MPFKANSC
from neurokan.phantom.head import make_head
from neurokan.predict.bundle import stored
from neurokan.predict.card import Card
from neurokan.space.template import CROP, cropped_template
from neurokan.space.volume import save_volume
from neurokan.tables import read_tsv
from neurokan.training.fold import weights_of


def write_random_bundle(folder: Path) -> None:
    grid = {"shape": CROP.shape, "affine": CROP.affine.tolist(), "voxel_mm": None}
    mean = save({"mean": torch.from_numpy(cropped_template().data).half()})
    card = {
        "neurokan": __version__,
        "task": "cn-ad",
        "classes": ["CN", "AD"],
        "class_of": {"CN": "CN", "AD": "AD"},
        "cohort": {},
        "network": "mpf-kansc",
        "model": Model().model_dump(),
        "preprocessing": {"engine": "builtin", "extractor": "deepbet", "scaling": "percentile", **grid},
        "folds": [stored(folder / f"fold-{n}.safetensors", weights_of(MPFKANSC())) for n in range(1, 6)],
        "controls": stored(folder / "controls.safetensors", mean),
        "validation": {"auc": {"value": 0.5, "low": 0, "high": 1}},
        "synthetic": True,
    }
    empty = {"temperature": None, "subjects": {}, "caveat": "", "usual_slices": None, "trained_on": []}
    (folder / CARD).write_text(Card.model_validate(card | empty).model_dump_json())


def main(folder: Path, scans: list[str]) -> None:
    write_random_bundle(folder / "model")
    if not scans:
        save_volume(head := folder / "in/head.nii.gz", make_head(0, voxel_mm=1).scan)
        scans = [str(head)]
    for number, scan in enumerate(scans):
        out, started = folder / f"out{number}", time.perf_counter()
        options = ["predict", "--model", str(folder / "model"), "--images", scan, "--out", str(out)]
        subprocess.run([sys.executable, "-m", "neurokan", *options], check=True, capture_output=True)
        refusal = read_tsv(out / "predictions.tsv")["reason"][0]
        print(f"predict, {Path(scan).name}: {time.perf_counter() - started:.1f} s {refusal}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
