"""Whole studies, from registered volumes or from slices to the report, with two folds of two epochs."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.timing import Row, through_both
from neurokan.phantom.head import registered_brain
from neurokan.space.template import CROP
from neurokan.space.volume import save_volume

_GRID, _SLICES = CROP.rescaled((40, 48, 40)), range(14, 24)
_SHORT = {"preprocess": {"engine": "none"}, "training": {"folds": 2, "epochs": 2}, "slices": {"size": 64}}


def write_inputs(folder: Path, people: int) -> None:
    for number in range(people):
        label = ("CN", "AD")[number % 2]
        brain = registered_brain([people, number], ["Thal_MDm_L", "Insula_L"], number % 2, _GRID)
        save_volume(folder / f"volumes/{label}/sub-{number}.nii.gz", brain)
        (folder / "slices" / label).mkdir(parents=True, exist_ok=True)
        for height in _SLICES:
            pixels = np.clip(255 * brain.data[:, :, height] / brain.data.max(), 0, 255).astype(np.uint8)
            Image.fromarray(pixels).save(folder / f"slices/{label}/sub-{number}_{height}.png")


def rows(scratch: Path) -> Iterator[Row]:
    for people in (12, 100):
        write_inputs(folder := scratch / str(people), people)
        sizes = {"volumes": f"{people} volumes of 4 mm", "slices": f"{people * len(_SLICES)} slices of 64 px"}
        for kind, size in sizes.items():
            own, bare = through_both("run", folder / f"of {kind}", _SHORT | {"images": str(folder / kind)})
            yield Row(f"a short study of {kind}", size, own.seconds, bare.seconds)
